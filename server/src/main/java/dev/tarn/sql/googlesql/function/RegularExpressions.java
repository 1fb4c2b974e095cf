package dev.tarn.sql.googlesql.function;

import dev.tarn.sql.googlesql.type.AnalysisException;
import dev.tarn.sql.googlesql.type.Fragment;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Inspects constant regular expressions. BigQuery and the engine both match with RE2. */
final class RegularExpressions {
  private static final Pattern TOKEN =
      Pattern.compile(
          "(?s)\\\\Q.*?(?:\\\\E|\\z)|\\\\[pPx]\\{[^}]*}|\\\\.|\\[\\^?]?(?:\\[:\\w+:]|\\\\.|[^]])*+]|\\(\\?P?<\\w+>|\\(\\?[a-zA-Z-]*+:?|.");

  private RegularExpressions() {}

  private static List<String> listTokens(Fragment pattern) {
    return TOKEN
        .matcher(
            Macros.requireConstant(pattern, "An extraction with a regular expression").orElse(""))
        .results()
        .map(MatchResult::group)
        .toList();
  }

  private static boolean opensGroup(String token) {
    return token.equals("(") || (token.startsWith("(") && token.endsWith(">"));
  }

  /**
   * The number of the group that an extraction returns: 1 if the pattern has one, and otherwise 0.
   */
  static long countGroups(Fragment pattern) {
    long groupCount = listTokens(pattern).stream().filter(RegularExpressions::opensGroup).count();
    if (groupCount > 1) {
      throw AnalysisException.createInvalid(
          "A regular expression for an extraction can have at most 1 capturing group");
    }
    return groupCount;
  }

  /** {@code \C} matches one byte, with which the engine could split a character. */
  static Fragment checkPattern(Fragment pattern) {
    if (pattern.getAttribute() instanceof String && listTokens(pattern).contains("\\C")) {
      throw AnalysisException.createUnsupported("\\C in a regular expression");
    }
    return pattern;
  }
}
