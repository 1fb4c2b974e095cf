package dev.tarn.server;

import dev.tarn.cache.CacheFactory;
import dev.tarn.database.Backup;
import dev.tarn.database.BlobStore;
import dev.tarn.database.ChangeLog;
import dev.tarn.database.Database;
import dev.tarn.database.IdempotencyStore;
import dev.tarn.database.MasterKey;
import dev.tarn.database.ServerState;
import dev.tarn.request.IdempotencyGuard;
import dev.tarn.request.RequestAuthenticator;
import dev.tarn.sql.stored.JobLimits;
import dev.tarn.sql.stored.StoredJobService;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.Instant;

/** Every service behind the protocol adapters, wired by constructor from the lowest layer up. */
final class ServerComponents implements AutoCloseable {
  final CacheFactory cacheFactory;
  final ChangeLog log;
  final ServerState state;
  final IdempotencyStore idempotencyStore;
  final Backup backup;
  final IdentityComponents identity;
  final ObjectComponents objects;
  final CatalogComponents catalog;
  final RequestAuthenticator requestAuthenticator;
  final IdempotencyGuard idempotencyGuard;
  final DataComponents data;
  final StoredJobService storedJobs;
  final JobContextComponents jobContext;
  final MaintenanceComponents maintenance;

  ServerComponents(
      ServerSettings settings,
      DataDirectory dataDirectory,
      Database database,
      MasterKey masterKey,
      MeterRegistry metrics) {
    cacheFactory = new CacheFactory(metrics);
    log = new ChangeLog(database, cacheFactory, metrics);
    state = new ServerState(log);
    idempotencyStore = new IdempotencyStore(log);
    backup = new Backup(database);
    identity = new IdentityComponents(settings, masterKey, cacheFactory, log, state);
    objects =
        new ObjectComponents(
            settings, dataDirectory, masterKey, metrics, cacheFactory, log, state, identity);
    catalog = new CatalogComponents(dataDirectory, log, state, objects);
    requestAuthenticator =
        new RequestAuthenticator(log, identity.authenticator, objects.auditRecorder);
    idempotencyGuard =
        new IdempotencyGuard(log, idempotencyStore, objects.objectStore, objects.accessControl);
    data =
        new DataComponents(settings, dataDirectory, cacheFactory, log, identity, objects, catalog);
    storedJobs =
        new StoredJobService(
            log,
            new BlobStore(
                database, masterKey, dataDirectory.getPrivateDirectory().resolve("results")),
            dataDirectory.getNodeName(),
            new JobLimits(settings.queries().disk()),
            data.queryService,
            objects.objectStore,
            objects.accessControl);
    jobContext =
        new JobContextComponents(
            settings, dataDirectory, masterKey, log, state, objects, catalog, data);
    maintenance =
        new MaintenanceComponents(
            dataDirectory,
            metrics,
            cacheFactory,
            log,
            identity,
            objects,
            catalog,
            data,
            jobContext);
  }

  void startBackgroundWork(ServerSettings settings) {
    maintenance.erasureListeners.add(storedJobs::eraseTable);
    maintenance.periodicTasks.schedulePeriodically(
        Duration.ofMillis(250), storedJobs::superviseJobs);
    maintenance.periodicTasks.schedulePeriodically(
        Duration.ofSeconds(5), () -> storedJobs.cleanJobs(Instant.now()));
    maintenance.startBackgroundWork(settings, data, jobContext, idempotencyStore);
  }

  @Override
  public void close() {
    storedJobs.close();
    maintenance.close();
    jobContext.close();
    data.close();
    objects.close();
    log.close();
  }
}
