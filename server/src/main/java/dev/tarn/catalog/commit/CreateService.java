package dev.tarn.catalog.commit;

import dev.tarn.access.CatalogSettings;
import dev.tarn.access.ObjectResolver;
import dev.tarn.access.Operation;
import dev.tarn.catalog.commit.CommitService.Change;
import dev.tarn.catalog.commit.CommitService.CommitResult;
import dev.tarn.catalog.location.CatalogStorageRegistry;
import dev.tarn.catalog.location.LocationAllocator;
import dev.tarn.catalog.location.LocationIndex;
import dev.tarn.catalog.metadata.MetadataFormat;
import dev.tarn.catalog.metadata.MetadataStore;
import dev.tarn.catalog.metadata.PropertyTypes;
import dev.tarn.catalog.metadata.TableFormat;
import dev.tarn.catalog.metadata.ViewFormat;
import dev.tarn.database.ChangeLog;
import dev.tarn.database.Event;
import dev.tarn.identity.Caller;
import dev.tarn.model.CatalogObject;
import dev.tarn.model.ObjectType;
import dev.tarn.model.QualifiedName;
import dev.tarn.objects.CatalogObjectStore;
import dev.tarn.objects.ObjectAction;
import dev.tarn.storage.Location;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.rest.requests.CreateTableRequest;
import org.apache.iceberg.rest.requests.CreateViewRequest;
import org.apache.iceberg.view.ViewMetadata;
import org.jspecify.annotations.Nullable;

/** New tables and views: created at once, or staged first and committed later. */
public final class CreateService {
  /** How long a staged create keeps its location. */
  private static final Duration RESERVATION = Duration.ofDays(3);

  private record Plan<M>(CatalogObject entry, M metadata) {}

  private final ChangeLog log;
  private final CatalogObjectStore objectStore;
  private final CommitPublisher commitPublisher;
  private final ObjectResolver objectResolver;
  private final LocationAllocator locationAllocator;
  private final CatalogStorageRegistry storageRegistry;
  private final CommitService commitService;

  public CreateService(
      ChangeLog log,
      CatalogObjectStore objectStore,
      CommitPublisher commitPublisher,
      ObjectResolver objectResolver,
      LocationAllocator locationAllocator,
      CatalogStorageRegistry storageRegistry,
      CommitService commitService) {
    this.log = log;
    this.objectStore = objectStore;
    this.commitPublisher = commitPublisher;
    this.objectResolver = objectResolver;
    this.locationAllocator = locationAllocator;
    this.storageRegistry = storageRegistry;
    this.commitService = commitService;
  }

  /**
   * Creates or stages a table. {@code preCommitHook} sees the entry once its locations are checked
   * and before anything is stored, which is the time for whatever the reply needs and could fail.
   */
  public CommitResult createTable(
      Caller caller,
      QualifiedName name,
      CreateTableRequest request,
      Consumer<CatalogObject> preCommitHook) {

    if (!request.stageCreate()) {
      return createRelation(
          caller,
          TableFormat.INSTANCE,
          name,
          request.location(),
          (catalog, home) -> buildMetadata(catalog, home, request),
          preCommitHook);
    }
    return stageTable(caller, name, request, Set.of(), preCommitHook);
  }

  /**
   * Stages a table, which can take the name of one among {@code droppedIds} if its commit drops
   * that.
   */
  public CommitResult stageTable(
      Caller caller,
      QualifiedName name,
      CreateTableRequest request,
      Set<Long> droppedIds,
      Consumer<CatalogObject> preCommitHook) {
    TableFormat format = TableFormat.INSTANCE;
    return log.retryOnConflict(() -> {
      Plan<TableMetadata> plan =
          planCreate(
              caller,
              format,
              authorizeCreate(caller, ObjectType.TABLE, name, droppedIds),
              name,
              request.location(),
              (catalog, home) -> buildMetadata(catalog, home, request));
      storageRegistry.checkWritable(objectStore.getCatalog(plan.entry()));
      CatalogObject staged =
          plan.entry()
              .withState(
                  CatalogObject.State.STAGED,
                  RESERVATION,
                  Map.of(CatalogObject.BY, Long.toString(caller.id())));
      CommitResult result =
          new CommitResult(staged, MetadataStore.serializeMetadata(format, plan.metadata()));
      Event event = objectStore.createEvent(ObjectAction.STAGE, staged, plan.metadata().location());
      preCommitHook.accept(staged);
      commitPublisher.publishCommit(
          caller,
          new PreparedCommit(
              PreparedCommit.Kind.STAGE, null, result, plan.metadata(), event, List.of()));
      return result;
    });
  }

  /** What staging gave, made again from the same request and the location in its log record. */
  public CommitResult rebuildStagedTable(
      CatalogObject staged, CreateTableRequest request, String location) {
    TableMetadata metadata = buildMetadata(objectStore.getCatalog(staged), location, request);
    return new CommitResult(
        staged, MetadataStore.serializeMetadata(TableFormat.INSTANCE, metadata));
  }

  private static TableMetadata buildMetadata(
      CatalogObject catalog, String location, CreateTableRequest request) {
    Map<String, String> properties = new HashMap<>(CatalogSettings.of(catalog).getTableDefaults());
    properties.putAll(request.properties());
    PropertyTypes.checkUpdates(properties, Map.of());
    // All of it has come through the parser, so it need not be read back.
    return TableFormat.buildAndCheck(() ->
        TableMetadata.newTableMetadata(
            request.schema(),
            Objects.requireNonNullElse(request.spec(), PartitionSpec.unpartitioned()),
            Objects.requireNonNullElse(request.writeOrder(), SortOrder.unsorted()),
            location,
            properties));
  }

  public CommitResult createView(Caller caller, QualifiedName name, CreateViewRequest request) {
    PropertyTypes.checkUpdates(request.properties(), Map.of());
    BiFunction<CatalogObject, String, ViewMetadata> build =
        (_, home) ->
            TableFormat.translateValidationErrors(() ->
                ViewMetadata.builder()
                    .setLocation(home)
                    .setProperties(request.properties())
                    .setCurrentVersion(request.viewVersion(), request.schema())
                    .build());
    return createRelation(caller, ViewFormat.INSTANCE, name, request.location(), build, _ -> {});
  }

  private <M> CommitResult createRelation(
      Caller caller,
      MetadataFormat<M> format,
      QualifiedName name,
      @Nullable String location,
      BiFunction<CatalogObject, String, M> build,
      Consumer<CatalogObject> preCommitHook) {
    return commitService
        .commitChanges(
            caller,
            format,
            List.of(),
            () -> {
              Plan<M> plan =
                  planCreate(
                      caller,
                      format,
                      authorizeCreate(caller, format.getObjectType(), name, Set.of()),
                      name,
                      location,
                      build);
              PreparedCommit preparedCommit =
                  commitService.prepareCommit(
                      ObjectAction.CREATE,
                      format,
                      null,
                      plan.entry(),
                      plan.metadata(),
                      List.of(),
                      List.of());
              preCommitHook.accept(preparedCommit.after().entry());
              return List.of(preparedCommit);
            })
        .getFirst();
  }

  private <M> Plan<M> planCreate(
      Caller caller,
      MetadataFormat<M> format,
      CatalogObject namespace,
      QualifiedName name,
      @Nullable String location,
      BiFunction<CatalogObject, String, M> build) {

    CatalogObject catalog = objectStore.getCatalog(namespace);
    LocationAllocator.BaseLocation baseLocation =
        locationAllocator.chooseBaseLocation(
            caller, catalog, namespace, name.getLastPart(), location);
    M metadata = build.apply(catalog, baseLocation.location().toString());
    format.validateMetadata(metadata);
    CatalogObject entry =
        CatalogObject.create(
            format.getObjectType(), namespace, name.getLastPart(), baseLocation.unused(), Map.of());
    return new Plan<>(withAllocatedLocations(caller, format, entry, metadata), metadata);
  }

  private CatalogObject authorizeCreate(
      Caller caller, ObjectType kind, QualifiedName name, Set<Long> droppedIds) {
    CatalogObject namespace =
        objectResolver.authorizeObject(
            caller, name.getParent(), ObjectType.NAMESPACE, Operation.CREATE);
    if (!isNameFreed(name, droppedIds)) {
      objectResolver.checkNameAvailable(namespace.getId(), kind, name);
    }
    return namespace;
  }

  private boolean isNameFreed(QualifiedName name, Set<Long> droppedIds) {
    return !droppedIds.isEmpty()
        && objectStore
            .findByName(name, ObjectType.TABLE)
            .filter(table -> droppedIds.contains(table.getId()))
            .isPresent();
  }

  private <M> CatalogObject withAllocatedLocations(
      Caller caller, MetadataFormat<M> format, CatalogObject entry, M metadata) {
    List<Location> requested =
        format.getWriteLocations(metadata).stream().map(Location::parse).toList();
    return entry.withLocationsAndProperties(
        locationAllocator.extendLocations(caller, objectStore.getCatalog(entry), entry, requested),
        entry.properties());
  }

  /** Commits to tables, all or none. A change that asserts creation ends a staged create. */
  public List<CommitResult> commitChanges(Caller caller, List<Change> changes) {
    return commitChanges(caller, changes, List::of);
  }

  /**
   * Also drops tables, whose names the new ones can take. {@code prepareDrops} is called for each
   * attempt.
   */
  public List<CommitResult> commitChanges(
      Caller caller, List<Change> changes, Supplier<List<PreparedCommit>> prepareDrops) {
    Map<Boolean, List<Change>> creating =
        changes.stream()
            .collect(Collectors.partitioningBy(change -> TableFormat.isCreate(change.request())));
    return commitService.commitChanges(
        caller,
        TableFormat.INSTANCE,
        creating.getOrDefault(false, List.of()),
        () -> {
          List<PreparedCommit> commits = new ArrayList<>(prepareDrops.get());
          Set<Long> droppedIds =
              commits.stream()
                  .map(drop -> drop.after().entry().getId())
                  .collect(Collectors.toSet());
          creating
              .getOrDefault(true, List.of())
              .forEach(change -> commits.add(prepareStagedCreate(caller, change, droppedIds)));
          return commits;
        });
  }

  private PreparedCommit prepareStagedCreate(Caller caller, Change change, Set<Long> droppedIds) {
    QualifiedName name = change.name();
    CatalogObject namespace =
        objectResolver.authorizeObject(
            caller, name.getParent(), ObjectType.NAMESPACE, Operation.CREATE);
    if (!isNameFreed(name, droppedIds)) {
      if (objectStore.findByName(name, ObjectType.TABLE).isPresent()) {
        throw new CommitFailedException("Requirement failed: table already exists");
      }
      objectResolver.checkNameAvailable(namespace.getId(), ObjectType.TABLE, name);
    }
    TableMetadata metadata = TableFormat.create(change.request());
    Location home =
        locationAllocator.requireInCatalog(
            objectStore.getCatalog(namespace), Location.parse(metadata.location()));
    CatalogObject staged =
        log.read(sql -> LocationIndex.findByLocation(sql, home)).stream()
            .filter(entry -> LocationIndex.isReserving(entry) && entry.isOwnedBy(caller.id()))
            .findFirst()
            .orElse(null);
    CatalogObject entry =
        staged == null
            ? CatalogObject.create(
                ObjectType.TABLE, namespace, name.getLastPart(), List.of(), Map.of())
            : staged.withParentAndName(namespace, name.getLastPart());
    CatalogObject table = withAllocatedLocations(caller, TableFormat.INSTANCE, entry, metadata);
    return commitService.prepareCommit(
        ObjectAction.CREATE,
        TableFormat.INSTANCE,
        staged,
        table,
        metadata,
        change.request().updates(),
        List.of());
  }
}
