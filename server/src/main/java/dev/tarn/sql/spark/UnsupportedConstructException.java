package dev.tarn.sql.spark;

import dev.tarn.sql.googlesql.type.AnalysisException;
import java.util.function.Supplier;

/** A construct that has no exact translation, and its offset in the view's SQL. */
final class UnsupportedConstructException extends RuntimeException {
  private final int offset;

  UnsupportedConstructException(int offset, String construct) {
    super(construct, null, false, false);
    this.offset = offset;
  }

  /** Runs {@code translation}, and refuses at {@code offset} what it cannot translate. */
  static <T> T locateErrors(int offset, Supplier<T> translation) {
    try {
      return translation.get();
    } catch (AnalysisException e) {
      throw new UnsupportedConstructException(offset, String.valueOf(e.getMessage()));
    }
  }

  int getOffset() {
    return offset;
  }
}
