package dev.tarn.sql.stored;

import dev.tarn.sql.result.ResultColumn;
import dev.tarn.sql.result.RowBatch;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.apache.iceberg.exceptions.NotFoundException;

/**
 * The rows of a finished query, for one request of a caller who was just authorized to read them.
 */
public final class StoredResult {
  private static final BufferAllocator ALLOCATOR = new RootAllocator();

  /** Receives consecutive rows. */
  public interface RowConsumer {
    /** Returns whether it takes another row after the one at {@code index} in {@code batch}. */
    boolean acceptRow(RowBatch batch, int index) throws IOException;
  }

  private final JobContent content;
  private final StoredJob job;
  private final List<ResultColumn> columns;
  private final List<Long> chunkStarts;

  StoredResult(JobContent content, StoredJob job) {
    this.content = content;
    this.job = job;
    JobContent.Details details =
        content.findDetails(job.id()).orElseThrow(() -> createExpiredError(job));
    this.columns =
        details.columns().stream()
            .map(column -> ResultColumn.of(column.name(), column.type()))
            .toList();
    this.chunkStarts = details.chunkStarts();
  }

  private static NotFoundException createExpiredError(StoredJob job) {
    return new NotFoundException(
        "The result of job %s was deleted: it expired, newer results took its space, or one of its tables was erased. Run the query again.",
        job.name());
  }

  public List<ResultColumn> getColumns() {
    return columns;
  }

  public long getRowCount() {
    return job.outcome().rowCount();
  }

  /**
   * Passes the rows from {@code firstRow} on to {@code consumer}, until it declines or the result
   * ends.
   */
  public void readRows(long firstRow, RowConsumer consumer) throws IOException {
    if (firstRow >= getRowCount()) {
      return;
    }
    int found = Collections.binarySearch(chunkStarts, firstRow);
    for (long start : chunkStarts.subList(found < 0 ? -found - 2 : found, chunkStarts.size())) {
      byte[] chunk = content.findChunk(job.id(), start).orElseThrow(() -> createExpiredError(job));
      if (!readChunk(chunk, Math.max(0, firstRow - start), consumer)) {
        return;
      }
    }
  }

  private boolean readChunk(byte[] chunk, long skippedRows, RowConsumer consumer)
      throws IOException {
    try (ArrowStreamReader reader =
        new ArrowStreamReader(new ByteArrayInputStream(chunk), ALLOCATOR)) {
      RowBatch batch = new RowBatch(columns, reader.getVectorSchemaRoot());
      for (long remaining = skippedRows; reader.loadNextBatch(); remaining -= batch.getRowCount()) {
        for (int index = Math.clamp(remaining, 0, batch.getRowCount());
            index < batch.getRowCount();
            index++) {
          if (!consumer.acceptRow(batch, index)) {
            return false;
          }
        }
      }
      return true;
    }
  }
}
