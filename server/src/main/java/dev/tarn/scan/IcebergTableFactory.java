package dev.tarn.scan;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Suppliers;
import dev.tarn.access.ReadAccess;
import dev.tarn.catalog.commit.CommitService;
import dev.tarn.catalog.metadata.MetadataStore;
import dev.tarn.catalog.metadata.TableFormat;
import dev.tarn.database.ChangeLog;
import dev.tarn.identity.Caller;
import dev.tarn.manifest.ManifestVerifier;
import dev.tarn.model.CatalogObject;
import dev.tarn.objects.CatalogObjectStore;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.MetadataInternals;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.UpdateRequirements;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.apache.iceberg.rest.requests.UpdateTableRequest;

/**
 * Tables for Iceberg's library to work on inside the server. Their files pass the location check,
 * and their commits take the ordinary path, with the caller's privileges.
 */
public final class IcebergTableFactory {
  private final ChangeLog log;
  private final CatalogObjectStore objectStore;
  private final MetadataStore metadataStore;
  private final CommitService commitService;
  private final ManifestCache manifestCache;

  public IcebergTableFactory(
      ChangeLog log,
      CatalogObjectStore objectStore,
      MetadataStore metadataStore,
      CommitService commitService,
      ManifestCache manifestCache) {
    this.log = log;
    this.objectStore = objectStore;
    this.metadataStore = metadataStore;
    this.commitService = commitService;
    this.manifestCache = manifestCache;
  }

  /**
   * The table as the entry has it. A refresh follows it through renames, and fails after a drop.
   */
  public Table openTable(ReadAccess access) {
    CatalogObject table = access.getRelation();
    return new BaseTable(
        new Operations(access.getCaller(), table),
        objectStore.getQualifiedName(table).toString(),
        _ -> {});
  }

  /** The table as the entry has it, for updates that the caller commits later. */
  public StagedTable stageUpdates(ReadAccess access) {
    CatalogObject table = access.getRelation();
    Operations operations = new Operations(access.getCaller(), table);
    return new StagedTable(
        table,
        objectStore.getQualifiedName(table).toString(),
        manifestCache.getFileIo(table),
        operations.current(),
        operations);
  }

  /** The table that a staged create has returned. */
  public StagedTable stageCreation(CommitService.CommitResult staged) {
    CatalogObject table = staged.entry();
    return new StagedTable(
        table,
        objectStore.getQualifiedName(table).toString(),
        manifestCache.getFileIo(table),
        TableMetadataParser.fromJson(new String(staged.json(), UTF_8)),
        null);
  }

  static void verifyManifests(
      String name, TableMetadata updated, List<MetadataUpdate> changes, FileIO io) {
    for (MetadataUpdate change : changes) {
      if (change instanceof MetadataUpdate.AddSnapshot added
          && added.snapshot().parentId() != null) {
        ManifestVerifier.verifySnapshot(name, updated, added.snapshot(), io);
      }
    }
  }

  /** A table's properties never choose a class for Tarn. */
  static LocationProvider createLocationProvider(TableMetadata metadata) {
    Map<String, String> properties = new HashMap<>(metadata.properties());
    properties.remove(TableProperties.WRITE_LOCATION_PROVIDER_IMPL);
    return LocationProviders.locationsFor(metadata.location(), properties);
  }

  private record Version(CatalogObject entry, Supplier<TableMetadata> metadata) {}

  private final class Operations implements TableOperations {
    private final Caller caller;
    private volatile Version version;

    Operations(Caller caller, CatalogObject table) {
      this.caller = caller;
      this.version = createVersion(table, metadataStore.getJson(table));
    }

    /**
     * A copy of its own, because snapshots keep the manifest lists that the library reads. Parsing
     * is deferred, so that it cannot fail a commit that has succeeded.
     */
    private Version createVersion(CatalogObject entry, byte[] json) {
      return new Version(
          entry,
          Suppliers.memoize(() -> {
            TableMetadata metadata =
                MetadataStore.parseMetadata(TableFormat.INSTANCE, entry.metadataLocation(), json);
            return MetadataInternals.copyMetadata(
                metadata,
                manifestCache
                    .bindSpecs(entry, metadata, metadata.schema(), metadata.currentSnapshot())
                    .values(),
                metadata.snapshots());
          }));
    }

    private CatalogObject requireLiveTable() {
      log.awaitReadBarrier();
      CatalogObject known = version.entry();
      return objectStore
          .findById(known.getId())
          .filter(CatalogObject::isLive)
          .orElseThrow(() -> new NoSuchTableException("Table %s was dropped.", known.name()));
    }

    @Override
    public TableMetadata current() {
      return version.metadata().get();
    }

    @Override
    public TableMetadata refresh() {
      CatalogObject now = requireLiveTable();
      if (!now.metadataLocation().equals(version.entry().metadataLocation())) {
        version = createVersion(now, metadataStore.getJson(now));
      }
      return current();
    }

    @Override
    public void commit(TableMetadata base, TableMetadata updated) {
      verifyManifests(
          objectStore.getQualifiedName(version.entry()).toString(),
          updated,
          updated.changes(),
          io());
      UpdateTableRequest request =
          new UpdateTableRequest(
              UpdateRequirements.forUpdateTable(base, updated.changes()), updated.changes());
      CommitService.Change change =
          new CommitService.Change(objectStore.getQualifiedName(requireLiveTable()), request);
      CommitService.CommitResult result =
          commitService.commitChanges(caller, TableFormat.INSTANCE, List.of(change)).getFirst();
      version = createVersion(result.entry(), result.json());
    }

    @Override
    public FileIO io() {
      return manifestCache.getFileIo(version.entry());
    }

    @Override
    public String metadataFileLocation(String fileName) {
      return TableFormat.INSTANCE.getMetadataDirectory(current()).resolveChild(fileName).toString();
    }

    @Override
    public LocationProvider locationProvider() {
      return createLocationProvider(current());
    }
  }
}
