package dev.tarn.data.load;

import com.google.common.io.ByteStreams;
import dev.tarn.engine.Sandbox;
import dev.tarn.engine.WorkerPool;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/** Stages the files of one load in a sandbox. Closing it deletes what it put there. */
public final class FileStager implements AutoCloseable {
  private final List<UploadedFile> files;
  private final ReadOptions options;
  private final Function<String, Type> typeParser;
  private final long maxBytes;
  private final List<Path> stagedPaths = new ArrayList<>();

  /**
   * Does no work yet.
   *
   * @param typeParser gives the Iceberg type for a type of the engine
   * @param maxBytes the disk space that the uncompressed rows may take
   */
  public FileStager(
      List<UploadedFile> files,
      ReadOptions options,
      Function<String, Type> typeParser,
      long maxBytes) {
    this.files = files;
    this.options = options;
    this.typeParser = typeParser;
    this.maxBytes = maxBytes;
  }

  /**
   * Checks every value against {@code table}, or if that is null infers the schema of a new table.
   */
  public StagedRows stageRows(Sandbox sandbox, @Nullable Schema table) {
    LoadTarget target = new LoadTarget(table, options.columns, typeParser);
    List<LoadFormat> formats = files.stream().map(file -> file.detectFormat(options)).toList();
    if (!formats.contains(LoadFormat.PARQUET)) {
      TextStager stager =
          new TextStager(
              sandbox, options, target, () -> reserveLink(sandbox, "rows.csv"), maxBytes);
      for (int index = 0; index < files.size(); index++) {
        stager.addFile(files.get(index), formats.get(index));
      }
      return stager.stageRows();
    }
    if (!formats.stream().allMatch(LoadFormat.PARQUET::equals)) {
      throw new LoadException(
          "the files", "only some of them are Parquet. Load the others separately.");
    }
    ParquetStager stager = new ParquetStager(sandbox, options, target);
    long byteCount = 0;
    for (UploadedFile file : files) {
      String link = reserveLink(sandbox, file.name());
      try (InputStream in = file.openBytes()) {
        byteCount +=
            Files.copy(ByteStreams.limit(in, maxBytes - byteCount + 1), sandbox.resolvePath(link));
      } catch (IOException e) {
        throw file.translateError(e, options);
      }
      if (byteCount > maxBytes) {
        throw StagingFile.createSizeError(maxBytes);
      }
      stager.addFile(file, link);
    }
    return stager.stageRows();
  }

  private String reserveLink(Sandbox sandbox, String hint) {
    String link = sandbox.createLinkName(hint);
    stagedPaths.add(sandbox.resolvePath(link));
    return link;
  }

  @Override
  public void close() {
    stagedPaths.forEach(WorkerPool::deleteRecursively);
  }
}
