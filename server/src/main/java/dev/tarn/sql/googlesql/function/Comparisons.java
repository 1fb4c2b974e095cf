package dev.tarn.sql.googlesql.function;

import dev.tarn.sql.googlesql.syntax.Query;
import dev.tarn.sql.googlesql.type.AnalysisException;
import dev.tarn.sql.googlesql.type.DataType;
import dev.tarn.sql.googlesql.type.DataType.Scalar;
import dev.tarn.sql.googlesql.type.Fragment;
import dev.tarn.sql.googlesql.type.Value;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Comparisons and sort keys. The engine's NaN equals itself and is the greatest number, and its
 * structs compare NULL fields as equal; neither holds in GoogleSQL. A comparison with a constant
 * stays one that the engine pushes down.
 */
public final class Comparisons {
  /**
   * Up to this length an operand is repeated, so that the engine still recognizes a join's
   * condition.
   */
  private static final int MAX_REPEATED_LENGTH = 200;

  private Comparisons() {}

  /** {@code operator} is one of {@code = != < <= > >=}, and the operands have one type. */
  public static Fragment compareValues(String operator, Value left, Value right) {
    DataType type = left.type();
    boolean isEquality = operator.equals("=") || operator.equals("!=");
    if (isEquality && type instanceof DataType.Struct struct) {
      Fragment equality =
          repeatOperands(
              List.of(left, right),
              bound ->
                  Fragment.format(
                      "({})",
                      Fragment.join(
                          " AND ",
                          IntStream.range(0, struct.listFields().size())
                              .mapToObj(index ->
                                  compareValues(
                                      "=",
                                      bound.getFirst().getField(index),
                                      bound.getLast().getField(index)))
                              .toList())));
      return operator.equals("=") ? equality : Fragment.format("(NOT {})", equality);
    }
    if (!type.isOrderable()) {
      throw AnalysisException.createUnsupported("The operator %s for the type %s", operator, type);
    }
    if (type != Scalar.FLOAT64
        || (isEquality && (isFiniteConstant(left) || isFiniteConstant(right)))) {
      return Fragment.format("({} {} {})", left, operator, right);
    }
    if (operator.startsWith("<")) {
      return compareValues(operator.replace('<', '>'), right, left);
    }
    if (isFiniteConstant(left)) {
      return Fragment.format("({} {} {})", left, operator, right);
    }
    return repeatOperands(
        List.of(left, right),
        bound -> {
          Value first = bound.getFirst();
          Value second = bound.getLast();
          if (isEquality) {
            return Fragment.format(
                operator.equals("=")
                    ? "({} = {} AND NOT (isnan({}) AND isnan({})))"
                    : "({} != {} OR (isnan({}) AND isnan({})))",
                first,
                second,
                first,
                second);
          }
          return isFiniteConstant(second)
              ? Fragment.format("({} {} {} AND NOT isnan({}))", first, operator, second, first)
              : Fragment.format(
                  "({} {} {} AND (NOT isnan({}) OR {} IS NULL))",
                  first,
                  operator,
                  second,
                  first,
                  second);
        });
  }

  private static boolean isFiniteConstant(Value value) {
    return value.getConstant() instanceof Number number && Double.isFinite(number.doubleValue());
  }

  /** Whether the engine's own {@code =} and IN are exact for the type of {@code value}. */
  public static boolean hasExactEquality(Value value) {
    return value.type().isOrderable()
        && (value.type() != Scalar.FLOAT64 || isFiniteConstant(value));
  }

  /** {@code body} of {@code operands}, which it can repeat. */
  public static Fragment repeatOperands(
      List<Value> operands, Function<List<Value>, Fragment> body) {
    if (operands.stream()
        .map(Value::sql)
        .allMatch(sql ->
            sql.getLength() <= MAX_REPEATED_LENGTH
                && !sql.contains(Fragment.Kind.VOLATILE)
                && !sql.contains(Fragment.Kind.QUERY))) {
      return body.apply(operands);
    }
    return Fragment.evaluateOnce(
        Value.listFragments(operands),
        bound ->
            body.apply(
                IntStream.range(0, bound.size())
                    .mapToObj(index -> new Value(bound.get(index), operands.get(index).type()))
                    .toList()));
  }

  /** One entry of an ORDER BY. NULL sorts first, then NaN, then the other numbers. */
  public static Fragment createSortKey(Value key, Query.OrderItem item) {
    Fragment plain = Fragment.format("{} {}", key, formatDirection(key, item));
    if (key.type() != Scalar.FLOAT64) {
      return plain;
    }
    return Fragment.format(
        "{} {}",
        Fragment.evaluateOnce(
            List.of(key.sql()),
            bound ->
                Fragment.format(
                    "CASE WHEN {} IS NOT NULL THEN struct_pack(a := NOT isnan({}), b := {}) END",
                    bound.getFirst(),
                    bound.getFirst(),
                    bound.getFirst())),
        formatDirection(key, item));
  }

  /**
   * For where the engine must sort by {@code key} itself. The key must have passed {@link
   * #refuseNan}.
   */
  public static String formatDirection(Value key, Query.OrderItem item) {
    if (!key.type().isOrderable()) {
      throw AnalysisException.createUnsupported("ORDER BY an expression of type %s", key.type());
    }
    return (item.isDescending() ? "DESC" : "ASC")
        + " NULLS "
        + (item.nulls().isEmpty() ? item.isDescending() ? "LAST" : "FIRST" : item.nulls());
  }

  /** {@code value}, or an error while the query runs if it is NaN. */
  public static Value refuseNan(Value value, CallContext context) {
    return value.type() == Scalar.FLOAT64
        ? new Value(context.expandMacro("notNan", value.sql()), value.type())
        : value;
  }
}
