package dev.tarn.bench.workload;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tarn.bench.http.Authorization;
import dev.tarn.bench.http.Endpoint;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URLEncoder;
import java.util.Map;
import java.util.Set;

/** A catalog to measure, written {@code NAME=URI[,SETTING=VALUE...]}. */
public record Target(String name, URI uri, Map<String, String> settings) {
  public static Target parse(String text) {
    String[] parts = text.split(",", 2);
    String[] named = parts[0].split("=", 2);
    if (named.length < 2 || !named[1].startsWith("http://")) {
      throw new IllegalArgumentException(
          "A target starts with NAME=http://HOST:PORT. HTTPS is not supported.");
    }
    return new Target(
        named[0],
        URI.create(named[1].replaceAll("/+$", "")),
        Settings.parse(
            parts.length > 1 ? parts[1] : "",
            Set.of("token", "credential", "scope", "warehouse", "restart")));
  }

  /** Runs the target's own program for that, which returns once the server is ready again. */
  void restart() {
    String program = settings.get("restart");
    if (program == null) {
      throw new IllegalArgumentException("Give the target " + name + " the key restart=PROGRAM.");
    }
    try {
      int status = new ProcessBuilder(program).inheritIO().start().onExit().join().exitValue();
      Session.expect("the exit code of " + program, status, 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The server's root, signed in as this target says. */
  Endpoint server(Map<String, String> headers) {
    Endpoint anonymous = new Endpoint(uri, new Authorization.None(), headers);
    String credential = settings.getOrDefault("credential", "");
    String token = settings.getOrDefault("token", "");
    if (!credential.isEmpty()) {
      return anonymous.as(signIn(credential));
    }
    return token.isEmpty() ? anonymous : anonymous.as(new Authorization.Bearer(token));
  }

  /** The routes of the catalog that the server picks for this target's warehouse. */
  Endpoint catalog(Endpoint server) {
    String warehouse = settings.get("warehouse");
    JsonNode config =
        server.send(
            server.get(
                "/v1/config" + (warehouse == null ? "" : "?warehouse=" + encode(warehouse))));
    String prefix = config.at("/overrides/prefix").asText(config.at("/defaults/prefix").asText());
    return server.under(prefix.isEmpty() ? "/v1" : "/v1/" + prefix);
  }

  Authorization signIn(String credential) {
    String[] parts = credential.split(":", 2);
    String form =
        "grant_type=client_credentials&scope=%s&client_id=%s&client_secret=%s"
            .formatted(
                encode(settings.getOrDefault("scope", "catalog")),
                parts.length > 1 ? encode(parts[0]) : "",
                encode(parts[parts.length - 1]));
    Endpoint server = new Endpoint(uri, new Authorization.None(), Map.of());
    JsonNode reply =
        server.send(
            server.request("POST", "/v1/oauth/tokens", "application/x-www-form-urlencoded", form));
    return new Authorization.Bearer(reply.required("access_token").asText());
  }

  static String encode(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }
}
