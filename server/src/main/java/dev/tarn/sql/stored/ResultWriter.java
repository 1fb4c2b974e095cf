package dev.tarn.sql.stored;

import dev.tarn.sql.Cursor;
import dev.tarn.sql.result.RowBatch;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.jspecify.annotations.Nullable;

/** Stores the rows of a cursor as chunks, each of which is an Arrow IPC stream. */
final class ResultWriter {
  private final JobContent content;
  private final long jobId;
  private final long limitBytes;
  private final ByteArrayOutputStream chunk = new ByteArrayOutputStream();
  private final List<Long> chunkStarts = new ArrayList<>();
  private @Nullable ArrowStreamWriter stream;
  private long rowCount;
  private long byteCount;

  ResultWriter(JobContent content, long jobId, long limitBytes) {
    this.content = content;
    this.jobId = jobId;
    this.limitBytes = limitBytes;
  }

  long getRowCount() {
    return rowCount;
  }

  long getByteCount() {
    return byteCount;
  }

  void writeResult(Cursor cursor) throws IOException {
    for (Optional<RowBatch> batch = cursor.nextBatch();
        batch.isPresent();
        batch = cursor.nextBatch()) {
      if (batch.get().getRowCount() > 0) {
        writeBatch(batch.get());
      }
    }
    flushChunk();
    content.writeDetails(
        jobId,
        new JobContent.Details(
            null,
            cursor.getColumns().stream()
                .map(column -> new JobContent.Column(column.name(), column.typeName()))
                .toList(),
            chunkStarts));
  }

  /** A cursor loads all its batches into the same vectors. */
  private void writeBatch(RowBatch batch) throws IOException {
    if (stream == null) {
      stream = new ArrowStreamWriter(batch.vectors(), null, chunk);
      chunkStarts.add(rowCount);
    }
    stream.writeBatch();
    rowCount += batch.getRowCount();
    if (byteCount + chunk.size() > limitBytes) {
      throw new ResultTooLargeException(limitBytes);
    }
    if (chunk.size() >= JobContent.CHUNK_BYTES) {
      flushChunk();
    }
  }

  private void flushChunk() {
    if (stream != null) {
      stream.close();
      stream = null;
      content.writeChunk(jobId, chunkStarts.getLast(), chunk.toByteArray());
      byteCount += chunk.size();
      chunk.reset();
    }
  }
}
