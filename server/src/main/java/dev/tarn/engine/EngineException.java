package dev.tarn.engine;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Ascii;
import dev.tarn.error.TarnException;

/**
 * DuckDB rejected a statement. The message can quote rows, so it is for the caller and not the log.
 */
public final class EngineException extends TarnException {
  private final String kind;
  private final String cause;
  private final int offset;

  EngineException(String kind, String cause, int offset) {
    super(INVALID_INPUT, "%s error: %s", kind, cause);
    this.kind = kind;
    this.cause = cause;
    this.offset = offset;
  }

  /** From either of the two JSON forms that DuckDB gives its errors. */
  public static EngineException of(JsonNode error) {
    String kind = error.path("exception_type").asText(error.path("error_type").asText("query"));
    String cause = error.path("exception_message").asText(error.path("error_message").asText());
    return new EngineException(
        Ascii.toUpperCase(kind.substring(0, 1)) + kind.substring(1),
        cause
            .replaceAll(
                "(?s)Max expression depth limit of (\\d+) exceeded.*",
                "The query is nested deeper than the limit of $1 levels. Split long chains of operators or subqueries.")
            .replaceAll(
                "(?s)Could not convert string '(Cannot read the Spark view: .*)' to BOOL.*", "$1")
            .replaceAll("(memory\\.)?tarn_\\d+\\.", "")
            .replaceAll("getvariable\\('tarn_p(\\d+)'\\)", "\\$$1")
            .replaceAll("\\s*\n\\s*", ". ")
            .replaceAll("([!.:])\\. ", "$1 ")
            .strip(),
        error.path("position").asInt(-1));
  }

  /** DuckDB's class of the error, such as Binder or Conversion. */
  public String getKind() {
    return kind;
  }

  /** The offset in the statement's UTF-8 bytes, or -1. */
  public int getOffset() {
    return offset;
  }

  public TarnException atPosition(Position position) {
    return new TarnException(INVALID_INPUT, this, "%s error %s: %s", kind, position, cause)
        .withPosition(position);
  }
}
