package dev.tarn.data.load;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;

import com.google.common.base.Ascii;
import dev.tarn.error.TarnException;
import org.jspecify.annotations.Nullable;

/**
 * A file cannot be loaded. The message can quote a value, so it is for the caller and not the log.
 */
public class LoadException extends TarnException {
  private final String redactedMessage;

  LoadException(String location, String reason) {
    this(location, reason, null);
  }

  LoadException(String location, String reason, @Nullable String value) {
    super(
        INVALID_INPUT,
        "Cannot load %s: %s%s",
        location,
        value == null ? "" : quoteValue(value) + " ",
        reason);
    this.redactedMessage =
        "Cannot load %s: %s%s".formatted(location, value == null ? "" : "the value ", reason);
  }

  static String quoteValue(String value) {
    return '"' + Ascii.truncate(value, 60, "...") + '"';
  }

  /** The message without the value, for a place that is stored. */
  public String getRedactedMessage() {
    return redactedMessage;
  }

  /** A value does not fit the type or notation that was chosen, perhaps from too few rows. */
  static final class Mismatch extends LoadException {
    Mismatch(String location, String reason, @Nullable String value) {
      super(location, reason, value);
    }
  }
}
