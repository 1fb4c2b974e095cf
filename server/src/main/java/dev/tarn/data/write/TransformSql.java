package dev.tarn.data.write;

import dev.tarn.engine.BucketFunctions;
import java.math.BigDecimal;
import java.util.Optional;
import java.util.UUID;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** Iceberg's transforms as SQL. Each gives the specification's value, in any session time zone. */
final class TransformSql {
  private static final long MICROS_PER_HOUR = 3_600_000_000L;

  private TransformSql() {}

  /** Whether the result has the type of the source. Other results are integers. */
  static boolean keepsType(Transform<?, ?> transform) {
    return transform.isIdentity() || transform.toString().startsWith("truncate[");
  }

  /** Empty for a transform that is not in the specification, or not defined on {@code type}. */
  static Optional<String> formatTransform(Transform<?, ?> transform, Type type, String value) {
    if (!transform.canTransform(type)) {
      return Optional.empty();
    }
    String width = transform.toString().replaceAll("\\D", "");
    return Optional.ofNullable(
        switch (transform.toString().replaceFirst("\\[\\d+]$", "")) {
          case "identity" -> value;
          case "bucket" -> "((%s & 2147483647) %% %s)".formatted(formatHash(type, value), width);
          case "truncate" -> formatTruncation(type, value, Integer.parseInt(width));
          case "year" -> "(year(%s) - 1970)".formatted(formatDate(type, value));
          case "month" ->
              "((year(%1$s) - 1970) * 12 + month(%1$s) - 1)".formatted(formatDate(type, value));
          case "day" -> formatDays(type, value);
          case "hour" -> formatPeriods(type, value, MICROS_PER_HOUR);
          default -> null;
        });
  }

  private static String formatHash(Type type, String value) {
    String internal = InternalValues.formatSql(type, value);
    return switch (type.typeId()) {
      case STRING -> BucketFunctions.HASH_TEXT + "(" + value + ")";
      case DECIMAL -> BucketFunctions.HASH_DECIMAL + "(" + internal + ")";
      case BINARY, FIXED -> BucketFunctions.HASH_HEX + "(" + internal + ")";
      case UUID -> BucketFunctions.HASH_HEX + "(replace(" + internal + ", '-', ''))";
      case TIMESTAMP_NANO -> BucketFunctions.HASH_LONG + "(" + formatPeriods(type, value, 1) + ")";
      default -> BucketFunctions.HASH_LONG + "(" + internal + ")";
    };
  }

  private static String formatTruncation(Type type, String value, int width) {
    return switch (type) {
      case Types.StringType _ -> "left(%s, %d)".formatted(value, width);
      case Types.BinaryType _ -> "(%s)[1:%d]".formatted(value, width);
      case Types.DecimalType decimal ->
          formatFloor(
              "CAST(%s AS DECIMAL(38, %d))".formatted(value, decimal.scale()),
              "CAST('%s' AS DECIMAL(38, %d))"
                  .formatted(
                      BigDecimal.valueOf(width, decimal.scale()).toPlainString(), decimal.scale()));
      default -> formatFloor("CAST(" + value + " AS HUGEINT)", Integer.toString(width));
    };
  }

  /** The greatest multiple of {@code step} that is at most {@code value}. */
  private static String formatFloor(String value, String step) {
    return "(%1$s - (%1$s %% %2$s + %2$s) %% %2$s)".formatted(value, step);
  }

  private static String formatPeriods(Type type, String timestamp, long periodMicros) {
    String step =
        Long.toString(
            type.typeId() == Type.TypeID.TIMESTAMP_NANO ? 1000 * periodMicros : periodMicros);
    return "(%s // %s)"
        .formatted(formatFloor(InternalValues.formatSql(type, timestamp), step), step);
  }

  private static String formatDays(Type type, String value) {
    return type.typeId() == Type.TypeID.DATE
        ? InternalValues.formatSql(type, value)
        : formatPeriods(type, value, 24 * MICROS_PER_HOUR);
  }

  private static String formatDate(Type type, String value) {
    return type.typeId() == Type.TypeID.DATE
        ? value
        : "(DATE '1970-01-01' + CAST(%s AS INTEGER))".formatted(formatDays(type, value));
  }
}
