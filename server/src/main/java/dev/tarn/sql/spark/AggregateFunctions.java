package dev.tarn.sql.spark;

import static dev.tarn.sql.spark.Term.BOOLEAN;
import static dev.tarn.sql.spark.Term.DOUBLE;
import static dev.tarn.sql.spark.Term.INT;
import static dev.tarn.sql.spark.Term.LONG;
import static dev.tarn.sql.spark.Term.MAX_PRECISION;
import static dev.tarn.sql.spark.Term.expandTemplate;

import dev.tarn.engine.DuckSql;
import dev.tarn.sql.googlesql.type.Fragment;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.DecimalType;
import org.jspecify.annotations.Nullable;

/**
 * The allow-list of Spark's aggregate and window functions, for one call.
 *
 * @param quantifier {@code DISTINCT} or empty
 * @param window what follows OVER, or null for an aggregate
 */
record AggregateFunctions(Casts casts, String quantifier, @Nullable Fragment window) {
  private static final Set<String> AGGREGATES =
      Set.of(
          "COUNT",
          "COUNT_IF",
          "SUM",
          "AVG",
          "MEAN",
          "MIN",
          "MAX",
          "BOOL_AND",
          "BOOL_OR",
          "STDDEV",
          "STDDEV_SAMP",
          "STDDEV_POP",
          "VARIANCE",
          "VAR_SAMP",
          "VAR_POP");

  static boolean isAggregate(String name) {
    return AGGREGATES.contains(name);
  }

  /** {@code COUNT(*)} has a literal for its argument. */
  Term translateCall(String name, List<Term> arguments) {
    if (!isAggregate(name)) {
      return translateWindowFunction(name, arguments);
    }
    Term value = arguments.size() == 1 ? arguments.getFirst() : null;
    if (value != null && !quantifier.isEmpty()) {
      value.requireComparable();
    }
    Term result =
        value == null
            ? null
            : switch (name) {
              case "COUNT" -> callFunction(LONG, name, value);
              case "MIN", "MAX" -> callFunction(value.type(), name, value.requireComparable());
              case "COUNT_IF" ->
                  value.type().equals(BOOLEAN)
                      ? callFunction(
                          LONG, "count", expandTemplate(BOOLEAN, "nullif($0, false)", value))
                      : null;
              case "BOOL_AND", "BOOL_OR" ->
                  value.type().equals(BOOLEAN) ? callFunction(BOOLEAN, name, value) : null;
              case "SUM" -> value.isNumeric() ? computeSum(value) : null;
              case "AVG", "MEAN" -> value.isNumeric() ? computeAverage(value) : null;
              default ->
                  value.isNumeric()
                      ? callFunction(DOUBLE, name, casts.castTerm(value, DOUBLE))
                      : null;
            };
    if (result == null) {
      throw Term.refuseTypes("The function " + name, arguments);
    }
    return result;
  }

  private Term computeSum(Term value) {
    Type type =
        value.type() instanceof DecimalType decimal
            ? DecimalType.of(Math.min(MAX_PRECISION, decimal.precision() + 10), decimal.scale())
            : value.isIntegral() ? LONG : DOUBLE;
    return callFunction(type, "sum", value.isFloating() ? value.castInEngine(DOUBLE) : value);
  }

  private Term computeAverage(Term value) {
    Term count = callFunction(LONG, "count", value);
    if (!(value.type() instanceof DecimalType decimal)) {
      return expandTemplate(
          DOUBLE,
          "$0 / $1",
          callFunction(DOUBLE, "sum", value.isFloating() ? value.castInEngine(DOUBLE) : value),
          count);
    }
    DecimalType result =
        DecimalType.of(
            Math.min(MAX_PRECISION, decimal.precision() + 4),
            Math.min(MAX_PRECISION, decimal.scale() + 4));
    if (result.precision() > Casts.DOUBLE_DIGITS) {
      return Arithmetic.divideDecimals(computeSum(value), count, result);
    }
    // Spark's optimizer averages the digits of a narrow decimal as doubles, which decides ties.
    return casts.castTerm(
        expandTemplate(
            DOUBLE,
            "CAST($0 AS DOUBLE) / $1 / 1e" + decimal.scale(),
            Arithmetic.convertToUnscaled(computeSum(value), 0),
            count),
        result);
  }

  private Term translateWindowFunction(String name, List<Term> arguments) {
    Term[] values = arguments.toArray(Term[]::new);
    Term result =
        switch (name + "/" + values.length) {
          case "ROW_NUMBER/0", "RANK/0", "DENSE_RANK/0" -> callFunction(INT, name);
          case "PERCENT_RANK/0", "CUME_DIST/0" -> callFunction(DOUBLE, name);
          case "NTILE/1" ->
              values[0].getLiteral() instanceof Long ? callFunction(INT, name, values) : null;
          case "FIRST/1", "FIRST_VALUE/1" -> callFunction(values[0].type(), "first_value", values);
          case "LAST/1", "LAST_VALUE/1" -> callFunction(values[0].type(), "last_value", values);
          case "LAG/1", "LEAD/1" -> callFunction(values[0].type(), name, values);
          case "LAG/2", "LEAD/2", "LAG/3", "LEAD/3" -> {
            boolean hasSimpleDefault =
                values.length == 2
                    || (values[2].sql().isConstantExpression()
                        && Casts.findCommonType(
                                name, List.of(values[0], Casts.narrowLiteral(values[2], values[0])))
                            .equals(values[0].type()));
            yield values[1].getLiteral() instanceof Long && hasSimpleDefault
                ? callFunction(
                    values[0].type(),
                    name,
                    values[0],
                    values[1],
                    values.length == 2
                        ? Term.createNull(values[0].type())
                        : casts.castTerm(values[2], values[0].type()))
                : null;
          }
          default -> null;
        };
    if (result == null) {
      throw Term.refuseTypes("The window function " + name, arguments);
    }
    return result;
  }

  private Term callFunction(Type type, String name, Term... arguments) {
    Fragment call =
        Fragment.format(
            "{}({} {})",
            name,
            quantifier,
            Fragment.join(", ", Term.listFragments(List.of(arguments))));
    Fragment marked =
        window == null
            ? call.markAs(Fragment.Kind.AGGREGATE)
            : Fragment.format("{} OVER ({})", call, window).markAs(Fragment.Kind.WINDOW);
    return new Term(
        type.equals(Term.NULL_TYPE)
            ? marked
            : Fragment.format("CAST({} AS {})", marked, DuckSql.formatType(type)),
        type);
  }
}
