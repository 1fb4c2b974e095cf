package dev.tarn.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tarn.sql.system.PostgresType;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.List;

/** Buffers the server's messages. A write blocks while the client does not read. */
final class MessageWriter {
  private static final int INITIAL_BYTES = 512;
  private static final int FLUSH_BYTES = 64 << 10;

  private final OutputStream out;
  private ByteBuffer buffer = ByteBuffer.allocate(INITIAL_BYTES);

  /** Where the unfinished message starts, or -1. */
  private int messageStart = -1;

  MessageWriter(OutputStream out) {
    this.out = out;
  }

  /** The buffer, with room for {@code byteCount} more bytes. */
  ByteBuffer reserveBytes(int byteCount) {
    if (buffer.remaining() < byteCount) {
      buffer =
          ByteBuffer.allocate(Math.max(2 * buffer.capacity(), buffer.position() + byteCount))
              .put(buffer.flip());
    }
    return buffer;
  }

  /** Discards a message that a failure has left unfinished. */
  MessageWriter beginMessage(char type) {
    if (messageStart >= 0) {
      buffer.position(messageStart);
    }
    messageStart = buffer.position();
    reserveBytes(5).put((byte) type).putInt(0);
    return this;
  }

  void endMessage() throws IOException {
    buffer.putInt(messageStart + 1, buffer.position() - messageStart - 1);
    messageStart = -1;
    if (buffer.position() >= FLUSH_BYTES) {
      out.write(buffer.array(), 0, buffer.position());
      buffer.clear();
    }
  }

  /** Sends all messages, and releases a buffer that has grown. */
  void flush() throws IOException {
    out.write(buffer.array(), 0, buffer.position());
    out.flush();
    buffer =
        buffer.capacity() > INITIAL_BYTES ? ByteBuffer.allocate(INITIAL_BYTES) : buffer.clear();
  }

  /** Returns what {@link #endValue} needs to fill in the value's length. */
  int beginValue() {
    return reserveBytes(Integer.BYTES).putInt(0).position();
  }

  void endValue(int start) {
    buffer.putInt(start - Integer.BYTES, buffer.position() - start);
  }

  MessageWriter writeByte(int value) {
    reserveBytes(1).put((byte) value);
    return this;
  }

  MessageWriter writeShort(int value) {
    reserveBytes(Short.BYTES).putShort((short) value);
    return this;
  }

  MessageWriter writeInt(int value) {
    reserveBytes(Integer.BYTES).putInt(value);
    return this;
  }

  MessageWriter writeLong(long value) {
    reserveBytes(Long.BYTES).putLong(value);
    return this;
  }

  MessageWriter writeBytes(byte[] bytes) {
    reserveBytes(bytes.length).put(bytes);
    return this;
  }

  MessageWriter writeText(String text) {
    return writeBytes(text.getBytes(UTF_8));
  }

  /** With a terminator, which the text itself must not hold. */
  MessageWriter writeString(String text) {
    return writeText(text.replace('\0', ' ')).writeByte(0);
  }

  void sendEmpty(char type) throws IOException {
    beginMessage(type).endMessage();
  }

  void sendCompletion(String tag) throws IOException {
    beginMessage('C').writeString(tag).endMessage();
  }

  void sendError(String severity, PostgresException error) throws IOException {
    beginMessage('E')
        .writeString("S" + severity)
        .writeString("V" + severity)
        .writeString("C" + error.sqlState)
        .writeString("M" + error.getMessage());
    if (Portal.CHANGED_RESULT.equals(error.getMessage())) {
      writeString("RRevalidateCachedQuery");
    }
    if (error.position > 0) {
      writeString("P" + error.position);
    }
    writeByte(0).endMessage();
  }

  /** Sends NoData for a statement without columns. */
  void sendDescription(List<ValueEncoder> columns, List<Boolean> formats) throws IOException {
    if (columns.isEmpty()) {
      sendEmpty('n');
      return;
    }
    List<Boolean> isBinary = FrontendMessage.expandFormats(formats, columns.size());
    beginMessage('T').writeShort(columns.size());
    for (int index = 0; index < columns.size(); index++) {
      PostgresType.Usage type = columns.get(index).type();
      writeString(columns.get(index).name())
          .writeInt(0)
          .writeShort(0)
          .writeInt(type.getOid())
          .writeShort(type.getLength())
          .writeInt(type.modifier())
          .writeShort(isBinary.get(index) ? 1 : 0);
    }
    endMessage();
  }

  /** Sends messages that another writer has encoded. */
  void sendMessages(byte[] bytes, int offset, int length) throws IOException {
    flush();
    out.write(bytes, offset, length);
  }
}
