package dev.tarn.sql;

import dev.tarn.engine.EngineException;
import dev.tarn.model.CatalogObject;
import dev.tarn.sql.result.ResultColumn;
import dev.tarn.sql.result.RowBatch;
import java.util.List;
import java.util.Optional;

/** The rows of a query, as its worker produces them. */
final class QueryCursor implements Cursor {

  private final StatementExecution execution;
  private final RunningQuery query;
  private final ResultStream stream;

  /** The cursor closes {@code query} and {@code stream}. */
  QueryCursor(StatementExecution execution, RunningQuery query, ResultStream stream) {
    this.execution = execution;
    this.query = query;
    this.stream = stream;
  }

  @Override
  public List<ResultColumn> getColumns() {
    return execution.getColumns();
  }

  @Override
  public void enableSpooling() {
    query.stream = stream;
  }

  @Override
  public void prefetchBatch() {
    stream.prefetchBatch();
  }

  @Override
  public void checkAccess() {
    query.runChecked(() -> query).checkCancellation();
  }

  @Override
  public Optional<RowBatch> nextBatch() {
    try {
      Optional<RowBatch> batch =
          query.runChecked(stream::readBatch).map(vectors -> new RowBatch(getColumns(), vectors));
      query.rowCount.addAndGet(batch.map(RowBatch::getRowCount).orElse(0));
      if (batch.isEmpty()) {
        query.state = QuerySummary.State.DONE;
      }
      return batch;
    } catch (EngineException e) {
      throw execution.locateError(e);
    }
  }

  @Override
  public Optional<WriteResult> getWriteResult() {
    return Optional.empty();
  }

  @Override
  public List<CatalogObject> listRelations() {
    return query.tables;
  }

  @Override
  public Summary getSummary() {
    return new Summary(
        query.rowCount.get(), execution.getFileCount(), query.summarize().milliseconds());
  }

  @Override
  public void close() {
    try (query) {
      stream.close();
    }
  }
}
