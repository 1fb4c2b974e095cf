package dev.tarn.sql.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tarn.sql.QueryTestBase;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Views of the dialect spark. The module interop/spark41 compares many more with Spark itself. */
class SparkViewTest extends QueryTestBase {
  private int viewCount;

  @BeforeAll
  void createTable() {
    simple("base", "a", null, "b");
  }

  /** Returns a query of a new view, whose columns have {@code types}. */
  private String createView(String text, String... types) {
    return createView(text, Map.of(), types);
  }

  private String createView(String text, Map<String, String> properties, String... types) {
    String name = "view_" + ++viewCount;
    Schema schema =
        new Schema(
            IntStream.range(0, types.length)
                .mapToObj(index ->
                    Types.NestedField.optional(
                        index + 1, "column_" + index, Types.fromPrimitiveString(types[index])))
                .toList());
    catalog
        .buildView(TableIdentifier.of("db", name))
        .withSchema(schema)
        .withProperties(properties)
        .withDefaultNamespace(Namespace.of("db"))
        .withQuery("spark", text)
        .create();
    return "SELECT * FROM db." + name;
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '~',
      textBlock =
          """
          SELECT 7 / 2                                           ; double        ; [3.5]
          SELECT -7 DIV 2                                        ; long          ; [-3]
          SELECT CAST(2.0 / 3 AS STRING)                         ; string        ; ['0.666667']
          SELECT CAST(-2.7 AS INT)                               ; int           ; [-2]
          SELECT 'a\\d' "b" || 1                                 ; string        ; ['adb1']
          SELECT concat('a', NULL)                               ; string        ; [null]
          SELECT substring('abc', -5, 3)                         ; string        ; ['a']
          SELECT dayofweek('2024-02-25')                         ; int           ; [1]
          SELECT id FROM base ORDER BY data                      ; long          ; [2] [1] [3]
          SELECT id FROM base ORDER BY data DESC                 ; long          ; [3] [1] [2]
          SELECT id FROM base ANTI JOIN (SELECT 'a' data) USING (data) ORDER BY 1 ; long ; [2] [3]
          SELECT id FROM base WHERE id <> 1 AND 2 / (id - 1) > 1 ; long          ; [2]
          SELECT count(*) AS id FROM base GROUP BY id HAVING id = 3 ; long       ; [1]
          WITH base AS (SELECT max(id) hash FROM base) SELECT hash FROM base ; long ; [3]
          SELECT current_date = to_date(now())                   ; boolean       ; [true]
          """)
  void givesSparksMeaning(String text, String type, String expected) {
    assertThat(String.join(" ", sql.rows(createView(text, type)))).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '~',
      textBlock =
          """
          SELECT id FROM base LATERAL VIEW explode(array(1)) e ; LATERAL VIEW at line 1, column 21
          SELECT xxhash64(id) FROM base                   ; The function XXHASH64 with the types (BIGINT) at line 1, column 8
          SELECT id FROM base WHERE data NOT RLIKE 'a'    ; The operator RLIKE at line 1, column 32
          SELECT id FROM base WHERE data = 1              ; A comparison with the types (STRING, INT) at line 1, column 32
          SELECT id + 1F FROM base                        ; The operator + with the types (BIGINT, FLOAT) at line 1, column 11
          SELECT length('a''b')                           ; A doubled quote in a string at line 1, column 17
          SELECT max(id) FROM base GROUP BY ROLLUP (data) ; ROLLUP at line 1, column 35
          SELECT id FROM base VERSION AS OF 1             ; AS OF at line 1, column 29
          SELECT id FROM base b (x, y)                    ; The syntax of "(" at line 1, column 23
          SELECT missing FROM base                        ; The name missing, which matches no column, at line 1, column 8
          SELECT snapshot_id FROM db.base.snapshots       ; The metadata table snapshots at line 1, column 25
          """)
  void refusesByConstructAndPosition(String text, String expected) {
    sql.refused(createView(text, "long"), expected + " of its Spark SQL has no exact translation");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '~',
      textBlock =
          """
          1 / (id - 1) > 0                     ; division by zero
          id + 9223372036854775807 > 0         ; Overflow
          CAST(id * 2147483647 AS INT) > 0     ; overflows
          CAST(data AS INT) > 0                ; plain format
          """)
  void raisesAnErrorWhereAnsiModeMatters(String condition, String expected) {
    sql.refused(createView("SELECT id FROM base WHERE " + condition, "long"), expected);
  }

  @Test
  void checksTheQueryAgainstTheSchema() {
    String text = "SELECT * FROM base WHERE id = 1";
    assertThat(sql.rows(createView(text, Map.of("spark.query-column-names", "ID"), "long")))
        .containsExactly("[1]");
    sql.refused(
        createView(text, Map.of("spark.query-column-names", "id,old"), "long", "string"),
        "column 2 of its query was old, and is now data");
    sql.refused(createView(text, "int", "string"), "the type long, and its schema has int");
    sql.refused(
        createView(text, "long", "string", "int"), "its query has 2 columns, and its schema 3");
  }

  @Test
  void readsOtherViewsAndSkipsFiles() {
    String inner = createView("SELECT id, upper(data) FROM base WHERE id > 1", "long", "string");
    String outer =
        createView(
            inner + " WHERE column_0 < 3", Map.of("spark.query-column-names", "column_0"), "long");
    assertThat(sql.rows(outer)).containsExactly("[2]");
    assertThat(sql.filesRead(outer)).isEqualTo(1);
    sql.refused(createView("SELECT 1L FROM view_" + (viewCount + 1), "long"), "refer to itself");
  }

  @Test
  void boundsDeepAndRepetitiveText() {
    sql.refused(
        createView("SELECT " + "abs(".repeat(5000) + "1" + ")".repeat(5000), "int"),
        "Nesting past the limit of 200 levels");
    assertThat(
            sql.rows(
                createView(
                    "SELECT "
                        + "substring(".repeat(12)
                        + "data"
                        + ", 1, 1)".repeat(12)
                        + " FROM base WHERE id = 1",
                    "string")))
        .containsExactly("['a']");
    String doubling =
        IntStream.range(0, 40)
            .mapToObj(index -> ", a%d + a%d AS a%d".formatted(index, index, index + 1))
            .collect(Collectors.joining());
    sql.refused(createView("SELECT 1 AS a0" + doubling, "int"), "longer than the limit");
  }
}
