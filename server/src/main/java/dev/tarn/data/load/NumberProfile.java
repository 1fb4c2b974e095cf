package dev.tarn.data.load;

import java.math.BigDecimal;
import java.util.Optional;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** The range of a column's values in one notation. */
final class NumberProfile {
  private static final int MAX_PRECISION = 38;
  private static final int LONG_DIGITS = 18;

  /** More fraction digits than this come from floating point, if a double holds them. */
  private static final int MAX_FIXED_SCALE = 9;

  /** Whether every value is a number. */
  boolean isValid = true;

  private final NumberNotation notation;
  private int maxIntegerDigits;
  private int maxScale;
  private boolean fitsLong = true;
  private boolean fitsDouble = true;
  private boolean hasNonFinite;

  NumberProfile(NumberNotation notation) {
    this.notation = notation;
  }

  /** Returns whether the value is short and simple. If not, it must go to {@link #addNumber}. */
  boolean tryAddSimple(byte[] bytes, int start, int end) {
    int integerDigits = notation.countIntegerDigits(bytes, start, end);
    int scale =
        integerDigits == NumberNotation.NOT_SIMPLE
            ? 0
            : NumberNotation.countScale(bytes, start, end, integerDigits);
    if (integerDigits == NumberNotation.NOT_SIMPLE
        || integerDigits + scale > (fitsDouble ? NumberNotation.DOUBLE_DIGITS : LONG_DIGITS)) {
      return false;
    }
    maxIntegerDigits = Math.max(maxIntegerDigits, integerDigits);
    maxScale = Math.max(maxScale, scale);
    return true;
  }

  /** A null {@code number} means that {@code text} is not a finite number. */
  void addNumber(String text, @Nullable BigDecimal number) {
    if (number == null) {
      hasNonFinite = true;
      isValid &= NumberNotation.isNonFinite(text);
      return;
    }
    maxIntegerDigits = Math.max(maxIntegerDigits, number.precision() - number.scale());
    maxScale = Math.max(maxScale, number.scale());
    fitsLong = fitsLong && number.toBigInteger().bitLength() < Long.SIZE;
    fitsDouble = fitsDouble && NumberNotation.isExactDouble(number);
  }

  /** The type that holds every value exactly, if there is one. */
  Optional<Type> findType() {
    int precision = maxIntegerDigits + maxScale;
    boolean fitsDecimal = !hasNonFinite && precision <= MAX_PRECISION;
    if (!isValid || !(fitsDecimal || fitsDouble) || maxIntegerDigits + maxScale == 0) {
      return Optional.empty();
    }
    if (fitsDouble && (!fitsDecimal || maxScale > MAX_FIXED_SCALE)) {
      return Optional.of(Types.DoubleType.get());
    }
    return Optional.of(
        maxScale == 0 && fitsLong
            ? Types.LongType.get()
            : Types.DecimalType.of(
                precision <= LONG_DIGITS ? LONG_DIGITS : MAX_PRECISION, maxScale));
  }
}
