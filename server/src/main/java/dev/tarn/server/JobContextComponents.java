package dev.tarn.server;

import dev.tarn.catalog.lifecycle.RecoveredObjectStore;
import dev.tarn.data.write.DataFileRewriter;
import dev.tarn.database.ChangeLog;
import dev.tarn.database.MasterKey;
import dev.tarn.database.ServerState;
import dev.tarn.maintenance.context.ExternalFileStore;
import dev.tarn.maintenance.context.TableJobContextFactory;
import dev.tarn.maintenance.erasure.ConditionStore;
import dev.tarn.maintenance.recovery.RecoveryService;
import dev.tarn.maintenance.references.ReferenceIndex;
import dev.tarn.maintenance.references.SharedFiles;

/** What a job needs to work on a table. */
final class JobContextComponents implements AutoCloseable {

  final RecoveryService recoveryService;
  final ConditionStore conditionStore;
  final DataFileRewriter rewriter;

  final SharedFiles.Factory sharedFilesFactory;
  final TableJobContextFactory contextFactory;

  JobContextComponents(
      ServerSettings settings,
      DataDirectory dataDirectory,
      MasterKey masterKey,
      ChangeLog log,
      ServerState state,
      ObjectComponents objects,
      CatalogComponents catalog,
      DataComponents data) {
    RecoveredObjectStore recovered =
        new RecoveredObjectStore(
            log,
            objects.objectStore,
            catalog.commitPublisher,
            objects.locationIndex,
            catalog.registrationService);
    conditionStore =
        new ConditionStore(
            dataDirectory.getPrivateDirectory().resolve("erasures"),
            masterKey,
            PrivateFiles::write);
    recoveryService =
        new RecoveryService(
            log,
            state,
            objects.objectStore,
            objects.storageRegistry,
            recovered,
            objects.ownership,
            objects.mountChecker);
    rewriter =
        new DataFileRewriter(
            dataDirectory.getPrivateDirectory().resolve("rewrites"),
            settings.queries(),
            data.reader);
    ReferenceIndex references =
        new ReferenceIndex(log, objects.objectStore, objects.storageRegistry);
    sharedFilesFactory =
        caller ->
            new SharedFiles(
                log,
                objects.objectStore,
                objects.accessControl,
                objects.locationIndex,
                objects.storageRegistry,
                references,
                caller);
    contextFactory =
        new TableJobContextFactory(
            log,
            objects.objectStore,
            objects.accessControl,
            objects.storageRegistry,
            objects.metadataStore,
            catalog.commitService,
            data.tableFactory,
            data.manifestCache,
            rewriter,
            new ExternalFileStore(log, masterKey),
            sharedFilesFactory,
            recoveryService);
  }

  @Override
  public void close() {
    rewriter.close();
  }
}
