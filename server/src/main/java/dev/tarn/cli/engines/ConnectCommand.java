package dev.tarn.cli.engines;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Ascii;
import dev.tarn.catalog.EngineSettings;
import dev.tarn.catalog.EngineSettings.Engine;
import dev.tarn.catalog.EngineSettings.OAuth;
import dev.tarn.catalog.EngineSettings.SigV4;
import dev.tarn.catalog.EngineSettings.SignIn;
import dev.tarn.cli.client.ApiClient;
import dev.tarn.cli.client.CliContext;
import dev.tarn.cli.client.CliException;
import dev.tarn.cli.client.JsonNodes;
import dev.tarn.model.QualifiedName;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Prints an engine's settings, with the caller's own credential in them. */
@Command(
    name = "connect",
    description = "Print the settings that connect an engine. They hold your secret.",
    footer = {
      "",
      "Examples:",
      "  tarn connect spark > tarn.conf && spark-sql --properties-file tarn.conf",
      "  tarn key create etl --output etl.json && tarn connect flink --catalog sales --key etl.json"
    })
public final class ConnectCommand implements Runnable {
  enum Target {
    SPARK,
    FLINK,
    TRINO,
    PYICEBERG,
    BQ,
    BIGQUERY
  }

  @Parameters(
      paramLabel = "spark|flink|trino|pyiceberg|bq|bigquery",
      description = "The engine, or bq, or Google's Python client for BigQuery.")
  Target target = Target.SPARK;

  @Option(
      names = "--catalog",
      paramLabel = "NAME",
      description = "Default: the server's default catalog")
  @Nullable String catalog;

  @Option(
      names = "--key",
      paramLabel = "FILE",
      description = "Sign in with this key, from tarn key create --output. Default: as you do")
  @Nullable String keyFile;

  @Option(
      names = "--spark-version",
      paramLabel = "VERSION",
      description = "3.5, 4.0 or 4.1, for the packages. Default: that of your Spark, or 3.5")
  @Nullable String sparkVersion;

  private final CliContext context;

  public ConnectCommand(CliContext context) {
    this.context = context;
  }

  static JsonNode fetchCatalog(ApiClient client, @Nullable String named) {
    return client.get(
        ApiClient.createApiPath(
            "catalogs", QualifiedName.parse(client.resolveCatalog(named)).getCatalog()));
  }

  static EngineSettings createSettings(ApiClient client, JsonNode catalog, SignIn signIn) {
    Map<String, String> storage = new HashMap<>();
    catalog
        .path("storage")
        .properties()
        .forEach(it -> storage.put(it.getKey(), it.getValue().asText()));
    return new EngineSettings(
        client.get(ApiClient.createApiPath("whoami")).get("server").asText(),
        catalog.get("name").asText(),
        catalog.get("location").asText(),
        storage,
        signIn);
  }

  private SignIn createSignIn(ApiClient client) {
    if (keyFile == null) {
      return new OAuth(client.secretKind(), client.secret());
    }
    JsonNode key;
    try {
      key = JsonNodes.MAPPER.readTree(context.resolvePath(keyFile).toFile());
    } catch (IOException _) {
      key = JsonNodes.createObject(); // The parser's message could quote the secret.
    }
    if (key.has(ApiClient.CREDENTIAL)) {
      return new OAuth(ApiClient.CREDENTIAL, key.get(ApiClient.CREDENTIAL).asText());
    }
    if (key.has("secret-access-key")) {
      return new SigV4(key.path("access-key-id").asText(), key.get("secret-access-key").asText());
    }
    if (key.path("type").asText().equals("service_account")) {
      return new EngineSettings.Google(context.resolvePath(keyFile).toString());
    }
    throw new CliException(
        "Found no key of the type secret, sigv4 or google in "
            + keyFile
            + ". To make one, run: tarn key create PRINCIPAL --output FILE");
  }

  @Override
  public void run() {
    ApiClient client = context.getClient();
    EngineSettings settings =
        createSettings(client, fetchCatalog(client, catalog), createSignIn(client));
    if (target == Target.BQ || target == Target.BIGQUERY) {
      BigQuerySettings bigQuery = new BigQuerySettings(client, settings);
      Map<String, String> values =
          target == Target.BQ ? bigQuery.createVariables() : bigQuery.createClientSettings();
      context
          .createOutput()
          .printResult(
              JsonNodes.toNode(values),
              () ->
                  context
                      .getOut()
                      .print(
                          target == Target.BQ
                              ? BigQuerySettings.formatShell(values)
                              : BigQuerySettings.formatPython(values)));
      return;
    }
    Engine engine = Engine.valueOf(target.name());
    if (engine == Engine.PYICEBERG && Ascii.toLowerCase(settings.location()).startsWith("oss:")) {
      context
          .getErr()
          .println(
              "Note: on oss://, PyIceberg needs a storage key of its own. Add s3.access-key-id and s3.secret-access-key.");
    }
    context
        .createOutput()
        .printResult(
            JsonNodes.toNode(settings.createSettings(engine)),
            () -> context.getOut().print(formatSettings(settings, engine)));
  }

  private String formatSettings(EngineSettings settings, Engine engine) {
    if (engine != Engine.SPARK) {
      return settings.formatSettings(engine);
    }
    if (sparkVersion != null) {
      return settings.formatSparkProperties(resolveSparkLine(sparkVersion.strip()));
    }
    String line = EngineSettings.DEFAULT_SPARK_LINE;
    Map<String, String> javaSettings = Map.of();
    try {
      SparkHome spark = SparkHome.find(context);
      line = resolveSparkLine(spark.line());
      javaSettings = createJavaSettings(spark);
    } catch (CliException | IOException e) {
      // The settings may be meant for another machine, so this one's Spark is no reason to fail.
      context.getErr().println("Note: " + e.getMessage());
    }
    return settings.formatSparkProperties(line) + EngineSettings.formatProperties(javaSettings);
  }

  /** {@code version} is a release such as 3.5 or 3.5.5, or a line such as 3.5_2.13. */
  private static String resolveSparkLine(String version) {
    return EngineSettings.SPARK_RUNTIMES.keySet().stream()
        .sorted()
        .filter(line -> line.startsWith(version.replaceFirst("^(\\d+\\.\\d+)(\\.\\d+)?$", "$1_")))
        .findFirst()
        .orElseThrow(() ->
            new CliException(
                "Tarn knows no Iceberg runtime for Spark %s. Use Spark 3.5, 4.0 or 4.1 (%s)."
                    .formatted(version, SparkHome.INSTALL_COMMAND)));
  }

  /** What {@code spark} needs on the Java that its own scripts would select. */
  private Map<String, String> createJavaSettings(SparkHome spark) throws IOException {
    SparkJava sparkJava = new SparkJava(context, spark);
    JavaInstallation java = sparkJava.selectJava();
    if (spark.findConfiguredJavaHome(context).isEmpty()) {
      Optional<JavaInstallation> inherited =
          JavaInstallation.findDefault(context).filter(sparkJava::isSupported);
      if (inherited.isEmpty()) {
        context
            .getErr()
            .printf(
                "Note: Spark %s needs another Java than the default. Run it with JAVA_HOME=%s%n",
                spark.getRelease(), java.home());
      }
      java = inherited.orElse(java);
    }
    return sparkJava.needsNewerHadoop(java)
        ? SparkSettings.createJava25Settings(context)
        : Map.of();
  }
}
