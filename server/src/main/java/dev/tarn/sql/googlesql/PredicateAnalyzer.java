package dev.tarn.sql.googlesql;

import dev.tarn.sql.googlesql.function.Comparisons;
import dev.tarn.sql.googlesql.function.FunctionTable;
import dev.tarn.sql.googlesql.syntax.Expression;
import dev.tarn.sql.googlesql.type.AnalysisException;
import dev.tarn.sql.googlesql.type.DataType;
import dev.tarn.sql.googlesql.type.DataType.Scalar;
import dev.tarn.sql.googlesql.type.Fragment;
import dev.tarn.sql.googlesql.type.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Analyzes comparisons, AND and OR, IN, LIKE and CASE. */
final class PredicateAnalyzer {
  private final Analysis analysis;

  PredicateAnalyzer(Analysis analysis) {
    this.analysis = analysis;
  }

  private static Value createBoolean(Fragment sql) {
    return new Value(sql, Scalar.BOOL);
  }

  private static Fragment joinConditions(String operator, Stream<Fragment> conditions) {
    return Fragment.format("({})", Fragment.join(" " + operator + " ", conditions.toList()));
  }

  private static Fragment negateCondition(Fragment condition) {
    return Fragment.format("(NOT {})", condition);
  }

  private List<Value> analyzeOperands(
      String operator, Expression first, List<Expression> others, Scope scope) {
    return analysis
        .context
        .coercion()
        .unifyValues(
            analysis.expressions.analyzeAll(
                Stream.concat(Stream.of(first), others.stream()).toList(), scope),
            "The operands of " + operator);
  }

  Value analyzeLogical(Expression.Logical logical, Scope scope) {
    List<Fragment> operands = new ArrayList<>();
    for (Expression operand : logical.operands()) {
      operands.add(analysis.expressions.analyzeAs(operand, scope, Scalar.BOOL).sql());
    }
    return createBoolean(joinConditions(logical.operator(), operands.stream()));
  }

  Value analyzeComparison(Expression.Binary binary, Scope scope) {
    String operator = binary.operator();
    List<Value> operands = analyzeOperands(operator, binary.left(), List.of(binary.right()), scope);
    Value left = operands.getFirst();
    if (operator.endsWith("LIKE")) {
      Fragment match = matchPattern(left, operands.getLast());
      return createBoolean(operator.equals("LIKE") ? match : negateCondition(match));
    }
    if (!operator.startsWith("IS")) {
      return createBoolean(
          Comparisons.compareValues(operator.replace("<>", "!="), left, operands.getLast()));
    }
    if (!left.type().isGroupable()) {
      throw AnalysisException.createUnsupported("%s for the type %s", operator, left.type());
    }
    return createBoolean(Fragment.format("({} {} {})", left, operator, operands.getLast()));
  }

  private Fragment matchPattern(Value text, Value pattern) {
    // Two NULL literals have the supertype INT64.
    return text.sql().equals(Value.NULL.sql()) && pattern.sql().equals(Value.NULL.sql())
        ? Value.createNull(Scalar.BOOL).sql()
        : FunctionTable.translateCall("LIKE", List.of(text, pattern), analysis.context).sql();
  }

  Value analyzeBetween(Expression.Between between, Scope scope) {
    List<Value> operands =
        analyzeOperands(
            "BETWEEN", between.operand(), List.of(between.low(), between.high()), scope);
    Fragment condition =
        Comparisons.repeatOperands(
            operands,
            bound ->
                joinConditions(
                    "AND",
                    Stream.of(
                        Comparisons.compareValues(">=", bound.getFirst(), bound.get(1)),
                        Comparisons.compareValues("<=", bound.getFirst(), bound.getLast()))));
    return createBoolean(between.isNegated() ? negateCondition(condition) : condition);
  }

  Value analyzeInList(Expression.InList in, Scope scope) {
    List<Value> operands = analyzeOperands(in.operator(), in.operand(), in.items(), scope);
    if (!in.operator().equals("IN")) {
      return createBoolean(
          Comparisons.repeatOperands(
              operands,
              bound ->
                  joinConditions(
                      in.operator().endsWith("ALL") ? "AND" : "OR",
                      bound.stream()
                          .skip(1)
                          .map(pattern -> matchPattern(bound.getFirst(), pattern))
                          .map(match -> in.isNegated() ? negateCondition(match) : match))));
    }
    List<Value> items = operands.subList(1, operands.size());
    Fragment condition =
        items.stream().allMatch(Comparisons::hasExactEquality)
            ? Fragment.format(
                "({} IN ({}))",
                getUnwidened(operands.getFirst()),
                Fragment.join(
                    ", ",
                    items.stream()
                        .map(item ->
                            item.getConstant() instanceof Long number
                                    && item.sql().equals(Value.createInteger(number).sql())
                                ? Fragment.createText(number.toString())
                                : item.sql())
                        .toList()))
            : Comparisons.repeatOperands(
                operands,
                bound ->
                    joinConditions(
                        "OR",
                        bound.stream()
                            .skip(1)
                            .map(item -> Comparisons.compareValues("=", bound.getFirst(), item))));
    return createBoolean(in.isNegated() ? negateCondition(condition) : condition);
  }

  /** The engine pushes IN down only to a column without a cast. */
  private static Fragment getUnwidened(Value value) {
    return value.type() == Scalar.INT64 ? value.getStoredSql() : value.sql();
  }

  Value analyzeInUnnest(Expression.InUnnest in, Scope scope) {
    Value operand = analysis.expressions.analyzeExpression(in.operand(), scope);
    Value written = analysis.expressions.analyzeExpression(in.array(), scope);
    Value array =
        written.form() == Value.Form.UNTYPED || written.form() == Value.Form.EMPTY_ARRAY
            ? analysis.coerceValue(written, Literals.createArrayType(operand.type()))
            : written;
    if (!(array.type() instanceof DataType.ArrayOf(DataType elementType))) {
      throw AnalysisException.createInvalid("UNNEST expects an ARRAY but got %s", array.type());
    }
    Value key =
        analysis
            .context
            .coercion()
            .unifyValues(
                List.of(operand, new Value(array.sql(), elementType)),
                "The operands of " + in.operator())
            .getFirst();
    boolean isIn = in.operator().equals("IN");
    boolean needsAll = in.operator().endsWith("ALL");
    Fragment condition =
        Fragment.evaluateOnce(
            List.of(key.sql(), array.sql()),
            bound -> {
              Value boundKey = new Value(bound.getFirst(), key.type());
              if (isIn && Comparisons.hasExactEquality(key) && key.type().equals(elementType)) {
                return Fragment.format(
                    "CASE WHEN list_contains({}, {}) THEN true WHEN len({}) > 0 AND ({} IS NULL OR list_count({}) < len({})) THEN NULL ELSE false END",
                    bound.getLast(),
                    boundKey,
                    bound.getLast(),
                    boundKey,
                    bound.getLast(),
                    bound.getLast());
              }
              // The key's variable is in the list's arguments, so that the element's variable
              // cannot shadow it.
              Fragment results =
                  Fragment.format(
                          "CASE WHEN {} IS NULL OR true THEN {} END", boundKey, bound.getLast())
                      .transformElements(element -> {
                        Value item =
                            analysis.coerceValue(new Value(element, elementType), key.type());
                        return isIn
                            ? Comparisons.compareValues("=", boundKey, item)
                            : in.isNegated()
                                ? negateCondition(matchPattern(boundKey, item))
                                : matchPattern(boundKey, item);
                      });
              return Fragment.evaluateOnce(
                  List.of(results),
                  list ->
                      Fragment.format(
                          "CASE WHEN list_contains({}, {}) THEN {} WHEN list_count({}) < len({}) THEN NULL ELSE {} END",
                          list.getFirst(),
                          !needsAll,
                          !needsAll,
                          list.getFirst(),
                          list.getFirst(),
                          needsAll));
            });
    return createBoolean(isIn && in.isNegated() ? negateCondition(condition) : condition);
  }

  Value analyzeInQuery(Expression.InQuery in, Scope scope) {
    Value operand = analysis.expressions.analyzeExpression(in.operand(), scope);
    Relation relation =
        analysis.queries.analyzeSubquery(in.query(), scope, QueryAnalyzer.RowOrder.ANY);
    String alias = analysis.createAlias();
    List<Value> operands =
        analysis
            .context
            .coercion()
            .unifyValues(
                List.of(operand, relation.referenceColumns(alias).getFirst().value()),
                "The operands of IN");
    Value left = operands.getFirst();
    Value right = operands.getLast();
    Fragment equality = Comparisons.compareValues("=", left, right);
    Fragment rows = Fragment.format("FROM {} AS {}", relation.formatSubquery(), alias);
    Fragment condition;
    if (left.type() instanceof DataType.Struct) {
      if (equality.contains(Fragment.Kind.VOLATILE)
          || equality.contains(Fragment.Kind.WINDOW)
          || rows.contains(Fragment.Kind.VOLATILE)) {
        throw AnalysisException.createUnsupported(
            "IN with a subquery of structs and a random value or a window function");
      }
      // The first is a hash join. The others compare only the rows that have a NULL with all
      // others.
      Function<Value, Fragment> isUnknown =
          side ->
              Fragment.format(
                  "EXISTS (SELECT 1 {} WHERE {} IS NULL AND {} IS NULL)",
                  rows,
                  Comparisons.compareValues("=", side, side),
                  equality);
      condition =
          Fragment.format(
              "CASE WHEN EXISTS (SELECT 1 {} WHERE {}) THEN true WHEN {} OR {} THEN NULL ELSE false END",
              rows,
              equality,
              isUnknown.apply(left),
              isUnknown.apply(right));
    } else if (Comparisons.hasExactEquality(left)) {
      condition = Fragment.format("({} IN (SELECT {} {}))", left, right, rows);
    } else {
      // As text, the NaN of one side can be made to differ from that of the other.
      condition =
          Fragment.format(
              "(replace(CAST({} + 0 AS VARCHAR), 'nan', '') IN (SELECT CAST({} + 0 AS VARCHAR) {}))",
              left,
              right,
              rows);
    }
    return createBoolean(in.isNegated() ? negateCondition(condition) : condition);
  }

  Value analyzeCase(Expression.Case choice, Scope scope) {
    List<Expression> conditions =
        choice.branches().stream().map(Expression.When::condition).toList();
    List<Value> tests =
        choice.operand() == null
            ? conditions.stream()
                .map(condition -> analysis.expressions.analyzeAs(condition, scope, Scalar.BOOL))
                .toList()
            : analyzeOperands("CASE", choice.operand(), conditions, scope);
    List<Value> written =
        analysis.expressions.analyzeAll(
            choice.branches().stream().map(Expression.When::result).toList(), scope);
    written.add(
        choice.otherwise() == null
            ? Value.NULL
            : analysis.expressions.analyzeExpression(choice.otherwise(), scope));
    List<Value> results = analysis.context.coercion().unifyValues(written, "The results of CASE");
    if (choice.operand() != null && tests.getFirst().sql().contains(Fragment.Kind.VOLATILE)) {
      Fragment branch =
          Comparisons.repeatOperands(
              tests,
              bound ->
                  formatCase(
                      compareFirst(bound),
                      IntStream.range(0, results.size()).mapToObj(Value::createInteger).toList()));
      // The engine would evaluate the operand again for each branch.
      return new Value(
          Fragment.format(
              "list_extract(list_value({}), {} + 1)",
              Fragment.join(", ", Value.listFragments(results)),
              branch),
          results.getFirst().type());
    }
    return new Value(
        formatCase(
            choice.operand() == null ? Value.listFragments(tests) : compareFirst(tests), results),
        results.getFirst().type());
  }

  private static List<Fragment> compareFirst(List<Value> values) {
    return values.stream()
        .skip(1)
        .map(other -> Comparisons.compareValues("=", values.getFirst(), other))
        .toList();
  }

  private static Fragment formatCase(List<Fragment> conditions, List<Value> results) {
    return Fragment.format(
        "CASE {} ELSE {} END",
        Fragment.join(
            " ",
            IntStream.range(0, conditions.size())
                .mapToObj(index ->
                    Fragment.format("WHEN {} THEN {}", conditions.get(index), results.get(index)))
                .toList()),
        results.getLast());
  }
}
