package dev.tarn.interop.engines;

import static java.util.stream.Collectors.joining;

import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * Tables of every type that Tarn's SQL creates on first use, in {@code sales.written}. Each column
 * has three ascending values and null. A row holds the one at {@link #getValueIndex}.
 */
final class WrittenTables {
  /** {@code transform} is a format string of the name, or empty. */
  record Column(
      String name,
      String tarnType,
      String trinoType,
      String transform,
      String pythonParser,
      List<String> values) {
    String toTarnSql(int index) {
      return index == NULL_INDEX
          ? "NULL"
          : "CAST('%s' AS %s)".formatted(values.get(index), tarnType);
    }

    String toTrinoSql(int index) {
      return "CAST('%s' AS %s)".formatted(values.get(index), trinoType);
    }
  }

  static final int NULL_INDEX = 3;

  static final List<Column> COLUMNS =
      List.of(
          createColumn("b", "BOOLEAN", "boolean", "", "json.loads", "false|true|true"),
          createColumn("i", "INTEGER", "integer", "truncate(10, %s)", "int", "-11|0|2147483647"),
          createColumn(
              "l",
              "BIGINT",
              "bigint",
              "bucket(16, %s)",
              "int",
              "-4294967297|34|9223372036854775806"),
          createColumn("f", "FLOAT", "real", "", "float", "-2.25|1.5|1024"),
          createColumn("d", "DOUBLE", "double", "", "float", "-1e300|0.1|1e300"),
          createColumn(
              "small",
              "DECIMAL(9,2)",
              "decimal(9,2)",
              "truncate(50, %s)",
              "Decimal",
              "-0.01|1.28|9999999.99"),
          createColumn(
              "medium",
              "DECIMAL(18,3)",
              "decimal(18,3)",
              "bucket(16, %s)",
              "Decimal",
              "-5.000|-0.129|999999999999999.999"),
          createColumn(
              "large",
              "DECIMAL(38,10)",
              "decimal(38,10)",
              "bucket(16, %s)",
              "Decimal",
              "-1234567890123456789.0123456789|-1.0000000129|1234567890123456789.0000000001"),
          createColumn(
              "s",
              "VARCHAR",
              "varchar",
              "truncate(2, %s)",
              "str",
              "A b/c=d|é😀 is longer than a bound, 1|é😀 is longer than a bound, 2"),
          createColumn(
              "bin",
              "BLOB",
              "varbinary",
              "bucket(16, %s)",
              "str.encode",
              "a|longer than a bound, 1|longer than a bound, 2"),
          createColumn(
              "dt",
              "DATE",
              "date",
              "month(%s)",
              "date.fromisoformat",
              "1600-02-29|1969-12-31|2024-02-29"),
          createColumn(
              "tm",
              "TIME",
              "time(6)",
              "bucket(16, %s)",
              "time.fromisoformat",
              "00:00:00|12:30:00.000001|23:59:59.999999"),
          createColumn(
              "ntz",
              "TIMESTAMP",
              "timestamp(6)",
              "hour(%s)",
              "datetime.fromisoformat",
              "1900-01-01 00:00:00|1969-12-31 23:59:59.999999|2024-02-29 23:00:00.000001"),
          createColumn(
              "tz",
              "TIMESTAMPTZ",
              "timestamp(6) with time zone",
              "day(%s)",
              "datetime.fromisoformat",
              "1969-12-31 23:59:59.999999+00:00|2024-03-01 00:30:00+02:00|2024-03-01 00:00:00+00:00"),
          createColumn(
              "u",
              "UUID",
              "uuid",
              "bucket(16, %s)",
              "UUID",
              "00000000-0000-4000-8000-000000000001|7fffffff-0000-4000-8000-000000000002|f79c3e09-677c-4bbd-a479-3f349cb785e7"));

  /** The first is pruned by statistics alone, and the others by partition too. */
  static final List<String> NAMES =
      List.of("unpartitioned", "identity_partitions", "transform_partitions");

  private static final int ROW_COUNT = 24;

  static {
    Lakehouse.TARN.cli(
        "sql",
        "--catalog",
        "sales",
        "CREATE SCHEMA written;"
            + formatScript(NAMES.get(0), 3, "merge-on-read", "")
            + formatScript(NAMES.get(1), 2, "merge-on-read", formatPartitioning(Column::name))
            + formatScript(
                NAMES.get(2),
                3,
                "copy-on-write",
                formatPartitioning(column -> column.transform().formatted(column.name()))));
  }

  private WrittenTables() {}

  private static Column createColumn(
      String name,
      String tarnType,
      String trinoType,
      String transform,
      String pythonParser,
      String values) {
    return new Column(
        name, tarnType, trinoType, transform, pythonParser, Arrays.asList(values.split("\\|")));
  }

  private static String formatPartitioning(Function<Column, String> toTransform) {
    return COLUMNS.stream()
        .map(toTransform)
        .filter(transform -> !transform.isEmpty())
        .collect(joining(", ", "PARTITIONED BY (", ")"));
  }

  /** The UPDATE moves row 2 to another partition, and the two DELETEs hit one data file. */
  private static String formatScript(
      String name, int formatVersion, String mode, String partitioning) {
    String inserts =
        IntStream.rangeClosed(0, NULL_INDEX)
            .mapToObj(index ->
                "INSERT INTO written.%s SELECT id, %s, %s FROM range(%d, %d, 4) r(id);"
                    .formatted(
                        name,
                        joinColumns(column -> column.toTarnSql(index)),
                        "{'x': id, 'y': ['a', NULL]}, MAP {'k': id}",
                        index,
                        ROW_COUNT))
            .collect(joining());
    return """
    CREATE TABLE written.%s (id BIGINT NOT NULL, %s, st STRUCT(x BIGINT, y VARCHAR[]), mp MAP(VARCHAR, BIGINT)) %s
      WITH ('format-version' = '%d', 'write.delete.mode' = '%s', 'write.update.mode' = '%5$s', 'write.merge.mode' = '%5$s');
    %s
    DELETE FROM written.%1$s WHERE id = 5;
    DELETE FROM written.%1$s WHERE id = 9;
    UPDATE written.%1$s SET %s WHERE id = 2;
    MERGE INTO written.%1$s t USING (FROM written.%1$s WHERE id = 13) s ON t.id = s.id WHEN MATCHED THEN DELETE;
    """
        .formatted(
            name,
            joinColumns(column -> column.name() + " " + column.tarnType()),
            partitioning,
            formatVersion,
            mode,
            inserts,
            joinColumns(column -> column.name() + " = " + column.toTarnSql(1)));
  }

  static String joinColumns(Function<Column, String> toText) {
    return COLUMNS.stream().map(toText).collect(joining(", "));
  }

  static int getValueIndex(int id) {
    return id == 2 ? 1 : id % 4;
  }

  /** The ids of the live rows whose value index passes {@code filter}, in order. */
  static List<Integer> listIds(IntPredicate filter) {
    return IntStream.range(0, ROW_COUNT)
        .filter(id -> id != 5 && id != 9 && id != 13 && filter.test(getValueIndex(id)))
        .boxed()
        .toList();
  }
}
