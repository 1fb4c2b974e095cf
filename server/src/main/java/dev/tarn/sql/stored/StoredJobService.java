package dev.tarn.sql.stored;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;

import com.google.common.base.Preconditions;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.tarn.access.AccessControl;
import dev.tarn.access.ReadAccess;
import dev.tarn.catalog.QueryDetail;
import dev.tarn.database.BlobStore;
import dev.tarn.database.ChangeLog;
import dev.tarn.database.IdGenerator;
import dev.tarn.error.TarnException;
import dev.tarn.identity.Caller;
import dev.tarn.model.CatalogObject;
import dev.tarn.objects.CatalogObjectStore;
import dev.tarn.sql.Cursor;
import dev.tarn.sql.Parameter;
import dev.tarn.sql.QueryRequest;
import dev.tarn.sql.QueryService;
import dev.tarn.sql.Session;
import dev.tarn.sql.WriteResult;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NotFoundException;

/**
 * Starts, reports and cancels jobs, and opens their results. A job exists only for its own
 * principal.
 */
public final class StoredJobService implements AutoCloseable {
  private static final Duration POLL_PERIOD = Duration.ofMillis(100);
  private static final Pattern JOB_NAME = Pattern.compile("[\\w-]{1,1024}");

  final StoredJobStore store;
  final JobContent content;
  final StoredJobRunner runner;
  final JobLimits limits;
  private final JobCleaner cleaner;
  private final QueryService queryService;
  private final CatalogObjectStore objectStore;
  private final AccessControl accessControl;

  /** {@code node} is the same after a restart. */
  public StoredJobService(
      ChangeLog log,
      BlobStore blobStore,
      String node,
      JobLimits limits,
      QueryService queryService,
      CatalogObjectStore objectStore,
      AccessControl accessControl) {
    this.store = new StoredJobStore(log, node);
    this.content = new JobContent(blobStore);
    this.limits = limits;
    this.cleaner = new JobCleaner(store, content, limits);
    this.runner = new StoredJobRunner(store, content, cleaner);
    this.queryService = queryService;
    this.objectStore = objectStore;
    this.accessControl = accessControl;
  }

  /** Call it once, before the node takes requests. */
  public void failInterruptedJobs() {
    store.listActiveOnThisNode().forEach(cleaner::failLostJob);
  }

  /**
   * Starts a statement in the background.
   *
   * @param definition what {@link #findDefinition} returns
   * @throws DuplicateJobException if the caller has a job called {@code name}
   */
  @SuppressWarnings("FutureReturnValueIgnored") // Cancelling cannot fail.
  public StoredJob submitQuery(
      String name, byte[] definition, Session session, String sql, List<Parameter> parameters) {
    runner.checkCapacity(session.caller().id());
    QueryRequest request =
        new QueryRequest(
            name.length() <= 64 && JOB_NAME.matcher(name).matches() ? name : null,
            session,
            sql,
            parameters);
    StoredJob job =
        createJob(
            session.caller(),
            name,
            isWrite(session, sql) ? StoredJob.Kind.WRITE : StoredJob.Kind.READ,
            List.of());
    RunningJob running = new RunningJob(job);
    running.cancellation.thenRun(request::cancelQuery);
    try {
      content.writeDefinition(job.id(), definition);
    } catch (RuntimeException e) {
      runner.startJob(
          running,
          _ -> {
            throw e;
          });
      return job;
    }
    runner.startJob(
        running,
        _ ->
            runQuery(
                running, job.kind() == StoredJob.Kind.READ ? request.withoutWrites() : request));
    return job;
  }

  /** A text that cannot be classified fails when it runs, as the job's own error. */
  private boolean isWrite(Session session, String sql) {
    try {
      return queryService.isWrite(session, sql);
    } catch (TarnException _) {
      return false;
    }
  }

  StoredJob createJob(Caller caller, String name, StoredJob.Kind kind, List<Long> tableIds) {
    if (!JOB_NAME.matcher(name).matches()) {
      throw new TarnException(
          INVALID_INPUT, "A job id must have 1 to 1,024 letters, digits, hyphens or underscores.");
    }
    boolean isLoad = kind == StoredJob.Kind.LOAD;
    long now = System.currentTimeMillis();
    StoredJob job =
        new StoredJob(
            IdGenerator.generateId(),
            caller.id(),
            name,
            kind,
            isLoad ? StoredJob.State.UPLOADING : StoredJob.State.RUNNING,
            now,
            0,
            true,
            0,
            StoredJob.Outcome.NONE);
    if (!store.insertJob(
        job, now + (isLoad ? JobLimits.UPLOAD_TIMEOUT : JobLimits.LEASE).toMillis(), tableIds)) {
      throw new DuplicateJobException(name);
    }
    return job;
  }

  private StoredJob.Outcome runQuery(RunningJob running, QueryRequest request) throws IOException {
    try (Cursor cursor = queryService.openCursor(request)) {
      running.tableIds = cursor.listRelations().stream().map(CatalogObject::getId).toList();
      Optional<WriteResult> written = cursor.getWriteResult();
      if (written.isPresent()) {
        return new StoredJob.Outcome(null, 0, written.get());
      }
      ResultWriter writer = new ResultWriter(content, running.job.id(), limits.getJobBytes());
      writer.writeResult(cursor);
      running.resultBytes = writer.getByteCount();
      return new StoredJob.Outcome(null, writer.getRowCount(), null);
    } catch (RuntimeException e) {
      // The message can quote rows even if the cursor never opened.
      running.tableIds = request.listRelations().stream().map(CatalogObject::getId).toList();
      throw e;
    }
  }

  public StoredJob getJob(Caller caller, String name) {
    return Optional.of(name)
        .filter(JOB_NAME.asMatchPredicate())
        .flatMap(_ -> store.findByName(caller.id(), name))
        .orElseThrow(() -> new NotFoundException("Not found: Job %s", name));
  }

  /** The job once it is done, or as it is after {@code timeout}. */
  public StoredJob awaitJob(StoredJob job, Duration timeout) {
    long deadline = System.nanoTime() + timeout.toNanos();
    StoredJob current = job;
    while (!current.isDone() && deadline - System.nanoTime() > 0) {
      runner
          .findRunning(job.id())
          .ifPresent(running ->
              running.awaitCompletion(
                  Duration.ofNanos(deadline - System.nanoTime()).plusMillis(1)));
      current = store.findById(job.principalId(), job.id()).orElse(current);
      if (!current.isDone() && runner.findRunning(job.id()).isEmpty()) {
        Uninterruptibles.sleepUninterruptibly(POLL_PERIOD);
      }
    }
    return current;
  }

  public List<StoredJob> listJobs(Caller caller, JobFilter filter) {
    return store.listJobs(caller.id(), filter);
  }

  /** Asks the job's node to stop it. A write that is about to commit can still succeed. */
  public StoredJob cancelJob(Caller caller, String name) {
    StoredJob job = getJob(caller, name);
    if (!job.isDone()) {
      store.requestCancellation(job.id());
      runner
          .findRunning(job.id())
          .ifPresent(running -> running.cancellation.complete(JobFailure.CANCELLED));
    }
    return job;
  }

  /** Empty once the job's content was deleted. */
  public Optional<byte[]> findDefinition(StoredJob job) {
    return content.findDefinition(job.id());
  }

  /** The message of {@code failure}. It can quote rows, so it needs the same access as a result. */
  public String getFailureMessage(Caller caller, StoredJob job, JobFailure failure) {
    boolean isShown = failure == JobFailure.DENIED || findUnreadableTable(caller, job).isEmpty();
    return content
        .findDetails(job.id())
        .filter(_ -> isShown)
        .map(JobContent.Details::message)
        .orElse(failure.getDefaultMessage());
  }

  /** Opens the result of a read that succeeded, if the caller can still read each of its tables. */
  public StoredResult openResult(Caller caller, StoredJob job) {
    findUnreadableTable(caller, job)
        .ifPresent(tableId -> {
          String message =
              "Cannot read the result of job %s: %s no longer has select on one of its tables."
                  .formatted(job.name(), caller.getName());
          throw objectStore
              .findById(tableId)
              .<RuntimeException>map(
                  table -> accessControl.createDenial(caller, table, QueryDetail.ACTION, message))
              .orElseGet(() -> new ForbiddenException("%s", message));
        });
    return new StoredResult(content, job);
  }

  private Optional<Long> findUnreadableTable(Caller caller, StoredJob job) {
    Preconditions.checkArgument(
        job.principalId() == caller.id(), "Job %s belongs to another principal", job.id());
    return store.listTableIds(job.id()).stream()
        .filter(tableId ->
            objectStore
                .findById(tableId)
                .flatMap(table -> accessControl.findReadAccess(caller, table))
                .filter(access -> access.includesLevel(ReadAccess.Level.FILES))
                .isEmpty())
        .findFirst();
  }

  /**
   * Deletes the statements, results and uploads that can hold values of a table. Every node must
   * call it.
   */
  public void eraseTable(long tableId) {
    runner.stopJobsOfTable(tableId);
    cleaner.eraseTable(tableId);
  }

  /** Call it several times a second. */
  public void superviseJobs() {
    runner.superviseJobs();
  }

  /** Applies the limits on age, as of {@code now}, and on size. Call it every few seconds. */
  public void cleanJobs(Instant now) {
    cleaner.expireJobs(now.toEpochMilli());
    cleaner.enforceQuota();
  }

  @Override
  public void close() {
    runner.close();
  }
}
