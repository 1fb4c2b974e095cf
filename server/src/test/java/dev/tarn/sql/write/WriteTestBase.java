package dev.tarn.sql.write;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import dev.tarn.sql.QueryTestBase;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;

/** Writes through SQL, and reads back with Iceberg's own reader. */
abstract class WriteTestBase extends QueryTestBase {
  static String formatProperties(int formatVersion, String mode) {
    return " WITH ('format-version' = '%d', 'write.delete.mode' = '%2$s', 'write.update.mode' = '%2$s', 'write.merge.mode' = '%2$s')"
        .formatted(formatVersion, mode);
  }

  final void runStatements(String... statements) {
    Stream.of(statements).forEach(statement -> sql.send(statement).ok());
  }

  final long countChanges(String statement) {
    return Long.parseLong(sql.send(statement).ok().getText("rows/0/0"));
  }

  final Table loadTable(String name) {
    return catalog.loadTable(TableIdentifier.of("db", name));
  }

  final List<Record> readRecords(IcebergGenerics.ScanBuilder scan) {
    try (CloseableIterable<Record> rows = scan.build()) {
      return Lists.newArrayList(rows);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Each row as its values, with a bar between them. */
  final List<String> readRows(String name) {
    return readRows(loadTable(name), loadTable(name).schema());
  }

  /** Iceberg's reader adds the columns that it needs for deletes, which are left out here. */
  final List<String> readRows(Table table, Schema columns) {
    return readRecords(IcebergGenerics.read(table).project(columns)).stream()
        .map(row ->
            columns.columns().stream()
                .map(field -> String.valueOf(row.getField(field.name())))
                .collect(joining("|")))
        .sorted()
        .toList();
  }

  final Map<String, String> getSummary(String name) {
    return loadTable(name).currentSnapshot().summary();
  }

  final List<FileScanTask> listTasks(String name) {
    try (CloseableIterable<FileScanTask> tasks =
        loadTable(name).newScan().includeColumnStats().planFiles()) {
      return Lists.newArrayList(tasks);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The files of all tables, and the Parquet files in the workers' directories. */
  final Set<Path> listFiles() {
    try (Stream<Path> paths = Files.walk(directory)) {
      return paths
          .filter(path ->
              Files.isRegularFile(path, LinkOption.NOFOLLOW_LINKS)
                  && (path.startsWith(tarn.lake()) || path.toString().endsWith(".parquet")))
          .collect(Collectors.toSet());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Asserts that {@code statement} fails with {@code message}, and leaves no file. */
  final void assertRefused(String statement, String message) {
    Set<Path> before = listFiles();
    sql.refused(statement, message);
    assertThat(listFiles()).isEqualTo(before);
  }
}
