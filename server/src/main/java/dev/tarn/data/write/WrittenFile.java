package dev.tarn.data.write;

import static dev.tarn.error.ErrorCode.UNSUPPORTED;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.DoubleNode;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.tarn.data.read.ParquetFooter;
import dev.tarn.engine.DuckSql;
import dev.tarn.engine.Sandbox;
import dev.tarn.error.TarnException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.iceberg.FieldMetrics;
import org.apache.iceberg.Files;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.parquet.ParquetSchemaUtil;
import org.apache.iceberg.parquet.ParquetUtil;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.FixedType;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.format.converter.ParquetMetadataConverter;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.jspecify.annotations.Nullable;

/** A Parquet file that DuckDB has written in a sandbox, checked and described for a manifest. */
final class WrittenFile {
  private final Sandbox sandbox;
  private final String name;
  private final TableMetadata table;
  private final Schema columns;
  private final ParquetMetadata footer;

  WrittenFile(Sandbox sandbox, String name, TableMetadata table, Schema columns)
      throws IOException {
    this.sandbox = sandbox;
    this.name = name;
    this.table = table;
    this.columns = columns;
    this.footer =
        new ParquetMetadataConverter()
            .fromParquetMetadata(
                ParquetFooter.read(Files.localInput(sandbox.resolvePath(name).toFile())));
    Schema stored = ParquetSchemaUtil.convert(footer.getFileMetaData().getSchema());
    for (NestedField field : TypeUtil.indexById(columns.asStruct()).values()) {
      Type type = stored.findType(field.fieldId());
      if (type == null || !isStoredAs(field.type(), type)) {
        throw new TarnException(
            UNSUPPORTED,
            "The embedded engine would store column %s as %s. " + CopySql.REMEDY,
            columns.findColumnName(field.fieldId()),
            type);
      }
    }
  }

  /** Iceberg's conversion passes over the mark of a UUID, in its own files too. */
  private static boolean isStoredAs(Type requested, Type stored) {
    return stored.equals(requested.typeId() == TypeID.UUID ? FixedType.ofLength(16) : requested)
        || (stored.isNestedType() && stored.typeId() == requested.typeId());
  }

  Path getPath() {
    return sandbox.resolvePath(name);
  }

  /** The positions of the rows that match the SQL {@code condition}. */
  List<Long> findPositions(String condition) {
    return sandbox
        .queryJson(
            "SELECT file_row_number FROM read_parquet(%s, hive_partitioning = false, file_row_number = true) WHERE %s"
                .formatted(DuckSql.quoteLiteral(name), condition))
        .stream()
        .map(JsonNode::asLong)
        .toList();
  }

  /** The value of the text {@code expression} in the first row. */
  String readFirstValue(String expression) {
    return sandbox
        .queryJson(
            "SELECT to_json(%s) FROM read_parquet(%s, hive_partitioning = false) LIMIT 1"
                .formatted(expression, DuckSql.quoteLiteral(name)))
        .getFirst()
        .asText();
  }

  long getRowCount() {
    return footer.getBlocks().stream().mapToLong(BlockMetaData::getRowCount).sum();
  }

  List<Long> getSplitOffsets() {
    return ParquetUtil.getSplitOffsets(footer);
  }

  /**
   * The footer counts no NaN, and leaves out the bounds of a row group that has one, or a very long
   * value. Bounds from the other groups alone would hide rows, so those columns are read again.
   */
  Metrics computeMetrics() {
    Set<Integer> unbounded = new HashSet<>();
    for (BlockMetaData block : footer.getBlocks()) {
      for (ColumnChunkMetaData chunk : block.getColumns()) {
        Statistics<?> known = chunk.getStatistics();
        if (chunk.getPrimitiveType().getId() != null
            && (known == null
                || (!known.hasNonNullValue() && known.getNumNulls() != chunk.getValueCount()))) {
          unbounded.add(chunk.getPrimitiveType().getId().intValue());
        }
      }
    }
    List<NestedField> fields =
        TypeUtil.indexById(columns.asStruct()).values().stream()
            .filter(field -> columns.accessorForField(field.fieldId()) != null)
            .toList();
    Stream<FieldMetrics<?>> metrics =
        Stream.concat(
            measureFields(
                fields.stream().filter(field -> unbounded.contains(field.fieldId())).toList())
                .stream(),
            fields.stream()
                .filter(field -> isFloating(field.type()) && !unbounded.contains(field.fieldId()))
                .map(this::readFloatMetrics));
    return ParquetUtil.footerMetrics(
        footer, metrics, MetricsConfig.from(table.properties(), table.schema(), table.sortOrder()));
  }

  /** For a column that has bounds in every row group, and so no NaN. */
  private FieldMetrics<?> readFloatMetrics(NestedField field) {
    List<Statistics<?>> groups =
        footer.getBlocks().stream()
            .flatMap(block -> block.getColumns().stream())
            .filter(chunk ->
                chunk.getPrimitiveType().getId() != null
                    && chunk.getPrimitiveType().getId().intValue() == field.fieldId())
            .<Statistics<?>>map(ColumnChunkMetaData::getStatistics)
            .toList();
    DoubleSummaryStatistics bounds =
        groups.stream()
            .filter(Statistics::hasNonNullValue)
            .flatMap(
                group -> Stream.of((Number) group.genericGetMin(), (Number) group.genericGetMax()))
            .mapToDouble(Number::doubleValue)
            .summaryStatistics();
    Function<Double, JsonNode> toJson =
        bound -> bounds.getCount() == 0 ? NullNode.getInstance() : DoubleNode.valueOf(bound);
    return new FieldMetrics<>(
        field.fieldId(),
        getRowCount(),
        groups.stream().mapToLong(Statistics::getNumNulls).sum(),
        0,
        toBound(field.type(), toJson.apply(bounds.getMin()), -0.0),
        toBound(field.type(), toJson.apply(bounds.getMax()), 0.0));
  }

  private static boolean isFloating(Type type) {
    return type.typeId() == TypeID.FLOAT || type.typeId() == TypeID.DOUBLE;
  }

  /** With one query for all {@code fields}, because each query parses the whole footer. */
  private List<FieldMetrics<?>> measureFields(List<NestedField> fields) {
    if (fields.isEmpty()) {
      return List.of();
    }
    String query =
        "SELECT json_array(%s) FROM read_parquet(%s, hive_partitioning = false, can_have_nan = true) AS written"
            .formatted(
                fields.stream().map(this::formatAggregates).collect(joining(", ")),
                DuckSql.quoteLiteral(name));
    JsonNode results = sandbox.queryJson(query).getFirst();
    long rowCount = getRowCount();
    List<FieldMetrics<?>> metrics = new ArrayList<>();
    for (NestedField field : fields) {
      JsonNode result = results.get(metrics.size());
      metrics.add(
          new FieldMetrics<>(
              field.fieldId(),
              rowCount,
              rowCount - result.get(0).asLong(),
              isFloating(field.type()) ? result.get(0).asLong() - result.get(1).asLong() : -1,
              toBound(field.type(), result.get(2), -0.0),
              toBound(field.type(), result.get(3), 0.0)));
    }
    return List.copyOf(metrics);
  }

  /** The count of values, the count of those that are not NaN, and the bounds of the latter. */
  private String formatAggregates(NestedField field) {
    String value = "written." + CopySql.formatFieldPath(columns, field.fieldId());
    return "json_array(count(%1$s), count(%2$s), %3$s(min(%2$s)), %3$s(max(%2$s)))"
        .formatted(
            value,
            isFloating(field.type())
                ? "CASE WHEN NOT isnan(%1$s) THEN %1$s END".formatted(value)
                : value,
            field.type().typeId() == TypeID.BINARY ? "hex" : "");
  }

  /** DuckDB takes the two zeros as equal, and Iceberg does not, so each bound takes the wider. */
  private static @Nullable Object toBound(Type type, JsonNode value, double zero) {
    if (value.isNull()) {
      return null;
    }
    double number = value.asDouble() == 0 ? zero : value.asDouble();
    return switch (type.typeId()) {
      case FLOAT -> (float) number;
      case DOUBLE -> number;
      case STRING -> value.asText();
      case BINARY -> ByteBuffer.wrap(HexFormat.of().parseHex(value.asText()));
      default -> null;
    };
  }
}
