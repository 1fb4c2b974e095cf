package dev.tarn.sql.stored;

import java.time.Duration;

/**
 * The limits of stored jobs.
 *
 * @param totalBytes for all results and uploads, before compression
 */
public record JobLimits(long totalBytes) {
  static final Duration RESULT_RETENTION = Duration.ofHours(24);
  static final Duration WRITE_RETENTION = Duration.ofDays(7);
  static final Duration UPLOAD_TIMEOUT = Duration.ofHours(1);
  static final Duration LEASE = Duration.ofSeconds(30);
  static final int MAX_RUNNING_PER_PRINCIPAL = 100;
  static final int MAX_RUNNING = 1000;

  long getPrincipalBytes() {
    return totalBytes / 2;
  }

  /** For one result or upload. */
  long getJobBytes() {
    return totalBytes / 10;
  }
}
