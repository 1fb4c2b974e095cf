package dev.tarn.sql.stored;

import dev.tarn.StableNames;
import dev.tarn.engine.QueryCancelledException;
import dev.tarn.error.TarnException;
import java.io.UncheckedIOException;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NamespaceNotEmptyException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NoSuchViewException;
import org.apache.iceberg.exceptions.NoSuchWarehouseException;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.exceptions.ServiceUnavailableException;
import org.apache.iceberg.exceptions.UnprocessableEntityException;
import org.apache.iceberg.exceptions.ValidationException;

/** Why a job failed. Only after {@link #UNKNOWN_OUTCOME} can it have changed anything. */
@StableNames("stored.query-job-failure")
public enum JobFailure {
  INVALID("The statement or its input was not valid."),
  NOT_FOUND("An object that the job names does not exist."),
  DENIED("The job's principal lacked a privilege."),
  ALREADY_EXISTS("An object that the job creates already exists."),
  CONFLICT("A concurrent change conflicted with the job. Nothing was changed."),
  CANCELLED("The job was cancelled."),
  TOO_LARGE("The result was past the limit."),
  UNAVAILABLE(
      "The job's node stopped, or its storage or database was unavailable. Nothing was changed. Run it again."),
  INTERNAL("Tarn met an unexpected error. Its log has the cause."),
  UNKNOWN_OUTCOME(
      "The job was interrupted, and it is unknown whether it committed. Check the table's history before you run it again.");

  private final String defaultMessage;

  JobFailure(String defaultMessage) {
    this.defaultMessage = defaultMessage;
  }

  /** The message for a job whose own is not stored. */
  String getDefaultMessage() {
    return defaultMessage;
  }

  static JobFailure classifyError(Throwable error, StoredJob.Kind kind) {
    JobFailure unexpected = kind == StoredJob.Kind.READ ? INTERNAL : UNKNOWN_OUTCOME;
    return switch (error) {
      case ResultTooLargeException _ -> TOO_LARGE;
      case TarnException known ->
          switch (known.getCode()) {
            case INVALID_INPUT, INVALID_METADATA, UNSUPPORTED, CORRUPT_DATA -> INVALID;
            case INTERNAL -> JobFailure.INTERNAL;
          };
      case QueryCancelledException _ -> CANCELLED;
      case ValidationException _, UnprocessableEntityException _, NamespaceNotEmptyException _ ->
          INVALID;
      case NoSuchTableException _,
          NoSuchViewException _,
          NoSuchNamespaceException _,
          NoSuchWarehouseException _,
          NotFoundException _ ->
          NOT_FOUND;
      case ForbiddenException _, NotAuthorizedException _ -> DENIED;
      case AlreadyExistsException _ -> ALREADY_EXISTS;
      case CommitFailedException _ -> CONFLICT;
      case ServiceUnavailableException _, UncheckedIOException _ -> UNAVAILABLE;
      default -> unexpected;
    };
  }
}
