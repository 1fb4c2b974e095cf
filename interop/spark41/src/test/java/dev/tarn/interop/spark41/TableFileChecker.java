package dev.tarn.interop.spark41;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.InternalData;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SortOrderComparators;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.Comparators;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.NaNUtil;

/**
 * Compares the manifests of a table on local disk with its files, through Iceberg's library alone.
 */
final class TableFileChecker {
  private final Table table;
  private final Set<Path> committedPaths = new HashSet<>();

  TableFileChecker(Table table) {
    this.table = table;
  }

  /** Checks the current snapshot. It must be called after every commit, by any engine. */
  void checkCommit() {
    table.refresh();
    Snapshot snapshot = table.currentSnapshot();
    if (snapshot == null) {
      return;
    }
    List<DataFile> dataFiles =
        snapshot.dataManifests(table.io()).stream()
            .flatMap(manifest ->
                readAll(
                    CloseableIterable.transform(
                        ManifestFiles.read(manifest, table.io(), table.specs()), DataFile::copy))
                    .stream())
            .toList();
    List<DeleteFile> deleteFiles =
        snapshot.deleteManifests(table.io()).stream()
            .flatMap(manifest ->
                readAll(
                    CloseableIterable.transform(
                        ManifestFiles.readDeleteManifest(manifest, table.io(), table.specs()),
                        DeleteFile::copy))
                    .stream())
            .toList();
    dataFiles.stream().filter(this::recordFile).forEach(this::checkDataFile);
    deleteFiles.stream().filter(this::recordFile).forEach(this::checkDeleteFile);

    List<String> vectorTargets =
        deleteFiles.stream()
            .filter(file -> file.format() == FileFormat.PUFFIN)
            .map(DeleteFile::referencedDataFile)
            .toList();
    assertThat(vectorTargets)
        .as("data files with a deletion vector")
        .doesNotHaveDuplicates()
        .isSubsetOf(dataFiles.stream().map(DataFile::location).toList());
    assertThat(snapshot.summary())
        .containsEntry("total-data-files", "" + dataFiles.size())
        .containsEntry("total-delete-files", "" + deleteFiles.size())
        .containsEntry(
            "total-records", "" + dataFiles.stream().mapToLong(DataFile::recordCount).sum())
        .containsEntry(
            "total-position-deletes",
            "" + deleteFiles.stream().mapToLong(DeleteFile::recordCount).sum());
  }

  void checkNoUncommittedFiles() throws IOException {
    try (Stream<Path> paths = Files.walk(toPath(table.location()).resolve("data"))) {
      assertThat(
              paths
                  .filter(path -> Files.isRegularFile(path) && !path.toString().endsWith(".crc"))
                  .toList())
          .as("files in the data directory")
          .isSubsetOf(committedPaths);
    }
  }

  /** Returns whether the file is new. */
  private boolean recordFile(ContentFile<?> file) {
    Path path = toPath(file.location());
    assertThat(path).hasSize(file.fileSizeInBytes());
    return committedPaths.add(path);
  }

  private static Path toPath(String location) {
    return Path.of(location.replaceFirst("^file:", ""));
  }

  private void checkDeleteFile(DeleteFile file) {
    assertThat(table.properties()).containsEntry("write.delete.mode", "merge-on-read");
    assertThat(file.format())
        .isEqualTo(TableUtil.formatVersion(table) == 2 ? FileFormat.PARQUET : FileFormat.PUFFIN);
  }

  private void checkDataFile(DataFile file) {
    List<StructLike> rows =
        readAll(
            InternalData.read(file.format(), table.io().newInputFile(file.location()))
                .project(table.schema())
                .build());
    assertThat(rows).as(file.location()).isNotEmpty().hasSize((int) file.recordCount());
    PartitionSpec spec = table.specs().get(file.specId());
    PartitionKey key = new PartitionKey(spec, table.schema());
    for (StructLike row : rows) {
      key.partition(row);
      assertThat(file.partition())
          .as("partition of %s in %s", row, spec)
          .usingComparator(Comparators.forType(spec.partitionType()))
          .isEqualTo(key);
    }
    if (file.sortOrderId() != null && file.sortOrderId() != 0) {
      assertThat(rows)
          .isSortedAccordingTo(
              SortOrderComparators.forSchema(
                  table.schema(), table.sortOrders().get(file.sortOrderId())));
    }
    for (Types.NestedField field : table.schema().columns()) {
      if (field.type().isPrimitiveType()) {
        checkStatistics(
            file,
            field,
            rows.stream().map(table.schema().accessorForField(field.fieldId())::get).toList());
      }
    }
  }

  private static void checkStatistics(DataFile file, Types.NestedField field, List<Object> values) {
    String description = field + " in " + file.location();
    long nanCount = values.stream().filter(NaNUtil::isNaN).count();
    assertThat(file.valueCounts().get(field.fieldId()))
        .as("values of " + description)
        .isEqualTo(values.size());
    assertThat(file.nullValueCounts().get(field.fieldId()))
        .as("nulls of " + description)
        .isEqualTo(values.stream().filter(Objects::isNull).count());
    if (file.nanValueCounts() != null && file.nanValueCounts().containsKey(field.fieldId())) {
      assertThat(file.nanValueCounts().get(field.fieldId()))
          .as("NaNs of " + description)
          .isEqualTo(nanCount);
    }
    Comparator<Object> order = Comparators.forType(field.type().asPrimitiveType());
    Object lower = findBound(file.lowerBounds(), field);
    Object upper = findBound(file.upperBounds(), field);
    for (Object value : values) {
      if (value != null && !NaNUtil.isNaN(value)) {
        // A truncated upper bound does not exist if no byte of the prefix can be incremented.
        assertThat(
                nanCount > 0 || (lower != null && (upper != null || value instanceof ByteBuffer)))
            .as("bounds of " + description)
            .isTrue();
        assertThat(lower == null || order.compare(lower, value) <= 0)
            .as("%s <= %s, %s", lower, value, description)
            .isTrue();
        assertThat(upper == null || order.compare(value, upper) <= 0)
            .as("%s <= %s, %s", value, upper, description)
            .isTrue();
      }
    }
    assertThat(NaNUtil.isNaN(lower) || NaNUtil.isNaN(upper))
        .as("NaN as a bound of " + description)
        .isFalse();
  }

  private static Object findBound(Map<Integer, ByteBuffer> bounds, Types.NestedField field) {
    return bounds == null
        ? null
        : Conversions.fromByteBuffer(field.type(), bounds.get(field.fieldId()));
  }

  private static <T> List<T> readAll(CloseableIterable<T> items) {
    try (items) {
      List<T> list = new ArrayList<>();
      items.forEach(list::add);
      return list;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
