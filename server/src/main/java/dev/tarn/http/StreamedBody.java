package dev.tarn.http;

import io.vertx.core.Context;
import io.vertx.core.http.HttpServerRequest;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** A request's body for one reading thread. The connection is read only as fast as this stream. */
final class StreamedBody extends InputStream {
  private static final int PREFETCHED_CHUNKS = 16;
  private static final ByteBuffer END = ByteBuffer.allocate(0);
  private static final ByteBuffer DISCONNECTED = ByteBuffer.allocate(0);

  private final HttpServerRequest raw;
  private final Context context;
  private final BlockingQueue<ByteBuffer> chunks = new LinkedBlockingQueue<>();
  private ByteBuffer current = ByteBuffer.allocate(0);
  private volatile boolean isClosed;

  /** Call it on the event loop of {@code context}. */
  StreamedBody(HttpServerRequest raw, Context context) {
    this.raw = raw;
    this.context = context;
    raw.pause();
    raw.handler(chunk -> {
      if (!isClosed) {
        chunks.add(ByteBuffer.wrap(chunk.getBytes()));
      }
    });
    raw.exceptionHandler(_ -> chunks.add(DISCONNECTED));
    raw.endHandler(_ -> chunks.add(END));
    raw.fetch(PREFETCHED_CHUNKS);
  }

  @Override
  public int read() throws IOException {
    return awaitBytes() ? Byte.toUnsignedInt(current.get()) : -1;
  }

  @Override
  public int read(byte[] bytes, int offset, int length) throws IOException {
    if (length == 0) {
      return 0;
    }
    if (!awaitBytes()) {
      return -1;
    }
    int count = Math.min(length, current.remaining());
    current.get(bytes, offset, count);
    return count;
  }

  /** Returns false at the end of the body. */
  @SuppressWarnings("ReferenceEquality") // The markers are equal to every empty buffer.
  private boolean awaitBytes() throws IOException {
    while (!current.hasRemaining() && current != END) {
      if (current == DISCONNECTED || isClosed) {
        throw new IOException("The connection closed before the end of the upload.");
      }
      current = takeChunk();
      context.runOnContext(_ -> raw.fetch(1));
    }
    return current != END;
  }

  private ByteBuffer takeChunk() throws IOException {
    try {
      ByteBuffer chunk = chunks.poll(Exchange.STALL.toSeconds(), TimeUnit.SECONDS);
      if (chunk == null) {
        throw new IOException(
            "The client sent no byte of the upload for "
                + Exchange.STALL.toSeconds()
                + " seconds.");
      }
      return chunk;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("The upload was interrupted.");
    }
  }

  /**
   * Discards the rest for a limited time, because most clients read no reply while they still send.
   */
  @Override
  public void close() {
    if (isClosed) {
      return;
    }
    isClosed = true;
    context.runOnContext(_ -> {
      if (!raw.isEnded()) {
        long timer =
            context.owner().setTimer(Exchange.STALL.toMillis(), _ -> raw.connection().close());
        raw.endHandler(_ -> context.owner().cancelTimer(timer));
      }
      raw.resume();
    });
  }
}
