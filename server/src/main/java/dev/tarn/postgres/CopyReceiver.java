package dev.tarn.postgres;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import dev.tarn.data.load.LoadFormat;
import dev.tarn.data.load.ReadOptions;
import dev.tarn.sql.Session;
import dev.tarn.sql.WriteTransaction;
import dev.tarn.sql.load.LoadRequest;
import dev.tarn.sql.load.LoadService;
import dev.tarn.sql.load.Upload;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One {@code COPY … FROM STDIN}: it uploads the client's data, and loads it at the end. */
final class CopyReceiver implements AutoCloseable {
  private final LoadService loadService;
  private final int columnCount;
  private final Upload upload;
  private @Nullable OutputStream file;

  CopyReceiver(
      PostgresServer server,
      Session session,
      ClientCommand.CopyIn command,
      Optional<WriteTransaction> transaction) {
    CopyFormat format = command.format();
    ReadOptions options =
        ReadOptions.createExplicit(
                format.format().equals("csv") ? LoadFormat.CSV : LoadFormat.POSTGRES_TEXT)
            .withDelimiter(format.delimiter())
            .withNullMarker(format.nullText())
            .withTolerance(ReadOptions.Tolerance.ROUNDING)
            .withHeader(
                format.hasHeader() ? ReadOptions.Header.PRESENT : ReadOptions.Header.ABSENT);
    LoadRequest request =
        new LoadRequest(
                session, server.queryService.resolveRelationName(session, command.table()), options)
            .withDispositions(LoadRequest.IfMissing.FAIL, LoadRequest.IfExists.APPEND);
    transaction.ifPresent(request::withTransaction);
    loadService = server.loadService;
    List<String> columns =
        command.columns().isEmpty() ? loadService.listTableColumns(request) : command.columns();
    options.withColumns(columns.stream().map(ReadOptions.Column::new).toList());
    columnCount = columns.size();
    upload = loadService.beginUpload(request);
  }

  void sendStart(MessageWriter out) throws IOException {
    file = upload.createFile("STDIN");
    out.beginMessage('G')
        .writeByte(0)
        .writeShort(columnCount)
        .writeBytes(new byte[Short.BYTES * columnCount])
        .endMessage();
    out.flush();
  }

  /** Returns whether {@code message} has completed the copy. */
  boolean handleMessage(FrontendMessage message, MessageWriter out) throws IOException {
    ByteBuffer body = message.body();
    switch (message.type()) {
      case 'd' ->
          requireNonNull(file)
              .write(body.array(), body.arrayOffset() + body.position(), body.remaining());
      case 'c' -> {
        requireNonNull(file).close();
        out.sendCompletion("COPY " + loadService.loadUpload(upload).rows());
      }
      // A client sends these before it knows that its statement is a COPY.
      case 'H', 'S' -> {}
      case 'f' ->
          throw new PostgresException(
              "57014",
              "The client has cancelled the COPY: "
                  + Ascii.truncate(message.readString(), 1000, "..."));
      default ->
          throw new PostgresException(
              PostgresException.PROTOCOL_VIOLATION,
              "The message type %d is not allowed during COPY FROM STDIN."
                  .formatted((int) message.type()));
    }
    return message.type() == 'c';
  }

  /** Any thread may call it. */
  void cancelLoad() {
    upload.cancelLoad();
  }

  @Override
  public void close() {
    upload.close();
  }
}
