package dev.tarn.postgres;

import dev.tarn.database.RequestContext;
import dev.tarn.request.ClientCredential;
import dev.tarn.sql.Session;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;

/**
 * One client's socket. A virtual thread reads it, so an idle client costs no platform thread and a
 * vanished one is noticed while its query runs.
 */
final class ClientConnection {
  private static final int CANCEL_REQUEST = 80_877_102;
  private static final int SSL_REQUEST = 80_877_103;
  private static final int GSS_REQUEST = 80_877_104;
  private static final int MAX_STARTUP_BYTES = 64 << 10;
  private static final int MAX_BATCH_MESSAGES = 64;
  private static final Duration STARTUP_TIMEOUT = Duration.ofSeconds(30);

  /** The process id and the secret of a cancel request. */
  final long cancelKey;

  private final PostgresServer server;
  private final Socket transport;
  private Socket socket;
  private volatile @Nullable MessageHandler handler;
  private CompletableFuture<@Nullable Void> pending = CompletableFuture.completedFuture(null);

  ClientConnection(PostgresServer server, Socket transport, long cancelKey) {
    this.server = server;
    this.transport = transport;
    this.socket = transport;
    this.cancelKey = cancelKey;
  }

  void cancelQuery() {
    Optional.ofNullable(handler).ifPresent(signedIn -> signedIn.runner.cancelQuery());
  }

  /** Any thread may call it. */
  void abortConnection() {
    Optional.ofNullable(handler).ifPresent(signedIn -> signedIn.runner.abandonQueries());
    try {
      transport.close();
    } catch (IOException _) {
      // The descriptor is released in any case.
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Aborting cannot fail.
  void serveClient() {
    CompletableFuture<Boolean> startup = new CompletableFuture<>();
    startup
        .completeOnTimeout(false, STARTUP_TIMEOUT.toSeconds(), TimeUnit.SECONDS)
        .thenAccept(isInTime -> {
          if (!isInTime) {
            abortConnection();
          }
        });
    try {
      transport.setTcpNoDelay(true);
      transport.setKeepAlive(true);
      FrontendMessage request = negotiateEncryption();
      if (request.body().getInt(0) == CANCEL_REQUEST) {
        server.cancelQuery(request.body().position(Integer.BYTES).getLong());
        return;
      }
      DataInputStream in =
          new DataInputStream(new BufferedInputStream(socket.getInputStream(), 2048));
      MessageHandler signedIn = signIn(request, in);
      startup.complete(true);
      readMessages(in, signedIn);
    } catch (IOException _) {
      // The client has gone.
    } catch (RuntimeException e) {
      // Replies to earlier messages come first.
      pending.handle((_, _) -> true).join();
      sendFatalError(e);
    } finally {
      startup.complete(true);
      abortConnection();
      pending.handle((_, _) -> true).join();
      Optional.ofNullable(handler).ifPresent(MessageHandler::close);
    }
  }

  private void sendFatalError(RuntimeException error) {
    try {
      MessageWriter out = new MessageWriter(socket.getOutputStream());
      out.sendError(
          "FATAL",
          PostgresException.translateError(
              error instanceof CompletionException && error.getCause() != null
                  ? error.getCause()
                  : error,
              "",
              0));
      out.flush();
    } catch (IOException _) {
      // The client has gone.
    }
  }

  /**
   * Reads without a buffer, so that no byte sent before the TLS handshake counts as sent after it.
   */
  private FrontendMessage negotiateEncryption() throws IOException {
    while (true) {
      FrontendMessage request =
          FrontendMessage.readMessage(
              ' ', new DataInputStream(socket.getInputStream()), MAX_STARTUP_BYTES);
      int code = request.body().duplicate().getInt();
      if (code != SSL_REQUEST && code != GSS_REQUEST) {
        return request;
      }
      SSLContext tls = code == SSL_REQUEST && !(socket instanceof SSLSocket) ? server.tls : null;
      socket.getOutputStream().write(tls == null ? 'N' : 'S');
      if (tls != null) {
        socket =
            tls.getSocketFactory().createSocket(transport, InputStream.nullInputStream(), true);
      }
    }
  }

  private MessageHandler signIn(FrontendMessage request, DataInputStream in) throws IOException {
    MessageWriter out = new MessageWriter(socket.getOutputStream());
    StartupRequest startup = StartupRequest.parseMessage(request, out);
    if (!(socket instanceof SSLSocket)
        && !server.endpoint.allowsPlainText(transport.getInetAddress())) {
      throw new PostgresException(
          PostgresException.INVALID_AUTHORIZATION,
          "This server takes no password without TLS. Connect with sslmode=verify-full.");
    }
    out.beginMessage('R').writeInt(3).endMessage();
    out.flush();
    if (in.readUnsignedByte() != 'p') {
      throw new PostgresException(
          PostgresException.PROTOCOL_VIOLATION, "The server expected a password message.");
    }
    String password = FrontendMessage.readMessage('p', in, MAX_STARTUP_BYTES).readString();
    RequestContext origin =
        new RequestContext(
            "", transport.getInetAddress().getHostAddress(), startup.formatClient(), null);
    ClientCredential credential = startup.createCredential(password);
    Session session =
        CompletableFuture.supplyAsync(
                () ->
                    startup.createSession(
                        server.queryService,
                        server.authenticateCaller(credential, startup.getUser(), origin),
                        cancelKey >>> Integer.SIZE),
                server.executor)
            .join();
    MessageHandler signedIn =
        new MessageHandler(
            server,
            session,
            out,
            () -> {
              if (credential instanceof ClientCredential.Token) {
                server.authenticateCaller(credential, startup.getUser(), origin);
              }
            });
    handler = signedIn;
    out.beginMessage('R').writeInt(0).endMessage();
    out.beginMessage('K').writeLong(cancelKey).endMessage();
    signedIn.sendReady();
    return signedIn;
  }

  /** Reads one batch of messages while the one before it is answered. */
  private void readMessages(DataInputStream in, MessageHandler signedIn) throws IOException {
    for (boolean isTerminated = false; !isTerminated; ) {
      List<FrontendMessage> batch = new ArrayList<>();
      int byteCount = 0;
      do {
        FrontendMessage message =
            FrontendMessage.readMessage(
                (char) in.readUnsignedByte(), in, FrontendMessage.MAX_BYTES);
        isTerminated = message.type() == 'X';
        if (!isTerminated) {
          batch.add(message);
          byteCount += message.body().remaining();
        }
      } while (!isTerminated
          && batch.size() < MAX_BATCH_MESSAGES
          && byteCount < MAX_STARTUP_BYTES
          && "QSH".indexOf(batch.getLast().type()) < 0
          && in.available() > 0);
      if (isTerminated && batch.isEmpty()) {
        return;
      }
      pending.join();
      pending = CompletableFuture.runAsync(() -> answerMessages(batch, signedIn), server.executor);
    }
    pending.join();
  }

  private void answerMessages(List<FrontendMessage> batch, MessageHandler signedIn) {
    try {
      for (int index = 0; index < batch.size(); index++) {
        boolean isBeforeSync = index + 1 < batch.size() && batch.get(index + 1).type() == 'S';
        signedIn.handleMessage(
            batch.get(index),
            isBeforeSync
                ? ConnectionState.Continuation.NONE
                : ConnectionState.Continuation.POSSIBLE);
      }
    } catch (IOException _) {
      abortConnection();
    } catch (RuntimeException e) {
      sendFatalError(e);
      abortConnection();
    } catch (Error e) {
      abortConnection();
      throw e;
    }
  }
}
