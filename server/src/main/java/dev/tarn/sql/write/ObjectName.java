package dev.tarn.sql.write;

import java.util.List;

/**
 * The name of a table, view or namespace as it was written.
 *
 * @param isBackticked whether one part can hold several, and a project can precede them, as in
 *     BigQuery
 */
public record ObjectName(List<String> parts, boolean isBackticked, StatementTokens.Span span) {
  /** A name from outside any statement. */
  public static ObjectName of(List<String> parts) {
    return new ObjectName(parts, false, new StatementTokens.Span(0, 0));
  }

  public ObjectName withParts(List<String> otherParts) {
    return new ObjectName(otherParts, isBackticked, span);
  }
}
