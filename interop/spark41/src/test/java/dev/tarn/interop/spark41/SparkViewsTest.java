package dev.tarn.interop.spark41;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Throwables;
import com.google.common.collect.Sets;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Views that Spark created, read by Tarn and by Spark with and without ANSI mode. The properties
 * {@code views.seed} and {@code views.rounds} select other and more views.
 */
class SparkViewsTest {
  private static final List<String> ZONES =
      List.of("UTC", "America/New_York", "America/Havana", "Etc/GMT-5");
  private static final String COLUMNS =
      """
      id INT, i INT, j INT, l BIGINT, m DECIMAL(9,2), w DECIMAL(24,6), d DOUBLE, f FLOAT, s STRING, t STRING, digits STRING, \
      b BOOLEAN, day DATE, ts TIMESTAMP, ntz TIMESTAMP_NTZ, st STRUCT<n: INT, label: STRING>, items ARRAY<INT>, lookup MAP<STRING, INT>\
      """;
  private static final String NULL_VALUES = ", NULL".repeat(17) + ")";
  private static final String ORDINARY_ROWS =
      """
      (1, 7, 1, 10, 1.25, 0.000001, 2.675D, 0.1F, 'banana', 'a', '12', true, DATE '2024-02-29', TIMESTAMP '2024-11-03 05:30:00Z', TIMESTAMP_NTZ '2024-11-03 01:30:00', (1, 'x'), array(1, 2, 3, 4), map('a', 1)),
      (2, -7, 2, -3, -0.05, -1234.567895, -0.5D, 1.5F, ' Straße ', 'ß', '-3', false, DATE '1969-12-31', TIMESTAMP '2024-11-03 06:30:00.25Z', TIMESTAMP_NTZ '2024-03-10 02:30:00', (2, NULL), array(NULL, 5, 6, 7), map('', 2)),
      (3, 2, -3, 4, 99.99, 3.5, 1.005D, -2F, 'a😀é_İ', '😀', ' 7 ', true, DATE '2024-11-03', TIMESTAMP '2024-03-09 07:30:00Z', TIMESTAMP_NTZ '1969-12-31 23:59:59.999999', (3, 'é'), NULL, map('a', NULL)),
      (4, 100, 2, 1000000, 2.50, 2, 1e9D, 3F, 'xa\\nb', '', '007', false, DATE '2021-01-03', TIMESTAMP '1969-12-31 23:59:59.5Z', TIMESTAMP_NTZ '2024-01-31 00:00:00', NULL, array(0, 0, 0, 0), NULL),
      (5, 1, 5, 1, NULL, 0.5, NULL, NULL, '', 'an', '1', NULL, DATE '2024-03-10', TIMESTAMP '2024-11-04 06:00:00Z', NULL, (1, ''), array(9, 8, 7, 6), map('banana', 3)),
      (6, NULL, -1, NULL, -2.50, NULL, 0.125D, 1F, NULL, 'a', NULL, true, NULL, NULL, TIMESTAMP_NTZ '2024-11-03 00:30:00', (NULL, 'a'), array(1, 1, 1, 1), map('a', 4)),
      (7\
      """
          + NULL_VALUES;
  private static final String EXTREME_ROWS =
      """
      (1, 2147483647, 1, 9223372036854775807, 9999999.99, 999999999999999999.999999, double('NaN'), float('NaN'), 'ΟΔΟΣ', 'Σ', '2147483648', true, DATE '9999-12-31', TIMESTAMP '9999-12-31 23:59:59.999999Z', TIMESTAMP_NTZ '9999-12-31 23:59:59.999999', (0, 'ﬁ'), array(), map()),
      (2, -2147483648, -1, -9223372036854775808, -9999999.99, -999999999999999999.999999, double('-Infinity'), float('Infinity'), '\\t a\\u00a0', ' ', '1.5', false, DATE '0001-01-01', TIMESTAMP '0001-01-02 00:00:00Z', TIMESTAMP_NTZ '0001-01-01 00:00:00', (-1, '%'), array(1), map('a', 0)),
      (3, 0, 0, 0, 0, 0, -0.0D, 0F, '', '', '', false, DATE '1582-10-10', TIMESTAMP '1883-11-18 16:59:59Z', TIMESTAMP_NTZ '1582-10-10 12:00:00', (0, ''), array(0), map('', 0)),
      (4, 16777217, 2, 9007199254740993, 0.01, 9007199254740993.000001, 1.7976931348623157e308, 16777216F, 'e\\u0301\\uffff', '😀', '1e3', true, DATE '1900-02-28', TIMESTAMP '2100-03-14 07:00:00Z', TIMESTAMP_NTZ '2100-11-07 01:00:00', (2, '\\\\'), array(1, 2), NULL),
      (5, -1, 2, 2147483648, -0.01, 0.000005, 4.9e-324, 1.4e-45F, '😀😀', '\\uffff', 'x', NULL, DATE '2020-12-31', TIMESTAMP '2024-11-03 04:30:00Z', TIMESTAMP_NTZ '2024-03-10 00:30:00', NULL, NULL, NULL),
      (6, 3, -9, 3, 0.50, 0.5, 0.49999999999999994D, -0.0F, 'a_%', 'a', '+4', true, DATE '2000-02-29', TIMESTAMP '2024-11-03 05:30:00Z', TIMESTAMP_NTZ '2000-01-01 00:00:00.1', (3, 'a'), array(1, 2, 3, 4), map('a', 1)),
      (7\
      """
          + NULL_VALUES;

  private enum Outcome {
    INVALID_IN_SPARK,
    REFUSED,
    AGREED,
    ERROR_IN_BOTH,
    ERROR_IN_TARN_ONLY,
    DISAGREED
  }

  @TempDir static Path directory;
  private static Lake lake;
  private static SparkSession spark;
  private static Connection connection;

  @BeforeAll
  static void createTables() throws IOException, SQLException {
    lake = new Lake(directory);
    spark = lake.spark("lake", "client");
    SparkSession.setActiveSession(spark);
    spark.conf().set("spark.sql.datetime.java8API.enabled", true);
    spark.conf().set("spark.sql.codegen.wholeStage", false);
    spark.conf().set("spark.sql.adaptive.enabled", false);
    spark.conf().set("spark.sql.shuffle.partitions", 1);
    spark.sql("CREATE DATABASE db");
    spark.sql("USE db");
    Map.of("ordinary", ORDINARY_ROWS, "extreme", EXTREME_ROWS)
        .forEach((name, rows) -> {
          spark.sql("CREATE TABLE %s (%s)".formatted(name, COLUMNS));
          spark.sql(
              "INSERT INTO %s SELECT /*+ COALESCE(1) */ * FROM VALUES %s".formatted(name, rows));
        });
    connection = DriverManager.getConnection(lake.getJdbcUrl());
  }

  @AfterAll
  static void stopServer() throws SQLException {
    connection.close();
    lake.close();
  }

  /** Equal for the two signs of zero, and for floating-point aggregates that differ by rounding. */
  private static String formatValue(String column, Object value) {
    return switch (value) {
      case null -> "NULL";
      case Double number when column.startsWith("approximate") ->
          String.format(Locale.ROOT, "%.10e", number);
      case Double number -> number + 0.0 + "D";
      case Float number -> number + 0.0f + "F";
      case Long number -> number + "L";
      case BigDecimal number -> number.toPlainString() + "BD";
      case OffsetDateTime time -> time.toInstant().toString();
      case String text -> "'" + text + "'";
      default -> value.toString();
    };
  }

  private static List<List<String>> sortRows(List<List<String>> rows) {
    return rows.stream()
        .sorted((left, right) -> left.toString().compareTo(right.toString()))
        .toList();
  }

  /** The rows of {@code query}, or empty if Spark raises an error. */
  private static Optional<List<List<String>>> readInSpark(String query, String ansiMode) {
    spark.conf().set("spark.sql.ansi.enabled", ansiMode);
    try {
      return Optional.of(
          sortRows(
              spark.sql(query).collectAsList().stream()
                  .map(row ->
                      IntStream.range(0, row.size())
                          .mapToObj(index ->
                              formatValue(row.schema().fieldNames()[index], row.get(index)))
                          .toList())
                  .toList()));
    } catch (Exception e) {
      if (Throwables.getCausalChain(e).stream()
          .anyMatch(
              cause -> cause instanceof SparkThrowable || cause instanceof ArithmeticException)) {
        System.out.println("Spark: " + e.getMessage().lines().findFirst().orElse(""));
        return Optional.empty();
      }
      throw e;
    }
  }

  private static List<List<String>> readInTarn(String query) throws SQLException {
    List<List<String>> rows = new ArrayList<>();
    try (Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery(query)) {
      while (result.next()) {
        List<String> row = new ArrayList<>();
        for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
          Object value =
              switch (result.getMetaData().getColumnTypeName(column)) {
                case "date" -> result.getObject(column, LocalDate.class);
                case "timestamp" -> result.getObject(column, LocalDateTime.class);
                case "timestamptz" -> result.getObject(column, OffsetDateTime.class);
                default -> result.getObject(column);
              };
          row.add(formatValue(result.getMetaData().getColumnName(column), value));
        }
        rows.add(row);
      }
    }
    return sortRows(rows);
  }

  private static void setTimeZone(String zone) throws SQLException {
    spark.conf().set("spark.sql.session.timeZone", zone);
    try (Statement statement = connection.createStatement()) {
      statement.execute("SET TIME ZONE '" + zone + "'");
    }
  }

  private static Outcome compareView(String name, String sql, List<String> details) {
    if (readInSpark("CREATE VIEW db.%s AS %s".formatted(name, sql), "true").isEmpty()) {
      return Outcome.INVALID_IN_SPARK;
    }
    String query = "SELECT * FROM db." + name;
    List<List<String>> actual;
    try {
      actual = readInTarn(query);
    } catch (SQLException e) {
      details.add(e.getMessage());
      return e.getMessage().contains("has no exact translation")
          ? Outcome.REFUSED
          : readInSpark(query, "true").isEmpty()
              ? Outcome.ERROR_IN_BOTH
              : Outcome.ERROR_IN_TARN_ONLY;
    }
    for (String ansiMode : List.of("true", "false")) {
      Optional<List<List<String>>> expected = readInSpark(query, ansiMode);
      if (!expected.equals(Optional.of(actual))) {
        details.add(
            "Spark with ANSI mode %s: %s"
                .formatted(ansiMode, expected.map(Object::toString).orElse("an error")));
      }
    }
    if (details.isEmpty()) {
      return Outcome.AGREED;
    }
    details.add("Tarn: " + actual);
    return Outcome.DISAGREED;
  }

  @Test
  void generatedViewsAgreeOrAreRefused() throws IOException, SQLException {
    int seed = Integer.getInteger("views.seed", 1);
    ViewGenerator generator = new ViewGenerator(seed);
    Map<Outcome, Integer> counts = new EnumMap<>(Outcome.class);
    int viewCount = 0;
    for (int round = 0; round < Integer.getInteger("views.rounds", 1); round++) {
      for (String sql : generator.generateQueries(Math.floorMod(seed + round, 3))) {
        String zone = ZONES.get(viewCount++ % ZONES.size());
        setTimeZone(zone);
        List<String> details = new ArrayList<>();
        Outcome outcome = compareView("generated_" + viewCount, sql, details);
        counts.merge(outcome, 1, Integer::sum);
        if (outcome != Outcome.AGREED) {
          System.out.printf(
              "%s in %s: %s%n  %s%n", outcome, zone, sql, String.join("\n  ", details));
        }
      }
    }
    System.out.println("Views: " + counts);
    assertThat(counts).doesNotContainKey(Outcome.DISAGREED);
    assertThat(counts.get(Outcome.AGREED)).isGreaterThan(viewCount * 2 / 3);
  }

  @Test
  void wildcardIgnoresAddedColumnsAndRefusesOtherChanges() throws SQLException {
    spark.sql("CREATE TABLE db.evolving AS SELECT 1 AS a, 2 AS b");
    spark.sql("CREATE VIEW db.everything (x, y) AS SELECT * FROM evolving");
    String query = "SELECT * FROM db.everything";
    spark.sql("ALTER TABLE db.evolving ADD COLUMN c INT");
    assertThat(readInSpark(query, "true"))
        .contains(readInTarn(query))
        .contains(List.of(List.of("1", "2")));
    for (List<String> changes :
        List.of(
            List.of("ALTER COLUMN b FIRST"),
            List.of("ALTER COLUMN a FIRST", "DROP COLUMN b"),
            List.of("RENAME COLUMN c TO b", "ALTER COLUMN a TYPE BIGINT"))) {
      changes.forEach(change -> spark.sql("ALTER TABLE db.evolving " + change));

      assertThatThrownBy(() -> readInTarn(query), "after %s", changes)
          .hasMessageContaining("CREATE OR REPLACE VIEW");
    }
  }

  @Test
  void letterCaseAgreesForEveryCasedCharacter() throws SQLException {
    List<String> letters =
        IntStream.rangeClosed(0, Character.MAX_CODE_POINT)
            .filter(point ->
                Character.isLowerCase(point)
                    || Character.isUpperCase(point)
                    || Character.isTitleCase(point))
            .mapToObj(Character::toString)
            .filter(letter ->
                !letter.matches("[\\x{1C89}\\x{1C8A}\\x{A7CB}-\\x{A7DC}\\x{10D50}-\\x{10D85}]"))
            .toList();
    spark.createDataset(letters, Encoders.STRING()).coalesce(1).createOrReplaceTempView("cased");
    spark.sql("CREATE TABLE db.letters AS SELECT * FROM cased");
    // Tarn raises an error for the characters that these filters and the one above exclude.
    Map<String, String> filters =
        Map.of(
            "upper",
                "NOT contains('ŉǰΐΰևẖẗẘẙẚὐὒὔὖɤƛ', value) AND value NOT BETWEEN 'ᾀ' AND 'ῼ' AND value NOT BETWEEN 'ﬀ' AND 'ﬗ'",
            "lower", "value <> 'Σ'");
    for (Map.Entry<String, String> filter : filters.entrySet()) {
      spark.sql(
          "CREATE VIEW db.%1$s_case AS SELECT value, %1$s(value) AS x FROM letters WHERE %2$s"
              .formatted(filter.getKey(), filter.getValue()));
      String query = "SELECT * FROM db.%s_case".formatted(filter.getKey());
      List<List<String>> expected = readInSpark(query, "true").orElseThrow();
      assertThat(Sets.symmetricDifference(Set.copyOf(readInTarn(query)), Set.copyOf(expected)))
          .isEmpty();
      assertThat(expected).hasSizeGreaterThan(4000);
    }
  }
}
