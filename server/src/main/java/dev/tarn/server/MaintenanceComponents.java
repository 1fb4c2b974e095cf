package dev.tarn.server;

import dev.tarn.cache.CacheFactory;
import dev.tarn.catalog.lifecycle.ExpiredObjectCleaner;
import dev.tarn.data.read.TableReader;
import dev.tarn.database.ChangeLog;
import dev.tarn.database.IdempotencyStore;
import dev.tarn.maintenance.ConditionalErasureJob;
import dev.tarn.maintenance.ConditionalErasurePlanner;
import dev.tarn.maintenance.JobRunner;
import dev.tarn.maintenance.MaintenanceService;
import dev.tarn.maintenance.PeriodicTaskRunner;
import dev.tarn.maintenance.PolicyScheduler;
import dev.tarn.maintenance.PolicyService;
import dev.tarn.maintenance.TableHealthService;
import dev.tarn.maintenance.TableJobs;
import dev.tarn.maintenance.cleanup.PurgeJob;
import dev.tarn.maintenance.erasure.ErasureService;
import dev.tarn.maintenance.erasure.NodeRegistry;
import dev.tarn.maintenance.jobs.JobQueue;
import dev.tarn.sql.load.LoadService;
import dev.tarn.sql.load.UploadStore;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.LongConsumer;

/** Jobs, policies and periodic tasks, and the uploads, which an erasure cancels. */
final class MaintenanceComponents implements AutoCloseable {
  private final UploadStore uploadStore;
  final LoadService loadService;

  /** Each gets the id of a table that is being erased, and deletes what this node holds of it. */
  final List<LongConsumer> erasureListeners = new CopyOnWriteArrayList<>();

  final JobQueue jobQueue;
  final PolicyService policyService;
  private final PolicyScheduler scheduler;
  final TableHealthService healthService;
  final ErasureService erasureService;
  private final ConditionalErasureJob conditionalErasure;
  private final JobRunner runner;
  final MaintenanceService maintenanceService;
  final PeriodicTaskRunner periodicTasks;

  MaintenanceComponents(
      DataDirectory dataDirectory,
      MeterRegistry metrics,
      CacheFactory cacheFactory,
      ChangeLog log,
      IdentityComponents identity,
      ObjectComponents objects,
      CatalogComponents catalog,
      DataComponents data,
      JobContextComponents jobContext) {
    uploadStore =
        new UploadStore(
            dataDirectory.getPrivateDirectory().resolve("uploads"),
            data.workerPool.getLimits().disk());
    loadService = createLoadService(log, objects, data);
    jobQueue =
        new JobQueue(log, objects.objectStore, objects.accessControl, objects.objectResolver);
    ExpiredObjectCleaner expiredObjectCleaner = new ExpiredObjectCleaner(log, objects.objectStore);
    policyService =
        new PolicyService(log, objects.objectStore, objects.accessControl, objects.objectResolver);
    scheduler = new PolicyScheduler(log, objects.objectStore, policyService, jobQueue);
    healthService =
        new TableHealthService(
            log,
            objects.objectStore,
            objects.accessControl,
            objects.objectResolver,
            jobContext.contextFactory,
            policyService,
            cacheFactory,
            metrics);
    NodeRegistry nodeRegistry =
        new NodeRegistry(
            log,
            dataDirectory.getNodeName(),
            table -> deleteCopies(table, objects, data, cacheFactory));
    erasureService =
        new ErasureService(log, objects.objectStore, objects.objectResolver, nodeRegistry);
    TableJobs tableJobs =
        new TableJobs(
            log,
            objects.objectStore,
            objects.accessControl,
            jobContext.contextFactory,
            identity.authenticator,
            policyService,
            scheduler,
            erasureService);
    conditionalErasure =
        new ConditionalErasureJob(
            objects.objectStore,
            jobQueue,
            jobContext.conditionStore,
            tableJobs,
            erasureService,
            data.queryService);
    runner =
        new JobRunner(
            log,
            jobQueue,
            jobContext.recoveryService,
            new PurgeJob(
                objects.objectStore,
                objects.locationIndex,
                objects.storageRegistry,
                jobContext.sharedFilesFactory,
                expiredObjectCleaner),
            tableJobs,
            conditionalErasure);
    maintenanceService =
        createMaintenanceService(log, objects, catalog, data, jobContext, expiredObjectCleaner);
    periodicTasks =
        new PeriodicTaskRunner(
            log,
            objects.auditRecorder,
            identity.keyService,
            objects.objectStore,
            expiredObjectCleaner,
            jobQueue,
            jobContext.recoveryService,
            nodeRegistry);
  }

  private MaintenanceService createMaintenanceService(
      ChangeLog log,
      ObjectComponents objects,
      CatalogComponents catalog,
      DataComponents data,
      JobContextComponents jobContext,
      ExpiredObjectCleaner expiredObjectCleaner) {
    ConditionalErasurePlanner planner =
        new ConditionalErasurePlanner(
            objects.objectStore,
            objects.accessControl,
            objects.metadataStore,
            catalog.dropService,
            jobContext.contextFactory,
            policyService,
            erasureService,
            data.queryService);
    return new MaintenanceService(
        log,
        objects.objectStore,
        objects.accessControl,
        objects.objectResolver,
        jobContext.recoveryService,
        erasureService,
        jobContext.contextFactory,
        policyService,
        jobQueue,
        runner,
        catalog.dropService,
        expiredObjectCleaner,
        planner,
        conditionalErasure);
  }

  private LoadService createLoadService(
      ChangeLog log, ObjectComponents objects, DataComponents data) {
    return new LoadService(
        log,
        objects.objectStore,
        objects.accessControl,
        objects.objectResolver,
        objects.metadataStore,
        data.rowCounter,
        data.queryService,
        uploadStore);
  }

  /** Deletes all that this node holds of a table that is being erased. */
  private void deleteCopies(
      long tableId, ObjectComponents objects, DataComponents data, CacheFactory cacheFactory) {
    data.runningQueries.cancelQueriesOfTable(tableId, TableReader.ERASED_MESSAGE);
    objects
        .objectStore
        .findById(tableId)
        .map(objects.objectStore::getQualifiedName)
        .ifPresent(uploadStore::cancelUploads);
    erasureListeners.forEach(listener -> listener.accept(tableId));
    data.reader.invalidateTable(tableId);
    cacheFactory.invalidateAll();
  }

  void startBackgroundWork(
      ServerSettings settings,
      DataComponents data,
      JobContextComponents jobContext,
      IdempotencyStore idempotencyStore) {
    periodicTasks.schedulePeriodically(Duration.ofMinutes(1), data.workerPool::stopIdleWorkers);
    periodicTasks.schedulePeriodically(
        Duration.ofMillis(500), data.runningQueries::superviseQueries);
    periodicTasks.schedulePeriodically(Duration.ofMinutes(1), jobContext.rewriter::stopIdleWorkers);
    periodicTasks.schedulePeriodically(Duration.ofSeconds(5), healthService::countOverdue);
    periodicTasks.schedulePeriodically(
        Duration.ofMinutes(1), conditionalErasure::superviseConditions);
    periodicTasks.start(runner, scheduler, idempotencyStore, settings.auditRetention());
  }

  @Override
  public void close() {
    periodicTasks.close();
    runner.close();
    uploadStore.close();
  }
}
