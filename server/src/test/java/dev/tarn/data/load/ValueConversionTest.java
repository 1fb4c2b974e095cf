package dev.tarn.data.load;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ValueConversionTest extends StagingTestBase {
  private static String createColumn(String values) {
    return "k\tv\n"
        + Arrays.stream(values.split(" / ")).map(value -> "x\t" + value + "\n").collect(joining());
  }

  private static String listValues(Staged staged) {
    return staged.rows().stream().map(row -> row.substring(2)).collect(joining(" / "));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          1 / -2 / 9007199254740993 | long | 1 / -2 / 9007199254740993
          9223372036854775807 / -9223372036854775808 | long | 9223372036854775807 / -9223372036854775808
          1 / 9223372036854775808 | decimal(38, 0) | 1 / 9223372036854775808
          1 / 1234567890123456789012345678901234567891 | string | 1 / 1234567890123456789012345678901234567891
          90210 / 01234 | string | 90210 / 01234
          +4930123 / 12 | string | +4930123 / 12
          12E3 / 14 | string | 12E3 / 14
          0x10 / 1_000 | string | 0x10 / 1_000
          1.5 / 2.25 / .5 | decimal(18, 2) | 1.50 / 2.25 / 0.50
          12345678901234567.89 | decimal(38, 2) | 12345678901234567.89
          1.2345E+03 / 1e-2 | decimal(18, 2) | 1234.50 / 0.01
          0.30000000000000004 / 1.5 | double | 0.30000000000000004 / 1.5
          0.30000000000000004 / 9007199254740993 | decimal(38, 17) | 0.30000000000000004 / 9007199254740993.00000000000000000
          1.5 / NaN / -inf | double | 1.5 / nan / -inf
          1.5e+300 / -0.0 | double | 1.5e+300 / -0.0
          12,5 / 1.234,75 | decimal(18, 2) | 12.50 / 1234.75
          1,234 / 1,234.5 | decimal(18, 1) | 1234.0 / 1234.5
          1.234 / 5.678 | decimal(18, 3) | 1.234 / 5.678
          192.168.100.200 | string | 192.168.100.200
          1,5 / 2.5 | string | 1,5 / 2.5
          TRUE / false | boolean | true / false
          yes / no | string | yes / no
          2024-02-29 / 2024/1/3 / 5 Mar 2024 / March 6, 2024 | date | 2024-02-29 / 2024-01-03 / 2024-03-05 / 2024-03-06
          2023-02-29 | string | 2023-02-29
          01/02/2024 / 13/02/2024 | date | 2024-02-01 / 2024-02-13
          1/2/2024 12:05 AM / 2/13/2024 1:05 PM | timestamp | 2024-01-02 00:05:00 / 2024-02-13 13:05:00
          13/01/2024 / 01/13/2024 | string | 13/01/2024 / 01/13/2024
          01/02/24 | string | 01/02/24
          2024-01-01 / 2024-01-02T03:04:05.5 | timestamp | 2024-01-01 00:00:00 / 2024-01-02 03:04:05.5
          2024-01-01T10:00:00+05:30 / 2024-01-01 10:00Z / 2024-01-01 10:00:00 -0100 | timestamptz | 2024-01-01 04:30:00+00 / 2024-01-01 10:00:00+00 / 2024-01-01 11:00:00+00
          2024-01-01T10:00:00Z / 2024-01-01T10:00:00 | string | 2024-01-01T10:00:00Z / 2024-01-01T10:00:00
          2024-01-01 10:00:00.123456789 | timestamp_ns | 2024-01-01 10:00:00.123456789
          """)
  void infersTheTypeThatKeepsEveryValue(String values, String type, String expected) {
    Staged staged = stageText(createColumn(values));
    assertThat(staged.types()).isEqualTo("k string; v " + type);
    assertThat(listValues(staged)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          7 | 01234 | string | 01234
          7 | 1.25 | decimal(18, 2) | 1.25
          7 | 99999999999999999999 | decimal(38, 0) | 99999999999999999999
          7 | n/a | string | n/a
          1.5 | 1.125 | decimal(18, 3) | 1.125
          1.234 | 5,5 | decimal(18, 1) | 5.5
          true | 1 | string | 1
          '' | 5 | long | 5
          2024-01-01 | 2024-01-01 10:00:00 | timestamp | 2024-01-01 10:00:00
          2024-01-01 10:00:00 | 2024-01-01 10:00:00Z | string | 2024-01-01 10:00:00Z
          01/02/2024 | 02/13/2024 | date | 2024-02-13
          """)
  void followsAValueLateInTheFile(String early, String late, String type, String expected) {
    Staged staged =
        stageText("k\tv\n" + ("x\t" + early + "\n").repeat(12_000) + "x\t" + late + "\n");
    assertThat(staged.types()).isEqualTo("k string; v " + type);
    assertThat(staged.rows()).hasSize(12_001).endsWith("x|" + expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          long | 1.5 | is not a value of type long
          int | 2147483648 | out of range
          long | 007 | --type COLUMN=long
          decimal(5,2) | 1.005 | --round
          decimal(5,2) | 1000 | out of range
          double | 9007199254740993 | --round
          float | 16777217 | --round
          float | 1.0e40 | out of range
          date | 2024-01-01 10:00:00 | time of day
          date | 01/02/2024 | --date-order
          date | 45000 | is not a value of type date
          timestamp | 2024-01-01T10:00:00+02:00 | has a time zone
          timestamp | 2024-01-01 10:00:00.1234567 | --round
          timestamptz | 2024-01-01 10:00:00 | --time-zone
          timestamp_ns | 9999-01-01 | out of range
          time | 24:00:00 | is not a value
          boolean | 2 | is not a value
          uuid | abc | is not a value
          fixed[2] | YWJj | is not a value
          long | 1,234 | --decimal-separator
          """)
  void refusesAValueThatItsColumnWouldChange(String type, String value, String words) {
    assertRefused(
        "k\tv\n\"two\nlines\"\t\n\nx\t" + value + "\n",
        ReadOptions.createSniffing(),
        createSchema("k string", "v " + type),
        "f1, line 5, column v: \"" + value + "\"",
        words);
  }

  @Test
  void refusesAmbiguityUntilAnOptionSettlesIt() {
    assertRefused("d\n01/02/2024\n", "line 2, column d", "--date-order");
    assertThat(
            stageText(
                    "d\n01/02/2024\n",
                    ReadOptions.createSniffing().withDateOrder(ReadOptions.DateOrder.MDY),
                    null)
                .rows())
        .containsExactly("2024-01-02");
    assertThat(stageText("d,e\n01/02/2024,31/01/2024\n").rows())
        .containsExactly("2024-02-01|2024-01-31");
    assertRefused("a;n\nx;1.234\n", "line 2, column n", "--decimal-separator");
    assertRefused("a,n\nx,\"1,5\"\n", "line 2, column n", "--decimal-separator");
    assertThat(stageText("a;n\n0,5;1.234\n").rows()).containsExactly("0.5|1234");
    assertThat(
            stageText(
                    "a;n\nx;1.234\n", ReadOptions.createSniffing().withDecimalSeparator(','), null)
                .rows())
        .containsExactly("x|1234");
    assertThat(
            stageText("a;n\nx;1.234\n", ReadOptions.createSniffing().withType("N", "text"), null)
                .rows())
        .containsExactly("x|1.234");
    assertThat(
            stageText(
                    "n\n007\n",
                    ReadOptions.createSniffing().withType("n", "long"),
                    createSchema("n long"))
                .rows())
        .containsExactly("7");
    ReadOptions berlin = ReadOptions.createSniffing().withTimeZone(ZoneId.of("Europe/Berlin"));
    assertThat(stageText("t\n2024-07-01 12:00:00\n", berlin, null).rows())
        .containsExactly("2024-07-01 10:00:00+00");
    assertRefused("t\n2024-10-27 02:30:00\n", berlin, null, "clock change");
    assertThat(
            stageText(
                    "n\n1.005\n",
                    ReadOptions.createSniffing().withTolerance(ReadOptions.Tolerance.ROUNDING),
                    createSchema("n decimal(5,2)"))
                .rows())
        .containsExactly("1.01");
  }

  @Test
  void saysWhyAColumnIsText() {
    assertThat(stageText("n\nn/a\n1\n2\n").notes())
        .singleElement()
        .asString()
        .contains("Column n is text", "line 2", "n/a", "--null");
    assertThat(
            stageText("k,n\nx,n/a\ny,1\n", ReadOptions.createSniffing().withNullMarker("n/a"), null)
                .rows())
        .containsExactly("x|NULL", "y|1");
  }

  /** A space before a value keeps it from being copied, so that it is parsed. */
  @Test
  void copiesOnlyWhatParsingWouldGive() {
    Random random = new Random(20);
    for (String type :
        List.of(
            "int", "long", "float", "double", "decimal(9,3)", "date", "timestamp", "timestamptz")) {
      Schema schema = createSchema("v " + type);
      ScalarConverter converter =
          new ScalarConverter(
              schema.columns().getFirst().type(),
              ValueSyntax.createCanonical(ReadOptions.createExplicit(LoadFormat.CSV)));
      List<String> copied =
          Stream.generate(() -> createRandomValue(random, type))
              .limit(5000)
              .filter(value ->
                  converter.tryCopyValue(
                      value.getBytes(UTF_8),
                      0,
                      value.length(),
                      new StagingFile(OutputStream.nullOutputStream(), _ -> {}, 1)))
              .limit(300)
              .toList();
      assertThat(copied).as(type).hasSize(300);
      assertThat(
              stageText(
                      String.join("\n", copied), ReadOptions.createExplicit(LoadFormat.CSV), schema)
                  .rows())
          .isEqualTo(
              stageText(
                      " " + String.join("\n ", copied),
                      ReadOptions.createExplicit(LoadFormat.CSV),
                      schema)
                  .rows());
    }
  }

  private static String createRandomValue(Random random, String type) {
    if (!type.matches("date|timestamp.*")) {
      return BigDecimal.valueOf(
              random.nextLong() >> random.nextInt(64),
              random.nextBoolean() ? 0 : random.nextInt(18))
          .toPlainString();
    }
    String date =
        "%04d-%02d-%02d".formatted(random.nextInt(2, 9999), random.nextInt(14), random.nextInt(33));
    String time =
        "T%02d:%02d:%02d%s"
            .formatted(
                random.nextInt(25),
                random.nextInt(61),
                random.nextInt(61),
                ".1234567".substring(0, random.nextInt(9)));
    return type.equals("date")
        ? date
        : date + time + List.of("", "Z", "+05:30", "-14", "+25:00").get(random.nextInt(5));
  }

  @Test
  void keepsJsonNumbersAndNesting() {
    Staged staged =
        stageText(
            """
            {"id": 9007199254740993, "price": 12345678901234567.89, "zip": "12", "day": "2024-01-15", "tags": ["a", null], "geo": {"lat": 1.10}, "any": 1}
            {"ID": 2, "geo": {"lat": 2, "at": "2024-01-01T01:00:00+01:00"}, "tags": [], "any": {"x": 1.10}, "none": null}
            """);
    assertThat(staged.types())
        .isEqualTo(
            "id long; price decimal(38, 2); zip string; day date; tags list<string>; geo struct<lat: decimal(18, 2), at: timestamptz>; any string; none string");
    assertThat(staged.rows())
        .containsExactly(
            "9007199254740993|12345678901234567.89|12|2024-01-15|[a, NULL]|{'lat': 1.10, 'at': NULL}|1|NULL",
            "2|NULL|NULL|NULL|[]|{'lat': 2.00, 'at': '2024-01-01 00:00:00+00'}|{\"x\":1.10}|NULL");
    assertThat(stageText("[{\"a\": 1},\n {\"a\": 2}]").rows()).containsExactly("1", "2");
    Staged late =
        stageText(
            "{\"a\":1,\"s\":{\"x\":1}}\n".repeat(12_000)
                + "{\"a\":\"07\",\"b\":true,\"s\":{\"y\":2}}");
    assertThat(late.types()).isEqualTo("a string; s struct<x: long, y: long>; b boolean");
    assertThat(late.rows().getLast()).isEqualTo("07|{'x': NULL, 'y': 2}|true");
    assertRefused("{\"a\":1}\n\n{\"a\":1,}\n", "f1, line 3, character");
    assertRefused("{\"a\":1}\n{\"a\":1,\"A\":2}\n", "line 2", "second time");
    assertRefused("{\"a\":1}\n7\n", "line 2", "JSON object");
    assertRefused("{\"a\":\"\\ud800\"}\n", "line 1", "surrogate");
    assertRefused(
        "{\"a\":1}\n{\"b\":1}\n",
        ReadOptions.createSniffing(),
        createSchema("a long"),
        "line 2",
        "\"b\"",
        "--ignore-unknown-columns");
  }

  @Test
  void convertsNestedValuesAndDefaults() {
    Schema schema =
        new Schema(
            Types.NestedField.optional("d")
                .withId(1)
                .ofType(Types.DateType.get())
                .withWriteDefault(org.apache.iceberg.expressions.Literal.of(1))
                .build(),
            Types.NestedField.optional(
                2,
                "m",
                Types.MapType.ofOptional(5, 6, Types.IntegerType.get(), Types.BinaryType.get())),
            Types.NestedField.optional(3, "l", Types.ListType.ofRequired(7, Types.LongType.get())),
            Types.NestedField.optional(4, "v", Types.VariantType.get()));
    assertThat(
            stageText(
                    "{\"m\":{\"1\":\"AP8=\"},\"l\":[1],\"v\":{\"a\":[1]}}\n{\"d\":null}",
                    ReadOptions.createSniffing(),
                    schema)
                .rows())
        .containsExactly("1970-01-02|{1='\\\\x00\\\\xFF'}|[1]|{'a': [1]}", "NULL|NULL|NULL|NULL");
    assertThat(stageText("l\tv\n[1, 2]\t7\n{3,4}\t\n", ReadOptions.createSniffing(), schema).rows())
        .containsExactly("1970-01-02|NULL|[1, 2]|7", "1970-01-02|NULL|[3, 4]|NULL");
    assertRefused("{\"l\":[null]}", ReadOptions.createSniffing(), schema, "column l", "required");
    assertRefused(
        "{\"v\":0.12345678901234567890123}",
        ReadOptions.createSniffing(),
        schema,
        "column v",
        "variant");
  }

  private byte[] createParquet(String select) throws IOException {
    String link = sandbox.createLinkName("test.parquet");
    sandbox.executeSql("COPY (" + select + ") TO '" + link + "' (FORMAT parquet)");
    return Files.readAllBytes(sandbox.resolvePath(link));
  }

  @Test
  void castsParquetOnlyWithoutLoss() throws IOException {
    byte[] first =
        createParquet(
            "SELECT 1::INT AS id, '2024-01-01 10:00:00'::TIMESTAMP_NS AS t, 18446744073709551615::UBIGINT AS u");
    byte[] second = createParquet("FROM (VALUES (2, 1.5e0), (3000000000, 1.125e0)) v(ID, x)");
    Staged staged = stageFiles(ReadOptions.createSniffing(), null, first, second);
    assertThat(staged.types()).isEqualTo("id long; t timestamp; u decimal(20, 0); x double");
    assertThat(staged.rows())
        .containsExactly(
            "1|2024-01-01 10:00:00|18446744073709551615|NULL",
            "2|NULL|NULL|1.5",
            "3000000000|NULL|NULL|1.125");
    assertThatThrownBy(() ->
            stageFiles(ReadOptions.createSniffing(), createSchema("id int", "x double"), second))
        .hasMessageContaining("f1, row 2, column ID: \"3000000000\"");
    assertThatThrownBy(() ->
            stageFiles(
                ReadOptions.createSniffing(), createSchema("id long", "x decimal(5,2)"), second))
        .hasMessageContaining("row 2, column x");
    Schema zoned = createSchema("id long", "t timestamptz", "u string");
    assertThatThrownBy(() -> stageFiles(ReadOptions.createSniffing(), zoned, first))
        .hasMessageContaining("--time-zone");
    assertThat(
            stageFiles(
                    ReadOptions.createSniffing().withTimeZone(ZoneOffset.ofHours(2)), zoned, first)
                .rows())
        .containsExactly("1|2024-01-01 08:00:00+00|18446744073709551615");
    assertThatThrownBy(
            () -> stageFiles(ReadOptions.createSniffing(), null, Arrays.copyOf(first, 50)))
        .hasMessageContaining("f1: it is not a readable Parquet file");
  }
}
