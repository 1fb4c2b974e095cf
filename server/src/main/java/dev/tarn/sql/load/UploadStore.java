package dev.tarn.sql.load;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static java.util.Objects.requireNonNullElse;

import dev.tarn.data.read.TableReader;
import dev.tarn.engine.WorkerPool;
import dev.tarn.error.TarnException;
import dev.tarn.model.QualifiedName;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.iceberg.exceptions.ServiceUnavailableException;

/**
 * This node's uploads. Together they take at most {@code --query-disk}, and one principal's half of
 * that.
 */
public final class UploadStore implements AutoCloseable {
  private final Path directory;
  private final long maxNodeBytes;
  private final Map<Upload, Long> bytesByUpload = new HashMap<>();
  private final AtomicLong uploadCount = new AtomicLong();

  /** The directory is emptied now, of what a crash left, and on closing. */
  public UploadStore(Path directory, long maxNodeBytes) {
    this.directory = directory;
    this.maxNodeBytes = maxNodeBytes;
    WorkerPool.deleteRecursively(directory);
  }

  long getMaxNodeBytes() {
    return maxNodeBytes;
  }

  synchronized Upload createUpload(LoadRequest request) {
    Upload upload =
        new Upload(this, request, directory.resolve(Long.toString(uploadCount.incrementAndGet())));
    bytesByUpload.put(upload, 0L);
    return upload;
  }

  void checkSize(long byteCount) {
    if (byteCount > maxNodeBytes / 2) {
      throw new TarnException(
          INVALID_INPUT,
          "Cannot load the files: they are past the limit of %d MB for one upload, which is half of --query-disk. Split the load, or gzip the files.",
          (maxNodeBytes / 2) >> 20);
    }
  }

  /**
   * Counts {@code byteCount} more bytes for {@code upload}, or throws if there is no room for them.
   */
  synchronized void reserveBytes(Upload upload, long byteCount) {
    checkSize(
        requireNonNullElse(
            bytesByUpload.computeIfPresent(upload, (_, bytes) -> bytes + byteCount), 0L));
    long totalBytes = 0;
    long ownBytes = 0;
    for (Map.Entry<Upload, Long> entry : bytesByUpload.entrySet()) {
      totalBytes += entry.getValue();
      ownBytes +=
          entry.getKey().request.session.caller().id() == upload.request.session.caller().id()
              ? entry.getValue()
              : 0;
    }
    if (Math.max(totalBytes, 2 * ownBytes) > maxNodeBytes) {
      throw new ServiceUnavailableException(
          "Cannot load the files: uploads in progress take this node's limit of %d MB (--query-disk), or one principal's half of it. Try again.",
          maxNodeBytes >> 20);
    }
  }

  synchronized void removeUpload(Upload upload) {
    bytesByUpload.remove(upload);
  }

  private synchronized List<Upload> listUploads() {
    return List.copyOf(bytesByUpload.keySet());
  }

  /** Cancels the loads into {@code table}, and deletes their files. */
  public void cancelUploads(QualifiedName table) {
    String name = QualifiedName.foldCase(table.toString());
    listUploads().stream()
        .filter(upload -> QualifiedName.foldCase(upload.request.table.toString()).equals(name))
        .forEach(upload -> upload.abortLoad(TableReader.ERASED_MESSAGE));
  }

  @Override
  public void close() {
    listUploads().forEach(upload -> upload.abortLoad("The server is stopping."));
    WorkerPool.deleteRecursively(directory);
  }
}
