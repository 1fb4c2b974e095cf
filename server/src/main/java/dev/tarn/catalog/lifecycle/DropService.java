package dev.tarn.catalog.lifecycle;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;

import com.google.common.collect.Comparators;
import com.google.common.collect.Iterables;
import dev.tarn.access.AccessControl;
import dev.tarn.access.CatalogSettings;
import dev.tarn.access.ObjectResolver;
import dev.tarn.access.Operation;
import dev.tarn.catalog.RelationService;
import dev.tarn.catalog.commit.CommitPublisher;
import dev.tarn.catalog.commit.CommitService.CommitResult;
import dev.tarn.catalog.commit.PreparedCommit;
import dev.tarn.catalog.location.CatalogStorageRegistry;
import dev.tarn.catalog.location.LocationIndex;
import dev.tarn.catalog.location.StorageAccessService;
import dev.tarn.catalog.metadata.MetadataStore;
import dev.tarn.catalog.metadata.TableFormat;
import dev.tarn.database.ChangeLog;
import dev.tarn.database.Event;
import dev.tarn.error.TarnException;
import dev.tarn.identity.Caller;
import dev.tarn.model.CatalogObject;
import dev.tarn.model.CatalogObject.State;
import dev.tarn.model.ObjectType;
import dev.tarn.model.QualifiedName;
import dev.tarn.objects.CatalogObjectStore;
import dev.tarn.objects.ObjectAction;
import dev.tarn.storage.TableFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.CloseableIterable;
import org.jspecify.annotations.Nullable;

/** Drops, unregisters and restores. None of these deletes a file; a purge does that later. */
public final class DropService {

  /** What becomes of a dropped table's files once it can no longer be restored. */
  public enum Files {
    KEEP,
    PURGE
  }

  private final ChangeLog log;
  private final CatalogObjectStore objectStore;
  private final AccessControl accessControl;
  private final CommitPublisher commitPublisher;
  private final ObjectResolver objectResolver;
  private final RelationService relationService;
  private final LocationIndex locationIndex;
  private final CatalogStorageRegistry storageRegistry;
  private final MetadataStore metadataStore;

  public DropService(
      ChangeLog log,
      CatalogObjectStore objectStore,
      AccessControl accessControl,
      CommitPublisher commitPublisher,
      ObjectResolver objectResolver,
      RelationService relationService,
      LocationIndex locationIndex,
      CatalogStorageRegistry storageRegistry,
      MetadataStore metadataStore) {
    this.log = log;
    this.objectStore = objectStore;
    this.accessControl = accessControl;
    this.commitPublisher = commitPublisher;
    this.objectResolver = objectResolver;
    this.relationService = relationService;
    this.locationIndex = locationIndex;
    this.storageRegistry = storageRegistry;
    this.metadataStore = metadataStore;
  }

  public CatalogObject dropTable(Caller caller, QualifiedName name, Files files) {
    return log.retryOnConflict(() -> {
      PreparedCommit drop = prepareDrop(caller, name, files);
      commitPublisher.publishCommit(caller, drop);
      return drop.after().entry();
    });
  }

  /** The drop of a table, for a commit that can also change others. */
  public PreparedCommit prepareDrop(Caller caller, QualifiedName name, Files files) {
    Map<String, String> notes = new HashMap<>(Map.of(CatalogObject.BY, Long.toString(caller.id())));
    if (files == Files.PURGE) {
      notes.put(CatalogObject.PURGE, "true");
    }

    CatalogObject table =
        objectResolver.authorizeObject(caller, name, ObjectType.TABLE, Operation.DROP);
    if (table.isImported()) {
      // Even without a purge: Spark sends a plain drop, and then deletes the files itself.
      throw accessControl.createImportedDenial(caller, table, Operation.DROP);
    }
    CatalogObject catalog = objectStore.getCatalog(table);
    if (storageRegistry.isReadOnly()
        && storageRegistry.getTableFiles(table).newInputFile(table.metadataLocation()).exists()) {
      // Spark deletes the files after a drop, and they may be another server's.
      storageRegistry.checkNotReadOnly(catalog);
    }
    Duration retention = CatalogSettings.of(catalog).getDropRetention();
    if (files == Files.KEEP && storageRegistry.getStorage(catalog).supportsDelegation()) {
      // The engine may now delete the files itself, and needs the table's row for that.
      retention = Comparators.max(retention, StorageAccessService.AFTER_DROP);
    }
    String detail = files == Files.PURGE ? CatalogObject.PURGE : "";
    return new PreparedCommit(
        PreparedCommit.Kind.DROP,
        table,
        new CommitResult(table.withState(State.DROPPED, retention, notes), new byte[0]),
        "",
        objectStore.createEvent(ObjectAction.DROP, table, detail),
        List.of());
  }

  public void dropView(Caller caller, QualifiedName name) {
    log.retryOnConflict(() -> {
      CatalogObject view =
          objectResolver.authorizeObject(caller, name, ObjectType.VIEW, Operation.DROP);
      return endLifetime(
          caller,
          view,
          view.withState(State.GONE, CatalogObject.TOMBSTONE_RETENTION, Map.of()),
          ObjectAction.DROP,
          "");
    });
  }

  /** Lets go of a table so that another catalog can have it, and returns its last metadata. */
  public CommitResult unregisterTable(Caller caller, QualifiedName name) {
    return log.retryOnConflict(() -> {
      CatalogObject table =
          objectResolver.authorizeObject(caller, name, ObjectType.TABLE, Operation.DROP);
      byte[] json = metadataStore.getJson(table);
      CatalogObject gone = table.withState(State.GONE, CatalogObject.TOMBSTONE_RETENTION, Map.of());
      return new CommitResult(
          endLifetime(caller, table, gone, ObjectAction.UNREGISTER, table.metadataLocation()),
          json);
    });
  }

  private CatalogObject endLifetime(
      Caller caller,
      CatalogObject before,
      CatalogObject after,
      ObjectAction action,
      String detail) {
    objectStore.replaceObject(
        caller.origin(), objectStore.createEvent(action, before, detail), before, after);
    return after;
  }

  /** The tables that can be restored in a catalog or namespace, last dropped first. */
  public List<CatalogObject> listRestorable(Caller caller, QualifiedName container) {
    CatalogObject catalog =
        objectResolver.authorizeContainer(
            caller, QualifiedName.of(container.getCatalog()), Operation.SEE);
    return listRestorableInCatalog(caller, catalog).stream()
        .filter(table -> isUnder(table, container))
        .toList();
  }

  private List<CatalogObject> listRestorableInCatalog(Caller caller, CatalogObject catalog) {
    return log.read(sql -> CatalogObjectStore.listNonLiveObjects(sql, catalog)).stream()
        .filter(table ->
            table.state() == State.DROPPED && table.expiresAt() > System.currentTimeMillis())
        .filter(table -> accessControl.isVisible(caller, table))
        .sorted(
            Comparator.comparingLong(CatalogObject::changedAt)
                .thenComparingLong(CatalogObject::getId)
                .reversed())
        .toList();
  }

  /** By name, because its namespace may have been dropped or made again since. */
  private boolean isUnder(CatalogObject table, QualifiedName container) {
    List<String> parts =
        objectStore.getQualifiedName(table).parts().stream().map(QualifiedName::foldCase).toList();
    List<String> start = container.parts().stream().map(QualifiedName::foldCase).toList();
    return parts.size() >= start.size() && parts.subList(0, start.size()).equals(start);
  }

  /** The table last dropped under {@code name}, or the one of them with {@code id}. */
  public Optional<CatalogObject> findRestorable(
      Caller caller, QualifiedName name, @Nullable Long id) {
    return objectStore.findByName(QualifiedName.of(name.getCatalog()), ObjectType.CATALOG).stream()
        .flatMap(catalog -> listRestorableInCatalog(caller, catalog).stream())
        .filter(found -> found.lineage().size() == name.parts().size() && isUnder(found, name))
        .filter(found -> id == null || found.getId() == id)
        .findFirst();
  }

  /** Restores the table last dropped under a name, or the one of them with the given id. */
  public CatalogObject undropTable(
      Caller caller, QualifiedName name, @Nullable Long id, QualifiedName to) {
    return log.retryOnConflict(() -> {
      CatalogObject table =
          findRestorable(caller, name, id)
              .orElseThrow(() ->
                  new NoSuchTableException("No dropped table named %s can be restored.", name));
      accessControl.checkAllowed(caller, table, Operation.DROP);
      CatalogObject restored = relationService.authorizeMove(caller, table, to);
      objectResolver.checkNameAvailable(restored.getParentId(), ObjectType.TABLE, to);
      checkLocations(caller, table);
      commitPublisher.publishCommit(caller, prepareRestore(table, restored));
      return restored;
    });
  }

  private void checkLocations(Caller caller, CatalogObject table) {
    // A table that used the location since may have left files there that are not the caller's.
    for (CatalogObject other : locationIndex.listOverlappingObjects(table)) {
      boolean later = !other.isLive() && other.changedAt() >= table.changedAt();
      if (later && !accessControl.isAllowed(caller, other, Operation.CLAIM_FILES)) {
        accessControl.checkAllowed(caller, objectStore.getCatalog(table), Operation.CLAIM_FILES);
      }
      if (other.state() == State.PURGING) {
        throw new TarnException(
            INVALID_INPUT, "Files at the table's location are being purged. Try later.");
      }
    }
  }

  /** Reads the metadata of {@code dropped} from storage, and checks that its files still exist. */
  private PreparedCommit prepareRestore(CatalogObject dropped, CatalogObject restored) {
    TableFiles files = storageRegistry.getTableFiles(dropped);
    try {
      byte[] json = MetadataStore.readFile(files, dropped.metadataLocation());
      TableMetadata metadata =
          MetadataStore.parseMetadata(TableFormat.INSTANCE, dropped.metadataLocation(), json);
      if (metadata.currentSnapshot() != null) {
        checkData(files, metadata, metadata.currentSnapshot());
      }
      Event event =
          objectStore.createEvent(
              ObjectAction.UNDROP, restored, objectStore.getQualifiedName(dropped).toString());
      return new PreparedCommit(
          PreparedCommit.Kind.RESTORE,
          dropped,
          new CommitResult(restored, json),
          metadata,
          event,
          List.of());
    } catch (NotFoundException e) {
      throw new TarnException(
          INVALID_INPUT,
          e,
          "The table cannot be restored, because its files are gone. %s",
          e.getMessage());
    }
  }

  /** Looks for every manifest, and for the first file in each, which a purge deletes first. */
  private static void checkData(TableFiles files, TableMetadata metadata, Snapshot snapshot) {
    for (ManifestFile manifest : snapshot.dataManifests(files)) {
      try (CloseableIterable<String> paths =
          ManifestFiles.readPaths(manifest, files, metadata.specsById())) {
        String first = Iterables.getFirst(paths, null);
        if (first != null
            && files.ownsFile(files.resolvePath(first))
            && !files.newInputFile(first).exists()) {
          throw new NotFoundException("File does not exist: %s", first);
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
