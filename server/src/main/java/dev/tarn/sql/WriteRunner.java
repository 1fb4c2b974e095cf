package dev.tarn.sql;

import static dev.tarn.error.ErrorCode.UNSUPPORTED;

import dev.tarn.database.AppliedChanges;
import dev.tarn.database.Event;
import dev.tarn.error.TarnException;
import dev.tarn.model.CatalogObject;
import dev.tarn.model.ObjectType;
import dev.tarn.sql.result.ResultColumn;
import dev.tarn.sql.write.PendingWrites;
import dev.tarn.sql.write.RowCounts;
import dev.tarn.sql.write.RowLoad;
import dev.tarn.sql.write.StatementContext;
import dev.tarn.sql.write.WritePlan;
import dev.tarn.sql.write.WritePlanner;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.jspecify.annotations.Nullable;

/** Runs a statement that writes, or a load: alone as one commit, or as part of a transaction. */
final class WriteRunner {
  private static final int MAX_STATEMENT_ATTEMPTS = 20;

  /** {@code maxAttempts} is how often it may run if its commits conflict with others. */
  private record Write(
      String command,
      List<ResultColumn> columns,
      Supplier<String> redactedText,
      int maxAttempts,
      BiFunction<StatementContext, PendingWrites, WritePlan> planner) {}

  private final StatementBinder.Services services;
  private final WritePlanner planner;
  private final RunningQueries runningQueries;
  private final QueryAuditor auditor;

  WriteRunner(
      StatementBinder.Services services,
      WritePlanner planner,
      RunningQueries runningQueries,
      QueryAuditor auditor) {
    this.services = services;
    this.planner = planner;
    this.runningQueries = runningQueries;
    this.auditor = auditor;
  }

  WriteTransaction beginTransaction() {
    return new WriteTransaction(planner.createPendingWrites(), runningQueries);
  }

  /** Empty if {@code request} is a query. */
  Optional<WritePlanner.ParsedWrite> parseWrite(QueryRequest request) {
    try {
      if (request.isReadOnly && WritePlanner.isWrite(request.sql, request.session.dialect())) {
        throw new TarnException(
            UNSUPPORTED,
            "Cannot run a statement that writes: SQL is read-only here. Use tarn sql, the API or a SQL client.");
      }
      return WritePlanner.parseWrite(request.sql, request.session.dialect());
    } catch (TarnException e) {
      auditor.recordStatement(request.session.caller(), List.of(), Event.FAILED, null);
      throw e;
    }
  }

  /** Checks and authorizes {@code write}, and applies {@code inspection}. It changes nothing. */
  <T> T inspectWrite(
      QueryRequest request, WritePlanner.ParsedWrite write, Function<WritePlan, T> inspection) {
    PendingWrites pending = getPendingWrites(request);
    try (RunningQuery query = runningQueries.createQuery(request, false)) {
      WriteContext context = createContext(query, pending);
      try {
        return pending.runStatement(
            () -> inspection.apply(planner.planWrite(write, context, pending)));
      } catch (RuntimeException e) {
        auditor.recordStatement(context.getCaller(), context.listObjects(), Event.FAILED, null);
        throw e;
      }
    }
  }

  Cursor runStatement(QueryRequest request, WritePlanner.ParsedWrite write) {
    return runWrite(
        request,
        new Write(
            write.getCommand(),
            WriteCursor.listColumns(write),
            write::redactLiterals,
            MAX_STATEMENT_ATTEMPTS,
            (context, pending) -> planner.planWrite(write, context, pending)));
  }

  Cursor runLoad(QueryRequest request, RowLoad load) {
    if (request.isReadOnly) {
      throw new TarnException(UNSUPPORTED, "Cannot load rows: SQL is read-only here.");
    }
    return runWrite(
        request,
        new Write(
            load.mode() == RowLoad.Mode.CREATE ? "CREATE TABLE AS" : "INSERT",
            List.of(),
            () -> request.sql,
            1,
            (context, pending) -> planner.planLoad(load, context, pending)));
  }

  private PendingWrites getPendingWrites(QueryRequest request) {
    return request.transaction == null
        ? planner.createPendingWrites()
        : request.transaction.pending;
  }

  private WriteContext createContext(RunningQuery query, PendingWrites pending) {
    return new WriteContext(
        new StatementBinder(
            services,
            query,
            runningQueries.refreshCaller(query.request.session.caller()),
            pending));
  }

  /** A failure after the commit becomes a {@link CommitStateUnknownException}, in any protocol. */
  private Cursor runWrite(QueryRequest request, Write write) {
    Cursor cursor =
        AppliedChanges.runGuarded(() -> {
          try (RunningQuery query = runningQueries.createQuery(request, true)) {
            return runAttempts(query, write);
          }
        });
    if (request.transaction == null) {
      AppliedChanges.markApplied();
    }
    return cursor;
  }

  /**
   * A statement that runs again on the newer snapshot is as if it had started after the other
   * commit.
   */
  private Cursor runAttempts(RunningQuery query, Write write) {
    PendingWrites pending = getPendingWrites(query.request);
    for (int attempt = 1; ; attempt++) {
      WriteContext context = createContext(query, pending);
      AtomicReference<@Nullable String> text = new AtomicReference<>();
      try {
        RowCounts counts =
            pending.runStatement(() ->
                query.runChecked(() -> {
                  WritePlan plan = write.planner().apply(context, pending);
                  // Only a bound query proves that no value stands where a name should.
                  text.set(
                      plan.query() == null
                          ? null
                          : QueryAuditor.publishText(query, write.redactedText()));
                  RowCounts changed = plan.execute();
                  query.checkRunning();
                  return changed;
                }));
        finishWrite(query, context, pending);
        auditor.recordStatement(
            context.getCaller(),
            context.listObjects(),
            Event.OK,
            QueryAuditor.publishText(query, write.redactedText()));
        WriteResult result =
            new WriteResult(write.command(), counts.inserted(), counts.updated(), counts.deleted());
        query.rowCount.set(result.countAffectedRows());
        query.state = QuerySummary.State.DONE;
        List<CatalogObject> relations =
            context.listObjects().stream()
                .filter(
                    object -> object.kind() == ObjectType.TABLE || object.kind() == ObjectType.VIEW)
                .toList();
        return new WriteCursor(
            write.columns(),
            result,
            relations,
            context.countFiles(),
            query.summarize().milliseconds());
      } catch (RuntimeException e) {
        if (!(e instanceof CommitFailedException)
            || query.request.transaction != null
            || attempt == write.maxAttempts()) {
          auditor.recordStatement(
              context.getCaller(), context.listObjects(), Event.FAILED, text.get());
          throw e;
        }
        PendingWrites.waitBeforeRetry(attempt);
      }
    }
  }

  private void finishWrite(RunningQuery query, WriteContext context, PendingWrites pending) {
    WriteTransaction transaction = query.request.transaction;
    if (transaction == null) {
      pending.commitWrites(() ->
          query.runChecked(() -> {
            query.checkRunning();
            return runningQueries.refreshCaller(context.getCaller());
          }));
    } else {
      transaction.caller = context.getCaller();
    }
  }
}
