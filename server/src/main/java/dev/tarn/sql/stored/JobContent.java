package dev.tarn.sql.stored;

import dev.tarn.StableNames;
import dev.tarn.database.BlobStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.util.JsonUtil;
import org.jspecify.annotations.Nullable;

/**
 * The blobs of jobs: the definition, the details of the outcome, and the chunks of a result or an
 * upload.
 */
final class JobContent {
  /** The size after which a chunk ends. */
  static final int CHUNK_BYTES = 1 << 20;

  private static final long DEFINITION = -1;
  private static final long DETAILS = -2;

  /** A column of a result, with the engine's name of its type. */
  @StableNames("stored.query-job-column")
  record Column(String name, String type) {}

  /** The message of a failure, or a result's columns and the index of each chunk's first row. */
  @StableNames("stored.query-job-details")
  record Details(@Nullable String message, List<Column> columns, List<Long> chunkStarts) {}

  private final BlobStore blobStore;

  JobContent(BlobStore blobStore) {
    this.blobStore = blobStore;
  }

  void writeDefinition(long jobId, byte[] definition) {
    blobStore.writeBlob(jobId, DEFINITION, definition);
  }

  Optional<byte[]> findDefinition(long jobId) {
    return blobStore.findBlob(jobId, DEFINITION);
  }

  void writeDetails(long jobId, Details details) {
    try {
      blobStore.writeBlob(jobId, DETAILS, JsonUtil.mapper().writeValueAsBytes(details));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Optional<Details> findDetails(long jobId) {
    return blobStore
        .findBlob(jobId, DETAILS)
        .map(bytes -> {
          try {
            return JsonUtil.mapper().readValue(bytes, Details.class);
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  /**
   * {@code start} is the index of the chunk's first row in a result, or of its first byte in an
   * upload.
   */
  void writeChunk(long jobId, long start, byte[] chunk) {
    blobStore.writeBlob(jobId, start, chunk);
  }

  Optional<byte[]> findChunk(long jobId, long start) {
    return blobStore.findBlob(jobId, start);
  }

  void deleteChunks(long jobId) {
    blobStore.deleteBlobs(jobId, 0);
  }

  void deleteAll(long jobId) {
    blobStore.deleteBlobs(jobId, DETAILS);
  }
}
