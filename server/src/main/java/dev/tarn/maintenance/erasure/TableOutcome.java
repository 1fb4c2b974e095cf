package dev.tarn.maintenance.erasure;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tarn.StableNames;
import dev.tarn.maintenance.jobs.JobQueue;
import dev.tarn.model.QualifiedName;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What an erasure by condition does, or has done, with one table.
 *
 * @param id the table's id
 * @param rows the matching rows, or null if they were not counted exactly
 * @param details the history that would be lost, what was done, or which columns the table lacks
 * @param holders why matching rows are, or would be, still in storage
 */
@StableNames("stored.receipt-table")
public record TableOutcome(
    String id,
    String table,
    Status status,
    @Nullable Long rows,
    List<String> details,
    List<String> holders) {
  @StableNames("stored.receipt-table-status")
  public enum Status {
    PENDING,
    ERASED,
    @JsonProperty("not-erased")
    NOT_ERASED,
    @JsonProperty("lacks-columns")
    LACKS_COLUMNS
  }

  public static TableOutcome createPending(long id, QualifiedName name) {
    return new TableOutcome(
        Long.toString(id), name.toString(), Status.PENDING, null, List.of(), List.of());
  }

  public long parseId() {
    return Long.parseLong(id);
  }

  public TableOutcome withRows(@Nullable Long count) {
    return new TableOutcome(id, table, status, count, details, holders);
  }

  public TableOutcome withStatus(Status next, List<String> moreDetails, List<String> moreHolders) {
    return new TableOutcome(
        id,
        table,
        next,
        rows,
        Stream.concat(details.stream(), moreDetails.stream()).toList(),
        Stream.concat(holders.stream(), moreHolders.stream()).toList());
  }

  public TableOutcome withFailure(@Nullable String reason) {
    return withStatus(
        Status.NOT_ERASED, List.of(), List.of(JobQueue.sanitizeReport(String.valueOf(reason))));
  }
}
