package dev.tarn.postgres;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.tarn.database.RequestContext;
import dev.tarn.error.TarnException;
import dev.tarn.identity.Caller;
import dev.tarn.request.ClientCredential;
import dev.tarn.request.RequestAuthenticator;
import dev.tarn.sql.QueryService;
import dev.tarn.sql.load.LoadService;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import javax.net.ssl.SSLContext;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.jspecify.annotations.Nullable;

/** Accepts connections on the SQL port. */
public final class PostgresServer implements AutoCloseable {
  private static final int MAX_CONNECTIONS = 1000;

  final QueryService queryService;
  final LoadService loadService;
  final @Nullable SSLContext tls;

  /** Statements block on pipes and in native code, which virtual threads must not. */
  final ExecutorService executor =
      Executors.newCachedThreadPool(Thread.ofPlatform().name("tarn-sql-", 0).daemon().factory());

  final SqlEndpoint endpoint;
  private final RequestAuthenticator authenticator;
  private final ServerSocket listener;
  private final Map<Long, ClientConnection> connections = new ConcurrentHashMap<>();
  private final SecureRandom random = new SecureRandom();

  /** Starts listening. */
  public PostgresServer(
      String host,
      SqlEndpoint endpoint,
      @Nullable SSLContext tls,
      RequestAuthenticator authenticator,
      QueryService queryService,
      LoadService loadService) {
    this.endpoint = endpoint;
    this.tls = tls;
    this.authenticator = authenticator;
    this.queryService = queryService;
    this.loadService = loadService;
    try {
      listener = new ServerSocket(endpoint.port(), MAX_CONNECTIONS, InetAddress.getByName(host));
    } catch (IOException e) {
      throw new TarnException(
          INVALID_INPUT,
          e,
          "Cannot listen on %s at the --sql-port %d: %s",
          host,
          endpoint.port(),
          e.getMessage());
    }
    Thread.ofVirtual().name("tarn-sql-accept").start(this::acceptConnections);
  }

  public int getPort() {
    return listener.getLocalPort();
  }

  private void acceptConnections() {
    while (!listener.isClosed()) {
      try {
        admitConnection(listener.accept());
      } catch (IOException _) {
        // The listener was closed, a client has gone, or the process has no descriptors left for
        // now.
        Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(10));
      }
    }
  }

  private void admitConnection(Socket socket) throws IOException {
    if (connections.size() >= MAX_CONNECTIONS) {
      try (socket) {
        MessageWriter out = new MessageWriter(socket.getOutputStream());
        out.sendError(
            "FATAL",
            new PostgresException(
                "53300",
                "This server takes %d connections on its SQL port, and all are in use."
                    .formatted(MAX_CONNECTIONS)));
        out.flush();
      }
      return;
    }
    ClientConnection connection =
        new ClientConnection(this, socket, random.nextLong(Long.MAX_VALUE));
    connections.put(connection.cancelKey, connection);
    Thread.ofVirtual()
        .name("tarn-sql-client")
        .start(() -> {
          try {
            connection.serveClient();
          } finally {
            connections.remove(connection.cancelKey);
          }
        });
  }

  Caller authenticateCaller(ClientCredential credential, String user, RequestContext origin) {
    try {
      authenticator.awaitReadBarrier();
      Caller caller = authenticator.authenticateCaller(credential, origin);
      if (!caller.getName().equalsIgnoreCase(user)) {
        throw new NotAuthorizedException(
            "The token belongs to the principal %s. Give that name as the user.", caller.getName());
      }
      return caller;
    } catch (RuntimeException e) {
      authenticator.auditFailure(origin, "sign-in", e);
      throw e;
    }
  }

  void cancelQuery(long cancelKey) {
    Optional.ofNullable(connections.get(cancelKey)).ifPresent(ClientConnection::cancelQuery);
  }

  @Override
  public void close() throws IOException {
    listener.close();
    connections.values().forEach(ClientConnection::abortConnection);
    executor.shutdown();
  }
}
