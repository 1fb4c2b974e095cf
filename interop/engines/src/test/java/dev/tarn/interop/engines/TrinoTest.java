package dev.tarn.interop.engines;

import static dev.tarn.interop.engines.Thrift.SPARK;
import static dev.tarn.interop.engines.Trino.TRINO;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

class TrinoTest {
  @Test
  void sharesDeletionVectorsAndViewsOnMinioWithVendedCredentials() {
    TRINO.sql("CREATE SCHEMA sales.geo");
    Thrift.createWithDeletionVector("geo.cities");
    String totals = "SELECT count(*), sum(id) FROM sales.geo.cities";
    assertThat(TRINO.sql(totals)).containsExactly("900,450000");

    TRINO.sql(
        "DELETE FROM sales.geo.cities WHERE id = 1;\nUPDATE sales.geo.cities SET city = 'renamed' WHERE id = 2");
    assertThat(SPARK.sql(totals)).containsExactly("899,449999");
    assertThat(SPARK.sql("SELECT file_format, record_count FROM geo.cities.delete_files"))
        .containsExactly("PUFFIN,102");

    TRINO.sql(
        """
        CREATE VIEW sales.geo.few AS SELECT * FROM sales.geo.cities WHERE id < 4;
        CREATE TABLE sales.geo.copied AS SELECT * FROM sales.geo.few;
        """);
    assertThat(SPARK.sql("SELECT * FROM geo.copied ORDER BY id"))
        .containsExactly("2,renamed", "3,city 3");
    TRINO.sql("DROP VIEW sales.geo.few;\nDROP TABLE sales.geo.copied");
    assertThat(TRINO.sql("SHOW TABLES FROM sales.geo")).containsExactly("cities");
    assertThat(Lakehouse.TARN.cli("audit", "--principal", "bi")).contains("issue-credential");
  }

  @ParameterizedTest
  @FieldSource("dev.tarn.interop.engines.WrittenTables#NAMES")
  void readsAndFiltersEveryTypeThatTarnWrote(String name) {
    String table = "sales.written." + name;
    String valueIndexes =
        WrittenTables.joinColumns(column ->
            "CASE WHEN %s IS NULL THEN 3 WHEN %1$s = %s THEN 0 WHEN %1$s = %s THEN 1 WHEN %1$s = %s THEN 2 END"
                .formatted(
                    column.name(),
                    column.toTrinoSql(0),
                    column.toTrinoSql(1),
                    column.toTrinoSql(2)));
    assertThat(
            TRINO.sql(
                "SELECT id, st.x, st.y, mp['k'], ARRAY[%s] FROM %s ORDER BY id"
                    .formatted(valueIndexes, table)))
        .isEqualTo(
            WrittenTables.listIds(_ -> true).stream()
                .map(id -> {
                  int index = WrittenTables.getValueIndex(id);
                  return "%d,%1$d,[a, null],%1$d,[%s]"
                      .formatted(
                          id,
                          WrittenTables.joinColumns(column ->
                              ""
                                  + (index == WrittenTables.NULL_INDEX
                                      ? index
                                      : column.values().indexOf(column.values().get(index)))));
                })
                .toList());

    // One wrong bound or partition value prunes a file, and so removes rows from the conjunction.
    for (int index : new int[] {0, 1, 2, WrittenTables.NULL_INDEX}) {
      String filter =
          WrittenTables.COLUMNS.stream()
              .map(column ->
                  column.name()
                      + (index == WrittenTables.NULL_INDEX
                          ? " IS NULL"
                          : " = " + column.toTrinoSql(index)))
              .collect(Collectors.joining(" AND "));
      assertThat(TRINO.sql("SELECT id FROM %s WHERE %s ORDER BY id".formatted(table, filter)))
          .as(filter)
          .isEqualTo(
              WrittenTables.listIds(other -> other == index).stream()
                  .map(String::valueOf)
                  .toList());
    }
  }

  @Test
  void readsTypesOfV3ThatTarnWrote() {
    Lakehouse.TARN.cli(
        "sql",
        "--catalog",
        "sales",
        """
        CREATE TABLE default.v3_types (id INT, ns TIMESTAMP_NS, v VARIANT) PARTITIONED BY (day(ns)) WITH ('format-version' = '3');
        INSERT INTO default.v3_types VALUES (1, '1969-12-31 23:59:59.999999999', {'a': 1}::VARIANT), (2, '2024-02-29 00:00:00.000000001', 'text'::VARIANT);
        ALTER TABLE default.v3_types ADD COLUMN n INT DEFAULT 7;
        UPDATE default.v3_types SET n = n + 1 WHERE id = 2;
        """);

    assertThat(
            TRINO.sql(
                """
                SELECT id, json_format(CAST(v AS json)), n FROM sales.default.v3_types
                WHERE ns IN (TIMESTAMP '1969-12-31 23:59:59.999999999', TIMESTAMP '2024-02-29 00:00:00.000000001') ORDER BY id
                """))
        .containsExactly("1,{\"a\":1},7", "2,\"text\",8");
  }

  @Test
  void followsItsGuideOnLocalDisk() {
    try (Guide guide = new Guide("docs/engines/trino.md")) {
      Lakehouse.shell("mkdir -p etc/catalog").succeed();
      guide.run();
      Trino.addCatalog(
          "lake", Lakehouse.read(Lakehouse.FOLDER.resolve("etc/catalog/lake.properties")));

      assertThat(TRINO.sql(guide.next("sql"))).containsExactly("2,Lima");
    }
  }
}
