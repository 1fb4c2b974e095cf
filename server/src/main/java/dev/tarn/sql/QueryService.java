package dev.tarn.sql;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static java.util.stream.Collectors.joining;

import dev.tarn.access.AccessControl;
import dev.tarn.database.Event;
import dev.tarn.engine.BatchReader;
import dev.tarn.engine.DuckSql;
import dev.tarn.engine.Sandbox;
import dev.tarn.engine.WorkerPool;
import dev.tarn.identity.Caller;
import dev.tarn.model.QualifiedName;
import dev.tarn.sql.parser.SqlTokens;
import dev.tarn.sql.result.ResultColumn;
import dev.tarn.sql.write.ObjectName;
import dev.tarn.sql.write.PendingWrites;
import dev.tarn.sql.write.RowLoad;
import dev.tarn.sql.write.WritePlanner;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs users' SQL: what the API, the console and the protocols of PostgreSQL and BigQuery all call.
 */
public final class QueryService {
  private final StatementBinder.Services services;
  private final WorkerPool workerPool;
  private final QueryAuditor auditor;
  private final RunningQueries runningQueries;
  private final WriteRunner writeRunner;

  public QueryService(
      StatementBinder.Services services,
      WritePlanner writePlanner,
      WorkerPool workerPool,
      QueryAuditor auditor,
      RunningQueries runningQueries) {
    this.services = services;
    this.workerPool = workerPool;
    this.auditor = auditor;
    this.runningQueries = runningQueries;
    this.writeRunner = new WriteRunner(services, writePlanner, runningQueries, auditor);
  }

  /** A table's name as it is written in SQL, whatever characters it has. */
  public static String quoteName(QualifiedName name) {
    return name.parts().stream().map(DuckSql::quoteIdentifier).collect(joining("."));
  }

  /**
   * The name of the catalog that {@code requested} means for the caller. Null means the default
   * one.
   */
  public String resolveCatalog(Caller caller, @Nullable String requested) {
    return services.resolveCatalog(caller, requested);
  }

  /**
   * The session after a USE, SET or RESET, or empty for any other statement. RESET returns to
   * {@code initial}.
   */
  public Optional<Session> applyCommand(Session session, Session initial, SqlTokens tokens) {
    if (!tokens.matches(0, "use")) {
      return SessionSettings.applyStatement(session, initial, tokens);
    }
    List<String> parts = tokens.parseName(1, tokens.size());
    if (parts.isEmpty()) {
      throw tokens.createError(
          INVALID_INPUT, 0, "USE", "needs the name of a catalog or a namespace.");
    }
    Caller caller = runningQueries.refreshCaller(session.caller());
    QualifiedName name =
        services
            .createResolver(caller, null)
            .createNames(services.createDefaults(caller, session))
            .resolveContainer(parts);
    return Optional.of(
        session.withNames(
            name.getCatalog(),
            List.of(
                name.parts().size() == 1
                    ? List.of(AccessControl.DEFAULT_NAMESPACE)
                    : List.of(name.toNamespace().levels()))));
  }

  /** The columns of the statement's result, without running it. */
  public List<ResultColumn> describeColumns(QueryRequest request) {
    return writeRunner
        .parseWrite(request)
        .map(write -> writeRunner.inspectWrite(request, write, _ -> WriteCursor.listColumns(write)))
        .orElseGet(() -> inspectQuery(request, StatementBinder.Binding::describeColumns));
  }

  /**
   * DuckDB's types for the parameters with these {@code numbers}. The request has a null text for
   * each of them.
   */
  public List<String> inferParameterTypes(QueryRequest request, List<Integer> numbers) {
    return writeRunner
        .parseWrite(request)
        .map(write ->
            writeRunner.inspectWrite(request, write, plan -> plan.inferParameterTypes(numbers)))
        .orElseGet(() ->
            inspectQuery(request, binding -> binding.statement().inferParameterTypes(numbers)));
  }

  private <T> T inspectQuery(
      QueryRequest request, Function<StatementBinder.Binding, T> inspection) {
    try (RunningQuery query = runningQueries.createQuery(request, false)) {
      return bindStatement(query, false, inspection);
    }
  }

  /**
   * Parses, binds and starts a query on this thread. A statement that writes runs to its end, and
   * commits unless the request has a transaction.
   *
   * @throws CommitStateUnknownException if a write may have been committed. After any other failure
   *     it was not
   */
  public Cursor openCursor(QueryRequest request) {
    return writeRunner
        .parseWrite(request)
        .map(write -> writeRunner.runStatement(request, write))
        .orElseGet(() -> startQuery(request));
  }

  private Cursor startQuery(QueryRequest request) {
    RunningQuery query = runningQueries.createQuery(request, true);
    try {
      query.acquireSandbox();
      Map.Entry<StatementBinder.Binding, List<ResultColumn>> described =
          bindStatement(query, true, binding -> Map.entry(binding, binding.describeColumns()));
      StatementExecution execution =
          new StatementExecution(
              described.getKey().statement(),
              described.getKey().translation(),
              described.getValue());
      BatchReader reader =
          query.runChecked(
              described.getKey().translation().isExplain()
                  ? execution::startExplanation
                  : execution::startQuery);
      return new QueryCursor(
          execution, query, new ResultStream(query, reader, runningQueries, workerPool));
    } catch (RuntimeException | Error e) {
      query.close();
      throw e;
    }
  }

  /** Whether {@code sql} starts like a statement that changes a table, a view or a namespace. */
  public boolean isWrite(Session session, String sql) {
    return WritePlanner.isWrite(sql, session.dialect());
  }

  /**
   * The full name of the table or view that {@code parts} mean in the session, or that a new one
   * would get.
   */
  public QualifiedName resolveRelationName(Session session, List<String> parts) {
    Caller caller = runningQueries.refreshCaller(session.caller());
    return services
        .createResolver(caller, null)
        .resolveTargetName(ObjectName.of(parts), services.createDefaults(caller, session));
  }

  public WriteTransaction beginTransaction() {
    return writeRunner.beginTransaction();
  }

  /**
   * Writes {@code load} like an INSERT. The text of {@code request} is only its label in the audit
   * trail.
   */
  public WriteResult writeRows(QueryRequest request, RowLoad load) {
    try (Cursor cursor = writeRunner.runLoad(request, load)) {
      return cursor.getWriteResult().orElseThrow();
    }
  }

  /** Runs {@code work} in a query slot, with a sandbox that is given no table. */
  public <T> T runInSandbox(QueryRequest request, Function<Sandbox, T> work) {
    try (RunningQuery query = runningQueries.createQuery(request, true)) {
      StatementBinder binder =
          new StatementBinder(
              services, query, runningQueries.refreshCaller(request.session.caller()), null);
      T result = work.apply(binder.prepareSandbox());
      query.state = QuerySummary.State.DONE;
      return result;
    }
  }

  public List<QuerySummary> listQueries(Caller caller, int limit) {
    return runningQueries.listQueries(caller, limit);
  }

  /**
   * Returns whether the query was running on this node, and the caller's own unless it is an
   * administrator.
   */
  public boolean cancelQuery(Caller caller, String id) {
    Optional<QuerySummary> cancelled = runningQueries.cancelQuery(caller, id);
    cancelled.ifPresent(query -> auditor.recordCancellation(caller, query));
    return cancelled.isPresent();
  }

  /**
   * Binds and authorizes the query, and applies {@code check}. A failure is audited, and so is a
   * query that {@code willRun}.
   */
  private <T> T bindStatement(
      RunningQuery query, boolean willRun, Function<StatementBinder.Binding, T> check) {
    QueryRequest request = query.request;
    PendingWrites pending = request.transaction == null ? null : request.transaction.pending;
    StatementBinder binder =
        new StatementBinder(
            services, query, runningQueries.refreshCaller(request.session.caller()), pending);
    // In a text that does not bind, a value can stand where a name should, so none of it is kept.
    String audited = null;
    try {
      StatementBinder.Binding binding = binder.bindQuery(request);
      if (pending != null && !binding.statement().listLeaves().isEmpty()) {
        pending.checkOpen();
      }
      T result = check.apply(binding);
      audited = QueryAuditor.publishText(query, binding.translation()::redactLiterals);
      return result;
    } finally {
      if (willRun || audited == null) {
        auditor.recordStatement(
            binder.caller,
            binder.listRelations(),
            audited == null ? Event.FAILED : Event.OK,
            audited);
      }
    }
  }
}
