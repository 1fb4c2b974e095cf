package dev.tarn.data.load;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.CharMatcher;
import dev.tarn.engine.DuckSql;
import dev.tarn.engine.EngineException;
import dev.tarn.engine.Sandbox;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the layout of a CSV file. The engine proposes the delimiter, and the first rows must
 * confirm it: with a title line or decimal commas, the engine takes a file with semicolons for one
 * with commas.
 */
final class CsvSniffer {
  private static final List<String> DELIMITERS = List.of(",", ";", "\t", "|");
  private static final int SAMPLE_ROWS = 100;
  private static final int SAMPLE_BYTES = 256 << 10;
  private static final int MAX_TITLE_ROWS = 20;

  /** A non-empty record. {@code cells} lacks its empty trailing fields. */
  private record SampleRow(
      long line,
      int fieldCount,
      List<String> cells,
      boolean followsEmptyRow,
      boolean isPadded,
      long leadingQuotedCount) {
    long countValues() {
      return cells.stream().filter(cell -> !cell.isEmpty()).count();
    }
  }

  /**
   * The file as one delimiter splits it. {@code rows} starts with the header or the first data row.
   */
  private record Candidate(
      String delimiter,
      List<SampleRow> titles,
      List<SampleRow> rows,
      @Nullable LoadException error) {
    /**
     * Ranks by the share, and then the number, of rows with as many fields as the first. It is 0
     * for a single column.
     */
    long computeScore() {
      int width = rows.isEmpty() ? 0 : rows.getFirst().fieldCount();
      long matchCount = rows.stream().filter(row -> row.fieldCount() == width).count();
      return width < 2 ? 0 : matchCount * SAMPLE_ROWS / rows.size() * SAMPLE_ROWS + matchCount;
    }
  }

  private final Sandbox sandbox;
  private final UploadedFile file;
  private final ReadOptions options;
  private final ColumnIndex columns;

  CsvSniffer(Sandbox sandbox, UploadedFile file, ReadOptions options, ColumnIndex columns) {
    this.sandbox = sandbox;
    this.file = file;
    this.options = options;
    this.columns = columns;
  }

  CsvLayout detectLayout(Consumer<String> notes) throws IOException {
    List<String> declared = options.columns.stream().map(ReadOptions.Column::name).toList();
    if (!options.isSniffing) {
      return createExplicitLayout(declared);
    }
    Candidate best = chooseCandidate();
    if (best.error() != null) {
      throw best.error();
    }
    if (best.rows().isEmpty()) {
      throw new LoadException(file.name(), "it is empty.");
    }
    SampleRow first = best.rows().getFirst();
    if (first.cells().stream().anyMatch(cell -> cell.indexOf(0) >= 0)) {
      throw UploadedFile.createEncodingError(file.formatLocation(first.line()), options);
    }
    if (options.header == null && !matchesColumns(first)) {
      checkHeader(first);
    }
    best.titles()
        .forEach(title ->
            notes.accept(
                "Skipped %s, above the header: %s"
                    .formatted(
                        file.formatLocation(title.line()),
                        LoadException.quoteValue(String.join(best.delimiter(), title.cells())))));
    boolean hasHeader = options.header != ReadOptions.Header.ABSENT;
    List<String> names =
        !declared.isEmpty()
            ? declared
            : hasHeader ? nameColumns(first.cells()) : generateNames(first.fieldCount());
    return new CsvLayout(
        best.delimiter(),
        first.line(),
        hasHeader,
        names,
        Math.max(
            first.fieldCount(),
            best.rows().stream().skip(1).mapToInt(SampleRow::fieldCount).min().orElse(0)),
        first.isPadded(),
        best.rows().stream().allMatch(row -> row.leadingQuotedCount() >= first.cells().size()));
  }

  private CsvLayout createExplicitLayout(List<String> declared) throws IOException {
    String delimiter =
        requireNonNullElse(
            options.delimiter, options.format == LoadFormat.POSTGRES_TEXT ? "\t" : ",");
    boolean hasHeader = options.header == ReadOptions.Header.PRESENT;
    try (CsvScanner scanner = new CsvScanner(file, options, delimiter)) {
      boolean hasRow = skipRows(scanner) && scanner.readRecord();
      List<String> names =
          !declared.isEmpty() || !hasRow
              ? declared
              : hasHeader ? nameColumns(readCells(scanner)) : generateNames(scanner.fieldCount);
      return new CsvLayout(
          delimiter,
          hasRow ? scanner.line : Long.MAX_VALUE,
          hasHeader,
          names,
          names.size(),
          false,
          false);
    }
  }

  private boolean skipRows(CsvScanner scanner) throws IOException {
    for (int index = 0; index < requireNonNullElse(options.skippedRowCount, 0); index++) {
      sandbox.checkRunning();
      if (!scanner.readRecord()) {
        return false;
      }
    }
    return true;
  }

  private List<String> generateNames(int count) {
    return columns.isOpen() ? nameColumns(Collections.nCopies(count, "")) : List.of();
  }

  private static List<String> nameColumns(List<String> cells) {
    return IntStream.range(0, cells.size())
        .mapToObj(index -> cells.get(index).isEmpty() ? "column" + (index + 1) : cells.get(index))
        .toList();
  }

  private Candidate chooseCandidate() throws IOException {
    if (options.delimiter != null) {
      return readCandidate(options.delimiter);
    }
    List<Candidate> candidates = new ArrayList<>();
    for (String delimiter :
        Stream.concat(sniffDelimiter().stream(), DELIMITERS.stream()).distinct().toList()) {
      candidates.add(readCandidate(delimiter));
    }
    candidates.sort(Comparator.comparingLong(Candidate::computeScore).reversed());
    long score = candidates.getFirst().computeScore();
    if (score > 0
        && score == candidates.get(1).computeScore()
        && options.header == ReadOptions.Header.ABSENT) {
      throw new LoadException(
          file.name(),
          "both %s and %s could be its delimiter. Give --delimiter."
              .formatted(
                  LoadException.quoteValue(candidates.get(0).delimiter()),
                  LoadException.quoteValue(candidates.get(1).delimiter())));
    }
    return candidates.getFirst();
  }

  private Optional<String> sniffDelimiter() throws IOException {
    String link = sandbox.createLinkName("sample.csv");
    try (InputStream in = file.openText(options.encoding)) {
      String sample = new String(in.readNBytes(SAMPLE_BYTES), UTF_8);
      Files.write(sandbox.resolvePath(link), sample.lines().limit(SAMPLE_ROWS).toList());
      return sandbox
          .queryJson(
              "SELECT to_json(Delimiter) FROM sniff_csv(%s, all_varchar = true, comment = '', ignore_errors = true)"
                  .formatted(DuckSql.quoteLiteral(link)))
          .stream()
          .map(JsonNode::asText)
          .filter(DELIMITERS::contains)
          .findFirst();
    } catch (EngineException _) {
      // The scanner names the line of whatever confused the engine.
      return Optional.empty();
    } finally {
      Files.deleteIfExists(sandbox.resolvePath(link));
    }
  }

  private Candidate readCandidate(String delimiter) throws IOException {
    List<SampleRow> rows = new ArrayList<>();
    LoadException error = null;
    try (CsvScanner scanner = new CsvScanner(file, options, delimiter)) {
      boolean followsEmptyRow = false;
      long byteCount = 0;
      for (boolean hasRow = skipRows(scanner);
          hasRow
              && rows.size() < SAMPLE_ROWS
              && (byteCount < SAMPLE_BYTES || rows.size() < 2)
              && scanner.readRecord(); ) {
        sandbox.checkRunning();
        if (!scanner.isBlankFrom(0)) {
          byteCount += scanner.ends[scanner.fieldCount - 1] - scanner.starts[0];
          rows.add(
              new SampleRow(
                  scanner.line,
                  scanner.fieldCount,
                  readCells(scanner),
                  followsEmptyRow,
                  scanner.fieldCount > 1
                      && IntStream.range(1, scanner.fieldCount)
                          .allMatch(
                              it -> scanner.isQuoted[it] || scanner.getText(it).startsWith(" "))
                      && IntStream.range(1, scanner.fieldCount)
                          .anyMatch(it -> !scanner.isQuoted[it]),
                  IntStream.range(0, scanner.fieldCount)
                      .takeWhile(it -> scanner.isQuoted[it])
                      .count()));
        }
        followsEmptyRow = scanner.isBlankFrom(0);
      }
    } catch (LoadException e) {
      error = e;
    }
    int titleCount =
        options.skippedRowCount != null || options.header == ReadOptions.Header.ABSENT
            ? 0
            : countTitleRows(rows);
    return new Candidate(
        delimiter, rows.subList(0, titleCount), rows.subList(titleCount, rows.size()), error);
  }

  private static List<String> readCells(CsvScanner scanner) {
    List<String> cells = new ArrayList<>();
    IntStream.range(0, scanner.fieldCount)
        .forEach(index -> cells.add(CharMatcher.whitespace().trimFrom(scanner.getText(index))));
    while (!cells.isEmpty() && cells.getLast().isEmpty()) {
      cells.removeLast();
    }
    return cells;
  }

  private boolean matchesColumns(SampleRow row) {
    return !columns.isOpen()
        && 2 * row.cells().stream().filter(cell -> columns.findColumn(cell).isPresent()).count()
            > row.countValues();
  }

  /**
   * A title row has fewer values than the table below it. It is at most half as wide, or an empty
   * row separates it from the table, or the row below has the names of the target's columns.
   */
  private int countTitleRows(List<SampleRow> rows) {
    int width = rows.stream().mapToInt(row -> row.cells().size()).max().orElse(0);
    int count = 0;
    for (int index = 1; index < Math.min(rows.size(), MAX_TITLE_ROWS + 1); index++) {
      SampleRow previous = rows.get(index - 1);
      SampleRow row = rows.get(index);
      if (previous.cells().size() == width
          || (matchesColumns(previous) && previous.countValues() > 1)) {
        break;
      }
      // Under a one-column header, a value with a delimiter in it must not pass for a wider header.
      boolean isNarrow =
          2 * previous.countValues() <= width
              && (previous.fieldCount() > 1
                  || width > 2
                  || previous.cells().getFirst().startsWith("sep="));
      boolean startsTable =
          2 * rows.stream().skip(index).filter(it -> it.fieldCount() >= width).count()
              > rows.size() - index;
      if (startsTable
          && (row.followsEmptyRow()
              || matchesColumns(row)
              || (isNarrow
                  && rows.stream()
                      .limit(index)
                      .skip(count)
                      .allMatch(it -> 2 * it.countValues() <= width)))) {
        count = index;
      }
    }
    return count;
  }

  private void checkHeader(SampleRow header) {
    for (String cell : header.cells()) {
      if (ValueProfile.isTypedValue(cell)) {
        throw new LoadException(
            file.formatLocation(header.line()),
            "looks like data, not like a column name. Give --header or --no-header, or --skip-rows for the rows above the header.",
            cell);
      }
    }
  }
}
