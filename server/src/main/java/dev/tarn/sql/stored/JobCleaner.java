package dev.tarn.sql.stored;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Deletes what is too old, past the quota, or erased. Blobs go before the rows that lead to them.
 */
final class JobCleaner {
  private static final int BATCH_SIZE = 500;

  private final StoredJobStore store;
  private final JobContent content;
  private final JobLimits limits;

  JobCleaner(StoredJobStore store, JobContent content, JobLimits limits) {
    this.store = store;
    this.content = content;
    this.limits = limits;
  }

  void deleteContent(List<Long> jobIds) {
    for (List<Long> batch : Lists.partition(jobIds, BATCH_SIZE)) {
      batch.forEach(content::deleteAll);
      store.clearContent(batch);
    }
  }

  /**
   * Ends a job whose node has stopped. Its blobs are deleted, because its tables were never
   * recorded.
   */
  void failLostJob(StoredJob job) {
    JobFailure failure =
        job.kind() == StoredJob.Kind.READ ? JobFailure.UNAVAILABLE : JobFailure.UNKNOWN_OUTCOME;
    if (store.finishJob(job, StoredJob.Outcome.createFailed(failure), 0, List.of())) {
      deleteContent(List.of(job.id()));
    }
  }

  void expireJobs(long now) {
    List<StoredJob> expired;
    do {
      expired = store.listExpired(now, BATCH_SIZE);
      expired.stream()
          .filter(job -> !job.isDone() && job.state() != StoredJob.State.UPLOADING)
          .forEach(this::failLostJob);
      removeJobs(
          expired, job -> job.isDone() && (job.kind() == StoredJob.Kind.READ || !job.hasContent()));
    } while (expired.size() == BATCH_SIZE);
  }

  void eraseTable(long tableId) {
    removeJobs(store.listErasable(tableId), _ -> false);
  }

  /**
   * Deletes uploads and the jobs that match {@code isObsolete}, and only the content of other
   * finished jobs.
   */
  private void removeJobs(List<StoredJob> jobs, Predicate<StoredJob> isObsolete) {
    List<Long> obsoleteIds =
        jobs.stream()
            .filter(isObsolete.or(job -> job.state() == StoredJob.State.UPLOADING))
            .map(StoredJob::id)
            .toList();
    deleteContent(
        jobs.stream()
            .filter(isObsolete.negate().and(StoredJob::isDone))
            .map(StoredJob::id)
            .toList());
    for (List<Long> batch : Lists.partition(obsoleteIds, BATCH_SIZE)) {
      batch.forEach(content::deleteAll);
      store.deleteJobs(batch);
    }
  }

  /**
   * Evicts the oldest results of the principal who holds the most, while that one or the total is
   * past its limit.
   */
  synchronized void enforceQuota() {
    Map<Long, Long> usage = new HashMap<>(store.sumBytesByPrincipal());
    long totalBytes = usage.values().stream().mapToLong(Long::longValue).sum();
    while (!usage.isEmpty()) {
      long principalId = Collections.max(usage.entrySet(), Map.Entry.comparingByValue()).getKey();
      long ownBytes = requireNonNull(usage.remove(principalId));
      long excessBytes =
          Math.max(ownBytes - limits.getPrincipalBytes(), totalBytes - limits.totalBytes());
      if (excessBytes <= 0) {
        return;
      }
      List<Long> evictedIds = new ArrayList<>();
      long freedBytes = 0;
      for (Map.Entry<Long, Long> job : store.listEvictable(principalId, BATCH_SIZE)) {
        if (freedBytes < excessBytes) {
          evictedIds.add(job.getKey());
          freedBytes += job.getValue();
        }
      }
      deleteContent(evictedIds);
      totalBytes -= freedBytes;
      if (freedBytes > 0) {
        usage.put(principalId, ownBytes - freedBytes);
      }
    }
  }
}
