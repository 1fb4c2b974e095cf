package dev.tarn.data.load;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Ascii;
import dev.tarn.engine.DuckSql;
import dev.tarn.engine.QueryLimits;
import dev.tarn.engine.Sandbox;
import dev.tarn.engine.WorkerPool;
import dev.tarn.sql.write.ColumnTypes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** Stages files in one real sandbox, and reads the rows back from it. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class StagingTestBase {
  /** {@code rows} has the engine's text of each value, with {@code |} between them. */
  record Staged(String types, List<String> rows, List<String> notes) {}

  Path directory;
  Sandbox sandbox;
  private WorkerPool pool;

  @BeforeAll
  final void startWorker(@TempDir Path temporary) {
    directory = temporary;
    pool = new WorkerPool(temporary.resolve("workers"), QueryLimits.DEFAULT);
    sandbox = pool.openSandbox(Duration.ofMinutes(5));
    sandbox.restrictFileAccess(List.of());
  }

  @AfterAll
  final void stopWorker() {
    sandbox.close();
    pool.close();
  }

  /** Columns such as {@code id long}, with an exclamation mark for a required one. */
  static Schema createSchema(String... columns) {
    return new Schema(
        IntStream.range(0, columns.length)
            .mapToObj(index -> {
              String[] parts = columns[index].split(" ");
              return Types.NestedField.builder()
                  .withId(index + 1)
                  .withName(parts[0])
                  .isOptional(!parts[1].endsWith("!"))
                  .ofType(Types.fromTypeName(parts[1].replace("!", "")))
                  .build();
            })
            .toList());
  }

  final Staged stageText(String text) {
    return stageText(text, ReadOptions.createSniffing(), null);
  }

  final Staged stageText(String text, ReadOptions options, Schema table) {
    return stageFiles(options, table, text.getBytes(UTF_8));
  }

  final Staged stageFiles(ReadOptions options, Schema table, byte[]... contents) {
    List<UploadedFile> files = new ArrayList<>();
    for (byte[] content : contents) {
      String name = "f" + (files.size() + 1);
      try {
        files.add(new UploadedFile(name, Files.write(directory.resolve(name), content)));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    try (FileStager stager = new FileStager(files, options, ColumnTypes::toIcebergType, 64 << 20)) {
      StagedRows staged = stager.stageRows(sandbox, table);
      List<Types.NestedField> columns = staged.schema().columns();
      String values =
          columns.stream()
              .map(column ->
                  "coalesce(" + DuckSql.quoteIdentifier(column.name()) + "::VARCHAR, 'NULL')")
              .collect(joining(" || '|' || "));
      List<String> rows = new ArrayList<>();
      sandbox.streamRows(
          "SELECT " + values + " FROM (" + staged.select() + ")",
          row -> rows.add(new String(row, UTF_8)));
      assertThat(rows).hasSize((int) staged.rowCount());
      return new Staged(
          columns.stream()
              .map(column ->
                  column.name() + " " + column.type().toString().replaceAll("\\d+: |optional ", ""))
              .collect(joining("; ")),
          rows,
          staged.notes());
    }
  }

  final void assertRefused(String text, String... words) {
    assertRefused(text, ReadOptions.createSniffing(), null, words);
  }

  final void assertRefused(String text, ReadOptions options, Schema table, String... words) {
    assertThatThrownBy(() -> stageText(text, options, table))
        .as(Ascii.truncate(text, 100, "..."))
        .isInstanceOf(LoadException.class)
        .hasMessageContainingAll(words);
  }
}
