package dev.tarn.data.load;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;

import com.google.common.base.Ascii;
import dev.tarn.error.TarnException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;

/** The types that a caller names, and changes to the leaves of nested types. */
final class LoadTypes {
  private static final Map<String, String> ALIASES =
      Map.of(
          "text", "string", "varchar", "string", "bigint", "long", "integer", "int", "bool",
          "boolean");

  private LoadTypes() {}

  /** The types of {@link ReadOptions#withType}, by the index of their column. */
  static Map<Integer, Type> resolveOverrides(ReadOptions options, ColumnIndex columns) {
    Map<Integer, Type> types = new HashMap<>();
    options.types.forEach((name, type) ->
        types.put(
            columns
                .findColumn(name)
                .orElseThrow(() ->
                    new LoadException.Mismatch(
                        "the files",
                        "--type names the column %s, which they lack.".formatted(name),
                        null)),
            parseType(type)));
    return types;
  }

  private static Type parseType(String text) {
    String name = Ascii.toLowerCase(text.strip());
    try {
      return Types.fromTypeName(ALIASES.getOrDefault(name, name));
    } catch (IllegalArgumentException e) {
      throw new TarnException(
          INVALID_INPUT,
          e,
          "The type %s is unknown. Give an Iceberg type such as string, long, double, decimal(9,2), date, timestamp or timestamptz.",
          text);
    }
  }

  static void checkOverride(Types.NestedField column, Type override) {
    if (!override.equals(column.type())) {
      throw new TarnException(
          INVALID_INPUT,
          "Cannot load column %s as %s: the table has it as %s.",
          column.name(),
          override,
          column.type());
    }
  }

  static Type replaceLeaves(Type type, UnaryOperator<Type> replacement) {
    return switch (type) {
      case Types.StructType struct ->
          Types.StructType.of(
              struct.fields().stream()
                  .map(field ->
                      Types.NestedField.builder()
                          .withId(field.fieldId())
                          .withName(field.name())
                          .isOptional(field.isOptional())
                          .ofType(replaceLeaves(field.type(), replacement))
                          .build())
                  .toList());
      case Types.ListType list ->
          Types.ListType.ofOptional(
              list.elementId(), replaceLeaves(list.elementType(), replacement));
      case Types.MapType map ->
          Types.MapType.ofOptional(
              map.keyId(),
              map.valueId(),
              replaceLeaves(map.keyType(), replacement),
              replaceLeaves(map.valueType(), replacement));
      default -> replacement.apply(type);
    };
  }

  /**
   * The schema of a new table, with distinct field ids, and text for the fields that had no value.
   */
  static Schema createSchema(List<Types.NestedField> columns) {
    Type struct =
        replaceLeaves(
            Types.StructType.of(columns),
            leaf -> leaf.typeId() == Type.TypeID.UNKNOWN ? Types.StringType.get() : leaf);
    return new Schema(
        TypeUtil.assignFreshIds(struct, new AtomicInteger()::incrementAndGet)
            .asStructType()
            .fields());
  }

  static boolean isLocalTime(Type type) {
    return type.typeId() == Type.TypeID.DATE
        || type.equals(Types.TimestampType.withoutZone())
        || type.equals(Types.TimestampNanoType.withoutZone());
  }

  static boolean isInstant(Type type) {
    return type.equals(Types.TimestampType.withZone())
        || type.equals(Types.TimestampNanoType.withZone());
  }

  /** Whether a cast between the types, at any depth, would depend on a time zone. */
  static boolean differInZone(Type source, Type target) {
    if (source.isNestedType() && target.isNestedType()) {
      return source.asNestedType().fields().stream()
          .anyMatch(from ->
              target.asNestedType().fields().stream()
                  .anyMatch(to ->
                      to.name().equalsIgnoreCase(from.name())
                          && differInZone(from.type(), to.type())));
    }
    return (isLocalTime(source) && isInstant(target)) || (isInstant(source) && isLocalTime(target));
  }
}
