package dev.tarn.data.load;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.apache.iceberg.Schema;
import org.junit.jupiter.api.Test;

class CsvLayoutTest extends StagingTestBase {
  private static final List<String> TEXTS =
      List.of(
          "Zoë Müller",
          "a, b",
          "x; y",
          "say \"hi\"",
          "two\nlines",
          "tab\there",
          "#hash",
          "a|b",
          "漢字",
          "back\\slash",
          "plain");
  private static final String TYPES =
      "id long; name string; zip string; amount decimal(18, 2); day date; active boolean";

  /** One way to save a table, drawn at random. */
  private static final class Style {
    final Random random;
    final String delimiter;
    final String lineEnd;
    final boolean hasDecimalComma;
    final boolean quotesAll;
    final boolean isPadded;
    final String trailer;
    final DateTimeFormatter dates;

    Style(Random random) {
      this.random = random;
      delimiter = pickOne(",", ";", "\t", "|");
      lineEnd = pickOne("\n", "\r\n", "\r", "");
      hasDecimalComma = !delimiter.equals(",") && random.nextBoolean();
      quotesAll = random.nextInt(4) == 0;
      trailer = random.nextInt(4) == 0 ? delimiter : "";
      isPadded = !quotesAll && trailer.isEmpty() && random.nextInt(4) == 0;
      dates =
          DateTimeFormatter.ofPattern(
              pickOne("uuuu-MM-dd", "dd.MM.uuuu", "M/d/uuuu", "d MMM uuuu"), Locale.ENGLISH);
    }

    String pickOne(String... choices) {
      return choices[random.nextInt(choices.length)];
    }

    String endLine() {
      return lineEnd.isEmpty() ? pickOne("\n", "\r\n") : lineEnd;
    }

    String formatRow(List<String> cells) {
      return cells.stream()
              .map(cell ->
                  quotesAll || CharMatcher.anyOf(delimiter + "\"\n").matchesAnyOf(cell)
                      ? '"' + cell.replace("\"", "\"\"") + '"'
                      : cell)
              .collect(joining(isPadded ? delimiter + " " : delimiter))
          + trailer
          + endLine();
    }

    byte[] encodeText(String text) throws IOException {
      byte[] bytes =
          switch (random.nextInt(4)) {
            case 0 -> ("\ufeff" + text).getBytes(UTF_8);
            case 1 -> ("\ufeff" + text).getBytes(StandardCharsets.UTF_16LE);
            default -> text.getBytes(UTF_8);
          };
      return random.nextInt(4) == 0 ? compressBytes(bytes) : bytes;
    }
  }

  private static byte[] compressBytes(byte[] bytes) throws IOException {
    ByteArrayOutputStream compressed = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(compressed)) {
      out.write(bytes);
    }
    return compressed.toByteArray();
  }

  @Test
  void readsATableHoweverItWasSaved() throws IOException {
    for (int seed = 0; seed < Integer.getInteger("tarn.test.seeds", 120); seed++) {
      Random random = new Random(seed);
      Style style = new Style(random);
      String empty = style.pickOne("", "  ", style.delimiter.repeat(5));
      StringBuilder text =
          new StringBuilder(
              style.pickOne(
                  "",
                  "",
                  "Orders, first quarter" + style.endLine() + empty + style.endLine(),
                  "Orders" + style.delimiter.repeat(5) + style.endLine(),
                  "sep=" + style.delimiter + style.endLine(),
                  "Exported"
                      + style.delimiter
                      + "2024-05-01"
                      + style.endLine()
                      + "By"
                      + style.delimiter
                      + "Ann"
                      + style.endLine()));
      boolean isUpperCase = random.nextBoolean();
      text.append(
          style.formatRow(
              Stream.of("id", "name", "zip", "amount", "day", "active")
                  .map(name -> isUpperCase ? Ascii.toUpperCase(name) : name)
                  .toList()));
      List<String> expected = new ArrayList<>();
      for (int row = 0, rowCount = random.nextInt(1, 8); row < rowCount; row++) {
        String id = Long.toString(random.nextLong());
        String name =
            row > 0 && random.nextInt(5) == 0 ? "" : TEXTS.get(random.nextInt(TEXTS.size()));
        String zip = "%05d".formatted(random.nextInt(row == 0 ? 10_000 : 100_000));
        String amount = BigDecimal.valueOf(random.nextInt(), 2).toPlainString();
        LocalDate day =
            LocalDate.of(2024, random.nextInt(1, 13), random.nextInt(row == 0 ? 13 : 1, 29));
        String active = Boolean.toString(random.nextBoolean());
        expected.add(
            String.join(
                "|", id, name.isEmpty() ? "NULL" : name, zip, amount, day.toString(), active));
        text.append(
            style.formatRow(
                List.of(
                    id,
                    name,
                    zip,
                    style.hasDecimalComma ? amount.replace('.', ',') : amount,
                    style.dates.format(day),
                    isUpperCase ? Ascii.toUpperCase(active) : active)));
        text.append(random.nextInt(5) == 0 ? empty + style.endLine() : "");
      }
      byte[] file =
          style.encodeText(
              random.nextBoolean()
                  ? text.toString()
                  : CharMatcher.anyOf("\r\n").trimTrailingFrom(text));
      Schema table = seed % 2 == 0 ? null : createSchema(TYPES.replace(", ", ",").split("; "));
      try {
        Staged staged = stageFiles(ReadOptions.createSniffing(), table, file);
        assertThat(staged.rows()).isEqualTo(expected);
        assertThat(staged.types()).isEqualToIgnoringCase(TYPES);
      } catch (LoadException | AssertionError e) {
        throw new AssertionError("Seed " + seed + ": " + e.getMessage() + "\n" + text, e);
      }
    }
  }

  @Test
  void readsRecordsAcrossBufferBoundaries() {
    Random random = new Random(1);
    StringBuilder text = new StringBuilder();
    List<String> expected = new ArrayList<>();
    for (int row = 0; row < 100_000; row++) {
      String value = row == 50_000 ? "é\"\n".repeat(700_000) : "\"é\r\n".repeat(random.nextInt(4));
      text.append(row).append("::\"").append(value.replace("\"", "\"\"")).append("\"\r\n");
      expected.add(row + "|" + value);
    }
    assertThat(
            stageText(
                    text.toString(),
                    ReadOptions.createExplicit(LoadFormat.CSV).withDelimiter("::"),
                    createSchema("id long", "v string"))
                .rows()
                .equals(expected))
        .isTrue();
  }

  @Test
  void readsALargeFileInPartsAsInOnePass() {
    // With line ends in nearly every value, a cut falls inside quotes.
    for (String value : List.of("x".repeat(1000), "7,y\n".repeat(250))) {
      String text =
          "id,v\n"
              + IntStream.range(0, 20_000)
                  .mapToObj(id -> id + ",\"" + value + "\"\n")
                  .collect(joining());
      assertThat(
              stageText(text)
                  .rows()
                  .equals(IntStream.range(0, 20_000).mapToObj(id -> id + "|" + value).toList()))
          .isTrue();
      assertRefused(
          text + "x,y\n",
          ReadOptions.createSniffing(),
          createSchema("id long", "v string"),
          "line " + (text.lines().count() + 1) + ", column id");
    }
  }

  @Test
  void namesTheCauseOfARefusal() throws IOException {
    assertRefused("", "f1: it is empty");
    assertRefused("a,b\n1,2\n3\n", "line 3, column b", "--allow-missing-fields");
    assertRefused("a,b\n1,2\n3,4,5\n", "line 3, column 3", "3 fields");
    assertRefused("a,b\n1,2\n3,4,\n", "line 3, column 3");
    assertRefused("name\nLee, Ann\nRay, Bob\n", "line 2, column 2");
    assertRefused("a,b\n1,\"x\n2,y\n", "line 2, column 2", "not closed");
    assertRefused("a,b\n1,\"x \\\"y\\\"\"\n", "line 2, column 2", "--escape");
    assertRefused("1,Ann\n2,Bob\n", "line 1", "--no-header");
    assertRefused("a,A\n1,2\n", "line 1", "second time");
    assertRefused("item,n\nx,1\ny,2\nTotal,3\n", "line 4", "--footer-rows");
    assertRefused(
        "a,b\n1,\n",
        ReadOptions.createSniffing(),
        createSchema("a long", "b long!"),
        "line 2, column b",
        "required");
    assertRefused(
        "a,c\n1,2\n",
        ReadOptions.createSniffing(),
        createSchema("a long", "b long"),
        "line 1",
        "\"c\"",
        "--ignore-unknown-columns");
    assertRefused(
        "1,5;2,5\n",
        ReadOptions.createSniffing().withHeader(ReadOptions.Header.ABSENT),
        null,
        "--delimiter");
    assertRefused("PK\3\4rest", "spreadsheet");
    assertRefused("a\n" + "x".repeat(UploadedFile.MAX_ROW_BYTES + 10), "line 2", "16 MiB");
    byte[] latin = "a,b\n1,x\n2,Müller\n".getBytes(Charset.forName("windows-1252"));
    assertThatThrownBy(() -> stageFiles(ReadOptions.createSniffing(), null, latin))
        .hasMessageContainingAll("line 3", "not UTF-8", "--encoding");
    assertThat(
            stageFiles(
                    ReadOptions.createSniffing().withEncoding(Charset.forName("windows-1252")),
                    null,
                    latin)
                .rows())
        .endsWith("2|Müller");
    byte[] compressed = compressBytes("a\n1\n".repeat(100).getBytes(UTF_8));
    assertThatThrownBy(() ->
            stageFiles(
                ReadOptions.createSniffing(),
                null,
                Arrays.copyOf(compressed, compressed.length - 5)))
        .hasMessageContaining("truncated");
    byte[] large = compressBytes(("a\n" + ("x".repeat(1 << 20) + "\n").repeat(65)).getBytes(UTF_8));
    assertThatThrownBy(() -> stageFiles(ReadOptions.createSniffing(), null, large))
        .hasMessageContaining("past the limit of 64 MB");
  }

  @Test
  void followsTheOptions() {
    assertThat(
            stageText(
                    "item,n\nx,1\nTotal,1\n\n",
                    ReadOptions.createSniffing().withFooterRows(1),
                    null)
                .rows())
        .containsExactly("x|1");
    assertThat(
            stageText(
                    "a,b\n1\n",
                    ReadOptions.createSniffing()
                        .withTolerance(ReadOptions.Tolerance.MISSING_FIELDS),
                    null)
                .rows())
        .containsExactly("1|NULL");
    assertThat(
            stageText(
                    "a,b\n1,\"x \\\"y\\\"\"\n", ReadOptions.createSniffing().withEscape("\\"), null)
                .rows())
        .containsExactly("1|x \"y\"");
    assertThat(
            stageText(
                    "1,Ann\n",
                    ReadOptions.createSniffing().withHeader(ReadOptions.Header.ABSENT),
                    null)
                .types())
        .isEqualTo("column1 long; column2 string");
    assertThat(
            stageText(
                    "x,y\n\nland,2023\nDE,5\n",
                    ReadOptions.createSniffing()
                        .withSkippedRows(2)
                        .withHeader(ReadOptions.Header.PRESENT),
                    null)
                .types())
        .isEqualTo("land string; 2023 long");
    assertThat(stageText(",a\n0,5\" pipe\n1,\"\"\n2, x \n").rows())
        .containsExactly("0|5\" pipe", "1|", "2| x ");
    assertThat(
            stageText(
                    "Paid At,C\n1,2\n",
                    ReadOptions.createSniffing()
                        .withTolerance(ReadOptions.Tolerance.UNKNOWN_FIELDS),
                    createSchema("b long", "paid_at long"))
                .rows())
        .containsExactly("NULL|1");
    assertThat(
            stageFiles(
                    ReadOptions.createSniffing(),
                    null,
                    "a,b\n1,2\n".getBytes(UTF_8),
                    "B;c\n2,5;x\n".replace(',', '.').getBytes(UTF_8),
                    "{\"c\":\"y\"}".getBytes(UTF_8))
                .rows())
        .containsExactly("1|2.0|NULL", "NULL|2.5|x", "NULL|NULL|y");
  }

  @Test
  void guessesNothingInTheExplicitMode() {
    ReadOptions declared =
        ReadOptions.createExplicit(LoadFormat.CSV)
            .withSkippedRows(1)
            .withNullMarker("NA")
            .withColumns(
                List.of(
                    new ReadOptions.Column("n", "BIGINT", true),
                    new ReadOptions.Column("s", "VARCHAR", false)));
    Staged staged = stageText("x,y\n007,NA\n2,\"NA\"\n3,\n4,a;b\n", declared, null);
    assertThat(staged.types()).isEqualTo("n long; s string");
    assertThat(staged.rows()).containsExactly("7|NULL", "2|NA", "3|", "4|a;b");
    assertRefused("x\nNA,a\n", declared, null, "line 2, column n", "required");
    assertRefused(
        "31/01/2024\n",
        ReadOptions.createExplicit(LoadFormat.CSV),
        createSchema("d date"),
        "ISO 8601");
    assertRefused(
        "\"1,000\"\n",
        ReadOptions.createExplicit(LoadFormat.CSV),
        createSchema("n long"),
        "line 1, column n");
    assertThat(stageText("", declared, null).rows()).isEmpty();
  }

  @Test
  void readsPostgresFormats() {
    Schema schema = createSchema("s string", "b binary", "t timestamptz");
    ReadOptions text =
        ReadOptions.createExplicit(LoadFormat.POSTGRES_TEXT)
            .withSession(ReadOptions.Origin.POSTGRES_COPY, ZoneId.of("America/New_York"));
    assertThat(
            stageText(
                    "a\\tb\\n\\\\\\101\\x42\\\t\"\t\\\\x00ff\t2024-11-03 01:30:00\n\\\\N\t\\N\t\\N\n\\.\nignored\n",
                    text,
                    schema)
                .rows())
        .containsExactly("a\tb\n\\AB\t\"|\\x00\\xFF|2024-11-03 06:30:00+00", "\\N|NULL|NULL");
    assertRefused("\\xff\t\\N\t\\N\n", text, schema, "line 1, column 1", "UTF-8");
    ReadOptions csv =
        ReadOptions.createExplicit(LoadFormat.CSV)
            .withSession(ReadOptions.Origin.POSTGRES_COPY, ZoneOffset.UTC);
    assertThat(stageText("\n\"\"\na\"b,c\"d\n\"\\.\"\n\n", csv, createSchema("s string")).rows())
        .containsExactly("NULL", "", "ab,cd", "\\.", "NULL");
    assertThat(PostgresText.parseArray("{{a b,\"c\\\",\"},{NULL,\"NULL\"},{}}").toString())
        .isEqualTo("[[\"a b\",\"c\\\",\"],[null,\"NULL\"],[]]");
    for (String malformed : List.of("{a,}", "{a", "{a}}", "{a}b", "{\"a\"b}", "{,}")) {
      assertThatThrownBy(() -> PostgresText.parseArray(malformed))
          .isInstanceOf(InvalidValueException.class);
    }
  }
}
