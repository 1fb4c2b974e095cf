package dev.tarn.bigquery;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tarn.sql.result.ResultColumn;
import dev.tarn.sql.result.ScalarType;
import dev.tarn.sql.result.SqlType;
import java.util.List;
import java.util.UUID;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Schemas in BigQuery's types and modes. BigQuery has no map and no array of arrays, so a map is a
 * repeated record of {@code key} and {@code value}, and an inner array is a record with the field
 * {@code element}.
 */
final class SchemaEncoder {
  private static final int NUMERIC_SCALE = 9;
  private static final int NUMERIC_INTEGER_DIGITS = 29;

  private SchemaEncoder() {}

  static ObjectNode encodeResult(List<ResultColumn> columns) {
    return createSchema(
        columns.stream().map(column -> encodeField(column.name(), column.type())).toList());
  }

  static ObjectNode encodeTable(List<NestedField> columns) {
    return createSchema(columns.stream().map(SchemaEncoder::encodeColumn).toList());
  }

  private static ObjectNode encodeField(String name, SqlType type) {
    return switch (type) {
      case SqlType.Decimal(int precision, int scale) ->
          createField(name, getDecimalName(precision, scale));
      case SqlType.Struct struct ->
          createRecord(
              name,
              struct.fields().stream()
                  .map(field -> encodeField(field.name(), field.type()))
                  .toList());
      case SqlType.ListOf list -> createRepeated(name, encodeField("element", list.element()));
      case SqlType.MapOf map ->
          createRepeated(
              name,
              createRecord(
                  name, List.of(encodeField("key", map.key()), encodeField("value", map.value()))));
      case ScalarType scalar ->
          createField(
              name,
              switch (scalar) {
                case BOOLEAN, INTEGER, DATE, TIME, JSON -> scalar.name();
                case BIG_INTEGER -> "BIGNUMERIC";
                case FLOAT, DOUBLE -> "FLOAT";
                case TEXT, TIMESTAMP_NANOS -> "STRING";
                case BINARY -> "BYTES";
                case TIMESTAMP -> "DATETIME";
                case TIMESTAMP_UTC -> "TIMESTAMP";
              });
    };
  }

  private static ObjectNode encodeColumn(NestedField column) {
    ObjectNode field = encodeField(column.name(), column.type());
    if (column.isRequired() && !isRepeated(field)) {
      field.put("mode", "REQUIRED");
    }
    return column.doc() == null ? field : field.put("description", column.doc());
  }

  private static ObjectNode encodeField(String name, Type type) {
    return switch (type.typeId()) {
      case BOOLEAN, DATE, TIME -> createField(name, type.typeId().name());
      case INTEGER, LONG -> createField(name, "INTEGER");
      case FLOAT, DOUBLE -> createField(name, "FLOAT");
      case STRING, UUID, TIMESTAMP_NANO, GEOMETRY, GEOGRAPHY, UNKNOWN ->
          createField(name, "STRING");
      case FIXED, BINARY -> createField(name, "BYTES");
      case VARIANT -> createField(name, "JSON");
      case TIMESTAMP ->
          createField(
              name, ((Types.TimestampType) type).shouldAdjustToUTC() ? "TIMESTAMP" : "DATETIME");
      case DECIMAL -> {
        Types.DecimalType decimal = (Types.DecimalType) type;
        yield createField(name, getDecimalName(decimal.precision(), decimal.scale()))
            .put("precision", Integer.toString(decimal.precision()))
            .put("scale", Integer.toString(decimal.scale()));
      }
      case STRUCT ->
          createRecord(
              name,
              type.asStructType().fields().stream().map(SchemaEncoder::encodeColumn).toList());
      case LIST -> createRepeated(name, encodeField("element", type.asListType().elementType()));
      case MAP ->
          createRepeated(
              name,
              createRecord(
                  name,
                  type.asMapType().fields().stream().map(SchemaEncoder::encodeColumn).toList()));
    };
  }

  private static String getDecimalName(int precision, int scale) {
    return scale <= NUMERIC_SCALE && precision - scale <= NUMERIC_INTEGER_DIGITS
        ? "NUMERIC"
        : "BIGNUMERIC";
  }

  private static ObjectNode createSchema(List<ObjectNode> fields) {
    ObjectNode schema = JsonFields.createObject();
    schema.putArray("fields").addAll(fields);
    return schema;
  }

  private static ObjectNode createField(String name, String type) {
    return JsonFields.createObject().put("name", name).put("type", type).put("mode", "NULLABLE");
  }

  private static ObjectNode createRecord(String name, List<ObjectNode> fields) {
    return createField(name, "RECORD").setAll(createSchema(fields));
  }

  private static ObjectNode createRepeated(String name, ObjectNode element) {
    return (isRepeated(element) ? createRecord(name, List.of(element)) : element.put("name", name))
        .put("mode", "REPEATED");
  }

  private static boolean isRepeated(ObjectNode field) {
    return field.path("mode").asText().equals("REPEATED");
  }
}
