package dev.tarn.http;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;

import com.google.common.primitives.Longs;
import dev.tarn.cache.BlockingGuard;
import dev.tarn.cache.CacheFactory;
import dev.tarn.error.TarnException;
import io.vertx.core.Deployable;
import io.vertx.core.DeploymentOptions;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.PemKeyCertOptions;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.BindException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * Listens, and hands a request to a worker only once its body is whole, so that slow clients cost
 * no thread. Whatever would take more memory or waiting than is allowed gets 429 at once.
 */
public final class WebServer implements AutoCloseable {
  public static final int MAX_BODY_BYTES = 16 << 20;

  private static final int SMALL_BODY_BYTES = 64 << 10;
  private static final int MAX_HEAD_BYTES = 64 << 10;
  static final long MAX_BYTES_IN_FLIGHT =
      Math.max(2L * MAX_BODY_BYTES, Runtime.getRuntime().maxMemory() / 16);
  private static final Duration MAX_WAIT = Duration.ofSeconds(10);
  private static final Duration IDLE = Duration.ofMinutes(15);
  private static final byte[] NO_BODY = {};

  private final Endpoint endpoint;
  private final Router router;
  private final Dispatcher dispatcher;
  private final DirectBufferCache bufferCache;
  private final Vertx vertx;
  private final BulkheadExecutor executor = new BulkheadExecutor();
  private final WorkerShares shares = new WorkerShares();
  private final AtomicLong requestBytes = new AtomicLong();
  private final AtomicLong replyBytes = new AtomicLong();
  private final List<HttpServer> servers = new CopyOnWriteArrayList<>();

  public WebServer(
      Endpoint endpoint, List<Route> routes, Dispatcher dispatcher, CacheFactory cacheFactory) {
    this.bufferCache = new DirectBufferCache(cacheFactory);
    this.endpoint = endpoint;
    this.router = new Router(routes);
    this.dispatcher = dispatcher;
    this.vertx =
        Vertx.vertx(
            new VertxOptions()
                .setFileSystemOptions(
                    new FileSystemOptions()
                        .setClassPathResolvingEnabled(false)
                        .setFileCachingEnabled(false)));
  }

  /** Starts to listen, and returns the port. */
  public int start() {
    Supplier<Deployable> loop =
        () ->
            _ -> {
              HttpServer server = vertx.createHttpServer(createOptions());
              servers.add(server);
              // Servers that ask for the same negative port share one free port.
              return server
                  .invalidRequestHandler(this::rejectMalformed)
                  .requestHandler(this::accept)
                  .exceptionHandler(_ -> {})
                  .listen(endpoint.port() == 0 ? -1 : endpoint.port(), endpoint.host());
            };
    int loops = Runtime.getRuntime().availableProcessors();
    try {
      vertx.deployVerticle(loop, new DeploymentOptions().setInstances(loops)).await();
    } catch (Exception e) {
      if (endpoint.tls() != null && !(e instanceof IOException)) {
        throw new TarnException(
            INVALID_INPUT,
            e,
            "Cannot use the certificate %s with the key %s: %s",
            endpoint.tls().certificate(),
            endpoint.tls().key(),
            e.getMessage());
      }
      throw new TarnException(
          INVALID_INPUT,
          e,
          "Cannot listen on %s port %d: %s.%s",
          endpoint.host(),
          endpoint.port(),
          e.getMessage(),
          e instanceof BindException ? " Choose another with --port." : "");
    }
    return servers.getFirst().actualPort();
  }

  private HttpServerOptions createOptions() {
    HttpServerOptions options =
        new HttpServerOptions()
            .setHttp2ClearTextEnabled(false)
            .setHandle100ContinueAutomatically(true)
            .setMaxInitialLineLength(MAX_HEAD_BYTES)
            .setMaxHeaderSize(MAX_HEAD_BYTES)
            .setMaxChunkSize(64 << 10)
            .setPerMessageWebSocketCompressionSupported(false)
            .setPerFrameWebSocketCompressionSupported(false)
            .setAcceptBacklog(4096)
            .setIdleTimeout((int) IDLE.toSeconds());
    Endpoint.Tls tls = endpoint.tls();
    if (tls != null) {
      options.setSsl(true).setUseAlpn(false).setKeyCertOptions(createPemOptions(tls));
    }
    return options;
  }

  private void rejectMalformed(HttpServerRequest raw) {
    String message =
        "The request is not valid HTTP, or its line or headers are past the limit of %d KiB."
            .formatted(MAX_HEAD_BYTES >> 10);
    dispatcher.rejectUnrouted(
        new Exchange(raw, endpoint, replyBytes, bufferCache),
        new HttpException(400, "BadRequestException", message));
    raw.connection().close();
  }

  private void accept(HttpServerRequest raw) {
    Exchange exchange = new Exchange(raw, endpoint, replyBytes, bufferCache);
    Router.Match match;
    try {
      match = router.matchRoute(raw.method().name(), String.valueOf(raw.path()));
    } catch (HttpException e) {
      dispatcher.rejectUnrouted(exchange, e);
      return;
    }
    String declared = raw.getHeader("content-length");
    Long length = declared == null ? null : Longs.tryParse(declared);
    if (match.route().bodyMode() == Route.BodyMode.STREAMED) {
      exchange.streamBody(vertx.getOrCreateContext());
      submitRequest(exchange, match, NO_BODY);
    } else if (length != null && length > MAX_BODY_BYTES) {
      dispatcher.rejectRequest(exchange, match.route(), createTooLargeError());
    } else if (length != null ? length > 0 : raw.getHeader("transfer-encoding") != null) {
      new Upload(exchange, match).start();
    } else {
      submitRequest(exchange, match, NO_BODY);
    }
  }

  private void submitRequest(Exchange exchange, Router.Match match, byte[] body) {
    Request request = new Request(exchange, match, body);
    CompletableFuture<Void> barrier = dispatcher.createReadBarrier(match.route());
    if (barrier.isDone() && !barrier.isCompletedExceptionally()) {
      run(exchange, request, match);
      return;
    }
    Future.fromCompletionStage(barrier, vertx.getOrCreateContext())
        .onComplete(
            _ -> run(exchange, request, match),
            outage -> {
              requestBytes.addAndGet(-body.length);
              dispatcher.sendFailure(exchange, request, outage);
            });
  }

  private void run(Exchange exchange, Request request, Router.Match match) {
    Route route = match.route();
    // A change cannot be rejected once its reply is known. Reads stop at half of this.
    if (route.effect() == Route.Effect.CHANGES
        && replyBytes.get() > 2 * Exchange.MAX_UNREAD_BYTES) {
      dispatcher.rejectRequest(exchange, route, createOverloadedError());
    } else if (route.effect() != Route.Effect.READS_CACHES
        || !BlockingGuard.tryRunNonBlocking(() -> dispatcher.dispatchRequest(exchange, request))) {
      long deadline = System.nanoTime() + MAX_WAIT.toNanos();
      String lane = getBulkheadName(match);
      Runnable work = () -> handleOnWorker(exchange, request, deadline);
      Runnable completion = () -> requestBytes.addAndGet(-request.getBody().length);
      if (executor.trySubmit(lane, () -> shares.run(lane, request, work, completion))) {
        return;
      }
      dispatcher.rejectRequest(exchange, route, createOverloadedError());
    }
    requestBytes.addAndGet(-request.getBody().length);
  }

  private void handleOnWorker(Exchange exchange, Request request, long deadline) {
    if (System.nanoTime() - deadline > 0) {
      dispatcher.rejectRequest(exchange, request.getRoute(), createOverloadedError());
    } else {
      dispatcher.dispatchRequest(exchange, request);
    }
  }

  /** One catalog's reads, one catalog's changes, or one other operation. */
  private static String getBulkheadName(Router.Match match) {
    return match.template().size() > 1 && match.template().get(1).equals("{prefix}")
        ? match.route().effect() + match.segments().get(1).toLowerCase(Locale.ROOT)
        : match.route().name();
  }

  private static HttpException createTooLargeError() {
    return new HttpException(
        413,
        "BadRequestException",
        "The request body is past the limit of %d MiB.".formatted(MAX_BODY_BYTES >> 20));
  }

  static HttpException createOverloadedError() {
    return new HttpException(
        429, "ServiceUnavailableException", "Tarn is at its limit of work in flight. Try again.");
  }

  /**
   * Gathers a body on the event loop. After a rejection it reads on, so that the client gets it.
   */
  private final class Upload {
    private final Exchange exchange;
    private final Router.Match match;
    private ByteArrayOutputStream bytes = new ByteArrayOutputStream(0);
    private boolean over;

    Upload(Exchange exchange, Router.Match match) {
      this.exchange = exchange;
      this.match = match;
    }

    void start() {
      HttpServerRequest raw = exchange.getRawRequest();
      long timer = vertx.setTimer(Exchange.STALL.toMillis(), _ -> raw.connection().close());
      raw.handler(chunk -> addChunk(chunk.getBytes()));
      raw.exceptionHandler(_ -> abortUpload());
      raw.endHandler(_ -> {
        vertx.cancelTimer(timer);
        if (!over) {
          over = true;
          byte[] body = bytes.toByteArray();
          bytes = new ByteArrayOutputStream(0);
          submitRequest(exchange, match, body);
        }
      });
    }

    private void addChunk(byte[] chunk) {
      if (!over) {
        bytes.writeBytes(chunk);
        // Ordinary commits have room of their own, which large uploads that stall cannot take.
        long room = MAX_BYTES_IN_FLIGHT * (bytes.size() > SMALL_BODY_BYTES ? 2 : 3) / 2;
        boolean crowded = requestBytes.addAndGet(chunk.length) > room;
        if (crowded || bytes.size() > MAX_BODY_BYTES) {
          abortUpload();
          dispatcher.rejectRequest(
              exchange, match.route(), crowded ? createOverloadedError() : createTooLargeError());
        }
      }
    }

    private void abortUpload() {
      over = true;
      requestBytes.addAndGet(-bytes.size());
      bytes = new ByteArrayOutputStream(0);
    }
  }

  /** Stops listening, and lets the requests in flight finish. */
  @Override
  public void close() {
    Future.join(servers.stream().map(server -> server.shutdown(20, TimeUnit.SECONDS)).toList())
        .otherwiseEmpty()
        .await();
    executor.close();
    vertx.close().await();
  }

  private static PemKeyCertOptions createPemOptions(Endpoint.Tls tls) {
    return new PemKeyCertOptions()
        .setCertPath(tls.certificate().toString())
        .setKeyPath(tls.key().toString());
  }

  /** The server's certificate for another protocol, or null if it has none. */
  public @Nullable SSLContext createSslContext() {
    Endpoint.Tls tls = endpoint.tls();
    if (tls == null) {
      return null;
    }
    try {
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(createPemOptions(tls).getKeyManagerFactory(vertx).getKeyManagers(), null, null);
      return context;
    } catch (Exception e) {
      throw new TarnException(
          INVALID_INPUT,
          e,
          "Cannot use the certificate %s and its key: %s",
          tls.certificate(),
          e.getMessage());
    }
  }
}
