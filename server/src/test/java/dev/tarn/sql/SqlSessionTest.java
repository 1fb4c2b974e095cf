package dev.tarn.sql;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.tarn.server.Http;
import dev.tarn.sql.parser.ParseTree;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SqlSessionTest extends QueryTestBase {
  private String postQuery(String json) {
    return tarn.admin().send("POST", "/api/v1/query", json).ok().body();
  }

  @Test
  void parametersAreValuesAndSkipFiles() {
    simple("p", "a", "'; --", "c");
    assertThat(
            postQuery(
                "{\"sql\": \"SELECT id FROM p WHERE data = ?\", \"namespace\": [\"db\"], \"parameters\": [\"'; --\"]}"))
        .contains("[2]", "\"files\":1");
    for (int id = 1; id <= 3; id++) {
      assertThat(
              postQuery(
                  "{\"sql\": \"SELECT id FROM db.p WHERE id = $1\", \"parameters\": [" + id + "]}"))
          .contains("[" + id + "]", "\"files\":1");
    }
    assertThat(
            postQuery(
                "{\"sql\": \"SELECT error('ran'), $1 AS d\", \"describe\": true, \"parameters\": [{\"type\": \"date\", \"value\": null}]}"))
        .contains("DATE")
        .doesNotContain("rows");
    sql.refused("SELECT $2", "parameter 2");
  }

  @Test
  void repeatedStatementSeesCommitsAndSchemaChanges() {
    TestTable table = simple("fresh", "a");
    for (int run = 0; run < 3; run++) {
      assertThat(sql.rows("FROM db.fresh ORDER BY id")).containsExactly("[1,'a']");
    }
    table
        .append(table.row(2L, "b"))
        .deleteEqual(
            table.table().spec(),
            null,
            SIMPLE.select("id"),
            List.of(TestTable.record(SIMPLE.select("id").asStruct(), 1L)));
    assertThat(sql.rows("FROM db.fresh ORDER BY id")).containsExactly("[2,'b']");
    table.table().updateSchema().deleteColumn("data").commit();
    assertThat(sql.rows("FROM db.fresh ORDER BY id")).containsExactly("[2]");
    assertThat(sql.rows("SELECT content FROM db.fresh.delete_files")).containsExactly("[2]");
  }

  @Test
  void scriptKeepsNamespaceAndTimeZone() {
    simple("s", "a");
    assertThat(
            tarn.cli(
                    "sql",
                    "--format",
                    "csv",
                    "USE db; SET TIME ZONE 'asia/tokyo'; -- a; comment\nSELECT ';' AS a, hour(to_timestamp(0)) AS h FROM s;")
                .ok()
                .out()
                .lines())
        .containsExactly("a,h", ";,9");
    assertThat(sql.rows("SELECT hour(to_timestamp(0))")).containsExactly("[0]");
    assertThat(tarn.cli("sql", "SELECT 1;\n SELECT missing").err()).contains("line 2, column 9");
  }

  @Test
  void showExplainAndSearchDescribeTables() {
    simple("shown", "a", "b")
        .table()
        .updateSchema()
        .updateColumnDoc("data", "Net Revenue")
        .commit();
    assertThat(sql.rows("SHOW TABLES FROM db LIKE 'sho%'")).containsExactly("['db','shown']");
    assertThat(sql.rows("SHOW NAMESPACES")).contains("['db']");
    assertThat(sql.rows("SHOW COLUMNS FROM db.shown"))
        .containsExactly("['id','BIGINT',true,null]", "['data','VARCHAR',true,'Net Revenue']");
    assertThat(sql.rows("EXPLAIN SELECT data FROM db.shown WHERE id = 2"))
        .anyMatch(line -> line.contains("SCAN lake.db.shown (files: 1; columns: id, data;"));
    assertThat(tarn.cli("search", "net", "revenue").ok().out()).contains("lake.db.shown", "data");
    assertThat(tarn.cli("queries").ok().out())
        .contains("EXPLAIN SELECT data FROM db.shown WHERE id = ?", "done");
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void changesAreTheNetDifference(int format) {
    TestTable table = create("changed" + format, SIMPLE, PartitionSpec.unpartitioned(), format);
    long first =
        table.append(table.row(1L, "a"), table.row(2L, "b")).table().currentSnapshot().snapshotId();
    table.deleteAt((_, position) -> position == 0).append(table.row(3L, "c"));
    assertThat(
            sql.rows(
                "SELECT id, _change_type FROM db.changed%d.changes FOR VERSION BETWEEN %d AND 'main' ORDER BY id"
                    .formatted(format, first)))
        .containsExactly("[1,'DELETE']", "[3,'INSERT']");
    sql.refused("FROM db.changed" + format + ".changes", "FOR VERSION BETWEEN");
  }

  @Test
  void onlyOwnerOrAdministratorSeesAndCancelsQuery() {
    CompletableFuture<Http.Response> running =
        CompletableFuture.supplyAsync(() ->
            tarn.admin()
                .post(
                    "/api/v1/query",
                    "{'id':'long','sql':'SELECT sum(hash(range)) FROM range(1000000000000000)'}"));
    while (!tarn.cli("queries").ok().out().contains("long") && !running.isDone()) {
      Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(20));
    }
    Http other = tarn.as(tarn.principal("other"));
    assertThat(other.get("/api/v1/queries").ok().json().path("queries")).isEmpty();
    assertThat(other.post("/api/v1/queries/long/cancel", "{}").ok().getText("cancelled"))
        .isEqualTo("false");
    tarn.cli("queries", "cancel", "long").ok();
    running.join().refused(422, "cancelled by admin");
  }

  /** A cached file filter must not depend on the time at which it was computed. */
  @Test
  void everyFunctionThatReadsTheClockIsKnown() throws SQLException {
    try (Connection duck = DriverManager.getConnection("jdbc:duckdb:");
        ResultSet functions =
            duck.createStatement()
                .executeQuery(
                    "SELECT DISTINCT function_name FROM duckdb_functions() WHERE ((stability = 'CONSISTENT_WITHIN_QUERY' AND len(parameters) = 0) OR regexp_matches(macro_definition, '(?i)now\\(|current_(time|date)')) AND function_name NOT SIMILAR TO 'pg_.*|in_search_path'")) {
      List<String> names = new ArrayList<>();
      while (functions.next()) {
        names.add(functions.getString(1));
      }
      assertThat(names)
          .contains("now")
          .allMatch(name -> ParseTree.CLOCK_FUNCTIONS.matcher(name).matches());
    }
  }

  @Test
  void limitOnASystemTableGivesRowsBeyondTheFirstOnes() {
    catalog.createNamespace(Namespace.of("many"));
    IntStream.range(0, 40)
        .forEach(index -> catalog.createTable(TableIdentifier.of("many", "t" + index), SIMPLE));
    String columns =
        "SELECT table_name FROM information_schema.columns WHERE table_schema = 'many' ";

    assertThat(sql.rows(columns + "LIMIT 3")).hasSize(3);
    assertThat(sql.rows(columns + "AND ends_with(table_name, '9') AND column_name = 'id' LIMIT 3"))
        .hasSize(3);
    assertThat(sql.rows(columns + "LIMIT 1000")).hasSize(80);
  }
}
