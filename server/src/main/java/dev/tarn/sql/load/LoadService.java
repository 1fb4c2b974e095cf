package dev.tarn.sql.load;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static java.util.Objects.requireNonNull;

import dev.tarn.access.AccessControl;
import dev.tarn.access.ObjectResolver;
import dev.tarn.access.Operation;
import dev.tarn.access.ReadAccess;
import dev.tarn.catalog.metadata.MetadataStore;
import dev.tarn.catalog.metadata.TableFormat;
import dev.tarn.data.load.FileStager;
import dev.tarn.data.load.ReadOptions;
import dev.tarn.data.load.StagedRows;
import dev.tarn.database.ChangeLog;
import dev.tarn.engine.Sandbox;
import dev.tarn.error.TarnException;
import dev.tarn.identity.Caller;
import dev.tarn.model.CatalogObject;
import dev.tarn.model.ObjectType;
import dev.tarn.model.QualifiedName;
import dev.tarn.objects.CatalogObjectStore;
import dev.tarn.scan.RowCounter;
import dev.tarn.sql.QueryService;
import dev.tarn.sql.WriteTransaction;
import dev.tarn.sql.dialect.Dialect;
import dev.tarn.sql.write.ColumnTypes;
import dev.tarn.sql.write.RowLoad;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Loads files into a table. Call {@link #beginUpload}, add the files, call {@link #loadUpload}, and
 * close the upload.
 */
public final class LoadService {
  private static final int MAX_NOTES = 100;

  private final ChangeLog log;
  private final CatalogObjectStore objectStore;
  private final AccessControl accessControl;
  private final ObjectResolver objectResolver;
  private final MetadataStore metadataStore;
  private final RowCounter rowCounter;
  private final QueryService queryService;
  private final UploadStore uploadStore;

  public LoadService(
      ChangeLog log,
      CatalogObjectStore objectStore,
      AccessControl accessControl,
      ObjectResolver objectResolver,
      MetadataStore metadataStore,
      RowCounter rowCounter,
      QueryService queryService,
      UploadStore uploadStore) {
    this.log = log;
    this.objectStore = objectStore;
    this.accessControl = accessControl;
    this.objectResolver = objectResolver;
    this.metadataStore = metadataStore;
    this.rowCounter = rowCounter;
    this.queryService = queryService;
    this.uploadStore = uploadStore;
  }

  /**
   * Checks the caller's privileges, so that a load that cannot succeed fails before its bytes are
   * sent.
   */
  public Upload beginUpload(LoadRequest request) {
    findTableSchema(request);
    request.options.withSession(
        request.session.dialect() == Dialect.POSTGRES
            ? ReadOptions.Origin.POSTGRES_COPY
            : ReadOptions.Origin.FILE,
        request.session.timeZone());
    return uploadStore.createUpload(request);
  }

  /** The names of the columns of the request's table, which must exist. */
  public List<String> listTableColumns(LoadRequest request) {
    return findTableSchema(request)
        .orElseThrow(() -> ObjectType.TABLE.createNotFoundError(request.table))
        .columns()
        .stream()
        .map(Types.NestedField::name)
        .toList();
  }

  /** Commits all rows of the files, or none. */
  public LoadResult loadUpload(Upload upload) {
    LoadRequest request = upload.request;
    Optional<Schema> table = findTableSchema(request);
    try {
      return writeRows(upload, table.orElse(null));
    } catch (AlreadyExistsException e) {
      // Another load has created the table meanwhile.
      if (table.isPresent() || request.transaction != null) {
        throw e;
      }
      return writeRows(upload, findTableSchema(request).orElseThrow(() -> e));
    }
  }

  private LoadResult writeRows(Upload upload, @Nullable Schema table) {
    LoadRequest request = upload.request;
    RowLoad.Mode mode =
        table == null
            ? RowLoad.Mode.CREATE
            : switch (request.ifExists) {
              case APPEND -> RowLoad.Mode.APPEND;
              case REPLACE_ROWS -> RowLoad.Mode.REPLACE_ROWS;
              case REQUIRE_EMPTY -> RowLoad.Mode.APPEND_UNCHANGED;
            };
    AtomicReference<StagedRows> staged = new AtomicReference<>();
    try (FileStager stager = createStager(upload)) {
      queryService.writeRows(
          upload.query,
          new RowLoad(
              request.table,
              mode,
              table == null ? request.properties : Map.of(),
              sandbox -> {
                if (mode == RowLoad.Mode.APPEND_UNCHANGED) {
                  // The write has opened the table by now, so no commit can fall between this check
                  // and its own.
                  findTableSchema(request);
                }
                StagedRows rows = stageRows(upload, stager, sandbox, table);
                staged.set(rows);
                return new RowLoad.Rows(rows.select(), rows.schema());
              }));
    }
    return createResult(upload, table, requireNonNull(staged.get()));
  }

  /** Reads and checks the files as {@link #loadUpload} does, and writes nothing. */
  public LoadResult previewUpload(Upload upload) {
    Schema table = findTableSchema(upload.request).orElse(null);
    try (FileStager stager = createStager(upload)) {
      return createResult(
          upload,
          table,
          queryService.runInSandbox(
              upload.query, sandbox -> stageRows(upload, stager, sandbox, table)));
    }
  }

  private FileStager createStager(Upload upload) {
    upload.checkActive();
    if (upload.listFiles().isEmpty()) {
      throw new TarnException(
          INVALID_INPUT, "Cannot load %s: the request has no file.", upload.request.table);
    }
    return new FileStager(
        upload.listFiles(),
        upload.request.options,
        ColumnTypes::toIcebergType,
        uploadStore.getMaxNodeBytes());
  }

  private static StagedRows stageRows(
      Upload upload, FileStager stager, Sandbox sandbox, @Nullable Schema table) {
    try {
      return stager.stageRows(sandbox, table);
    } finally {
      // An abort deletes the files, and its reason replaces the error that this causes.
      upload.checkActive();
    }
  }

  private static LoadResult createResult(Upload upload, @Nullable Schema table, StagedRows rows) {
    List<String> notes = new ArrayList<>(rows.notes().stream().limit(MAX_NOTES).toList());
    if (rows.notes().size() > MAX_NOTES) {
      notes.add("%d more notes are left out.".formatted(rows.notes().size() - MAX_NOTES));
    }
    if (table != null && !upload.request.properties.isEmpty()) {
      notes.add("The table exists, so its properties stay as they are.");
    }
    return new LoadResult(
        upload.request.table.toString(),
        table == null,
        rows.rowCount(),
        upload.listFiles().size(),
        upload.getByteCount(),
        rows.schema().columns().stream()
            .map(column ->
                new LoadResult.Column(
                    column.name(),
                    column.type().toString().replaceAll("(?<=<|, )\\d+: (.*?: )optional ", "$1")))
            .toList(),
        notes);
  }

  /**
   * Authorizes the load, and returns the table's schema, or empty if the load creates the table.
   */
  private Optional<Schema> findTableSchema(LoadRequest request) {
    Caller caller = request.session.caller();
    QualifiedName name = request.table;
    if (name.parts().size() < 3) {
      throw new TarnException(
          INVALID_INPUT,
          "Cannot load %s: give the table's whole name, as in lake.default.orders",
          name);
    }
    log.awaitReadBarrier();
    Optional<WriteTransaction> transaction = Optional.ofNullable(request.transaction);
    Optional<TableMetadata> created = transaction.flatMap(open -> open.findCreatedTable(name));
    if (created.isPresent()) {
      return created.map(TableMetadata::schema);
    }
    if (request.ifMissing == LoadRequest.IfMissing.CREATE
        && objectStore
            .findByName(name, ObjectType.TABLE)
            .filter(table -> accessControl.isVisible(caller, table))
            .isEmpty()) {
      objectResolver.checkNameAvailable(
          objectResolver.authorizeContainer(caller, name.getParent(), Operation.CREATE).getId(),
          ObjectType.TABLE,
          name);
      return Optional.empty();
    }
    CatalogObject table =
        objectResolver.authorizeObject(caller, name, ObjectType.TABLE, Operation.WRITE_DATA);
    ReadAccess access = accessControl.authorizeRead(caller, table, ReadAccess.Level.METADATA);
    TableMetadata metadata =
        transaction
            .flatMap(open -> open.findMetadata(table.getId()))
            .orElseGet(() -> metadataStore.getMetadata(TableFormat.INSTANCE, table));
    if (request.ifExists == LoadRequest.IfExists.REQUIRE_EMPTY
        && metadata.currentSnapshot() != null
        && !Objects.equals(
            rowCounter.describeSnapshot(access, metadata, metadata.currentSnapshot()).rows(), 0L)) {
      throw new AlreadyExistsException("Cannot load %s: the table exists, and is not empty.", name);
    }
    return Optional.of(metadata.schema());
  }
}
