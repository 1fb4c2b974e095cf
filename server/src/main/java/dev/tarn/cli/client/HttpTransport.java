package dev.tarn.cli.client;

import dev.tarn.identity.TrustedCertificates;
import dev.tarn.server.ServerSettings;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.util.Map;
import java.util.StringJoiner;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/** HTTP for the CLI, on the JDK's older client, which starts much faster than its newer one. */
public final class HttpTransport {
  static {
    // By default it silently sends a POST again when the first reply is lost.
    System.setProperty("sun.net.http.retryPost", "false");
    // By default it keeps five connections open, and an import uses more.
    System.setProperty("http.maxConnections", "32");
  }

  private HttpTransport() {}

  /** Writes a request's body. */
  public interface BodyWriter {
    void writeBody(OutputStream out) throws IOException;
  }

  /**
   * Sends a request. {@code trust} is a PEM file of certificates to trust instead of the system's.
   */
  static HttpURLConnection sendRequest(
      String method, String url, Map<String, String> headers, byte[] body, @Nullable String trust)
      throws IOException {
    HttpURLConnection connection = openConnection(method, url, headers, trust);
    if (body.length > 0 || method.startsWith("P")) {
      connection.setDoOutput(true);
      try (OutputStream out = connection.getOutputStream()) {
        out.write(body);
      }
    }
    return connection;
  }

  /**
   * Posts a body of any length. If {@code body} fails, the connection is cut, so that a part cannot
   * pass for the whole.
   */
  static HttpURLConnection streamRequest(
      String url, Map<String, String> headers, BodyWriter body, @Nullable String trust)
      throws IOException {
    HttpURLConnection connection = openConnection("POST", url, headers, trust);
    connection.setDoOutput(true);
    connection.setChunkedStreamingMode(256 << 10);
    try {
      OutputStream out = connection.getOutputStream();
      body.writeBody(out);
      out.close();
      return connection;
    } catch (IOException | RuntimeException e) {
      connection.disconnect();
      throw e;
    }
  }

  private static HttpURLConnection openConnection(
      String method, String url, Map<String, String> headers, @Nullable String trust)
      throws IOException {
    HttpURLConnection connection = (HttpURLConnection) URI.create(url).toURL().openConnection();
    if (trust != null && connection instanceof HttpsURLConnection secure) {
      configureTrust(secure, Path.of(trust));
    }
    connection.setRequestMethod(method);
    connection.setConnectTimeout(10_000);
    connection.setInstanceFollowRedirects(false);
    connection.setRequestProperty("Accept", "application/json, */*");
    connection.setRequestProperty("User-Agent", "tarn/" + CliContext.Version.getNumber());
    headers.forEach(connection::setRequestProperty);
    return connection;
  }

  /** The reply's body, whatever its status. */
  static InputStream openBody(HttpURLConnection connection) throws IOException {
    InputStream body =
        connection.getResponseCode() < 400
            ? connection.getInputStream()
            : connection.getErrorStream();
    return body == null ? InputStream.nullInputStream() : body;
  }

  static String encodeComponent(String text) {
    return URLEncoder.encode(text, StandardCharsets.UTF_8).replace("+", "%20");
  }

  /** A query or a form from names and values in turn. A null value leaves its name out. */
  public static String encodeForm(@Nullable Object... pairs) {
    StringJoiner form = new StringJoiner("&");
    for (int i = 0; i < pairs.length; i += 2) {
      if (pairs[i + 1] != null) {
        form.add(
            encodeComponent(String.valueOf(pairs[i]))
                + "="
                + encodeComponent(String.valueOf(pairs[i + 1])));
      }
    }
    return form.toString();
  }

  private static void configureTrust(HttpsURLConnection connection, Path pem) {
    TrustedCertificates trusted =
        TrustedCertificates.parsePem(TextInput.readFile(pem, pem.toString()), pem.toString());
    connection.setSSLSocketFactory(trusted.socketFactory());
    // The local server's certificate is for its public name, so it is recognized by the certificate
    // itself.
    connection.setHostnameVerifier(
        (host, peer) -> ServerSettings.isLoopback(host) && isAmong(trusted.keyStore(), peer));
  }

  private static boolean isAmong(KeyStore trusted, SSLSession peer) {
    try {
      return trusted.getCertificateAlias(peer.getPeerCertificates()[0]) != null;
    } catch (KeyStoreException | SSLPeerUnverifiedException _) {
      return false;
    }
  }
}
