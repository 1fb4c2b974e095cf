package dev.tarn.sql.write;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import dev.tarn.error.TarnException;
import dev.tarn.model.QualifiedName;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Finds a column, or a field of structs, by the names that a statement gives, in any letter case.
 */
final class ColumnPaths {
  private ColumnPaths() {}

  static Optional<NestedField> findField(Schema schema, List<String> path) {
    Type parent = schema.asStruct();
    NestedField field = null;
    for (String name : path) {
      field =
          parent.isNestedType()
              ? parent.asNestedType().fields().stream()
                  .filter(child -> isSameName(child.name(), name))
                  .findFirst()
                  .orElse(null)
              : null;
      if (field == null) {
        return Optional.empty();
      }
      parent = field.type();
    }
    return Optional.ofNullable(field);
  }

  static boolean isSameName(String first, String second) {
    return QualifiedName.foldCase(first).equals(QualifiedName.foldCase(second));
  }

  static NestedField resolveField(Schema schema, List<String> path) {
    return findField(schema, path)
        .orElseThrow(() ->
            new TarnException(
                INVALID_INPUT,
                "The table has no column %s. Its columns are %s.",
                String.join(".", path),
                Ascii.truncate(
                    schema.columns().stream().map(NestedField::name).collect(joining(", ")),
                    500,
                    "...")));
  }

  /** The name by which Iceberg's library knows the field. */
  static String resolveName(Schema schema, List<String> path) {
    return schema.findColumnName(resolveField(schema, path).fieldId());
  }

  /** The top-level columns with {@code names}, of which none may repeat. */
  static List<NestedField> resolveColumns(Schema schema, List<String> names) {
    Set<NestedField> fields = new LinkedHashSet<>();
    for (String name : names) {
      if (!fields.add(resolveField(schema, List.of(name)))) {
        throw new TarnException(INVALID_INPUT, "Column %s is given a value twice.", name);
      }
    }
    return List.copyOf(fields);
  }
}
