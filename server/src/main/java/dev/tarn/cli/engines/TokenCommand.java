package dev.tarn.cli.engines;

import dev.tarn.cli.client.ApiClient;
import dev.tarn.cli.client.CliContext;
import dev.tarn.cli.client.CliException;
import dev.tarn.cli.client.JsonNodes;
import dev.tarn.identity.TokenService;
import java.io.IOException;
import java.io.InputStream;
import picocli.CommandLine.Command;

/** Prints a bearer token, for clients that cannot sign in with a secret. */
@Command(
    name = "token",
    description = "Print a bearer token that stands for you until it expires.",
    footer = {"", "Example:", "  export CLOUDSDK_AUTH_ACCESS_TOKEN=$(tarn token)"})
public final class TokenCommand implements Runnable {
  private final CliContext context;

  public TokenCommand(CliContext context) {
    this.context = context;
  }

  /** The token of a login is returned as it is, once the server has accepted it. */
  static String fetchToken(ApiClient client) {
    client.get(ApiClient.createApiPath("whoami"));
    if (client.secretKind().equals(ApiClient.TOKEN)) {
      return client.secret();
    }
    try (InputStream reply = client.openStream("POST", TokenService.PATH, null)) {
      return JsonNodes.MAPPER.readTree(reply).required("access_token").asText();
    } catch (IOException e) {
      throw new CliException(
          "Cannot read the token from " + client.uri() + ": " + e.getMessage(), e);
    }
  }

  @Override
  public void run() {
    String token = fetchToken(context.getClient());
    context
        .createOutput()
        .printResult(
            JsonNodes.createObject().put("token", token),
            () -> context.createOutput().printLine(token));
  }
}
