package dev.tarn.sql.spark;

import static dev.tarn.sql.googlesql.type.AnalysisException.createUnsupported;
import static dev.tarn.sql.spark.Term.BOOLEAN;
import static dev.tarn.sql.spark.Term.DATE;
import static dev.tarn.sql.spark.Term.DOUBLE;
import static dev.tarn.sql.spark.Term.FLOAT;
import static dev.tarn.sql.spark.Term.INT;
import static dev.tarn.sql.spark.Term.LONG;
import static dev.tarn.sql.spark.Term.MAX_PRECISION;
import static dev.tarn.sql.spark.Term.NULL_TYPE;
import static dev.tarn.sql.spark.Term.STRING;
import static dev.tarn.sql.spark.Term.TIMESTAMP;
import static dev.tarn.sql.spark.Term.TIMESTAMP_NTZ;
import static dev.tarn.sql.spark.Term.expandTemplate;
import static dev.tarn.sql.spark.Term.formatGuard;

import dev.tarn.engine.DuckSql;
import dev.tarn.sql.googlesql.syntax.TypeName;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.Temporal;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.DecimalType;
import org.jspecify.annotations.Nullable;

/**
 * Spark's casts and implicit conversions in the session's time zone. A value for which ANSI mode
 * raises an error raises one here, and types that the two modes convert differently are refused.
 */
record Casts(ZoneId zone) {
  private static final String DATE_TEXT = "\\d{4}-\\d\\d-\\d\\d";
  private static final String TIME_TEXT =
      "([ T]([01]\\d|2[0-3]):[0-5]\\d(:[0-5]\\d(\\.\\d{1,6})?)?)?";
  private static final Pattern TIMESTAMP_TEXT =
      Pattern.compile(
          "(?<local>"
              + DATE_TEXT
              + TIME_TEXT
              + ")(?<offset>(?<=:\\d\\d|\\.\\d{1,6})(Z|[+-]\\d\\d:\\d\\d))?");

  /** A double holds every integer of so many digits. */
  static final int DOUBLE_DIGITS = 15;

  static Type parseType(TypeName name) {
    if (!(name instanceof TypeName.Simple(int _, String simple, List<String> parameters))) {
      throw createUnsupported("A cast to a nested type");
    }
    if (simple.matches("DECIMAL|DEC|NUMERIC")
        && String.join(",", parameters).matches("(\\d\\d?(,\\d\\d?)?)?")) {
      int precision = parameters.isEmpty() ? 10 : Integer.parseInt(parameters.getFirst());
      int scale = parameters.size() < 2 ? 0 : Integer.parseInt(parameters.getLast());
      if (precision > 0 && precision <= MAX_PRECISION && scale <= precision) {
        return DecimalType.of(precision, scale);
      }
    }
    return switch (parameters.isEmpty() ? simple : "") {
      case "BOOLEAN" -> BOOLEAN;
      case "INT", "INTEGER" -> INT;
      case "BIGINT", "LONG" -> LONG;
      case "FLOAT", "REAL" -> FLOAT;
      case "DOUBLE" -> DOUBLE;
      case "STRING" -> STRING;
      case "DATE" -> DATE;
      case "TIMESTAMP", "TIMESTAMP_LTZ" -> TIMESTAMP;
      case "TIMESTAMP_NTZ" -> TIMESTAMP_NTZ;
      default -> throw createUnsupported("The type %s", simple);
    };
  }

  Term castTerm(Term value, Type target) {
    if (DuckSql.formatType(value.type()).equals(DuckSql.formatType(target))) {
      return value;
    }
    if (value.isNullType()) {
      return Term.createNull(target);
    }
    Term result =
        switch (target.typeId()) {
          case STRING -> castToString(value);
          case INTEGER, LONG -> castToIntegral(value, target);
          case FLOAT, DOUBLE -> castToFloating(value, target);
          case DECIMAL -> castToDecimal(value, (DecimalType) target);
          case DATE, TIMESTAMP -> castToTemporal(value, target);
          case BOOLEAN -> value.isIntegral() ? expandTemplate(BOOLEAN, "$0 <> 0", value) : null;
          default -> null;
        };
    if (result == null) {
      throw createUnsupported(
          "A cast from %s to %s", Term.formatTypeName(value.type()), Term.formatTypeName(target));
    }
    return result;
  }

  private @Nullable Term castToString(Term value) {
    if (value.isTemporal()) {
      return formatTime(value, "CAST($0 AS VARCHAR)");
    }
    if (value.type() instanceof DecimalType decimal) {
      // Outside ANSI mode, a value below 1E-6 has an exponent.
      return decimal.scale() > 6
          ? null
          : value.castInEngine(DecimalType.of(MAX_PRECISION, decimal.scale())).castInEngine(STRING);
    }
    return value.isIntegral() || value.type().equals(BOOLEAN) ? value.castInEngine(STRING) : null;
  }

  /** {@code template} of the local date or time of {@code value}. */
  Term formatTime(Term value, String template) {
    return expandTemplate(
        STRING,
        formatGuard(
            "year($0) NOT BETWEEN 1 AND 9999",
            "a year outside 1 to 9999 is converted to a string",
            template),
        value.type().equals(TIMESTAMP) ? value.castInEngine(TIMESTAMP_NTZ) : value);
  }

  private static Term checkText(Term text, String pattern, Type target) {
    return expandTemplate(
        STRING,
        formatGuard(
            "NOT regexp_full_match($0, ' *" + pattern + " *')",
            "a string that is cast to "
                + Term.formatTypeName(target)
                + " is not in that type's plain format",
            "trim($0, ' ')"),
        text);
  }

  private static @Nullable Term castToIntegral(Term value, Type target) {
    if (value.type().equals(STRING)) {
      return checkText(value, "[+-]?\\d+", target).castInEngine(target);
    }
    if (value.type().equals(LONG)) {
      // The optimizer would remove a bare cast from a comparison, and its error with it.
      return expandTemplate(
          INT,
          formatGuard(
              "$0 NOT BETWEEN -2147483648 AND 2147483647",
              "a cast to INT overflows",
              "CAST($0 AS INTEGER)"),
          value);
    }
    if (value.isFloating() || value.isDecimal()) {
      return expandTemplate(target, "CAST(trunc($0) AS " + DuckSql.formatType(target) + ")", value);
    }
    return value.isIntegral() || value.type().equals(BOOLEAN) ? value.castInEngine(target) : null;
  }

  private static @Nullable Term castToFloating(Term value, Type target) {
    if (value.type().equals(STRING)) {
      return target.equals(DOUBLE)
          ? checkText(value, "[+-]?\\d{1,30}(\\.\\d+)?([eE][+-]?\\d\\d?)?", target)
              .castInEngine(target)
          : null;
    }
    if (value.type() instanceof DecimalType decimal
        && (decimal.precision() > DOUBLE_DIGITS || target.equals(FLOAT))) {
      // The engine's direct cast rounds twice.
      return value.castInEngine(STRING).castInEngine(target);
    }
    return value.isNumeric() ? value.castInEngine(target) : null;
  }

  private static @Nullable Term castToDecimal(Term value, DecimalType target) {
    if (value.type().equals(STRING)) {
      return checkText(value, "[+-]?\\d{1,19}(\\.\\d{1,19})?", target)
          .castInEngine(DecimalType.of(MAX_PRECISION, 19))
          .castInEngine(target);
    }
    if (value.isFloating()) {
      // Spark rounds the shortest decimal text of a double, not its binary value. NaN and infinity
      // give NULL.
      return expandTemplate(
              STRING,
              "CASE WHEN abs($0) < 1e-%d THEN '0' WHEN isfinite($0) THEN CAST($0 AS VARCHAR) END"
                  .formatted(target.scale() + 1),
              value.castInEngine(DOUBLE))
          .castInEngine(target);
    }
    return value.isNumeric() ? value.castInEngine(target) : null;
  }

  private @Nullable Term castToTemporal(Term value, Type target) {
    if (value.getLiteral() instanceof String text) {
      return parseTime(text, target);
    }
    Term local =
        value.type().equals(STRING)
            ? checkText(value, DATE_TEXT + TIME_TEXT, target).castInEngine(TIMESTAMP_NTZ)
            : value;
    if (!local.isTemporal()) {
      return null;
    }
    if (target.equals(TIMESTAMP)) {
      return convertToInstant(local.castInEngine(TIMESTAMP_NTZ));
    }
    return local.castInEngine(TIMESTAMP_NTZ).castInEngine(target);
  }

  /** A literal in the format of ISO 8601. */
  Term parseTime(String text, Type target) {
    Matcher parts = TIMESTAMP_TEXT.matcher(text);
    try {
      if (parts.matches()
          && !text.startsWith("0000")
          && (parts.group("offset") == null || target.equals(TIMESTAMP))) {
        String written = parts.group("local").replace(' ', 'T');
        LocalDateTime local =
            LocalDateTime.parse(written.contains("T") ? written : written + "T00:00");
        Temporal value =
            target.equals(DATE)
                ? local.toLocalDate()
                : target.equals(TIMESTAMP_NTZ)
                    ? local
                    : local
                        .atZone(
                            parts.group("offset") == null
                                ? zone
                                : ZoneOffset.of(parts.group("offset")))
                        .toInstant();
        if (value.toString().matches("(?!0000)\\d.*")) {
          return Term.createLiteral(target, value);
        }
      }
    } catch (DateTimeException e) {
      throw createUnsupported("An invalid %s literal", Term.formatTypeName(target));
    }
    throw createUnsupported("A %s literal in this format", Term.formatTypeName(target));
  }

  /**
   * Of a local time that occurs twice Spark takes the earlier instant, and the engine the later.
   */
  private Term convertToInstant(Term local) {
    if (zone.getRules().isFixedOffset()) {
      return local.castInEngine(TIMESTAMP);
    }
    String earlier = "CAST($0 - INTERVAL 1 DAY AS TIMESTAMPTZ) + INTERVAL 24 HOUR";
    return expandTemplate(
        TIMESTAMP,
        "CASE WHEN CAST(%s AS TIMESTAMP) = $0 THEN %s ELSE CAST($0 AS TIMESTAMPTZ) END"
            .formatted(earlier, earlier),
        local);
  }

  /**
   * Applies {@code template} to the local time. The result keeps its UTC offset where that is
   * valid.
   */
  Term adjustLocalTime(Term time, String template) {
    Term before = time.castInEngine(TIMESTAMP_NTZ);
    Term after = expandTemplate(TIMESTAMP_NTZ, template, before);
    if (time.type().equals(TIMESTAMP_NTZ) || zone.getRules().isFixedOffset()) {
      return after.castInEngine(time.type());
    }
    Term atSameOffset =
        expandTemplate(
            TIMESTAMP, "$0 + to_microseconds(epoch_us($2) - epoch_us($1))", time, before, after);
    return expandTemplate(
        TIMESTAMP,
        "CASE WHEN CAST($0 AS TIMESTAMP) = $1 THEN $0 ELSE $2 END",
        atSameOffset,
        after,
        convertToInstant(after));
  }

  /** {@code terms} in their common type, as the branches of a CASE or of a UNION. */
  List<Term> unifyTerms(String operation, List<Term> terms) {
    Type common = findCommonType(operation, terms);
    return terms.stream().map(term -> castTerm(term, common)).toList();
  }

  static Type findCommonType(String operation, List<Term> terms) {
    Term common = Term.createNull(NULL_TYPE);
    for (Term term : terms) {
      Type wider = findWiderType(common, term);
      if (wider == null) {
        throw Term.refuseTypes(operation, List.of(common, term));
      }
      common = Term.createNull(wider);
    }
    return common.type();
  }

  private static @Nullable Type findWiderType(Term left, Term right) {
    List<Type> types = List.of(left.type(), right.type());
    if (left.isNullType()
        || DuckSql.formatType(left.type()).equals(DuckSql.formatType(right.type()))) {
      return right.type();
    }
    if (right.isNullType()) {
      return left.type();
    }
    if (left.isTemporal() && right.isTemporal()) {
      return types.contains(TIMESTAMP) ? TIMESTAMP : TIMESTAMP_NTZ;
    }
    if (!left.isNumeric() || !right.isNumeric()) {
      return null;
    }
    if (left.isFloating() || right.isFloating()) {
      // An integer and a FLOAT give a DOUBLE in ANSI mode, and otherwise a FLOAT.
      return types.contains(FLOAT) && (left.isIntegral() || right.isIntegral()) ? null : DOUBLE;
    }
    if (left.isIntegral() && right.isIntegral()) {
      return LONG;
    }
    DecimalType first = left.getDecimalType();
    DecimalType second = right.getDecimalType();
    int scale = Math.max(first.scale(), second.scale());
    int precision =
        scale + Math.max(first.precision() - first.scale(), second.precision() - second.scale());
    // Past 38 digits, Spark 3.5 gives up integer digits and Spark 4 fractional ones.
    return precision > MAX_PRECISION ? null : DecimalType.of(precision, scale);
  }

  /** Beside a decimal, an integer literal has only the digits that it needs. */
  static Term narrowLiteral(Term operand, Term other) {
    return other.isDecimal() && operand.getLiteral() instanceof Long integer
        ? Term.parseNumber(integer + "BD")
        : operand;
  }

  Term compareTerms(String operator, Term left, Term right) {
    List<Term> operands =
        unifyTerms(
            "A comparison",
            List.of(
                adaptLiteral(narrowLiteral(left, right), right),
                adaptLiteral(narrowLiteral(right, left), left)));
    return expandTemplate(
        BOOLEAN,
        "$0 " + operator + " $1",
        operands.getFirst().requireComparable(),
        operands.getLast());
  }

  /** Converts a literal for a comparison with {@code other}, where both modes compare alike. */
  Term adaptLiteral(Term operand, Term other) {
    return switch (operand.getLiteral()) {
      case String text when other.isTemporal() -> parseTime(text, other.type());
      case String text when other.isIntegral() && text.matches("0|-?[1-9]\\d{0,8}") ->
          Term.parseNumber(text);
      case Long integer
          when other.type().equals(FLOAT) && integer >= -(1 << 24) && integer <= 1 << 24 ->
          operand.castInEngine(FLOAT);
      case null, default -> operand;
    };
  }
}
