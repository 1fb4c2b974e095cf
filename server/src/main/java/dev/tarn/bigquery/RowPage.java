package dev.tarn.bigquery;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Strings;
import dev.tarn.error.TarnException;
import dev.tarn.http.Json;
import dev.tarn.http.Request;
import dev.tarn.http.Response;
import dev.tarn.http.ResponseBody;
import dev.tarn.sql.result.RowBatch;
import dev.tarn.sql.result.ScalarType;
import dev.tarn.sql.result.SqlType;
import dev.tarn.sql.stored.StoredResult;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import org.apache.arrow.vector.Float4Vector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.ValueVector;
import org.apache.arrow.vector.VarBinaryVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.iceberg.util.DateTimeUtil;
import org.apache.iceberg.util.JsonUtil;

/**
 * One page of rows in BigQuery's form, {@code {"f": [{"v": "1"}]}}, with the types of {@link
 * SchemaEncoder}.
 */
final class RowPage implements StoredResult.RowConsumer {
  /** A page ends with the row that passes this size. */
  static final int MAX_BYTES = 10 << 20;

  /** No page has more rows, even of one column. */
  static final int MAX_ROWS = MAX_BYTES / 16;

  private static final int MICROS_TIME_LENGTH = "00:00:00.000000".length();

  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
  private final JsonGenerator json;
  private final long maxRows;
  private final TimestampFormat timestampFormat;
  private long rowCount;
  private String columnName = "";

  RowPage(long maxRows, TimestampFormat timestampFormat) throws IOException {
    this.maxRows = maxRows;
    this.timestampFormat = timestampFormat;
    this.json = JsonUtil.factory().createGenerator(bytes);
    json.writeStartArray();
  }

  long getRowCount() {
    return rowCount;
  }

  @Override
  public boolean acceptRow(RowBatch batch, int index) throws IOException {
    startRecord();
    for (int column = 0; column < batch.columns().size(); column++) {
      columnName = batch.columns().get(column).name();
      writeCell(batch.columns().get(column).type(), batch.vectors().getVector(column), index);
    }
    endRecord();
    return ++rowCount < maxRows && !isPastByteLimit();
  }

  boolean isPastByteLimit() {
    return bytes.size() >= MAX_BYTES;
  }

  /** {@code fields}, which must not be empty, followed by the rows if there are any. */
  Response createResponse(Request request, ObjectNode fields) throws IOException {
    json.writeEndArray();
    json.close();
    if (rowCount == 0) {
      return Response.createJson(fields);
    }
    byte[] head = Json.write(fields);
    ResponseBody body =
        new ResponseBody(
            Arrays.copyOf(head, head.length - 1),
            ",\"rows\":".getBytes(UTF_8),
            bytes.toByteArray(),
            new byte[] {'}'});
    return Response.of(Response.JSON, body).compressFor(request);
  }

  private void startRecord() throws IOException {
    json.writeStartObject();
    json.writeArrayFieldStart("f");
  }

  private void endRecord() throws IOException {
    json.writeEndArray();
    json.writeEndObject();
  }

  private void startCell() throws IOException {
    json.writeStartObject();
    json.writeFieldName("v");
  }

  private void writeCell(SqlType type, ValueVector vector, int index) throws IOException {
    startCell();
    if (isRepeated(type)) {
      writeArray(type, (ListVector) vector, index);
    } else if (vector.isNull(index)) {
      json.writeNull();
    } else if (type instanceof SqlType.Struct struct) {
      writeRecord(
          struct.fields().stream().map(SqlType.Struct.Field::type).toList(),
          (StructVector) vector,
          index);
    } else if (type instanceof SqlType.Decimal decimal) {
      json.writeString(decimal.getValue(vector, index).stripTrailingZeros().toPlainString());
    } else {
      writeScalar((ScalarType) type, vector, index);
    }
    json.writeEndObject();
  }

  private static boolean isRepeated(SqlType type) {
    return type instanceof SqlType.ListOf || type instanceof SqlType.MapOf;
  }

  private void writeRecord(List<SqlType> types, StructVector vector, int index) throws IOException {
    startRecord();
    for (int ordinal = 0; ordinal < types.size(); ordinal++) {
      writeCell(types.get(ordinal), vector.getChildByOrdinal(ordinal), index);
    }
    endRecord();
  }

  /** As in BigQuery, a null array is empty, and a null element is an error. */
  private void writeArray(SqlType type, ListVector list, int index) throws IOException {
    json.writeStartArray();
    ValueVector elements = list.getDataVector();
    int end = list.isNull(index) ? 0 : list.getElementEndIndex(index);
    for (int item = list.getElementStartIndex(index); item < end; item++) {
      if (type instanceof SqlType.MapOf(SqlType key, SqlType value)) {
        startCell();
        writeRecord(List.of(key, value), (StructVector) elements, item);
        json.writeEndObject();
      } else if (type instanceof SqlType.ListOf(SqlType element) && isRepeated(element)) {
        startCell();
        startRecord();
        writeCell(element, elements, item);
        endRecord();
        json.writeEndObject();
      } else if (elements.isNull(item)) {
        throw new TarnException(
            INVALID_INPUT,
            "Array cannot have a null element; error in writing field %s. BigQuery's protocol has no form for one, so filter it out in a query.",
            columnName);
      } else {
        writeCell(((SqlType.ListOf) type).element(), elements, item);
      }
    }
    json.writeEndArray();
  }

  private void writeScalar(ScalarType type, ValueVector vector, int index) throws IOException {
    if (type == ScalarType.TEXT || type == ScalarType.JSON) {
      byte[] text = ((VarCharVector) vector).get(index);
      json.writeUTF8String(text, 0, text.length);
      return;
    }
    json.writeString(
        switch (type) {
          case FLOAT -> Double.toString(((Float4Vector) vector).get(index));
          case DOUBLE -> Double.toString(((Float8Vector) vector).get(index));
          case BINARY -> Base64.getEncoder().encodeToString(((VarBinaryVector) vector).get(index));
          case TIME -> padFraction(type.formatText(vector, index));
          case TIMESTAMP -> formatDateTime(((TimeStampVector) vector).get(index));
          case TIMESTAMP_UTC -> timestampFormat.formatMicros(((TimeStampVector) vector).get(index));
          default -> type.formatText(vector, index);
        });
  }

  static String formatDateTime(long micros) {
    LocalDateTime time = DateTimeUtil.timestampFromMicros(micros);
    return time.toLocalDate() + "T" + padFraction(DateTimeFormatter.ISO_LOCAL_TIME.format(time));
  }

  /** Google's Python client takes only no fraction, or one of six digits. */
  private static String padFraction(String time) {
    return time.indexOf('.') < 0 ? time : Strings.padEnd(time, MICROS_TIME_LENGTH, '0');
  }
}
