package dev.tarn.sql.googlesql.function;

import dev.tarn.engine.DuckSql;
import dev.tarn.sql.googlesql.type.AnalysisException;
import dev.tarn.sql.googlesql.type.Fragment;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/**
 * Translates the format strings of PARSE_DATE, PARSE_TIME, PARSE_DATETIME and PARSE_TIMESTAMP to a
 * regular expression with a group for each field.
 */
final class TimeParser {
  private static final String MONTHS =
      "january|february|march|april|may|june|july|august|september|october|november|december|jan|feb|mar|apr|jun|jul|aug|sep|oct|nov|dec";
  private static final String WEEKDAYS =
      "sunday|monday|tuesday|wednesday|thursday|friday|saturday|sun|mon|tue|wed|thu|fri|sat";

  private final StringBuilder pattern = new StringBuilder("^\\s*");
  private final List<String> groupNames = new ArrayList<>();

  private TimeParser() {}

  /** {@code arguments} are the type's name, the text and, for a TIMESTAMP, the default zone. */
  static Fragment parseTime(Fragment format, List<Fragment> arguments, CallContext context) {
    String typeName = String.valueOf(arguments.getFirst().getAttribute());
    Optional<String> text = Macros.requireConstant(format, "A format string");
    if (text.isEmpty()) {
      return Fragment.createText(
          typeName.equals("TIMESTAMP") ? "NULL::TIMESTAMPTZ" : "NULL::TIMESTAMP");
    }
    List<String> elements = TimeFormatter.splitFormat(text.get(), typeName);
    TimeParser parser = new TimeParser();
    for (int index = 0; index < elements.size(); index++) {
      parser.appendElement(
          elements.get(index), index + 1 < elements.size() ? elements.get(index + 1) : "");
    }
    parser.appendGroup("space", "\\s*$");
    parser.checkCombination();
    Fragment regex = Fragment.createString(parser.pattern.toString());
    return Fragment.evaluateOnce(
        arguments.subList(1, arguments.size()),
        bound -> {
          Fragment groups =
              Fragment.format(
                  "regexp_extract({}, {}, {})",
                  bound.getFirst(),
                  regex,
                  DuckSql.formatList(
                      parser.groupNames.stream().map(DuckSql::quoteLiteral).toList()));
          Fragment time =
              Fragment.evaluateOnce(
                  List.of(groups, bound.getLast()),
                  inner -> parser.buildTime(typeName, inner.getFirst(), inner.getLast(), context));
          return context.expandMacro(
              "check",
              Fragment.format("(NOT regexp_matches({}, {}))", bound.getFirst(), regex),
              Fragment.format("'Failed to parse input string \"' || {} || '\"'", bound.getFirst()),
              time);
        });
  }

  private void appendElement(String element, String next) {
    // BigQuery reads digits greedily, and does not give any back to the next element.
    String digits = next.matches("%(E.)?[YymdeHkIlMSj]|\\d.*") ? "\\d{%d}" : "\\d{1,%d}";
    switch (element) {
      case "%Y" -> appendGroup("year", digits.formatted(4));
      case "%E4Y" -> appendGroup("year", "\\d{4}");
      case "%y" -> appendGroup("shortYear", digits.formatted(2));
      case "%m" -> appendGroup("month", digits.formatted(2));
      case "%b", "%B" -> appendGroup("monthName", "(?i:" + MONTHS + ")");
      case "%d" -> appendGroup("day", digits.formatted(2));
      case "%e" -> appendGroup("day", " \\d|" + digits.formatted(2));
      case "%j" -> appendGroup("dayOfYear", digits.formatted(3));
      case "%H" -> appendGroup("hour", digits.formatted(2));
      case "%k" -> appendGroup("hour", " \\d|" + digits.formatted(2));
      case "%I", "%l" -> appendGroup("clockHour", digits.formatted(2));
      case "%p" -> appendGroup("meridiem", "(?i:[ap]m)");
      case "%M" -> appendGroup("minute", digits.formatted(2));
      case "%S" -> appendGroup("second", digits.formatted(2));
      case "%E*S", "%E1S", "%E2S", "%E3S", "%E4S", "%E5S", "%E6S" -> {
        appendGroup("second", "\\d{1,2}");
        appendGroup(
            "fraction",
            element.equals("%E*S") ? "(?:\\.\\d+)?" : "(?:\\.\\d{1," + element.charAt(2) + "})?");
      }
      case "%s" -> appendGroup("epoch", "-?\\d{1,12}");
      case "%z" -> appendGroup("zone", "[+-]\\d\\d(?:\\d\\d)?|[Zz]");
      case "%Ez" -> appendGroup("zone", "[+-]\\d\\d(?::?\\d\\d)?|[Zz]");
      case "%Z" -> appendGroup("zone", "\\S+");
      case "%a", "%A" -> pattern.append("(?i:" + WEEKDAYS + ")");
      case "%n", "%t" -> pattern.append("\\s*");
      case "%%" -> pattern.append('%');
      default -> {
        if (element.startsWith("%")) {
          throw AnalysisException.createUnsupported("Parsing with the format element %s", element);
        }
        element
            .codePoints()
            .forEach(character ->
                pattern.append(
                    Character.isWhitespace(character)
                        ? "\\s*"
                        : "\\x{" + Integer.toHexString(character) + "}"));
      }
    }
  }

  private void appendGroup(String name, String regex) {
    groupNames.add(name);
    pattern.append('(').append(regex).append(')');
  }

  private void checkCombination() {
    List<String> fields =
        groupNames.stream()
            .flatMap(name ->
                switch (name) {
                  case "shortYear" -> Stream.of("year");
                  case "monthName" -> Stream.of("month");
                  case "dayOfYear" -> Stream.of("month", "day");
                  case "clockHour" -> Stream.of("hour");
                  case "epoch" ->
                      Stream.of("year", "month", "day", "hour", "minute", "second", "zone");
                  default -> Stream.of(name);
                })
            .toList();
    if (Set.copyOf(fields).size() < fields.size()) {
      throw AnalysisException.createUnsupported("A format string that sets a field twice");
    }
  }

  private Fragment buildTime(
      String typeName, Fragment groups, Fragment defaultZone, CallContext context) {
    BiFunction<String, Integer, Fragment> getNumber =
        (name, absent) ->
            groupNames.contains(name)
                ? Fragment.format("CAST(nullif({}, '') AS BIGINT)", getGroup(groups, name))
                : Fragment.createConstant(absent.toString(), null);
    if (groupNames.contains("epoch")) {
      return context.expandMacro(
          "timestamp", Fragment.format("({} * 1000000)", getNumber.apply("epoch", 0)));
    }
    Fragment year =
        groupNames.contains("shortYear")
            ? Fragment.format("(({} + 31) % 100 + 1969)", getNumber.apply("shortYear", 0))
            : getNumber.apply("year", 1970);
    Fragment month =
        groupNames.contains("monthName")
            ? context.expandMacro("monthNumber", getGroup(groups, "monthName"))
            : getNumber.apply("month", 1);
    Fragment date =
        groupNames.contains("dayOfYear")
            ? context.expandMacro("dateInYear", year, getNumber.apply("dayOfYear", 1))
            : context.expandMacro("makeDate", year, month, getNumber.apply("day", 1));
    Fragment hour =
        groupNames.contains("clockHour")
            ? context.expandMacro(
                "clockHour", getNumber.apply("clockHour", 0), getGroup(groups, "meridiem"))
            : getNumber.apply("hour", 0);
    Fragment civil =
        Fragment.format(
            "(CAST({} AS TIMESTAMP) + to_microseconds({}))",
            date,
            context.expandMacro(
                "timeOfDay",
                hour,
                getNumber.apply("minute", 0),
                getNumber.apply("second", 0),
                getGroup(groups, "fraction")));
    return typeName.equals("TIMESTAMP")
        ? context.expandMacro(
            "instant",
            civil,
            groupNames.contains("zone")
                ? Fragment.format("regexp_replace({}, '^[Zz]$', 'UTC')", getGroup(groups, "zone"))
                : defaultZone)
        : context.expandMacro("datetime", civil);
  }

  private Fragment getGroup(Fragment groups, String name) {
    return groupNames.contains(name)
        ? Fragment.format("struct_extract({}, '{}')", groups, name)
        : Fragment.createString("");
  }
}
