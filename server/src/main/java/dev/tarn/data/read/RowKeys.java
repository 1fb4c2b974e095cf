package dev.tarn.data.read;

import static java.util.Objects.requireNonNull;

import dev.tarn.scan.Scan;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** Numbers the rows of some data files: a key has the index of a row's file, then its position. */
public final class RowKeys {
  /** The column of a row's key. */
  public static final NestedField COLUMN =
      NestedField.optional(
          MetadataColumns.ROW_POSITION.fieldId(), "_tarn_row", Types.LongType.get());

  private static final int POSITION_BITS = 36;

  private final List<FileScanTask> tasks;
  private final Map<String, Integer> indexesByLocation = new HashMap<>();

  public RowKeys(Scan scan, List<FileScanTask> tasks) {
    this.tasks = tasks;
    for (FileScanTask task : tasks) {
      if (indexesByLocation.put(task.file().location(), indexesByLocation.size()) != null) {
        throw TableReader.createUnreadableError(
            scan,
            task.file(),
            "the table lists it twice, so its rows cannot be changed separately");
      }
    }
  }

  public List<FileScanTask> listTasks() {
    return tasks;
  }

  long getFirstKey(ContentFile<?> file) {
    return (long) requireNonNull(indexesByLocation.get(file.location())) << POSITION_BITS;
  }

  /** The index in {@link #listTasks}. */
  public static int getFileIndex(long key) {
    return Math.toIntExact(key >>> POSITION_BITS);
  }

  public static long getPosition(long key) {
    return key & ((1L << POSITION_BITS) - 1);
  }
}
