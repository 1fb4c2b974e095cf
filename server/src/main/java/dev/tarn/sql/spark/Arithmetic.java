package dev.tarn.sql.spark;

import static dev.tarn.sql.googlesql.type.AnalysisException.createUnsupported;
import static dev.tarn.sql.spark.Term.DATE;
import static dev.tarn.sql.spark.Term.DOUBLE;
import static dev.tarn.sql.spark.Term.INT;
import static dev.tarn.sql.spark.Term.LONG;
import static dev.tarn.sql.spark.Term.MAX_PRECISION;
import static dev.tarn.sql.spark.Term.STRING;
import static dev.tarn.sql.spark.Term.expandTemplate;
import static dev.tarn.sql.spark.Term.formatGuard;

import dev.tarn.engine.DuckSql;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.DecimalType;

/** Spark's arithmetic, with its result types. An overflow and a division by zero raise an error. */
record Arithmetic(Casts casts) {
  private static final int MIN_ADJUSTED_SCALE = 6;
  private static final Map<String, String> FUNCTIONS =
      Map.of("+", "add", "-", "subtract", "*", "multiply");

  /** {@code operator} is one of {@code + - * / % DIV}. */
  Term applyOperator(String operator, Term first, Term second) {
    if (first.type().equals(DATE) && second.type().equals(INT) && operator.matches("[+-]")) {
      return expandTemplate(DATE, "$0 " + operator + " $1", first, second);
    }
    Term left =
        first.isNullType() ? Term.createNull(second.type()) : Casts.narrowLiteral(first, second);
    Term right =
        second.isNullType() ? Term.createNull(first.type()) : Casts.narrowLiteral(second, first);
    boolean isIntegral = left.isIntegral() && right.isIntegral();
    if (!left.isNumeric() || !right.isNumeric() || (!isIntegral && operator.matches("%|DIV"))) {
      throw Term.refuseTypes("The operator " + operator, List.of(first, second));
    }
    if (!isIntegral && !left.isFloating() && !right.isFloating()) {
      return applyToDecimals(operator, left, right);
    }
    List<Term> operands = casts.unifyTerms("The operator " + operator, List.of(left, right));
    Type type =
        operator.equals("/") ? DOUBLE : operator.equals("DIV") ? LONG : operands.getFirst().type();
    // Unlike the operators, the functions keep their overflow check in a comparison with a
    // constant.
    String template =
        switch (operator) {
          case "/", "%" -> guardDivisor("$0 " + operator + " $1", second);
          case "DIV" -> guardDivisor("$0 // $1", second);
          default -> FUNCTIONS.get(operator) + "($0, $1)";
        };
    return expandTemplate(
        type,
        template,
        operands.getFirst().castInEngine(type),
        operands.getLast().castInEngine(type));
  }

  private static String guardDivisor(String template, Term divisor) {
    return divisor.getLiteral() instanceof Number constant && constant.doubleValue() != 0
        ? template
        : formatGuard(
            "$1 = 0 AND $0 IS NOT NULL",
            "a division by zero is an error or NULL, depending on Spark's ANSI mode",
            template);
  }

  private static Term applyToDecimals(String operator, Term left, Term right) {
    DecimalType first = left.getDecimalType();
    DecimalType second = right.getDecimalType();
    int integerDigits = first.precision() - first.scale();
    if (operator.equals("/")) {
      int scale = Math.max(MIN_ADJUSTED_SCALE, first.scale() + second.precision() + 1);
      return divideDecimals(left, right, adjustType(integerDigits + second.scale() + scale, scale));
    }
    boolean isProduct = operator.equals("*");
    int scale =
        isProduct ? first.scale() + second.scale() : Math.max(first.scale(), second.scale());
    int precision =
        1
            + (isProduct
                ? first.precision() + second.precision()
                : scale + Math.max(integerDigits, second.precision() - second.scale()));
    if (scale >= MAX_PRECISION) {
      throw Term.refuseTypes("The operator " + operator, List.of(left, right));
    }
    // The engine computes in the width of the wider operand.
    Term wide =
        left.castInEngine(
            DecimalType.of(Math.min(precision, MAX_PRECISION), isProduct ? first.scale() : scale));
    DecimalType result = adjustType(precision, scale);
    return expandTemplate(
        result, "CAST($0 " + operator + " $1 AS " + result + ")", wide, right.castInEngine(second));
  }

  /** Past 38 digits a result loses fractional digits, of which it keeps 6. */
  private static DecimalType adjustType(int precision, int scale) {
    return precision <= MAX_PRECISION
        ? DecimalType.of(precision, scale)
        : DecimalType.of(
            MAX_PRECISION,
            Math.max(MAX_PRECISION - precision + scale, Math.min(scale, MIN_ADJUSTED_SCALE)));
  }

  /** Divides as integers and rounds half up, because the engine divides decimals as doubles. */
  static Term divideDecimals(Term dividend, Term divisor, DecimalType result) {
    int shift =
        result.scale() - dividend.getDecimalType().scale() + divisor.getDecimalType().scale();
    if (Math.abs(shift) > MAX_PRECISION || result.scale() >= MAX_PRECISION) {
      throw Term.refuseTypes("A division", List.of(dividend, divisor));
    }
    Type integer = DecimalType.of(MAX_PRECISION, 0);
    Term quotient =
        expandTemplate(
            integer,
            guardDivisor(
                "CAST((abs($0) + abs($1) // 2) // abs($1) * sign($0) * sign($1) AS DECIMAL(38,0))",
                divisor),
            convertToUnscaled(dividend, Math.max(0, shift)),
            convertToUnscaled(divisor, Math.max(0, -shift)));
    return expandTemplate(
        result,
        "CAST($0 * $1 AS " + result + ")",
        quotient,
        Term.parseNumber(BigDecimal.ONE.movePointLeft(result.scale()).toPlainString() + "BD"));
  }

  /** The digits of {@code value} and {@code zeroCount} zeros, as the engine's 128-bit integer. */
  static Term convertToUnscaled(Term value, int zeroCount) {
    return expandTemplate(
        DecimalType.of(MAX_PRECISION, 0),
        (value.getDecimalType().scale() == 0
                ? "CAST($0 AS HUGEINT)"
                : "CAST(replace(CAST($0 AS VARCHAR), '.', '') AS HUGEINT)")
            + " * CAST('1"
            + "0".repeat(zeroCount)
            + "' AS HUGEINT)",
        value);
  }

  /** {@code name} is ABS, FLOOR, CEIL, CEILING or a sign. */
  static Term applyUnary(String name, Term value) {
    if (!value.isNumeric()) {
      throw Term.refuseTypes(name, List.of(value));
    }
    if (name.matches("ABS|[+-]")) {
      return expandTemplate(value.type(), name + "($0)", value);
    }
    Type type =
        value.type() instanceof DecimalType decimal
            ? (decimal.scale() == 0
                ? decimal
                : DecimalType.of(decimal.precision() - decimal.scale() + 1, 0))
            : LONG;
    return value.isIntegral()
        ? value.castInEngine(LONG)
        : expandTemplate(type, "CAST(" + name + "($0) AS " + DuckSql.formatType(type) + ")", value);
  }

  /** Rounds half up. */
  Term roundTerm(Term value, Term digits) {
    if (!(digits.getLiteral() instanceof Long count) || count < 0 || count > 20) {
      throw createUnsupported("ROUND to digits other than a literal from 0 to 20");
    }
    if (value.type() instanceof DecimalType decimal) {
      int scale = Math.min(decimal.scale(), count.intValue());
      return value.castInEngine(
          DecimalType.of(
              Math.min(MAX_PRECISION, decimal.precision() - decimal.scale() + 1 + scale), scale));
    }
    if (value.type().equals(DOUBLE)) {
      // From 1E17 on a double is an integer. NaN is greater than every number.
      Term rounded =
          casts
              .castTerm(value, DecimalType.of(MAX_PRECISION, count.intValue()))
              .castInEngine(STRING)
              .castInEngine(DOUBLE);
      return expandTemplate(
          DOUBLE, "CASE WHEN abs($0) >= 1e17 THEN $0 ELSE $1 END", value, rounded);
    }
    if (!value.isIntegral()) {
      throw Term.refuseTypes("ROUND", List.of(value));
    }
    return expandTemplate(value.type(), "$0", value);
  }
}
