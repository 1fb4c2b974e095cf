package dev.tarn.maintenance.erasure;

import dev.tarn.catalog.metadata.MetadataFileNames;
import dev.tarn.maintenance.cleanup.SnapshotExpiry;
import dev.tarn.maintenance.context.JobFileOperations;
import dev.tarn.maintenance.context.Policy;
import dev.tarn.maintenance.context.SnapshotFiles;
import dev.tarn.maintenance.context.SnapshotRetention;
import dev.tarn.maintenance.context.TableJobContext;
import dev.tarn.maintenance.references.ReachableFileWalker;
import dev.tarn.scan.TaskDeletes;
import dev.tarn.storage.Location;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Finds what holds the rows that were deleted when it was made. It trusts nothing that the erasure
 * says it did: it reads the metadata and lists the storage again. Tarn does not know the values, so
 * it accounts for every file instead.
 */
final class ErasureVerifier {
  private final TableJobContext context;
  private final Policy policy;
  private final long sequenceNumber;
  private final StorageVerifier storage;
  private final DroppedColumns droppedColumns;
  private final boolean hadDeleteFiles;
  private final Set<String> droppedFieldPaths;
  private final Set<String> tainted;
  private final Map<String, Long> timeout = new HashMap<>();

  /** Data files known to hold none of the rows. */
  private final Set<String> clean;

  private @Nullable Snapshot cleanSnapshot;

  ErasureVerifier(TableJobContext context, Policy policy, DroppedColumns droppedColumns) {
    this.context = context;
    this.policy = policy;
    this.storage = new StorageVerifier(context, policy);
    SnapshotFiles snapshotFiles = SnapshotFiles.of(context);
    this.sequenceNumber = context.getMetadata().lastSequenceNumber();
    this.hadDeleteFiles = !snapshotFiles.deletes().isEmpty();
    this.droppedColumns = droppedColumns;
    this.droppedFieldPaths = droppedColumns.findFiles(snapshotFiles.tasks());
    this.tainted =
        collectPaths(snapshotFiles, task -> TaskDeletes.hasDeletes(task) || hasDroppedField(task));
    this.clean = collectPaths(snapshotFiles, task -> !tainted.contains(task.file().location()));
  }

  boolean hasDroppedField(FileScanTask task) {
    return droppedFieldPaths.contains(task.file().location());
  }

  boolean hasDataToRewrite() {
    return hadDeleteFiles || !tainted.isEmpty();
  }

  private static Set<String> collectPaths(
      SnapshotFiles snapshotFiles, Predicate<FileScanTask> chosen) {
    return snapshotFiles.tasks().stream()
        .filter(chosen)
        .map(task -> task.file().location())
        .collect(Collectors.toCollection(HashSet::new));
  }

  /** Checks that a snapshot is free of the rows. Those that descend from it then are too. */
  boolean acceptAsClean(@Nullable Snapshot snapshot) {
    if (snapshot == null) {
      return tainted.isEmpty();
    }
    SnapshotFiles snapshotFiles = SnapshotFiles.of(context, snapshot);
    Set<String> files = collectPaths(snapshotFiles, _ -> true);
    Predicate<DeleteFile> earlier = file -> file.dataSequenceNumber() <= sequenceNumber;
    if (files.stream().anyMatch(tainted::contains)
        || snapshotFiles.deletes().stream().anyMatch(earlier)
        || snapshotFiles.describesRemovedFiles()
        || !droppedColumns.findFiles(listRewrittenTasks(snapshotFiles)).isEmpty()) {
      return false;
    }
    clean.retainAll(files);
    cleanSnapshot = snapshot;
    return true;
  }

  private List<FileScanTask> listRewrittenTasks(SnapshotFiles snapshotFiles) {
    return snapshotFiles.tasks().stream()
        .filter(task -> !clean.contains(task.file().location()))
        .filter(task -> JobFileOperations.isJobFile(Location.parse(task.file().location())))
        .toList();
  }

  /** What would stand in an erasure's way as things are now. */
  List<String> predictBlockers() {
    return predictBlockers(this::mayHoldRows);
  }

  List<String> predictBlockers(Predicate<Snapshot> isSuspect) {
    List<SnapshotRetention.Hold> running = listRunningStreams(context.getMetadata());
    List<String> holders = new ArrayList<>();
    for (SnapshotRetention.Hold hold :
        SnapshotExpiry.createRetention(context.getMetadata(), policy.streamIdle()).listHolds()) {
      if (!running.contains(hold) && hold.snapshots().stream().anyMatch(isSuspect)) {
        holders.add(describeHold(hold));
      }
    }
    holders.addAll(storage.predictHolders());
    return holders;
  }

  /**
   * What still holds the rows once the erasure is done.
   *
   * @param newest the number of the first metadata file that is free of the rows
   * @param cutoff on a table that others are writing to, later files are their writes under way
   */
  List<String> findBlockers(int newest, Instant cutoff) {
    TableMetadata table = context.refreshMetadata();
    List<String> holders = new ArrayList<>(findSnapshotBlockers(table));
    if (ReachableFileWalker.listMetadataFiles(table).stream()
        .anyMatch(file -> MetadataFileNames.parseVersion(file) < newest)) {
      holders.add("The table was set back to an old metadata file meanwhile. Erase again.");
    }
    boolean busy =
        MetadataFileNames.parseVersion(table.metadataFileLocation()) > newest
            || !listRunningStreams(table).isEmpty();
    holders.addAll(storage.findHolders(file -> !busy || !file.modified().isAfter(cutoff)));
    return holders;
  }

  boolean hasYoungOrphans() {
    return storage.sawYoungOrphans();
  }

  /** It remembers each stream's pace, because the snapshots that show it are about to expire. */
  List<SnapshotRetention.Hold> listRunningStreams(TableMetadata table) {
    List<SnapshotRetention.Hold> running = new ArrayList<>();
    for (SnapshotRetention.Hold hold :
        SnapshotExpiry.createRetention(table, policy.streamIdle()).listStreamHolds()) {
      long wait = timeout.merge(hold.holder(), hold.patience(), Math::max);
      if (System.currentTimeMillis() < hold.getLastCommitMillis() + wait) {
        running.add(hold);
      }
    }
    return running;
  }

  private List<String> findSnapshotBlockers(TableMetadata table) {
    Set<Long> safe = new HashSet<>();
    if (cleanSnapshot != null) {
      safe.add(cleanSnapshot.snapshotId());
    }
    table.snapshots().stream()
        .filter(snapshot -> safe.contains(snapshot.parentId()))
        .forEachOrdered(snapshot -> safe.add(snapshot.snapshotId()));
    Predicate<Snapshot> suspect = it -> !safe.contains(it.snapshotId()) && mayHoldRows(it);
    List<String> holders = new ArrayList<>();
    Set<Snapshot> explained = new HashSet<>();
    for (SnapshotRetention.Hold hold :
        SnapshotExpiry.createRetention(table, policy.streamIdle()).listHolds()) {
      explained.addAll(hold.snapshots());
      if (hold.snapshots().stream().anyMatch(suspect)) {
        holders.add(describeHold(hold));
      }
    }
    table.snapshots().stream()
        .filter(snapshot -> !explained.contains(snapshot) && suspect.test(snapshot))
        .findFirst()
        .ifPresent(it ->
            holders.add("Snapshot %d has old files. Erase again.".formatted(it.snapshotId())));
    return holders;
  }

  /** Any file that the main branch no longer has may be one that a delete replaced. */
  private boolean mayHoldRows(Snapshot snapshot) {
    SnapshotFiles snapshotFiles = SnapshotFiles.of(context, snapshot);
    return snapshotFiles.describesRemovedFiles()
        || !snapshotFiles.deletes().isEmpty()
        || !clean.containsAll(collectPaths(snapshotFiles, _ -> true));
  }

  private static String describeHold(SnapshotRetention.Hold hold) {
    return hold.holder() + " keeps files that can hold deleted rows. " + hold.remedy();
  }
}
