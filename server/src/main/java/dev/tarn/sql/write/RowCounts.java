package dev.tarn.sql.write;

import java.util.List;
import org.apache.iceberg.DataFile;

/** The rows that a statement has changed. */
public record RowCounts(long inserted, long updated, long deleted) {
  static final RowCounts NONE = new RowCounts(0, 0, 0);

  static RowCounts ofInserted(List<DataFile> files) {
    return new RowCounts(files.stream().mapToLong(DataFile::recordCount).sum(), 0, 0);
  }
}
