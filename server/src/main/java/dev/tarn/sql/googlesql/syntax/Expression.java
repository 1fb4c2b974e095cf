package dev.tarn.sql.googlesql.syntax;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** An expression as it is written. Operators, keywords and function names are in upper case. */
public sealed interface Expression {
  /** Where an error about it points in the {@link SourceText}. */
  int offset();

  /** A string, bytes or a number, or one of the words NULL, TRUE and FALSE. */
  record Literal(int offset, Token token) implements Expression {}

  /** A string after a type's name, such as {@code DATE '2020-01-01'}. */
  record TypedLiteral(int offset, String typeName, Token token) implements Expression {}

  /** {@code name} is empty for a question mark, of which {@code index} others precede it. */
  record Parameter(int offset, String name, int index) implements Expression {}

  /** One identifier. A path is a {@link Field} of it. */
  record Name(int offset, String name, boolean isQuoted) implements Expression {}

  /** {@code operand.name}. */
  record Field(int offset, Expression operand, String name) implements Expression {}

  /** {@code operand[index]}. {@code OFFSET(n)} and its like are a {@link Call} in the index. */
  record Subscript(int offset, Expression operand, Expression index) implements Expression {}

  /** {@code (operand)}. */
  record Parenthesized(int offset, Expression operand) implements Expression {}

  /** {@code -}, {@code +}, {@code ~} or {@code NOT}, or a suffix such as {@code IS NOT NULL}. */
  record Unary(int offset, String operator, Expression operand) implements Expression {}

  /** A symbol, the arrow of a lambda, {@code [NOT] LIKE} or {@code IS [NOT] DISTINCT FROM}. */
  record Binary(int offset, String operator, Expression left, Expression right)
      implements Expression {}

  /** A chain of {@code AND} or of {@code OR}. */
  record Logical(int offset, String operator, List<Expression> operands) implements Expression {}

  /** {@code operand [NOT] BETWEEN low AND high}. */
  record Between(int offset, boolean isNegated, Expression operand, Expression low, Expression high)
      implements Expression {}

  /** {@code IN}, {@code LIKE ANY} or {@code LIKE ALL}, with a list. */
  record InList(
      int offset, String operator, boolean isNegated, Expression operand, List<Expression> items)
      implements Expression {}

  /** {@code IN}, {@code LIKE ANY} or {@code LIKE ALL}, with {@code UNNEST(array)}. */
  record InUnnest(
      int offset, String operator, boolean isNegated, Expression operand, Expression array)
      implements Expression {}

  /** {@code operand [NOT] IN (query)}. */
  record InQuery(int offset, boolean isNegated, Expression operand, Query query)
      implements Expression {}

  /** {@code CASE [operand] WHEN ... END}. */
  record Case(
      int offset, @Nullable Expression operand, List<When> branches, @Nullable Expression otherwise)
      implements Expression {}

  /** One branch of a {@link Case}. */
  record When(Expression condition, Expression result) {}

  /** {@code CAST} or {@code SAFE_CAST}. */
  record Cast(int offset, Expression operand, TypeName type, boolean isSafe)
      implements Expression {}

  /** {@code EXTRACT(part FROM operand [AT TIME ZONE zone])}. */
  record Extract(int offset, Expression part, Expression operand, @Nullable Expression zone)
      implements Expression {}

  /** {@code INTERVAL value unit}. */
  record Interval(int offset, Expression value, String unit) implements Expression {}

  /** A call. {@code name} has its prefix, as in {@code SAFE.LOG} or {@code NET.HOST}. */
  record Call(
      int offset,
      String name,
      List<Expression> arguments,
      Modifiers modifiers,
      @Nullable Window window)
      implements Expression {}

  /**
   * The clauses in the parentheses of an aggregate's call.
   *
   * @param nullHandling {@code IGNORE}, {@code RESPECT} or empty
   * @param having the key of {@code HAVING MAX} as descending, or of {@code HAVING MIN}
   */
  record Modifiers(
      boolean isDistinct,
      String nullHandling,
      Query.@Nullable OrderItem having,
      List<Query.OrderItem> orderBy,
      @Nullable Expression limit) {
    public static final Modifiers NONE = new Modifiers(false, "", null, List.of(), null);
  }

  /** What follows {@code OVER}. {@code baseName} is a window of the WINDOW clause, or empty. */
  record Window(
      int offset,
      String baseName,
      List<Expression> partitionBy,
      List<Query.OrderItem> orderBy,
      @Nullable Frame frame) {}

  /** {@code unit} is ROWS or RANGE. */
  record Frame(String unit, Bound start, Bound end) {}

  /** {@code direction} is PRECEDING, FOLLOWING or CURRENT ROW. No distance means UNBOUNDED. */
  record Bound(String direction, @Nullable Expression distance) {}

  /** The argument of {@code COUNT(*)}. */
  record Star(int offset) implements Expression {}

  /** {@code name => value}. */
  record NamedArgument(int offset, String name, Expression value) implements Expression {}

  /** {@code [elements]}, with the element's type if {@code ARRAY<type>} precedes it. */
  record ArrayLiteral(int offset, @Nullable TypeName elementType, List<Expression> elements)
      implements Expression {}

  /** {@code STRUCT[<type>](fields)}. */
  record StructLiteral(int offset, @Nullable TypeName type, List<Query.Item> fields)
      implements Expression {}

  /** {@code (a, b)}. */
  record Tuple(int offset, List<Expression> fields) implements Expression {}

  /** A query in parentheses, after the {@code keyword} ARRAY or EXISTS, or after none. */
  record Subquery(int offset, String keyword, Query query) implements Expression {}
}
