package dev.tarn.postgres;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** DataRow messages of one portal, encoded before its client asks for them. */
final class EncodedRows implements AutoCloseable {
  private static final int MIN_ROW_COUNT = 500;
  private static final int MAX_BYTES = 2 << 20;

  /** Bounds the heap that all portals use. One that gets no permit encodes on demand. */
  private static final Semaphore PERMITS = new Semaphore(8);

  /** Writes one message, or returns false at the end of the result. */
  interface RowEncoder {
    boolean encodeRow(MessageWriter out) throws IOException;
  }

  private @Nullable ByteBuffer messages;

  boolean hasRows() {
    return messages != null;
  }

  void encodeRows(long rowLimit, RowEncoder encoder) throws IOException {
    if (hasRows() || rowLimit < MIN_ROW_COUNT || !PERMITS.tryAcquire()) {
      return;
    }
    messages = ByteBuffer.allocate(0);
    ByteArrayOutputStream bytes = new ByteArrayOutputStream(MAX_BYTES / 8);
    MessageWriter out = new MessageWriter(bytes);
    long rowCount = 0;
    while (rowCount < rowLimit && bytes.size() < MAX_BYTES && encoder.encodeRow(out)) {
      rowCount++;
    }
    out.flush();
    messages = ByteBuffer.wrap(bytes.toByteArray());
  }

  /** Sends up to {@code rowLimit} rows, and returns their number. */
  long sendRows(long rowLimit, MessageWriter out) throws IOException {
    if (messages == null) {
      return 0;
    }
    int end = messages.position();
    long rowCount = 0;
    for (; rowCount < rowLimit && end < messages.limit(); rowCount++) {
      end += 1 + messages.getInt(end + 1);
    }
    out.sendMessages(messages.array(), messages.position(), end - messages.position());
    if (!messages.position(end).hasRemaining()) {
      close();
    }
    return rowCount;
  }

  @Override
  public void close() {
    if (messages != null) {
      messages = null;
      PERMITS.release();
    }
  }
}
