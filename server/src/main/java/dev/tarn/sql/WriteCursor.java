package dev.tarn.sql;

import dev.tarn.model.CatalogObject;
import dev.tarn.sql.result.ResultColumn;
import dev.tarn.sql.result.RowBatch;
import dev.tarn.sql.write.WritePlanner;
import java.util.List;
import java.util.Optional;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;

/**
 * The result of a statement that has written: one row with the count of changed rows, or no
 * columns.
 */
final class WriteCursor implements Cursor {
  private static final ResultColumn COUNT = ResultColumn.of("count", "BIGINT");
  private static final BufferAllocator ALLOCATOR = new RootAllocator();

  private final List<ResultColumn> columns;
  private final WriteResult result;
  private final List<CatalogObject> relations;
  private final Summary summary;
  private @Nullable BigIntVector count;

  WriteCursor(
      List<ResultColumn> columns,
      WriteResult result,
      List<CatalogObject> relations,
      long fileCount,
      long milliseconds) {
    this.columns = columns;
    this.result = result;
    this.relations = relations;
    this.summary = new Summary(columns.size(), fileCount, milliseconds);
  }

  static List<ResultColumn> listColumns(WritePlanner.ParsedWrite write) {
    return write.returnsCount() ? List.of(COUNT) : List.of();
  }

  @Override
  public List<ResultColumn> getColumns() {
    return columns;
  }

  @Override
  public void enableSpooling() {}

  @Override
  public void prefetchBatch() {}

  @Override
  public void checkAccess() {}

  @Override
  public Optional<RowBatch> nextBatch() {
    if (columns.isEmpty() || count != null) {
      return Optional.empty();
    }
    count = new BigIntVector(COUNT.name(), ALLOCATOR);
    count.allocateNew(1);
    count.set(0, result.countAffectedRows());
    count.setValueCount(1);
    return Optional.of(new RowBatch(columns, VectorSchemaRoot.of(count)));
  }

  @Override
  public Optional<WriteResult> getWriteResult() {
    return Optional.of(result);
  }

  @Override
  public List<CatalogObject> listRelations() {
    return relations;
  }

  @Override
  public Summary getSummary() {
    return summary;
  }

  @Override
  public void close() {
    if (count != null) {
      count.close();
    }
  }
}
