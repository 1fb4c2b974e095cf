package dev.tarn.data.load;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.EvictingQueue;
import java.io.IOException;
import java.util.List;
import java.util.Queue;
import java.util.regex.Pattern;

/** Reads the data rows of a CSV file, or of PostgreSQL's text format. */
final class CsvReader extends RowReader {
  private static final Pattern TOTAL =
      Pattern.compile("(?i)\\s*((grand )?totals?|sum|summe|gesamt)\\s*:?\\s*");

  private final ReadOptions options;
  private final CsvLayout layout;
  private final CsvScanner scanner;
  private final List<String> columnNames;
  private final int[] columnByField;
  private final long endLine;
  private long rowCount;
  private long firstTotalLine;

  /** {@code columnByField} has the index in {@code columnNames} for each field of a row. */
  CsvReader(
      UploadedFile file,
      ReadOptions options,
      CsvLayout layout,
      List<String> columnNames,
      int[] columnByField)
      throws IOException {
    super(file, columnNames.size());
    this.options = options;
    this.layout = layout;
    this.columnNames = columnNames;
    this.columnByField = columnByField;
    this.endLine = findFooterLine();
    this.scanner = new CsvScanner(file, options, layout.delimiter());
  }

  private long findFooterLine() throws IOException {
    int count = requireNonNullElse(options.footerRowCount, 0);
    if (count == 0) {
      return Long.MAX_VALUE;
    }
    Queue<Long> lastLines = EvictingQueue.create(count);
    try (CsvScanner all = new CsvScanner(file, options, layout.delimiter())) {
      while (all.readRecord()) {
        if (!all.isBlankFrom(0)) {
          lastLines.add(all.line);
        }
      }
    }
    return requireNonNullElse(lastLines.peek(), Long.MAX_VALUE);
  }

  @Override
  boolean readRow() throws IOException {
    while (scanner.readRecord() && scanner.line < endLine) {
      if (scanner.line - (layout.hasHeader() ? 1 : 0) >= layout.firstLine() && !isEmptyRow()) {
        line = scanner.line;
        rowCount++;
        checkFieldCount();
        copyFields();
        if (options.isSniffing && firstTotalLine == 0 && isTotalRow()) {
          firstTotalLine = line;
        }
        return true;
      }
    }
    if (rowCount > 1 && firstTotalLine == line && options.footerRowCount == null) {
      throw new LoadException(
          formatLocation(),
          "the last row looks like a total. Give --footer-rows 1 to skip it, or --footer-rows 0 to load it.");
    }
    return false;
  }

  private boolean isEmptyRow() {
    return options.isSniffing
        ? scanner.isBlankFrom(0)
        : !options.isPostgres()
            && scanner.fieldCount == 1
            && scanner.starts[0] == scanner.ends[0]
            && !scanner.isQuoted[0];
  }

  private boolean isTotalRow() {
    int field = 0;
    while (field + 1 < scanner.fieldCount && scanner.starts[field] == scanner.ends[field]) {
      field++;
    }
    int initial = scanner.bytes[scanner.starts[field]] | 0x20;
    return (initial == 't' || initial == 's' || initial == 'g')
        && scanner.ends[field] - scanner.starts[field] <= 14
        && TOTAL.matcher(scanner.getText(field)).matches();
  }

  private void checkFieldCount() {
    int expected = columnByField.length;
    if (scanner.fieldCount < expected && !options.tolerates(ReadOptions.Tolerance.MISSING_FIELDS)) {
      int column = columnByField[scanner.fieldCount];
      throw createFieldCountError(
          column == ColumnIndex.IGNORED
              ? String.valueOf(scanner.fieldCount + 1)
              : columnNames.get(column),
          "To fill such rows with nulls, give --allow-missing-fields. To skip rows at the end, give --footer-rows.");
    }
    // With a header, surplus fields mean an unquoted delimiter, which has shifted the values.
    boolean isTolerated =
        !options.isSniffing && options.tolerates(ReadOptions.Tolerance.UNKNOWN_FIELDS);
    if (scanner.fieldCount > expected
        && !isTolerated
        && !(options.isSniffing
            && scanner.fieldCount <= layout.fieldCount()
            && scanner.isBlankFrom(expected))) {
      throw createFieldCountError(
          String.valueOf(expected + 1),
          "Quote values that contain the delimiter. If the header is further down, give --skip-rows.");
    }
  }

  private LoadException createFieldCountError(String column, String remedy) {
    return new LoadException(
        formatLocation() + ", column " + column,
        "the row has %d field%s, and needs %d."
                .formatted(
                    scanner.fieldCount, scanner.fieldCount == 1 ? "" : "s", columnByField.length)
            + options.formatRemedy(remedy));
  }

  private void copyFields() {
    bytes = scanner.bytes;
    for (int field = 0; field < columnByField.length; field++) {
      int column = columnByField[field];
      if (column == ColumnIndex.IGNORED) {
        continue;
      }
      if (field >= scanner.fieldCount) {
        starts[column] = NULL;
        continue;
      }
      if (layout.isPadded()
          && field > 0
          && !scanner.isQuoted[field]
          && scanner.starts[field] < scanner.ends[field]
          && bytes[scanner.starts[field]] == ' ') {
        scanner.starts[field]++;
      }
      scanner.isQuoted[field] &= !layout.isAllQuoted();
      starts[column] = scanner.isNull(field) ? NULL : scanner.starts[field];
      ends[column] = scanner.ends[field];
    }
  }

  @Override
  public void close() throws IOException {
    scanner.close();
  }
}
