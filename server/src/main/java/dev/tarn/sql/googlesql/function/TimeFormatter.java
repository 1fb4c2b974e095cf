package dev.tarn.sql.googlesql.function;

import dev.tarn.sql.googlesql.type.AnalysisException;
import dev.tarn.sql.googlesql.type.Fragment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Translates the format strings of FORMAT_DATE, FORMAT_TIME, FORMAT_DATETIME and FORMAT_TIMESTAMP.
 */
final class TimeFormatter {
  private static final Pattern ELEMENT = Pattern.compile("(?s)%(?:E[\\d*]*+|O)?.?|[^%]++");
  private static final Map<String, String> ABBREVIATIONS =
      Map.of(
          "%F",
          "%Y-%m-%d",
          "%T",
          "%H:%M:%S",
          "%X",
          "%H:%M:%S",
          "%R",
          "%H:%M",
          "%D",
          "%m/%d/%y",
          "%x",
          "%m/%d/%y",
          "%c",
          "%a %b %e %H:%M:%S %Y",
          "%r",
          "%I:%M:%S %p",
          "%h",
          "%b",
          "%E0S",
          "%S");

  private TimeFormatter() {}

  /**
   * The elements and literal texts of {@code format}, which must be ones that {@code typeName} has.
   */
  static List<String> splitFormat(String format, String typeName) {
    List<String> elements = new ArrayList<>();
    for (String element : ELEMENT.matcher(format).results().map(MatchResult::group).toList()) {
      String expansion = ABBREVIATIONS.get(element);
      if (expansion != null) {
        elements.addAll(splitFormat(expansion, typeName));
        continue;
      }
      String letters =
          switch (typeName) {
            case "DATE" -> "AaBbCdeGgjmQUuVWwYy";
            case "TIME" -> "HIklMPpS";
            case "DATETIME" -> "AaBbCdeGgjmQUuVWwYyHIklMPpS";
            default -> "AaBbCdeGgjmQUuVWwYyHIklMPpSszZ";
          };
      if (element.startsWith("%")
          && (element.length() == 1
              || (letters + "%nt").indexOf(element.charAt(element.length() - 1)) < 0)) {
        throw AnalysisException.createUnsupported(
            "The format element %s for a %s", element, typeName);
      }
      elements.add(element);
    }
    return elements;
  }

  /**
   * {@code arguments} are the type's name, the civil time and, for a TIMESTAMP, it and its zone.
   */
  static Fragment formatTime(Fragment format, List<Fragment> arguments, CallContext context) {
    Optional<String> text = Macros.requireConstant(format, "A format string");
    if (text.isEmpty()) {
      return format;
    }
    List<String> elements =
        splitFormat(text.get(), String.valueOf(arguments.getFirst().getAttribute()));
    return Fragment.evaluateOnce(
        arguments.subList(1, arguments.size()),
        bound -> {
          List<Fragment> pieces = new ArrayList<>(List.of(Fragment.createString("")));
          for (String element : elements) {
            pieces.add(formatElement(element, bound, context));
          }
          return Fragment.format(
              "CASE WHEN {} IS NOT NULL THEN concat({}) END",
              bound.getFirst(),
              Fragment.join(", ", pieces));
        });
  }

  private static Fragment formatElement(String element, List<Fragment> times, CallContext context) {
    Fragment civil = times.getFirst();
    if (!element.startsWith("%")) {
      return Fragment.createString(element);
    }
    if (element.matches("%[AaBbdHIjMmpSUuVWwy]|%E4Y")) {
      return Fragment.format("strftime({}, '%{}')", civil, element.charAt(element.length() - 1));
    }
    if (element.matches("%E[1-6]S")) {
      return Fragment.format("left(strftime({}, '%S.%f'), {})", civil, 3 + element.charAt(2) - '0');
    }
    if (FunctionTable.findMacro("format" + element).isEmpty()
        || (element.equals("%Z") && !"UTC".equals(times.getLast().getAttribute()))) {
      throw AnalysisException.createUnsupported(
          "The format element %s%s", element, element.equals("%Z") ? " outside UTC" : "");
    }
    return Macros.expandMacro("format" + element, times, context);
  }
}
