package dev.tarn.cli.engines;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ImmutableMap;
import dev.tarn.catalog.EngineSettings;
import dev.tarn.cli.client.ApiClient;
import dev.tarn.cli.client.CliException;
import dev.tarn.cli.client.JsonNodes;
import java.util.Map;

/** What {@code bq} and Google's Python client need to reach one catalog. */
final class BigQuerySettings {
  private final ApiClient client;
  private final EngineSettings settings;

  BigQuerySettings(ApiClient client, EngineSettings settings) {
    this.client = client;
    this.settings = settings;
  }

  private String fetchToken() {
    if (!(settings.signIn() instanceof EngineSettings.OAuth(String kind, String secret))) {
      throw new CliException(
          "This client cannot sign in with that type of key. Give it a key of the type secret.");
    }
    return TokenCommand.fetchToken(new ApiClient(client.uri(), kind, secret, client.trust()));
  }

  Map<String, String> createVariables() {
    return ImmutableMap.of(
        "CLOUDSDK_API_ENDPOINT_OVERRIDES_BIGQUERY",
        settings.uri() + "/",
        "CLOUDSDK_CORE_PROJECT",
        settings.catalog(),
        "CLOUDSDK_AUTH_ACCESS_TOKEN",
        fetchToken());
  }

  static String formatShell(Map<String, String> variables) {
    return variables.entrySet().stream()
        .map(variable ->
            "export %s='%s'\n"
                .formatted(variable.getKey(), variable.getValue().replace("'", "'\\''")))
        .collect(
            joining(
                "",
                "# Run: eval \"$(tarn connect bq)\", and again when the token has expired.\n",
                ""));
  }

  Map<String, String> createClientSettings() {
    boolean hasKeyFile = settings.signIn() instanceof EngineSettings.Google;
    return ImmutableMap.of(
        "project",
        settings.catalog(),
        "api-endpoint",
        settings.uri(),
        hasKeyFile ? "key-file" : "token",
        settings.signIn() instanceof EngineSettings.Google(String keyFile)
            ? keyFile
            : fetchToken());
  }

  /** A JSON string is also a Python string. */
  private static String formatClient(Map<String, String> clientSettings) {
    JsonNode values = JsonNodes.toNode(clientSettings);
    if (values.has("token")) {
      return """
      from google.cloud import bigquery
      from google.oauth2.credentials import Credentials

      client = bigquery.Client(%s, Credentials(%s), client_options={"api_endpoint": %s})
      """
          .formatted(values.get("project"), values.get("token"), values.get("api-endpoint"));
    }
    return """
    from google.cloud import bigquery
    from google.oauth2.service_account import Credentials

    # With the default universe, the library would also send its token to Google.
    credentials = Credentials.from_service_account_file(%s).with_universe_domain("tarn.invalid")
    client = bigquery.Client(%s, credentials, client_options={"api_endpoint": %s, "universe_domain": "tarn.invalid"})
    """
        .formatted(values.get("key-file"), values.get("project"), values.get("api-endpoint"));
  }

  static String formatPython(Map<String, String> clientSettings) {
    return formatClient(clientSettings)
        + """
        # Otherwise list_rows(...).to_dataframe() would send the token to Google's Storage Read API.
        client._ensure_bqstorage_client = lambda *arguments, **options: None
        """;
  }
}
