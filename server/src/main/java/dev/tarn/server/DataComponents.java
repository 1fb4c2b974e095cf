package dev.tarn.server;

import dev.tarn.cache.CacheFactory;
import dev.tarn.catalog.commit.RollbackService;
import dev.tarn.catalog.commit.UpgradeService;
import dev.tarn.data.read.TableReader;
import dev.tarn.data.write.DemoDataGenerator;
import dev.tarn.database.ChangeLog;
import dev.tarn.engine.WorkerPool;
import dev.tarn.scan.IcebergTableFactory;
import dev.tarn.scan.ManifestCache;
import dev.tarn.scan.RowCounter;
import dev.tarn.scan.ScanPlanService;
import dev.tarn.sql.QueryAuditor;
import dev.tarn.sql.QueryService;
import dev.tarn.sql.RunningQueries;
import dev.tarn.sql.StatementBinder;
import dev.tarn.sql.StatementCache;
import dev.tarn.sql.source.SourceFactory;
import dev.tarn.sql.system.ObjectLister;
import dev.tarn.sql.system.SearchService;
import dev.tarn.sql.system.SystemRows;
import dev.tarn.sql.write.CatalogStatements;
import dev.tarn.sql.write.PendingWrites;
import dev.tarn.sql.write.WritePlanner;

/** Scan planning, SQL, and revisions of a table. */
final class DataComponents implements AutoCloseable {
  final ManifestCache manifestCache;
  final RowCounter rowCounter;
  final RollbackService rollbackService;
  final UpgradeService upgradeService;
  final IcebergTableFactory tableFactory;
  final ScanPlanService planService;
  final DemoDataGenerator demoGenerator;
  final WorkerPool workerPool;
  final TableReader reader;
  final RunningQueries runningQueries;
  final QueryService queryService;
  final SearchService searchService;

  DataComponents(
      ServerSettings settings,
      DataDirectory dataDirectory,
      CacheFactory cacheFactory,
      ChangeLog log,
      IdentityComponents identity,
      ObjectComponents objects,
      CatalogComponents catalog) {
    manifestCache = new ManifestCache(objects.storageRegistry, cacheFactory);
    rowCounter = new RowCounter(manifestCache, cacheFactory);
    rollbackService =
        new RollbackService(
            objects.accessControl,
            objects.objectResolver,
            objects.metadataStore,
            catalog.commitService,
            rowCounter);
    upgradeService =
        new UpgradeService(
            log,
            objects.accessControl,
            objects.objectResolver,
            objects.metadataStore,
            catalog.commitService,
            objects.auditRecorder);
    tableFactory =
        new IcebergTableFactory(
            log, objects.objectStore, objects.metadataStore, catalog.commitService, manifestCache);
    planService =
        new ScanPlanService(objects.objectResolver, log, objects.metadataStore, manifestCache);
    workerPool =
        new WorkerPool(dataDirectory.getPrivateDirectory().resolve("query"), settings.queries());
    demoGenerator =
        new DemoDataGenerator(
            objects.objectStore,
            objects.accessControl,
            objects.objectResolver,
            catalog.namespaceService,
            catalog.createService,
            tableFactory,
            workerPool);
    reader = new TableReader(objects.storageRegistry, cacheFactory, workerPool);
    runningQueries =
        new RunningQueries(
            log, identity.authenticator, objects.objectStore, objects.accessControl, workerPool);
    SystemRows systemRows =
        new SystemRows(
            new ObjectLister(objects.objectStore, objects.accessControl, objects.listingService),
            objects.metadataStore);
    WritePlanner writePlanner =
        new WritePlanner(
            new PendingWrites.Services(
                objects.objectStore,
                objects.accessControl,
                objects.objectResolver,
                objects.storageRegistry,
                tableFactory,
                catalog.createService,
                catalog.dropService),
            new CatalogStatements(
                objects.objectResolver,
                objects.metadataStore,
                catalog.namespaceService,
                catalog.relationService,
                catalog.createService,
                catalog.commitService,
                catalog.dropService),
            reader);
    queryService =
        new QueryService(
            new StatementBinder.Services(
                objects.objectStore,
                objects.accessControl,
                objects.objectResolver,
                catalog.catalogService,
                objects.metadataStore,
                new SourceFactory(
                    objects.metadataStore, manifestCache, tableFactory, reader, systemRows),
                new StatementCache(cacheFactory)),
            writePlanner,
            workerPool,
            new QueryAuditor(objects.objectStore, objects.auditRecorder),
            runningQueries);
    searchService =
        new SearchService(
            objects.objectStore,
            objects.accessControl,
            objects.listingService,
            objects.metadataStore,
            cacheFactory);
  }

  @Override
  public void close() {
    workerPool.close();
  }
}
