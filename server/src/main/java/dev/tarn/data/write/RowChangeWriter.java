package dev.tarn.data.write;

import static dev.tarn.error.ErrorCode.CORRUPT_DATA;
import static dev.tarn.error.ErrorCode.INTERNAL;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import dev.tarn.data.read.RowKeys;
import dev.tarn.data.read.TableReader;
import dev.tarn.data.verify.RewriteVerifier;
import dev.tarn.engine.BatchReader;
import dev.tarn.engine.Sandbox;
import dev.tarn.error.TarnException;
import dev.tarn.scan.Scan;
import dev.tarn.scan.StagedTable;
import dev.tarn.scan.TaskDeletes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;
import org.apache.arrow.vector.BigIntVector;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.deletes.Deletes;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.util.DataFileSet;
import org.apache.iceberg.util.DeleteFileSet;

/**
 * Removes rows from a table and adds others, as one snapshot, in the mode and at the isolation
 * level that the table's properties give the command. Call {@link #removeRows}, then {@link
 * #addRows}, then {@link #stageSnapshot}.
 */
public final class RowChangeWriter {
  private final StagedTable staged;
  private final TableReader reader;
  private final Sandbox sandbox;
  private final Scan scan;
  private final boolean isMergeOnRead;
  private final boolean isSerializable;
  private final List<DataFile> addedFiles = new ArrayList<>();
  private final List<DeleteFile> addedDeletes = new ArrayList<>();
  private final DataFileSet removedFiles = DataFileSet.create();
  private final DeleteFileSet removedDeletes = DeleteFileSet.create();
  private final List<String> changedLocations = new ArrayList<>();

  /**
   * @param scan what the command has read of the table, with the filter that covers all rows on
   *     which it depends
   * @param command delete, update or merge, as in the names of the properties
   */
  public RowChangeWriter(
      StagedTable staged, TableReader reader, Sandbox sandbox, Scan scan, String command) {
    this.staged = staged;
    this.reader = reader;
    this.sandbox = sandbox;
    this.scan = scan;
    TableMetadata metadata = scan.metadata();
    this.isMergeOnRead =
        metadata.formatVersion() > 1
            && Ascii.equalsIgnoreCase(
                metadata.property("write." + command + ".mode", ""), "merge-on-read");
    this.isSerializable =
        !Ascii.equalsIgnoreCase(
            metadata.property("write." + command + ".isolation-level", ""), "snapshot");
  }

  /** Removes all rows of these files, which are not read. */
  public void removeFiles(List<FileScanTask> tasks) {
    for (FileScanTask task : tasks) {
      removedFiles.add(task.file());
      removedDeletes.addAll(TaskDeletes.listFileScopedDeletes(task));
    }
  }

  /**
   * Removes the live rows whose keys the query {@code keysSql} gives, and returns their files. A
   * file that loses all its rows only leaves the manifests.
   */
  public List<FileScanTask> removeRows(RowKeys keys, String keysSql) {
    Map<String, PositionDeleteIndex> removed = readPositions(keys, keysSql);
    List<FileScanTask> affected =
        keys.listTasks().stream()
            .filter(task -> removed.containsKey(task.file().location()))
            .toList();
    Map<String, PositionDeleteIndex> earlier = reader.loadDeletedRows(sandbox, scan, affected);
    Map<Boolean, List<FileScanTask>> byEmptiness =
        affected.stream()
            .collect(
                Collectors.partitioningBy(task ->
                    countRows(task.file(), removed) + countRows(task.file(), earlier)
                        == task.file().recordCount()));
    removeFiles(byEmptiness.getOrDefault(true, List.of()));
    List<FileScanTask> remaining = byEmptiness.getOrDefault(false, List.of());
    if (isMergeOnRead) {
      writeDeletes(remaining, removed, earlier);
    } else if (!remaining.isEmpty()) {
      rewriteFiles(remaining, removed, keys, keysSql);
    }
    return affected;
  }

  private Map<String, PositionDeleteIndex> readPositions(RowKeys keys, String keysSql) {
    Map<String, PositionDeleteIndex> positions = new HashMap<>();
    try (BatchReader batches = new BatchReader(sandbox, keysSql)) {
      for (Optional<byte[]> message = batches.receiveMessage();
          message.isPresent();
          message = batches.receiveMessage()) {
        BigIntVector values = (BigIntVector) batches.decodeMessage(message.get()).getVector(0);
        for (int row = 0; row < values.getValueCount(); row++) {
          DataFile file = keys.listTasks().get(RowKeys.getFileIndex(values.get(row))).file();
          long position = RowKeys.getPosition(values.get(row));
          if (position >= file.recordCount()) {

            throw new TarnException(
                CORRUPT_DATA,
                "Cannot change table %s: file %s has more rows than the %d that its manifest says.",
                scan.table().name(),
                file.location(),
                file.recordCount());
          }
          positions
              .computeIfAbsent(
                  file.location(), _ -> Deletes.toPositionIndex(CloseableIterable.empty()))
              .delete(position);
        }
      }
    } catch (RuntimeException | Error e) {
      // The worker may have more of its reply to send, which the next statement would take for its
      // own.
      sandbox.cancelQuery("The statement failed.");
      throw e;
    }
    return positions;
  }

  /** A delete file can name positions that the data file does not have. */
  private static long countRows(DataFile file, Map<String, PositionDeleteIndex> positions) {
    LongAdder count = new LongAdder();
    positions
        .getOrDefault(file.location(), PositionDeleteIndex.empty())
        .forEach(position -> count.add(position < file.recordCount() ? 1 : 0));
    return count.sum();
  }

  private void writeDeletes(
      List<FileScanTask> tasks,
      Map<String, PositionDeleteIndex> removed,
      Map<String, PositionDeleteIndex> earlier) {
    DeleteFileWriter writer = new DeleteFileWriter(staged.getTable());
    List<DeleteFileWriter.FileDeletes> deletes = new ArrayList<>();
    for (FileScanTask task : tasks) {
      String location = task.file().location();
      PositionDeleteIndex positions = requireNonNull(removed.get(location));
      List<DeleteFile> replaced =
          writer.isFileScoped() ? TaskDeletes.listFileScopedDeletes(task) : List.of();
      // A deletion vector hides all position delete files of its data file.
      if (!replaced.isEmpty()
          || (scan.metadata().formatVersion() >= 3
              && !TaskDeletes.listPositionDeletes(task).isEmpty())) {
        earlier.getOrDefault(location, PositionDeleteIndex.empty()).forEach(positions::delete);
      }
      removedDeletes.addAll(replaced);
      changedLocations.add(location);
      deletes.add(new DeleteFileWriter.FileDeletes(task.file(), positions));
    }
    addedDeletes.addAll(writer.writeFiles(deletes));
  }

  /**
   * The rows that stay get files of their own, so that the verifier can compare them with the old
   * ones.
   */
  private void rewriteFiles(
      List<FileScanTask> tasks,
      Map<String, PositionDeleteIndex> removed,
      RowKeys keys,
      String keysSql) {
    TableWriter writer = TableWriter.create(staged.getTable(), TableWriter.Lineage.COPY);
    try (RewriteVerifier verifier =
        new RewriteVerifier(staged.getTable().io(), scan, tasks, removed, sandbox::checkRunning)) {
      String select =
          "SELECT * EXCLUDE (%1$s) FROM (%2$s) stored ANTI JOIN (%3$s) removed(%1$s) USING (%1$s)"
              .formatted(
                  RowKeys.COLUMN.name(),
                  reader.createKeyedSelectSql(sandbox, scan, tasks, writer.getSchema(), keys),
                  keysSql);
      addedFiles.addAll(writer.writeFiles(sandbox, select, verifier::verifyOutputs));
    }
    removeFiles(tasks);
  }

  /** Writes the rows of {@code select}, of which there must be {@code expectedCount}. */
  public void addRows(TableWriter writer, String select, long expectedCount) {
    List<DataFile> files = writer.writeFiles(sandbox, select);
    long rowCount = files.stream().mapToLong(DataFile::recordCount).sum();
    if (rowCount != expectedCount) {
      throw new TarnException(
          INTERNAL,
          "Cannot change table %s: %d rows were written instead of %d. Report this as a bug in Tarn.",
          scan.table().name(),
          rowCount,
          expectedCount);
    }
    addedFiles.addAll(files);
  }

  /** Does nothing if no row has changed. */
  public void stageSnapshot() {
    if (!addedDeletes.isEmpty()) {
      staged.applyUpdate(this::commitDelta, StagedTable.Rebase.VALIDATE);
    } else if (!addedFiles.isEmpty() || !removedFiles.isEmpty()) {
      staged.applyUpdate(this::commitOverwrite, StagedTable.Rebase.VALIDATE);
    }
  }

  private void commitDelta(Table table) {
    RowDelta delta =
        table
            .newRowDelta()
            .conflictDetectionFilter(scan.filter())
            .validateDataFilesExist(changedLocations)
            .validateDeletedFiles()
            .validateNoConflictingDeleteFiles();
    addedFiles.forEach(delta::addRows);
    addedDeletes.forEach(delta::addDeletes);
    removedFiles.forEach(delta::removeRows);
    removedDeletes.forEach(delta::removeDeletes);
    Optional.ofNullable(scan.snapshot())
        .ifPresent(snapshot -> delta.validateFromSnapshot(snapshot.snapshotId()));
    StagedTable.commitSnapshot(isSerializable ? delta.validateNoConflictingDataFiles() : delta);
  }

  private void commitOverwrite(Table table) {
    OverwriteFiles overwrite =
        table
            .newOverwrite()
            .conflictDetectionFilter(scan.filter())
            .deleteFiles(removedFiles, removedDeletes)
            .validateNoConflictingDeletes();
    addedFiles.forEach(overwrite::addFile);
    Optional.ofNullable(scan.snapshot())
        .ifPresent(snapshot -> overwrite.validateFromSnapshot(snapshot.snapshotId()));
    StagedTable.commitSnapshot(isSerializable ? overwrite.validateNoConflictingData() : overwrite);
  }
}
