package dev.tarn.sql.stored;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.tarn.database.ChangeLog;
import dev.tarn.database.RequestContext;
import dev.tarn.sql.WriteResult;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jdbi.v3.core.Handle;

/** The SQL of stored jobs. */
final class StoredJobStore {
  /** What each job's blobs count at least, so that the quota also limits the number of jobs. */
  static final long MIN_STORED_BYTES = 64 << 10;

  private static final String IS_ACTIVE = "state IN ('RUNNING', 'CANCELLING')";

  private final ChangeLog log;
  private final String node;

  StoredJobStore(ChangeLog log, String node) {
    this.log = log;
    this.node = node;
  }

  /**
   * Returns false if the principal has a job of that name. It replaces one that is still uploading.
   */
  boolean insertJob(StoredJob job, long expiresAt, List<Long> tableIds) {
    return write(sql -> {
      // The renamed upload expires at once, and its blobs are deleted with it.
      sql.execute(
          "UPDATE stored_jobs SET name = ' ' || id, expires_at = 0 WHERE principal_id = ? AND name = ? AND state = 'UPLOADING'",
          job.principalId(),
          job.name());
      int count =
          sql.execute(
              "INSERT INTO stored_jobs (id, principal_id, name, kind, state, node, created_at, expires_at, stored_bytes) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
              job.id(),
              job.principalId(),
              job.name(),
              job.kind().name(),
              job.state().name(),
              node,
              job.createdAt(),
              expiresAt,
              MIN_STORED_BYTES);
      if (count == 1) {
        insertTables(sql, job.id(), tableIds);
      }
      return count == 1;
    });
  }

  private static void insertTables(Handle sql, long jobId, List<Long> tableIds) {
    tableIds.forEach(tableId ->
        sql.execute(
            "INSERT INTO stored_job_tables VALUES (?, ?) ON CONFLICT DO NOTHING", jobId, tableId));
  }

  Optional<StoredJob> findByName(long principalId, String name) {
    return selectJobs("principal_id = ? AND name = ? AND state <> 'UPLOADING'", principalId, name)
        .stream()
        .findFirst();
  }

  Optional<StoredJob> findById(long principalId, long id) {
    return selectJobs("principal_id = ? AND id = ? AND expires_at > 0", principalId, id).stream()
        .findFirst();
  }

  /** The newest first. */
  List<StoredJob> listJobs(long principalId, JobFilter filter) {
    String states =
        filter.states().stream().map(state -> ", '" + state.name() + "'").collect(joining());
    return selectJobs(
        "principal_id = ? AND id < ? AND created_at BETWEEN ? AND ? AND state IN (''"
            + states
            + ") ORDER BY id DESC LIMIT ?",
        principalId,
        filter.beforeId(),
        filter.minCreatedAt(),
        filter.maxCreatedAt(),
        filter.limit());
  }

  List<Long> listTableIds(long jobId) {
    return selectIds("SELECT object_id FROM stored_job_tables WHERE job_id = ?", jobId);
  }

  /** Returns false if the upload has started to load, has expired, or was replaced. */
  boolean recordUpload(long id, long uploadedBytes, long expiresAt) {
    return update(
            "UPDATE stored_jobs SET uploaded_bytes = ?, stored_bytes = ?, expires_at = ? WHERE id = ? AND state = 'UPLOADING' AND expires_at > 0",
            uploadedBytes,
            MIN_STORED_BYTES + uploadedBytes,
            expiresAt,
            id)
        == 1;
  }

  /** Returns true for only one of several requests that complete an upload. */
  boolean claimUpload(long id, long leaseEnd) {
    return update(
            "UPDATE stored_jobs SET state = 'RUNNING', node = ?, expires_at = ? WHERE id = ? AND state = 'UPLOADING' AND expires_at > 0",
            node,
            leaseEnd,
            id)
        == 1;
  }

  /** The bytes that cannot be evicted, of one principal and of all. */
  Map.Entry<Long, Long> sumUnfinishedBytes(long principalId) {
    return log.readWithoutBarrier(sql ->
        sql.select(
                "SELECT coalesce(sum(CASE WHEN principal_id = ? THEN stored_bytes END), 0), coalesce(sum(stored_bytes), 0) FROM stored_jobs WHERE stored_bytes > 0 AND state <> 'DONE'",
                principalId)
            .map((row, _) -> Map.entry(row.getLong(1), row.getLong(2)))
            .one());
  }

  void requestCancellation(long id) {
    update("UPDATE stored_jobs SET state = 'CANCELLING' WHERE id = ? AND state = 'RUNNING'", id);
  }

  /** Those of {@code ids} that were cancelled, or that another node has declared lost. */
  List<Long> listStopped(Collection<Long> ids) {
    return selectIds(
        "SELECT id FROM stored_jobs WHERE state <> 'RUNNING' AND id IN (" + formatIds(ids) + ")");
  }

  void renewLeases(Collection<Long> ids, long leaseEnd) {
    update(
        "UPDATE stored_jobs SET expires_at = ? WHERE "
            + IS_ACTIVE
            + " AND id IN ("
            + formatIds(ids)
            + ")",
        leaseEnd);
  }

  /** Returns false if the job was done already. */
  boolean finishJob(
      StoredJob job, StoredJob.Outcome outcome, long resultBytes, List<Long> tableIds) {
    WriteResult written = requireNonNullElse(outcome.writeResult(), new WriteResult("", 0, 0, 0));
    long now = System.currentTimeMillis();
    return write(sql -> {
      int count =
          sql.execute(
              "UPDATE stored_jobs SET state = 'DONE', ended_at = ?, expires_at = ?, stored_bytes = ?, failure = nullif(?, ''), row_count = ?, command = nullif(?, ''), inserted_rows = ?, updated_rows = ?, deleted_rows = ? WHERE id = ? AND "
                  + IS_ACTIVE,
              now,
              now + JobLimits.RESULT_RETENTION.toMillis(),
              MIN_STORED_BYTES + resultBytes,
              outcome.failure() == null ? "" : outcome.failure().name(),
              outcome.rowCount(),
              written.command(),
              written.insertedRows(),
              written.updatedRows(),
              written.deletedRows(),
              job.id());
      if (count == 1) {
        insertTables(sql, job.id(), tableIds);
      }
      return count == 1;
    });
  }

  List<StoredJob> listActiveOnThisNode() {
    return selectJobs("stored_bytes > 0 AND node = ? AND " + IS_ACTIVE, node);
  }

  List<StoredJob> listExpired(long now, int limit) {
    return selectJobs("expires_at < ? ORDER BY expires_at LIMIT ?", now, limit);
  }

  /**
   * The jobs whose blobs can hold values of a table: those that name it, and any statement that
   * failed or wrote.
   */
  List<StoredJob> listErasable(long tableId) {
    return selectJobs(
        "stored_bytes > 0 AND NOT "
            + IS_ACTIVE
            + " AND (failure IS NOT NULL OR kind = 'WRITE' OR EXISTS (SELECT 1 FROM stored_job_tables WHERE job_id = id AND object_id = ?))",
        tableId);
  }

  Map<Long, Long> sumBytesByPrincipal() {
    return log.readWithoutBarrier(sql ->
        sql.select(
                "SELECT principal_id, sum(stored_bytes) FROM stored_jobs WHERE stored_bytes > 0 GROUP BY principal_id")
            .map((row, _) -> Map.entry(row.getLong(1), row.getLong(2)))
            .collectToMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  /** The ids and sizes of a principal's finished jobs that have blobs, the oldest first. */
  List<Map.Entry<Long, Long>> listEvictable(long principalId, int limit) {
    return log.readWithoutBarrier(sql ->
        sql.select(
                "SELECT id, stored_bytes FROM stored_jobs WHERE principal_id = ? AND stored_bytes > 0 AND state = 'DONE' ORDER BY id LIMIT ?",
                principalId,
                limit)
            .map((row, _) -> Map.entry(row.getLong(1), row.getLong(2)))
            .list());
  }

  /**
   * Records that the blobs of finished jobs are deleted. The row of a write stays longer, so that
   * it cannot run twice.
   */
  void clearContent(Collection<Long> ids) {
    update(
        "UPDATE stored_jobs SET stored_bytes = 0, expires_at = CASE WHEN kind = 'READ' THEN expires_at ELSE ended_at + ? END WHERE state = 'DONE' AND id IN ("
            + formatIds(ids)
            + ")",
        JobLimits.WRITE_RETENTION.toMillis());
  }

  void deleteJobs(Collection<Long> ids) {
    update(
        "DELETE FROM stored_jobs WHERE NOT " + IS_ACTIVE + " AND id IN (" + formatIds(ids) + ")");
  }

  private static String formatIds(Collection<Long> ids) {
    return ids.stream().map(id -> ", " + id).collect(joining("", "0", ""));
  }

  private List<Long> selectIds(String query, Object... values) {
    return log.readWithoutBarrier(sql -> sql.select(query, values).mapTo(long.class).list());
  }

  private List<StoredJob> selectJobs(String condition, Object... values) {
    return log.readWithoutBarrier(sql ->
        sql.select("SELECT * FROM stored_jobs WHERE " + condition, values)
            .map((row, _) -> readJob(row))
            .list());
  }

  private static StoredJob readJob(ResultSet row) throws SQLException {
    String failure = row.getString("failure");
    String command = row.getString("command");
    return new StoredJob(
        row.getLong("id"),
        row.getLong("principal_id"),
        row.getString("name"),
        StoredJob.Kind.valueOf(row.getString("kind")),
        StoredJob.State.valueOf(row.getString("state")),
        row.getLong("created_at"),
        row.getLong("ended_at"),
        row.getLong("stored_bytes") > 0,
        row.getLong("uploaded_bytes"),
        new StoredJob.Outcome(
            failure == null ? null : JobFailure.valueOf(failure),
            row.getLong("row_count"),
            command == null
                ? null
                : new WriteResult(
                    command,
                    row.getLong("inserted_rows"),
                    row.getLong("updated_rows"),
                    row.getLong("deleted_rows"))));
  }

  private int update(String statement, Object... values) {
    return write(sql -> sql.execute(statement, values));
  }

  private <T> T write(Function<Handle, T> work) {
    AtomicReference<T> result = new AtomicReference<>();
    log.write(RequestContext.SYSTEM, transaction -> result.set(work.apply(transaction.sql())));
    return requireNonNull(result.get());
  }
}
