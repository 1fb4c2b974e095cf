package dev.tarn.sql.googlesql.function;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import dev.tarn.sql.googlesql.type.AnalysisException;
import dev.tarn.sql.googlesql.type.Fragment;
import dev.tarn.sql.googlesql.type.TemporalLiterals;
import java.time.DateTimeException;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Expands the macros of templates. Those here need the value of a constant argument. */
final class Macros {
  private static final Pattern JSON_PATH_STEP =
      Pattern.compile(
          "\\.\"(?<quoted>[^\"\\\\]+)\"|\\['(?<bracketed>[^'\"\\\\]+)']|\\[(?<index>\\d{1,9})]|\\.(?<name>[\\p{L}\\p{N}_][\\p{L}\\p{N}_ :-]*+)");

  /** The characters with Unicode's property White_Space. */
  private static final String WHITESPACE =
      IntStream.rangeClosed(0, 0x3000)
          .mapToObj(Character::toString)
          .filter(Pattern.compile("\\p{IsWhite_Space}").asMatchPredicate())
          .collect(joining());

  private Macros() {}

  static Fragment expandMacro(String name, List<Fragment> arguments, CallContext context) {
    Fragment first = arguments.isEmpty() ? Fragment.createText("") : arguments.getFirst();
    return switch (name) {
      case "fail" ->
          context.failsToNull() ? Fragment.createText("NULL") : Fragment.createFailure(first);
      case "defaultZone" -> context.getDefaultZone();
      case "principal" -> Fragment.createString(context.principal());
      case "civil", "instant" -> convertZone(name, first, arguments.getLast(), context);
      case "latin1" ->
          first.getAttribute() instanceof String bytes
              ? Fragment.createString(bytes)
              : expandTemplate(name, arguments, context);
      case "group" ->
          Fragment.createConstant(Long.toString(RegularExpressions.countGroups(first)), null);
      case "like" ->
          Fragment.format(
              arguments.getLast().getAttribute() instanceof String pattern
                      && !pattern.contains("\\")
                  ? "({} LIKE {})"
                  : "({} LIKE {} ESCAPE '\\')",
              first,
              arguments.getLast());
      case "whitespace" -> Fragment.createString(WHITESPACE);
      case "digits" -> clampDigits(first);
      case "pattern" -> RegularExpressions.checkPattern(first);

      case "path", "legacyPath" ->
          translateJsonPath(first, name.equals("path") ? "bracketed" : "quoted");
      case "formatTime" ->
          TimeFormatter.formatTime(first, arguments.subList(1, arguments.size()), context);
      case "parseTime" ->
          TimeParser.parseTime(first, arguments.subList(1, arguments.size()), context);
      default ->
          expandTemplate(
              name.endsWith(".") ? name + first.getAttribute() : name, arguments, context);
    };
  }

  private static Fragment expandTemplate(
      String name, List<Fragment> arguments, CallContext context) {
    return FunctionTable.findMacro(name)
        .orElseThrow(() ->
            AnalysisException.createInvalid(
                "The function does not take %s", name.substring(name.indexOf('.') + 1)))
        .expandTemplate(arguments, context);
  }

  /**
   * The text of a literal or a parameter, or empty for NULL. {@code subject} names it in an error.
   */
  static Optional<String> requireConstant(Fragment argument, String subject) {
    if (argument.getKind() != Fragment.Kind.CONSTANT) {
      throw AnalysisException.createUnsupported("%s that is not a literal or a parameter", subject);
    }
    return Optional.ofNullable((String) argument.getAttribute());
  }

  /**
   * A fixed offset needs only arithmetic, which is many times faster than the engine's calendar.
   */
  private static Fragment convertZone(
      String direction, Fragment time, Fragment zone, CallContext context) {
    if (zone.getAttribute() instanceof String name) {
      try {
        return TemporalLiterals.parseZone(name) instanceof ZoneOffset offset
            ? context.expandMacro(
                direction + "AtOffset",
                time,
                Fragment.createConstant("(" + offset.getTotalSeconds() * 1_000_000L + ")", null))
            : context.expandMacro(direction + "InZone", time, zone);
      } catch (DateTimeException _) {
        return context.expandMacro(
            direction + "InZone",
            time,
            context.expandMacro("fail", Fragment.createString("Invalid time zone: " + name)));
      }
    }
    return context.expandMacro(direction + "InZone", time, context.expandMacro("zone", zone));
  }

  /**
   * {@code forbiddenGroup} is the way to quote a key that belongs to the other family of functions.
   */
  private static Fragment translateJsonPath(Fragment argument, String forbiddenGroup) {
    Optional<String> path = requireConstant(argument, "A JSONPath");
    if (path.isEmpty()) {
      return argument;
    }
    StringBuilder translated = new StringBuilder("$");
    Matcher step = JSON_PATH_STEP.matcher(path.get());
    if (!path.get().startsWith("$")) {
      throw AnalysisException.createInvalid("A JSONPath must start with $");
    }
    for (int offset = 1; offset < path.get().length(); offset = step.end()) {
      if (!step.region(offset, path.get().length()).lookingAt()
          || step.group(forbiddenGroup) != null
          || "*".equals(step.group("quoted"))) {
        throw AnalysisException.createUnsupported(
            "The JSONPath step %s", Ascii.truncate(path.get().substring(offset), 40, "..."));
      }
      translated.append(
          step.group("index") != null
              ? "[" + Integer.parseInt(step.group("index")) + "]"
              : ".\""
                  + Stream.of("quoted", "bracketed", "name")
                      .map(step::group)
                      .filter(Objects::nonNull)
                      .findFirst()
                      .orElseThrow()
                  + "\"");
    }
    return Fragment.createString(translated.toString());
  }

  /** The engine rounds a decimal only to a constant number of digits. */
  private static Fragment clampDigits(Fragment digits) {
    if (digits.getKind() != Fragment.Kind.CONSTANT) {
      throw AnalysisException.createUnsupported(
          "Rounding a NUMERIC to digits that are not a literal or a parameter");
    }
    return digits.getAttribute() instanceof Long count
        ? Fragment.createConstant("(" + Math.clamp(count, -30, 9) + ")", null)
        : Fragment.createConstant("0 + NULL::INTEGER", null);
  }
}
