package dev.tarn.maintenance.erasure;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;

import dev.tarn.engine.EngineException;
import dev.tarn.engine.QueryCancelledException;
import dev.tarn.error.TarnException;
import dev.tarn.identity.Caller;
import dev.tarn.maintenance.jobs.JobQueue;
import dev.tarn.model.QualifiedName;
import dev.tarn.sql.Cursor;
import dev.tarn.sql.QueryRequest;
import dev.tarn.sql.QueryService;
import dev.tarn.sql.Session;
import dev.tarn.sql.dialect.Dialect;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.ServiceUnavailableException;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.util.SnapshotUtil;

/**
 * Counts and deletes the rows that meet a condition, as the caller's SQL. No error that leaves it
 * quotes a value.
 */
public final class RowMatcher {
  private static final int MAX_CHECKED_SNAPSHOTS = 100;

  private final QueryService queryService;
  private final Session session;
  private final ErasureCondition condition;

  public RowMatcher(QueryService queryService, Caller caller, ErasureCondition condition) {
    this.queryService = queryService;
    this.session = Session.create(caller, Dialect.DUCKDB, null, Map.of());
    this.condition = condition;
  }

  /** The folded names of the columns that the condition reads. */
  public Set<String> listColumns() {
    return queryService.runInSandbox(createRequest("ERASE"), condition::parseColumns);
  }

  /** Those of the folded {@code names} that {@code schema} has. */
  public static Set<String> findColumns(Schema schema, Set<String> names) {
    return schema.columns().stream()
        .map(column -> QualifiedName.foldCase(column.name()))
        .filter(names::contains)
        .collect(Collectors.toCollection(TreeSet::new));
  }

  public long countRows(QualifiedName table) {
    return countRows(QueryService.quoteName(table));
  }

  private long countRows(String relation) {
    return runStatement(
        "SELECT count(*) FROM " + relation,
        cursor -> {
          long count =
              ((Number) cursor.nextBatch().orElseThrow().vectors().getVector(0).getObject(0))
                  .longValue();
          // A cursor that is closed before its end counts as failed.
          cursor.nextBatch();
          return count;
        });
  }

  public long deleteRows(QualifiedName table) {
    return runStatement(
        "DELETE FROM " + QueryService.quoteName(table),
        cursor -> cursor.getWriteResult().orElseThrow().deletedRows());
  }

  /**
   * The snapshots outside the history of the main branch that have matching rows, or that cannot be
   * checked. A delete does not reach them, and leaves no trace if the main branch has no such row.
   */
  public List<Long> findMatchesOutsideMain(QualifiedName table, TableMetadata metadata) {
    Set<Long> mainIds =
        metadata.currentSnapshot() == null
            ? Set.of()
            : Set.copyOf(SnapshotUtil.ancestorIds(metadata.currentSnapshot(), metadata::snapshot));
    List<Long> otherIds =
        metadata.snapshots().reversed().stream()
            .map(Snapshot::snapshotId)
            .filter(id -> !mainIds.contains(id))
            .toList();
    return IntStream.range(0, otherIds.size())
        .filter(
            index -> index >= MAX_CHECKED_SNAPSHOTS || mayHaveMatches(table, otherIds.get(index)))
        .mapToObj(otherIds::get)
        .toList();
  }

  private boolean mayHaveMatches(QualifiedName table, long snapshotId) {
    try {
      return countRows(QueryService.quoteName(table) + " VERSION AS OF " + snapshotId) > 0;
    } catch (TarnException _) {
      return true;
    }
  }

  private QueryRequest createRequest(String sql) {
    return new QueryRequest(session, sql, List.of()).withoutAuditText();
  }

  /**
   * Throws {@link TarnException} for a definite failure, and Iceberg's exceptions for one after
   * which to try again.
   */
  private long runStatement(String start, ToLongFunction<Cursor> result) {
    try (Cursor cursor = queryService.openCursor(createRequest(start + condition.formatWhere()))) {
      return result.applyAsLong(cursor);
    } catch (CommitStateUnknownException _) {
      throw new ServiceUnavailableException(
          "The outcome of a delete is unknown, so it will run again.");
    } catch (ServiceUnavailableException | UncheckedIOException | QueryCancelledException e) {
      throw new ServiceUnavailableException(
          "%s", describeFailure(e, "The storage or the engine is unavailable."));
    } catch (RuntimeException e) {
      if (e instanceof CommitFailedException || e instanceof ValidationException) {
        throw new CommitFailedException("Other writers kept changing the matching rows.");
      }
      // The engine's errors quote the statement, and the rows of other people.
      boolean isEngineError =
          e instanceof EngineException || e.getCause() instanceof EngineException;
      String fallback =
          "The condition cannot be evaluated on it. Check the types of its columns and values with tarn sql.";
      throw new TarnException(
          INVALID_INPUT, "%s", isEngineError ? fallback : describeFailure(e, fallback));
    }
  }

  private String describeFailure(RuntimeException failure, String fallback) {
    String message = failure.getMessage();
    return message == null || condition.isQuotedBy(message)
        ? fallback
        : JobQueue.sanitizeReport(message);
  }
}
