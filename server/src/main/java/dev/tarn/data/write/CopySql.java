package dev.tarn.data.write;

import static dev.tarn.error.ErrorCode.UNSUPPORTED;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import dev.tarn.data.read.TableReader;
import dev.tarn.engine.DuckSql;
import dev.tarn.error.TarnException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.NullOrder;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortField;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;

/** The statement that writes rows as a table's data file: its field ids, order and compression. */
final class CopySql {
  /** DuckDB would write these as other Parquet types, or without their coordinate system. */
  private static final Set<TypeID> UNWRITABLE =
      Set.of(TypeID.FIXED, TypeID.GEOMETRY, TypeID.GEOGRAPHY);

  private static final Set<String> CODECS = Set.of("uncompressed", "snappy", "gzip", "brotli");
  private static final long ROW_GROUP_BYTES = 32 << 20;
  private static final int MAX_ZSTD_LEVEL = 22;
  private static final int COMPACTION_ZSTD_LEVEL = 3;

  /** A user waits for these files, so they favour speed over size. */
  private static final int STATEMENT_ZSTD_LEVEL = 1;

  static final String REMEDY =
      "Write this table with Spark, and maintain it with tarn maintain --engine spark.";

  private final TableMetadata table;
  private final PartitionSpec spec;
  private final Schema columns;

  CopySql(TableMetadata table, Schema schema, PartitionSpec spec, TableWriter.Lineage lineage) {
    this.table = table;
    this.spec = spec;
    List<NestedField> fields = new ArrayList<>(schema.columns());
    fields.removeIf(field -> DuckSql.isNeverStored(field.type()));
    if (lineage == TableWriter.Lineage.COPY && table.formatVersion() >= 3) {
      fields.addAll(TableReader.LINEAGE);
    }
    DuckSql.formatColumns(fields); // Rejects names that differ only in case.
    this.columns = new Schema(fields);
    for (NestedField field : TypeUtil.indexById(columns.asStruct()).values()) {
      boolean nestedVariant = field.type().isVariantType() && !fields.contains(field);
      if (UNWRITABLE.contains(field.type().typeId())
          || DuckSql.isNeverStored(field.type())
          || nestedVariant) {
        throw createUnsupportedError(
            "write column %s of type %s"
                .formatted(columns.findColumnName(field.fieldId()), field.type()));
      }
    }
  }

  Schema getSchema() {
    return columns;
  }

  /** Writes rows of one partition to one file. */
  String createStatement(String select, String file) {
    List<String> sortKeys = listSortKeys();
    return "COPY (FROM (%s) AS live%s) TO %s (%s)"
        .formatted(
            select,
            sortKeys.isEmpty() ? "" : " ORDER BY " + String.join(", ", sortKeys),
            DuckSql.quoteLiteral(file),
            formatOptions(ROW_GROUP_BYTES, COMPACTION_ZSTD_LEVEL));
  }

  /** Writes any rows to files of the target size, in a directory for each partition. */
  String createSplitStatement(String select, String directory, PartitionKeys keys) {
    long targetBytes =
        table.propertyAsLong(
            TableProperties.WRITE_TARGET_FILE_SIZE_BYTES,
            TableProperties.WRITE_TARGET_FILE_SIZE_BYTES_DEFAULT);
    String sortKeys = String.join(", ", listSortKeys());
    StringBuilder options =
        new StringBuilder(
                formatOptions(Math.min(ROW_GROUP_BYTES, targetBytes), STATEMENT_ZSTD_LEVEL))
            .append(", FILE_SIZE_BYTES ")
            .append(targetBytes);
    String query = "SELECT *%s FROM (%s) AS live".formatted(keys.formatColumns(), select);
    if (!keys.listNames().isEmpty()) {
      options
          .append(", PARTITION_BY (")
          .append(String.join(", ", keys.listNames()))
          .append(sortKeys.isEmpty() ? ")" : "), ORDER_BY (" + sortKeys + ")");
    } else if (!sortKeys.isEmpty()) {
      query += " ORDER BY " + sortKeys;
      options.append(", PRESERVE_ORDER true");
    }
    return "COPY (%s) TO %s (%s)".formatted(query, DuckSql.quoteLiteral(directory), options);
  }

  /**
   * Without Bloom filters, as Iceberg would probe those of wide decimals with other bytes. Variants
   * are not shredded, which older readers could not follow.
   */
  private String formatOptions(long maxRowGroupBytes, int defaultZstdLevel) {
    String codec =
        Ascii.toLowerCase(table.property(TableProperties.PARQUET_COMPRESSION, "zstd"))
            .replace("none", "uncompressed");
    String level =
        table.property(
            TableProperties.PARQUET_COMPRESSION_LEVEL, Integer.toString(defaultZstdLevel));
    String variants =
        columns.columns().stream()
            .filter(field -> field.type().isVariantType())
            .map(field -> DuckSql.quoteIdentifier(field.name()) + ": 'NULL'")
            .collect(joining(", "));
    long rowGroupBytes =
        table.propertyAsLong(TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, ROW_GROUP_BYTES);
    return "FORMAT parquet, FIELD_IDS {%s}, COMPRESSION %s%s, ROW_GROUP_SIZE 1000000, ROW_GROUP_SIZE_BYTES %d, WRITE_BLOOM_FILTER false%s"
        .formatted(
            formatFieldIds(columns.columns()),
            CODECS.contains(codec) ? codec : "zstd",
            codec.equals("zstd") && level.matches("-?\\d{1,5}")
                ? ", COMPRESSION_LEVEL " + Math.min(Integer.parseInt(level), MAX_ZSTD_LEVEL)
                : "",
            Math.clamp(rowGroupBytes, 1, maxRowGroupBytes),
            variants.isEmpty() ? "" : ", SHREDDING {" + variants + "}");
  }

  private static String formatFieldIds(List<NestedField> fields) {
    return fields.stream()
        .map(field ->
            DuckSql.quoteIdentifier(field.name())
                + (field.type().isNestedType()
                    ? ": {__duckdb_field_id: %d, %s}"
                        .formatted(
                            field.fieldId(), formatFieldIds(field.type().asNestedType().fields()))
                    : ": " + field.fieldId()))
        .collect(joining(", "));
  }

  private List<String> listSortKeys() {
    List<SortField> fields = new ArrayList<>(table.sortOrder().fields());
    // What the table is partitioned by is the same in all rows of a file.
    fields.removeIf(field ->
        field.transform().isVoid()
            || spec.getFieldsBySourceId(field.sourceId()).stream()
                .anyMatch(
                    part -> part.transform().toString().equals(field.transform().toString())));
    List<String> keys = new ArrayList<>();
    for (SortField field : fields) {
      String column = formatFieldPath(columns, field.sourceId());
      boolean last = keys.size() + 1 == fields.size();
      keys.add(
          (last && field.transform().preservesOrder() ? column : formatTransform(field, column))
              + " "
              + field.direction()
              + (field.nullOrder() == NullOrder.NULLS_FIRST ? " NULLS FIRST" : " NULLS LAST"));
    }
    return keys;
  }

  private String formatTransform(SortField field, String column) {
    return TransformSql.formatTransform(
            field.transform(), columns.findType(field.sourceId()), column)
        .orElseThrow(() ->
            createUnsupportedError(
                "sort by "
                    + field.transform()
                    + " of "
                    + columns.findColumnName(field.sourceId())));
  }

  /** A top-level column, or a field of structs. */
  static String formatFieldPath(Schema schema, int id) {
    String name = requireNonNull(schema.findField(id)).name();
    Integer parent =
        schema.asStruct().field(id) == null
            ? TypeUtil.indexParents(schema.asStruct()).get(id)
            : null;
    return parent == null
        ? DuckSql.quoteIdentifier(name)
        : formatFieldPath(schema, parent) + "[" + DuckSql.quoteLiteral(name) + "]";
  }

  static TarnException createUnsupportedError(String what) {
    return new TarnException(UNSUPPORTED, "The embedded engine cannot %s. " + REMEDY, what);
  }
}
