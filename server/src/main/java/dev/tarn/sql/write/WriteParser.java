package dev.tarn.sql.write;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;

import com.google.common.collect.Sets;
import dev.tarn.error.TarnException;
import dev.tarn.sql.dialect.Dialect;
import dev.tarn.sql.write.StatementTokens.Span;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Tells statements that write from queries, and parses their skeleton. */
final class WriteParser {
  private static final Set<String> ROW_COMMANDS =
      Set.of("INSERT", "DELETE", "UPDATE", "MERGE", "TRUNCATE");
  private static final Set<String> DEFINITION_COMMANDS =
      Set.of("CREATE", "DROP", "ALTER", "COMMENT");

  /** Spares most queries a second pass of the lexer. */
  private static final Pattern ANY_COMMAND =
      Pattern.compile(
          "(?i)\\b(" + String.join("|", Sets.union(ROW_COMMANDS, DEFINITION_COMMANDS)) + ")\\b");

  private WriteParser() {}

  /**
   * Empty if {@code sql} is no write. A text that cannot be split into tokens counts as a query.
   */
  static Optional<StatementTokens> findWriteTokens(String sql, Dialect dialect) {
    try {
      return Optional.of(sql)
          .filter(text -> ANY_COMMAND.matcher(text).find())
          .map(text -> new StatementTokens(text, dialect))
          .filter(tokens ->
              DEFINITION_COMMANDS.contains(tokens.getKeyword(0))
                  || ROW_COMMANDS.contains(tokens.getKeyword(findCommand(tokens))));
    } catch (TarnException _) {
      return Optional.empty();
    }
  }

  /** The first token after the WITH clause, if there is one. */
  private static int findCommand(StatementTokens tokens) {
    return !tokens.matches(0, "WITH")
        ? 0
        : tokens.findTopLevel(
            new Span(1, tokens.size()),
            index ->
                tokens.matches(index - 1, ")")
                    && !Set.of(",", "AS", "USING").contains(tokens.getKeyword(index)));
  }

  /** The queries that Tarn composes have columns and tables with such names. */
  static boolean isReservedName(String name) {
    return name.regionMatches(true, 0, "_tarn_", 0, "_tarn_".length());
  }

  static WriteStatement parseStatement(StatementTokens tokens) {
    for (int index = 0; index < tokens.size(); index++) {
      if (tokens.matches(index, ";")) {
        throw new TarnException(INVALID_INPUT, "Send one statement at a time.");
      }
      if (tokens.isIdentifier(index) && isReservedName(tokens.getItem(index).value())) {
        throw tokens.createError(
            INVALID_INPUT, index, "The name", "starts with _tarn_, which is reserved.");
      }
    }
    // Every span below lies between balanced brackets, so none can leave those that are put around
    // it.
    int _ = tokens.findTopLevel(new Span(0, tokens.size()), _ -> false);
    StatementCursor cursor = new StatementCursor(tokens);
    cursor.moveTo(findCommand(tokens));
    WriteStatement statement =
        ROW_COMMANDS.contains(cursor.peekKeyword())
            ? new RowStatementParser(cursor).readStatement()
            : new DefinitionParser(cursor).readStatement();
    cursor.expectEnd();
    return statement;
  }
}
