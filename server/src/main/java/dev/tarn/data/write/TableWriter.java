package dev.tarn.data.write;

import static dev.tarn.error.ErrorCode.UNSUPPORTED;

import com.google.common.base.Ascii;
import dev.tarn.engine.Sandbox;
import dev.tarn.engine.WorkerPool;
import dev.tarn.error.TarnException;
import dev.tarn.manifest.ParallelExecutor;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.ServiceUnavailableException;

/**
 * Writes a table's data files, for statements, loads, compaction and the demo. DuckDB writes them
 * in the sandbox, from where they are copied to the table's storage. The caller commits the
 * results.
 */
public final class TableWriter {
  /** Where the row ids and sequence numbers of a V3 table come from. */
  public enum Lineage {
    /** The query selects the lineage columns. A null inherits from the commit. */
    COPY,
    /** The rows are new, and inherit both from their commit. */
    INHERIT
  }

  private static final int MAX_PARTITION_PATH_LENGTH = 255;

  private final Table table;
  private final TableMetadata metadata;
  private final PartitionSpec spec;
  private final CopySql copy;

  /** A sandbox runs one statement at a time, and files are uploaded in parallel. */
  private final Object sandboxLock = new Object();

  /**
   * Throws if the engine cannot write a column of {@code schema}.
   *
   * @param spec the partitioning that the rows of each file share
   */
  TableWriter(
      Table table, TableMetadata metadata, Schema schema, PartitionSpec spec, Lineage lineage) {
    this.table = table;
    this.metadata = metadata;
    this.spec = spec;
    this.copy = new CopySql(metadata, schema, spec, lineage);
  }

  /** For the table's current schema and partitioning. Throws if Tarn cannot write the table. */
  public static TableWriter create(Table table, Lineage lineage) {
    TableMetadata metadata = ((HasTableOperations) table).operations().current();
    requireParquet(table, TableProperties.DEFAULT_FILE_FORMAT);
    return new TableWriter(table, metadata, metadata.schema(), metadata.spec(), lineage);
  }

  static void requireParquet(Table table, String property) {
    String format = table.properties().getOrDefault(property, FileFormat.PARQUET.name());
    if (!Ascii.equalsIgnoreCase(format, FileFormat.PARQUET.name())) {
      throw new TarnException(
          UNSUPPORTED,
          "Cannot write table %s: its %s is %s, and Tarn writes only Parquet. Set the property to parquet, or write with Spark.",
          table.name(),
          property,
          format);
    }
  }

  /** The columns that a query for this writer must select, in order. */
  public Schema getSchema() {
    return copy.getSchema();
  }

  /** Writes the rows of {@code select}, of any partitions, to the table's storage. */
  public List<DataFile> writeFiles(Sandbox sandbox, String select) {
    return writeFiles(sandbox, select, _ -> {});
  }

  /** {@code verifier} gets the local files before any of them is stored. */
  List<DataFile> writeFiles(Sandbox sandbox, String select, Consumer<List<Path>> verifier) {
    PartitionKeys keys = new PartitionKeys(spec, getSchema());
    String name = sandbox.createLinkName("written");
    Path directory = sandbox.resolvePath(name);
    try {
      sandbox.executeSql(copy.createSplitStatement(select, name, keys));
      List<Path> paths = listFiles(directory);
      verifier.accept(paths);
      return ParallelExecutor.mapInParallel(
              paths, path -> storeFile(sandbox, name, directory.relativize(path), keys))
          .stream()
          .flatMap(Optional::stream)
          .toList();
    } finally {
      WorkerPool.deleteRecursively(directory);
    }
  }

  /** In the order in which the files of one directory were written. */
  private static List<Path> listFiles(Path directory) {
    try (Stream<Path> paths = Files.exists(directory) ? Files.walk(directory) : Stream.empty()) {
      return paths
          .filter(Files::isRegularFile)
          .sorted(
              Comparator.comparingInt((Path path) -> path.toString().length())
                  .thenComparing(Path::toString))
          .toList();
    } catch (IOException e) {
      throw WorkerPool.createDiskError(e);
    }
  }

  /** Empty for a file without rows. */
  private Optional<DataFile> storeFile(
      Sandbox sandbox, String directory, Path relativePath, PartitionKeys keys) {
    sandbox.checkRunning();
    try {
      WrittenFile written =
          new WrittenFile(sandbox, directory + "/" + relativePath, metadata, getSchema());
      if (written.getRowCount() == 0) {
        return Optional.empty();
      }
      StructLike partition;
      synchronized (sandboxLock) {
        partition = keys.parsePartition(relativePath, written::readFirstValue);
      }
      return Optional.of(uploadFile(written, spec, partition));
    } catch (IOException e) {
      throw new ServiceUnavailableException(
          e, "Cannot store a data file of table %s: %s", table.name(), e.getMessage());
    }
  }

  /**
   * Writes the rows of {@code select}, all of one partition, to one Parquet file in the sandbox.
   */
  WrittenFile writeRows(Sandbox sandbox, String select) throws IOException {
    String name = sandbox.createLinkName("written");
    sandbox.executeSql(copy.createStatement(select, name));
    return new WrittenFile(sandbox, name, metadata, getSchema());
  }

  /** Copies {@code written} to the table's storage, and describes it for a manifest. */
  DataFile uploadFile(WrittenFile written, PartitionSpec outputSpec, StructLike partition)
      throws IOException {
    Metrics metrics;
    synchronized (sandboxLock) {
      metrics = written.computeMetrics();
    }
    String location = createLocation(table, outputSpec, partition, UUID.randomUUID() + ".parquet");
    DataFile file =
        DataFiles.builder(outputSpec)
            .withPath(location)
            .withFormat(FileFormat.PARQUET)
            .withPartition(outputSpec.fields().isEmpty() ? null : partition)
            .withFileSizeInBytes(Files.size(written.getPath()))
            .withMetrics(metrics)
            .withSplitOffsets(written.getSplitOffsets())
            .withSortOrder(metadata.sortOrder())
            .build();
    try (OutputStream out = table.io().newOutputFile(location).create()) {
      Files.copy(written.getPath(), out);
    }
    return file;
  }

  /** A partition whose directories would have too long a name gets none. */
  static String createLocation(
      Table table, PartitionSpec spec, StructLike partition, String fileName) {
    return spec.isUnpartitioned()
            || spec.partitionToPath(partition).length() > MAX_PARTITION_PATH_LENGTH
        ? table.locationProvider().newDataLocation(fileName)
        : table.locationProvider().newDataLocation(spec, partition, fileName);
  }
}
