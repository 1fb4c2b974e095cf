package dev.tarn.sql.googlesql;

import com.google.common.base.Ascii;
import dev.tarn.sql.googlesql.function.Casts;
import dev.tarn.sql.googlesql.function.FunctionTable;
import dev.tarn.sql.googlesql.syntax.Expression;
import dev.tarn.sql.googlesql.syntax.Query;
import dev.tarn.sql.googlesql.syntax.Token;
import dev.tarn.sql.googlesql.type.AnalysisException;
import dev.tarn.sql.googlesql.type.DataType;
import dev.tarn.sql.googlesql.type.DataType.Scalar;
import dev.tarn.sql.googlesql.type.Fragment;
import dev.tarn.sql.googlesql.type.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Analyzes expressions. Those that compare are in {@link PredicateAnalyzer}, and calls in {@link
 * CallAnalyzer}.
 */
final class ExpressionAnalyzer {
  private static final Pattern CLOCK_FUNCTIONS =
      Pattern.compile("(?i)CURRENT_(DATE|DATETIME|TIME|TIMESTAMP)");
  private static final Pattern ACCESSORS = Pattern.compile("(SAFE_)?(OFFSET|ORDINAL)");

  private final Analysis analysis;
  private final PredicateAnalyzer predicates;
  private final CallAnalyzer calls;

  ExpressionAnalyzer(Analysis analysis) {
    this.analysis = analysis;
    this.predicates = new PredicateAnalyzer(analysis);
    this.calls = new CallAnalyzer(analysis);
  }

  static Expression removeParentheses(Expression expression) {
    return expression instanceof Expression.Parenthesized inner
        ? removeParentheses(inner.operand())
        : expression;
  }

  /** The alias of {@code item}, or else the last name of its path, or else the empty string. */
  static String getAlias(Query.Item item) {
    return !item.alias().isEmpty()
        ? item.alias()
        : switch (removeParentheses(item.expression())) {
          case Expression.Name name
              when name.isQuoted() || !CLOCK_FUNCTIONS.matcher(name.name()).matches() ->
              name.name();
          case Expression.Field field -> field.name();
          default -> "";
        };
  }

  Value analyzeExpression(Expression expression, Scope scope) {
    return analysis.buildSql(
        expression.offset(),
        () -> analyzeNode(expression, scope),
        value -> value.sql().getLength());
  }

  List<Value> analyzeAll(List<Expression> expressions, Scope scope) {
    List<Value> values = new ArrayList<>();
    for (Expression expression : expressions) {
      values.add(analyzeExpression(expression, scope));
    }
    return values;
  }

  Value analyzeAs(Expression expression, Scope scope, DataType type) {
    Value value = analyzeExpression(expression, scope);
    return analysis.runAt(expression.offset(), () -> analysis.coerceValue(value, type));
  }

  /**
   * {@code value}, which must have no aggregate or window function, because it is in {@code
   * clause}.
   */
  static Value requireRowValue(Value value, String clause) {
    if (value.sql().contains(Fragment.Kind.AGGREGATE)
        || value.sql().contains(Fragment.Kind.WINDOW)) {
      throw AnalysisException.createInvalid(
          "An aggregate or window function is not allowed in %s", clause);
    }
    return value;
  }

  Value analyzeCondition(Expression expression, Scope scope, String clause) {
    return analysis.runAt(
        expression.offset(),
        () -> requireRowValue(analyzeAs(expression, scope, Scalar.BOOL), clause));
  }

  /** The value of a literal or a parameter that is a count. */
  long analyzeCount(Expression expression, String clause) {
    Value value = analyzeExpression(expression, Scope.EMPTY);
    if (value.type() == Scalar.INT64 && value.getConstant() instanceof Long count && count >= 0) {
      return count;
    }
    throw analysis.source.createError(
        expression.offset(),
        "%s expects a literal or a parameter that is an integer from 0",
        clause);
  }

  Value analyzeAggregate(Expression.Call call, Scope scope, Fragment filter) {
    return analysis.runAt(call.offset(), () -> calls.analyzeCall(call, scope, List.of(filter)));
  }

  private Value analyzeNode(Expression expression, Scope scope) {
    return switch (expression) {
      case Expression.Literal literal -> Literals.analyzeLiteral(literal.token(), "");
      case Expression.TypedLiteral literal ->
          Literals.analyzeTypedLiteral(literal, analysis.context);
      case Expression.Parameter parameter -> analysis.readParameter(parameter);
      case Expression.Name name -> resolveName(name, scope);
      case Expression.Field field -> analyzeField(field, scope);
      case Expression.Subscript subscript -> analyzeSubscript(subscript, scope);
      case Expression.Parenthesized inner -> analyzeExpression(inner.operand(), scope);
      case Expression.Unary unary -> analyzeUnary(unary, scope);
      case Expression.Binary binary when binary.operator().matches("[-+*/%&|^]|<<|>>|\\|\\|") ->
          analyzeArithmetic(binary, scope);
      case Expression.Binary binary when binary.operator().equals("->") ->
          throw AnalysisException.createUnsupported("A lambda in this call");
      case Expression.Binary binary -> predicates.analyzeComparison(binary, scope);
      case Expression.Logical logical -> predicates.analyzeLogical(logical, scope);
      case Expression.Between between -> predicates.analyzeBetween(between, scope);
      case Expression.InList in -> predicates.analyzeInList(in, scope);
      case Expression.InUnnest in -> predicates.analyzeInUnnest(in, scope);
      case Expression.InQuery in -> predicates.analyzeInQuery(in, scope);
      case Expression.Case choice -> predicates.analyzeCase(choice, scope);
      case Expression.Cast cast when cast.isSafe() ->
          Casts.castSafely(
              analyzeExpression(cast.operand(), scope),
              Literals.resolveType(cast.type()),
              analysis.context);
      case Expression.Cast cast ->
          Casts.castValue(
              analyzeExpression(cast.operand(), scope),
              Literals.resolveType(cast.type()),
              analysis.context);
      case Expression.Extract extract -> calls.analyzeExtract(extract, scope);
      case Expression.Call call -> calls.analyzeCall(call, scope, List.of());
      case Expression.ArrayLiteral array -> analyzeArray(array, scope);
      case Expression.StructLiteral struct -> analyzeStruct(struct, scope);
      case Expression.Tuple tuple ->
          Value.createStruct(
              Collections.nCopies(tuple.fields().size(), ""), analyzeAll(tuple.fields(), scope));
      case Expression.Subquery subquery -> analyzeSubquery(subquery, scope);
      case Expression.Interval _ ->
          throw AnalysisException.createUnsupported(
              "An INTERVAL that is not added to or subtracted from a date or a time");
      case Expression.NamedArgument argument ->
          throw AnalysisException.createUnsupported("The named argument %s", argument.name());
      case Expression.Star _ ->
          throw AnalysisException.createInvalid("Only COUNT takes * as its argument");
    };
  }

  private Value callFunction(String name, Value... arguments) {
    return FunctionTable.translateCall(name, List.of(arguments), analysis.context);
  }

  private Value resolveName(Expression.Name name, Scope scope) {
    if (!name.isQuoted()
        && !scope.hasName(name.name())
        && CLOCK_FUNCTIONS.matcher(name.name()).matches()) {
      return callFunction(Ascii.toUpperCase(name.name()));
    }
    return scope
        .findValue(name.name())
        .orElseThrow(() -> AnalysisException.createInvalid("Unrecognized name: %s", name.name()));
  }

  private Value analyzeField(Expression.Field field, Scope scope) {
    Optional<Source.Range> range =
        field.operand() instanceof Expression.Name name
            ? scope.findRange(name.name())
            : Optional.empty();
    Optional<Value> column =
        range.flatMap(table ->
            Scope.selectOne(field.name(), table.columns().get(Source.foldCase(field.name()))));
    if (column.isPresent()) {
      return column.get();
    }
    if (range.isPresent() && !range.get().columns().isEmpty()) {
      throw AnalysisException.createInvalid(
          "Name %s not found inside %s", field.name(), ((Expression.Name) field.operand()).name());
    }
    Value operand = analyzeExpression(field.operand(), scope);
    if (operand.type() == Scalar.JSON) {
      return callFunction("SUBSCRIPT", operand, Value.createString(field.name()));
    }
    int[] indexes = operand.findFields(field.name());
    if (indexes.length == 1) {
      return operand.getField(indexes[0]);
    }
    if (operand.type() instanceof DataType.ArrayOf) {
      throw AnalysisException.createUnsupported(
          "The field %s of an ARRAY, without UNNEST,", field.name());
    }
    throw AnalysisException.createInvalid(
        "Field name %s %s in %s",
        field.name(),
        indexes.length == 0 ? "does not exist" : "is ambiguous",
        Ascii.truncate(operand.type().toString(), 300, "..."));
  }

  private Value analyzeSubscript(Expression.Subscript subscript, Scope scope) {
    Value operand = analyzeExpression(subscript.operand(), scope);
    Expression.Call accessor =
        subscript.index() instanceof Expression.Call call
                && call.arguments().size() == 1
                && ACCESSORS.matcher(call.name()).matches()
            ? call
            : null;
    Value index =
        analyzeExpression(
            accessor == null ? subscript.index() : accessor.arguments().getFirst(), scope);
    String name =
        accessor != null ? accessor.name() : operand.type() == Scalar.JSON ? "SUBSCRIPT" : "OFFSET";
    if (!(operand.type() instanceof DataType.Struct struct)) {
      return callFunction(name, operand, index);
    }
    long first = name.equals("ORDINAL") ? 1 : 0;
    if (!name.startsWith("SAFE")
        && index.getConstant() instanceof Long position
        && position >= first
        && position - first < struct.listFields().size()) {
      return operand.getField((int) (position - first));
    }
    throw AnalysisException.createInvalid(
        "The subscript of a STRUCT must be a literal that is the position of a field");
  }

  private Value analyzeUnary(Expression.Unary unary, Scope scope) {
    String operator = unary.operator();
    if (operator.equals("-")
        && unary.operand() instanceof Expression.Literal(_, Token token)
        && (token.kind() == Token.Kind.INTEGER || token.kind() == Token.Kind.FLOAT)) {
      return Literals.analyzeLiteral(token, "-");
    }
    if (operator.equals("NOT")) {
      refuseNullLiteral(operator, unary.operand());
    }
    if (operator.length() == 1) {
      return callFunction(operator, analyzeExpression(unary.operand(), scope));
    }
    Value operand =
        operator.endsWith("NULL")
            ? analyzeExpression(unary.operand(), scope)
            : analyzeAs(unary.operand(), scope, Scalar.BOOL);
    return new Value(
        operator.equals("NOT")
            ? Fragment.format("(NOT {})", operand)
            : Fragment.format("({} {})", operand, operator.replace("UNKNOWN", "NULL")),
        Scalar.BOOL);
  }

  private static void refuseNullLiteral(String operator, Expression operand) {
    if (operand instanceof Expression.Literal(_, Token token) && token.matches("NULL")) {
      throw AnalysisException.createInvalid("Operands of %s cannot be literal NULL", operator);
    }
  }

  private Value analyzeArithmetic(Expression.Binary binary, Scope scope) {
    boolean isCommuted =
        binary.operator().equals("+")
            && removeParentheses(binary.left()) instanceof Expression.Interval;
    List<Expression> operands = List.of(binary.left(), binary.right());
    if (binary.operator().equals("+")) {
      operands.forEach(operand -> refuseNullLiteral("+", operand));
    }
    return FunctionTable.translateCall(
        binary.operator(),
        calls.analyzeArguments(
            binary.operator(), isCommuted ? operands.reversed() : operands, scope),
        analysis.context);
  }

  private Value analyzeArray(Expression.ArrayLiteral array, Scope scope) {
    DataType declared =
        array.elementType() == null ? null : Literals.resolveType(array.elementType());
    List<Value> elements =
        declared == null
            ? analysis
                .context
                .coercion()
                .unifyValues(analyzeAll(array.elements(), scope), "The elements of the array")
            : array.elements().stream()
                .map(element -> analyzeAs(element, scope, declared))
                .toList();
    DataType type =
        Literals.createArrayType(
            declared != null
                ? declared
                : elements.isEmpty() ? Scalar.INT64 : elements.getFirst().type());
    return elements.isEmpty()
        ? new Value(
            Fragment.format("CAST([] AS {})", type),
            type,
            declared == null ? Value.Form.EMPTY_ARRAY : Value.Form.EXPRESSION)
        : new Value(
            Fragment.format("list_value({})", Fragment.join(", ", Value.listFragments(elements))),
            type);
  }

  private Value analyzeStruct(Expression.StructLiteral struct, Scope scope) {
    Value value =
        Value.createStruct(
            struct.fields().stream().map(ExpressionAnalyzer::getAlias).toList(),
            analyzeAll(struct.fields().stream().map(Query.Item::expression).toList(), scope));
    return struct.type() == null
        ? value
        : analysis.coerceValue(value, Literals.resolveType(struct.type()));
  }

  private Value analyzeSubquery(Expression.Subquery subquery, Scope scope) {
    if (subquery.keyword().equals("EXISTS")) {
      return new Value(
          Fragment.format(
              "(EXISTS {})",
              analysis.queries.analyzeQuery(subquery.query(), scope).formatSubquery()),
          Scalar.BOOL);
    }
    boolean isArray = subquery.keyword().equals("ARRAY");
    Relation relation =
        analysis.queries.analyzeSubquery(
            subquery.query(),
            scope,
            isArray ? QueryAnalyzer.RowOrder.OF_ELEMENTS : QueryAnalyzer.RowOrder.ANY);
    DataType type = relation.columns().getFirst().value().type();
    return isArray
        ? new Value(
            Fragment.format("(ARRAY{})", relation.formatSubquery()), Literals.createArrayType(type))
        : new Value(relation.formatSubquery(), type);
  }
}
