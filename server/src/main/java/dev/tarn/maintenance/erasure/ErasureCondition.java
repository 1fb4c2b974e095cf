package dev.tarn.maintenance.erasure;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tarn.engine.DuckSql;
import dev.tarn.engine.Sandbox;
import dev.tarn.error.TarnException;
import dev.tarn.model.QualifiedName;
import dev.tarn.sql.parser.SqlTokens;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;

/**
 * The SQL condition that selects the rows to erase. Its text is personal data, so no message quotes
 * it, and it is stored only by {@link ConditionStore}.
 */
public final class ErasureCondition {
  private static final Set<String> KEYWORD_FUNCTIONS =
      Set.of("current_date", "current_time", "current_timestamp", "localtime", "localtimestamp");

  private static final int MIN_DISTINCT_LENGTH = 6;

  private final SqlTokens tokens;

  public ErasureCondition(String text) {
    this.tokens = new SqlTokens(text);
    int depth = 0;
    for (int token = 0; token < tokens.size(); token++) {
      depth += tokens.matches(token, "(") ? 1 : tokens.matches(token, ")") ? -1 : 0;
      if (depth < 0
          || tokens.matches(token, ";")
          || tokens.matches(token, "?")
          || tokens.getParameterNumber(token) > 0) {
        throw tokens.createError(
            INVALID_INPUT,
            token,
            "The condition",
            "has an unmatched bracket, a semicolon or a parameter.");
      }
    }
    if (tokens.size() == 0 || depth > 0) {
      throw new TarnException(
          INVALID_INPUT, "The condition is empty, or has a bracket that is not closed.");
    }
  }

  String getText() {
    return tokens.getText(0, tokens.size());
  }

  String formatWhere() {
    return " WHERE (" + getText() + "\n)";
  }

  /** Whether a row can match through only some of the columns. */
  public boolean hasAlternatives() {
    return IntStream.range(0, tokens.size())
        .anyMatch(token ->
            tokens.matches(token, "or")
                || tokens.matches(token, "coalesce")
                || tokens.matches(token, "case")
                || (tokens.isLiteral(token) && tokens.matches(token + 1, "in")));
  }

  /** Whether {@code text} holds one of the condition's literals, in any letter case. */
  boolean isQuotedBy(String text) {
    return hasLiteralIn(text, 1);
  }

  /** Like {@link #isQuotedBy}, for the literals that are too long to be there by chance. */
  public boolean hasTextIn(String text) {
    return hasLiteralIn(text, MIN_DISTINCT_LENGTH);
  }

  private boolean hasLiteralIn(String text, int minLength) {
    String folded = QualifiedName.foldCase(text);
    return IntStream.range(0, tokens.size())
        .filter(tokens::isLiteral)
        .mapToObj(token -> tokens.findString(token).orElse(tokens.getText(token)))
        .anyMatch(
            value -> value.length() >= minLength && folded.contains(QualifiedName.foldCase(value)));
  }

  /** The folded names of the columns that the condition reads, from the engine's parser. */
  Set<String> parseColumns(Sandbox sandbox) {
    JsonNode tree =
        sandbox
            .queryJson(
                "SELECT json_serialize_sql("
                    + DuckSql.quoteLiteral("SELECT 1" + formatWhere())
                    + ", skip_null := true, skip_empty := true)")
            .getFirst();
    if (tree.path("error").asBoolean() || tree.path("statements").size() != 1) {
      throw new TarnException(
          INVALID_INPUT,
          "The condition is not valid SQL. Write it as after WHERE, with text in single quotes: email = 'name@example.org'");
    }
    Set<String> columns = new TreeSet<>();
    Set<String> variables = new HashSet<>(KEYWORD_FUNCTIONS);
    // Not by recursion, as the tree can be thousands of levels deep.
    Deque<JsonNode> pending = new ArrayDeque<>(List.of(tree.get("statements")));
    while (!pending.isEmpty()) {
      JsonNode node = pending.pop();
      node.forEach(pending::push);
      switch (node.path("class").asText()) {
        case "COLUMN_REF" ->
            columns.add(QualifiedName.foldCase(node.path("column_names").path(0).asText()));
        case "LAMBDA" -> {
          if (!node.path("syntax_type").asText().contains("ARROW")) {
            node.path("lhs")
                .findValues("column_names")
                .forEach(names -> variables.add(QualifiedName.foldCase(names.path(0).asText())));
          }
        }
        case "SUBQUERY", "STAR" ->
            throw new TarnException(
                INVALID_INPUT,
                "The condition must not have a subquery or a star, whose result the erasure could change. List the values, as in id IN (1, 2).");
        default -> {}
      }
    }
    columns.removeAll(variables);
    if (columns.isEmpty()) {
      throw new TarnException(INVALID_INPUT, "The condition names no column.");
    }
    return columns;
  }

  @Override
  public String toString() {
    return "(a condition)";
  }
}
