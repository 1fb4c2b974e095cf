package dev.tarn.sql.googlesql.type;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Strings;
import dev.tarn.sql.googlesql.type.DataType.Scalar;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses the literals of dates and times, and the names of time zones. */
public final class TemporalLiterals {
  private static final String DATE = "(?<year>\\d{4,5})-(?<month>\\d\\d?)-(?<day>\\d\\d?)";
  private static final String TIME =
      "(?<hour>\\d\\d?):(?<minute>\\d\\d?):(?<second>\\d\\d?)(?:\\.(?<fraction>\\d{1,6}))?";
  private static final Map<Scalar, Pattern> PATTERNS =
      Map.of(
          Scalar.DATE, Pattern.compile(DATE),
          Scalar.TIME, Pattern.compile(TIME),
          Scalar.DATETIME, Pattern.compile(DATE + "(?:[ Tt]" + TIME + ")?"),
          Scalar.TIMESTAMP,
              Pattern.compile(
                  DATE + "(?:[ Tt]" + TIME + ")?(?<zone>[Zz]| ?[+-][\\d:]+| [A-Za-z]\\S*)?"));
  private static final Pattern OFFSET =
      Pattern.compile("(?:UTC)?([+-])(\\d\\d?)(?::(\\d\\d?)|(\\d\\d))?");

  private TemporalLiterals() {}

  /** The constant of {@code type} that {@code text} spells, unless it is invalid. */
  public static Optional<Value> parseLiteral(Scalar type, String text, ZoneId defaultZone) {
    Matcher match = requireNonNull(PATTERNS.get(type)).matcher(text);
    if (!match.matches()) {
      return Optional.empty();
    }
    try {
      LocalDateTime civil =
          (type == Scalar.TIME
                  ? LocalDate.EPOCH
                  : LocalDate.of(
                      getNumber(match, "year"), getNumber(match, "month"), getNumber(match, "day")))
              .atStartOfDay();
      if (type != Scalar.DATE && match.group("hour") != null) {
        // A leap second is the first second of the next minute.
        int second = getNumber(match, "second");
        int nanos =
            Integer.parseInt(Strings.padEnd(Strings.nullToEmpty(match.group("fraction")), 9, '0'));
        civil =
            civil
                .with(
                    LocalTime.of(
                        getNumber(match, "hour"),
                        getNumber(match, "minute"),
                        second == 60 ? 0 : second,
                        second == 60 && type != Scalar.TIMESTAMP ? 0 : nanos))
                .plusMinutes(second == 60 ? 1 : 0);
      }
      if (type == Scalar.TIMESTAMP) {
        String zone = Strings.nullToEmpty(match.group("zone")).strip();
        civil =
            LocalDateTime.ofInstant(
                civil
                    .atZone(
                        zone.isEmpty()
                            ? defaultZone
                            : zone.equalsIgnoreCase("Z") ? ZoneOffset.UTC : parseZone(zone))
                    .toInstant(),
                ZoneOffset.UTC);
      }
      String time = DateTimeFormatter.ISO_LOCAL_TIME.format(civil);
      String canonical =
          switch (type) {
            case DATE -> civil.toLocalDate().toString();
            case TIME -> time;
            default -> civil.toLocalDate() + " " + time + (type == Scalar.TIMESTAMP ? "+00" : "");
          };
      return civil.getYear() < 1 || civil.getYear() > 9999
          ? Optional.empty()
          : Optional.of(
              new Value(
                  Fragment.createConstant("'" + canonical + "'::" + type.getEngineName(), null),
                  type));
    } catch (DateTimeException _) {
      return Optional.empty();
    }
  }

  private static int getNumber(Matcher match, String group) {
    return Integer.parseInt(match.group(group));
  }

  /**
   * Parses a name of the tz database, or an offset such as {@code -8} or {@code +05:30}.
   *
   * @throws DateTimeException if it is neither
   */
  public static ZoneId parseZone(String name) {
    Matcher offset = OFFSET.matcher(name);
    if (!offset.matches()) {
      if (name.equals("Z") || name.matches("(GMT|UTC?)?[+-].*")) {
        throw new DateTimeException(name);
      }
      return name.equalsIgnoreCase("UTC")
          ? ZoneOffset.UTC
          : ZoneId.of(name, Map.of("EST", "-05:00", "MST", "-07:00", "HST", "-10:00")).normalized();
    }
    int minutes =
        Integer.parseInt(
            requireNonNullElse(offset.group(3), requireNonNullElse(offset.group(4), "0")));
    int seconds = 3600 * Integer.parseInt(offset.group(2)) + 60 * minutes;
    if (minutes > 59 || seconds > 14 * 3600) {
      throw new DateTimeException(name);
    }
    return ZoneOffset.ofTotalSeconds(offset.group(1).equals("-") ? -seconds : seconds);
  }
}
