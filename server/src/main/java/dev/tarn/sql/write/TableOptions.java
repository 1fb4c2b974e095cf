package dev.tarn.sql.write;

import java.util.List;
import java.util.Map;
import org.apache.iceberg.NullOrder;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortDirection;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.SortOrderBuilder;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Term;
import org.jspecify.annotations.Nullable;

/** The clauses of a CREATE besides its columns and its query. */
record TableOptions(
    List<Transform> partitioning,
    List<SortKey> sortKeys,
    Map<String, String> properties,
    @Nullable String location) {
  /** {@code name} is Iceberg's, such as identity or bucket. {@code width} is 0 if it takes none. */
  record Transform(String name, List<String> path, int width) {
    boolean describesField(Schema schema, PartitionField field) {
      return ColumnPaths.resolveField(schema, path).fieldId() == field.sourceId()
          && field.transform().toString().equals(width == 0 ? name : name + "[" + width + "]");
    }

    Term toTerm(Schema schema) {
      String column = ColumnPaths.resolveName(schema, path);
      return switch (name) {
        case "bucket" -> Expressions.bucket(column, width);
        case "truncate" -> Expressions.truncate(column, width);
        case "year" -> Expressions.year(column);
        case "month" -> Expressions.month(column);
        case "day" -> Expressions.day(column);
        case "hour" -> Expressions.hour(column);
        default -> Expressions.ref(column);
      };
    }
  }

  record SortKey(Transform transform, SortDirection direction, NullOrder nullOrder) {
    void addTo(SortOrderBuilder<?> builder, Schema schema) {
      if (direction == SortDirection.ASC) {
        builder.asc(transform.toTerm(schema), nullOrder);
      } else {
        builder.desc(transform.toTerm(schema), nullOrder);
      }
    }
  }

  static TableOptions ofProperties(Map<String, String> properties) {
    return new TableOptions(List.of(), List.of(), properties, null);
  }

  PartitionSpec createSpec(Schema schema) {
    PartitionSpec.Builder spec = PartitionSpec.builderFor(schema);
    for (Transform field : partitioning) {
      String column = ColumnPaths.resolveName(schema, field.path());
      switch (field.name()) {
        case "bucket" -> spec.bucket(column, field.width());
        case "truncate" -> spec.truncate(column, field.width());
        case "year" -> spec.year(column);
        case "month" -> spec.month(column);
        case "day" -> spec.day(column);
        case "hour" -> spec.hour(column);
        default -> spec.identity(column);
      }
    }
    return spec.build();
  }

  SortOrder createSortOrder(Schema schema) {
    SortOrder.Builder order = SortOrder.builderFor(schema);
    sortKeys.forEach(key -> key.addTo(order, schema));
    return order.build();
  }
}
