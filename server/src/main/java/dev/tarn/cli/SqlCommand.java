package dev.tarn.cli;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.tarn.cli.client.CliContext;
import dev.tarn.cli.client.TextInput;
import dev.tarn.error.TarnException;
import dev.tarn.sql.dialect.Dialect;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Stack;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** tarn sql. Rows are printed as they arrive, and ending the command cancels the query. */
@Command(
    name = "sql",
    preprocessor = SqlCommand.LeadingComment.class,
    description = "Run SQL statements on the server.",
    footer = {
      "",
      "Examples:",
      "  tarn sql \"SELECT * FROM demo.orders LIMIT 10\"",
      "  tarn sql -f report.sql --format csv > report.csv",
      "  echo \"SELECT * FROM demo.orders VERSION AS OF 'loaded'\" | tarn sql --format json"
    })
final class SqlCommand implements Callable<Integer> {
  @Parameters(
      arity = "0..1",
      paramLabel = "QUERY",
      description = "The statements. Default: standard input, or on a terminal a shell")
  @Nullable String query;

  @Option(
      names = {"-f", "--file"},
      paramLabel = "FILE",
      description = "Run the statements in a file.")
  @Nullable String file;

  @Option(names = "--format", paramLabel = "table|csv|json", description = "Default: table")
  RowPrinter.Format format = RowPrinter.Format.TABLE;

  @Option(
      names = "--catalog",
      paramLabel = "NAME",
      description = "The catalog for names without one. Default: the server's")
  @Nullable String catalog;

  @Option(
      names = "--time-zone",
      paramLabel = "ZONE",
      description = "Such as Europe/Berlin. Default: UTC")
  @Nullable String timeZone;

  @Option(
      names = "--parameter",
      paramLabel = "VALUE",
      description =
          "The value of $1 or the first ?, and when repeated of the next. In GoogleSQL also NAME:TYPE:VALUE, as bq takes it.")
  List<String> parameters = new ArrayList<>();

  @Option(names = "--dialect", paramLabel = "duckdb|googlesql", description = "Default: duckdb")
  String dialect = "duckdb";

  @CommandLine.Spec @Nullable CommandSpec spec;

  private final CliContext context;

  /** A query that starts with a comment looks like an option, but for its line end. */
  static final class LeadingComment implements CommandLine.IParameterPreprocessor {
    @Override
    @SuppressWarnings("JdkObsolete") // The library's interface has the stack.
    public boolean preprocess(
        Stack<String> arguments, CommandSpec command, ArgSpec argument, Map<String, Object> info) {
      arguments.replaceAll(
          text -> text.startsWith("--") && text.contains("\n") ? " " + text : text);
      return false;
    }
  }

  SqlCommand(CliContext context) {
    this.context = context;
  }

  @Override
  public Integer call() {
    SqlClient client =
        new SqlClient(
            context,
            context.json ? RowPrinter.Format.JSON : format,
            catalog,
            timeZone,
            parseDialect());
    if (query == null && file == null && CliContext.isTerminal()) {
      new SqlShell(context, client).runShell();
    } else {
      client.runScript(readSql(), parameters);
    }
    return 0;
  }

  private String readSql() {
    if (query != null && file != null) {
      throw new CommandLine.ParameterException(
          requireNonNull(spec).commandLine(), "Give a query or --file, not both.");
    }
    if (query != null && !query.equals("-")) {
      return query;
    }
    return TextInput.readText(context, requireNonNullElse(file, "-"));
  }

  private Dialect parseDialect() {
    try {
      return Dialect.parseName(dialect);
    } catch (TarnException e) {
      throw new CommandLine.ParameterException(
          requireNonNull(spec).commandLine(), e.getMessage(), e);
    }
  }
}
