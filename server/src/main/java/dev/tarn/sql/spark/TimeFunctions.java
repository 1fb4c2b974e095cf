package dev.tarn.sql.spark;

import static dev.tarn.sql.googlesql.type.AnalysisException.createUnsupported;
import static dev.tarn.sql.spark.Term.DATE;
import static dev.tarn.sql.spark.Term.TIMESTAMP;
import static dev.tarn.sql.spark.Term.TIMESTAMP_NTZ;
import static dev.tarn.sql.spark.Term.expandTemplate;

import com.google.common.base.Ascii;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** The functions of dates and timestamps that take a unit or a pattern. */
record TimeFunctions(Casts casts) {
  private static final Pattern PATTERN_FIELD = Pattern.compile("([a-zA-Z])\\1*+|'T'|(?s:.)");
  private static final Map<String, String> DIRECTIVES =
      Map.ofEntries(
          Map.entry("yyyy", "%Y"),
          Map.entry("yy", "%y"),
          Map.entry("MM", "%m"),
          Map.entry("M", "%-m"),
          Map.entry("MMM", "%b"),
          Map.entry("MMMM", "%B"),
          Map.entry("dd", "%d"),
          Map.entry("d", "%-d"),
          Map.entry("E", "%a"),
          Map.entry("EEE", "%a"),
          Map.entry("EEEE", "%A"),
          Map.entry("HH", "%H"),
          Map.entry("mm", "%M"),
          Map.entry("ss", "%S"),
          Map.entry("'T'", "T"));
  private static final long SECONDS_PER_DAY = 86_400;

  /** Adds {@code count} of {@code unit}. Each 24 hours of an interval are a calendar day. */
  Term addInterval(Term time, long count, String unit) {
    String singular = unit.replaceFirst("S$", "");
    long months =
        count
            * switch (singular) {
              case "YEAR" -> 12;
              case "MONTH" -> 1;
              default -> 0;
            };
    long seconds =
        count
            * switch (singular) {
              case "YEAR", "MONTH" -> 0;
              case "WEEK" -> 7 * SECONDS_PER_DAY;
              case "DAY" -> SECONDS_PER_DAY;
              case "HOUR" -> 3600;
              case "MINUTE" -> 60;
              case "SECOND" -> 1;
              default -> throw createUnsupported("The interval unit %s", unit);
            };
    String template =
        "$0 + to_months(%s) + to_days(%s)".formatted(months, seconds / SECONDS_PER_DAY);
    if (time.type().equals(DATE) && !singular.matches("HOUR|MINUTE|SECOND")) {
      return expandTemplate(DATE, "CAST(" + template + " AS DATE)", time);
    }
    if (!time.isTemporal() || time.type().equals(DATE)) {
      throw Term.refuseTypes("An interval of " + unit, List.of(time));
    }
    return expandTemplate(
        time.type(),
        "$0 + to_seconds(" + seconds % SECONDS_PER_DAY + ")",
        casts.adjustLocalTime(time, template));
  }

  /** TRUNC, which has no unit below a week. */
  Term truncateDate(Term date, Term unit) {
    String name = parseUnit(unit);
    if (!isCalendarUnit(name)) {
      throw createUnsupported("TRUNC to %s", name);
    }
    return expandTemplate(
        DATE, "CAST(date_trunc('" + name + "', $0) AS DATE)", casts.castTerm(date, DATE));
  }

  /** DATE_TRUNC, whose result is a TIMESTAMP for every argument. */
  Term truncateTimestamp(Term unit, Term time) {
    String name = parseUnit(unit);
    Term instant = casts.castTerm(time, TIMESTAMP);
    return isCalendarUnit(name)
        ? casts.castTerm(truncateDate(instant, unit), TIMESTAMP)
        : casts.adjustLocalTime(instant, "date_trunc('" + name + "', $0)");
  }

  private static boolean isCalendarUnit(String name) {
    return name.matches("YEAR|QUARTER|MONTH|WEEK");
  }

  private static String parseUnit(Term unit) {
    String name = unit.getLiteral() instanceof String text ? Ascii.toUpperCase(text) : "";
    return switch (name) {
      case "YYYY", "YY" -> "YEAR";
      case "MM", "MON" -> "MONTH";
      case "DD" -> "DAY";
      case "YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND" -> name;
      default ->
          throw createUnsupported("Truncating to a unit other than a literal from YEAR to SECOND");
    };
  }

  /** DATE_FORMAT. */
  Term formatTimestamp(Term time, Term pattern) {
    if (!(pattern.getLiteral() instanceof String text) || text.isEmpty()) {
      throw createUnsupported("DATE_FORMAT with a pattern that is not a literal");
    }
    if (time.type().equals(TIMESTAMP_NTZ) && !casts.zone().getRules().isFixedOffset()) {
      throw createUnsupported("DATE_FORMAT of a TIMESTAMP_NTZ in the time zone %s", casts.zone());
    }
    String directives =
        PATTERN_FIELD
            .matcher(text)
            .replaceAll(field -> {
              if (!DIRECTIVES.containsKey(field.group()) && !field.group().matches("[-/:., _]")) {
                throw createUnsupported("The pattern field %s of DATE_FORMAT", field.group());
              }
              return DIRECTIVES.getOrDefault(field.group(), field.group());
            });
    return casts.formatTime(casts.castTerm(time, TIMESTAMP), "strftime($0, '" + directives + "')");
  }
}
