package dev.tarn.sql.write;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Sets;
import dev.tarn.model.QualifiedName;
import dev.tarn.sql.TestTable;
import dev.tarn.storage.TestBucket;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.JsonUtil;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RowChangeTest extends WriteTestBase {
  private static final String MERGE_ON_READ = "merge-on-read";

  /** Plain DuckDB runs the same statements on a table of its own. */
  @ParameterizedTest
  @CsvSource({
    "1, merge-on-read",
    "2, copy-on-write",
    "2, merge-on-read",
    "3, copy-on-write",
    "3, merge-on-read"
  })
  void randomStatementsAgreeWithDuckDb(int formatVersion, String mode) throws SQLException {
    String name = "random" + formatVersion + mode.charAt(0);
    String definition = "CREATE TABLE db." + name + " (id BIGINT NOT NULL, grp INT, note VARCHAR)";
    Random random = new Random(formatVersion + mode.length());
    runStatements(definition + " PARTITIONED BY (grp)" + formatProperties(formatVersion, mode));
    try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
        Statement oracle = connection.createStatement()) {
      oracle.execute("CREATE SCHEMA db; " + definition);
      for (int step = 0; step < 12; step++) {
        if (step == 6) {
          runStatements("ALTER TABLE db." + name + " SET PARTITIONED BY (bucket(2, id))");
        }
        String statement = createStatement(random, step).replace("$t", "db." + name);
        assertThat(countChanges(statement))
            .as(statement)
            .isEqualTo(oracle.executeLargeUpdate(statement));
        List<String> expected = new ArrayList<>();
        try (ResultSet rows = oracle.executeQuery("FROM db." + name)) {
          while (rows.next()) {
            expected.add(rows.getString(1) + "|" + rows.getString(2) + "|" + rows.getString(3));
          }
        }
        assertThat(readRows(name)).as(statement).containsExactlyInAnyOrderElementsOf(expected);
      }
    }
  }

  private static String createStatement(Random random, int step) {
    int number = random.nextInt(7);
    return switch (step % 6) {
      case 0 ->
          "INSERT INTO $t SELECT range, nullif(range %% 4, 3), 'n' || range FROM range(%d, %d)"
              .formatted(step * 100, step * 100 + 60);
      case 1 -> "DELETE FROM $t WHERE id %% 7 = %d OR grp = %d".formatted(number, step);
      case 2 ->
          "UPDATE $t SET grp = (grp + 1) %% 3, note = note || '+' WHERE id %% 5 = %d"
              .formatted(number % 5);
      case 3 ->
          """
          MERGE INTO $t t USING (SELECT range * 3 + %d AS id, 'm' AS note FROM range(30)) s ON t.id = s.id
          WHEN MATCHED AND t.grp = 0 THEN DELETE WHEN MATCHED AND s.id %% 2 = 0 THEN UPDATE SET note = s.note || t.note
          WHEN NOT MATCHED AND s.id %% 5 > 0 THEN INSERT (id, note) VALUES (s.id, s.note)
          WHEN NOT MATCHED BY SOURCE AND t.id %% 11 = 0 THEN UPDATE SET grp = NULL\
          """
              .formatted(number);
      case 4 ->
          "UPDATE $t AS t SET note = s.note FROM (SELECT grp, max(note) AS note FROM $t GROUP BY grp) s WHERE s.grp = t.grp AND t.id %% 7 = %d"
              .formatted(number);
      default ->
          "DELETE FROM $t t USING range(20) r WHERE t.id = r.range // 2 + %d".formatted(number);
    };
  }

  private List<String> readLineage(String name) {
    Table table = loadTable(name);
    return readRows(table, MetadataColumns.schemaWithRowLineage(table.schema()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"copy-on-write", MERGE_ON_READ})
  void rowsKeepTheirLineage(String mode) {
    String name = "lineage_" + mode.charAt(0);
    runStatements(
        "CREATE TABLE db."
            + name
            + formatProperties(3, mode)
            + " AS SELECT range AS id, 'a' AS data FROM range(4)",
        "UPDATE db." + name + " SET data = 'b' WHERE id = 1",
        "DELETE FROM db." + name + " WHERE _row_id = 0",
        "MERGE INTO db."
            + name
            + " USING (VALUES (2, 'c'), (9, 'c')) s(id, data) USING (id) WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *");
    List<String> rows = readLineage(name);
    assertThat(rows.subList(0, 3)).containsExactly("1|b|1|2", "2|c|2|4", "3|a|3|1");
    assertThat(rows.getLast()).matches("9\\|c\\|([4-9]|\\d\\d)\\|4");
  }

  @Test
  void eachDataFileHasOneDeletionVector() {
    runStatements(
        "CREATE TABLE db.vectors"
            + formatProperties(2, MERGE_ON_READ)
            + " AS SELECT range AS id FROM range(100000)",
        "DELETE FROM db.vectors WHERE id = 1",
        "DELETE FROM db.vectors WHERE id = 2");
    assertThat(getSummary("vectors"))
        .containsEntry("total-delete-files", "1")
        .containsEntry("total-position-deletes", "2")
        .containsEntry("added-position-delete-files", "1");
    runStatements(
        "ALTER TABLE db.vectors SET ('format-version' = '3')",
        "DELETE FROM db.vectors WHERE id = 3",
        "UPDATE db.vectors SET id = -id WHERE id = 4");
    assertThat(getSummary("vectors"))
        .containsEntry("added-dvs", "1")
        .containsEntry("removed-dvs", "1")
        .containsEntry("total-delete-files", "1")
        .containsEntry("total-position-deletes", "4");
    assertThat(readRows("vectors"))
        .hasSize(99_997)
        .contains("-4")
        .doesNotContain("1", "2", "3", "4");
    sql.refused("ALTER TABLE db.vectors SET ('format-version' = '2')", "downgrade");
  }

  @Test
  void partitionScopedPositionDeletesSurviveADeletionVector() {
    runStatements(
        "CREATE TABLE db.shared (id INT)" + formatProperties(2, MERGE_ON_READ),
        "ALTER TABLE db.shared SET ('write.delete.granularity' = 'partition')",
        "INSERT INTO db.shared VALUES (1), (2), (3)",
        "INSERT INTO db.shared VALUES (4), (5)",
        "DELETE FROM db.shared WHERE id IN (1, 4)");
    assertThat(getSummary("shared")).containsEntry("total-delete-files", "1");
    runStatements(
        "ALTER TABLE db.shared SET ('format-version' = '3')", "DELETE FROM db.shared WHERE id = 2");
    assertThat(readRows("shared")).containsExactly("3", "5");
  }

  @ParameterizedTest
  @ValueSource(strings = {"copy-on-write", MERGE_ON_READ})
  void deleteOfWholeFilesWritesOnlyMetadata(String mode) {
    String name = "whole_" + mode.charAt(0);
    runStatements(
        "CREATE TABLE db."
            + name
            + " PARTITIONED BY (p)"
            + formatProperties(3, mode)
            + " AS SELECT range AS id, range % 3 AS p FROM range(9)",
        "DELETE FROM db." + name + " WHERE id = 0");
    Set<Path> before = listFiles();
    assertThat(countChanges("DELETE FROM db." + name + " WHERE p = 0")).isEqualTo(2);
    assertThat(countChanges("DELETE FROM db." + name + " WHERE id % 3 = 1")).isEqualTo(3);
    assertThat(getSummary(name))
        .containsEntry("total-data-files", "1")
        .containsEntry("total-delete-files", "0");
    assertThat(countChanges("DELETE FROM db." + name + " WHERE false")).isZero();
    assertThat(countChanges("DELETE FROM db." + name)).isEqualTo(3);
    assertThat(loadTable(name).currentSnapshot().operation()).isEqualTo("delete");
    assertThat(Sets.difference(listFiles(), before))
        .allMatch(path -> path.getParent().endsWith("metadata"));
    assertThat(readRows(name)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"copy-on-write", MERGE_ON_READ})
  void equalityDeletesAndSchemaChangesOfOtherWritersHold(String mode) {
    String name = "foreign_" + mode.charAt(0);
    TestTable table = create(name, SIMPLE);
    table
        .append(table.row(1L, "a"), table.row(2L, "b"), table.row(3L, "c"))
        .deleteEqual(
            table.table().spec(),
            null,
            SIMPLE.select("id"),
            List.of(TestTable.record(SIMPLE.select("id").asStruct(), 1L)));
    runStatements(
        "ALTER TABLE db."
            + name
            + " RENAME data TO text, ADD COLUMN n INT NOT NULL DEFAULT 7, SET ('write.update.mode' = '"
            + mode
            + "')");
    assertThat(countChanges("UPDATE db." + name + " SET text = 'x' WHERE db." + name + ".id < 3"))
        .isEqualTo(1);
    assertThat(readRows(name)).containsExactly("2|x|7", "3|c|7");
  }

  @Test
  void deleteOfWholePartitionsReadsNoFileAndKeepsNulls() {
    runStatements(
        "CREATE TABLE db.daily PARTITIONED BY (day(ts)) AS SELECT range AS id, TIMESTAMP '2026-01-01' + to_hours(range * 12) AS ts FROM range(8)");
    assertThat(sql.filesRead("DELETE FROM db.daily WHERE ts < '2026-01-02'")).isZero();
    assertThat(countChanges("DELETE FROM db.daily WHERE ts >= '2026-01-04' AND id % 2 = 0"))
        .isEqualTo(1);
    assertThat(countChanges("DELETE FROM db.daily WHERE ts < '2026-01-02 06:00'")).isEqualTo(1);
    runStatements(
        "INSERT INTO db.daily VALUES (8, NULL)",
        "CREATE TABLE db.nullable PARTITIONED BY (p) WITH ('write.metadata.metrics.default' = 'none') AS FROM (VALUES (1, 1), (2, NULL)) v(id, p)");
    assertThat(countChanges("DELETE FROM db.daily WHERE ts < '2026-01-04'")).isEqualTo(3);
    assertThat(sql.rows("SELECT id FROM db.daily ORDER BY id")).containsExactly("[7]", "[8]");
    runStatements("DELETE FROM db.nullable WHERE p <> 5");
    assertThat(readRows("nullable")).containsExactly("2|null");
  }

  @Test
  @Tag("external")
  void everyKindOfFileIsWrittenToABucket() throws Exception {
    try (TestBucket bucket = new TestBucket()) {
      tarn.admin()
          .send(
              "POST",
              "/api/v1/catalogs",
              JsonUtil.mapper()
                  .writeValueAsString(
                      Map.of(
                          "name",
                          "cloud",
                          "location",
                          bucket.location("root").toString(),
                          "settings",
                          TestBucket.settings())))
          .ok();
      runStatements(
          "CREATE TABLE cloud.default.t PARTITIONED BY (p) WITH ('write.delete.mode' = 'merge-on-read') AS SELECT range AS id, 'a/é ' || range % 2 AS p FROM range(6)",
          "DELETE FROM cloud.default.t WHERE id = 0",
          "ALTER TABLE cloud.default.t SET ('format-version' = '3')",
          "DELETE FROM cloud.default.t WHERE id = 2",
          "UPDATE cloud.default.t SET id = 7 WHERE id = 1");
      Table table = tarn.table(QualifiedName.parse("cloud.default.t"));
      assertThat(readRows(table, table.schema()))
          .containsExactly("3|a/é 1", "4|a/é 0", "5|a/é 1", "7|a/é 1");
    }
  }

  @Test
  void updateSetsFieldsAndDefaults() {
    runStatements(
        "CREATE TABLE db.fields (id INT, n INT DEFAULT 3, s STRUCT(a INT, b STRUCT(c INT, d INT)), v VARIANT)",
        "INSERT INTO db.fields VALUES (1, 0, {'a': 1, 'b': {'c': 2, 'd': 3}}, {'k': 1}), (2, 0, NULL, 'text')",
        "UPDATE db.fields f SET s.b.c = id * 10, f.n = DEFAULT WHERE id IS DISTINCT FROM 5",
        "UPDATE db.fields SET (id, n) = (n, id) WHERE id = 2");
    assertThat(sql.rows("FROM db.fields ORDER BY id"))
        .containsExactly(
            "[1,3,{'a':1,'b':{'c':10,'d':3}},{'k':1}]",
            "[3,2,{'a':null,'b':{'c':20,'d':null}},'text']");
  }

  @Test
  void mergeScopesNamesAndEvaluatesOnlyTheClauseThatApplies() {
    runStatements(
        "CREATE TABLE db.scoped AS FROM (VALUES (1, 10), (2, 20)) v(id, n)",
        "CREATE TABLE db.feed AS FROM (VALUES (1, '0'), (2, 'x'), (3, '5')) v(id, n)");
    assertThat(
            countChanges(
                """
                MERGE INTO db.scoped USING db.feed ON db.scoped.id = db.feed.id
                WHEN MATCHED AND CASE WHEN feed.n = 'x' THEN true END THEN DO NOTHING WHEN MATCHED THEN UPDATE SET n = feed.n::INT
                WHEN NOT MATCHED THEN INSERT VALUES (id, n)\
                """))
        .isEqualTo(2);
    assertThat(readRows("scoped")).containsExactly("1|0", "2|20", "3|5");
  }

  @Test
  void invalidChangeLeavesNothing() {
    runStatements(
        "CREATE TABLE db.strict (id INT NOT NULL, n INT)" + formatProperties(3, MERGE_ON_READ),
        "INSERT INTO db.strict VALUES (1, 1), (2, 2), (3, 3)",
        "CREATE VIEW db.strict_view AS FROM db.strict");
    String merge =
        "MERGE INTO db.strict t USING (VALUES (1, 5), (1, 6), (7, 7)) s(id, m) ON t.id = s.id ";
    assertRefused(merge + "WHEN MATCHED THEN UPDATE SET n = m", "more than one source row");
    assertRefused(merge + "WHEN MATCHED AND m = 5 THEN DELETE", "more than one source row");
    assertRefused(merge + "WHEN NOT MATCHED THEN INSERT (n) VALUES (m)", "id is required");
    assertRefused(merge + "WHEN NOT MATCHED THEN INSERT *", "the source lacks [n]");
    assertRefused(merge + "WHEN MATCHED THEN DELETE WHEN MATCHED THEN DELETE", "never applies");
    assertRefused(
        "UPDATE db.strict SET n = m FROM (VALUES (1), (2)) s(m)", "more than one source row");
    assertRefused("UPDATE db.strict SET id = NULL WHERE id = 1", "NULL in column id");
    assertRefused("UPDATE db.strict SET n = n / 2 WHERE id = 1", "'0.5' in column n");
    assertRefused("UPDATE db.strict SET n = 1, n = 2", "twice");
    assertRefused("DELETE FROM db.strict WHERE id = 1) OR (true", "bracket");
    assertRefused("DELETE FROM db.strict WHERE id = 1 LIMIT 1", "Syntax error");
    assertRefused("DELETE FROM db.strict id = 1", "Syntax error");
    assertRefused("DELETE FROM db.strict WHERE", "a condition");
    assertRefused("DELETE FROM db.strict WHERE _tarn_row = 0", "reserved");
    assertRefused("DELETE FROM db.strict; DROP TABLE db.strict", "one statement");
    assertRefused("DELETE FROM db.strict_view", "is a view");
    assertThat(readRows("strict")).containsExactly("1|1", "2|2", "3|3");
  }

  @ParameterizedTest
  @ValueSource(strings = {"copy-on-write", MERGE_ON_READ})
  void concurrentStatementsAreSerializable(String mode)
      throws InterruptedException, ExecutionException {
    String table = "db.counter_" + mode.charAt(0);
    runStatements(
        "CREATE TABLE " + table + formatProperties(3, mode) + " AS SELECT 0 AS id, 0 AS n");
    try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
      Callable<Long> increment =
          () ->
              countChanges(
                  "MERGE INTO "
                      + table
                      + " t USING (SELECT 1 AS id) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET n = n + 1 WHEN NOT MATCHED THEN INSERT VALUES (1, 1)");
      for (Future<Long> count : threads.invokeAll(Collections.nCopies(6, increment))) {
        assertThat(count.get()).isEqualTo(1);
      }
    }
    assertThat(sql.rows("FROM " + table + " ORDER BY id")).containsExactly("[0,0]", "[1,6]");
  }
}
