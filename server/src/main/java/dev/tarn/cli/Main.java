package dev.tarn.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tarn.cli.client.CliContext;
import dev.tarn.cli.client.CliException;
import dev.tarn.cli.client.Output;
import dev.tarn.cli.engines.ConnectCommand;
import dev.tarn.cli.engines.SparkCommand;
import dev.tarn.cli.engines.TokenCommand;
import dev.tarn.cli.imports.ImportCommand;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** The tarn command. It exits with 0 when done, 1 when it failed, and 2 on wrong usage. */
public final class Main {
  private Main() {}

  public static void main(String[] args) {
    // Otherwise picocli searches every jar for Groovy, and initializes converters that no option
    // uses.
    System.setProperty("picocli.disable.closures", "true");
    System.setProperty("picocli.converters.excludes", "java\\.(sql|time)\\..*");
    System.exit(
        run(
            args,
            System.getenv(),
            System.in,
            new FileOutputStream(FileDescriptor.out),
            System.err));
  }

  public static int run(
      String[] args,
      Map<String, String> environment,
      InputStream in,
      OutputStream out,
      OutputStream err) {
    CliContext context = new CliContext(environment, in, createWriter(out), createWriter(err));
    try {
      return createCommandLine(context, args.length == 0 ? "" : args[0]).execute(args);
    } finally {
      context.getOut().flush();
      context.getErr().flush();
    }
  }

  private static PrintWriter createWriter(OutputStream stream) {
    return new PrintWriter(new OutputStreamWriter(stream, UTF_8));
  }

  private static Map<String, Supplier<Object>> listCommands(CliContext context) {
    Map<String, Supplier<Object>> commands = new LinkedHashMap<>();
    commands.put("serve", () -> new ServeCommand(context));
    commands.put("console", () -> new ConsoleCommand(context));
    commands.put("connect", () -> new ConnectCommand(context));
    commands.put("spark", () -> SparkCommand.createCommandGroup(context));
    commands.put("import", () -> new ImportCommand(context));
    commands.put("demo", () -> new DemoCommand(context));
    commands.put("sql", () -> new SqlCommand(context));
    commands.put("load", () -> new LoadCommand(context));
    commands.put("queries", () -> new QueriesCommand(context));
    commands.put("search", () -> new SearchCommand(context));
    commands.put("catalog", () -> new CatalogCommands(context));
    commands.put("namespace", () -> new NamespaceCommands(context));
    commands.put(
        "table",
        () ->
            new CommandLine(new TableCommands(context))
                .addSubcommand(new ShowTableCommand(context))
                .addSubcommand(new SetTableCommand(context))
                .addSubcommand(new PurgeCommand(context))
                .addSubcommand(new HealthCommand(context)));
    commands.put("principal", () -> new PrincipalCommands(context));
    commands.put("key", () -> new KeyCommands(context));
    commands.put("role", () -> new RoleCommands(context));
    commands.put("provider", () -> new ProviderCommands(context));
    commands.put("grant", () -> new AccessCommands.Grant(context));
    commands.put("revoke", () -> new AccessCommands.Revoke(context));
    commands.put("access", () -> new AccessCommands(context));
    commands.put("audit", () -> new AuditCommand(context));
    commands.put("login", () -> new LoginCommand(context));
    commands.put("logout", () -> new LoginCommand.Logout(context));
    commands.put("token", () -> new TokenCommand(context));
    commands.put("whoami", () -> new LoginCommand.Whoami(context));
    commands.put("maintain", () -> new MaintainCommand(context));
    commands.put("erase", () -> new EraseCommand(context));
    commands.put("receipts", () -> new EraseCommand.Receipts(context));
    commands.put("policy", () -> new PolicyCommands(context));
    commands.put("jobs", () -> new JobsCommand(context));
    commands.put("backup", () -> new BackupCommands.CreateBackup(context));
    commands.put("restore", () -> new BackupCommands.Restore(context));
    commands.put("recovery", () -> new BackupCommands(context));
    return commands;
  }

  /**
   * Building every command takes longer than running one, so a known first word builds only its
   * own.
   */
  static CommandLine createCommandLine(CliContext context, String firstWord) {
    CommandLine root = new CommandLine(context);
    Map<String, Supplier<Object>> commands = listCommands(context);
    if (commands.containsKey(firstWord)) {
      root.addSubcommand(firstWord, commands.get(firstWord).get());
    } else {
      commands.forEach((name, command) -> root.addSubcommand(name, command.get()));
      root.addSubcommand(new Completion(root));
    }
    return root.setOut(context.getOut())
        .setErr(context.getErr())
        .setExpandAtFiles(false)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setUsageHelpWidth(100)
        .setDefaultValueProvider(argument -> findEnvironmentDefault(context, argument))
        .setParameterExceptionHandler(Main::handleUsageError)
        .setExecutionExceptionHandler((error, _, _) -> handleFailure(context, error));
  }

  /** Each of the server's options is also a variable: --token-lifetime is TARN_TOKEN_LIFETIME. */
  private static @Nullable String findEnvironmentDefault(CliContext context, ArgSpec argument) {
    if (argument instanceof OptionSpec option
        && !option.inherited()
        && List.of("serve", "restore").contains(option.command().name())
        && !option.longestName().equals(ServeCommand.RESET)) {
      return context.getVariable(
          "TARN_" + option.longestName().substring(2).replace('-', '_').toUpperCase(Locale.ROOT));
    }
    return null;
  }

  private static int handleUsageError(ParameterException error, String[] args) {
    CommandLine command = error.getCommandLine();
    PrintWriter err = command.getErr();
    if (String.valueOf(error.getMessage()).startsWith("Missing required subcommand")) {
      command.usage(err);
    } else {
      err.println("tarn: " + error.getMessage());
      if (error instanceof UnmatchedArgumentException unmatched
          && command.getSubcommands().isEmpty()
          && !unmatched.isUnknownOption()) {
        err.print(command.getHelp().fullSynopsis());
        err.println("An argument with spaces goes in quotes.");
      } else {
        UnmatchedArgumentException.printSuggestions(error, err);
      }
      err.println(
          "For usage and examples, run: " + command.getCommandSpec().qualifiedName() + " --help");
    }
    return CommandLine.ExitCode.USAGE;
  }

  private static int handleFailure(CliContext context, Exception error) {
    if (error.getMessage() == null || context.getVariable("TARN_DEBUG") != null) {
      error.printStackTrace(context.getErr());
    }
    context
        .getErr()
        .println("tarn: " + Output.escapeControlCharacters(String.valueOf(error.getMessage())));
    return error instanceof CliException.Usage
        ? CommandLine.ExitCode.USAGE
        : CommandLine.ExitCode.SOFTWARE;
  }

  @Command(
      name = "completion",
      description = "Print completion for bash and zsh.",
      footer = {"", "Example:", "  source <(tarn completion)"})
  private record Completion(CommandLine root) implements Runnable {
    @Override
    public void run() {
      root.getOut().println(AutoComplete.bash("tarn", root));
    }
  }
}
