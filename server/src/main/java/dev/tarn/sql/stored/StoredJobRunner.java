package dev.tarn.sql.stored;

import com.google.common.base.Ascii;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.tarn.database.AppliedChanges;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.ServiceUnavailableException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs this node's jobs, keeps their leases, and stores their outcomes. */
final class StoredJobRunner implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(StoredJobRunner.class);
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(8);
  private static final Duration RENEWAL_PERIOD = JobLimits.LEASE.dividedBy(6);

  private final StoredJobStore store;
  private final JobContent content;
  private final JobCleaner cleaner;
  private final Map<Long, RunningJob> jobs = new ConcurrentHashMap<>();
  private long renewedAt;
  private volatile boolean isClosed;

  StoredJobRunner(StoredJobStore store, JobContent content, JobCleaner cleaner) {
    this.store = store;
    this.content = content;
    this.cleaner = cleaner;
  }

  void checkCapacity(long principalId) {
    if (jobs.size() >= JobLimits.MAX_RUNNING
        || jobs.values().stream()
                .filter(running -> running.job.principalId() == principalId)
                .count()
            >= JobLimits.MAX_RUNNING_PER_PRINCIPAL) {
      throw new ServiceUnavailableException(
          "A node has at most %d unfinished jobs of one principal, and %d of all. Try again.",
          JobLimits.MAX_RUNNING_PER_PRINCIPAL, JobLimits.MAX_RUNNING);
    }
  }

  Optional<RunningJob> findRunning(long jobId) {
    return Optional.ofNullable(jobs.get(jobId));
  }

  void startJob(RunningJob running, RunningJob.Task task) {
    jobs.put(running.job.id(), running);
    Thread.ofPlatform()
        .name("tarn-stored-job")
        .daemon()
        .start(() -> {
          try {
            storeOutcome(running, runTask(running, task));
            running.erasedTableIds.forEach(cleaner::eraseTable);
          } catch (RuntimeException e) {
            LOG.warn("Cannot store the outcome of job {}: {}", running.job.id(), e.getMessage());
          } finally {
            jobs.remove(running.job.id());
            running.completion.complete(true);
          }
        });
  }

  private StoredJob.Outcome runTask(RunningJob running, RunningJob.Task task) {
    try {
      return AppliedChanges.runGuarded(() -> {
        try {
          return task.runTask(running);
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      });
    } catch (RuntimeException | Error e) {
      JobFailure classified = JobFailure.classifyError(e, running.job.kind());
      JobFailure failure =
          classified == JobFailure.CANCELLED ? running.cancellation.getNow(classified) : classified;
      if (failure == JobFailure.INTERNAL || failure == JobFailure.UNKNOWN_OUTCOME) {
        LOG.error("Job {} failed", running.job.id(), e);
      } else if (failure == classified) {
        storeMessage(running.job, String.valueOf(e.getMessage()));
      }
      running.resultBytes = 0;
      return StoredJob.Outcome.createFailed(failure);
    }
  }

  private void storeMessage(StoredJob job, String message) {
    try {
      content.writeDetails(
          job.id(),
          new JobContent.Details(Ascii.truncate(message, 4000, "..."), List.of(), List.of()));
    } catch (ServiceUnavailableException | UncheckedIOException e) {
      LOG.warn("Cannot store the error message of job {}: {}", job.id(), e.getMessage());
    }
  }

  /** Retries during an outage, because otherwise a committed write would be reported as unknown. */
  private void storeOutcome(RunningJob running, StoredJob.Outcome outcome) {
    long deadline = System.nanoTime() + JobLimits.LEASE.toNanos();
    while (true) {
      try {
        if (outcome.failure() != null || running.job.kind() == StoredJob.Kind.LOAD) {
          content.deleteChunks(running.job.id());
        }
        if (!store.finishJob(running.job, outcome, running.resultBytes, running.tableIds)) {
          cleaner.deleteContent(List.of(running.job.id()));
        } else if (running.resultBytes > JobContent.CHUNK_BYTES) {
          cleaner.enforceQuota();
        }
        return;
      } catch (ServiceUnavailableException | CommitStateUnknownException e) {
        if (isClosed || System.nanoTime() - deadline > 0) {
          throw e;
        }
        Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(500));
      }
    }
  }

  /**
   * Stops the jobs that another node has cancelled, and renews the leases. One thread calls it
   * periodically.
   */
  void superviseJobs() {
    List<Long> ids = List.copyOf(jobs.keySet());
    if (ids.isEmpty()) {
      return;
    }
    store
        .listStopped(ids)
        .forEach(id ->
            findRunning(id)
                .ifPresent(running -> running.cancellation.complete(JobFailure.CANCELLED)));
    long now = System.currentTimeMillis();
    if (now - renewedAt > RENEWAL_PERIOD.toMillis()) {
      store.renewLeases(ids, now + JobLimits.LEASE.toMillis());
      renewedAt = now;
    }
  }

  /** Stops the jobs that use a table, and throws unless they have ended. */
  void stopJobsOfTable(long tableId) {
    jobs.values().forEach(running -> running.erasedTableIds.add(tableId));
    if (!stopJobs(
        jobs.values().stream().filter(running -> running.tableIds.contains(tableId)).toList(),
        JobFailure.CANCELLED)) {
      throw new ServiceUnavailableException(
          "A job that uses table %d has not stopped within %d seconds.",
          tableId, STOP_TIMEOUT.toSeconds());
    }
  }

  private static boolean stopJobs(List<RunningJob> selected, JobFailure failure) {
    selected.forEach(running -> running.cancellation.complete(failure));
    return selected.stream().allMatch(running -> running.awaitCompletion(STOP_TIMEOUT));
  }

  @Override
  public void close() {
    isClosed = true;
    stopJobs(List.copyOf(jobs.values()), JobFailure.UNAVAILABLE);
  }
}
