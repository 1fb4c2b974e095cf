package dev.tarn.data.write;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.UUID;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * Carries single values from DuckDB to Iceberg's internal form, exactly, as an integer or a text.
 */
public final class InternalValues {
  private InternalValues() {}

  /** Whether {@link #formatSql} gives an integer for {@code type}. It gives a text otherwise. */
  static boolean isInteger(Type type) {
    return switch (type.typeId()) {
      case BOOLEAN, INTEGER, LONG, DATE, TIME, TIMESTAMP, TIMESTAMP_NANO -> true;
      default -> false;
    };
  }

  /** The SQL for what {@link #parseValue} takes, from the SQL of a primitive {@code value}. */
  public static String formatSql(Type type, String value) {
    return switch (type.typeId()) {
      case BOOLEAN -> "CAST(" + value + " AS INTEGER)";
      case INTEGER, LONG, STRING -> value;
      case DATE -> "(" + value + " - DATE '1970-01-01')";
      case TIME, TIMESTAMP -> "epoch_us(" + value + ")";
      case TIMESTAMP_NANO -> "epoch_ns(" + value + ")";
      case BINARY, FIXED -> "hex(" + value + ")";
      case FLOAT, DOUBLE -> "replace(CAST(" + value + " AS VARCHAR), '-nan', 'nan')";
      default -> "CAST(" + value + " AS VARCHAR)";
    };
  }

  public static Object parseValue(Type type, String text) {
    return switch (type.typeId()) {
      case BOOLEAN -> text.equals("1");
      case INTEGER, DATE -> Integer.valueOf(text);
      case LONG, TIME, TIMESTAMP, TIMESTAMP_NANO -> Long.valueOf(text);
      case FLOAT -> Float.valueOf(respellNumber(text));
      case DOUBLE -> Double.valueOf(respellNumber(text));
      case DECIMAL -> new BigDecimal(text).setScale(((Types.DecimalType) type).scale());
      case UUID -> UUID.fromString(text);
      case BINARY, FIXED -> ByteBuffer.wrap(HexFormat.of().parseHex(text));
      default -> text;
    };
  }

  private static String respellNumber(String text) {
    return text.replace("nan", "NaN").replace("inf", "Infinity");
  }
}
