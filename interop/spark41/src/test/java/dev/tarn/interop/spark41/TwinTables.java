package dev.tarn.interop.spark41;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonArray;
import dev.tarn.interop.spark41.RandomStatements.Statement;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * A tested table and a reference table that only Spark writes. Spark reads both after each write.
 */
final class TwinTables {
  private static final String ROW_JSON =
      "to_json(struct(*), map('timestampFormat', '%1$s', 'timestampNTZFormat', '%1$s'))"
          .formatted("yyyy-MM-dd HH:mm:ss.SSSSSS");

  private record StoredRow(String json, Long rowId, Long sequenceNumber) {}

  private final Lake lake;
  private final SparkSession spark;
  private final String testedName;
  private final String referenceName;
  private final Table testedTable;
  private final Table referenceTable;
  private final TableFileChecker fileChecker;
  private final List<String> history = new ArrayList<>();
  private final Set<Long> assignedRowIds = new HashSet<>();
  private Map<Long, StoredRow> testedRows = Map.of();
  private Map<Long, StoredRow> referenceRows = Map.of();

  TwinTables(Lake lake, SparkSession spark, Catalog catalog, String name, Statement creation) {
    this.lake = lake;
    this.spark = spark;
    testedName = "default." + name;
    referenceName = testedName + "_reference";
    runInTarn(creation);
    spark.sql(creation.toSparkSql(referenceName));
    testedTable = catalog.loadTable(TableIdentifier.parse(testedName));
    referenceTable = catalog.loadTable(TableIdentifier.parse(referenceName));
    fileChecker = new TableFileChecker(testedTable);
    assertThat(testedTable.spec().partitionType()).isEqualTo(referenceTable.spec().partitionType());
  }

  String getTestedName() {
    return testedName;
  }

  Table getTestedTable() {
    return testedTable;
  }

  TableFileChecker getFileChecker() {
    return fileChecker;
  }

  Set<Long> getLiveIds() {
    return referenceRows.keySet();
  }

  /** The statements that reproduce the tested table. */
  String formatHistory() {
    return String.join(";\n", history);
  }

  JsonArray runInTarn(Statement statement) {
    history.add(statement.toTarnSql(testedName));
    return lake.query("lake", history.getLast());
  }

  void alterTables(Statement statement) {
    runInTarn(statement);
    spark.sql(statement.toSparkSql(referenceName));
    compareSchemas();
  }

  void alterTables(RandomStatements.LibraryChange change) {
    runInTarn(change.statement());
    referenceTable.refresh();
    change.change().accept(referenceTable);
    compareSchemas();
  }

  private void compareSchemas() {
    testedTable.refresh();
    referenceTable.refresh();
    assertThat(testedTable.schema().asStruct()).isEqualTo(referenceTable.schema().asStruct());
  }

  void writeWithTarn(Statement statement) {
    JsonArray result = runInTarn(statement);
    spark.sql(statement.toSparkSql(referenceName));
    Map<Long, StoredRow> before = referenceRows;
    compareTables();
    if (hasLineage(before)
        && hasLineage(referenceRows)
        && !statement.template().startsWith("TRUNCATE")) {
      Set<Long> ids = new HashSet<>(before.keySet());
      ids.addAll(referenceRows.keySet());
      ids.removeIf(id ->
          before.containsKey(id)
              && referenceRows.containsKey(id)
              && before.get(id).sequenceNumber().equals(referenceRows.get(id).sequenceNumber()));
      assertThat(result.get(0).getAsJsonArray().get(0).getAsInt())
          .as("affected row count")
          .isEqualTo(ids.size());
    }
  }

  void writeWithSpark(Statement statement) {
    history.add("/* Spark */ " + statement.toSparkSql(testedName));
    spark.sql(history.getLast());
    spark.sql(statement.toSparkSql(referenceName));
    compareTables();
  }

  void compactTestedTable() {
    history.add("/* tarn maintain --only compact */");
    lake.tarn.cli("maintain", "lake." + testedName, "--only", "compact");
    compareTables();
  }

  private void compareTables() {
    fileChecker.checkCommit();
    Map<Long, StoredRow> tested = readRows(testedName);
    Map<Long, StoredRow> reference = readRows(referenceName);
    List<String> actual = describeRows(testedRows, tested);
    List<String> expected = describeRows(referenceRows, reference);
    assertThat(subtractRows(actual, expected))
        .as("rows that differ from Spark's")
        .isEqualTo(subtractRows(expected, actual));
    if (TableUtil.formatVersion(testedTable) >= 3) {
      checkLineage(tested);
    }
    testedRows = tested;
    referenceRows = reference;
  }

  private static List<String> subtractRows(List<String> rows, List<String> removed) {
    return rows.stream().filter(row -> !removed.contains(row)).toList();
  }

  private void checkLineage(Map<Long, StoredRow> rows) {
    rows.forEach((id, row) -> {
      StoredRow before = testedRows.get(id);
      assertThat(row.rowId()).as("_row_id of id %d", id).isNotNull();
      if (before == null || before.rowId() == null) {
        assertThat(assignedRowIds.add(row.rowId()))
            .as("_row_id %d of id %d is new", row.rowId(), id)
            .isTrue();
      }
      if (before == null
          || (before.rowId() != null && !before.sequenceNumber().equals(row.sequenceNumber()))) {
        assertThat(row.sequenceNumber())
            .as("sequence number of id %d", id)
            .isEqualTo(testedTable.currentSnapshot().sequenceNumber());
      }
    });
  }

  private boolean hasLineage(Map<Long, StoredRow> rows) {
    return TableUtil.formatVersion(testedTable) >= 3
        && rows.values().stream().allMatch(row -> row.rowId() != null);
  }

  /** Row ids depend on the file layout, so only whether a row kept its lineage is comparable. */
  private static List<String> describeRows(
      Map<Long, StoredRow> before, Map<Long, StoredRow> after) {
    return after.entrySet().stream()
        .map(entry -> {
          StoredRow old = before.get(entry.getKey());
          StoredRow row = entry.getValue();
          return old == null || old.rowId() == null
              ? row.json()
              : "same row id: %s, same sequence number: %s, %s"
                  .formatted(
                      old.rowId().equals(row.rowId()),
                      Objects.equals(old.sequenceNumber(), row.sequenceNumber()),
                      row.json());
        })
        .toList();
  }

  private Map<Long, StoredRow> readRows(String table) {
    String lineage =
        TableUtil.formatVersion(testedTable) >= 3
            ? "_row_id, _last_updated_sequence_number"
            : "NULL, NULL";
    Map<Long, StoredRow> rows = new TreeMap<>();
    for (Row row :
        spark
            .sql("SELECT id, %s, %s FROM %s".formatted(ROW_JSON, lineage, table))
            .collectAsList()) {
      assertThat(
              rows.put(
                  row.getLong(0),
                  new StoredRow(row.getString(1), (Long) row.get(2), (Long) row.get(3))))
          .as("a second row with the same id")
          .isNull();
    }
    return rows;
  }

  /** Spark and Tarn prune the tested table by its partitions and statistics. */
  void compareFilteredReads(String condition) {
    Statement query = new Statement("SELECT id FROM @table WHERE " + condition);
    List<Long> expected = readIds(query.toSparkSql(referenceName));
    history.add(query.toTarnSql(testedName));
    assertThat(readIds(query.toSparkSql(testedName))).as("read by Spark").isEqualTo(expected);
    assertThat(
            lake.query("lake", history.getLast()).asList().stream()
                .map(row -> row.getAsJsonArray().get(0).getAsLong())
                .sorted()
                .toList())
        .as("read by Tarn")
        .isEqualTo(expected);
  }

  private List<Long> readIds(String query) {
    return spark.sql(query).collectAsList().stream().map(row -> row.getLong(0)).sorted().toList();
  }
}
