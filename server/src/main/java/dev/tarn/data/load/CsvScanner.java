package dev.tarn.data.load;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Utf8;
import dev.tarn.error.TarnException;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * Splits delimited text into records, without copying their fields. A record ends at LF, CRLF or CR
 * outside quotes. Its fields are valid until the next call of {@link #readRecord}.
 */
final class CsvScanner implements Closeable {
  private static final int NONE = Integer.MIN_VALUE;
  private static final int INCOMPLETE = -1;
  private static final int MAX_FIELDS = 100_000;

  byte[] bytes = new byte[256 << 10];
  int[] starts = new int[16];
  int[] ends = new int[16];

  /** Whether a field had quotes or escapes, and so is never the null marker. */
  boolean[] isQuoted = new boolean[16];

  int fieldCount;

  /** The line on which the record starts, from 1. */
  long line;

  private final UploadedFile file;
  private final ReadOptions options;
  private final InputStream in;
  private final byte[] delimiter;
  private final int quote;
  private final int escape;
  private final boolean isPostgresText;
  private final byte[] nullMarker;
  private final boolean[] isSpecial = new boolean[256];
  private int position;
  private int limit;
  private boolean isAtEnd;
  private long nextLine = 1;
  private int lineBreakCount;
  private boolean hasNonAscii;
  private boolean hasQuotes;

  CsvScanner(UploadedFile file, ReadOptions options, String delimiter) throws IOException {
    this.file = file;
    this.options = options;
    this.isPostgresText = options.format == LoadFormat.POSTGRES_TEXT;
    this.delimiter = delimiter.getBytes(UTF_8);
    this.quote =
        isPostgresText ? NONE : parseCharacter("quote", requireNonNullElse(options.quote, "\""));
    this.escape =
        isPostgresText
            ? '\\'
            : options.escape == null ? quote : parseCharacter("escape", options.escape);
    this.nullMarker =
        requireNonNullElse(options.nullMarker, isPostgresText ? "\\N" : "").getBytes(UTF_8);
    if (delimiter.isEmpty()
        || delimiter.chars().anyMatch(it -> it == '\n' || it == '\r' || it == quote)) {
      throw new TarnException(
          INVALID_INPUT, "The delimiter must not be empty, or contain a line end or the quote.");
    }
    Arrays.fill(isSpecial, 0x80, 256, true);
    IntStream.of('\n', '\r', this.delimiter[0], isPostgresText ? escape : quote)
        .filter(it -> it != NONE)
        .forEach(it -> isSpecial[it & 0xff] = true);
    this.in = file.openText(options.encoding);
  }

  private static int parseCharacter(String option, String text) {
    if (!text.matches("[\\p{ASCII}&&[^\r\n]]?")) {
      throw new TarnException(
          INVALID_INPUT, "The %s must be one ASCII character, or empty.", option);
    }
    return text.isEmpty() ? NONE : text.charAt(0);
  }

  /** Returns false at the end of the data. */
  boolean readRecord() throws IOException {
    line = nextLine;
    int end = position == limit ? INCOMPLETE : scanRecord();
    while (end == INCOMPLETE) {
      fillBuffer();
      if (position == limit) {
        return false;
      }
      end = scanRecord();
    }
    if (hasNonAscii && !Utf8.isWellFormed(bytes, position, end - position)) {
      throw UploadedFile.createEncodingError(file.formatLocation(line), options);
    }
    position = end;
    nextLine += lineBreakCount;
    if (fieldCount == 1 && options.isPostgres() && getText(0).equals("\\.")) {
      return false;
    }
    for (int index = 0; hasQuotes && index < fieldCount; index++) {
      if (isQuoted[index]) {
        decodeField(index);
      }
    }
    return true;
  }

  /** Keeps the incomplete record, and appends to it. A line feed follows the data as a sentinel. */
  private void fillBuffer() throws IOException {
    int length = limit - position;
    if (length > UploadedFile.MAX_ROW_BYTES) {
      throw file.createRowSizeError(line);
    }
    byte[] target =
        length > bytes.length / 2
            ? new byte[Math.min(2 * bytes.length, UploadedFile.MAX_ROW_BYTES + 3)]
            : bytes;
    System.arraycopy(bytes, position, target, 0, length);
    bytes = target;
    position = 0;
    limit = length + in.readNBytes(bytes, length, bytes.length - 1 - length);
    isAtEnd = limit < bytes.length - 1;
    bytes[limit] = '\n';
  }

  /** Finds the fields at {@link #position}, and returns the offset of the next record. */
  private int scanRecord() {
    byte[] data = bytes;
    boolean[] special = isSpecial;
    fieldCount = 0;
    lineBreakCount = 1;
    hasNonAscii = false;
    hasQuotes = false;
    isQuoted[0] = false;
    int start = position;
    for (int offset = start; ; ) {
      while (!special[data[offset] & 0xff]) {
        offset++;
      }
      byte current = data[offset];
      if (current == '\n' || current == '\r') {
        if (offset + 1 >= limit && !isAtEnd) {
          return INCOMPLETE;
        }
        addField(start, offset);
        return Math.min(limit, offset + (current == '\r' && data[offset + 1] == '\n' ? 2 : 1));
      }
      if (current == delimiter[0] && (delimiter.length == 1 || startsWithDelimiter(offset))) {
        addField(start, offset);
        offset += delimiter.length;
        start = offset;
      } else if (isPostgresText
          ? current == escape
          : current == quote && opensQuotes(start, offset)) {
        hasQuotes = true;
        isQuoted[fieldCount] = true;
        offset = isPostgresText ? skipEscape(offset) : skipQuotes(offset + 1);
        if (offset == INCOMPLETE) {
          return INCOMPLETE;
        }
      } else {
        hasNonAscii |= current < 0;
        offset++;
      }
    }
  }

  private boolean startsWithDelimiter(int offset) {
    return Arrays.equals(
        bytes, offset, Math.min(limit, offset + delimiter.length), delimiter, 0, delimiter.length);
  }

  /** Elsewhere a quote is data, as in {@code 5" pipe}, except to PostgreSQL. */
  private boolean opensQuotes(int start, int offset) {
    int first = offset;
    while (options.isSniffing && first > start && bytes[first - 1] == ' ') {
      first--;
    }
    return first == start || options.isPostgres();
  }

  private int skipEscape(int offset) {
    hasNonAscii |= bytes[offset + 1] < 0;
    lineBreakCount += bytes[offset + 1] == '\n' ? 1 : 0;
    return Math.min(limit, offset + 2);
  }

  /** Returns the offset after the closing quote. */
  private int skipQuotes(int from) {
    for (int offset = from; offset < limit; offset++) {
      byte current = bytes[offset];
      if (isEscaped(offset)) {
        offset++;
      } else if (current == quote) {
        return offset + 1;
      } else if (current == '\n' || (current == '\r' && bytes[offset + 1] != '\n')) {
        lineBreakCount++;
      }
      hasNonAscii |= current < 0;
    }
    if (isAtEnd) {
      throw new LoadException(
          formatFieldLocation(fieldCount),
          "its quote is not closed."
              + options.formatRemedy("If quotes are data, give --quote ''."));
    }
    return INCOMPLETE;
  }

  private boolean isEscaped(int offset) {
    return bytes[offset] == escape && (bytes[offset + 1] == quote || bytes[offset + 1] == escape);
  }

  private void addField(int start, int end) {
    starts[fieldCount] = start;
    ends[fieldCount++] = end;
    if (fieldCount == starts.length) {
      if (fieldCount > MAX_FIELDS) {
        throw new LoadException(
            file.formatLocation(line),
            "the row is past the limit of %d fields.".formatted(MAX_FIELDS));
      }
      starts = Arrays.copyOf(starts, 2 * fieldCount);
      ends = Arrays.copyOf(ends, 2 * fieldCount);
      isQuoted = Arrays.copyOf(isQuoted, 2 * fieldCount);
    }
    isQuoted[fieldCount] = false;
  }

  private void decodeField(int index) {
    if (!isPostgresText) {
      removeQuotes(index);
    } else if (matchesNullMarker(index)) {
      isQuoted[index] = false;
    } else {
      ends[index] = PostgresText.decodeEscapes(bytes, starts[index], ends[index]);
      if (!Utf8.isWellFormed(bytes, starts[index], ends[index] - starts[index])) {
        throw UploadedFile.createEncodingError(formatFieldLocation(index), options);
      }
    }
  }

  private void removeQuotes(int index) {
    int target = starts[index];
    boolean isInside = false;
    for (int offset = target; offset < ends[index]; offset++) {
      if (isInside && offset + 1 < ends[index] && isEscaped(offset)) {
        bytes[target++] = bytes[++offset];
      } else if (bytes[offset] == quote) {
        isInside = !isInside;
      } else if (isInside || options.isPostgres()) {
        bytes[target++] = bytes[offset];
      } else if (bytes[offset] != ' ') {
        throw new LoadException(
            formatFieldLocation(index),
            "text follows its closing quote. A quote inside quotes must be doubled."
                + options.formatRemedy("For other conventions, give --escape '\\' or --quote ''."));
      }
    }
    ends[index] = target;
  }

  private String formatFieldLocation(int index) {
    return file.formatLocation(line) + ", column " + (index + 1);
  }

  private boolean matchesNullMarker(int index) {
    return ends[index] - starts[index] == nullMarker.length
        && Arrays.equals(bytes, starts[index], ends[index], nullMarker, 0, nullMarker.length);
  }

  boolean isNull(int index) {
    return !isQuoted[index] && matchesNullMarker(index);
  }

  String getText(int index) {
    return new String(bytes, starts[index], ends[index] - starts[index], UTF_8);
  }

  /** Whether the fields from {@code index} on hold only spaces and tabs. */
  boolean isBlankFrom(int index) {
    for (int field = index; field < fieldCount; field++) {
      for (int offset = starts[field]; offset < ends[field]; offset++) {
        if (bytes[offset] != ' ' && bytes[offset] != '\t') {
          return false;
        }
      }
    }
    return true;
  }

  @Override
  public void close() throws IOException {
    in.close();
  }
}
