package dev.tarn.data.load;

import org.jspecify.annotations.Nullable;

/** A value cannot be converted. The message continues a sentence that starts with the value. */
final class InvalidValueException extends RuntimeException {
  private final @Nullable String value;

  InvalidValueException(@Nullable String value, String reason) {
    super(reason, null, false, false);
    this.value = value;
  }

  LoadException atLocation(String location) {
    return new LoadException.Mismatch(location, String.valueOf(getMessage()), value);
  }
}
