package dev.tarn.data.load;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Converts text to the form in which the engine reads it as exactly the same value of a primitive
 * type.
 */
final class ScalarConverter {
  private static final Set<String> TRUE_WORDS = Set.of("true", "t", "yes", "y", "on", "1");
  private static final Set<String> FALSE_WORDS = Set.of("false", "f", "no", "n", "off", "0");
  private static final DateTimeFormatter TIMESTAMP =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSSSSS", Locale.ROOT);
  private static final int FLOAT_DIGITS = 6;
  private static final LocalDateTime MIN_NANOSECOND_TIME = LocalDateTime.of(1677, 9, 22, 0, 0);
  private static final LocalDateTime MAX_NANOSECOND_TIME = LocalDateTime.of(2262, 4, 11, 0, 0);

  private final Type type;
  private final Type.TypeID typeId;
  private final ValueSyntax syntax;
  private final ReadOptions options;
  private final boolean hasZone;
  private final boolean assumesUtc;

  // The digits of the simple numbers that certainly fit.
  private final int maxIntegerDigits;
  private final int maxScale;
  private final int maxDigits;

  ScalarConverter(Type type, ValueSyntax syntax) {
    this.type = type;
    this.typeId = type.typeId();
    this.syntax = syntax;
    this.options = syntax.options();
    this.hasZone = LoadTypes.isInstant(type);
    this.assumesUtc =
        options.timeZone != null && options.timeZone.normalized().equals(ZoneOffset.UTC);
    this.maxDigits =
        switch (typeId) {
          case INTEGER -> 9;
          case LONG -> 18;
          case FLOAT -> FLOAT_DIGITS;
          case DOUBLE -> NumberNotation.DOUBLE_DIGITS;
          case DECIMAL -> ((Types.DecimalType) type).precision();
          default -> 0;
        };
    this.maxScale =
        type instanceof Types.DecimalType decimal
            ? decimal.scale()
            : typeId == Type.TypeID.FLOAT || typeId == Type.TypeID.DOUBLE ? maxDigits : 0;
    this.maxIntegerDigits = typeId == Type.TypeID.DECIMAL ? maxDigits - maxScale : maxDigits;
  }

  /** Copies a value that needs no parsing to {@code out}, or returns false. */
  boolean tryCopyValue(byte[] bytes, int start, int end, StagingFile out) {
    switch (typeId) {
      case STRING -> out.appendText(bytes, start, end);
      case INTEGER, LONG, FLOAT, DOUBLE, DECIMAL -> {
        int integerDigits = syntax.notation().countIntegerDigits(bytes, start, end);
        if (integerDigits == NumberNotation.NOT_SIMPLE) {
          return false;
        }
        int scale = NumberNotation.countScale(bytes, start, end, integerDigits);
        if ((integerDigits > maxIntegerDigits
                || scale > maxScale
                || integerDigits + scale > maxDigits)
            && !isShortestDouble(bytes, start, end)) {
          return false;
        }
        out.appendNumber(bytes, start, end, scale);
      }
      case DATE, TIMESTAMP -> {
        DateTimeText.IsoForm form = DateTimeText.classifyIso(bytes, start, end);
        boolean needsOffset = hasZone && assumesUtc && form == DateTimeText.IsoForm.LOCAL;
        if (!needsOffset
            && form
                != (typeId == Type.TypeID.DATE
                    ? DateTimeText.IsoForm.DATE
                    : hasZone ? DateTimeText.IsoForm.ZONED : DateTimeText.IsoForm.LOCAL)) {
          return false;
        }
        out.appendBytes(bytes, start, end);
        if (needsOffset) {
          out.appendByte('Z');
        }
      }
      default -> {
        return false;
      }
    }
    return true;
  }

  private boolean isShortestDouble(byte[] bytes, int start, int end) {
    if (typeId != Type.TypeID.DOUBLE || syntax.notation().separator != '.' || end - start > 24) {
      return false;
    }
    String text = new String(bytes, start, end - start, StandardCharsets.ISO_8859_1);
    return Double.toString(Double.parseDouble(text)).equals(text);
  }

  /** Returns the canonical text, or null for a blank value of a type that has none. */
  @Nullable String convertText(String untrimmed) {
    if (typeId == Type.TypeID.STRING) {
      return untrimmed;
    }
    if (typeId == Type.TypeID.BINARY || typeId == Type.TypeID.FIXED) {
      return convertBytes(untrimmed);
    }
    String text = CharMatcher.whitespace().trimFrom(untrimmed);
    if (text.isEmpty()
        && typeId != Type.TypeID.UNKNOWN
        && (options.isSniffing || (options.nullMarker == null && !options.isPostgres()))) {
      return null;
    }
    return switch (typeId) {
      case BOOLEAN -> convertBoolean(text);
      case INTEGER, LONG, FLOAT, DOUBLE, DECIMAL -> {
        String number = convertNumber(text, syntax.notation());
        if (syntax.typeSource() != ValueSyntax.TypeSource.DECLARED
            && NumberNotation.isIdentifier(text)) {
          throw new InvalidValueException(
              text,
              "looks like an identifier, and type %s would not keep its spelling.".formatted(type)
                  + options.formatRemedy(
                      "If it is a number, give --type COLUMN="
                          + type.toString().replace(" ", "")
                          + "."));
        }
        yield number;
      }
      case DATE, TIMESTAMP, TIMESTAMP_NANO -> convertDateTime(text);
      case TIME -> convertTime(text);
      case UUID -> {
        if (!text.matches("\\p{XDigit}{8}(-?\\p{XDigit}{4}){4}\\p{XDigit}{8}")) {
          throw createTypeError(text, "");
        }
        yield text;
      }
      default ->
          throw new InvalidValueException(
              text, "cannot be loaded into a column of type " + type + ".");
    };
  }

  /** Converts a JSON number, which has one notation whatever the options say. */
  @Nullable String convertJsonNumber(String text) {
    return maxDigits == 0 ? convertText(text) : convertNumber(text, NumberNotation.PLAIN);
  }

  private InvalidValueException createTypeError(String text, String remedy) {
    return new InvalidValueException(
        text,
        "is not a value of type "
            + type
            + "."
            + (remedy.isEmpty() ? "" : options.formatRemedy(remedy)));
  }

  private InvalidValueException createRoundingError(String text) {
    return new InvalidValueException(
        text,
        "has more digits than type "
            + type
            + " holds."
            + options.formatRemedy("To round it, give --round."));
  }

  private String convertBoolean(String text) {
    String word = Ascii.toLowerCase(text);
    if (syntax.typeSource() == ValueSyntax.TypeSource.INFERRED
        ? !ValueProfile.isBooleanText(word)
        : !TRUE_WORDS.contains(word) && !FALSE_WORDS.contains(word)) {
      throw createTypeError(text, "");
    }
    return String.valueOf(TRUE_WORDS.contains(word));
  }

  private String convertBytes(String text) {
    try {
      byte[] bytes =
          options.isPostgres() ? PostgresText.parseBytes(text) : Base64.getDecoder().decode(text);
      if (type instanceof Types.FixedType fixed && fixed.length() != bytes.length) {
        throw createTypeError(text, "");
      }
      return HexFormat.of().withPrefix("\\x").formatHex(bytes);
    } catch (IllegalArgumentException _) {
      throw createTypeError(text, "Write bytes in Base64.");
    }
  }

  private String convertNumber(String text, NumberNotation notation) {
    boolean isFloating = typeId == Type.TypeID.FLOAT || typeId == Type.TypeID.DOUBLE;
    BigDecimal number = notation.parseNumber(text);
    if (number == null) {
      if (isFloating && NumberNotation.isNonFinite(text)) {
        return Ascii.toLowerCase(text).replaceFirst("^\\+|^-(?=nan)", "");
      }
      throw createTypeError(
          text,
          text.matches("[\\d.,+-]+")
              ? "Check --decimal-separator."
              : "If it means null, give it in --null.");
    }
    if (isFloating) {
      double nearest = typeId == Type.TypeID.FLOAT ? number.floatValue() : number.doubleValue();
      String shortest =
          typeId == Type.TypeID.FLOAT
              ? Float.toString(number.floatValue())
              : Double.toString(nearest);
      if (Double.isInfinite(nearest)) {
        throw createRangeError(text);
      }
      if (!syntax.allowsRounding() && !NumberNotation.isRepresentedBy(number, nearest, shortest)) {
        throw createRoundingError(text);
      }
      return number.signum() == 0 && text.startsWith("-") ? "-0.0" : shortest;
    }
    BigDecimal rounded = number.setScale(maxScale, RoundingMode.HALF_UP);
    if (rounded.compareTo(number) != 0
        && !(typeId == Type.TypeID.DECIMAL && syntax.allowsRounding())) {
      throw typeId == Type.TypeID.DECIMAL ? createRoundingError(text) : createTypeError(text, "");
    }
    if (typeId == Type.TypeID.DECIMAL
        ? rounded.precision() > maxDigits
        : rounded.unscaledValue().bitLength()
            >= (typeId == Type.TypeID.LONG ? Long.SIZE : Integer.SIZE)) {
      throw createRangeError(text);
    }
    return rounded.toPlainString();
  }

  private InvalidValueException createRangeError(String text) {
    return new InvalidValueException(text, "is out of range for type " + type + ".");
  }

  private String convertTime(String text) {
    LocalTime time = DateTimeText.parseTime(text);
    if (time == null) {
      throw createTypeError(text, "");
    }
    LocalDateTime rounded = roundToMicroseconds(text, time.atDate(LocalDate.EPOCH));
    if (!rounded.toLocalDate().equals(LocalDate.EPOCH)) {
      throw createRangeError(text);
    }
    return DateTimeFormatter.ISO_LOCAL_TIME.format(rounded);
  }

  private LocalDateTime roundToMicroseconds(String text, LocalDateTime time) {
    if (!time.truncatedTo(ChronoUnit.MICROS).equals(time) && !syntax.allowsRounding()) {
      throw createRoundingError(text);
    }
    return time.plusNanos(500).truncatedTo(ChronoUnit.MICROS);
  }

  private String convertDateTime(String text) {
    DateTimeText value = DateTimeText.parseDateTime(text);
    if (value == null) {
      throw createTypeError(text, "Write dates with a year of four digits, as in 2024-01-31.");
    }
    LocalDate date = value.getDate(syntax.dateOrder());
    if (date == null) {
      throw syntax.dateOrder() != null
          ? createTypeError(
              text,
              "Dates are read in the order "
                  + Ascii.toLowerCase(syntax.dateOrder().name())
                  + " (--date-order).")
          : TypeInference.createDateOrderError(text, options);
    }
    if (value.zone() != null && !hasZone) {
      throw new InvalidValueException(text, "has a time zone, which type " + type + " would lose.");
    }
    LocalDateTime time = date.atTime(requireNonNullElse(value.time(), LocalTime.MIDNIGHT));
    if (typeId == Type.TypeID.DATE) {
      if (!time.equals(date.atStartOfDay())) {
        throw new InvalidValueException(text, "has a time of day, which type date would lose.");
      }
      return date.toString();
    }
    time =
        hasZone
            ? convertToUtc(text, time, value.zone() != null ? value.zone() : options.timeZone)
            : time;
    time = typeId == Type.TypeID.TIMESTAMP ? roundToMicroseconds(text, time) : time;
    if (typeId == Type.TypeID.TIMESTAMP
        ? time.getYear() < 1 || time.getYear() > 9999
        : time.isBefore(MIN_NANOSECOND_TIME) || time.isAfter(MAX_NANOSECOND_TIME)) {
      throw createRangeError(text);
    }
    return TIMESTAMP.format(time) + (hasZone ? "Z" : "");
  }

  /**
   * Where the clocks change, an explicit load follows PostgreSQL, which takes the later instant.
   */
  private LocalDateTime convertToUtc(String text, LocalDateTime time, @Nullable ZoneId zone) {
    if (zone == null) {
      throw new InvalidValueException(
          text,
          "has no time zone, and type timestamptz needs one."
              + options.formatRemedy("Give --time-zone."));
    }
    if (options.isSniffing && zone.getRules().getValidOffsets(time).size() != 1) {
      throw new InvalidValueException(
          text,
          "is skipped or repeated by a clock change in " + zone + ". Write it with its offset.");
    }
    return LocalDateTime.ofInstant(
        time.atZone(zone).withLaterOffsetAtOverlap().toInstant(), ZoneOffset.UTC);
  }
}
