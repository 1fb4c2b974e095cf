package dev.tarn.sql.write;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Maps;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.JsonUtil;
import org.junit.jupiter.api.Test;

class InsertTest extends WriteTestBase {
  @Test
  void everyTypeIsReadBackByIceberg() {
    runStatements(
        """
        CREATE TABLE db.types (b BOOLEAN, i INT NOT NULL, l BIGINT, f FLOAT, d DOUBLE, n DECIMAL(30,2), s VARCHAR, x BLOB, day DATE, t TIME,
          ts TIMESTAMP, tz TIMESTAMP WITH TIME ZONE, ns TIMESTAMP_NS, u UUID, list INT[], map MAP(VARCHAR, BIGINT), struct STRUCT(a INT, "b c" VARCHAR[]))\
        """,
        """
        INSERT INTO db.types VALUES (true, 1, 9007199254740993, 1.5, 2.5, 3.25, 'é''s', NULL, '1969-12-31', '01:02:03', '2026-01-02 03:04:05.000006',
          '2026-01-02 03:04:05+02', '2026-01-02 03:04:05.123456789', '00000000-0000-0000-0000-000000000001', [1, NULL], MAP {'k': 1}, {'b c': ['x'], 'a': 7})\
        """,
        "INSERT INTO db.types (i) VALUES (2)");
    assertThat(readRows("types"))
        .containsExactly(
            "null|2" + "|null".repeat(15),
            "true|1|9007199254740993|1.5|2.5|3.25|é's|null|1969-12-31|01:02:03|2026-01-02T03:04:05.000006|2026-01-02T01:04:05Z|2026-01-02T03:04:05.123456789|00000000-0000-0000-0000-000000000001|[1, null]|{k=1}|Record(7, [x])");
    runStatements("CREATE TABLE db.types_copy AS FROM db.types");
    assertThat(readRows("types_copy")).isEqualTo(readRows("types"));
  }

  @Test
  void valuesOfOneColumnKeepTheirOwnTypes() {
    runStatements("CREATE TABLE db.mixed (n BIGINT DEFAULT 5, s VARCHAR DEFAULT 'none')");
    assertThat(
            countChanges(
                "INSERT INTO db.mixed VALUES (9007199254740993, '01'), (1e3, 2), (DEFAULT, NULL), (NULL, DEFAULT), ('7', 1.50)"))
        .isEqualTo(5);
    runStatements(
        "INSERT INTO db.mixed DEFAULT VALUES",
        "INSERT INTO db.mixed BY NAME SELECT 'x' AS S",
        "WITH w AS (SELECT 8) INSERT INTO db.mixed (n) (FROM w)");
    assertThat(readRows("mixed"))
        .containsExactlyInAnyOrder(
            "9007199254740993|01",
            "1000|2",
            "5|null",
            "null|none",
            "7|1.50",
            "5|none",
            "5|x",
            "8|none");
  }

  @Test
  void valueThatDoesNotFitFailsAndLeavesNothing() {
    runStatements(
        "CREATE TABLE db.fit (id INT NOT NULL, n DECIMAL(4,2), day DATE, ts TIMESTAMP, s STRUCT(a INT NOT NULL, b INT), l INT[], ok BOOLEAN)");
    Map.ofEntries(
            Map.entry("(id) VALUES (1), (NULL)", "NULL in column id"),
            Map.entry("(n) VALUES (1)", "id is required"),
            Map.entry("(id) VALUES (3000000000)", "'3000000000' in column id"),
            Map.entry("(id) VALUES (1.5)", "'1.5' in column id"),
            Map.entry("(id) VALUES ('1.5')", "'1.5' in column id"),
            Map.entry("(id) SELECT 'x'", "'x' in column id"),
            Map.entry("(id, n) VALUES (1, 100)", "in column n"),
            Map.entry("(id, day) VALUES (1, '2026-01-01 10:00')", "in column day"),
            Map.entry("(id, day) VALUES (1, DATE 'infinity')", "in column day"),
            Map.entry("(id, ts) VALUES (1, '2026-01-01 10:00:00.1234567')", "in column ts"),
            Map.entry("(id, s) VALUES (1, {'a': 1, 'c': 2})", "no field c"),
            Map.entry("(id, s) VALUES (1, {'a': NULL})", "NULL in column s.a"),
            Map.entry("(id, l) VALUES (1, [1, 2.5])", "in column l.element"),
            Map.entry("(id, ok) VALUES (1, 2)", "in column ok"),
            Map.entry("(id, day) VALUES (1, 5)", "type INTEGER in column day"),
            Map.entry("(id, ID) VALUES (1, 2)", "twice"),
            Map.entry("(id, missing) VALUES (1, 2)", "no column missing"),
            Map.entry("VALUES (1)", "1 values for 7 columns"),
            Map.entry(
                "(id) SELECT if(range < 300000, range, NULL) FROM range(300001)",
                "NULL in column id"),
            Map.entry("(id) VALUES (1) RETURNING id", "RETURNING"),
            Map.entry("(id) VALUES (1) ON CONFLICT DO NOTHING", "MERGE"),
            Map.entry("(id) SELECT 1) UNION (SELECT 2", "bracket"),
            Map.entry("(id) FROM read_csv('/dev/null')", "not available"),
            Map.entry("(id)\n  VALUES (1 + nope)", "line 2, column 15"))
        .forEach((rest, message) -> assertRefused("INSERT INTO db.fit " + rest, message));
    assertThat(loadTable("fit").currentSnapshot()).isNull();
    assertRefused(
        "CREATE TABLE db.failed AS SELECT ('x' || range)::INT AS n FROM range(3)", "Conversion");
    assertThat(catalog.tableExists(TableIdentifier.of("db", "failed"))).isFalse();
  }

  @Test
  void partitionsHaveIcebergsTransformValues() {
    runStatements(
        """
        CREATE TABLE db.seed AS SELECT n::INT AS i, n * 1234567890123 AS l, (n * 1.37)::DECIMAL(9,2) AS d, n % 2 = 0 AS b, (n / 4)::DOUBLE AS f,
          repeat('aÄ😀/', abs(n) * 9) || if(n > 0, 'A', 'a') AS s, encode(n || 'xyz') AS x, DATE '1970-01-01' + (n * 200)::INT AS day,
          TIME '12:00' + to_minutes(n) AS t, make_timestamp(n * 9876543210987) AS ts, make_timestamp(n * 9876543210987)::TIMESTAMPTZ AS tz,
          make_timestamp_ns(n * 9876543210987654) AS ns, md5(n::VARCHAR)::UUID AS u, {'a': n} AS nested
        FROM (SELECT nullif(range, 4) AS n FROM range(-4, 5))\
        """);
    List<String> specs =
        List.of(
            "i, l, d, b, f, day, t, ts, tz, ns, nested.a",
            "s, x",
            "bucket(7, i), bucket(7, l), bucket(7, d), bucket(7, s), bucket(7, x), bucket(day, 7), bucket(7, t), bucket(7, tz), bucket(7, ns), bucket(7, u)",
            "truncate(3, i), truncate(1000, l), truncate(50, d), truncate(3, s), truncate(2, x)",
            "years(day), year(ts), year(tz), year(ns)",
            "month(day), month(tz), month(ns)",
            "day(day), day(tz), day(ns)",
            "hour(ts), hour(tz), hour(ns)");
    for (int index = 0; index < specs.size(); index++) {
      String name = "partitioned" + index;
      tarn.admin()
          .send(
              "POST",
              "/api/v1/query",
              JsonUtil.mapper()
                  .createObjectNode()
                  .put("time-zone", "Asia/Kathmandu")
                  .put(
                      "sql",
                      "CREATE TABLE db.%s PARTITIONED BY (%s) AS FROM db.seed"
                          .formatted(name, specs.get(index)))
                  .toString())
          .ok();
      Table table = loadTable(name);
      Map<String, DataFile> files =
          listTasks(name).stream()
              .collect(Collectors.toMap(task -> task.file().location(), FileScanTask::file));
      // The stored values of an identity partition replace the file's, so the seed gives the rows.
      Map<Object, Record> seed = new HashMap<>();
      readRecords(IcebergGenerics.read(loadTable("seed")))
          .forEach(row -> seed.put(row.getField("u"), row));
      List<Record> rows =
          readRecords(
              IcebergGenerics.read(table)
                  .project(
                      TypeUtil.join(
                          table.schema().select("u"), new Schema(MetadataColumns.FILE_PATH))));
      assertThat(rows).hasSize(9);
      for (Record row : rows) {
        PartitionKey expected = new PartitionKey(table.spec(), table.schema());
        expected.partition(
            new InternalRecordWrapper(table.schema().asStruct()).wrap(seed.get(row.get(0))));
        assertThat(table.spec().partitionToPath(files.get(row.get(1)).partition()))
            .isEqualTo(expected.toPath());
      }
    }
  }

  @Test
  void partitionValueOutOfRangeIsRefused() {
    runStatements(
        "CREATE TABLE db.edges (d DECIMAL(3,2), i INT, ts TIMESTAMP) PARTITIONED BY (truncate(10, d), truncate(10, i), hour(ts))");
    assertRefused("INSERT INTO db.edges (d) VALUES (1), (-9.99)", "d_trunc");
    assertRefused("INSERT INTO db.edges (i) VALUES (-2147483648)", "i_trunc");
    assertRefused("INSERT INTO db.edges (ts) VALUES ('290000-01-01')", "ts_hour");
  }

  @Test
  void filesAreSortedAndOfTheTargetSize() {
    for (String partitioning : List.of("", "PARTITIONED BY (p)")) {
      runStatements(
          "CREATE OR REPLACE TABLE db.sorted %s SORTED BY (bucket(2, id), h DESC) WITH ('write.target-file-size-bytes' = 200000) AS SELECT range AS id, range %% 2 AS p, (hash(range) >> 1)::BIGINT AS h FROM range(100000)"
              .formatted(partitioning));
      Table table = loadTable("sorted");
      assertThat(listTasks("sorted"))
          .hasSizeGreaterThan(3)
          .allMatch(task ->
              task.file().fileSizeInBytes() < 600_000
                  && task.file().sortOrderId() == table.sortOrder().orderId());
      List<Record> rows =
          readRecords(
              IcebergGenerics.read(table)
                  .project(TypeUtil.join(table.schema(), new Schema(MetadataColumns.FILE_PATH))));
      assertThat(rows).hasSize(100_000);
      Comparator<StructLike> order =
          org.apache.iceberg.SortOrderComparators.forSchema(table.schema(), table.sortOrder());
      rows.stream()
          .collect(Collectors.groupingBy(row -> row.get(3)))
          .values()
          .forEach(file ->
              assertThat(com.google.common.collect.Comparators.isInOrder(file, order)).isTrue());
    }
  }

  /** DuckDB flushes a partition after about 500,000 rows. */
  @Test
  void fileOfALargePartitionIsSortedThroughout() {
    runStatements(
        "CREATE TABLE db.large PARTITIONED BY (p) SORTED BY (h) WITH ('format-version' = '3') AS SELECT 0 AS p, (hash(range) >> 44)::INT AS h FROM range(1300000)");
    int descentCount =
        Integer.parseInt(
            sql.send(
                    "SELECT count(*) FILTER (h < previous) FROM (SELECT h, lag(h) OVER (ORDER BY _row_id) AS previous FROM db.large)")
                .ok()
                .getText("rows/0/0"));
    assertThat(descentCount).isLessThan(listTasks("large").size());
  }

  @Test
  void statisticsCountNanAndLeaveItOutOfBounds() {
    runStatements(
        "CREATE TABLE db.stats AS FROM (VALUES (1.5::DOUBLE, 0.0::DOUBLE, NULL::FLOAT), ('nan', 'inf', NULL), (NULL, NULL, NULL), (-2, 3, NULL)) v(a, b, c)");
    DataFile file = listTasks("stats").getFirst().file();
    assertThat(file.nanValueCounts()).isEqualTo(Map.of(1, 1L, 2, 0L, 3, 0L));
    assertThat(file.nullValueCounts()).isEqualTo(Map.of(1, 1L, 2, 1L, 3, 4L));
    Function<ByteBuffer, Double> decode =
        bytes -> org.apache.iceberg.types.Conversions.fromByteBuffer(Types.DoubleType.get(), bytes);
    assertThat(Maps.transformValues(file.lowerBounds(), decode::apply))
        .isEqualTo(Map.of(1, -2.0, 2, -0.0));
    assertThat(Maps.transformValues(file.upperBounds(), decode::apply))
        .isEqualTo(Map.of(1, 1.5, 2, Double.POSITIVE_INFINITY));
  }

  @Test
  void overwriteAndTruncateAreOneSnapshotEach() {
    runStatements(
        "CREATE TABLE db.replaced AS SELECT 1 AS id",
        "INSERT OVERWRITE db.replaced SELECT id + 1 FROM db.replaced");
    assertThat(readRows("replaced")).containsExactly("2");
    runStatements("INSERT INTO db.replaced SELECT 1 WHERE false", "TRUNCATE TABLE db.replaced");
    assertThat(readRows("replaced")).isEmpty();
    assertThat(loadTable("replaced").snapshots())
        .extracting(Snapshot::operation)
        .containsExactly("append", "overwrite", "delete");
  }

  @Test
  void tableThatCannotBeWrittenFaithfullyIsRefused() {
    create("fixed", new Schema(NestedField.optional(1, "f", Types.FixedType.ofLength(2))));
    assertRefused("INSERT INTO db.fixed VALUES (NULL)", "column f of type fixed[2]");
    runStatements("CREATE TABLE db.orc (id INT) WITH ('write.format.default' = 'orc')");
    assertRefused("INSERT INTO db.orc VALUES (1)", "write.format.default is orc");
  }
}
