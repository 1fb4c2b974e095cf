package dev.tarn.sql.googlesql;

import dev.tarn.sql.googlesql.function.Comparisons;
import dev.tarn.sql.googlesql.syntax.Expression;
import dev.tarn.sql.googlesql.type.Coercion;
import dev.tarn.sql.googlesql.type.DataType;
import dev.tarn.sql.googlesql.type.DataType.Scalar;
import dev.tarn.sql.googlesql.type.Fragment;
import dev.tarn.sql.googlesql.type.Value;
import java.time.ZoneOffset;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/**
 * Conditions that a WHERE clause implies, in a form by which Tarn skips files. They cover
 * BigQuery's usual filters {@code DATE(column) = constant} and {@code column IN UNNEST(constant)}.
 */
record PruningConditions(Analysis analysis, Scope scope) {
  Stream<Fragment> deriveConditions(Expression condition) {
    return switch (ExpressionAnalyzer.removeParentheses(condition)) {
      case Expression.Logical all when all.operator().equals("AND") ->
          all.operands().stream().flatMap(this::deriveConditions);
      case Expression.Binary comparison when comparison.operator().matches("[<>]?=|[<>]") ->
          deriveRange(comparison.left(), comparison.operator(), comparison.right());
      case Expression.Between between when !between.isNegated() ->
          Stream.concat(
              deriveRange(between.operand(), ">=", between.low()),
              deriveRange(between.operand(), "<=", between.high()));
      case Expression.InUnnest in
          when in.operator().equals("IN")
              && !in.isNegated()
              && isPath(in.operand())
              && isSimple(in.array()) ->
          deriveMembership(analyzeOperand(in.operand()), analyzeOperand(in.array()));
      default -> Stream.empty();
    };
  }

  private Value analyzeOperand(Expression operand) {
    return analysis.expressions.analyzeExpression(operand, scope);
  }

  private static boolean isPath(Expression expression) {
    return expression instanceof Expression.Name
        || (expression instanceof Expression.Field field && isPath(field.operand()));
  }

  /** Whether it is cheap to analyze again, which a subquery is not. */
  private static boolean isSimple(Expression expression) {
    return switch (expression) {
      case Expression.Literal _,
          Expression.TypedLiteral _,
          Expression.Parameter _,
          Expression.Name _ ->
          true;
      case Expression.Parenthesized inner -> isSimple(inner.operand());
      case Expression.Unary unary -> isSimple(unary.operand());
      case Expression.Cast cast -> isSimple(cast.operand());
      case Expression.Interval interval -> isSimple(interval.value());
      case Expression.Binary binary -> isSimple(binary.left()) && isSimple(binary.right());
      case Expression.ArrayLiteral array ->
          array.elements().stream().allMatch(PruningConditions::isSimple);
      case Expression.Call call ->
          call.window() == null
              && call.modifiers().equals(Expression.Modifiers.NONE)
              && call.arguments().stream().allMatch(PruningConditions::isSimple);
      default -> false;
    };
  }

  private static Stream<Fragment> deriveMembership(Value key, Value array) {
    return array.sql().isConstantExpression()
            && array.type().equals(new DataType.ArrayOf(key.type()))
            && Comparisons.hasExactEquality(key)
        ? Stream.of(Fragment.format("list_contains({}, {})", array, key))
        : Stream.empty();
  }

  private Stream<Fragment> deriveRange(Expression left, String operator, Expression right) {
    if (!(left instanceof Expression.Call call
        && call.name().equals("DATE")
        && call.arguments().size() == 1
        && isPath(call.arguments().getFirst())
        && isSimple(right)
        && analysis.environment.timeZone().normalized() instanceof ZoneOffset zone)) {
      return Stream.empty();
    }
    Value time = analyzeOperand(call.arguments().getFirst());
    Value bound = analyzeOperand(right);
    if ((time.type() != Scalar.TIMESTAMP && time.type() != Scalar.DATETIME)
        || !bound.sql().isConstantExpression()
        || Coercion.computeCost(bound, Scalar.DATE) >= Coercion.IMPOSSIBLE) {
      return Stream.empty();
    }
    Value date = analysis.coerceValue(bound, Scalar.DATE);
    IntFunction<Fragment> startOfDay =
        dayCount ->
            time.type() == Scalar.DATETIME
                ? Fragment.format("CAST({} + {} AS TIMESTAMP)", date, dayCount)
                : Fragment.format(
                    "make_timestamptz(epoch_us({} + {}) - ({}))",
                    date,
                    dayCount,
                    zone.getTotalSeconds() * 1_000_000L);
    return Stream.concat(
        operator.startsWith("<")
            ? Stream.empty()
            : Stream.of(
                Fragment.format("{} >= {}", time, startOfDay.apply(operator.equals(">") ? 1 : 0))),
        operator.startsWith(">")
            ? Stream.empty()
            : Stream.of(
                Fragment.format("{} < {}", time, startOfDay.apply(operator.equals("<") ? 0 : 1))));
  }
}
