package dev.tarn.sql.stored;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** A job that this node runs. */
final class RunningJob {
  /** The work of a job, on a thread of its own. */
  interface Task {
    StoredJob.Outcome runTask(RunningJob running) throws IOException;
  }

  final StoredJob job;

  /** Completes, with the failure to report, when the job is to stop. */
  final CompletableFuture<JobFailure> cancellation = new CompletableFuture<>();

  /** Completes once the outcome is stored, or cannot be. */
  final CompletableFuture<Boolean> completion = new CompletableFuture<>();

  volatile List<Long> tableIds = List.of();
  long resultBytes;

  /** The tables that were erased while the job ran, perhaps before it knew its own. */
  final Set<Long> erasedTableIds = ConcurrentHashMap.newKeySet();

  RunningJob(StoredJob job) {
    this.job = job;
  }

  /** Returns whether the job has ended within {@code timeout}. */
  boolean awaitCompletion(Duration timeout) {
    return completion
        .copy()
        .completeOnTimeout(false, timeout.toMillis(), TimeUnit.MILLISECONDS)
        .join();
  }
}
