package dev.tarn.sql.googlesql.type;

import dev.tarn.sql.googlesql.type.DataType.Scalar;
import dev.tarn.sql.result.TypeParser;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * The engine's type of a column or a parameter, and how GoogleSQL reads its values.
 *
 * @param name LIST, MAP, STRUCT, or the whole name of any other type
 */
public record EngineType(String name, List<String> fieldNames, List<EngineType> children) {
  private static final Pattern DECIMAL = Pattern.compile("DECIMAL\\((\\d+), ?(\\d+)\\)");
  private static final Pattern FIELD =
      Pattern.compile("(?s)(?:\"((?:[^\"]|\"\")*+)\"|([^ \"(]+)) (.+)");

  /** Parses a name that the engine's DESCRIBE gives. */
  public static EngineType parseType(String typeName) {
    if (typeName.endsWith("]")) {
      return new EngineType(
          "LIST", List.of(), List.of(parseType(typeName.substring(0, typeName.lastIndexOf('[')))));
    }
    if (typeName.startsWith("MAP(")) {
      EngineType entry =
          new EngineType(
              "STRUCT",
              List.of("key", "value"),
              TypeParser.splitArguments(typeName).stream().map(EngineType::parseType).toList());
      return new EngineType("MAP", List.of(), List.of(entry));
    }
    List<Matcher> fields =
        typeName.startsWith("STRUCT(")
            ? TypeParser.splitArguments(typeName).stream().map(FIELD::matcher).toList()
            : List.of();
    if (fields.isEmpty() || !fields.stream().allMatch(Matcher::matches)) {
      return new EngineType(typeName, List.of(), List.of());
    }
    return new EngineType(
        "STRUCT",
        fields.stream()
            .map(field ->
                field.group(1) == null ? field.group(2) : field.group(1).replace("\"\"", "\""))
            .toList(),
        fields.stream().map(field -> parseType(field.group(3))).toList());
  }

  /** A map is an array of structs with the fields {@code key} and {@code value}, as in BigQuery. */
  public DataType toDataType() {
    Matcher decimal = DECIMAL.matcher(name);
    if (decimal.matches()) {
      return new DataType.Decimal(
          Integer.parseInt(decimal.group(1)), Integer.parseInt(decimal.group(2)));
    }
    return switch (name) {
      case "LIST", "MAP" -> new DataType.ArrayOf(children.getFirst().toDataType());
      case "STRUCT" ->
          new DataType.Struct(
              IntStream.range(0, children.size())
                  .mapToObj(index ->
                      new DataType.StructField(
                          fieldNames.get(index), children.get(index).toDataType()))
                  .toList());
      case "BOOLEAN" -> Scalar.BOOL;
      case "TINYINT",
          "SMALLINT",
          "INTEGER",
          "BIGINT",
          "HUGEINT",
          "UTINYINT",
          "USMALLINT",
          "UINTEGER",
          "UBIGINT",
          "\"NULL\"" ->
          Scalar.INT64;
      case "FLOAT", "DOUBLE" -> Scalar.FLOAT64;
      case "VARCHAR", "UUID" -> Scalar.STRING;
      case "BLOB" -> Scalar.BYTES;
      case "DATE" -> Scalar.DATE;
      case "TIME" -> Scalar.TIME;
      case "TIMESTAMP" -> Scalar.DATETIME;
      case "TIMESTAMPTZ", "TIMESTAMP WITH TIME ZONE" -> Scalar.TIMESTAMP;
      case "JSON" -> Scalar.JSON;
      default -> new DataType.Opaque(name);
    };
  }

  /** The value of {@code sql}, which has this type. */
  public Value readValue(Fragment sql) {
    DataType type = toDataType();
    if (!needsConversion()) {
      return new Value(sql, type);
    }
    Fragment converted =
        switch (hasMap() ? name : "") {
          case "MAP" ->
              new EngineType("LIST", List.of(), children)
                  .readValue(Fragment.format("map_entries({})", sql))
                  .sql();
          case "LIST" ->
              sql.transformElements(element -> children.getFirst().readValue(element).sql());
          case "STRUCT" ->
              new Value(sql, type)
                  .mapFields(
                      (DataType.Struct) type,
                      (field, index) -> children.get(index).readValue(field.sql()));
          default -> Fragment.format("CAST({} AS {})", sql, type);
        };
    return new Value(
        converted, type, Value.Form.EXPRESSION, List.of(), new Value.Stored(sql, this));
  }

  private boolean hasMap() {
    return name.equals("MAP") || children.stream().anyMatch(EngineType::hasMap);
  }

  private boolean needsConversion() {
    return children.isEmpty()
        ? !name.equals("TIMESTAMP WITH TIME ZONE") && !name.equals(toDataType().getEngineName())
        : name.equals("MAP") || children.stream().anyMatch(EngineType::needsConversion);
  }
}
