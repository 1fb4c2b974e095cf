package dev.tarn.sql.load;

import dev.tarn.StableNames;
import java.util.List;

/**
 * What a load has done, or would do.
 *
 * @param created whether the load creates the table
 * @param notes what was detected or left out, such as a delimiter or a title line
 */
@StableNames("response.load")
public record LoadResult(
    String table,
    boolean created,
    long rows,
    int files,
    long bytes,
    List<Column> columns,
    List<String> notes) {
  /** A loaded column and its Iceberg type. */
  @StableNames("response.load-column")
  public record Column(String name, String type) {}
}
