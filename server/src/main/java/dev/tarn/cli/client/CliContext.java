package dev.tarn.cli.client;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tarn.server.DataDirectory;
import java.io.InputStream;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The options that every command takes, and what follows from them: the server and the output. */
@Command(
    name = "tarn",
    description = "A lakehouse catalog for Apache Iceberg tables.",
    synopsisSubcommandLabel = "COMMAND",
    versionProvider = CliContext.Version.class,
    footer = {
      "",
      "Examples:",
      "  tarn serve",
      "  tarn connect spark",
      "  tarn table list lake.sales",
      "",
      "Commands reach the server in TARN_URI with TARN_CREDENTIAL. Without those they use the saved",
      "login, or else the local server whose data folder they can read."
    })
public final class CliContext {
  private static final String DEFAULT_URI = "http://127.0.0.1:8181";

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  @Option(
      names = {"-V", "--version"},
      versionHelp = true,
      description = "Show the version.")
  boolean version;

  @Option(names = "--json", scope = ScopeType.INHERIT, description = "Print JSON, for scripts.")
  public boolean json;

  @Option(
      names = "--data",
      paramLabel = "DIR",
      scope = ScopeType.INHERIT,
      description = "The server's data folder. Default: ~/.tarn")
  public @Nullable String data;

  private final Map<String, String> environment;
  private final InputStream in;
  private final PrintWriter out;
  private final PrintWriter err;
  private @Nullable ApiClient client;

  public CliContext(
      Map<String, String> environment, InputStream in, PrintWriter out, PrintWriter err) {
    this.environment = environment;
    this.in = in;
    this.out = out;
    this.err = err;
  }

  static final class Version implements IVersionProvider {
    static String getNumber() {
      return Objects.requireNonNullElse(
          CliContext.class.getPackage().getImplementationVersion(), "development");
    }

    @Override
    public String[] getVersion() {
      return new String[] {"tarn " + getNumber()};
    }
  }

  /** An environment variable; one that is blank counts as not set. */
  public @Nullable String getVariable(String name) {
    String value = environment.getOrDefault(name, "").strip();
    return value.isEmpty() ? null : value;
  }

  @SuppressWarnings("SystemConsoleNull") // Java 25 returns null without a terminal.
  public static boolean isTerminal() {
    return System.console() != null;
  }

  public Map<String, String> getEnvironment() {
    return environment;
  }

  public InputStream getIn() {
    return in;
  }

  public PrintWriter getOut() {
    return out;
  }

  public PrintWriter getErr() {
    return err;
  }

  public Output createOutput() {
    return new Output(out, json ? Output.Style.JSON : Output.Style.PEOPLE);
  }

  Path getHomeDirectory() {
    return Path.of(
        Objects.requireNonNullElse(getVariable("HOME"), System.getProperty("user.home")));
  }

  /** A path as typed. A shell leaves the tilde alone in --data=~/x and in quotes. */
  public Path resolvePath(String input) {
    return (input.startsWith("~/")
            ? getHomeDirectory().resolve(input.substring(2))
            : Path.of(input))
        .toAbsolutePath()
        .normalize();
  }

  /** A storage URI as it is, and a directory as its absolute URI. */
  public String resolveLocation(String input) {
    return input.contains(":/") ? input.strip() : "file://" + resolvePath(input.strip());
  }

  public @Nullable String findDataOption() {
    return data != null ? data : getVariable("TARN_DATA");
  }

  public Path getDataDirectory() {
    return resolvePath(Objects.requireNonNullElse(findDataOption(), "~/.tarn"));
  }

  public Path getLoginFile() {
    String config = getVariable("XDG_CONFIG_HOME");
    return (config == null ? getHomeDirectory().resolve(".config") : Path.of(config))
        .resolve("tarn/login.json");
  }

  public ApiClient getClient() {
    if (client == null) {
      client = createClient();
    }
    return client;
  }

  private ApiClient createClient() {
    String uri = getVariable("TARN_URI");
    String credential = getVariable("TARN_CREDENTIAL");
    String token = getVariable("TARN_TOKEN");
    String trust = getVariable("TARN_CA_FILE");
    Path local = getDataDirectory().resolve(DataDirectory.CONNECTION);
    Path file = findDataOption() == null && Files.exists(getLoginFile()) ? getLoginFile() : local;
    JsonNode known = Files.isReadable(file) ? JsonNodes.read(file) : JsonNodes.createObject();
    String knownUri = known.path("uri").asText(DEFAULT_URI);
    String address = uri == null ? knownUri : ApiClient.normalizeAddress(uri);
    trust = trust != null ? trust : known.path("trust").textValue();
    if (credential != null || token != null) {
      return credential != null
          ? new ApiClient(address, ApiClient.CREDENTIAL, credential, trust)
          : new ApiClient(address, ApiClient.TOKEN, Objects.requireNonNull(token), trust);
    }
    // What is stored is for one server, and is never sent to another.
    if (!address
            .replace("//localhost", "//127.0.0.1")
            .equals(knownUri.replace("//localhost", "//127.0.0.1"))
        || known.isEmpty()) {
      throw new CliException(
          uri != null
              ? "Set TARN_CREDENTIAL to PRINCIPAL:SECRET for " + address + ", or run tarn login."
              : "No server is running on "
                  + getDataDirectory()
                  + ". Start one with tarn serve, or set TARN_URI and TARN_CREDENTIAL.");
    }
    return known.has(ApiClient.CREDENTIAL)
        ? new ApiClient(
            address, ApiClient.CREDENTIAL, known.get(ApiClient.CREDENTIAL).asText(), trust)
        : new ApiClient(
            address, ApiClient.TOKEN, DeviceFlow.getFreshToken(known, file, trust), trust);
  }
}
