package dev.tarn.data.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.primitives.Longs;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Converts the values of a column or a nested field. A nested value is staged as JSON whose leaves
 * are canonical texts.
 */
final class FieldConverter {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

  private final Types.NestedField field;
  private final ValueSyntax syntax;
  private final ScalarConverter scalars;

  /** A struct's fields, a list's element, or a map's key and value. */
  private final List<FieldConverter> children;

  private final ColumnIndex childIndex;

  FieldConverter(Types.NestedField field, ValueSyntax syntax, List<FieldConverter> children) {
    this.field = field;
    this.syntax = syntax;
    this.scalars = new ScalarConverter(field.type(), syntax);
    this.children = children;
    this.childIndex = new ColumnIndex(children.stream().map(child -> child.field.name()).toList());
  }

  /** Appends the value of {@code column} in the current row. */
  void writeValue(RowReader row, int column, StagingFile out) {
    int start = row.getStart(column);
    if (start >= 0 && scalars.tryCopyValue(row.bytes, start, row.ends[column], out)) {
      return;
    }
    if (start == RowReader.JSON && tryCopyJson(row.nodes[column], out)) {
      return;
    }
    JsonNode converted =
        switch (start) {
          case RowReader.ABSENT -> convertDefault();
          case RowReader.NULL -> convertNull();
          case RowReader.JSON -> convertJson(row.nodes[column]);
          default -> convertText(row.getText(column));
        };
    if (!converted.isNull()) {
      byte[] bytes = JsonReader.formatValue(converted).getBytes(UTF_8);
      out.appendText(bytes, 0, bytes.length);
    }
  }

  private boolean tryCopyJson(JsonNode value, StagingFile out) {
    if (value.isPojo()
        ? syntax.notation().separator != '.'
        : !value.isTextual() || isInferredNonText()) {
      return false;
    }
    byte[] bytes = JsonReader.formatValue(value).getBytes(UTF_8);
    return scalars.tryCopyValue(bytes, 0, bytes.length, out);
  }

  /**
   * Whether the type was inferred from JSON's own numbers or booleans, which a string then
   * contradicts.
   */
  private boolean isInferredNonText() {
    return syntax.typeSource() == ValueSyntax.TypeSource.INFERRED
        && switch (field.type().typeId()) {
          case BOOLEAN, LONG, DOUBLE, DECIMAL, STRUCT, LIST -> true;
          default -> false;
        };
  }

  private JsonNode convertNull() {
    if (field.isRequired()) {
      throw new InvalidValueException(null, field.name() + " is required, and has no value.");
    }
    return NODES.nullNode();
  }

  private JsonNode convertDefault() {
    Object value = field.writeDefault();
    if (value == null || field.type().isNestedType()) {
      return convertNull();
    }
    ValueSyntax canonical = ValueSyntax.createCanonical(ReadOptions.createExplicit(LoadFormat.CSV));
    return toNode(
        new ScalarConverter(field.type(), canonical)
            .convertText(Transforms.identity().toHumanString(field.type(), value)));
  }

  private JsonNode toNode(@Nullable String canonical) {
    return canonical == null ? convertNull() : NODES.textNode(canonical);
  }

  private JsonNode convertText(String text) {
    if (field.type().isPrimitiveType()) {
      return toNode(scalars.convertText(text));
    }
    if (text.isBlank()) {
      return convertNull();
    }
    return convertJson(
        field.type().isListType() && text.startsWith("{")
            ? PostgresText.parseArray(text)
            : JsonReader.parseText(text));
  }

  private JsonNode convertJson(JsonNode value) {
    if (value.isNull()) {
      return convertNull();
    }
    Type type = field.type();
    if (type.isVariantType()) {
      checkVariantNumbers(value);
      return NODES.textNode(value.toString());
    }
    if (type.isStructType() && value.isObject()) {
      return convertStruct(value);
    }
    if (type.isListType() && value.isArray()) {
      return NODES
          .arrayNode()
          .addAll(value.valueStream().map(children.getFirst()::convertJson).toList());
    }
    if (type.isMapType() && value.isObject()) {
      return convertMap(value);
    }
    String text = JsonReader.formatValue(value);
    if (type.isNestedType() || (value.isTextual() && isInferredNonText())) {
      throw new InvalidValueException(text, "is not a value of type " + type + ".");
    }
    return toNode(value.isPojo() ? scalars.convertJsonNumber(text) : scalars.convertText(text));
  }

  /** The engine reads a variant's numbers as longs or doubles. */
  private void checkVariantNumbers(JsonNode value) {
    value.forEach(this::checkVariantNumbers);
    String text = value.isPojo() ? JsonReader.formatValue(value) : "0";
    BigDecimal number = NumberNotation.PLAIN.parseNumber(text);
    if (Longs.tryParse(text) == null
        && (number == null || !(syntax.allowsRounding() || NumberNotation.isExactDouble(number)))) {
      throw new InvalidValueException(
          text, "is neither a long nor a double, so type variant would change it.");
    }
  }

  private JsonNode convertStruct(JsonNode object) {
    JsonNode[] values = new JsonNode[children.size()];
    for (Map.Entry<String, JsonNode> member : object.properties()) {
      int index = childIndex.findColumn(member.getKey()).orElse(ColumnIndex.IGNORED);
      boolean isInferred = syntax.typeSource() == ValueSyntax.TypeSource.INFERRED;
      if (index == ColumnIndex.IGNORED
          ? isInferred || !syntax.options().tolerates(ReadOptions.Tolerance.UNKNOWN_FIELDS)
          : values[index] != null) {
        throw new InvalidValueException(
            member.getKey(),
            index == ColumnIndex.IGNORED
                ? "is not a field of "
                    + field.name()
                    + "."
                    + syntax
                        .options()
                        .formatRemedy("Add the field, or give --ignore-unknown-columns.")
                : "names a field for the second time.");
      }
      if (index != ColumnIndex.IGNORED) {
        values[index] = children.get(index).convertJson(member.getValue());
      }
    }
    ObjectNode converted = NODES.objectNode();
    for (int index = 0; index < values.length; index++) {
      FieldConverter child = children.get(index);
      converted.set(
          child.field.name(), values[index] != null ? values[index] : child.convertDefault());
    }
    return converted;
  }

  private JsonNode convertMap(JsonNode object) {
    ObjectNode converted = NODES.objectNode();
    for (Map.Entry<String, JsonNode> member : object.properties()) {
      String key = JsonReader.formatValue(children.getFirst().convertText(member.getKey()));
      if (converted.replace(key, children.getLast().convertJson(member.getValue())) != null) {
        throw new InvalidValueException(member.getKey(), "is in the map twice.");
      }
    }
    return converted;
  }
}
