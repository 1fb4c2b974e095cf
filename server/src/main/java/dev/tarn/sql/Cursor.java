package dev.tarn.sql;

import dev.tarn.StableNames;
import dev.tarn.model.CatalogObject;
import dev.tarn.sql.result.ResultColumn;
import dev.tarn.sql.result.RowBatch;
import java.util.List;
import java.util.Optional;

/**
 * The result of a statement, for any protocol. Call {@link #nextBatch} until it is empty, then
 * {@link #getSummary}. Closing the cursor earlier cancels a query. A write has run before it has a
 * cursor, and none of that cursor's methods fails.
 */
public interface Cursor extends AutoCloseable {
  /** What a query has done. {@code files} counts the data files that it had to open. */
  @StableNames("response.query-summary")
  record Summary(long rows, long files, long milliseconds) {}

  List<ResultColumn> getColumns();

  /**
   * From now on, a consumer that keeps the worker waiting gets the rest of the result from a file.
   */
  void enableSpooling();

  /** Call it before a pause, so that a result without further rows needs no worker. */
  void prefetchBatch();

  /**
   * Throws if the caller has lost access or the query was cancelled. Call it before returning rows
   * after a pause.
   */
  void checkAccess();

  /**
   * The next rows, or empty at the end. It checks the caller's access again, and can fail after
   * earlier batches.
   */
  Optional<RowBatch> nextBatch();

  /** Present if the statement was one that writes. */
  Optional<WriteResult> getWriteResult();

  /** The tables and views that the statement has read or written. */
  List<CatalogObject> listRelations();

  Summary getSummary();

  @Override
  void close();
}
