package dev.tarn.maintenance;

import com.google.common.util.concurrent.MoreExecutors;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.tarn.database.ChangeLog;
import dev.tarn.maintenance.cleanup.PurgeJob;
import dev.tarn.maintenance.jobs.Job;
import dev.tarn.maintenance.jobs.Job.State;
import dev.tarn.maintenance.jobs.JobHandler;
import dev.tarn.maintenance.jobs.JobLease;
import dev.tarn.maintenance.jobs.JobQueue;
import dev.tarn.maintenance.jobs.JobReport;
import dev.tarn.maintenance.recovery.RecoveryService;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.apache.iceberg.exceptions.ServiceUnavailableException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs leased jobs, a few at a time. A job that meets an outage is tried again later. */
public final class JobRunner implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(JobRunner.class);
  private static final int CONCURRENCY = 2;

  /** Stops the work on a table. Its message is the report. */
  static final class UnfinishedException extends RuntimeException {
    UnfinishedException(String report) {
      super(report);
    }
  }

  private final ChangeLog log;
  private final JobQueue jobQueue;
  private final RecoveryService recoveryService;
  private final ConditionalErasureJob conditionalErasure;
  private final Map<String, JobHandler> handlers;
  private final Set<JobLease> running = ConcurrentHashMap.newKeySet();
  private final Semaphore slots = new Semaphore(CONCURRENCY);
  private final ExecutorService threads =
      Executors.newCachedThreadPool(
          new ThreadFactoryBuilder().setNameFormat("tarn-job-%d").setDaemon(true).build());

  public JobRunner(
      ChangeLog log,
      JobQueue jobQueue,
      RecoveryService recoveryService,
      PurgeJob purgeJob,
      TableJobs tables,
      ConditionalErasureJob conditionalErasure) {
    this.conditionalErasure = conditionalErasure;
    this.log = log;
    this.jobQueue = jobQueue;
    this.recoveryService = recoveryService;
    this.handlers = new HashMap<>(tables.getHandlers());
    handlers.put(Job.PURGE, purgeJob);
    handlers.put(Job.ERASE_WHERE, (lease, _, report) -> conditionalErasure.runJob(lease, report));
  }

  /** Starts working through the due jobs, if there is room for another. */
  void pollQueue() {
    if (!threads.isShutdown() && slots.availablePermits() > 0) {
      threads.execute(this::runDueJobs);
    }
  }

  /** Acquires its slot on its own thread, so that a thread that fails to start holds none. */
  private void runDueJobs() {
    if (slots.tryAcquire()) {
      try {
        for (Optional<Job> job = leaseNextJob(); job.isPresent(); job = leaseNextJob()) {
          runJob(new JobLease(jobQueue, job.get()));
        }
      } catch (RuntimeException e) {
        LOG.debug("Cannot reach the job queue", e);
      } finally {
        slots.release();
      }
    }
  }

  private Optional<Job> leaseNextJob() {
    log.awaitReadBarrier();
    return threads.isShutdown() || recoveryService.isPaused()
        ? Optional.empty()
        : jobQueue.leaseNextJob(
            job -> !job.kind().equals(Job.ERASE_WHERE) || conditionalErasure.canRunOnThisNode(job));
  }

  void renewLeases() {
    running.forEach(JobLease::renewLease);
  }

  private void runJob(JobLease lease) {
    Job job = lease.getJob();
    running.add(lease);
    try {
      JobHandler handler = handlers.get(job.kind());
      if (handler == null) {
        throw new ServiceUnavailableException(
            "This node does not know jobs of kind %s.", job.kind());
      }
      log.awaitReadBarrier();
      Map<Long, JobReport> reports = new LinkedHashMap<>();
      // An erasure by condition has one result, for its object.
      List<Long> tableIds =
          job.kind().equals(Job.ERASE_WHERE) ? List.of(job.objectId()) : jobQueue.listTableIds(job);
      tableIds.forEach(tableId -> reports.put(tableId, runOnTable(handler, lease, tableId)));
      jobQueue.finishJob(job, reports);
    } catch (ServiceUnavailableException | UncheckedIOException | CommitStateUnknownException e) {
      Duration delay = Duration.ofSeconds(1L << Math.min(job.attempts(), 12));
      jobQueue.updateJob(job, State.WAITING, delay, String.valueOf(e.getMessage()));
    } finally {
      running.remove(lease);
    }
  }

  /** A failure on one table does not stop the others. An outage is thrown, to retry the job. */
  private static JobReport runOnTable(JobHandler handler, JobLease lease, long tableId) {
    JobReport report = new JobReport();
    try {
      handler.runJob(lease, tableId, report);
    } catch (ServiceUnavailableException | UncheckedIOException | CommitStateUnknownException e) {
      throw e;
    } catch (UnfinishedException
        | ForbiddenException
        | NotAuthorizedException
        | NoSuchTableException e) {
      report.addFailure(String.valueOf(e.getMessage()));
    } catch (RuntimeException | Error e) {
      // If it were left to the expiry of its lease, a job that exhausts the heap would repeat
      // forever.
      LOG.warn("Job {} {} failed", lease.getJob().kind(), lease.getJob().id(), e);
      report.addFailure(String.valueOf(e.getMessage()));
    }
    return report;
  }

  @Override
  public void close() {
    MoreExecutors.shutdownAndAwaitTermination(threads, Duration.ofSeconds(2));
  }
}
