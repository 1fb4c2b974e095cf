package dev.tarn.sql.googlesql.syntax;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static dev.tarn.error.ErrorCode.UNSUPPORTED;

import com.google.errorprone.annotations.FormatMethod;
import dev.tarn.error.TarnException;
import dev.tarn.error.TarnException.Position;
import java.util.Locale;

/** The text of a statement, which gives errors their line and column. */
public record SourceText(String text) {
  public Position findPosition(int offset) {
    int end = Math.min(offset, text.length());
    int line = 1;
    int lineStart = 0;
    for (int index = 0; index < end; index++) {
      if (text.charAt(index) == '\n'
          || (text.charAt(index) == '\r' && !text.startsWith("\n", index + 1))) {
        line++;
        lineStart = index + 1;
      }
    }
    return new Position(line, text.codePointCount(lineStart, end) + 1);
  }

  /**
   * An error in the query. Its message is the formatted text, then the position of {@code offset}.
   */
  @FormatMethod
  public TarnException createError(int offset, String format, Object... arguments) {
    Position position = findPosition(offset);
    return new TarnException(
            INVALID_INPUT, "%s %s.", String.format(Locale.ROOT, format, arguments), position)
        .withPosition(position);
  }

  /** The rejection of valid GoogleSQL that has no exact translation. */
  public TarnException createUnsupportedError(int offset, String construct) {
    Position position = findPosition(offset);
    return new TarnException(
            UNSUPPORTED, "%s %s is not supported in Tarn's GoogleSQL.", construct, position)
        .withPosition(position);
  }
}
