package dev.tarn.sql.googlesql.type;

import com.google.errorprone.annotations.FormatMethod;
import dev.tarn.error.TarnException;
import dev.tarn.sql.googlesql.syntax.SourceText;
import java.util.Locale;

/** An error in an expression. The analyzer, which knows its position, restates it for the user. */
public final class AnalysisException extends RuntimeException {
  private final boolean isUnsupported;

  private AnalysisException(String message, boolean isUnsupported) {
    super(message, null, false, false);
    this.isUnsupported = isUnsupported;
  }

  /** The expression is invalid in BigQuery too. */
  @FormatMethod
  public static AnalysisException createInvalid(String format, Object... arguments) {
    return new AnalysisException(String.format(Locale.ROOT, format, arguments), false);
  }

  /** The formatted text names a construct that has no exact translation. */
  @FormatMethod
  public static AnalysisException createUnsupported(String format, Object... arguments) {
    return new AnalysisException(String.format(Locale.ROOT, format, arguments), true);
  }

  public TarnException locateError(SourceText source, int offset) {
    String message = String.valueOf(getMessage());
    return isUnsupported
        ? source.createUnsupportedError(offset, message)
        : source.createError(offset, "%s", message);
  }
}
