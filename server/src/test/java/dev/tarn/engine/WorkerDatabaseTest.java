package dev.tarn.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tarn.data.read.DeleteBitmap;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.LongStream;
import org.apache.iceberg.deletes.Deletes;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.io.CloseableIterable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WorkerDatabaseTest {
  @Test
  void limitsThreadCountByMemory() {
    assertThat(WorkerDatabase.computeThreadCount(1L << 30, 64)).isEqualTo(8);
    assertThat(WorkerDatabase.computeThreadCount(1L << 30, 2)).isEqualTo(2);
    assertThat(WorkerDatabase.computeThreadCount(64L << 20, 64)).isEqualTo(1);
  }

  @Test
  void readsDeleteBitmapThatGrowsBeyondTwoGibibytes(@TempDir Path directory) throws IOException {
    long rowCount = 20_000_000_000L;
    try (WorkerPool workerPool = new WorkerPool(directory.resolve("workers"), QueryLimits.DEFAULT);
        Sandbox sandbox = workerPool.openSandbox(Duration.ofMinutes(1));
        DeleteBitmap bitmap = new DeleteBitmap(sandbox.resolvePath(WorkerMain.WORK))) {
      long smallFile = bitmap.appendBits(createIndex(1, 9, 10), 10);
      assertThat(findDeleted(sandbox, smallFile, 16)).containsExactly(1, 9);

      long largeFile = bitmap.appendBits(createIndex(0, 70_000, rowCount - 2), rowCount);
      assertThat(findDeleted(sandbox, largeFile, 80_000)).containsExactly(0, 70_000);
      assertThat(findDeleted(sandbox, largeFile + rowCount - 5, 5)).containsExactly(3);
    }
  }

  private static PositionDeleteIndex createIndex(long... positions) {
    return Deletes.toPositionIndex(
        CloseableIterable.withNoopClose(LongStream.of(positions).boxed().toList()));
  }

  private static long[] findDeleted(Sandbox sandbox, long firstBit, int bitCount) {
    String query = "SELECT i FROM range(%d) bits(i) WHERE %s(%d + i) ORDER BY i";
    return sandbox.queryJson(query.formatted(bitCount, WorkerMain.DELETED, firstBit)).stream()
        .mapToLong(row -> row.asLong())
        .toArray();
  }

  @Test
  void abandonedReplyIsNeverTheReplyToALaterStatement(@TempDir Path directory) {
    try (WorkerPool workerPool = new WorkerPool(directory.resolve("workers"), QueryLimits.DEFAULT);
        Sandbox sandbox = workerPool.openSandbox(Duration.ofMinutes(1))) {
      assertThatThrownBy(() ->
              sandbox.streamRows(
                  "FROM range(3)",
                  _ -> {
                    throw new IOException("consumer");
                  }))
          .hasMessageContaining("consumer");
      assertThatThrownBy(() -> sandbox.queryJson("SELECT 7")).hasMessageContaining("whole reply");
    }
  }
}
