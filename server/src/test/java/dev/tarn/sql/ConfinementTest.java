package dev.tarn.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tarn.engine.DuckSql;
import dev.tarn.storage.Location;
import java.util.List;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A query reaches the live rows of tables that its caller may select, and nothing else. */
class ConfinementTest extends QueryTestBase {
  private String file;

  @BeforeAll
  void createTable() {
    TestTable t = create("t", SIMPLE);
    t.append(t.row(1L, "kept"), t.row(2L, "deleted")).deleteAt((_, row) -> row == 1);
    file = DuckSql.quoteLiteral("/" + Location.parse(t.tasks().get(0).file().location()).getPath());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          FROM db.t, read_parquet(FILE)                                 | read_parquet at line 1, column 12
          SELECT (FROM read_blob(FILE)) FROM db.t                       | read_blob
          FROM db.t, range((SELECT count(*) FROM glob(FILE)))           | glob
          FROM db.t VERSION AS OF (SELECT 1 FROM read_text(FILE))       | read_text
          FROM db.t VERSION AS OF (SELECT id FROM db.t)                 | cannot read a table
          FROM 'db'.'t'                                                 | error
          FROM query('SELECT 1')                                        | query
          FROM query_table('db.t')                                      | query_table
          FROM duckdb_views()                                           | duckdb_views
          DESCRIBE FROM duckdb_settings()                               | duckdb_settings
          SELECT current_setting('temp_directory')                      | current_setting
          SELECT ('temp_directory').CURRENT_SETTING()                   | current_setting
          SELECT system.main.getvariable('x')                           | getvariable
          SELECT json_serialize_plan('FROM duckdb_views()')             | json_serialize_plan
          SELECT pg_get_viewdef(1)                                      | pg_get_viewdef
          SELECT stats(data) FROM db.t                                  | stats
          SELECT tarn_deleted(0)                                        | tarn_deleted
          SELECT filename FROM db.t                                     | not found
          SELECT ?                                                      | parameter
          FROM (SHOW TABLES)                                            | SHOW
          COPY (FROM db.t) TO FILE                                      | read-only
          COPY (SELECT 1) TO FILE; SELECT 1                             | read-only
          SELECT 1; SELECT 2                                            | one statement
          WITH d AS (DELETE FROM db.t RETURNING *) FROM d               | read-only
          EXPLAIN INSERT INTO db.t VALUES (3, 'new')                    | read-only
          ATTACH ':memory:' AS more                                     | read-only
          SET threads = 1                                               | read-only
          EXPLAIN ANALYZE FROM db.t                                     | read-only
          """)
  void refuses(String query, String words) {
    sql.refused(query.replace("FILE", file), words);
    assertThat(sql.rows("FROM db.t")).containsExactly("[1,'kept']");
  }

  @Test
  void duckDbsOwnViewsAndFileNamesAreNoTables() {
    for (String query :
        List.of(
            "FROM duckdb_views",
            "FROM system.main.sqlite_master",
            "FROM tarn_1.t, db.t",
            "WITH duckdb_views AS (FROM duckdb_views) FROM duckdb_views",
            "WITH a AS (FROM pg_settings), pg_settings AS (SELECT 1) FROM a",
            "FROM (WITH sqlite_master AS (SELECT 1) FROM sqlite_master), sqlite_master")) {
      sql.send(query).refused(404, "does not exist");
    }
    sql.refused("FROM db.t, 'x.parquet'", "reads no files");
  }

  @Test
  void takesSelectOnEveryTableAtOnce() {
    simple("other", "a");
    catalog
        .buildView(TableIdentifier.of("db", "v"))
        .withSchema(SIMPLE)
        .withDefaultNamespace(Namespace.of("db"))
        .withQuery("duckdb", "FROM other")
        .create();
    Sql analyst = new Sql(tarn.as(tarn.principal("analyst")));
    tarn.grant("reader", "lake.db.t", "analyst");
    tarn.grant("reader", "lake.db.v", "analyst");

    assertThat(analyst.rows("SELECT id FROM db.t")).containsExactly("[1]");
    assertThat(
            analyst.send("FROM db.t WHERE id IN (SELECT id FROM db.other)").refused(404, "").body())
        .isEqualTo(analyst.send("FROM db.absent").body().replace("absent", "other"));
    analyst.send("FROM db.v").refused(404, "does not exist");
    tarn.grant("viewer", "lake.db.other", "analyst");
    for (String query :
        List.of("FROM db.other", "FROM db.other.files", "DESCRIBE db.other", "FROM db.v")) {
      analyst.send(query).refused(403, "lacks select");
    }
    tarn.revoke("reader", "lake.db.t", "analyst");
    analyst.send("FROM db.t").refused(404, "does not exist");
  }

  @Test
  void manifestCannotLeadIntoAnotherTable() {
    Table borrower = create("borrower", SIMPLE).table();
    borrower.newAppend().appendFile(simple("owner", "private").tasks().get(0).file()).commit();
    sql.refused("FROM db.borrower", "outside the table's locations");
  }

  @Test
  void auditHasTheQueryWithoutItsLiterals() {
    simple("audited", "a");
    sql.rows(
        "SELECT id -- marker\nFROM db.audited WHERE data IN ('mar''ker', E'\\'marker', $x$marker$x$) /* marker */ AND id < 1.5e+10");
    sql.refused("FROM db.audited WHERE data = \"marker\"", "not found");
    await()
        .untilAsserted(() -> {
          String trail = tarn.admin().get("/api/v1/audit?action=query&limit=1000").ok().body();
          assertThat(trail)
              .contains("SELECT id FROM db.audited WHERE data IN (?, ?, ?) AND id < ?")
              .doesNotContain("marker");
          assertThat(trail.split("lake.db.audited")).hasSize(3);
        });
  }
}
