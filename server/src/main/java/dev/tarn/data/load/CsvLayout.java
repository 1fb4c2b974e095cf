package dev.tarn.data.load;

import java.util.List;

/**
 * Where the table is in one CSV file, and how its fields are written.
 *
 * @param firstLine the line of the header, or without one of the first data row
 * @param names the fields' column names, or empty for the load's columns in order
 * @param fieldCount the usual number of fields in a row, with empty trailing ones
 * @param isPadded whether a space follows each delimiter
 * @param isAllQuoted whether every field is quoted, so that {@code ""} is the only way to write
 *     null
 */
record CsvLayout(
    String delimiter,
    long firstLine,
    boolean hasHeader,
    List<String> names,
    int fieldCount,
    boolean isPadded,
    boolean isAllQuoted) {
  /** The layout of a part of the file that starts after the header. */
  CsvLayout withoutHeader() {
    return new CsvLayout(delimiter, 1, false, names, fieldCount, isPadded, isAllQuoted);
  }
}
