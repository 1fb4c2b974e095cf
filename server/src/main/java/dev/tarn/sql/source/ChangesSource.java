package dev.tarn.sql.source;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Lists;
import com.google.common.collect.Multiset;
import dev.tarn.data.read.TableReader;
import dev.tarn.scan.ManifestCache;
import dev.tarn.scan.Scan;
import dev.tarn.scan.ScanPlanner;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;

/**
 * The net difference between two snapshots of a table. It reads only the files that differ, or
 * whose deletes do.
 */
final class ChangesSource implements RelationSource {
  private static final String BY_LINEAGE =
      """
      SELECT own.*, CASE WHEN other._row_id IS NULL THEN '%3$s' ELSE '%4$s' END AS _change_type
      FROM %1$s own LEFT JOIN %2$s other ON own._row_id = other._row_id
      WHERE other._row_id IS NULL OR own._last_updated_sequence_number IS DISTINCT FROM other._last_updated_sequence_number
      """;
  private static final String BY_VALUE =
      """
      SELECT *, NULL::BIGINT AS _row_id, NULL::BIGINT AS _last_updated_sequence_number, '%3$s' AS _change_type
      FROM (FROM %1$s EXCEPT ALL FROM %2$s)%4$.0s
      """;

  private final ManifestCache manifestCache;
  private final TableReader reader;
  private final Scan before;
  private final Scan after;

  /** Both scans have the same schema. */
  ChangesSource(ManifestCache manifestCache, TableReader reader, Scan before, Scan after) {
    this.manifestCache = manifestCache;
    this.reader = reader;
    this.before = before;
    this.after = after;
  }

  @Override
  public Schema getSchema() {
    return new Schema(
        Stream.of(
                after.schema().columns(), TableReader.LINEAGE, List.of(MetadataColumns.CHANGE_TYPE))
            .flatMap(List::stream)
            .toList());
  }

  @Override
  public List<Rows> planRows(Demand demand) {
    List<FileScanTask> beforeTasks = new ScanPlanner(manifestCache, before).planTasks();
    List<FileScanTask> afterTasks = new ScanPlanner(manifestCache, after).planTasks();
    List<FileScanTask> removed = subtractTasks(beforeTasks, afterTasks);
    List<FileScanTask> added = subtractTasks(afterTasks, beforeTasks);
    boolean hasLineage =
        Stream.concat(removed.stream(), added.stream())
            .allMatch(task -> task.file().firstRowId() != null);
    // Without row ids, only all of its values identify a row.
    Schema columns =
        hasLineage
            ? TableSource.addLineage(
                new Schema(
                    after.schema().columns().stream()
                        .filter(field -> demand.columns().findField(field.fieldId()) != null)
                        .toList()))
            : after.schema();
    String template = hasLineage ? BY_LINEAGE : BY_VALUE;
    return List.of(
        Rows.createUncached(
            removed.size() + added.size(),
            sandbox ->
                "WITH earlier AS MATERIALIZED ("
                    + reader.createSelectSql(sandbox, before, removed, columns)
                    + "), later AS MATERIALIZED ("
                    + reader.createSelectSql(sandbox, after, added, columns)
                    + ") "
                    + template.formatted("earlier", "later", "DELETE", "UPDATE_BEFORE")
                    + " UNION ALL "
                    + template.formatted("later", "earlier", "INSERT", "UPDATE_AFTER")));
  }

  private static List<FileScanTask> subtractTasks(
      List<FileScanTask> tasks, List<FileScanTask> others) {
    Multiset<List<Object>> unmatched =
        HashMultiset.create(Lists.transform(others, ChangesSource::describeTask));
    return tasks.stream().filter(task -> !unmatched.remove(describeTask(task))).toList();
  }

  private static List<Object> describeTask(FileScanTask task) {
    return List.of(
        task.file().location(),
        task.deletes().stream()
            .map(file -> file.location() + "@" + file.contentOffset())
            .collect(Collectors.toSet()));
  }
}
