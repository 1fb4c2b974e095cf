package dev.tarn.data.write;

import com.google.common.base.Ascii;
import dev.tarn.manifest.ParallelExecutor;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.BaseDVFileWriter;
import org.apache.iceberg.deletes.DVFileWriter;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.deletes.PositionDeleteWriter;
import org.apache.iceberg.exceptions.ServiceUnavailableException;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.types.Comparators;
import org.apache.iceberg.util.PartitionMap;

/** Writes deletion vectors on format 3, and position delete files on format 2. */
final class DeleteFileWriter {
  /** The rows of a data file that a new delete file names. */
  record FileDeletes(DataFile file, PositionDeleteIndex positions) {}

  private final Table table;
  private final TableMetadata metadata;

  DeleteFileWriter(Table table) {
    this.table = table;
    this.metadata = ((HasTableOperations) table).operations().current();
  }

  /**
   * Whether each new delete file covers one data file, and so can replace the earlier ones of it.
   */
  boolean isFileScoped() {
    return metadata.formatVersion() >= 3
        || !Ascii.equalsIgnoreCase(
            metadata.property(TableProperties.DELETE_GRANULARITY, "file"), "partition");
  }

  List<DeleteFile> writeFiles(List<FileDeletes> deletes) {
    if (deletes.isEmpty() || metadata.formatVersion() >= 3) {
      return deletes.isEmpty() ? List.of() : writeVectors(deletes);
    }
    TableWriter.requireParquet(
        table,
        metadata.properties().containsKey(TableProperties.DELETE_DEFAULT_FILE_FORMAT)
            ? TableProperties.DELETE_DEFAULT_FILE_FORMAT
            : TableProperties.DEFAULT_FILE_FORMAT);
    if (isFileScoped()) {
      return ParallelExecutor.mapInParallel(deletes, file -> writePositions(List.of(file)));
    }
    PartitionMap<List<FileDeletes>> partitions = PartitionMap.create(metadata.specsById());
    deletes.forEach(item ->
        partitions
            .computeIfAbsent(item.file().specId(), item.file().partition(), ArrayList::new)
            .add(item));
    return ParallelExecutor.mapInParallel(List.copyOf(partitions.values()), this::writePositions);
  }

  /** All vectors share one Puffin file. */
  private List<DeleteFile> writeVectors(List<FileDeletes> deletes) {
    DVFileWriter writer =
        new BaseDVFileWriter(
            () ->
                table
                    .io()
                    .newOutputFile(
                        table
                            .locationProvider()
                            .newDataLocation(UUID.randomUUID() + "-deletes.puffin")),
            _ -> null);
    try (writer) {
      deletes.forEach(item ->
          writer.delete(
              item.file().location(),
              item.positions(),
              metadata.spec(item.file().specId()),
              item.file().partition()));
    } catch (IOException e) {
      throw createStorageError(e);
    }
    return writer.result().deleteFiles();
  }

  /** The data files of {@code deletes} share a partition. */
  private DeleteFile writePositions(List<FileDeletes> deletes) {
    DataFile first = deletes.getFirst().file();
    PartitionSpec spec = metadata.spec(first.specId());
    String location =
        TableWriter.createLocation(
            table, spec, first.partition(), UUID.randomUUID() + "-deletes.parquet");
    try {
      PositionDeleteWriter<Record> writer =
          Parquet.writeDeletes(table.io().newOutputFile(location))
              .set(TableProperties.DELETE_PARQUET_COMPRESSION, "zstd")
              .metricsConfig(MetricsConfig.forPositionDelete())
              .withSpec(spec)
              .withPartition(spec.fields().isEmpty() ? null : first.partition())
              .buildPositionWriter();
      try (writer) {
        PositionDelete<Record> row = PositionDelete.create();
        deletes.stream()
            .sorted(
                Comparator.comparing(item -> item.file().location(), Comparators.charSequences()))
            .forEachOrdered(item ->
                item.positions()
                    .forEach(position -> writer.write(row.set(item.file().location(), position))));
      }
      return writer.toDeleteFile();
    } catch (IOException e) {
      throw createStorageError(e);
    }
  }

  private ServiceUnavailableException createStorageError(IOException cause) {
    return new ServiceUnavailableException(
        cause, "Cannot store a delete file of table %s: %s", table.name(), cause.getMessage());
  }
}
