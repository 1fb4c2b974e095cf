package dev.tarn.cli;

import static java.util.Objects.requireNonNull;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import dev.tarn.cli.client.ApiClient;
import dev.tarn.cli.client.CliContext;
import dev.tarn.cli.client.CliException;
import dev.tarn.cli.client.Output;
import dev.tarn.error.TarnException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jline.reader.Candidate;
import org.jline.reader.EOFError;
import org.jline.reader.EndOfFileException;
import org.jline.reader.LineReader;
import org.jline.reader.LineReaderBuilder;
import org.jline.reader.ParsedLine;
import org.jline.reader.UserInterruptException;
import org.jline.reader.impl.DefaultParser;
import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;

/** The interactive form of tarn sql, with history and completion. */
final class SqlShell {
  private static final List<String> KEYWORDS =
      List.of(
          "SELECT",
          "FROM",
          "WHERE",
          "GROUP BY",
          "ORDER BY",
          "HAVING",
          "LIMIT",
          "JOIN",
          "SHOW",
          "TABLES",
          "NAMESPACES",
          "DESCRIBE",
          "EXPLAIN",
          "SUMMARIZE",
          "USE");
  private static final String TABLE_NAMES =
      "SELECT table_schema || '.' || table_name FROM information_schema.tables LIMIT 20000";

  private final CliContext context;
  private final SqlClient client;
  private final Map<String, List<String>> namesByQuery = new HashMap<>();

  SqlShell(CliContext context, SqlClient client) {
    this.context = context;
    this.client = client;
  }

  void runShell() {
    context.getClient().get(ApiClient.createApiPath("whoami"));
    try (Terminal terminal =
        TerminalBuilder.builder().provider(TerminalBuilder.PROP_PROVIDER_FFM).build()) {
      LineReader reader =
          LineReaderBuilder.builder()
              .terminal(terminal)
              .parser(new StatementParser())
              .completer((_, line, candidates) ->
                  listCompletions(line.line()).forEach(word -> candidates.add(new Candidate(word))))
              .variable(LineReader.HISTORY_FILE, createHistoryFile())
              .variable(LineReader.SECONDARY_PROMPT_PATTERN, "   -> ")
              .option(LineReader.Option.DISABLE_EVENT_EXPANSION, true)
              .option(LineReader.Option.CASE_INSENSITIVE, true)
              .build();
      terminal.handle(Terminal.Signal.INT, _ -> client.cancelStatement());
      terminal
          .writer()
          .println(
              "End a statement with a semicolon. Tab completes, Ctrl-C cancels and Ctrl-D exits.");
      for (String line = readStatement(reader); !isExit(line); line = readStatement(reader)) {
        runLine(line);
      }
    } catch (IOException e) {
      throw new CliException("Cannot use the terminal or the history file: " + e.getMessage(), e);
    }
  }

  /** Statements can hold sensitive values, so only the owner may read it. */
  private Path createHistoryFile() throws IOException {
    Path file =
        Files.createDirectories(requireNonNull(context.getLoginFile().getParent()))
            .resolve("sql-history");
    return Files.exists(file)
        ? file
        : Files.createFile(
            file,
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
  }

  private static boolean isExit(String line) {
    return line.strip().matches("(?i)(exit|quit|\\\\q);?");
  }

  private static String readStatement(LineReader reader) {
    try {
      return reader.readLine("tarn> ");
    } catch (UserInterruptException _) {
      return "";
    } catch (EndOfFileException _) {
      return "exit";
    }
  }

  private void runLine(String line) {
    try {
      if (!line.isBlank()) {
        namesByQuery.clear();
        client.runScript(line, List.of());
      }
    } catch (CliException | TarnException e) {
      context.getErr().println(Output.escapeControlCharacters(String.valueOf(e.getMessage())));
    }
    context.getOut().flush();
    context.getErr().flush();
  }

  /** Keywords, tables, and the columns of the tables that {@code line} names. */
  private List<String> listCompletions(String line) {
    Set<String> words = Set.copyOf(Splitter.on(CharMatcher.anyOf(" \n\t,;()")).splitToList(line));
    List<String> tables =
        fetchNames(TABLE_NAMES).stream().filter(name -> name.matches("[\\w.]+")).toList();
    return Stream.of(
            KEYWORDS.stream(),
            tables.stream(),
            tables.stream()
                .filter(words::contains)
                .flatMap(table -> fetchNames("SHOW COLUMNS FROM " + table).stream()))
        .flatMap(names -> names)
        .map(Output::escapeControlCharacters)
        .toList();
  }

  private List<String> fetchNames(String sql) {
    try {
      return namesByQuery.computeIfAbsent(
          sql, _ -> client.fetchRows(sql).valueStream().map(row -> row.path(0).asText()).toList());
    } catch (CliException _) {
      return List.of();
    }
  }

  /** Continues a line until it ends with a semicolon. */
  private final class StatementParser extends DefaultParser {
    StatementParser() {
      setEscapeChars(null);
    }

    @Override
    public ParsedLine parse(String line, int cursor, ParseContext purpose) {
      if (purpose == ParseContext.ACCEPT_LINE
          && !line.isBlank()
          && !isExit(line)
          && !client.isComplete(line)) {
        throw new EOFError(-1, -1, "The statement has no semicolon.");
      }
      return super.parse(line, cursor, purpose);
    }
  }
}
