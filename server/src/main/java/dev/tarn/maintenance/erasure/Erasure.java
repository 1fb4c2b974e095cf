package dev.tarn.maintenance.erasure;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.tarn.catalog.metadata.MetadataFileNames;
import dev.tarn.catalog.metadata.TableFormat;
import dev.tarn.database.ChangeLog;
import dev.tarn.error.TarnException;
import dev.tarn.maintenance.cleanup.ExternalFileCollector;
import dev.tarn.maintenance.cleanup.OrphanFileCleaner;
import dev.tarn.maintenance.cleanup.SnapshotExpiry;
import dev.tarn.maintenance.cleanup.UnreachableFileDeleter;
import dev.tarn.maintenance.compaction.Compaction;
import dev.tarn.maintenance.compaction.CompactionStrategy;
import dev.tarn.maintenance.compaction.ManifestMerge;
import dev.tarn.maintenance.context.JobFileOperations;
import dev.tarn.maintenance.context.Policy;
import dev.tarn.maintenance.context.ReportFormatter;
import dev.tarn.maintenance.context.SnapshotRetention;
import dev.tarn.maintenance.context.TableJobContext;
import dev.tarn.maintenance.references.ReachableFileWalker;
import dev.tarn.model.CatalogObject;
import dev.tarn.storage.Location;
import dev.tarn.storage.Store.StoredFile;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.NotFoundException;

/**
 * Makes deleted rows and dropped columns physically absent: rewrites the files that hold them,
 * expires the history before that, deletes what no longer belongs to the table, and has every node
 * empty its caches. Each step can be taken again after a crash. {@link ErasureVerifier} then looks
 * for what is left.
 */
public final class Erasure {
  private static final Duration LONGEST_WAIT = Duration.ofMinutes(15);
  private static final int MOST_LOOKS = 8;
  private static final String NOTHING_TO_ERASE =
      "Nothing to erase: no row was deleted and no column dropped since the last erasure, so the history is kept.";

  private final ChangeLog log;
  private final TableJobContext context;
  private final Policy policy;
  private final ErasureService.UncheckedFiles uncheckedFiles;
  private final DroppedColumns droppedColumns;
  private final ErasureVerifier verifier;
  private final TableMaintenanceState maintenanceState;
  private final Instant cutoff = Instant.now();

  public Erasure(
      ChangeLog log,
      TableJobContext context,
      Policy policy,
      ErasureService.UncheckedFiles uncheckedFiles) {
    context.refreshMetadata();
    context.checkMayDelete();
    this.log = log;
    this.context = context;
    this.policy = policy;
    this.uncheckedFiles = uncheckedFiles;
    this.droppedColumns = new DroppedColumns(context);
    this.verifier = new ErasureVerifier(context, policy, droppedColumns);
    this.maintenanceState =
        TableMaintenanceState.load(log, context.getEntry()).advanceToCurrentSnapshot(context);
  }

  private boolean hasDataToErase() {
    return maintenanceState.deletedSince() != 0
        || maintenanceState.erasedColumns() != droppedColumns.computeFingerprint()
        || verifier.hasDataToRewrite()
        || new DeleteDetector(context).mayHaveDeletesOutsideMain()
        || droppedColumns.mayRemainInOtherSnapshots();
  }

  public ErasureService.Preview previewErasure() {
    if (!hasDataToErase()) {
      return new ErasureService.Preview(
          context.getName(),
          NOTHING_TO_ERASE,
          0,
          List.of(),
          new StorageVerifier(context, policy).predictHolders(),
          ErasureService.NOT_COVERED);
    }
    return describeErasure(Set.of(), verifier.predictBlockers());
  }

  /** As if rows had just been deleted from the current snapshot, which then is lost too. */
  ErasureService.Preview previewErasureAfterDelete() {
    Snapshot current = context.getMetadata().currentSnapshot();
    return describeErasure(
        current == null ? Set.of() : Set.of(current.snapshotId()),
        verifier.predictBlockers(_ -> true));
  }

  private ErasureService.Preview describeErasure(Set<Long> alsoLost, List<String> holders) {
    TableMetadata table = context.getMetadata();
    String rewrite =
        new Compaction(
                context, CompactionStrategy.DELETED_ROWS, verifier::hasDroppedField, Map.of())
            .previewCompaction();
    SnapshotRetention.Plan plan =
        SnapshotExpiry.createRetention(table, policy.streamIdle()).planAll(_ -> true);
    List<Long> times =
        table.snapshots().stream()
            .filter(snapshot ->
                plan.snapshots().contains(snapshot.snapshotId())
                    || alsoLost.contains(snapshot.snapshotId()))
            .map(Snapshot::timestampMillis)
            .sorted()
            .toList();
    List<String> losses = new ArrayList<>();
    if (!times.isEmpty()) {
      losses.add(
          "%s, from %s to %s. Time travel, rollback and incremental reads will not reach them, and queries that are reading them will fail."
              .formatted(
                  ReportFormatter.formatCount(times.size(), "snapshot"),
                  ReportFormatter.formatTime(times.getFirst()),
                  ReportFormatter.formatTime(times.getLast())));
    }
    plan.refs().keySet().forEach(ref -> losses.add("The ref " + ref + ", which is past its age."));
    int statistics = createStatisticsRemovals(table).size();
    if (statistics > 0) {
      losses.add(
          ReportFormatter.formatCount(statistics, "statistics file")
              + ". Analyze the table again afterwards.");
    }
    losses.add("Every earlier metadata file, so a backup from before will need rolling forward.");
    return new ErasureService.Preview(
        context.getName(), rewrite, times.size(), losses, holders, ErasureService.NOT_COVERED);
  }

  /** Returns what still holds deleted rows. */
  public List<String> run(NodeRegistry nodeRegistry, Consumer<String> done) {
    if (!hasDataToErase()) {
      return verifyWithoutErasing(nodeRegistry, done);
    }
    TableMetadata start = context.getMetadata();
    long first = start.currentSnapshot() == null ? 0 : start.currentSnapshot().snapshotId();
    // The rewrite removes the evidence, and a later attempt must still remove the history.
    maintenanceState.withDelete(cutoff.toEpochMilli()).save(log, context.getEntry());
    Map<Integer, PartitionSpec> outputSpecs = droppedColumns.addReplacementSpecs();
    done.accept(
        new Compaction(
                context, CompactionStrategy.DELETED_ROWS, verifier::hasDroppedField, outputSpecs)
            .run());
    new ManifestMerge(context, CompactionStrategy.DELETED_ROWS).run();
    TableMetadata rewritten = context.getMetadata();
    if (!verifier.acceptAsClean(rewritten.currentSnapshot())) {
      return List.of("A writer kept changing the files, so no history was removed. Erase again.");
    }
    TableMaintenanceState after =
        maintenanceState
            .withErasedSnapshot(first, droppedColumns.computeFingerprint())
            .followAncestors(context);
    Set<Long> past =
        rewritten.snapshots().stream()
            .filter(snapshot -> !snapshot.equals(rewritten.currentSnapshot()))
            .map(Snapshot::snapshotId)
            .collect(Collectors.toSet());

    long timeout = System.currentTimeMillis() + LONGEST_WAIT.toMillis();
    awaitStreams(past::contains, timeout);
    removeHistory(past, done);
    int newest = forgetVersions(done);
    return finishErasure(nodeRegistry, done, after, () -> verifyErasure(newest, timeout));
  }

  /** Keeps the history and the metadata log, but deletes old orphans and verifies the storage. */
  private List<String> verifyWithoutErasing(NodeRegistry nodeRegistry, Consumer<String> done) {
    done.accept(NOTHING_TO_ERASE);
    int current = MetadataFileNames.parseVersion(context.getMetadata().metadataFileLocation());
    OrphanFileCleaner orphanCleaner =
        new OrphanFileCleaner(context, UnreachableFileDeleter.Mode.DELETE);
    UnreachableFileDeleter swept =
        orphanCleaner.deleteOrphans(
            orphanCleaner.isPastGrace(policy).or(file -> isSuperseded(file, current)));
    if (swept.getDeletedCount() > 0) {
      done.accept("Deleted orphans, " + swept.formatTotal() + ".");
    }
    // A job copies only rows of the table, and none of those is deleted.
    Predicate<StoredFile> isHolder =
        file -> !JobFileOperations.isJobFile(file.location()) && !file.modified().isAfter(cutoff);
    return finishErasure(
        nodeRegistry,
        done,
        maintenanceState.withIncompleteSince(0),
        () -> new StorageVerifier(context, policy).findHolders(isHolder));
  }

  /** Stores {@code completed} if the verification finds no holder. */
  private List<String> finishErasure(
      NodeRegistry nodeRegistry,
      Consumer<String> done,
      TableMaintenanceState completed,
      Supplier<List<String>> verification) {
    context.reportProgress("Emptying caches");
    List<String> silent = nodeRegistry.clearAllNodeCaches(context.getEntry().getId());

    context.reportProgress("Verifying");
    List<String> holders = new ArrayList<>(verification.get());
    ExternalFileVerifier externalFiles = new ExternalFileVerifier(context);
    if (uncheckedFiles == ErasureService.UncheckedFiles.ASSUME_DELETED) {
      externalFiles.assumeDeleted(done);
    }
    holders.addAll(externalFiles.findHolders());
    silent.forEach(
        node -> holders.add("Node " + node + " did not confirm that it emptied its caches."));
    if (holders.isEmpty()) {
      completed.save(log, context.getEntry());
    }
    return holders;
  }

  /** A stream's commits can lag some checkpoints behind its files, which look like orphans. */
  private List<String> verifyErasure(int newest, long timeout) {
    for (int look = 1; ; look++) {
      List<String> holders = verifier.findBlockers(newest, cutoff);
      TableMetadata seen = context.getMetadata();
      if (!verifier.hasYoungOrphans()
          || look == MOST_LOOKS
          || !awaitStreams(id -> seen.snapshot(id) != null, timeout)) {
        return holders;
      }
    }
  }

  /**
   * A running stream lets go of the past with its next commit, which is worth waiting for. Says
   * whether any is running.
   */
  private boolean awaitStreams(LongPredicate past, long end) {
    while (true) {
      List<SnapshotRetention.Hold> running =
          System.currentTimeMillis() < end
              ? verifier.listRunningStreams(context.refreshMetadata())
              : List.of();
      List<String> awaited =
          running.stream()
              .filter(hold -> hold.snapshots().stream().anyMatch(it -> past.test(it.snapshotId())))
              .map(SnapshotRetention.Hold::holder)
              .toList();
      if (awaited.isEmpty()) {
        return !running.isEmpty();
      }
      context.reportProgress("Waiting for " + awaited.getFirst() + " to commit again");
      Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(500));
    }
  }

  private void removeHistory(Set<Long> past, Consumer<String> done) {
    SnapshotExpiry.Result expired =
        SnapshotExpiry.run(
            context,
            table ->
                SnapshotExpiry.createRetention(table, policy.streamIdle())
                    .planAll(snapshot -> past.contains(snapshot.snapshotId())));
    // Sketches and partition totals are carried forward from snapshot to snapshot.
    context.reportProgress("Removing statistics");
    context.commitUpdates(List.of(), createStatisticsRemovals(context.refreshMetadata()));

    // What an earlier version names was once committed, so it needs no grace period. This finds the
    // files of a run that crashed, and of snapshots that an engine expired without deleting them.
    UnreachableFileDeleter former =
        new UnreachableFileDeleter(context, UnreachableFileDeleter.Mode.DELETE, Set.of(), _ -> {});
    ReachableFileWalker walk = former.createFormerFileWalker();
    for (String version : ReachableFileWalker.listMetadataFiles(context.getMetadata()).reversed()) {
      try {
        walk.walkFiles(ReachableFileWalker.read(context.getFiles(), version), former::addCandidate);
      } catch (NotFoundException | TarnException _) {
        // Whatever only that version names is an orphan, and the verification will find it.
      }
    }
    former.flush();
    done.accept(
        "Removed %s, and deleted %s."
            .formatted(
                ReportFormatter.formatCount(expired.plan().snapshots().size(), "snapshot"),
                ReportFormatter.formatCount(
                    expired.deleter().getDeletedCount() + former.getDeletedCount(), "file")));
  }

  private static List<MetadataUpdate> createStatisticsRemovals(TableMetadata table) {
    List<MetadataUpdate> removals = new ArrayList<>();
    table
        .statisticsFiles()
        .forEach(file -> removals.add(new MetadataUpdate.RemoveStatistics(file.snapshotId())));
    table
        .partitionStatisticsFiles()
        .forEach(
            file -> removals.add(new MetadataUpdate.RemovePartitionStatistics(file.snapshotId())));
    return removals;
  }

  /**
   * Deletes the old metadata files and orphans, and returns the number of the first new version.
   */
  private int forgetVersions(Consumer<String> done) {
    Set<Location> logged = new HashSet<>();
    ReachableFileWalker.listMetadataFiles(context.refreshMetadata())
        .forEach(file -> logged.add(context.getFiles().resolvePath(file)));
    context.reportProgress("Removing old metadata");
    ExternalFileCollector.recordPaths(
        context, ReachableFileWalker.listMetadataFiles(context.getMetadata()));
    CatalogObject table =
        context.commitUpdates(List.of(), List.of(new TableFormat.ForgetVersions()));
    int newest = MetadataFileNames.parseVersion(table.metadataLocation());
    OrphanFileCleaner orphanCleaner =
        new OrphanFileCleaner(context, UnreachableFileDeleter.Mode.DELETE);
    // This erasure has moved the main branch, so no earlier job can still commit its files.
    Predicate<StoredFile> superseded =
        file ->
            logged.contains(OrphanFileCleaner.getChecksumTarget(file.location()))
                || isSuperseded(file, newest)
                || JobFileOperations.isJobFile(file.location());
    UnreachableFileDeleter swept =
        orphanCleaner.deleteOrphans(superseded.or(orphanCleaner.isPastGrace(policy)));
    done.accept("Deleted the old metadata and orphans, " + swept.formatTotal() + ".");
    // A partition's directory has its value in its name.
    context.getFiles().deleteEmptyDirectories();
    return newest;
  }

  /** A commit under way writes a higher number, or it has already lost. */
  static boolean isSuperseded(StoredFile file, int newest) {
    String subject = OrphanFileCleaner.getChecksumTarget(file.location()).toString();
    int number = MetadataFileNames.parseVersion(subject);
    return MetadataFileNames.isMetadataFile(subject) && number >= 0 && number <= newest;
  }
}
