package dev.tarn.sql.write;

import dev.tarn.data.read.TableReader;
import dev.tarn.data.write.TableWriter;
import dev.tarn.engine.Sandbox;
import dev.tarn.scan.StagedTable;
import dev.tarn.sql.dialect.Dialect;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types.NestedField;

/** The rows of a query or a load, as new rows of one table. */
final class InsertedRows {
  private final StagedTable table;
  private final Schema schema;
  private final TableWriter writer;
  private final ValueConversion conversion;

  /** Throws if Tarn cannot write {@code table}. */
  InsertedRows(StagedTable table, Dialect dialect) {
    this.table = table;
    this.schema = table.getTable().schema();
    this.writer = TableWriter.create(table.getTable(), TableWriter.Lineage.INHERIT);
    this.conversion = new ValueConversion(schema, dialect);
  }

  Schema getSchema() {
    return schema;
  }

  ValueConversion getConversion() {
    return conversion;
  }

  /** The select list that puts c0, c1 and so on into {@code columns}. */
  String formatSelectList(List<NestedField> columns, List<String> engineTypes) {
    Map<NestedField, String> values = new HashMap<>();
    for (int index = 0; index < columns.size(); index++) {
      values.put(
          columns.get(index),
          conversion.convertValue(
              columns.get(index),
              TypeSyntax.parseEngineType(engineTypes.get(index)),
              "source.c" + index));
    }
    return formatSelectList(values);
  }

  /** Columns that {@code values} lacks get their defaults. */
  String formatSelectList(Map<NestedField, String> values) {
    return TableReader.formatColumnList(
        writer.getSchema(),
        field ->
            values.containsKey(field)
                ? conversion.checkRequired(field, values.get(field))
                : conversion.formatOmitted(field));
  }

  private List<DataFile> writeFiles(Sandbox sandbox, String selectList, String source) {
    return writer.writeFiles(sandbox, "SELECT %s FROM (%s) source".formatted(selectList, source));
  }

  RowCounts appendRows(Sandbox sandbox, String selectList, String source) {
    List<DataFile> files = writeFiles(sandbox, selectList, source);
    table.appendFiles(files);
    return RowCounts.ofInserted(files);
  }

  RowCounts replaceRows(
      Sandbox sandbox, String selectList, String source, StagedTable.Rebase rebase) {
    List<DataFile> files = writeFiles(sandbox, selectList, source);
    replaceFiles(table, files, rebase);
    return RowCounts.ofInserted(files);
  }

  /** Makes {@code files} the table's only ones. It reads none. */
  static void replaceFiles(StagedTable table, List<DataFile> files, StagedTable.Rebase rebase) {
    table.applyUpdate(
        target -> {
          OverwriteFiles overwrite =
              target.newOverwrite().overwriteByRowFilter(Expressions.alwaysTrue());
          files.forEach(overwrite::addFile);
          StagedTable.commitSnapshot(overwrite);
        },
        rebase);
  }
}
