package dev.tarn.postgres;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.tarn.sql.parser.SqlTokens;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What a statement asks of the connection. */
sealed interface ClientCommand {
  /**
   * {@code sql} starts at {@code offset} of the statement. {@code copy} is null for ordinary rows.
   */
  record Query(String sql, int offset, @Nullable CopyFormat copy) implements ClientCommand {}

  /** A statement that changes a table, a view or a namespace. */
  record Write(Query query) implements ClientCommand {}

  /** {@code COPY … FROM STDIN}. Without {@code columns} it fills all of the table's. */
  record CopyIn(List<String> table, List<String> columns, CopyFormat format)
      implements ClientCommand {}

  record Declare(String name, boolean isBinary, boolean isHeld, Query query)
      implements ClientCommand {}

  record Fetch(String name, long rowLimit) implements ClientCommand {}

  /** A statement about the transaction or the session, or an empty one. */
  record Utility(String sql) implements ClientCommand {}

  static ClientCommand parseStatement(SqlTokens tokens, Predicate<String> isWrite) {
    return switch (tokens.getKeyword(0)) {
      case "",
          "begin",
          "start",
          "commit",
          "end",
          "rollback",
          "abort",
          "savepoint",
          "release",
          "set",
          "reset",
          "use",
          "discard",
          "deallocate",
          "close",
          "unlisten" ->
          new Utility(tokens.getSource());
      case "copy" -> CopyFormat.parseStatement(tokens);
      case "declare" -> parseDeclare(tokens);
      case "fetch" -> parseFetch(tokens);
      default -> {
        Query query = new Query(tokens.getSource(), 0, null);
        yield isWrite.test(query.sql()) ? new Write(query) : query;
      }
    };
  }

  private static String joinKeywords(SqlTokens tokens, int first, int end) {
    return IntStream.range(first, end)
        .mapToObj(token -> tokens.getKeyword(token) + " ")
        .collect(joining());
  }

  private static ClientCommand parseDeclare(SqlTokens tokens) {
    int keyword =
        IntStream.range(2, tokens.size())
            .filter(token -> tokens.matches(token, "for"))
            .findFirst()
            .orElse(0);
    String options = joinKeywords(tokens, 2, keyword);
    if (!options.matches("(binary )?(a?(in)?sensitive )?(no scroll )?cursor (with(out)? hold )?")) {
      throw new PostgresException(
          PostgresException.NOT_SUPPORTED,
          "Write DECLARE name [BINARY] [NO SCROLL] CURSOR [WITH HOLD] FOR query.");
    }
    return new Declare(
        tokens.getIdentifier(1),
        options.contains("binary"),
        options.contains("with hold"),
        new Query(tokens.getText(keyword + 1, tokens.size()), tokens.getStart(keyword + 1), null));
  }

  private static ClientCommand parseFetch(SqlTokens tokens) {
    Matcher direction =
        Pattern.compile("(?:forward |next )?(?:(all|[1-9]\\d{0,17}) )?(?:from |in )?")
            .matcher(joinKeywords(tokens, 1, tokens.size() - 1));
    if (!direction.matches()) {
      throw new PostgresException(
          PostgresException.NOT_SUPPORTED,
          "A cursor only moves forward. Write FETCH [count | ALL] FROM name.");
    }
    String count = requireNonNullElse(direction.group(1), "1");
    return new Fetch(
        tokens.getIdentifier(tokens.size() - 1),
        count.equals("all") ? Long.MAX_VALUE : Long.parseLong(count));
  }
}
