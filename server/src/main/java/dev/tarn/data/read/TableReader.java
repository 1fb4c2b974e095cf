package dev.tarn.data.read;

import static dev.tarn.error.ErrorCode.CORRUPT_DATA;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Throwables;
import com.google.common.collect.Lists;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import dev.tarn.cache.CacheFactory;
import dev.tarn.catalog.location.CatalogStorageRegistry;
import dev.tarn.engine.DuckSql;
import dev.tarn.engine.Sandbox;
import dev.tarn.engine.WorkerMain;
import dev.tarn.engine.WorkerPool;
import dev.tarn.error.TarnException;
import dev.tarn.scan.Scan;
import dev.tarn.scan.TaskDeletes;
import java.io.IOException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Turns the tasks of a scan into SQL that gives their live rows, for queries and for compaction.
 */
public class TableReader {
  /** The two columns of row lineage, which can be asked for like any other. */
  public static final List<NestedField> LINEAGE =
      List.of(MetadataColumns.ROW_ID, MetadataColumns.LAST_UPDATED_SEQUENCE_NUMBER);

  public static final String ERASED_MESSAGE =
      "Rows of a table that the query reads were erased. Run it again.";

  private final WorkerPool workerPool;
  private final SandboxFileStager files;
  private final DeleteApplier deletes;

  public TableReader(
      CatalogStorageRegistry storageRegistry, CacheFactory cacheFactory, WorkerPool workerPool) {
    this.workerPool = workerPool;
    this.files = new SandboxFileStager(storageRegistry, cacheFactory, workerPool);
    this.deletes = new DeleteApplier(storageRegistry, files, cacheFactory);
  }

  /**
   * A SELECT of the given top-level columns, under their names and in no particular order of rows.
   * The sandbox must be confined to the scan's table.
   */
  public String createSelectSql(
      Sandbox sandbox, Scan scan, List<FileScanTask> tasks, Schema columns) {
    checkFormats(scan, tasks);
    if (tasks.isEmpty() || columns.columns().isEmpty()) {
      return "SELECT "
          + formatColumnList(columns, field -> "NULL::" + DuckSql.formatType(field.type()))
          + " FROM range("
          + deletes.countLive(sandbox, scan, tasks)
          + ")";
    }
    return stageAndSelect(sandbox, new Projection(scan, columns), tasks, null);
  }

  /** Like {@link #createSelectSql}, and also selects {@link RowKeys#COLUMN}. */
  public String createKeyedSelectSql(
      Sandbox sandbox, Scan scan, List<FileScanTask> tasks, Schema columns, RowKeys keys) {
    if (tasks.isEmpty()) {
      return "SELECT *, NULL::BIGINT AS %s FROM (%s)"
          .formatted(RowKeys.COLUMN.name(), createSelectSql(sandbox, scan, tasks, columns));
    }
    checkFormats(scan, tasks);
    return stageAndSelect(sandbox, new Projection(scan, columns), tasks, keys);
  }

  private String stageAndSelect(
      Sandbox sandbox, Projection projection, List<FileScanTask> tasks, @Nullable RowKeys keys) {
    return createSelectSql(
        sandbox,
        projection,
        tasks,
        files.stageFiles(sandbox, projection, Lists.transform(tasks, FileScanTask::file)),
        keys);
  }

  public long countLiveRows(Sandbox sandbox, Scan scan, List<FileScanTask> tasks) {
    return deletes.countLive(sandbox, scan, tasks);
  }

  /**
   * By location, the positions that deletes of any kind remove from a data file. Do not change
   * them.
   */
  public Map<String, PositionDeleteIndex> loadDeletedRows(
      Sandbox sandbox, Scan scan, List<FileScanTask> tasks) {
    return deletes.loadPositionDeletes(sandbox, scan, tasks);
  }

  /** Like {@link #createSelectSql}, for the live ones among a file's first rows. */
  public String createHeadSelectSql(
      Sandbox sandbox, Scan scan, FileScanTask task, Schema columns, long rows) {
    checkFormats(scan, List.of(task));
    Projection projection = new Projection(scan, columns);
    return createSelectSql(
        sandbox,
        projection,
        List.of(task),
        List.of(files.stageHead(sandbox, projection, task.file(), rows)),
        null);
  }

  /**
   * A value that is equal for two calls only if {@link #createSelectSql} reads the same bytes for
   * both. It checks the paths.
   */
  public Object describeInput(Scan scan, List<FileScanTask> tasks) {
    Hasher hasher = Hashing.sha256().newHasher();
    files.hashFiles(scan, Lists.transform(tasks, FileScanTask::file), hasher);
    return List.of(
        scan.table().getId(),
        scan.table().metadataLocation(),
        scan.snapshot() == null ? 0 : scan.snapshot().snapshotId(),
        hasher.hash());
  }

  private String createSelectSql(
      Sandbox sandbox,
      Projection projection,
      List<FileScanTask> tasks,
      List<SandboxFileStager.StagedFile> placed,
      @Nullable RowKeys keys) {
    Schema columns = projection.getColumns();
    Map<String, Long> firstBits =
        writeBits(
            sandbox, placed, deletes.loadPositionDeletes(sandbox, projection.getScan(), tasks));
    Map<String, Function<ContentFile<?>, @Nullable Long>> numbers = new HashMap<>();
    if (!Collections.disjoint(columns.columns(), LINEAGE)) {
      numbers.put("first_row", ContentFile::firstRowId);
      numbers.put("sequence", ContentFile::dataSequenceNumber);
    }
    ParquetSql parquet = new ParquetSql(projection);
    String keyColumn = "";
    if (keys != null) {
      numbers.put("first_key", keys::getFirstKey);
      keyColumn = ", first_key + " + ParquetSql.POSITION + " AS " + RowKeys.COLUMN.name();
    }
    String select =
        "SELECT " + formatColumnList(columns, TableReader::formatValue) + keyColumn + " FROM (";
    List<SandboxFileStager.StagedFile> whole =
        placed.stream().filter(file -> !firstBits.containsKey(file.file().location())).toList();
    List<SandboxFileStager.StagedFile> filesWithDeletes =
        placed.stream().filter(file -> firstBits.containsKey(file.file().location())).toList();
    StringJoiner union = new StringJoiner(" UNION ALL ");
    if (!whole.isEmpty()) {
      union.add(select + parquet.createSelectSql(whole, numbers) + ")");
    }
    if (!filesWithDeletes.isEmpty()) {
      numbers.put("first_bit", file -> firstBits.get(file.location()));
      union.add(
          select
              + parquet.createSelectSql(filesWithDeletes, numbers)
              + ") WHERE "
              + WorkerMain.DELETED
              + "(first_bit + "
              + ParquetSql.POSITION
              + ") IS NOT TRUE");
    }
    return union.toString();
  }

  public static String formatColumnList(Schema columns, Function<NestedField, String> value) {
    return columns.columns().isEmpty()
        ? "true"
        : columns.columns().stream()
            .map(field -> value.apply(field) + " AS " + DuckSql.quoteIdentifier(field.name()))
            .collect(joining(", "));
  }

  /** A row that no rewrite has moved inherits its lineage from its file. */
  private static String formatValue(NestedField field) {
    String inherited =
        field.equals(MetadataColumns.ROW_ID) ? "first_row + " + ParquetSql.POSITION : "sequence";
    return LINEAGE.contains(field)
        ? "CASE WHEN first_row IS NOT NULL THEN coalesce("
            + ParquetSql.formatColumnName(field)
            + ", "
            + inherited
            + ") END"
        : ParquetSql.formatColumnName(field);
  }

  /** Appends a bit for each row to the sandbox's file of them, and says where each file's begin. */
  private static Map<String, Long> writeBits(
      Sandbox sandbox,
      List<SandboxFileStager.StagedFile> placed,
      Map<String, PositionDeleteIndex> deleted) {
    Map<String, Long> firstBits = new HashMap<>();
    try (DeleteBitmap bitmap = new DeleteBitmap(sandbox.resolvePath(WorkerMain.WORK))) {
      for (SandboxFileStager.StagedFile file : placed) {
        PositionDeleteIndex positions = deleted.get(file.file().location());
        if (positions != null) {
          sandbox.checkRunning();
          firstBits.put(file.file().location(), bitmap.appendBits(positions, file.footer().rows()));
        }
      }
    } catch (IOException e) {
      throw WorkerPool.createDiskError(e);
    }
    return firstBits;
  }

  public static void checkFormats(Scan scan, List<FileScanTask> tasks) {
    tasks.forEach(task -> checkFormat(scan, task.file()));
    TaskDeletes.collectDeletes(tasks).forEach(file -> checkFormat(scan, file));
  }

  private static void checkFormat(Scan scan, ContentFile<?> file) {
    if (file.keyMetadata() != null) {
      throw createUnreadableError(scan, file, "it is encrypted");
    }
    if (file.recordCount() < 0) {
      throw createUnreadableError(scan, file, "its manifest has no row count for it");
    }
  }

  /**
   * Turns any failure to decode {@code file} into a rejection that names it. Outages, limits and
   * missing files keep their exceptions, even where a library has wrapped them.
   */
  static <T> T readOrRefuse(Scan scan, ContentFile<?> file, Supplier<T> read) {
    try {
      return read.get();
    } catch (RuntimeException | LinkageError e) {
      for (Throwable cause : Throwables.getCausalChain(e)) {
        if (cause instanceof TarnException
            || cause instanceof RESTException
            || cause instanceof NotFoundException) {
          throw (RuntimeException) cause;
        }
      }
      Throwable root = Throwables.getRootCause(e);
      boolean hasReason =
          root.getMessage() != null
              && (root instanceof IllegalArgumentException
                  || root instanceof UnsupportedOperationException);
      throw createUnreadableError(
          scan,
          file,
          hasReason
              ? String.valueOf(root.getMessage())
              : "it is damaged, or Iceberg's reader cannot decode it (" + root + ")");
    }
  }

  static TarnException createUnreadableError(Scan scan, ContentFile<?> file, String reason) {
    return new TarnException(
        CORRUPT_DATA,
        "Cannot read file %s of table %s: %s.",
        file.location().substring(file.location().lastIndexOf('/') + 1),
        scan.table().name(),
        reason);
  }

  /**
   * Removes every byte of a table from this node's disk: stops the queries that read it, and
   * deletes the cached copies. The caches in memory go with {@link CacheFactory#invalidateAll}.
   */
  public void invalidateTable(long tableId) {
    workerPool.stopWorkersWithTable(tableId, ERASED_MESSAGE);
    files.invalidateTable(tableId);
  }
}
