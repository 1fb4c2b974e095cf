package dev.tarn.sql.result;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.DateDayVector;
import org.apache.arrow.vector.Float4Vector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.ValueVector;
import org.apache.arrow.vector.VarBinaryVector;
import org.apache.arrow.vector.VarCharVector;

/** The types without parameters. Their text is the same as DuckDB's. */
public enum ScalarType implements SqlType {
  BOOLEAN("BOOLEAN"),
  /** Every integer type that fits 64 signed bits. */
  INTEGER("BIGINT"),
  /** The wider integer types. */
  BIG_INTEGER("VARCHAR"),
  FLOAT("FLOAT"),
  DOUBLE("DOUBLE"),
  /** Strings, and the types that DuckDB formats itself, such as UUID, interval and geometry. */
  TEXT("VARCHAR"),
  BINARY("BLOB"),
  DATE("DATE"),
  TIME("VARCHAR"),
  TIMESTAMP("TIMESTAMP"),
  TIMESTAMP_NANOS("TIMESTAMP_NS"),
  TIMESTAMP_UTC("TIMESTAMPTZ"),
  /** JSON, variant, and any nested type that {@link SqlType} has no other codec for. */
  JSON("JSON");

  private final String transportType;

  ScalarType(String transportType) {
    this.transportType = transportType;
  }

  @Override
  public String getTransportType() {
    return transportType;
  }

  @Override
  public boolean isNumeric() {
    return this == INTEGER || this == BIG_INTEGER || this == FLOAT || this == DOUBLE;
  }

  @Override
  public String formatText(ValueVector vector, int index) throws IOException {
    return switch (this) {
      case BOOLEAN -> Boolean.toString(((BitVector) vector).get(index) != 0);
      case INTEGER -> Long.toString(((BigIntVector) vector).get(index));
      case FLOAT ->
          ScalarText.formatFloatingPoint(Float.toString(((Float4Vector) vector).get(index)));
      case DOUBLE ->
          ScalarText.formatFloatingPoint(Double.toString(((Float8Vector) vector).get(index)));
      case TEXT, TIME, BIG_INTEGER -> new String(((VarCharVector) vector).get(index), UTF_8);
      case BINARY -> ScalarText.formatBinary(((VarBinaryVector) vector).get(index));
      case DATE -> ScalarText.formatDate(((DateDayVector) vector).get(index));
      case TIMESTAMP ->
          ScalarText.formatTimestamp(((TimeStampVector) vector).get(index), 1_000_000, "");
      case TIMESTAMP_NANOS ->
          ScalarText.formatTimestamp(((TimeStampVector) vector).get(index), 1_000_000_000, "");
      case TIMESTAMP_UTC ->
          ScalarText.formatTimestamp(((TimeStampVector) vector).get(index), 1_000_000, "+00");
      case JSON -> {
        try (JsonParser value = openJson(vector, index)) {
          yield value.currentToken() == JsonToken.VALUE_STRING
              ? value.getText()
              : SqlType.super.formatText(vector, index);
        }
      }
    };
  }

  @Override
  public void writeValue(ValueVector vector, int index, JsonGenerator json) throws IOException {
    switch (this) {
      case BOOLEAN -> json.writeBoolean(((BitVector) vector).get(index) != 0);
      case INTEGER -> json.writeNumber(((BigIntVector) vector).get(index));
      case BIG_INTEGER, FLOAT, DOUBLE ->
          ValueFormatter.writeNumber(formatText(vector, index), json);
      case JSON -> {
        try (JsonParser value = openJson(vector, index)) {
          ValueFormatter.copyValue(value, json);
        }
      }
      default -> json.writeString(formatText(vector, index));
    }
  }

  private static JsonParser openJson(ValueVector vector, int index) throws IOException {
    JsonParser parser = ValueFormatter.EXACT.createParser(((VarCharVector) vector).get(index));
    parser.nextToken();
    return parser;
  }
}
