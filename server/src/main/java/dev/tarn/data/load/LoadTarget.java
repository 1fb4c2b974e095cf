package dev.tarn.data.load;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a load's columns before its files are read.
 *
 * @param table the schema of the table, or null if the load creates it
 * @param declared the columns that the caller named
 * @param typeParser gives the Iceberg type for a type of the engine
 */
record LoadTarget(
    @Nullable Schema table, List<ReadOptions.Column> declared, Function<String, Type> typeParser) {
  /** The names of the columns, or none if the files give them. */
  List<String> listNames() {
    return table != null
        ? table.columns().stream().map(Types.NestedField::name).toList()
        : declared.stream().map(ReadOptions.Column::name).toList();
  }

  boolean hasAllTypes() {
    return table != null
        || (!declared.isEmpty() && declared.stream().allMatch(column -> column.type() != null));
  }

  /** The column at {@code index}, unless its type must be inferred. */
  Optional<Types.NestedField> findField(int index, String name, @Nullable Type override) {
    if (table != null) {
      Types.NestedField column = table.columns().get(index);
      LoadTypes.checkOverride(column, requireNonNullElse(override, column.type()));
      return Optional.of(column);
    }
    return Optional.ofNullable(override)
        .or(() ->
            declared.stream().skip(index).findFirst().map(ReadOptions.Column::type).map(typeParser))
        .map(type -> createField(index, name, type));
  }

  Types.NestedField createField(int index, String name, Type type) {
    return index < declared.size() && declared.get(index).isRequired()
        ? Types.NestedField.required(index + 1, name, type)
        : Types.NestedField.optional(index + 1, name, type);
  }

  Schema createSchema(List<Types.NestedField> fields) {
    return table != null ? table : LoadTypes.createSchema(fields);
  }
}
