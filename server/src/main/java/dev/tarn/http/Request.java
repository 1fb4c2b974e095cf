package dev.tarn.http;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import com.google.common.primitives.Longs;
import dev.tarn.database.RequestContext;
import dev.tarn.error.TarnException;
import dev.tarn.identity.Caller;
import dev.tarn.identity.SigV4Verifier;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.jspecify.annotations.Nullable;

/** A request, matched to its route. Its body has arrived whole, unless the route streams it. */
public final class Request {
  private final Exchange exchange;
  private final Router.Match match;
  private final byte[] body;
  private @Nullable List<Map.Entry<String, String>> query;
  private @Nullable Caller caller;
  private Function<HttpException, Response> rejection;
  private Consumer<Caller> signInListener = _ -> {};

  Request(Exchange exchange, Router.Match match, byte[] body) {
    this.exchange = exchange;
    this.match = match;
    this.body = body;
    this.rejection = match.route().errorRenderer();
  }

  public Route getRoute() {
    return match.route();
  }

  public Caller getCaller() {
    if (caller == null) {
      throw new NotAuthorizedException("Sign in first.");
    }
    return caller;
  }

  /** Must precede every effect of the request, which {@link WorkerShares} can restart here. */
  public void setCaller(Caller signedIn) {
    caller = signedIn;
    signInListener.accept(signedIn);
  }

  void onSignIn(Consumer<Caller> listener) {
    signInListener = listener;
  }

  /** Chooses how an error is shown, in place of the protocol's JSON. That must not throw. */
  public void setErrorRenderer(Function<HttpException, Response> reply) {
    rejection = reply;
  }

  Response renderError(HttpException error) {
    return rejection.apply(error);
  }

  /** Who and where this is from, as far as that is known yet. */
  public RequestContext getOrigin() {
    if (caller != null) {
      return caller.origin();
    }
    // Iceberg's Java client names itself in a header of its own, and its HTTP library as the agent.
    // Other clients put a bare version of the protocol there.
    String version = getHeader("x-client-version");
    String client =
        version != null && version.contains(" ")
            ? version
            : Objects.requireNonNullElse(getHeader("user-agent"), "");
    return new RequestContext(
        "", exchange.getClientAddress(), Ascii.truncate(client, 200, ""), null);
  }

  /** The address that clients reach Tarn at. */
  public String getBaseUrl() {
    return exchange.getBaseUrl();
  }

  /** The path and query as they were sent. */
  public String getTarget() {
    return exchange.getRawRequest().uri();
  }

  /** The decoded segment at {@code {name}} in the route's path. */
  public String getPathParameter(String name) {
    for (int i = 0; i < match.template().size(); i++) {
      String segment = match.template().get(i);
      if (segment.length() == name.length() + 2 && segment.startsWith(name, 1)) {
        return decodeComponent(match.segments().get(i));
      }
    }
    throw new IllegalStateException(getRoute() + " has no " + name);
  }

  public @Nullable String getHeader(String name) {
    return exchange.getRawRequest().getHeader(name);
  }

  public @Nullable String getQueryParameter(String name) {
    return findFirstValue(getQueryPairs(), name);
  }

  public String getQueryParameter(String name, String otherwise) {
    return Objects.requireNonNullElse(getQueryParameter(name), otherwise);
  }

  public @Nullable Long getNumberParameter(String name) {
    String text = getQueryParameter(name, "");
    Long number = Longs.tryParse(text);
    if (number == null && !text.isEmpty()) {
      throw new TarnException(
          INVALID_INPUT, "The parameter %s must be a whole number, not \"%s\".", name, text);
    }
    return number;
  }

  public int getNumberParameter(String name, int otherwise) {
    Long number = getNumberParameter(name);
    return number == null ? otherwise : (int) Math.max(0, Math.min(number, Integer.MAX_VALUE));
  }

  public boolean getBooleanParameter(String name) {
    String text = getQueryParameter(name, "false");
    if (!text.equalsIgnoreCase("true") && !text.equalsIgnoreCase("false")) {
      throw new TarnException(
          INVALID_INPUT, "The parameter %s must be true or false, not \"%s\".", name, text);
    }
    return Boolean.parseBoolean(text);
  }

  public byte[] getBody() {
    return body;
  }

  /**
   * The body as a blocking stream. On a streaming route, a read throws {@link IOException} if the
   * client disconnects or stalls.
   */
  public InputStream openBody() {
    return exchange.findStreamedBody().orElseGet(() -> new ByteArrayInputStream(body));
  }

  public <T> T parseBody(Class<T> type) {
    return Json.read(body, type);
  }

  /** The fields of a body that is an HTML form. */
  public List<Map.Entry<String, String>> parseForm() {
    return parsePairs(new String(body, UTF_8).strip());
  }

  public static @Nullable String findFirstValue(
      List<Map.Entry<String, String>> pairs, String name) {
    for (Map.Entry<String, String> pair : pairs) {
      if (pair.getKey().equals(name)) {
        return pair.getValue();
      }
    }
    return null;
  }

  /** Runs an action if the client goes away before the reply is complete. It must not block. */
  public void onDisconnect(Runnable action) {
    exchange.onDisconnect(action);
  }

  SigV4Verifier.Message getSignedParts() {
    if (exchange.findStreamedBody().isPresent()) {
      throw new NotAuthorizedException(
          "A SigV4 signature cannot cover an upload. Sign in with a token or a secret.");
    }
    return new SigV4Verifier.Message(
        getRoute().method(),
        exchange.getRawRequest().path(),
        getQueryPairs(),
        exchange.getRawRequest().headers()::getAll,
        body);
  }

  public List<Map.Entry<String, String>> getQueryPairs() {
    if (query == null) {
      query = parsePairs(Objects.requireNonNullElse(exchange.getRawRequest().query(), ""));
    }
    return query;
  }

  private static List<Map.Entry<String, String>> parsePairs(String encoded) {
    List<Map.Entry<String, String>> pairs = new ArrayList<>();
    for (String pair : encoded.split("&")) {
      if (!pair.isEmpty()) {
        String[] sides = pair.split("=", 2);
        pairs.add(
            Map.entry(
                decodeComponent(sides[0]), sides.length == 2 ? decodeComponent(sides[1]) : ""));
      }
    }
    return pairs;
  }

  /**
   * A plus is a space in paths too: Java clients up to 1.10 write it so, and all escape a real one.
   */
  private static String decodeComponent(String text) {
    try {
      return text.indexOf('%') < 0 ? text.replace('+', ' ') : URLDecoder.decode(text, UTF_8);
    } catch (IllegalArgumentException _) {
      throw new TarnException(
          INVALID_INPUT, "The request holds a %% without two hexadecimal digits after it.");
    }
  }
}
