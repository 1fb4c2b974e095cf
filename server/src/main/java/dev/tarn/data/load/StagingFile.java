package dev.tarn.data.load;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.tarn.engine.DuckSql;
import dev.tarn.engine.WorkerPool;
import dev.tarn.error.TarnException;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * Writes rows as the CSV that {@link #formatSelect} reads: text is always quoted, and null is
 * empty.
 */
final class StagingFile implements AutoCloseable {
  private static final int BUFFER_BYTES = 256 << 10;
  private static final int MIN_LINE_LIMIT = 2 << 20;

  /** What the engine must know of a finished file. */
  record Summary(long rowCount, int maxRowBytes, boolean hasLineBreaks) {}

  private final OutputStream out;
  private final LongConsumer byteCounter;
  private byte[] buffer = new byte[2 * BUFFER_BYTES];
  private int position;
  private int rowStart;
  private int maxRowBytes;
  private boolean hasLineBreaks;

  /** {@code byteCounter} gets the size of each write beforehand, and may throw. */
  StagingFile(OutputStream out, LongConsumer byteCounter, int columnCount) {
    this.out = out;
    this.byteCounter = byteCounter;
    // Without a header, the engine would skip a first row of one null.
    byte[] header =
        IntStream.range(0, columnCount)
            .mapToObj(index -> "c" + index)
            .collect(joining(","))
            .getBytes(UTF_8);
    appendBytes(header, 0, header.length);
    endRow();
  }

  static TarnException createSizeError(long maxBytes) {
    return new TarnException(
        INVALID_INPUT,
        "Cannot load the files: uncompressed, they are past the limit of %d MB (--query-disk). Split the load.",
        maxBytes >> 20);
  }

  private void reserveBytes(int count) {
    if (count > buffer.length - position) {
      buffer = Arrays.copyOf(buffer, position + count + BUFFER_BYTES);
    }
  }

  void appendByte(char value) {
    reserveBytes(1);
    buffer[position++] = (byte) value;
  }

  void appendBytes(byte[] bytes, int start, int end) {
    reserveBytes(end - start);
    System.arraycopy(bytes, start, buffer, position, end - start);
    position += end - start;
  }

  /** Appends a simple number with a decimal point, whichever separator it has. */
  void appendNumber(byte[] bytes, int start, int end, int scale) {
    appendBytes(bytes, start, end);
    if (scale > 0) {
      buffer[position - scale - 1] = '.';
    }
  }

  void appendText(byte[] bytes, int start, int end) {
    reserveBytes(2 * (end - start) + 2);
    byte[] target = buffer;
    int offset = position;
    target[offset++] = '"';
    for (int index = start; index < end; index++) {
      byte current = bytes[index];
      target[offset++] = current;
      if (current == '"') {
        target[offset++] = '"';
      } else if (current == '\n' || current == '\r') {
        hasLineBreaks = true;
      }
    }
    target[offset++] = '"';
    position = offset;
  }

  void endRow() {
    appendByte('\n');
    maxRowBytes = Math.max(maxRowBytes, position - rowStart);
    if (position >= BUFFER_BYTES) {
      flushBuffer();
    }
    rowStart = position;
  }

  private void flushBuffer() {
    byteCounter.accept(position);
    try {
      out.write(buffer, 0, position);
    } catch (IOException e) {
      throw WorkerPool.createDiskError(e);
    }
    position = 0;
  }

  Summary finishRows(long rowCount) {
    flushBuffer();
    return new Summary(rowCount, maxRowBytes, hasLineBreaks);
  }

  /** The query for the rows of the finished files {@code links}. */
  static String formatSelect(List<String> links, Schema schema, List<Summary> summaries) {
    StringJoiner types = new StringJoiner(", ", "{", "}");
    StringJoiner values = new StringJoiner(", ");
    for (int index = 0; index < schema.columns().size(); index++) {
      Types.NestedField column = schema.columns().get(index);
      Type type = column.type();
      String engineType = DuckSql.formatType(type);
      boolean isTyped =
          type.isPrimitiveType() && !DuckSql.isNeverStored(type) && !engineType.equals("GEOMETRY");
      types.add("c" + index + ": " + DuckSql.quoteLiteral(isTyped ? engineType : "VARCHAR"));
      String value =
          DuckSql.isNeverStored(type)
              ? "NULL"
              : type.isPrimitiveType()
                  ? "c" + index
                  : "c" + index + "::JSON::" + formatTextType(type);
      values.add(
          "(" + value + ")::" + engineType + " AS " + DuckSql.quoteIdentifier(column.name()));
    }
    int lineLimit =
        Math.max(
            MIN_LINE_LIMIT, summaries.stream().mapToInt(Summary::maxRowBytes).max().orElse(0) + 1);
    // The engine's threads guess where a row starts, and a value with line breaks can mislead them.
    boolean isParallel = summaries.stream().noneMatch(Summary::hasLineBreaks);
    return ("SELECT %s FROM read_csv(%s, auto_detect = false, header = true, delim = ',', quote = '\"', escape = '\"', new_line = '\\n',"
            + " allow_quoted_nulls = false, compression = 'none', hive_partitioning = false, max_line_size = %s, buffer_size = %s, parallel = %s, columns = %s)")
        .formatted(
            values,
            DuckSql.formatList(links.stream().map(DuckSql::quoteLiteral).toList()),
            lineLimit,
            4L * lineLimit,
            isParallel,
            types);
  }

  /**
   * {@code type} with text for its primitive leaves, because a cast from JSON keeps the escapes of
   * bytes.
   */
  private static String formatTextType(Type type) {
    return DuckSql.formatType(
        LoadTypes.replaceLeaves(
            type,
            leaf ->
                DuckSql.isNeverStored(leaf) || leaf.isVariantType()
                    ? leaf
                    : Types.StringType.get()));
  }

  @Override
  public void close() throws IOException {
    out.close();
  }
}
