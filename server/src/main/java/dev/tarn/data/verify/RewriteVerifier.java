package dev.tarn.data.verify;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import com.google.common.base.Splitter;
import com.google.common.base.Throwables;
import com.google.common.collect.Iterables;
import dev.tarn.manifest.ParallelExecutor;
import dev.tarn.scan.Scan;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Files;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.PartitionMap;

/**
 * Verifies the rewrite of one group of data files. It starts to hash their live rows when it is
 * constructed, so that this overlaps the rewrite. The order of rows does not matter.
 */
public final class RewriteVerifier implements AutoCloseable {
  /** The count of some rows, and the sum of their hashes. */
  private record Digest(AtomicLong rowCount, AtomicLong hashSum) {
    Digest() {
      this(new AtomicLong(), new AtomicLong());
    }

    void addRows(long firstPosition, MemorySegment hashes, BitSet deleted) {
      long count = 0;
      long sum = 0;
      for (long index = 0; index < hashes.byteSize() / Long.BYTES; index++) {
        if (!isDeleted(deleted, firstPosition + index)) {
          count++;
          sum += Hashes.mixBits(hashes.getAtIndex(JAVA_LONG, index));
        }
      }
      rowCount.addAndGet(count);
      hashSum.addAndGet(sum);
    }
  }

  private final Scan scan;
  private final List<FileScanTask> group;
  private final List<NestedField> columns;
  private final Map<String, PositionDeleteIndex> removedRows;
  private final FileHasher hasher;
  private final CompletableFuture<Digest> liveRows;
  private volatile boolean isClosed;

  /** {@code checkRunning} throws to stop. */
  public RewriteVerifier(FileIO io, Scan scan, List<FileScanTask> group, Runnable checkRunning) {
    this(io, scan, group, Map.of(), checkRunning);
  }

  /** For a rewrite that leaves out {@code removedRows}, which are by data file location. */
  public RewriteVerifier(
      FileIO io,
      Scan scan,
      List<FileScanTask> group,
      Map<String, PositionDeleteIndex> removedRows,
      Runnable checkRunning) {
    this.removedRows = removedRows;
    this.scan = scan;
    this.group = group;
    this.columns = new ArrayList<>(scan.schema().columns());
    if (scan.metadata().formatVersion() >= 3) {
      columns.add(MetadataColumns.ROW_ID);
      columns.add(MetadataColumns.LAST_UPDATED_SEQUENCE_NUMBER);
    }
    this.hasher =
        new FileHasher(() -> {
          checkRunning.run();
          if (isClosed) {
            throw new CancellationException();
          }
        });
    this.liveRows =
        CompletableFuture.supplyAsync(
            () -> hashLiveRows(new SourceFiles(io, scan)),
            task -> Thread.ofPlatform().name("tarn-verifier").daemon().start(task));
  }

  private static boolean isDeleted(BitSet deleted, long position) {
    return position <= Integer.MAX_VALUE && deleted.get((int) position);
  }

  private Digest hashLiveRows(SourceFiles files) {
    Digest digest = new Digest();
    PartitionMap<List<FileScanTask>> partitions = PartitionMap.create(scan.bindSpecs());
    group.forEach(task ->
        partitions
            .computeIfAbsent(task.file().specId(), task.file().partition(), ArrayList::new)
            .add(task));
    ParallelExecutor.mapInParallel(
        List.copyOf(partitions.values()), tasks -> hashPartition(digest, files, tasks));
    return digest;
  }

  private Digest hashPartition(Digest digest, SourceFiles files, List<FileScanTask> tasks) {
    try (GroupDeletes deletes = new GroupDeletes(files, hasher)) {
      deletes.loadDeletes(scan, tasks);
      SourceFiles.processFiles(
          tasks.stream().map(FileScanTask::file).toList(),
          file -> {
            RowSource source = files.openRows(file);
            BitSet deleted = deletes.findDeletedRows(file, source);
            removedRows
                .getOrDefault(file.location(), PositionDeleteIndex.empty())
                .forEach(position -> deleted.set(Math.toIntExact(position)));
            addRows(digest, source, deleted);
          });
    }
    return digest;
  }

  private void addRows(Digest digest, RowSource source, BitSet deleted) throws IOException {
    hasher.hashRows(
        source,
        columns,
        position -> !isDeleted(deleted, position),
        (firstPosition, hashes) -> digest.addRows(firstPosition, hashes, deleted));
  }

  /**
   * Returns if the Parquet file at {@code output} holds exactly the group's live rows.
   *
   * @throws RowMismatchException if it does not, or cannot be decoded
   */
  public void verifyOutput(Path output) {
    verifyOutputs(List.of(output));
  }

  /** Like {@link #verifyOutput}, for rows in several files. */
  public void verifyOutputs(List<Path> outputs) {
    Digest expected = awaitLiveRows();
    Digest actual = new Digest();
    ParallelExecutor.mapInParallel(outputs, output -> hashOutput(actual, output));
    if (actual.rowCount().get() != expected.rowCount().get()) {
      throw createMismatch(
          "the new file has %s rows, where the old files have %s live rows"
              .formatted(actual.rowCount(), expected.rowCount()));
    }
    if (actual.hashSum().get() != expected.hashSum().get()) {
      throw createMismatch("the values in the new file differ from those in the old files");
    }
  }

  private Digest hashOutput(Digest digest, Path output) {
    try {
      addRows(
          digest,
          new RowSource(
              Files.localInput(output.toFile()), FileFormat.PARQUET, null, Map.of(), Map.of()),
          new BitSet());
      return digest;
    } catch (IOException | UncheckedIOException | IndexOutOfBoundsException e) {
      throw createMismatch("the new file cannot be decoded (" + e.getMessage() + ")");
    }
  }

  private Digest awaitLiveRows() {
    try {
      return liveRows.join();
    } catch (CompletionException e) {
      Throwables.throwIfUnchecked(e.getCause() == null ? e : e.getCause());
      throw e;
    }
  }

  private RowMismatchException createMismatch(String reason) {
    return new RowMismatchException(
        "Cannot rewrite files of table %s: verification failed, because %s. The group of %d files that starts with %s is unchanged. Report this fault, and use tarn maintain --engine spark."
            .formatted(
                scan.table().name(),
                reason,
                group.size(),
                Iterables.getLast(Splitter.on('/').split(group.getFirst().file().location()))));
  }

  /** Stops the hashing, and waits until no file is read any more. */
  @Override
  public void close() {
    isClosed = true;
    liveRows.exceptionally(_ -> new Digest()).join();
  }
}
