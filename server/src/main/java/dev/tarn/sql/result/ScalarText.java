package dev.tarn.sql.result;

import com.google.common.base.Strings;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.HexFormat;

/** The text of scalar values, in DuckDB's notation. */
public final class ScalarText {
  private static final long SECONDS_PER_DAY = 86_400;
  private static final HexFormat HEX = HexFormat.of().withUpperCase();

  private ScalarText() {}

  /** Rewrites Java's shortest text of a number with an exponent only below 1e-6 and from 1e21. */
  static String formatFloatingPoint(String javaText) {
    if (javaText.indexOf('E') < 0) {
      return javaText;
    }
    BigDecimal number = new BigDecimal(javaText).stripTrailingZeros();
    int exponent = number.precision() - number.scale() - 1;
    return exponent >= -6 && exponent < 21
        ? number.setScale(Math.max(1, number.scale())).toPlainString()
        : number.movePointLeft(exponent).stripTrailingZeros().toPlainString() + "e" + exponent;
  }

  static String formatBinary(byte[] bytes) {
    StringBuilder text = new StringBuilder(bytes.length);
    for (byte value : bytes) {
      if (value >= ' ' && value <= '~' && "\\'\"".indexOf(value) < 0) {
        text.append((char) value);
      } else {
        HEX.toHexDigits(text.append("\\x"), value);
      }
    }
    return text.toString();
  }

  public static String formatDate(long epochDay) {
    if (Math.abs(epochDay) == Integer.MAX_VALUE) {
      return formatInfinity(epochDay);
    }
    LocalDate date = LocalDate.ofEpochDay(epochDay);
    int year = date.getYear();
    String text = date.toString();
    if (year >= 1 && year <= 9999) {
      return text;
    }
    String monthAndDay = text.substring(text.length() - "-MM-DD".length());
    return Strings.padStart(Integer.toString(year < 1 ? 1 - year : year), 4, '0')
        + monthAndDay
        + (year < 1 ? " (BC)" : "");
  }

  public static String formatTimestamp(long ticks, long ticksPerSecond, String offset) {
    if (Math.abs(ticks) == Long.MAX_VALUE) {
      return formatInfinity(ticks);
    }
    long ticksPerDay = ticksPerSecond * SECONDS_PER_DAY;
    LocalTime time =
        LocalTime.ofNanoOfDay(Math.floorMod(ticks, ticksPerDay) * (1_000_000_000 / ticksPerSecond));
    return formatDate(Math.floorDiv(ticks, ticksPerDay))
        + " "
        + DateTimeFormatter.ISO_LOCAL_TIME.format(time)
        + offset;
  }

  private static String formatInfinity(long sign) {
    return sign < 0 ? "-infinity" : "infinity";
  }
}
