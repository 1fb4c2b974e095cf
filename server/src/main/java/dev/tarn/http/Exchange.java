package dev.tarn.http;

import com.google.common.util.concurrent.Uninterruptibles;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.internal.buffer.BufferInternal;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One request and its reply on the wire. Only this class and the server know Vert.x. */
final class Exchange {
  /** How long a client may leave a reply unread. */
  static final Duration STALL = Duration.ofSeconds(30);

  static final long MAX_UNREAD_BYTES = 2 * WebServer.MAX_BYTES_IN_FLIGHT;

  private static final Pattern REQUEST_ID = Pattern.compile("[\\w.:-]{1,64}");
  private static final int SLOWEST_BYTES_PER_SECOND = 200_000;
  private static final int LARGE_REPLY = 64 << 10;

  private final HttpServerRequest raw;
  private final Endpoint endpoint;
  private final AtomicLong bytesInFlight;
  private final DirectBufferCache bufferCache;
  private final long start = System.nanoTime();
  private final String id;
  private @Nullable StreamedBody streamedBody;

  Exchange(
      HttpServerRequest raw,
      Endpoint endpoint,
      AtomicLong bytesInFlight,
      DirectBufferCache bufferCache) {
    this.bufferCache = bufferCache;
    this.raw = raw;
    this.endpoint = endpoint;
    this.bytesInFlight = bytesInFlight;
    String given = raw.getHeader("x-request-id");
    this.id =
        given != null && REQUEST_ID.matcher(given).matches()
            ? given
            : Long.toHexString(ThreadLocalRandom.current().nextLong());
  }

  HttpServerRequest getRawRequest() {
    return raw;
  }

  /** Call it on the event loop, before any of the body has arrived. */
  void streamBody(Context context) {
    streamedBody = new StreamedBody(raw, context);
  }

  Optional<InputStream> findStreamedBody() {
    return Optional.ofNullable(streamedBody);
  }

  String getId() {
    return id;
  }

  long getElapsedNanos() {
    return System.nanoTime() - start;
  }

  /** Behind a listed proxy, the address that the proxy itself added; clients can forge the rest. */
  String getClientAddress() {
    String peer = raw.remoteAddress().hostAddress();
    String forwarded = endpoint.proxies().contains(peer) ? raw.getHeader("x-forwarded-for") : null;
    return forwarded == null ? peer : forwarded.substring(forwarded.lastIndexOf(',') + 1).strip();
  }

  String getBaseUrl() {
    return endpoint.publicUrl() != null
        ? endpoint.publicUrl()
        : endpoint.getScheme() + "://" + raw.authority();
  }

  boolean isDisconnected() {
    return raw.response().closed();
  }

  void onDisconnect(Runnable action) {
    raw.response().closeHandler(_ -> action.run());
    if (isDisconnected()) {
      action.run();
    }
  }

  boolean hasRoomFor(Response response) {
    return response.body().getLength() < LARGE_REPLY || bytesInFlight.get() <= MAX_UNREAD_BYTES;
  }

  void sendResponse(Response result) {
    HttpServerResponse response = raw.response();
    if (response.headWritten()) {
      raw.connection().close();
      return;
    }
    writeHead(result);
    int length = result.body().getLength();
    if (length == 0 || raw.method().equals(HttpMethod.HEAD)) {
      response.end();
      return;
    }
    ByteBuf bytes = bufferCache.getBuffer(result.body());
    Future<Void> sent = response.end(BufferInternal.buffer(Unpooled.unreleasableBuffer(bytes)));
    sent.onComplete(_ -> bytes.release());
    if (length >= LARGE_REPLY && !sent.isComplete()) {
      bytesInFlight.addAndGet(length);
      sent.onComplete(_ -> bytesInFlight.addAndGet(-length));
      sent.timeout(STALL.toSeconds() + length / SLOWEST_BYTES_PER_SECOND, TimeUnit.SECONDS)
          .onFailure(_ -> raw.connection().close());
    }
  }

  private void writeHead(Response result) {
    if (streamedBody != null && result.streamer() == null) {
      streamedBody.close();
    }
    HttpServerResponse response = raw.response().setStatusCode(result.status());
    result.headers().forEach(header -> response.headers().add(header.getKey(), header.getValue()));
    response.putHeader("x-request-id", id);
  }

  void streamResponse(Response response, Response.Streamer streamer) throws IOException {
    Chunks chunks = new Chunks(response);
    OutputStream out = new BufferedOutputStream(chunks, LARGE_REPLY);
    streamer.writeTo(out);
    out.flush();
    chunks.begin().end();
    if (streamedBody != null) {
      streamedBody.close();
    }
  }

  /** Keeps one chunk on its way while the next is made. */
  private final class Chunks extends OutputStream {
    private final Response response;
    private @Nullable Future<Void> pending;

    Chunks(Response response) {
      this.response = response;
    }

    HttpServerResponse begin() {
      if (pending == null) {
        writeHead(response);
        raw.response().setChunked(true);
      }
      return raw.response();
    }

    @Override
    public void write(int value) throws IOException {
      write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      try {
        if (pending != null) {
          Uninterruptibles.getUninterruptibly(
              pending.toCompletionStage().toCompletableFuture(), STALL);
        }
      } catch (ExecutionException | TimeoutException e) {
        throw new IOException("The client stopped reading.", e);
      }
      pending = begin().write(Buffer.buffer(length).appendBytes(bytes, offset, length));
    }
  }
}
