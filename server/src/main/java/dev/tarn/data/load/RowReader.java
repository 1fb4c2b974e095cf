package dev.tarn.data.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;

/** Reads the rows of one text file. The current row's values are in the fields, by column index. */
abstract sealed class RowReader implements Closeable permits CsvReader, JsonReader {
  static final int ABSENT = -1;
  static final int NULL = -2;
  static final int JSON = -3;

  final UploadedFile file;

  /** For each column the offset of its UTF-8 text in {@link #bytes}, or one of the constants. */
  int[] starts;

  int[] ends;
  JsonNode[] nodes;
  byte[] bytes = {};
  long line;

  RowReader(UploadedFile file, int columnCount) {
    this.file = file;
    this.starts = new int[columnCount];
    this.ends = new int[columnCount];
    this.nodes = new JsonNode[columnCount];
    Arrays.fill(starts, ABSENT);
  }

  /** Returns false at the end of the file. */
  abstract boolean readRow() throws IOException;

  final int getStart(int column) {
    return column < starts.length ? starts[column] : ABSENT;
  }

  final String getText(int column) {
    return new String(bytes, starts[column], ends[column] - starts[column], UTF_8);
  }

  final String formatLocation() {
    return file.formatLocation(line);
  }
}
