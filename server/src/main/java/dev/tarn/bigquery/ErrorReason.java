package dev.tarn.bigquery;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tarn.error.TarnException;
import dev.tarn.http.HttpException;
import dev.tarn.http.Response;
import dev.tarn.sql.stored.JobFailure;
import dev.tarn.sql.stored.StoredJob;

/**
 * BigQuery's reasons for an error, from which its clients choose an exception and decide whether to
 * retry.
 */
enum ErrorReason {
  INVALID("invalid", 400, "INVALID_ARGUMENT"),
  INVALID_QUERY("invalidQuery", 400, "INVALID_ARGUMENT"),
  RESOURCE_IN_USE("resourceInUse", 400, "FAILED_PRECONDITION"),
  UNAUTHENTICATED("authError", 401, "UNAUTHENTICATED"),
  ACCESS_DENIED("accessDenied", 403, "PERMISSION_DENIED"),
  RESPONSE_TOO_LARGE("responseTooLarge", 403, "PERMISSION_DENIED"),
  NOT_FOUND("notFound", 404, "NOT_FOUND"),
  DUPLICATE("duplicate", 409, "ALREADY_EXISTS"),
  STOPPED("stopped", 499, "CANCELLED"),
  /** Clients repeat the request. */
  RATE_LIMIT("rateLimitExceeded", 429, "RESOURCE_EXHAUSTED"),
  /** Clients repeat the request. */
  BACKEND("backendError", 503, "UNAVAILABLE"),
  /**
   * Clients submit a new job, and do not repeat the request, which would find the same failed job.
   */
  JOB_BACKEND("jobBackendError", 400, "ABORTED"),
  /**
   * Not one of BigQuery's, because clients answer its {@code internalError} by running the job
   * again.
   */
  JOB_INTERNAL("serverError", 400, "INTERNAL"),
  /** Not one of BigQuery's, so that no client runs the job again. */
  UNKNOWN_OUTCOME("commitStateUnknown", 400, "UNKNOWN"),
  INTERNAL("serverError", 500, "INTERNAL");

  private final String reason;
  private final int httpStatus;
  private final String status;

  ErrorReason(String reason, int httpStatus, String status) {
    this.reason = reason;
    this.httpStatus = httpStatus;
    this.status = status;
  }

  static ErrorReason of(JobFailure failure, StoredJob.Kind kind) {
    return switch (failure) {
      case INVALID, CONFLICT -> kind == StoredJob.Kind.LOAD ? ErrorReason.INVALID : INVALID_QUERY;
      case NOT_FOUND -> ErrorReason.NOT_FOUND;
      case DENIED -> ACCESS_DENIED;
      case ALREADY_EXISTS -> DUPLICATE;
      case CANCELLED -> STOPPED;
      case TOO_LARGE -> RESPONSE_TOO_LARGE;
      case UNAVAILABLE -> JOB_BACKEND;
      case INTERNAL -> JOB_INTERNAL;
      case UNKNOWN_OUTCOME -> ErrorReason.UNKNOWN_OUTCOME;
    };
  }

  static Response renderError(HttpException error) {
    ErrorReason reason =
        switch (error.getStatus()) {
          case 401 -> UNAUTHENTICATED;
          case 403 -> ACCESS_DENIED;
          case 404 -> NOT_FOUND;
          case 409 ->
              error.getType().equals("AlreadyExistsException") ? DUPLICATE : RESOURCE_IN_USE;
          case 429 -> RATE_LIMIT;
          case 500 -> INTERNAL;
          case 503 -> BACKEND;
          default ->
              error.getCause() instanceof TarnException cause && cause.getPosition().isPresent()
                  ? INVALID_QUERY
                  : INVALID;
        };
    return reason.createResponse(String.valueOf(error.getMessage()));
  }

  ObjectNode createError(String message) {
    return JsonFields.createObject()
        .put("reason", reason)
        .put("domain", "global")
        .put("message", message);
  }

  Response createResponse(String message) {
    ObjectNode body = JsonFields.createObject();
    body.putObject("error")
        .put("code", httpStatus)
        .put("message", message)
        .put("status", status)
        .putArray("errors")
        .add(createError(message));
    Response response = Response.createJson(body).withStatus(httpStatus);
    return switch (this) {
      case UNAUTHENTICATED -> response.withHeader("www-authenticate", "Bearer realm=\"tarn\"");
      case RATE_LIMIT, BACKEND -> response.withHeader("retry-after", "1");
      default -> response;
    };
  }
}
