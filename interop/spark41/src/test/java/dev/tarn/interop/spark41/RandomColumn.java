package dev.tarn.interop.spark41;

import static dev.tarn.interop.spark41.RandomStatements.spellByEngine;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A column of the random tables.
 *
 * @param values SQL expressions, chosen for the boundaries of transforms and statistics
 * @param transforms partition transforms, as format strings of the column's name
 * @param defaultValue the SQL of the write default
 */
record RandomColumn(
    String name, String type, List<String> values, List<String> transforms, String defaultValue) {
  static final Map<String, String> PROMOTIONS =
      Map.of("INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL(9,2)", "DECIMAL(20,2)");

  private static final List<String> NUMBER_TRANSFORMS =
      List.of("%s", "bucket(3, %s)", "truncate(10, %s)");
  private static final List<String> TIME_TRANSFORMS =
      List.of("%s", "bucket(3, %s)", "year(%s)", "month(%s)", "day(%s)", "hour(%s)");
  private static final String TIMESTAMPS =
      "1900-01-01 00:00:00|1969-12-31 23:59:59.999999|1970-01-01 00:00:00|2024-02-29 23:00:00.000001|2024-03-01 00:30:00|2262-04-12 12:00:00";

  static List<RandomColumn> listColumns() {
    return List.of(
        createScalar("i", "INT", "-2147483000|-11|-10|-1|0|9|10|2147483647", NUMBER_TRANSFORMS),
        createScalar(
            "l",
            "BIGINT",
            "-9223372036854775000|-1|0|34|4294967296|9223372036854775807",
            NUMBER_TRANSFORMS),
        createScalar(
            "small",
            "DECIMAL(9,2)",
            "-9999999.90|-0.01|0|0.10|1.28|14.20|9999999.99",
            NUMBER_TRANSFORMS),
        createScalar(
            "large",
            "DECIMAL(38,10)",
            "-1234567890123456789012345678.0123456789|-0.0000000129|0|1|9999999999999999999999999999.9999999999",
            NUMBER_TRANSFORMS),
        createScalar("f", "FLOAT", "NaN|-Infinity|-0.0|1.5|-2.25|1024", List.of()),
        createScalar("d", "DOUBLE", "NaN|Infinity|-0.0|0.1|-1e300|4.9e-324", List.of()),
        createScalar("b", "BOOLEAN", "true|false", List.of("%s")),
        createScalar(
            "s",
            "STRING",
            "|a|ab|null|A b/c=d%|é😀z|the same sixteen characters, 1|the same sixteen characters, 2|😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀",
            List.of("%s", "bucket(3, %s)", "truncate(2, %s)")),
        createScalar(
            "dt",
            "DATE",
            "1600-02-29|1969-12-31|1970-01-01|2024-02-29|2024-03-01|9999-12-31",
            TIME_TRANSFORMS.subList(0, 5)),
        createScalar("tz", spellByEngine("TIMESTAMPTZ", "TIMESTAMP"), TIMESTAMPS, TIME_TRANSFORMS),
        createScalar("ntz", "TIMESTAMP_NTZ", TIMESTAMPS, TIME_TRANSFORMS),
        new RandomColumn(
            "bin",
            "BINARY",
            Stream.of("", "00", "61", "80ff01", "ff".repeat(17))
                .map(hex -> "unhex('" + hex + "')")
                .toList(),
            List.of("bucket(3, %s)", "truncate(2, %s)"),
            "NULL"),
        createNested(
            "st",
            "STRUCT<x: INT, y: STRING>",
            spellByEngine("{'x': 1, 'y': 'a'}", "named_struct('x', 1, 'y', 'a')"),
            spellByEngine(
                "{'x': -5, 'y': NULL::VARCHAR}",
                "named_struct('x', -5, 'y', CAST(NULL AS STRING))")),
        createNested(
            "ar",
            "ARRAY<INT>",
            spellByEngine("[1, NULL, 3]", "array(1, NULL, 3)"),
            spellByEngine("[]::INT[]", "CAST(array() AS ARRAY<INT>)")),
        createNested(
            "mp",
            "MAP<STRING, INT>",
            spellByEngine("MAP {'a': 1, 'b': NULL}", "map('a', 1, 'b', NULL)"),
            spellByEngine("MAP {'': 0}", "map('', 0)")));
  }

  private static RandomColumn createScalar(
      String name, String type, String values, List<String> transforms) {
    String castType = type.equals("TIMESTAMP_NTZ") ? spellByEngine("TIMESTAMP", type) : type;
    return new RandomColumn(
        name,
        type,
        Arrays.stream(values.split("\\|"))
            .map(value -> "CAST('%s' AS %s)".formatted(value, castType))
            .toList(),
        transforms,
        "NULL");
  }

  private static RandomColumn createNested(String name, String type, String... values) {
    return new RandomColumn(name, type, List.of(values), List.of(), "NULL");
  }

  boolean isNested() {
    return type.contains("<");
  }

  /**
   * Iceberg and Spark order NaN and -0.0 differently, so Spark's answers depend on the file layout.
   */
  boolean isComparable() {
    return !isNested() && !type.matches("FLOAT|DOUBLE");
  }

  RandomColumn withName(String newName) {
    return new RandomColumn(newName, type, values, transforms, defaultValue);
  }

  RandomColumn withType(String newType) {
    return new RandomColumn(name, newType, values, transforms, defaultValue);
  }

  RandomColumn withDefault(String newDefault) {
    return new RandomColumn(name, type, values, transforms, newDefault);
  }
}
