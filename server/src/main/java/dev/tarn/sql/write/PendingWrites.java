package dev.tarn.sql.write;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static dev.tarn.error.ErrorCode.UNSUPPORTED;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.tarn.access.AccessControl;
import dev.tarn.access.ObjectResolver;
import dev.tarn.access.Operation;
import dev.tarn.access.ReadAccess;
import dev.tarn.catalog.commit.CommitService;
import dev.tarn.catalog.commit.CreateService;
import dev.tarn.catalog.commit.PreparedCommit;
import dev.tarn.catalog.lifecycle.DropService;
import dev.tarn.catalog.location.CatalogStorageRegistry;
import dev.tarn.database.AppliedChanges;
import dev.tarn.error.TarnException;
import dev.tarn.identity.Caller;
import dev.tarn.model.CatalogObject;
import dev.tarn.model.ObjectType;
import dev.tarn.model.QualifiedName;
import dev.tarn.objects.CatalogObjectStore;
import dev.tarn.scan.IcebergTableFactory;
import dev.tarn.scan.StagedTable;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CleanableFailure;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.rest.requests.CreateTableRequest;
import org.jspecify.annotations.Nullable;

/**
 * The writes of one transaction, or of one statement outside any. One thread at a time may use it.
 */
public final class PendingWrites {
  private static final int MAX_COMMIT_ATTEMPTS = 50;

  /** The services through which tables are opened, created and committed. */
  public record Services(
      CatalogObjectStore objectStore,
      AccessControl accessControl,
      ObjectResolver objectResolver,
      CatalogStorageRegistry storageRegistry,
      IcebergTableFactory tableFactory,
      CreateService createService,
      DropService dropService) {}

  private record DeferredStatement(String command, Consumer<Caller> action) {}

  private final Services services;
  private final Map<Long, StagedTable> tables = new LinkedHashMap<>();
  private final Map<Long, DropService.Files> drops = new LinkedHashMap<>();
  private @Nullable DeferredStatement deferred;

  PendingWrites(Services services) {
    this.services = services;
  }

  /** The table of this name that the transaction creates. */
  public Optional<CatalogObject> findCreatedTable(QualifiedName name) {
    return tables.values().stream()
        .filter(StagedTable::isNew)
        .map(StagedTable::getEntry)
        .filter(entry -> !drops.containsKey(entry.getId()))
        .filter(entry -> ColumnPaths.isSameName(getName(entry).toString(), name.toString()))
        .findFirst();
  }

  /** Whether the transaction drops the table that has this name outside it. */
  public boolean isDropped(QualifiedName name) {
    return !drops.isEmpty()
        && services
            .objectStore()
            .findByName(name, ObjectType.TABLE)
            .filter(table -> drops.containsKey(table.getId()))
            .isPresent();
  }

  /** The table with the transaction's writes, or empty if it has none. */
  public Optional<TableMetadata> findMetadata(long tableId) {
    return Optional.ofNullable(tables.get(tableId))
        .filter(StagedTable::hasChanges)
        .map(StagedTable::getMetadata);
  }

  /** Throws if no further statement can see the catalog as the transaction has left it. */
  public void checkOpen() {
    if (deferred != null) {
      throw new TarnException(
          UNSUPPORTED,
          "%s must be the last statement of its transaction, as it takes effect only then. Commit first, or switch autocommit on.",
          deferred.command());
    }
  }

  private QualifiedName getName(CatalogObject entry) {
    return services
        .objectStore()
        .getQualifiedName(services.objectStore().findById(entry.getId()).orElse(entry));
  }

  /** Whether the caller sees an object of this kind and name. */
  boolean isVisible(Caller caller, QualifiedName name, ObjectType kind) {
    return (kind == ObjectType.TABLE && findCreatedTable(name).isPresent())
        || services
            .objectStore()
            .findByName(name, kind)
            .filter(entry ->
                !drops.containsKey(entry.getId())
                    && services.accessControl().isVisible(caller, entry))
            .isPresent();
  }

  StagedTable openTable(StatementContext context, QualifiedName name, Operation operation) {
    Caller caller = context.getCaller();
    Optional<CatalogObject> created = findCreatedTable(name);
    if (created.isPresent()) {
      return requireNonNull(tables.get(created.get().getId()));
    }
    CatalogObject entry = authorizeTable(caller, name, operation);
    return openTable(
        context,
        services.accessControl().authorizeRead(caller, entry, ReadAccess.Level.METADATA),
        operation);
  }

  private CatalogObject authorizeTable(Caller caller, QualifiedName name, Operation operation) {
    checkIsNoView(caller, name);
    if (isDropped(name)) {
      throw ObjectType.TABLE.createNotFoundError(name);
    }
    return services.objectResolver().authorizeObject(caller, name, ObjectType.TABLE, operation);
  }

  /** The plan of a DROP TABLE, after which the transaction's writes to the table are void. */
  WritePlan planDrop(StatementContext context, QualifiedName name, DropService.Files files) {
    CatalogObject entry =
        findCreatedTable(name)
            .orElseGet(() -> authorizeTable(context.getCaller(), name, Operation.DROP));
    context.recordTarget(entry);
    return WritePlan.ofAction(() -> drops.put(entry.getId(), files));
  }

  void checkIsNoView(Caller caller, QualifiedName name) {
    if (isVisible(caller, name, ObjectType.VIEW)) {
      throw new TarnException(
          INVALID_INPUT, "%s is a view, and the statement needs a table.", name);
    }
  }

  StagedTable openTable(StatementContext context, ReadAccess access, Operation operation) {
    CatalogObject entry = access.getRelation();
    context.recordTarget(entry);
    if (entry.isLive()) {
      services.accessControl().checkAllowed(context.getCaller(), entry, operation);
    }
    services.storageRegistry().checkWritable(services.objectStore().getCatalog(entry));
    return tables.computeIfAbsent(entry.getId(), _ -> services.tableFactory().stageUpdates(access));
  }

  StagedTable createTable(
      StatementContext context, QualifiedName name, CreateTableRequest stageRequest) {
    if (findCreatedTable(name).isPresent()) {
      throw ObjectType.TABLE.createAlreadyExistsError(ObjectType.TABLE, name);
    }
    // Reserving a location is no change that a later failure of the request would have to admit.
    CommitService.CommitResult staged =
        AppliedChanges.runGuarded(() ->
            services
                .createService()
                .stageTable(context.getCaller(), name, stageRequest, drops.keySet(), _ -> {}));
    context.recordTarget(staged.entry());
    return tables.computeIfAbsent(
        staged.entry().getId(), _ -> services.tableFactory().stageCreation(staged));
  }

  /**
   * Runs {@code action} at the commit. It is a change of its own, so it cannot join other writes.
   */
  void deferStatement(String command, Consumer<Caller> action) {
    if (!isEmpty()) {
      throw new TarnException(
          UNSUPPORTED,
          "%s cannot be atomic with the writes before it in this transaction. Commit first, or switch autocommit on.",
          command);
    }
    deferred = new DeferredStatement(command, action);
  }

  /** Runs one statement. If it fails, its files are deleted, and the earlier statements stand. */
  public <T> T runStatement(Supplier<T> statement) {
    checkOpen();
    Map<Long, StagedTable.Savepoint> savepoints =
        Map.copyOf(Maps.transformValues(tables, StagedTable::createSavepoint));
    Set<Long> earlierDrops = Set.copyOf(drops.keySet());
    try {
      return statement.get();
    } catch (RuntimeException | Error e) {
      tables.forEach((id, table) ->
          Optional.ofNullable(savepoints.get(id))
              .ifPresentOrElse(table::restoreSavepoint, table::discardUpdates));
      tables.keySet().retainAll(savepoints.keySet());
      drops.keySet().retainAll(earlierDrops);
      deferred = null;
      throw e;
    } finally {
      tables.values().removeIf(table -> !table.hasChanges());
    }
  }

  public boolean isEmpty() {
    return tables.isEmpty() && drops.isEmpty() && deferred == null;
  }

  /**
   * Commits all writes or none, and forgets them.
   *
   * @param caller is asked before each attempt, and throws to stop it
   * @throws CommitFailedException if they conflict with a concurrent commit
   * @throws CommitStateUnknownException if they may have been committed, and so keep their files
   */
  public void commitWrites(Supplier<Caller> caller) {
    try {
      if (deferred != null) {
        deferred.action().accept(caller.get());
      }
      for (long id : List.copyOf(drops.keySet())) {
        StagedTable voided = tables.remove(id);
        if (voided != null) {
          voided.discardUpdates();
          drops.keySet().removeIf(other -> other == id && voided.isNew());
        }
      }
      for (int attempt = 1; !tables.isEmpty() || !drops.isEmpty(); attempt++) {
        tryCommit(caller, attempt);
      }
    } finally {
      discardWrites();
    }
  }

  private void tryCommit(Supplier<Caller> caller, int attempt) {
    List<StagedTable> changed = List.copyOf(tables.values());
    changed.forEach(StagedTable::rebaseUpdates);
    List<CommitService.Change> changes =
        changed.stream()
            .map(
                table -> new CommitService.Change(getName(table.getEntry()), table.createRequest()))
            .toList();
    Caller current = caller.get();
    try {
      services
          .createService()
          .commitChanges(
              current,
              changes,
              () ->
                  drops.entrySet().stream()
                      .map(drop -> prepareDrop(current, drop.getKey(), drop.getValue()))
                      .toList());
      tables.clear();
      drops.clear();
    } catch (CommitFailedException e) {
      for (StagedTable table : changed) {
        if (table.isNew() && !isDropped(getName(table.getEntry()))) {
          services
              .objectResolver()
              .checkNameAvailable(
                  table.getEntry().getParentId(), ObjectType.TABLE, getName(table.getEntry()));
        }
      }
      if (attempt == MAX_COMMIT_ATTEMPTS) {
        throw e;
      }
      waitBeforeRetry(attempt);
    } catch (RuntimeException | Error e) {
      if (e instanceof CleanableFailure || e instanceof AlreadyExistsException) {
        throw e;
      }
      tables.clear();
      throw e instanceof CommitStateUnknownException unknown
          ? unknown
          : new CommitStateUnknownException(e);
    }
  }

  /**
   * Sleeps for a random time that grows with {@code attempt}, so that competing writers separate.
   */
  public static void waitBeforeRetry(int attempt) {
    Uninterruptibles.sleepUninterruptibly(
        Duration.ofMillis(ThreadLocalRandom.current().nextLong(Math.min(200, 10L * attempt))));
  }

  /** Forgets all writes, and deletes their files. */
  public void discardWrites() {
    tables.values().forEach(StagedTable::discardUpdates);
    tables.clear();
    drops.clear();
    deferred = null;
  }

  /** The table is followed through a rename, and never confused with a newer one of its name. */
  private PreparedCommit prepareDrop(Caller caller, long tableId, DropService.Files files) {
    return services
        .objectStore()
        .findById(tableId)
        .filter(CatalogObject::isLive)
        .map(table -> services.dropService().prepareDrop(caller, getName(table), files))
        .filter(drop -> drop.after().entry().getId() == tableId)
        .orElseThrow(() ->
            new NoSuchTableException(
                "Cannot drop a table: a concurrent statement has dropped it."));
  }
}
