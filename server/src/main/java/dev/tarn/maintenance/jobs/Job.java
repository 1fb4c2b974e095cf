package dev.tarn.maintenance.jobs;

import dev.tarn.StableNames;
import java.time.Instant;

/**
 * A piece of background work.
 *
 * @param objectId the table, or the catalog or namespace that contains all the tables that it
 *     covers
 * @param attempts how often it was started; a holder of its lease proves itself with this number
 * @param dueAt when it may start, when its lease ends, or when it finished
 */
public record Job(
    long id,
    String kind,
    long objectId,
    String object,
    String request,
    State state,
    int attempts,
    Instant createdAt,
    Instant dueAt,
    String report) {
  // The stored values of kind.
  public static final String PURGE = "purge";
  public static final String MAINTAIN = "maintain";
  public static final String ERASE = "erase";
  public static final String ERASE_WHERE = "erase-where";
  public static final String POLICY = "policy";

  /**
   * An I/O error can be a full disk or a killed worker, but also a damaged file. It becomes the
   * job's result in this attempt, after about two minutes.
   */
  public static final int MAX_IO_ATTEMPTS = 7;

  @StableNames("stored.job-state")
  public enum State {
    WAITING,
    RUNNING,
    DONE,
    FAILED
  }
}
