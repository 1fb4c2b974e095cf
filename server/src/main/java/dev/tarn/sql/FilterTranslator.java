package dev.tarn.sql;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Streams;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.DateTimeUtil;
import org.jspecify.annotations.Nullable;

/**
 * Turns DuckDB's filter on one column into an Iceberg filter that lets at least as much through.
 */
record FilterTranslator(Schema schema, NestedField column) {
  private static final Map<String, Expression.Operation> COMPARISONS =
      Map.of(
          "COMPARE_EQUAL", Expression.Operation.EQ,
          "COMPARE_NOTEQUAL", Expression.Operation.NOT_EQ,
          "COMPARE_LESSTHAN", Expression.Operation.LT,
          "COMPARE_LESSTHANOREQUALTO", Expression.Operation.LT_EQ,
          "COMPARE_GREATERTHAN", Expression.Operation.GT,
          "COMPARE_GREATERTHANOREQUALTO", Expression.Operation.GT_EQ);

  /**
   * By Iceberg's type, DuckDB's name for it. UUIDs are left out: writers disagree on their order.
   */
  private static final Map<Type.TypeID, Pattern> TYPES =
      Map.of(
          Type.TypeID.BOOLEAN, Pattern.compile("BOOLEAN"),
          Type.TypeID.INTEGER, Pattern.compile("INTEGER"),
          Type.TypeID.LONG, Pattern.compile("BIGINT"),
          Type.TypeID.FLOAT, Pattern.compile("FLOAT"),
          Type.TypeID.DOUBLE, Pattern.compile("DOUBLE"),
          Type.TypeID.DECIMAL, Pattern.compile("DECIMAL"),
          Type.TypeID.STRING, Pattern.compile("VARCHAR"),
          Type.TypeID.DATE, Pattern.compile("DATE"),
          Type.TypeID.TIMESTAMP, Pattern.compile("TIMESTAMP( WITH TIME ZONE)?"),
          Type.TypeID.TIMESTAMP_NANO, Pattern.compile("TIMESTAMP(TZ)?_NS"));

  /**
   * Far from the ends of the range, where DuckDB keeps infinity and partition transforms overflow.
   */
  private static final long MAX_DAYS = 3_000_000;

  private String getColumnName() {
    return schema.findColumnName(column.fieldId());
  }

  Expression translateFilter(JsonNode filter) {
    // Some writers leave the nulls of an enclosing struct out of a field's count.
    boolean countsNulls = column.type().isPrimitiveType() && schema.columns().contains(column);
    Stream<Expression> parts =
        Streams.stream(filter.path("child_filters")).map(this::translateFilter);
    return switch (filter.path("filter_type").asText()) {
      case "LEGACY_OPTIONAL_FILTER" -> translateFilter(filter.path("child_filter"));
      case "LEGACY_CONJUNCTION_AND" ->
          parts.reduce(Expressions::and).orElse(Expressions.alwaysTrue());
      case "LEGACY_CONJUNCTION_OR" -> translateOr(parts.toList());
      case "LEGACY_IS_NULL" ->
          countsNulls ? Expressions.isNull(getColumnName()) : Expressions.alwaysTrue();
      case "LEGACY_IS_NOT_NULL" ->
          countsNulls ? Expressions.notNull(getColumnName()) : Expressions.alwaysTrue();
      case "LEGACY_IN_FILTER" -> translateIn(filter.path("values"));
      case "LEGACY_CONSTANT_COMPARISON" ->
          translateComparison(
              COMPARISONS.get(filter.path("comparison_type").asText()), filter.path("constant"));
      default -> Expressions.alwaysTrue();
    };
  }

  /**
   * Whether {@link #translateFilter} lets through exactly the same values, of those that are not
   * null.
   */
  boolean isExact(JsonNode filter) {
    if (column.type().typeId() == Type.TypeID.FLOAT
        || column.type().typeId() == Type.TypeID.DOUBLE) {
      return false;
    }
    return switch (filter.path("filter_type").asText()) {
      case "LEGACY_CONJUNCTION_AND", "LEGACY_CONJUNCTION_OR" ->
          !filter.path("child_filters").isEmpty()
              && Streams.stream(filter.path("child_filters")).allMatch(this::isExact);
      case "LEGACY_IS_NULL",
          "LEGACY_IS_NOT_NULL",
          "LEGACY_IN_FILTER",
          "LEGACY_CONSTANT_COMPARISON" ->
          translateFilter(filter).op() != Expression.Operation.TRUE;
      default -> false;
    };
  }

  /** A balanced tree, because Iceberg walks expressions by recursion. */
  private static Expression translateOr(List<Expression> parts) {
    int half = parts.size() / 2;
    return half == 0
        ? parts.stream().findFirst().orElse(Expressions.alwaysTrue())
        : Expressions.or(
            translateOr(parts.subList(0, half)), translateOr(parts.subList(half, parts.size())));
  }

  private Expression translateIn(JsonNode constants) {
    List<Object> values =
        Streams.stream(constants).flatMap(constant -> parseConstant(constant).stream()).toList();
    return values.size() < constants.size() || values.isEmpty()
        ? Expressions.alwaysTrue()
        : Expressions.in(getColumnName(), values);
  }

  private Expression translateComparison(
      Expression.@Nullable Operation operation, JsonNode constant) {
    Object value = parseConstant(constant).orElse(null);
    if (operation == null || value == null) {
      return Expressions.alwaysTrue();
    }
    Expression comparison = Expressions.predicate(operation, getColumnName(), value);
    // In DuckDB NaN is greater than every number, while Iceberg's bounds leave it out.
    boolean matchesNan =
        (value instanceof Double || value instanceof Float)
            && Set.of(
                    Expression.Operation.GT,
                    Expression.Operation.GT_EQ,
                    Expression.Operation.NOT_EQ)
                .contains(operation);
    return matchesNan ? Expressions.or(comparison, Expressions.isNaN(getColumnName())) : comparison;
  }

  private Optional<Object> parseConstant(JsonNode constant) {
    Pattern expected = TYPES.get(column.type().typeId());
    JsonNode type = constant.path("type");
    JsonNode value = constant.path("value");
    if (expected == null
        || !expected.matcher(type.path("id").asText()).matches()
        || value.isMissingNode()) {
      return Optional.empty();
    }
    // The two zeros are equal in DuckDB and not in Iceberg.
    boolean ordinary =
        value.isNumber() && Double.isFinite(value.asDouble()) && value.asDouble() != 0;
    long number = value.asLong();
    return Optional.ofNullable(
        switch (column.type().typeId()) {
          case BOOLEAN -> value.asBoolean();
          case INTEGER -> value.asInt() > Integer.MIN_VALUE / 2 ? (Object) value.asInt() : null;
          case LONG -> number > Long.MIN_VALUE / 2 ? (Object) number : null;
          case FLOAT -> ordinary ? (Object) value.floatValue() : null;
          case DOUBLE -> ordinary ? (Object) value.asDouble() : null;
          case STRING -> value.asText();
          case DECIMAL -> toDecimal(value, type.path("type_info").path("scale").asInt());
          case DATE -> number > -MAX_DAYS && number < MAX_DAYS ? (Object) value.asInt() : null;
          case TIMESTAMP ->
              Math.abs(number / TimeUnit.DAYS.toMicros(1)) < MAX_DAYS ? (Object) number : null;
          default -> Math.abs(number / 2) < Long.MAX_VALUE / 2 - 1 ? formatNanos(number) : null;
        });
  }

  private @Nullable BigDecimal toDecimal(JsonNode value, int scale) {
    BigInteger unscaled =
        value.isObject()
            ? value
                .path("upper")
                .bigIntegerValue()
                .shiftLeft(64)
                .add(value.path("lower").bigIntegerValue())
            : value.bigIntegerValue();
    return scale == ((Types.DecimalType) column.type()).scale()
        ? new BigDecimal(unscaled, scale)
        : null;
  }

  /** As text, because Iceberg takes a number for microseconds. */
  private String formatNanos(long nanos) {
    return ((Types.TimestampNanoType) column.type()).shouldAdjustToUTC()
        ? DateTimeUtil.nanosToIsoTimestamptz(nanos)
        : DateTimeUtil.nanosToIsoTimestamp(nanos);
  }
}
