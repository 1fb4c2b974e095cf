package dev.tarn.data.load;

import org.jspecify.annotations.Nullable;

/**
 * How the values of one column are written, and how strictly they are read.
 *
 * @param dateOrder null if a date must be unambiguous
 */
record ValueSyntax(
    ReadOptions options,
    TypeSource typeSource,
    NumberNotation notation,
    ReadOptions.@Nullable DateOrder dateOrder) {
  /** Where a column's type comes from. */
  enum TypeSource {
    /** From the values. One that would have led to another type does not fit. */
    INFERRED,
    /** From the table, for a file that may have been written without regard to it. */
    TABLE,
    /** From the caller, who thereby says that 007 is a number. */
    DECLARED
  }

  static ValueSyntax createCanonical(ReadOptions options) {
    return new ValueSyntax(options, TypeSource.DECLARED, NumberNotation.PLAIN, null);
  }

  boolean allowsRounding() {
    return typeSource != TypeSource.INFERRED && options.tolerates(ReadOptions.Tolerance.ROUNDING);
  }
}
