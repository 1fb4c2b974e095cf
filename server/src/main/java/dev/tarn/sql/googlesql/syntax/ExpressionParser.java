package dev.tarn.sql.googlesql.syntax;

import com.google.common.base.Ascii;
import com.google.common.collect.Lists;
import dev.tarn.sql.googlesql.syntax.Expression.Binary;
import dev.tarn.sql.googlesql.syntax.Expression.Bound;
import dev.tarn.sql.googlesql.syntax.Expression.Unary;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Parses expressions by precedence climbing, and the type names and windows in them. */
final class ExpressionParser {
  private static final int NOT = 3;
  private static final int COMPARISON = 4;
  private static final int UNARY = 11;
  private static final Set<String> LITERAL_TYPES =
      Set.of(
          "DATE",
          "DATETIME",
          "TIME",
          "TIMESTAMP",
          "NUMERIC",
          "DECIMAL",
          "BIGNUMERIC",
          "BIGDECIMAL",
          "JSON");
  private static final Set<String> RESERVED_FUNCTIONS =
      Set.of("IF", "LEFT", "RIGHT", "GROUPING", "COLLATE", "RANGE", "HASH");

  private final TokenCursor cursor;
  private final Supplier<Query> subqueries;
  private int positionalCount;

  ExpressionParser(TokenCursor cursor, Supplier<Query> subqueries) {
    this.cursor = cursor;
    this.subqueries = subqueries;
  }

  Expression readExpression() {
    return readOperators(1);
  }

  Expression readComparisonOperand() {
    return readOperators(COMPARISON + 1);
  }

  @Nullable Expression readClause(String... keywords) {
    return cursor.acceptWords(keywords) ? readExpression() : null;
  }

  Query.Item readItem() {
    return new Query.Item(readExpression(), cursor.readAlias());
  }

  List<Query.OrderItem> readOrderBy() {
    return cursor.acceptWords("ORDER", "BY")
        ? cursor.readList(() -> readDirection(readExpression()))
        : List.of();
  }

  Query.OrderItem readDirection(Expression key) {
    cursor.refuseWords("COLLATE", "COLLATE");
    return new Query.OrderItem(
        key,
        cursor.acceptChoice("ASC", "DESC").equals("DESC"),
        cursor.acceptWords("NULLS", "FIRST")
            ? "FIRST"
            : cursor.acceptWords("NULLS", "LAST") ? "LAST" : "");
  }

  private int getPrecedence() {
    return switch (cursor.peekToken(0).getKeyword()) {
      case "OR" -> 1;
      case "AND" -> 2;
      case ">" -> isAtRightShift() ? 8 : COMPARISON;
      case "=", "!=", "<>", "<", "<=", ">=", "LIKE", "BETWEEN", "IN", "IS", "NOT" -> COMPARISON;
      case "|" -> 5;
      case "^" -> 6;
      case "&" -> 7;
      case "<<" -> 8;
      case "+", "-" -> 9;
      case "*", "/", "||", "%" -> 10;
      default -> 0;
    };
  }

  private boolean isAtRightShift() {
    return cursor.isAt(">", ">") && cursor.peekToken(1).start() == cursor.getOffset() + 1;
  }

  private Expression readOperators(int minPrecedence) {
    int depth = cursor.increaseDepth();
    int start = cursor.getOffset();
    String prefix =
        minPrecedence <= NOT
            ? cursor.acceptChoice("NOT", "-", "+", "~")
            : cursor.acceptChoice("-", "+", "~");
    Expression left =
        prefix.isEmpty()
            ? readPostfix()
            : new Unary(start, prefix, readOperators(prefix.equals("NOT") ? NOT : UNARY));
    for (int precedence = getPrecedence();
        precedence >= minPrecedence;
        precedence = getPrecedence()) {
      cursor.increaseDepth();
      int offset = cursor.getOffset();
      if (precedence < NOT) {
        String operator = cursor.peekToken(0).getKeyword();
        List<Expression> operands = Lists.newArrayList(left);
        while (cursor.acceptWords(operator)) {
          operands.add(readOperators(precedence + 1));
        }
        left = new Expression.Logical(offset, operator, List.copyOf(operands));
      } else if (precedence == COMPARISON) {
        left = readComparison(left);
        if (getPrecedence() == COMPARISON) {
          throw cursor.createError("A comparison needs parentheses to be the operand of another");
        }
      } else {
        String operator =
            isAtRightShift() && cursor.acceptWords(">", ">") ? ">>" : cursor.readToken().text();
        left = new Binary(offset, operator, left, readOperators(precedence + 1));
      }
    }
    cursor.restoreDepth(depth);
    return left;
  }

  private Expression readComparison(Expression left) {
    int offset = cursor.getOffset();
    if (cursor.acceptWords("IS")) {
      String prefix = cursor.acceptWords("NOT") ? "IS NOT " : "IS ";
      if (cursor.acceptWords("DISTINCT", "FROM")) {
        return new Binary(offset, prefix + "DISTINCT FROM", left, readComparisonOperand());
      }
      String value = cursor.acceptChoice("NULL", "TRUE", "FALSE", "UNKNOWN");
      if (value.isEmpty()) {
        throw cursor.createSyntaxError("NULL, TRUE, FALSE, UNKNOWN or DISTINCT FROM");
      }
      return new Unary(offset, prefix + value, left);
    }
    boolean isNegated = cursor.acceptWords("NOT");
    if (cursor.acceptWords("BETWEEN")) {
      Expression low = readComparisonOperand();
      cursor.expectWords("AND");
      return new Expression.Between(offset, isNegated, left, low, readComparisonOperand());
    }
    if (cursor.acceptWords("IN")) {
      return readMembership(offset, "IN", isNegated, left);
    }
    if (isNegated && !cursor.isAt("LIKE")) {
      throw cursor.createSyntaxError("BETWEEN, IN or LIKE");
    }
    String operator = cursor.readToken().getKeyword();
    String quantifier = cursor.acceptChoice("ANY", "SOME", "ALL");
    if (quantifier.isEmpty()) {
      return new Binary(offset, isNegated ? "NOT LIKE" : operator, left, readComparisonOperand());
    }
    if (!operator.equals("LIKE") || cursor.isAtSubquery()) {
      throw cursor.createUnsupportedError("This operand of " + operator + " " + quantifier);
    }
    return readMembership(
        offset, quantifier.equals("ALL") ? "LIKE ALL" : "LIKE ANY", isNegated, left);
  }

  private Expression readMembership(
      int offset, String operator, boolean isNegated, Expression left) {
    if (cursor.acceptWords("UNNEST", "(")) {
      Expression array = readExpression();
      cursor.expectWords(")");
      return new Expression.InUnnest(offset, operator, isNegated, left, array);
    }
    return cursor.isAtSubquery()
        ? new Expression.InQuery(offset, isNegated, left, subqueries.get())
        : new Expression.InList(
            offset, operator, isNegated, left, cursor.readParenthesizedList(this::readExpression));
  }

  private Expression readPostfix() {
    Expression operand = readPrimary();
    while (cursor.isAt("[") || (cursor.isAt(".") && !cursor.isAt(".", "*"))) {
      cursor.increaseDepth();
      if (cursor.acceptWords(".")) {
        cursor.refuseWords("A protocol buffer extension or a chained call", "(");
        operand = new Expression.Field(cursor.getOffset(), operand, cursor.readFieldName());
        cursor.refuseWords("A chained function call", "(");
      } else {
        operand = new Expression.Subscript(cursor.readToken().start(), operand, readExpression());
        cursor.expectWords("]");
      }
    }
    return operand;
  }

  private Expression readPrimary() {
    Token token = cursor.peekToken(0);
    int offset = token.start();
    if (token.isLiteral()
        || token.matches("NULL")
        || token.matches("TRUE")
        || token.matches("FALSE")) {
      return new Expression.Literal(offset, readLiteral());
    }
    if (token.kind() == Token.Kind.PARAMETER) {
      return new Expression.Parameter(
          offset, cursor.readToken().value(), token.value().isEmpty() ? positionalCount++ : 0);
    }
    if (LITERAL_TYPES.contains(token.getKeyword())
        && cursor.peekToken(1).kind() == Token.Kind.STRING) {
      return new Expression.TypedLiteral(offset, cursor.readToken().getKeyword(), readLiteral());
    }
    return switch (token.getKeyword()) {
      case "(" -> readParenthesized();
      case "[", "ARRAY" -> readArray();
      case "STRUCT" -> readStruct();
      case "EXISTS" ->
          new Expression.Subquery(offset, cursor.readToken().getKeyword(), subqueries.get());
      case "CASE" -> readCase();
      case "CAST", "SAFE_CAST" -> readCast();
      case "EXTRACT" -> readExtract();
      case "INTERVAL" -> readInterval();
      case "WITH" -> throw cursor.createUnsupportedError("A WITH expression");
      case "NEW", "{" ->
          throw cursor.createUnsupportedError("A protocol buffer or braced constructor");
      default -> readNameOrCall();
    };
  }

  /** Adjacent strings are one literal. */
  private Token readLiteral() {
    Token first = cursor.readToken();
    if (cursor.peekToken(0).kind() != first.kind()
        || (first.kind() != Token.Kind.STRING && first.kind() != Token.Kind.BYTES)) {
      return first;
    }
    StringJoiner text = new StringJoiner(" ").add(first.text());
    StringBuilder value = new StringBuilder(first.value());
    while (cursor.peekToken(0).kind() == first.kind()) {
      if (cursor.peekToken(-1).end() == cursor.getOffset()) {
        throw cursor.createError(
            "Concatenated string literals must be separated by whitespace. Write a quote in a string as \\'");
      }
      text.add(cursor.peekToken(0).text());
      value.append(cursor.readToken().value());
    }
    return new Token(first.kind(), text.toString(), value.toString(), first.start());
  }

  private Expression readParenthesized() {
    int offset = cursor.getOffset();
    if (cursor.isAtSubquery()) {
      return new Expression.Subquery(offset, "", subqueries.get());
    }
    cursor.expectWords("(");
    List<Expression> items = cursor.readList(this::readExpression);
    cursor.expectWords(")");
    return items.size() == 1
        ? new Expression.Parenthesized(offset, items.getFirst())
        : new Expression.Tuple(offset, items);
  }

  private Expression readArray() {
    int offset = cursor.getOffset();
    TypeName elementType = null;
    if (cursor.isAt("ARRAY", "<")) {
      elementType = ((TypeName.ArrayOf) readType()).element();
    } else if (cursor.acceptWords("ARRAY") && cursor.isAt("(")) {
      return new Expression.Subquery(offset, "ARRAY", subqueries.get());
    }
    cursor.expectWords("[");
    List<Expression> elements =
        cursor.isAt("]") ? List.of() : cursor.readList(this::readExpression);
    cursor.expectWords("]");
    return new Expression.ArrayLiteral(offset, elementType, elements);
  }

  private Expression readStruct() {
    int offset = cursor.getOffset();
    TypeName type =
        cursor.peekToken(1).matches("(") && cursor.acceptWords("STRUCT") ? null : readType();
    return new Expression.StructLiteral(
        offset,
        type,
        cursor.acceptWords("(", ")") ? List.of() : cursor.readParenthesizedList(this::readItem));
  }

  private Expression readCase() {
    int offset = cursor.readToken().start();
    Expression operand = cursor.isAt("WHEN") ? null : readExpression();
    List<Expression.When> branches = new ArrayList<>();
    do {
      cursor.expectWords("WHEN");
      Expression condition = readExpression();
      cursor.expectWords("THEN");
      branches.add(new Expression.When(condition, readExpression()));
    } while (cursor.isAt("WHEN"));
    Expression otherwise = readClause("ELSE");
    cursor.expectWords("END");
    return new Expression.Case(offset, operand, List.copyOf(branches), otherwise);
  }

  private Expression readCast() {
    Token keyword = cursor.readToken();
    cursor.expectWords("(");
    Expression operand = readExpression();
    cursor.expectWords("AS");
    TypeName type = readType();
    cursor.refuseWords("CAST with FORMAT", "FORMAT");
    cursor.expectWords(")");
    return new Expression.Cast(keyword.start(), operand, type, keyword.matches("SAFE_CAST"));
  }

  private Expression readExtract() {
    int offset = cursor.readToken().start();
    cursor.expectWords("(");
    Expression part = readExpression();
    cursor.expectWords("FROM");
    Expression extract =
        new Expression.Extract(offset, part, readExpression(), readClause("AT", "TIME", "ZONE"));
    cursor.expectWords(")");
    return extract;
  }

  private Expression readInterval() {
    Expression interval =
        new Expression.Interval(
            cursor.readToken().start(),
            readExpression(),
            Ascii.toUpperCase(cursor.readIdentifier()));
    cursor.refuseWords("An INTERVAL with a range of units", "TO");
    return interval;
  }

  private Expression readNameOrCall() {
    Token first = cursor.peekToken(0);
    boolean hasPrefix = cursor.peekToken(1).matches(".") && cursor.peekToken(3).matches("(");
    if (!first.isIdentifier()
        && !(RESERVED_FUNCTIONS.contains(first.getKeyword()) && cursor.peekToken(1).matches("("))) {
      cursor.refuseWords("The type RANGE", "RANGE", "<");
      throw cursor.createSyntaxError("an expression");
    }
    cursor.readToken();
    if (!hasPrefix && !cursor.isAt("(")) {
      return new Expression.Name(
          first.start(), first.value(), first.kind() == Token.Kind.QUOTED_IDENTIFIER);
    }
    String name =
        Ascii.toUpperCase(
            cursor.acceptWords(".") ? first.value() + "." + cursor.readFieldName() : first.value());
    cursor.expectWords("(");
    boolean isDistinct = cursor.acceptWords("DISTINCT");
    List<Expression> arguments = cursor.isAt(")") ? List.of() : cursor.readList(this::readArgument);
    String nullHandling =
        cursor.acceptWords("IGNORE", "NULLS")
            ? "IGNORE"
            : cursor.acceptWords("RESPECT", "NULLS") ? "RESPECT" : "";
    cursor.refuseWords("WHERE in an aggregate", "WHERE");
    cursor.refuseWords("GROUP BY in an aggregate", "GROUP");
    String extreme =
        cursor.acceptWords("HAVING", "MAX")
            ? "MAX"
            : cursor.acceptWords("HAVING", "MIN") ? "MIN" : "";
    Query.OrderItem having =
        extreme.isEmpty() ? null : new Query.OrderItem(readExpression(), extreme.equals("MAX"), "");
    Expression.Modifiers modifiers =
        new Expression.Modifiers(
            isDistinct, nullHandling, having, readOrderBy(), readClause("LIMIT"));
    cursor.expectWords(")");
    return new Expression.Call(
        first.start(),
        name,
        arguments,
        modifiers,
        cursor.acceptWords("OVER") ? readWindow() : null);
  }

  private Expression readArgument() {
    int offset = cursor.getOffset();
    if (cursor.acceptWords("*")) {
      return new Expression.Star(offset);
    }
    if (cursor.peekToken(1).matches("=>")) {
      String name = cursor.readIdentifier();
      cursor.expectWords("=>");
      return new Expression.NamedArgument(offset, name, readExpression());
    }
    Expression argument = readExpression();
    return cursor.isAt("->")
        ? new Binary(cursor.readToken().start(), "->", argument, readExpression())
        : argument;
  }

  Expression.Window readWindow() {
    int offset = cursor.getOffset();
    if (!cursor.acceptWords("(")) {
      return new Expression.Window(offset, cursor.readIdentifier(), List.of(), List.of(), null);
    }
    String baseName = cursor.peekToken(0).isIdentifier() ? cursor.readIdentifier() : "";
    List<Expression> partitionBy =
        cursor.acceptWords("PARTITION", "BY") ? cursor.readList(this::readExpression) : List.of();
    List<Query.OrderItem> orderBy = readOrderBy();
    String unit = cursor.acceptChoice("ROWS", "RANGE");
    Expression.Frame frame = null;
    if (!unit.isEmpty() && cursor.acceptWords("BETWEEN")) {
      Bound start = readBound();
      cursor.expectWords("AND");
      frame = new Expression.Frame(unit, start, readBound());
    } else if (!unit.isEmpty()) {
      frame = new Expression.Frame(unit, readBound(), new Bound("CURRENT ROW", null));
    }
    cursor.expectWords(")");
    return new Expression.Window(offset, baseName, partitionBy, orderBy, frame);
  }

  private Bound readBound() {
    if (cursor.acceptWords("CURRENT", "ROW")) {
      return new Bound("CURRENT ROW", null);
    }
    Expression distance = cursor.acceptWords("UNBOUNDED") ? null : readComparisonOperand();
    String direction = cursor.acceptChoice("PRECEDING", "FOLLOWING");
    if (direction.isEmpty()) {
      throw cursor.createSyntaxError("PRECEDING or FOLLOWING");
    }
    return new Bound(direction, distance);
  }

  private TypeName readType() {
    int depth = cursor.increaseDepth();
    int offset = cursor.getOffset();
    TypeName type;
    if (cursor.acceptWords("ARRAY", "<")) {
      type = new TypeName.ArrayOf(offset, readType());
      cursor.expectWords(">");
    } else if (cursor.acceptWords("STRUCT", "<>") || cursor.acceptWords("STRUCT", "<", ">")) {
      type = new TypeName.StructOf(offset, List.of());
    } else if (cursor.acceptWords("STRUCT", "<")) {
      type =
          new TypeName.StructOf(
              offset,
              cursor.readList(() ->
                  new TypeName.Field(
                      cursor.peekToken(1).kind() == Token.Kind.SYMBOL
                          ? ""
                          : cursor.readIdentifier(),
                      readType())));
      cursor.expectWords(">");
    } else {
      String name = Ascii.toUpperCase(cursor.readFieldName());
      if (cursor.isAt("<") || cursor.isAt(".")) {
        throw cursor.createUnsupportedError("The type " + name);
      }
      type =
          new TypeName.Simple(
              offset,
              name,
              cursor.isAt("(")
                  ? cursor.readParenthesizedList(() -> cursor.readToken().text())
                  : List.of());
    }
    cursor.refuseWords("COLLATE", "COLLATE");
    cursor.restoreDepth(depth);
    return type;
  }
}
