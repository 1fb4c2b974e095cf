package dev.tarn.sql.stored;

import dev.tarn.StableNames;
import dev.tarn.sql.WriteResult;
import org.jspecify.annotations.Nullable;

/**
 * One job as the database has it. It holds no statement and no value of a row.
 *
 * @param name the client's id for it, unique for its principal
 * @param endedAt 0 until it is done
 * @param hasContent false once its definition and result were deleted
 */
public record StoredJob(
    long id,
    long principalId,
    String name,
    Kind kind,
    State state,
    long createdAt,
    long endedAt,
    boolean hasContent,
    long uploadedBytes,
    Outcome outcome) {
  /** What a job can change. */
  @StableNames("stored.query-job-kind")
  public enum Kind {
    READ,
    WRITE,
    LOAD
  }

  /** A job that is {@code UPLOADING} does not exist yet for its client. */
  @StableNames("stored.query-job-state")
  public enum State {
    UPLOADING,
    RUNNING,
    CANCELLING,
    DONE
  }

  /** How a job ended. {@code rowCount} counts the rows of its stored result. */
  public record Outcome(
      @Nullable JobFailure failure, long rowCount, @Nullable WriteResult writeResult) {
    static final Outcome NONE = new Outcome(null, 0, null);

    static Outcome createFailed(JobFailure failure) {
      return new Outcome(failure, 0, null);
    }
  }

  public boolean isDone() {
    return state == State.DONE;
  }
}
