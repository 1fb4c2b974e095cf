package dev.tarn.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import dev.tarn.model.QualifiedName;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.HttpURLConnection;
import java.net.UnknownHostException;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import javax.net.ssl.SSLHandshakeException;
import org.jspecify.annotations.Nullable;

/**
 * Calls one Tarn server.
 *
 * @param secretKind {@link #CREDENTIAL} or {@link #TOKEN}
 */
public record ApiClient(String uri, String secretKind, String secret, @Nullable String trust) {
  public static final String CREDENTIAL = "credential";
  public static final String TOKEN = "token";

  /** A server's address as people type it, made regular. */
  public static String normalizeAddress(String input) {
    String address = input.strip().replaceFirst("(/v1)?/*$", "");
    if (address.matches("(?i)https?://.+")) {
      return address;
    }
    return (address.matches("(localhost|127\\.[0-9.]+|\\[::1\\])(:\\d+)?") ? "http://" : "https://")
        + address;
  }

  /** A path under /api/v1, with each part encoded. */
  public static String createApiPath(String... parts) {
    StringBuilder path = new StringBuilder("/api/v1");
    for (String part : parts) {
      path.append('/').append(HttpTransport.encodeComponent(part));
    }
    return path.toString();
  }

  /** The Iceberg REST path of a namespace. */
  public static String createNamespacePath(QualifiedName name) {
    List<String> levels = name.parts().subList(1, name.parts().size());
    if (levels.isEmpty()) {
      throw new CliException(
          "Give the whole name, from the catalog on, as in lake.sales or lake.sales.orders");
    }
    return createNamespacesPath(name)
        + "/"
        + HttpTransport.encodeComponent(String.join("\u001f", levels));
  }

  public static String createNamespacesPath(QualifiedName name) {
    return "/v1/" + HttpTransport.encodeComponent(name.getCatalog()) + "/namespaces";
  }

  public static String createTablePath(QualifiedName name) {
    return createNamespacePath(name.getParent())
        + "/tables/"
        + HttpTransport.encodeComponent(name.getLastPart());
  }

  /** Runs {@code request} on the path of the table {@code name}, or else on that of the view. */
  public static JsonNode callTableOrView(QualifiedName name, Function<String, JsonNode> request) {
    try {
      return request.apply(createTablePath(name));
    } catch (CliException.NotFound noTable) {
      try {
        return request.apply(
            createNamespacePath(name.getParent())
                + "/views/"
                + HttpTransport.encodeComponent(name.getLastPart()));
      } catch (CliException.NotFound _) {
        throw noTable;
      }
    }
  }

  public JsonNode get(String path) {
    return call("GET", path, null);
  }

  public JsonNode post(String path, JsonNode body) {
    return call("POST", path, body);
  }

  public JsonNode put(String path) {
    return call("PUT", path, null);
  }

  public JsonNode delete(String path) {
    return call("DELETE", path, null);
  }

  private JsonNode call(String method, String path, @Nullable JsonNode body) {
    try (InputStream reply = openStream(method, path, body)) {
      return JsonNodes.MAPPER.readTree(reply);
    } catch (IOException e) {
      throw new CliException("The reply from " + uri + " was cut short, or is not Tarn's.", e);
    }
  }

  /** The body of a successful reply. */
  public InputStream openStream(String method, String path, @Nullable JsonNode body) {
    Map<String, String> headers = createHeaders("application/json");
    try {
      byte[] bytes = body == null ? new byte[0] : JsonNodes.MAPPER.writeValueAsBytes(body);
      HttpURLConnection connection =
          HttpTransport.sendRequest(method, uri + path, headers, bytes, trust);
      if (connection.getResponseCode() >= 300) {
        throw createError(connection);
      }
      return HttpTransport.openBody(connection);
    } catch (IOException e) {
      throw new CliException(
          "Cannot reach Tarn at " + uri + ": " + e.getMessage() + ". " + getRemedy(e), e);
    }
  }

  private Map<String, String> createHeaders(String contentType) {
    String authorization =
        secretKind.equals(TOKEN)
            ? "Bearer " + secret
            : "Basic " + Base64.getEncoder().encodeToString(secret.getBytes(UTF_8));
    return Map.of("Authorization", authorization, "Content-Type", contentType);
  }

  /** Posts a body of any length. */
  public JsonNode upload(String path, String contentType, HttpTransport.BodyWriter body) {
    HttpURLConnection connection;
    try {
      connection = HttpTransport.streamRequest(uri + path, createHeaders(contentType), body, trust);
    } catch (IOException e) {
      throw new CliException(
          "The upload to " + uri + " broke off, and nothing was changed: " + e.getMessage(), e);
    }
    try {
      if (connection.getResponseCode() >= 300) {
        throw createError(connection);
      }
      return JsonNodes.MAPPER.readTree(HttpTransport.openBody(connection));
    } catch (IOException e) {
      throw new CliException(
          "The reply from "
              + uri
              + " was lost, so the outcome is unknown. Check the table before you try again.",
          e);
    }
  }

  private static String getRemedy(IOException failure) {
    if (failure instanceof SSLHandshakeException) {
      return "TARN_URI must have a name that its certificate has, and TARN_CA_FILE can say whom to trust.";
    }
    return failure instanceof ConnectException || failure instanceof UnknownHostException
        ? "Is it running?"
        : "Is it running, and is the choice of http:// or https:// right?";
  }

  private CliException createError(HttpURLConnection connection) throws IOException {
    String unknown =
        uri + " answered with status " + connection.getResponseCode() + ". Is it a Tarn server?";
    try (InputStream body = HttpTransport.openBody(connection)) {
      String message =
          JsonNodes.MAPPER.readTree(body).path("error").path("message").asText(unknown);
      return connection.getResponseCode() == 404
          ? new CliException.NotFound(message)
          : new CliException(message);
    } catch (JsonProcessingException e) {
      return new CliException(unknown, e);
    }
  }

  /** The catalog that a command means when it names none. */
  public String resolveCatalog(@Nullable String named) {
    if (named != null) {
      return named;
    }
    JsonNode catalogs = get(createApiPath("catalogs")).get("catalogs");
    for (JsonNode catalog : catalogs) {
      if (catalog.path("default").asBoolean() || catalogs.size() == 1) {
        return QualifiedName.of(catalog.get("name").asText()).toString();
      }
    }
    throw new CliException("Name a catalog. To see those that you can use, run: tarn catalog list");
  }

  @Override
  public String toString() {
    return uri;
  }
}
