package dev.tarn.sql.stored;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;

import dev.tarn.error.TarnException;

/** A result does not fit the limit for stored results. */
final class ResultTooLargeException extends TarnException {
  ResultTooLargeException(long limitBytes) {
    super(
        INVALID_INPUT,
        "The result is past the limit of %d MiB, a tenth of --query-disk. Select fewer rows or columns, or stream them with tarn sql.",
        limitBytes >> 20);
  }
}
