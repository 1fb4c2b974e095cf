package dev.tarn.sql.load;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import dev.tarn.data.load.UploadedFile;
import dev.tarn.engine.QueryCancelledException;
import dev.tarn.engine.WorkerPool;
import dev.tarn.error.TarnException;
import dev.tarn.sql.QueryRequest;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The files of one load, on this node's disk until it is closed. */
public final class Upload implements AutoCloseable {
  private static final int MAX_FILES = 10_000;
  private static final int BUFFER_BYTES = 256 << 10;

  final LoadRequest request;
  final QueryRequest query;
  private final UploadStore store;
  private final Path directory;
  private final List<UploadedFile> files = new ArrayList<>();
  private final List<FileChannel> openChannels = new ArrayList<>();
  private long byteCount;
  private volatile @Nullable String abortReason;

  Upload(UploadStore store, LoadRequest request, Path directory) {
    this.store = store;
    this.request = request;
    this.directory = directory;
    this.query = new QueryRequest(request.session, "LOAD", List.of());
    if (request.transaction != null) {
      query.withTransaction(request.transaction);
    }
  }

  /** Adds a file. Close the stream before the load. {@code name} appears in error messages. */
  public synchronized OutputStream createFile(String name) {
    checkActive();
    if (files.size() == MAX_FILES) {
      throw new TarnException(
          INVALID_INPUT,
          "Cannot load the files: they are past the limit of %d for one load.",
          MAX_FILES);
    }
    try {
      Path path = Files.createDirectories(directory).resolve(Integer.toString(files.size()));
      FileChannel channel =
          FileChannel.open(path, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
      openChannels.removeIf(other -> !other.isOpen());
      openChannels.add(channel);
      files.add(new UploadedFile(Ascii.truncate(name, 300, "..."), path));
      return new BufferedOutputStream(new BoundedOutput(channel), BUFFER_BYTES);
    } catch (IOException e) {
      throw WorkerPool.createDiskError(e);
    }
  }

  /**
   * Adds a file with the rest of {@code content}. Only reading that throws an {@link IOException}.
   */
  public void addFile(String name, InputStream content) throws IOException {
    OutputStream out = createFile(name);
    content.transferTo(out);
    out.close();
  }

  /** Refuses at once an upload that will be past the limit with {@code expectedBytes}. */
  public void checkSize(long expectedBytes) {
    store.checkSize(expectedBytes);
  }

  synchronized List<UploadedFile> listFiles() {
    return List.copyOf(files);
  }

  long getByteCount() {
    return byteCount;
  }

  void checkActive() {
    String reason = abortReason;
    if (reason != null) {
      throw new QueryCancelledException(reason);
    }
  }

  /** Stops the load. Any thread may call it at any time, and it does not block. */
  public void cancelLoad() {
    abortReason = requireNonNullElse(abortReason, "The load was cancelled.");
    query.cancelQuery();
  }

  void abortLoad(String reason) {
    abortReason = reason;
    cancelLoad();
    close();
  }

  @Override
  public synchronized void close() {
    abortReason = requireNonNullElse(abortReason, "The upload is closed.");
    try {
      for (FileChannel channel : openChannels) {
        channel.close();
      }
    } catch (IOException e) {
      throw WorkerPool.createDiskError(e);
    } finally {
      store.removeUpload(this);
      WorkerPool.deleteRecursively(directory);
    }
  }

  private final class BoundedOutput extends OutputStream {
    private final OutputStream out;

    BoundedOutput(FileChannel channel) {
      this.out = Channels.newOutputStream(channel);
    }

    @Override
    public void write(int value) {
      write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) {
      checkActive();
      try {
        store.reserveBytes(Upload.this, length);
        out.write(bytes, offset, length);
        byteCount += length;
      } catch (IOException e) {
        checkActive();
        abortLoad("The upload could not be stored.");
        throw WorkerPool.createDiskError(e);
      }
    }

    @Override
    public void close() throws IOException {
      out.close();
    }
  }
}
