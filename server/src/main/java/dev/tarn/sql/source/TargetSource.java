package dev.tarn.sql.source;

import dev.tarn.data.read.RowKeys;
import dev.tarn.data.read.TableReader;
import dev.tarn.scan.ManifestCache;
import dev.tarn.scan.Scan;
import dev.tarn.scan.ScanPlanner;
import java.util.List;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.TypeUtil;

/**
 * The table that a DELETE, UPDATE or MERGE changes. It adds each row's key, and remembers what was
 * read.
 */
public final class TargetSource implements RelationSource {
  /** What stands for the table in the query that finds the rows to change. */
  public static final String NAME = "_tarn_target";

  private final ManifestCache manifestCache;
  private final TableReader reader;
  private final Schema schema;
  private Scan scan;
  private RowKeys keys;

  TargetSource(ManifestCache manifestCache, TableReader reader, Scan scan) {
    this.manifestCache = manifestCache;
    this.reader = reader;
    this.scan = scan.withFilter(Expressions.alwaysFalse());
    this.keys = new RowKeys(scan, List.of());
    this.schema = TypeUtil.join(TableSource.addLineage(scan.schema()), new Schema(RowKeys.COLUMN));
  }

  @Override
  public Schema getSchema() {
    return schema;
  }

  /** Its filter is true for every row that the query has depended on. */
  public Scan getScan() {
    return scan;
  }

  /** The keys of the rows that the query has read. */
  public RowKeys getKeys() {
    return keys;
  }

  /**
   * Finds the files that can have rows for {@code filter}, which becomes that of {@link #getScan}.
   */
  public List<FileScanTask> planTasks(Expression filter) {
    scan = scan.withFilter(filter);
    return new ScanPlanner(manifestCache, scan).planTasks();
  }

  @Override
  public List<Rows> planRows(Demand demand) {
    keys = new RowKeys(scan, planTasks(demand.filter()));
    Schema columns =
        new Schema(
            demand.columns().columns().stream()
                .filter(field -> !field.equals(RowKeys.COLUMN))
                .toList());
    return List.of(
        Rows.createUncached(
            keys.listTasks().size(),
            sandbox ->
                reader.createKeyedSelectSql(sandbox, scan, keys.listTasks(), columns, keys)));
  }
}
