package dev.tarn.data.load;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.CharMatcher;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A way to write numbers. */
enum NumberNotation {
  /** A decimal point, and no grouping. */
  PLAIN('.', "\\d*", "\\."),
  /** As in 1,234.5. */
  POINT('.', "\\d*|[1-9]\\d{0,2}(?:[,'\u2019\u00a0\u202f\u2009]\\d{3})+", "\\."),
  /** As in 1.234,5. */
  COMMA(',', "\\d*|[1-9]\\d{0,2}(?:[.'\u2019\u00a0\u202f\u2009]\\d{3})+", ","),
  /** Neither separator, because no value has shown which is meant. */
  INTEGER('\n', "\\d+", "(?!)");

  static final int NOT_SIMPLE = -1;

  /** The significant digits that survive a round trip through a double. */
  static final int DOUBLE_DIGITS = 15;

  private static final int MAX_LENGTH = 1000;
  private static final Pattern IDENTIFIER =
      Pattern.compile("-?0\\d.*|\\+\\d+|\\d+[eE]\\d+|\\d+[.,]");
  private static final Pattern NON_FINITE = Pattern.compile("(?i)[+-]?(nan|inf|infinity)");

  final char separator;
  private final Pattern pattern;

  NumberNotation(char separator, String integerPart, String separatorPattern) {
    this.separator = separator;
    this.pattern =
        Pattern.compile(
            "([+\u2212-]?)(%s)(?:%s(\\d*))?([eE][+-]?\\d{1,3})?"
                .formatted(integerPart, separatorPattern));
  }

  @Nullable BigDecimal parseNumber(String text) {
    Matcher parts = pattern.matcher(text);
    if (text.length() > MAX_LENGTH || !parts.matches()) {
      return null;
    }
    String integerDigits = CharMatcher.inRange('0', '9').retainFrom(parts.group(2));
    String fraction = requireNonNullElse(parts.group(3), "");
    return integerDigits.isEmpty() && fraction.isEmpty()
        ? null
        : new BigDecimal(
            parts.group(1).replace('\u2212', '-')
                + integerDigits
                + "."
                + fraction
                + requireNonNullElse(parts.group(4), ""));
  }

  /**
   * The number of integer digits of a number without grouping, exponent, plus sign or leading
   * zeros, or {@link #NOT_SIMPLE}. Such numbers are most of a file, and need no parsing.
   */
  int countIntegerDigits(byte[] bytes, int start, int end) {
    int first = start < end && bytes[start] == '-' ? start + 1 : start;
    int point = skipDigits(bytes, first, end);
    boolean isSimple =
        point > first
            && (bytes[first] != '0' || point == first + 1)
            && (point == end
                || (bytes[point] == separator
                    && this != INTEGER
                    && point + 1 < end
                    && skipDigits(bytes, point + 1, end) == end));
    return isSimple ? point - first : NOT_SIMPLE;
  }

  /** The number of fraction digits of a simple number. */
  static int countScale(byte[] bytes, int start, int end, int integerDigits) {
    return Math.max(0, end - start - integerDigits - (bytes[start] == '-' ? 2 : 1));
  }

  static int skipDigits(byte[] bytes, int start, int end) {
    int offset = start;
    while (offset < end && bytes[offset] >= '0' && bytes[offset] <= '9') {
      offset++;
    }
    return offset;
  }

  /** Whether a number would lose part of {@code text}, as of 01234, +4930123 or 12E3. */
  static boolean isIdentifier(String text) {
    return IDENTIFIER.matcher(text).matches();
  }

  static boolean isNonFinite(String text) {
    return NON_FINITE.matcher(text).matches();
  }

  /**
   * Whether {@code number} is how {@code nearest} prints, in its shortest form or to as many
   * digits.
   */
  static boolean isRepresentedBy(BigDecimal number, double nearest, String shortest) {
    return Double.isFinite(nearest)
        && (new BigDecimal(shortest).compareTo(number) == 0
            || new BigDecimal(nearest)
                    .round(new MathContext(number.precision(), RoundingMode.HALF_EVEN))
                    .compareTo(number)
                == 0);
  }

  static boolean isExactDouble(BigDecimal number) {
    double nearest = number.doubleValue();
    return isRepresentedBy(number, nearest, Double.toString(nearest));
  }
}
