package dev.tarn.postgres;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Booleans;
import dev.tarn.sql.Cursor;
import dev.tarn.sql.Parameter;
import dev.tarn.sql.QueryRequest;
import dev.tarn.sql.QueryService;
import dev.tarn.sql.result.RowBatch;
import java.io.IOException;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.arrow.vector.FieldVector;
import org.jspecify.annotations.Nullable;

/** A statement with its parameters, and the position in its result. */
final class Portal implements AutoCloseable {
  /** Drivers know this text, and prepare the statement again. */
  static final String CHANGED_RESULT = "cached plan must not change result type";

  final ClientCommand command;
  final List<Parameter> parameters;
  final List<Boolean> formats;
  boolean isHeld;
  boolean hasWritten;

  /** The columns that the client was last told of, if any. The prepared statement shares them. */
  final AtomicReference<List<ValueEncoder>> described;

  private List<ValueEncoder> columns = List.of();
  private @Nullable QueryRequest request;
  private @Nullable Cursor cursor;
  private List<FieldVector> vectors = List.of();
  private int batchRowCount;
  private int nextRow;
  private long fetchCount;
  private final EncodedRows encodedRows = new EncodedRows();

  /** What ended the result while it was encoded ahead. The client gets it after those rows. */
  private @Nullable RuntimeException failure;

  Portal(ClientCommand command, List<Parameter> parameters, List<Boolean> formats) {
    this(command, parameters, formats, new AtomicReference<>(List.of()));
  }

  Portal(
      ClientCommand command,
      List<Parameter> parameters,
      List<Boolean> formats,
      AtomicReference<List<ValueEncoder>> described) {
    this.described = described;
    this.command = command;
    this.parameters = parameters;
    this.formats = formats;
  }

  /** Null until the query has started. */
  @Nullable QueryRequest getRequest() {
    return request;
  }

  List<ValueEncoder> getColumns() {
    return columns;
  }

  void startQuery(QueryService queryService, QueryRequest started, ZoneId timeZone) {
    request = started;
    cursor = queryService.openCursor(started);
    cursor.enableSpooling();
    columns = ValueEncoder.createEncoders(cursor.getColumns(), timeZone);
    List<Integer> expectedOids = listOids(requireNonNull(described.get()));
    if (!expectedOids.isEmpty() && !expectedOids.equals(listOids(columns))) {

      throw new PostgresException(PostgresException.NOT_SUPPORTED, CHANGED_RESULT);
    }
  }

  private static List<Integer> listOids(List<ValueEncoder> columns) {
    return columns.stream().map(column -> column.type().getOid()).toList();
  }

  /**
   * Sends up to {@code rowLimit} rows, as COPY data unless {@code copy} is null, and returns their
   * number.
   */
  long sendRows(
      long rowLimit, List<Boolean> requestedFormats, @Nullable CopyFormat copy, MessageWriter out)
      throws IOException {
    boolean[] isBinary =
        Booleans.toArray(
            FrontendMessage.expandFormats(
                copy == null ? requestedFormats : List.of(true), columns.size()));
    if (cursor != null && (nextRow < batchRowCount || encodedRows.hasRows())) {
      cursor.checkAccess();
    }
    long rowCount = encodedRows.sendRows(rowLimit, out);
    for (; rowCount < rowLimit && advanceBatch(); rowCount++) {
      writeRow(
          isBinary, copy, copy == null ? out.beginMessage('D') : copy.beginRow(rowCount == 0, out));
    }
    if (rowCount < rowLimit) {
      close();
    } else if (cursor != null) {
      cursor.prefetchBatch();
    }
    fetchCount++;
    return rowCount;
  }

  private void writeRow(boolean[] isBinary, @Nullable CopyFormat copy, MessageWriter row)
      throws IOException {
    if (copy != null && !copy.isBinary()) {
      row.writeText(copy.formatRow(columns, vectors, nextRow));
    } else {
      row.writeShort(isBinary.length);
      for (int index = 0; index < isBinary.length; index++) {
        columns.get(index).writeField(vectors.get(index), nextRow, isBinary[index], row);
      }
    }
    row.endMessage();
    nextRow++;
  }

  /**
   * Encodes the next fetch while the client parses the last. A client that has fetched only once
   * may need no more.
   */
  void encodeAhead(long rowLimit) throws IOException {
    if (fetchCount < 2 || failure != null) {
      return;
    }
    boolean[] isBinary = Booleans.toArray(FrontendMessage.expandFormats(formats, columns.size()));
    encodedRows.encodeRows(
        rowLimit,
        out -> {
          try {
            if (!advanceBatch()) {
              return false;
            }
          } catch (RuntimeException e) {
            failure = e;
            return false;
          }
          writeRow(isBinary, null, out.beginMessage('D'));
          return true;
        });
  }

  /** Returns whether there is a row at {@link #nextRow}. */
  private boolean advanceBatch() {
    if (failure != null) {
      throw failure;
    }
    while (cursor != null && nextRow == batchRowCount) {
      Optional<RowBatch> batch = cursor.nextBatch();
      if (batch.isEmpty()) {
        return false;
      }
      vectors = batch.get().vectors().getFieldVectors();
      batchRowCount = batch.get().getRowCount();
      nextRow = 0;
    }
    return cursor != null;
  }

  @Override
  public void close() {
    try (Cursor _ = cursor) {
      cursor = null;
      encodedRows.close();
    }
  }
}
