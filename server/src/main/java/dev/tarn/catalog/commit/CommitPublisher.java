package dev.tarn.catalog.commit;

import static java.util.Objects.requireNonNull;

import dev.tarn.access.ObjectWriter;
import dev.tarn.catalog.location.CatalogStorageRegistry;
import dev.tarn.catalog.location.LocationIndex;
import dev.tarn.catalog.metadata.MetadataStore;
import dev.tarn.database.ChangeLog;
import dev.tarn.database.Transaction;
import dev.tarn.identity.Caller;
import dev.tarn.model.CatalogObject;
import dev.tarn.objects.CatalogObjectStore;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.exceptions.CommitStateUnknownException;

/** The one way in which a table or view gets its metadata pointer and its locations. */
public final class CommitPublisher {
  private final ChangeLog log;
  private final CatalogObjectStore objectStore;
  private final ObjectWriter objectWriter;
  private final LocationIndex locationIndex;
  private final CatalogStorageRegistry storageRegistry;
  private final MetadataStore metadataStore;
  private final MetadataFileCleaner metadataFileCleaner;

  public CommitPublisher(
      ChangeLog log,
      CatalogObjectStore objectStore,
      ObjectWriter objectWriter,
      LocationIndex locationIndex,
      CatalogStorageRegistry storageRegistry,
      MetadataStore metadataStore,
      MetadataFileCleaner metadataFileCleaner) {
    this.log = log;
    this.objectStore = objectStore;
    this.objectWriter = objectWriter;
    this.locationIndex = locationIndex;
    this.storageRegistry = storageRegistry;
    this.metadataStore = metadataStore;
    this.metadataFileCleaner = metadataFileCleaner;
  }

  public void publishCommit(Caller caller, PreparedCommit commit) {
    publishCommit(caller, List.of(commit), List.of());
  }

  /**
   * Writes the new metadata files, then swaps every pointer in one transaction. Nothing after that
   * can fail.
   *
   * @param unchanged the tables that had only requirements, and must still have the version that
   *     met them
   * @throws ConcurrentUpdateException if an object has changed since it was read
   */
  void publishCommit(Caller caller, List<PreparedCommit> commits, List<CatalogObject> unchanged) {
    List<PreparedCommit> writes =
        commits.stream().filter(commit -> commit.kind() == PreparedCommit.Kind.WRITE).toList();
    try {
      for (PreparedCommit commit : writes) {
        CatalogObject entry = commit.after().entry();
        MetadataStore.writeFile(
            storageRegistry.getTableFiles(entry), entry.metadataLocation(), commit.after().json());
      }
      log.write(
          caller.origin(),
          transaction -> {
            commits.forEach(commit -> storeCommit(transaction, caller, commit));
            unchanged.forEach(entry -> objectStore.swapMetadataLocation(transaction, entry, entry));
          });
    } catch (CommitStateUnknownException e) {
      throw e;
    } catch (RuntimeException e) {
      writes.forEach(commit -> metadataFileCleaner.deleteUnusedFile(commit.after().entry()));
      throw e;
    }
    for (PreparedCommit commit : commits) {
      if (commit.kind() != PreparedCommit.Kind.STAGE && commit.kind() != PreparedCommit.Kind.DROP) {
        metadataStore.cacheMetadata(
            commit.after().entry(), commit.after().json(), commit.metadata());
      }
    }
    writes.forEach(commit ->
        metadataFileCleaner.deleteObsoleteFiles(commit.after().entry(), commit.obsolete()));
  }

  private void storeCommit(Transaction transaction, Caller caller, PreparedCommit commit) {
    CatalogObject before = commit.before();
    CatalogObject after = commit.after().entry();
    boolean isWrite = commit.kind() == PreparedCommit.Kind.WRITE;
    transaction.recordEvent(commit.event());
    if (commit.kind() == PreparedCommit.Kind.DROP) {
      objectStore.updateObject(transaction, requireNonNull(before), after);
      return;
    }
    if (before == null) {
      objectWriter.insertObject(transaction, caller, after);
    } else if (isWrite && before.isLive()) {
      objectStore.swapMetadataLocation(transaction, before, after);
    } else {
      objectWriter.moveObject(transaction, caller, before, after);
    }
    if (before == null || !isWrite || !before.locations().equals(after.locations())) {
      List<CatalogObject> formerOwners =
          locationIndex.claimLocations(transaction, caller, after.getId(), after.locations());
      if (commit.kind() == PreparedCommit.Kind.REGISTER) {
        formerOwners.forEach(owner -> cancelPurge(transaction, owner));
      }
    }
  }

  /** The files of the dropped table {@code owner} are in use again. */
  private void cancelPurge(Transaction transaction, CatalogObject owner) {
    Map<String, String> properties = new HashMap<>(owner.properties());
    if (properties.remove(CatalogObject.PURGE) != null) {
      objectStore.updateObject(
          transaction, owner, owner.withLocationsAndProperties(owner.locations(), properties));
    }
  }
}
