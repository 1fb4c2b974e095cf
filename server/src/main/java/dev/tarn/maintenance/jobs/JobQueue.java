package dev.tarn.maintenance.jobs;

import static java.util.stream.Collectors.joining;

import dev.tarn.access.AccessControl;
import dev.tarn.access.ObjectResolver;
import dev.tarn.access.Operation;
import dev.tarn.database.ChangeLog;
import dev.tarn.database.ConcurrentUpdateException;
import dev.tarn.database.IdGenerator;
import dev.tarn.database.RequestContext;
import dev.tarn.database.Transaction;
import dev.tarn.identity.Caller;
import dev.tarn.maintenance.jobs.Job.State;
import dev.tarn.model.CatalogObject;
import dev.tarn.model.QualifiedName;
import dev.tarn.objects.CatalogObjectStore;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.exceptions.ServiceUnavailableException;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** The durable queue of jobs. Any node can lease one, and take it over when the lease runs out. */
public final class JobQueue {
  static final Duration LEASE = Duration.ofSeconds(15);

  private static final Duration POLICY_JOBS_KEPT = Duration.ofDays(7);
  private static final int MOST_LISTED = 10_000;
  private static final Pattern PARTITION_FOLDER = Pattern.compile("/[^/=\\s]+=[^/]*(?=/)");

  /** A table has one job at a time, and a paused node's does not count. */
  private static final String IS_FREE =
      " AND NOT EXISTS (SELECT 1 FROM job_tables own CROSS JOIN job_tables shared CROSS JOIN jobs other"
          + " WHERE own.job_id = jobs.id AND shared.object_id = own.object_id AND shared.result IS NULL AND other.state = 'RUNNING'"
          + " AND other.id <> jobs.id AND other.due_at > ? AND other.id = shared.job_id)";

  private static final String UPDATE_LEASED =
      "UPDATE jobs SET state = ?, due_at = ?, report = ? WHERE id = ? AND attempts = ? AND state = 'RUNNING'";

  private final ChangeLog log;
  private final CatalogObjectStore objectStore;
  private final AccessControl accessControl;
  private final ObjectResolver objectResolver;

  public JobQueue(
      ChangeLog log,
      CatalogObjectStore objectStore,
      AccessControl accessControl,
      ObjectResolver objectResolver) {
    this.log = log;
    this.objectStore = objectStore;
    this.accessControl = accessControl;
    this.objectResolver = objectResolver;
  }

  /** Adds a job that covers one table. */
  public void enqueueJob(
      Transaction transaction, long id, String kind, long tableId, String table, String request) {
    enqueueJob(transaction, id, kind, tableId, table, request, List.of(tableId));
  }

  /**
   * Adds a job that covers {@code tableIds}, all at or beneath {@code objectId}. It starts when no
   * other job runs on any of them.
   */
  public void enqueueJob(
      Transaction transaction,
      long id,
      String kind,
      long objectId,
      String object,
      String request,
      List<Long> tableIds) {
    long now = System.currentTimeMillis();
    transaction
        .sql()
        .execute(
            "INSERT INTO jobs VALUES (?, ?, ?, ?, ?, 'WAITING', 0, ?, ?, '')",
            id,
            kind,
            objectId,
            object,
            request,
            now,
            now);
    tableIds.forEach(tableId ->
        transaction.sql().execute("INSERT INTO job_tables VALUES (?, ?, NULL)", id, tableId));
  }

  public List<Long> listTableIds(Job job) {
    String query = "SELECT object_id FROM job_tables WHERE job_id = ? ORDER BY object_id";
    return log.read(sql -> sql.select(query, job.id()).mapTo(long.class).list());
  }

  /** The results of a job that has ended, by table name. */
  public Map<String, JobResult> getResults(Job job) {
    String query =
        "SELECT object_id, result FROM job_tables WHERE job_id = ? AND result IS NOT NULL";
    Map<String, JobResult> results = new TreeMap<>();
    log.read(sql ->
            sql.select(query, job.id())
                .map((row, _) -> Map.entry(row.getLong(1), row.getString(2)))
                .list())
        .forEach(row ->
            results.put(
                getTableName(job, row.getKey()),
                JobJsonCodec.read(row.getValue(), JobResult.class)));
    return results;
  }

  /**
   * A table that has left the job's object can be in a namespace that is hidden from the reader.
   */
  private String getTableName(Job job, long tableId) {
    return tableId == job.objectId()
        ? job.object()
        : objectStore
            .findById(tableId)
            .filter(table -> table.lineage().contains(job.objectId()))
            .map(table -> objectStore.getQualifiedName(table).toString())
            .orElse("table " + tableId);
  }

  /**
   * Ends a leased job with its reports by table id, unless the lease has passed to another holder.
   */
  public void finishJob(Job leased, Map<Long, JobReport> reports) {
    State state =
        reports.values().stream().allMatch(report -> report.toResult().complete())
            ? State.DONE
            : State.FAILED;
    String text =
        reports.entrySet().stream()
            .map(entry ->
                (entry.getKey() == leased.objectId()
                        ? ""
                        : getTableName(leased, entry.getKey()) + ":\n")
                    + entry.getValue().formatText())
            .collect(joining("\n"));
    log.write(
        RequestContext.SYSTEM,
        transaction -> {
          if (transaction
                  .sql()
                  .execute(
                      UPDATE_LEASED,
                      state.name(),
                      System.currentTimeMillis(),
                      sanitizeReport(text),
                      leased.id(),
                      leased.attempts())
              == 1) {
            reports.forEach((tableId, report) ->
                transaction
                    .sql()
                    .execute(
                        "UPDATE job_tables SET result = ? WHERE job_id = ? AND object_id = ?",
                        JobJsonCodec.write(report.toResult()),
                        leased.id(),
                        tableId));
          }
        });
  }

  /** Sees to it that a policy's job starts by the given time. One at most waits for each table. */
  public void schedulePolicyJob(Transaction transaction, long tableId, String table, long at) {
    String waiting = " WHERE object_id = ? AND state = 'WAITING' AND kind = '" + Job.POLICY + "'";
    Handle sql = transaction.sql();
    String sooner = "UPDATE jobs SET due_at = CASE WHEN due_at < ? THEN due_at ELSE ? END";
    if (sql.execute(sooner + waiting, at, at, tableId) == 0) {
      enqueueJob(transaction, IdGenerator.generateId(), Job.POLICY, tableId, table, "");
      sql.execute("UPDATE jobs SET due_at = ?" + waiting, at, tableId);
    }
  }

  /** Leases a job that is due, or whose holder has gone quiet. Policies come after people. */
  public Optional<Job> leaseNextJob(Predicate<Job> isRunnable) {
    return findDueJob(" AND kind <> '" + Job.POLICY + "'", isRunnable)
        .or(() -> findDueJob("", isRunnable))
        .flatMap(job -> {
          Job leased =
              new Job(
                  job.id(),
                  job.kind(),
                  job.objectId(),
                  job.object(),
                  job.request(),
                  State.RUNNING,
                  job.attempts() + 1,
                  job.createdAt(),
                  Instant.now().plus(LEASE),
                  job.report());
          boolean won =
              executeUpdate(
                  "UPDATE jobs SET state = 'RUNNING', attempts = attempts + 1, due_at = ?"
                      + " WHERE id = ? AND attempts = ? AND due_at = ?"
                      + IS_FREE,
                  leased.dueAt().toEpochMilli(),
                  job.id(),
                  job.attempts(),
                  job.dueAt().toEpochMilli(),
                  System.currentTimeMillis());
          return won ? Optional.of(leased) : Optional.empty();
        });
  }

  private Optional<Job> findDueJob(String kind, Predicate<Job> isRunnable) {
    String query =
        "SELECT * FROM jobs WHERE state IN ('WAITING', 'RUNNING') AND due_at <= ?"
            + kind
            + IS_FREE
            + " ORDER BY due_at LIMIT 1 OFFSET ?";
    long now = System.currentTimeMillis();
    for (int offset = 0; ; offset++) {
      int skipped = offset;
      Optional<Job> job =
          log.read(sql -> selectJobs(sql, query, now, now, skipped)).stream().findFirst();
      if (job.isEmpty() || isRunnable.test(job.get())) {
        return job;
      }
    }
  }

  /** Replaces the request of a leased job, or throws if the lease has passed to another holder. */
  public void updateRequest(Job leased, String request) {
    if (!executeUpdate(
        "UPDATE jobs SET request = ? WHERE id = ? AND attempts = ? AND state = 'RUNNING'",
        request,
        leased.id(),
        leased.attempts())) {
      throw new ServiceUnavailableException("The job was interrupted, and will go on.");
    }
  }

  /**
   * Returns the job unless it has ended. If it is overdue, it becomes due now, which shows that a
   * node still wants it.
   */
  public Optional<Job> refreshUnfinishedJob(long id) {
    String unfinished = " WHERE id = ? AND state IN ('WAITING', 'RUNNING')";
    long now = System.currentTimeMillis();
    executeUpdate("UPDATE jobs SET due_at = ?" + unfinished + " AND due_at < ?", now, id, now);
    return log.read(sql -> selectJobs(sql, "SELECT * FROM jobs" + unfinished, id)).stream()
        .findFirst();
  }

  /** A path in an error can hold a partition's value, which no erasure would find here. */
  public static String sanitizeReport(String report) {
    return PARTITION_FOLDER.matcher(report.replace('\0', ' ')).replaceAll("/...");
  }

  /** Updates a leased job, and says whether the lease was still this holder's. */
  public boolean updateJob(Job leased, State state, Duration fromNow, String report) {
    return executeUpdate(
        UPDATE_LEASED,
        state.name(),
        System.currentTimeMillis() + fromNow.toMillis(),
        sanitizeReport(report),
        leased.id(),
        leased.attempts());
  }

  private boolean executeUpdate(String statement, Object... values) {
    try {
      log.write(
          RequestContext.SYSTEM,
          transaction -> {
            if (transaction.sql().execute(statement, values) != 1) {
              throw new ConcurrentUpdateException();
            }
          });
      return true;
    } catch (ConcurrentUpdateException _) {
      return false;
    }
  }

  /** The newest jobs that the caller may see: on one table, or at or beneath an object, or all. */
  public List<Job> listJobs(Caller caller, @Nullable QualifiedName name, int limit) {
    CatalogObject within =
        name == null ? null : objectResolver.authorizeAnyObject(caller, name, Operation.SEE);
    boolean one = within != null && !within.kind().isContainer();
    String query =
        "SELECT * FROM jobs"
            + (within != null && one ? " WHERE object_id = " + within.getId() : "")
            + " ORDER BY id DESC LIMIT ?";
    boolean unfiltered = one || (within == null && caller.isAdministrator());
    int rows = unfiltered ? Math.min(limit, MOST_LISTED) : MOST_LISTED;
    return log.read(sql -> selectJobs(sql, query, rows)).stream()
        .filter(job -> isVisible(caller, job))
        .filter(job ->
            within == null
                || objectStore
                    .findById(job.objectId())
                    .filter(table -> table.lineage().contains(within.getId()))
                    .isPresent())
        .limit(limit)
        .map(this::withCurrentName)
        .toList();
  }

  /** While it runs, its report says how far it is. */
  public Job getJob(Caller caller, long id) {
    return log.read(sql -> selectJobs(sql, "SELECT * FROM jobs WHERE id = ?", id)).stream()
        .filter(job -> isVisible(caller, job))
        .findFirst()
        .map(this::withCurrentName)
        .orElseThrow(() -> new NotFoundException("There is no job %d.", id));
  }

  /** The stored name of a table that has moved can be in a namespace hidden from the caller. */
  private Job withCurrentName(Job job) {
    String name =
        objectStore
            .findById(job.objectId())
            .map(table -> objectStore.getQualifiedName(table).toString())
            .orElse(job.object());
    return new Job(
        job.id(),
        job.kind(),
        job.objectId(),
        name,
        job.request(),
        job.state(),
        job.attempts(),
        job.createdAt(),
        job.dueAt(),
        job.report());
  }

  /** A purge outlives its table, and its request is the id of the principal that started it. */
  private boolean isVisible(Caller caller, Job job) {
    return caller.isAdministrator()
        || (job.kind().equals(Job.PURGE) && job.request().equals(Long.toString(caller.id())))
        || objectStore
            .findById(job.objectId())
            .filter(table -> accessControl.isAllowed(caller, table, Operation.READ_METADATA))
            .isPresent();
  }

  public void deleteOldJobs(long before) {
    String delete =
        "DELETE FROM jobs WHERE state IN ('DONE', 'FAILED') AND (due_at < ? OR (kind = ? AND due_at < ?))";
    long routine = System.currentTimeMillis() - POLICY_JOBS_KEPT.toMillis();
    log.write(
        RequestContext.SYSTEM,
        transaction -> transaction.sql().execute(delete, before, Job.POLICY, routine));
  }

  private static List<Job> selectJobs(Handle sql, String query, Object... values) {
    return sql.select(query, values)
        .map((row, _) ->
            new Job(
                row.getLong("id"),
                row.getString("kind"),
                row.getLong("object_id"),
                row.getString("object"),
                row.getString("request"),
                State.valueOf(row.getString("state")),
                row.getInt("attempts"),
                Instant.ofEpochMilli(row.getLong("created_at")),
                Instant.ofEpochMilli(row.getLong("due_at")),
                row.getString("report")))
        .list();
  }
}
