package dev.tarn.sql.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tarn.server.Http;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.JsonUtil;
import org.junit.jupiter.api.Test;

class GoogleSqlWriteTest extends WriteTestBase {
  private Http.Response send(String statement, Object... parameters) {
    return tarn.admin()
        .send(
            "POST",
            "/api/v1/query",
            JsonUtil.mapper()
                .valueToTree(
                    Map.of("dialect", "googlesql", "sql", statement, "parameters", parameters))
                .toString());
  }

  private void runGoogleSql(String... statements) {
    Stream.of(statements).forEach(statement -> send(statement).ok());
  }

  @Test
  void definitionsHaveBigQuerysTypesAndClauses() {
    runGoogleSql(
        """
        CREATE TABLE `my-project.db.events` (id INT64 NOT NULL OPTIONS (description = "key"), price NUMERIC DEFAULT 1.5, ts TIMESTAMP, local DATETIME,
          tags ARRAY<STRING>, who STRUCT<name STRING, ids ARRAY<INT64>>) PARTITION BY DATE(ts) CLUSTER BY id OPTIONS (description = 'all events')\
        """,
        """
        INSERT db.events VALUES (1, 12345678901234567.89, '2026-01-02 03:04:05', '2026-01-02 03:04:05', ['a'], STRUCT("x", [1])), # comment
          (2, DEFAULT, NULL, NULL, [], NULL), (3, 4, TIMESTAMP '2026-01-03', NULL, NULL, ('y', [2]))\
        """,
        "CREATE VIEW db.recent AS SELECT id, tags[SAFE_OFFSET(0)] AS tag FROM db.events WHERE id < 3",
        "CREATE OR REPLACE TABLE my-project.db.copied PARTITION BY TIMESTAMP_TRUNC(ts, MONTH) AS SELECT * EXCEPT (local) FROM db.events",
        "ALTER TABLE db.copied ADD COLUMN note STRING, DROP COLUMN tags",
        "CREATE SCHEMA `my-project.dataset`",
        "DROP SCHEMA dataset");
    assertThat(readRows("events"))
        .containsExactly(
            "1|12345678901234567.890000000|2026-01-02T03:04:05Z|2026-01-02T03:04:05|[a]|Record(x, [1])",
            "2|1.500000000|null|null|[]|null",
            "3|4.000000000|2026-01-03T00:00Z|null|null|Record(y, [2])");
    assertThat(loadTable("events").spec().fields().getFirst().transform()).hasToString("day");
    assertThat(loadTable("copied").schema().columns())
        .extracting(NestedField::name)
        .containsExactly("id", "price", "ts", "who", "note");
    assertThat(readRows("copied"))
        .hasSize(3)
        .contains("3|4.000000000|2026-01-03T00:00Z|Record(y, [2])|null");
    assertThat(sql.rows("FROM db.recent ORDER BY id")).containsExactly("[1,'a']", "[2,null]");
  }

  @Test
  void rowsAreChangedAndColumnsWithoutAGoogleTypeAreKept() {
    runStatements(
        "CREATE TABLE db.stock (product VARCHAR, quantity INT, extra MAP(INT, UUID), s STRUCT(a INT, b VARCHAR))"
            + formatProperties(3, "merge-on-read"),
        "INSERT INTO db.stock (product, quantity, extra) VALUES ('a', 1, MAP {1: NULL}), ('b', 2, NULL), ('c', 3, NULL), ('z', 9, NULL)");
    runGoogleSql(
        "CREATE TABLE db.arrivals AS SELECT * FROM UNNEST([STRUCT('a' AS product, 10 AS quantity), ('b', 0), ('d', 4)])",
        """
        MERGE db.stock T USING db.arrivals S ON T.product = S.product
        WHEN MATCHED AND S.quantity = 0 THEN DELETE
        WHEN MATCHED THEN UPDATE SET quantity = T.quantity + S.quantity, s = STRUCT<a INT64, b STRING>(1, "x")
        WHEN NOT MATCHED THEN INSERT (product, quantity) VALUES (product, quantity)
        WHEN NOT MATCHED BY SOURCE AND product = 'z' THEN DELETE\
        """,
        "UPDATE db.stock t SET t.quantity = n.quantity * 2, s.b = NULL FROM db.arrivals n WHERE t.product = n.product AND n.quantity = 4",
        "MERGE db.arrivals USING (SELECT 'e' AS p, 5 AS q) ON FALSE WHEN NOT MATCHED THEN INSERT ROW");
    assertThat(
            send("UPDATE db.stock SET quantity = ? WHERE product = ?", 30, "c")
                .ok()
                .getText("rows/0/0"))
        .isEqualTo("1");
    assertThat(readRows("stock"))
        .containsExactly(
            "a|11|{1=null}|Record(1, x)", "c|30|null|null", "d|8|null|Record(null, null)");
    runGoogleSql(
        "DELETE db.stock WHERE product NOT IN (SELECT product FROM db.arrivals)",
        "DELETE FROM db.arrivals WHERE true");
    assertThat(readRows("stock")).hasSize(2);
    assertThat(readRows("arrivals")).isEmpty();
  }

  @Test
  void whatBigQueryRefusesIsRefused() {
    runGoogleSql("CREATE TABLE db.typed (n INT64, s STRING, ts TIMESTAMP)");
    send("DELETE FROM db.typed").refused(400, "WHERE true");
    send("UPDATE db.typed SET n = 1").refused(400, "WHERE true");
    send("INSERT db.typed (n) VALUES (1.0)").refused(400, "in column n");
    send("INSERT db.typed (n) VALUES ('1')").refused(400, "in column n");
    send("INSERT db.typed (s) VALUES (1)").refused(400, "in column s");
    send("INSERT db.typed (ts) VALUES (DATETIME '2026-01-01')").refused(400, "in column ts");
    send("UPDATE db.typed\nSET n = nope WHERE true").refused(400, "line 2, column 9");
    assertThat(readRows("typed")).isEmpty();
  }
}
