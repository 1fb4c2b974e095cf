package dev.tarn.sql.googlesql.function;

import dev.tarn.sql.googlesql.type.AnalysisException;
import dev.tarn.sql.googlesql.type.DataType.Decimal;
import dev.tarn.sql.googlesql.type.Fragment;
import dev.tarn.sql.googlesql.type.Value;
import java.util.List;

/**
 * NUMERIC's arithmetic on the narrowest decimals that cannot overflow. A result has at most 29
 * integer digits, and is rounded half away from zero to 9 fractional ones. A BIGNUMERIC has at most
 * 38 digits.
 */
final class DecimalArithmetic {
  private static final int MAX_PRECISION = 38;
  private static final int MAX_INTEGER_DIGITS = 29;
  private static final int MAX_SCALE = 9;
  private static final int MAX_LONG_PRECISION = 18;

  private DecimalArithmetic() {}

  /** {@code operator} is plus or minus. */
  static Value addDecimals(String operator, Value left, Value right) {
    Decimal first = (Decimal) left.type();
    Decimal second = (Decimal) right.type();
    Decimal type =
        limitDigits(
            Math.max(first.countIntegerDigits(), second.countIntegerDigits()) + 1,
            Math.max(first.scale(), second.scale()),
            List.of(first, second));
    return new Value(
        Fragment.format(
            "CAST(CAST({} AS {}) {} CAST({} AS {}) AS {})",
            left,
            type,
            operator,
            right,
            type,
            type),
        type);
  }

  static Value multiplyDecimals(Value left, Value right, CallContext context) {
    Decimal first = (Decimal) left.type();
    Decimal second = (Decimal) right.type();
    int precision = first.precision() + second.precision();
    int scale = first.scale() + second.scale();
    boolean isBig = first.isBig() || second.isBig();
    if (isBig && scale > MAX_PRECISION) {
      throw AnalysisException.createUnsupported(
          "A product with more than %d fractional digits", MAX_PRECISION);
    }
    Decimal type =
        limitDigits(
            precision - scale, isBig ? scale : Math.min(scale, MAX_SCALE), List.of(first, second));
    if (!isBig && scale > MAX_SCALE && precision > MAX_PRECISION) {
      return new Value(
          context.expandMacro("multiply", widenValue(left), widenValue(right)), Decimal.NUMERIC);
    }
    // The engine multiplies in 64 bits, and fails on overflow, unless a factor is wider.
    Decimal factorType =
        new Decimal(
            precision > MAX_LONG_PRECISION
                ? Math.max(first.precision(), MAX_LONG_PRECISION + 1)
                : first.precision(),
            first.scale());
    return new Value(
        Fragment.format("CAST(CAST({} AS {}) * {} AS {})", left, factorType, right, type), type);
  }

  static Value sumDecimals(Value value, CallContext context) {
    Decimal input = (Decimal) value.type();
    Decimal type = limitDigits(MAX_PRECISION, input.scale(), List.of(input));
    return new Value(
        Fragment.format(
            "CAST({} AS {})", context.clauses().applyClauses("sum", List.of(value.sql())), type),
        type);
  }

  static Value averageDecimals(Value value, CallContext context) {
    if (((Decimal) value.type()).isBig()) {
      throw AnalysisException.createUnsupported("AVG of a BIGNUMERIC");
    }
    Fragment count = context.clauses().applyClauses("count", List.of(value.sql()));
    return new Value(
        context.expandMacro(
            "divide",
            widenValue(sumDecimals(value, context)),
            Fragment.format("CAST({} AS {})", count, Decimal.NUMERIC)),
        Decimal.NUMERIC);
  }

  private static Fragment widenValue(Value value) {
    return Fragment.format("CAST({} AS {})", value, Decimal.NUMERIC);
  }

  private static Decimal limitDigits(int integerDigits, int scale, List<Decimal> operands) {
    return new Decimal(
        operands.stream().anyMatch(Decimal::isBig)
            ? MAX_PRECISION
            : Math.min(integerDigits, MAX_INTEGER_DIGITS) + scale,
        scale);
  }
}
