package dev.tarn.scan;

import dev.tarn.catalog.metadata.TableFormat;
import dev.tarn.manifest.ManifestIo;
import dev.tarn.model.CatalogObject;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.UpdateRequirement;
import org.apache.iceberg.UpdateRequirements;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.apache.iceberg.rest.requests.UpdateTableRequest;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * A table with updates that are not committed yet. They are applied in memory, and their files lie
 * in the table's storage. One thread at a time may use it, but for the locations of new files.
 */
public final class StagedTable {
  /** What becomes of an update if another commit comes first. */
  public enum Rebase {
    /** It is applied again, and validates itself against the newer snapshots. */
    VALIDATE,
    /** The commit fails. */
    FAIL
  }

  /** A state to which {@link #restoreSavepoint} returns. */
  public record Savepoint(
      TableMetadata metadata,
      int updateCount,
      int appliedCount,
      int dataFileCount,
      int manifestCount) {}

  private sealed interface Update {}

  private record Append(List<DataFile> files) implements Update {}

  private record Action(Consumer<Table> action, Rebase rebase) implements Update {}

  private final CatalogObject entry;
  private final ManifestIo io;

  /** Null for a table that the commit creates. */
  private final @Nullable TableOperations committed;

  private final Table table;
  private final List<Update> updates = new ArrayList<>();
  private final List<String> dataLocations = Collections.synchronizedList(new ArrayList<>());
  private final List<String> manifestLocations = Collections.synchronizedList(new ArrayList<>());
  private TableMetadata base;
  private volatile TableMetadata current;
  private int appliedCount;

  StagedTable(
      CatalogObject entry,
      String name,
      ManifestIo io,
      TableMetadata base,
      @Nullable TableOperations committed) {
    this.entry = entry;
    this.io = io;
    this.committed = committed;
    this.base = base;
    this.current = base;
    this.table = new BaseTable(new Operations(), name, _ -> {});
  }

  public CatalogObject getEntry() {
    return entry;
  }

  public boolean isNew() {
    return committed == null;
  }

  public boolean hasChanges() {
    return isNew() || !updates.isEmpty();
  }

  /** For its definition and for writing files. Its snapshots can lack the latest appends. */
  public Table getTable() {
    return table;
  }

  /** With all updates so far. Consecutive appends become one snapshot. */
  public TableMetadata getMetadata() {
    while (appliedCount < updates.size()) {
      if (updates.get(appliedCount) instanceof Action action) {
        action.action().accept(table);
        appliedCount++;
        continue;
      }
      AppendFiles operation = table.newAppend();
      int end = appliedCount;
      for (; end < updates.size() && updates.get(end) instanceof Append append; end++) {
        append.files().forEach(operation::appendFile);
      }
      commitSnapshot(operation);
      appliedCount = end;
    }
    return current;
  }

  /** Commits {@code operation} as a snapshot that names Tarn as its writer. */
  public static void commitSnapshot(SnapshotUpdate<?> operation) {
    operation.set("engine-name", "tarn");
    operation.commit();
  }

  public void appendFiles(List<DataFile> files) {
    if (!files.isEmpty()) {
      updates.add(new Append(files));
    }
  }

  /** Runs {@code action}, which commits to the table that it is given. */
  public void applyUpdate(Consumer<Table> action, Rebase rebase) {
    updates.add(new Action(action, rebase));
    getMetadata();
  }

  /**
   * Moves the updates onto the table's latest version.
   *
   * @throws CommitFailedException if they conflict with it
   */
  public void rebaseUpdates() {
    TableMetadata latest = committed == null ? base : committed.refresh();
    if (latest.equals(base)) {
      return;
    }
    // An action after another update would take that update's snapshot for a concurrent one.
    boolean canRebase =
        updates.stream().allMatch(Append.class::isInstance)
            || (updates.size() == 1
                && updates.getFirst() instanceof Action action
                && action.rebase() == Rebase.VALIDATE);
    if (!canRebase
        || latest.currentSchemaId() != base.currentSchemaId()
        || latest.formatVersion() != base.formatVersion()) {
      throw createConflict();
    }
    deleteFiles(manifestLocations, 0);
    base = latest;
    current = latest;
    appliedCount = 0;
    try {
      getMetadata();
    } catch (ValidationException _) {
      // The library's message quotes the statement's filter, which can hold personal data.
      throw createConflict();
    }
  }

  public CommitFailedException createConflict() {
    return new CommitFailedException(
        "Cannot commit to table %s: a concurrent commit conflicts with this one. Nothing was written. Run it again.",
        table.name());
  }

  public UpdateTableRequest createRequest() {
    List<MetadataUpdate> changes = getMetadata().changes();
    if (isNew()) {
      List<MetadataUpdate> all = Stream.concat(listCreateUpdates(), changes.stream()).toList();
      return new UpdateTableRequest(UpdateRequirements.forCreateTable(all), all);
    }
    List<UpdateRequirement> requirements =
        new ArrayList<>(UpdateRequirements.forUpdateTable(base, changes));
    requirements.add(new UpdateRequirement.AssertCurrentSchemaID(base.currentSchemaId()));
    requirements.add(
        new UpdateRequirement.AssertRefSnapshotID(
            SnapshotRef.MAIN_BRANCH,
            base.currentSnapshot() == null ? null : base.currentSnapshot().snapshotId()));
    return new UpdateTableRequest(requirements, changes);
  }

  private Stream<MetadataUpdate> listCreateUpdates() {
    return Stream.of(
        new MetadataUpdate.AssignUUID(base.uuid()),
        new MetadataUpdate.UpgradeFormatVersion(base.formatVersion()),
        new MetadataUpdate.AddSchema(base.schema()),
        new MetadataUpdate.SetCurrentSchema(-1),
        new MetadataUpdate.AddPartitionSpec(base.spec()),
        new MetadataUpdate.SetDefaultPartitionSpec(-1),
        new MetadataUpdate.AddSortOrder(base.sortOrder()),
        new MetadataUpdate.SetDefaultSortOrder(-1),
        new MetadataUpdate.SetLocation(base.location()),
        new MetadataUpdate.SetProperties(base.properties()));
  }

  public Savepoint createSavepoint() {
    return new Savepoint(
        current, updates.size(), appliedCount, dataLocations.size(), manifestLocations.size());
  }

  /** Discards the updates since {@code savepoint}, and deletes their files. */
  public void restoreSavepoint(Savepoint savepoint) {
    current = savepoint.metadata();
    appliedCount = savepoint.appliedCount();
    updates.subList(savepoint.updateCount(), updates.size()).clear();
    deleteFiles(dataLocations, savepoint.dataFileCount());
    deleteFiles(manifestLocations, savepoint.manifestCount());
  }

  /**
   * Discards all updates, and deletes their files. Never call it if a commit may have succeeded.
   */
  public void discardUpdates() {
    restoreSavepoint(new Savepoint(base, 0, 0, 0, 0));
  }

  private void deleteFiles(List<String> locations, int keptCount) {
    List<String> discarded = locations.subList(keptCount, locations.size());
    try {
      io.deleteFiles(List.copyOf(discarded));
    } catch (RuntimeException e) {
      // The message could name a partition value. The cleanup of orphan files removes what is left.
      LoggerFactory.getLogger(StagedTable.class)
          .warn(
              "Cannot delete {} uncommitted files of table {}: {}",
              discarded.size(),
              table.name(),
              e.getClass().getSimpleName());
    }
    discarded.clear();
  }

  private final class Operations implements TableOperations {
    @Override
    public TableMetadata current() {
      return current;
    }

    @Override
    public TableMetadata refresh() {
      return current;
    }

    @Override
    public void commit(TableMetadata before, TableMetadata updated) {
      IcebergTableFactory.verifyManifests(
          table.name(),
          updated,
          updated.changes().stream().skip(before.changes().size()).toList(),
          io);
      current = updated;
    }

    @Override
    public FileIO io() {
      return io;
    }

    @Override
    public String metadataFileLocation(String fileName) {
      return recordLocation(
          manifestLocations,
          TableFormat.INSTANCE.getMetadataDirectory(current).resolveChild(fileName).toString());
    }

    @Override
    public LocationProvider locationProvider() {
      LocationProvider locations = IcebergTableFactory.createLocationProvider(current);
      return new LocationProvider() {
        @Override
        public String newDataLocation(String fileName) {
          return recordLocation(dataLocations, locations.newDataLocation(fileName));
        }

        @Override
        public String newDataLocation(PartitionSpec spec, StructLike partition, String fileName) {
          return recordLocation(
              dataLocations, locations.newDataLocation(spec, partition, fileName));
        }
      };
    }

    private static String recordLocation(List<String> locations, String location) {
      locations.add(location);
      return location;
    }
  }
}
