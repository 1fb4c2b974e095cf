package dev.tarn.data.load;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import com.google.common.primitives.Ints;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.Month;
import java.time.Year;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A date, with or without a time, as it was written.
 *
 * @param dayFirst the date if the day precedes the month, or null if that is no date
 * @param monthFirst likewise; the two are equal where the spelling leaves no doubt
 */
record DateTimeText(
    @Nullable LocalDate dayFirst,
    @Nullable LocalDate monthFirst,
    @Nullable LocalTime time,
    @Nullable ZoneId zone) {
  /** What a value in strict ISO 8601 holds. */
  enum IsoForm {
    NONE,
    DATE,
    LOCAL,
    ZONED
  }

  private static final String TIME =
      "(?<hour>\\d{1,2}):(?<minute>\\d\\d)(?::(?<second>\\d\\d)(?:[.,](?<fraction>\\d{1,9}))?)?(?:[ \u202f]?(?<half>[AP])M)?";
  private static final Pattern TIME_PATTERN = Pattern.compile(TIME, Pattern.CASE_INSENSITIVE);
  private static final Pattern PATTERN =
      Pattern.compile(
          "(?<date>\\d{4}([-/.])\\d\\d?\\2\\d\\d?|\\d\\d?([-/.])\\d\\d?\\3\\d{4}|\\d\\d?[ -][a-z]{3,9}[ -]\\d{4}|[a-z]{3,9} \\d\\d?,? \\d{4})"
              + "(?:(?:T|,? )"
              + TIME
              + " ?(?<zone>Z|UTC|GMT|[+-]\\d\\d(?::?\\d\\d(?::\\d\\d)?)?|[a-z]+/[a-z_/-]+)?)?",
          Pattern.CASE_INSENSITIVE);
  private static final Splitter DATE_PARTS =
      Splitter.on(CharMatcher.anyOf("-/., ")).omitEmptyStrings();

  static @Nullable DateTimeText parseDateTime(String text) {
    Matcher match = PATTERN.matcher(text);
    if (!match.matches()) {
      return null;
    }
    List<String> parts = DATE_PARTS.splitToList(match.group("date"));
    LocalDate dayFirst = createDate(parts.get(2), parts.get(1), parts.get(0));
    LocalDate monthFirst = createDate(parts.get(2), parts.get(0), parts.get(1));
    if (parts.get(2).length() < 4 || match.group("date").chars().anyMatch(Character::isLetter)) {
      dayFirst =
          parts.get(2).length() < 4
              ? createDate(parts.get(0), parts.get(1), parts.get(2))
              : dayFirst != null ? dayFirst : monthFirst;
      monthFirst = dayFirst;
    }
    try {
      String zone = match.group("zone");
      return dayFirst == null && monthFirst == null
          ? null
          : new DateTimeText(
              dayFirst,
              monthFirst,
              match.group("hour") == null ? null : createTime(match),
              zone == null
                  ? null
                  : zone.matches("(?i)z|utc|gmt") ? ZoneOffset.UTC : ZoneId.of(zone));
    } catch (DateTimeException _) {
      return null;
    }
  }

  static @Nullable LocalTime parseTime(String text) {
    Matcher match = TIME_PATTERN.matcher(text);
    try {
      return match.matches() ? createTime(match) : null;
    } catch (DateTimeException _) {
      return null;
    }
  }

  private static LocalTime createTime(Matcher match) {
    int hour = Integer.parseInt(match.group("hour"));
    if (match.group("half") != null) {
      hour =
          ChronoField.CLOCK_HOUR_OF_AMPM.checkValidIntValue(hour) % 12
              + (match.group("half").equalsIgnoreCase("p") ? 12 : 0);
    }
    return LocalTime.of(
        hour,
        Integer.parseInt(match.group("minute")),
        Integer.parseInt(requireNonNullElse(match.group("second"), "0")),
        Integer.parseInt(Strings.padEnd(requireNonNullElse(match.group("fraction"), ""), 9, '0')));
  }

  private static @Nullable LocalDate createDate(String yearText, String monthText, String dayText) {
    int year = requireNonNullElse(Ints.tryParse(yearText), 0);
    int day = requireNonNullElse(Ints.tryParse(dayText), 0);
    Integer number = Ints.tryParse(monthText);
    int month =
        number != null
            ? number
            : Arrays.stream(Month.values())
                .filter(it -> it.name().startsWith(Ascii.toUpperCase(monthText)))
                .mapToInt(Month::getValue)
                .findFirst()
                .orElse(0);
    return isDate(year, month, day) ? LocalDate.of(year, month, day) : null;
  }

  private static boolean isDate(int year, int month, int day) {
    return year >= 1
        && month >= 1
        && month <= 12
        && day >= 1
        && (day <= 28 || day <= Month.of(month).length(Year.isLeap(year)));
  }

  /**
   * Recognizes valid ISO 8601 values with seconds and up to six fraction digits, which need no
   * parsing.
   */
  static IsoForm classifyIso(byte[] bytes, int start, int end) {
    int length = end - start;
    if (length < 10 || bytes[start + 4] != '-' || bytes[start + 7] != '-') {
      return IsoForm.NONE;
    }
    int century = readPair(bytes, start);
    int year = readPair(bytes, start + 2);
    if (century > 99
        || year > 99
        || !isDate(100 * century + year, readPair(bytes, start + 5), readPair(bytes, start + 8))) {
      return IsoForm.NONE;
    }
    if (length == 10) {
      return IsoForm.DATE;
    }
    if (length < 19
        || (bytes[start + 10] != ' ' && bytes[start + 10] != 'T')
        || bytes[start + 13] != ':'
        || bytes[start + 16] != ':'
        || readPair(bytes, start + 11) > 23
        || readPair(bytes, start + 14) > 59
        || readPair(bytes, start + 17) > 59) {
      return IsoForm.NONE;
    }
    int offset =
        length > 19 && bytes[start + 19] == '.'
            ? NumberNotation.skipDigits(bytes, start + 20, end)
            : start + 19;
    if (offset == start + 20 || offset > start + 26) {
      return IsoForm.NONE;
    }
    return offset == end
        ? IsoForm.LOCAL
        : isOffset(bytes, offset, end) ? IsoForm.ZONED : IsoForm.NONE;
  }

  private static boolean isOffset(byte[] bytes, int start, int end) {
    int length = end - start;
    return length == 1
        ? bytes[start] == 'Z'
        : (length == 3
                || (length == 6 && bytes[start + 3] == ':' && readPair(bytes, start + 4) <= 59))
            && (bytes[start] == '+' || bytes[start] == '-')
            && readPair(bytes, start + 1) <= 14;
  }

  /** The value of two digits, or 100 if they are not digits. */
  private static int readPair(byte[] bytes, int offset) {
    int tens = bytes[offset] - '0';
    int ones = bytes[offset + 1] - '0';
    return tens < 0 || tens > 9 || ones < 0 || ones > 9 ? 100 : 10 * tens + ones;
  }

  /** The date in {@code order}. Without an order, null unless both orders give the same date. */
  @Nullable LocalDate getDate(ReadOptions.@Nullable DateOrder order) {
    return order == ReadOptions.DateOrder.MDY
        ? monthFirst
        : order != null || Objects.equals(dayFirst, monthFirst) ? dayFirst : null;
  }
}
