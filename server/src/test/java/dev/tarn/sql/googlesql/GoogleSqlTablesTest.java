package dev.tarn.sql.googlesql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tarn.server.Http;
import dev.tarn.sql.QueryTestBase;
import dev.tarn.sql.TestTable;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** GoogleSQL on the catalog's tables: names, types, parameters, time travel and pushdown. */
class GoogleSqlTablesTest extends QueryTestBase {
  private GoogleSql google;

  @BeforeAll
  void createTables() {
    google = new GoogleSql(tarn.admin());
    simple("letters", "a", "b", "c");
    Types.StructType address =
        Types.StructType.of(
            NestedField.optional(11, "zip", Types.IntegerType.get()),
            NestedField.optional(
                12, "tags", Types.ListType.ofOptional(13, Types.StringType.get())));
    TestTable typed =
        create(
            "typed",
            new Schema(
                NestedField.required(1, "n", Types.IntegerType.get()),
                NestedField.optional(2, "price", Types.DecimalType.of(15, 2)),
                NestedField.optional(3, "ratio", Types.DoubleType.get()),
                NestedField.optional(4, "day", Types.DateType.get()),
                NestedField.optional(5, "seen", Types.TimestampType.withZone()),
                NestedField.optional(6, "address", address),
                NestedField.optional(
                    7,
                    "labels",
                    Types.MapType.ofOptional(
                        14, 15, Types.StringType.get(), Types.IntegerType.get())),
                NestedField.optional(8, "wide", Types.DecimalType.of(38, 18))));
    for (int n = 1; n <= 3; n++) {
      var nested =
          GenericRecord.create(address).copy("zip", 100 * n, "tags", List.of("x" + n, "y"));
      LocalDate day = LocalDate.of(2024, 1, n);
      typed.append(
          typed.row(
              n,
              new BigDecimal(n + "000000000000.25"),
              n / 2.0,
              day,
              day.atStartOfDay().atOffset(ZoneOffset.UTC),
              nested,
              Map.of("k", n),
              new BigDecimal(n).setScale(18)));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "db.letters",
        "`db.letters`",
        "lake.db.letters",
        "`my-project.lake.db.letters`",
        "my-project-1.db.letters",
        "`db`.`LETTERS`"
      })
  void resolvesTableNames(String name) {
    assertThat(google.fetchRows("SELECT letters.data FROM " + name + " WHERE id = 2"))
        .isEqualTo("['b']");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "n = 2",
        "n IN (2, 7)",
        "n BETWEEN 2 AND 2",
        "n > 1 AND n < 3",
        "price = 2000000000000.25",
        "price > 2000000000000 AND price < 2500000000000",
        "ratio = 1",
        "ratio <= 0.5",
        "day = '2024-01-02'",
        "day >= DATE_SUB('2024-01-10', INTERVAL 1 WEEK)",
        "seen < '2024-01-02'",
        "seen > TIMESTAMP_ADD(TIMESTAMP '2024-01-02', INTERVAL 1 HOUR)",
        "address.zip = 200",
        "DATE(seen) = '2024-01-02'",
        "DATE(seen) > '2024-01-02'",
        "DATE(seen) BETWEEN '2023-01-01' AND '2024-01-01'"
      })
  void skipsFilesByComparisonWithConstant(String condition) {
    String query = "SELECT n FROM db.typed WHERE " + condition;
    assertThat(google.fetchRows(query)).matches("\\[\\d]");
    assertThat(google.countFilesRead(query)).isEqualTo(1);
  }

  @Test
  void readsColumnsInGoogleSqlTypes() {
    assertThat(
            google.fetchRows(
                "SELECT n * 2147483647, price * price, address.tags[OFFSET(0)], labels[0].value, wide + 1 FROM db.typed WHERE n = 2"))
        .isEqualTo("[4294967294,4000000000001000000000000.062500000,'x2',2,3.000000000000000000]");
    assertThat(
            google.fetchRows(
                "SELECT tag, SUM(t.address.zip) FROM db.typed t, t.address.tags tag GROUP BY tag ORDER BY tag"))
        .isEqualTo("['x1',100] ['x2',200] ['x3',300] ['y',600]");
    assertThat(google.fetchError("SELECT SQRT(wide) FROM db.typed"))
        .contains("SQRT with the argument types (BIGNUMERIC)");
  }

  @Test
  void namesColumnsAsBigQueryDoes() {
    Http.Response response =
        google.sendQuery("SELECT 1, id, id + 1, l.ID, STRUCT(data).data FROM db.letters l").ok();
    assertThat(
            IntStream.range(0, 5).mapToObj(index -> response.getText("columns/" + index + "/name")))
        .containsExactly("f0_", "id", "f1_", "ID_1", "data");
  }

  @Test
  void bindsParameters() {
    Map<String, Object> day = Map.of("name", "Day", "type", "VARCHAR", "value", "2024-01-02");
    Map<String, Object> ids = Map.of("name", "ids", "type", "BIGINT[]", "value", List.of(2, 3));
    assertThat(
            google.fetchRows(
                "SELECT n, @day FROM db.typed WHERE day = @day AND n IN UNNEST(@ids)", day, ids))
        .isEqualTo("[2,'2024-01-02']");
    assertThat(google.countFilesRead("SELECT id FROM db.letters WHERE id IN UNNEST(@ids)", ids))
        .isEqualTo(2);
    assertThat(
            google.fetchRows(
                "SELECT ? || data FROM db.letters ORDER BY id LIMIT ?",
                Map.of("type", "VARCHAR", "value", "'); --"),
                Map.of("type", "BIGINT", "value", 1)))
        .isEqualTo("[''); --a']");
    assertThat(google.fetchError("SELECT @missing"))
        .isEqualTo("Query parameter @missing has no value at line 1, column 8.");
  }

  @Test
  void travelsInTime() {
    TestTable table = simple("history", "first");
    long millis = table.table().currentSnapshot().timestampMillis();
    while (System.currentTimeMillis() <= millis) {
      Thread.onSpinWait();
    }
    table.append(table.row(2L, "second"));
    assertThat(
            google.fetchRows(
                "SELECT h.data FROM db.history AS h FOR SYSTEM_TIME AS OF TIMESTAMP_MILLIS("
                    + millis
                    + ")"))
        .isEqualTo("['first']");
    assertThat(
            google.fetchRows(
                "SELECT COUNT(*), MAX(_row_id) FROM db.history FOR SYSTEM_TIME AS OF CURRENT_TIMESTAMP()"))
        .isEqualTo("[2,1]");
  }

  @Test
  void runsAScriptInTheCli() {
    String script =
        "# it's a comment\nSELECT \"a;\" || data AS x FROM db.letters WHERE id = @id;\nSELECT 'b\\';' AS y";
    assertThat(
            tarn.cli(
                    "sql",
                    "--dialect",
                    "googlesql",
                    "--format",
                    "csv",
                    "--parameter",
                    "id:INT64:2",
                    script)
                .ok()
                .out())
        .contains("x", "a;b", "y", "b';");
    assertThat(tarn.cli("sql", "--dialect", "googlesql", "SELECT 1;\n  SELECT absent").err())
        .contains("Unrecognized name: absent at line 2, column 10");
    assertThat(tarn.cli("sql", "--dialect", "oracle", "SELECT 1").err())
        .contains("Use duckdb or googlesql");
  }

  @Test
  void listsTablesAndColumns() {
    assertThat(
            google.fetchRows(
                "SELECT * FROM db.INFORMATION_SCHEMA.TABLES WHERE table_name = 'typed'"))
        .isEqualTo("['lake','db','typed','BASE TABLE']");
    assertThat(
            google.fetchRows(
                "SELECT schema_name FROM `region-us`.INFORMATION_SCHEMA.SCHEMATA ORDER BY 1"))
        .isEqualTo("['db'] ['default']");
    assertThat(
            google.fetchRows(
                "SELECT data_type FROM `my-project.db.INFORMATION_SCHEMA.COLUMNS` WHERE table_name = 'typed' ORDER BY ordinal_position"))
        .isEqualTo(
            "['INT64'] ['NUMERIC(15, 2)'] ['FLOAT64'] ['DATE'] ['TIMESTAMP'] ['STRUCT<zip INT64, tags ARRAY<STRING>>'] ['ARRAY<STRUCT<key STRING, value INT64>>'] ['BIGNUMERIC(38, 18)']");
  }

  @Test
  void reportsErrorsInTermsOfTheQuery() {
    google.sendQuery("SELECT 1\nFROM db.absent").refused(404, "absent");
    assertThat(google.fetchError("SELECT id,\n  dta FROM db.letters"))
        .isEqualTo("Unrecognized name: dta at line 2, column 3.");
    assertThat(google.fetchError("SELECT 1 / (id - 2) FROM db.letters"))
        .isEqualTo("Division by zero");
    assertThat(google.fetchError("SELECT (SELECT id FROM db.letters)"))
        .isEqualTo("A scalar subquery produced more than one row.");
  }
}
