package dev.tarn.interop.spark41;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * What {@code bench/sql writes} runs. It checks that both engines leave the same rows, and reports
 * times and memory.
 */
class WriteBenchmark {
  private static final int ROW_COUNT = Integer.getInteger("rows", 10_000_000);
  private static final int ROUNDS = Integer.getInteger("rounds", 3);
  private static final int SCALE = Integer.getInteger("scale", 10);
  private static final String COLUMNS =
      "id BIGINT, customer BIGINT, city STRING, amount DOUBLE, day DATE, note STRING";
  private static final String DELETE = "DELETE FROM %s WHERE customer %% 100 = 7";
  private static final String MERGE =
      "MERGE INTO %s t USING %s s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *";
  private static final String CHECKSUM =
      "SELECT count(*), sum(id), sum(customer), sum(length(note)), CAST(sum(amount) * 4 AS BIGINT) FROM ";

  private record Engine(String name, Consumer<String> runSql, BiConsumer<Path, String> loadFile) {}

  @Test
  void compareWithSpark(@TempDir Path directory) throws Exception {
    try (Lake lake = new Lake(directory)) {
      SparkSession spark = lake.spark("lake", "client");
      spark.conf().set("spark.sql.catalog.tarn.cache-enabled", false);
      // Spark is given the schema, which saves it a pass over the CSV.
      Engine sparkEngine =
          new Engine(
              "spark",
              spark::sql,
              (file, table) ->
                  spark
                      .read()
                      .schema(COLUMNS)
                      .option("header", true)
                      .format(file.toString().replaceAll(".*\\.", ""))
                      .load(file.toString())
                      .write()
                      .insertInto(table));
      Map<String, Double> tarnTimes = measureEngine(lake, createTarnEngine(lake));
      Map<String, Double> sparkTimes = measureEngine(lake, sparkEngine);
      for (String table : List.of("_csv_" + ROUNDS, "_parquet_" + ROUNDS)) {
        assertThat(spark.sql(CHECKSUM + "default.tarn" + table).first())
            .isEqualTo(spark.sql(CHECKSUM + "default.spark" + table).first());
      }
      for (String step : tarnTimes.keySet()) {
        SqlBenchmark.report(
            "%,d rows, %s: Tarn %.2f s, Spark %.2f s, ratio %.1f",
            ROW_COUNT,
            step,
            tarnTimes.get(step),
            sparkTimes.get(step),
            sparkTimes.get(step) / tarnTimes.get(step));
      }
    }
  }

  private static Engine createTarnEngine(Lake lake) {
    return new Engine(
        "tarn",
        sql -> lake.query("lake", sql),
        (file, table) -> lake.tarn.cli("load", file.toString(), "lake." + table));
  }

  /** The best seconds of each step. Round 0 warms the engine up, with a tenth of the rows. */
  private static Map<String, Double> measureEngine(Lake lake, Engine engine) throws Exception {
    Map<String, Double> times = new LinkedHashMap<>();
    for (int round = 0; round <= ROUNDS; round++) {
      times = round == 1 ? new LinkedHashMap<>() : times;
      int rowCount = round == 0 ? ROW_COUNT / 10 : ROW_COUNT;
      String source = createMergeSource(lake, rowCount);
      for (String format : List.of("csv", "parquet")) {
        String mode = format.equals("csv") ? "merge-on-read" : "copy-on-write";
        String table = "default.%s_%s_%d".formatted(engine.name(), format, round);
        Path file = generateFile(rowCount, format);
        engine.runSql().accept(formatCreation(table, mode, ""));
        times.merge(
            "load " + format,
            measureSeconds(() -> engine.loadFile().accept(file, table)),
            Math::min);
        times.merge(
            "delete 1%, " + mode,
            measureSeconds(() -> engine.runSql().accept(DELETE.formatted(table))),
            Math::min);
        times.merge(
            "merge 1%, " + mode,
            measureSeconds(() -> engine.runSql().accept(MERGE.formatted(table, source))),
            Math::min);
      }
      System.out.printf("%s, best seconds after round %d: %s%n", engine.name(), round, times);
    }
    return times;
  }

  /** Each case has a new server, as the kernel's peak of a process never falls. */
  @Test
  void measureMemory(@TempDir Path directory) throws Exception {
    Path file = generateFile(ROW_COUNT, "parquet");
    record Case(int copyCount, String partitioning) {}
    for (Case size :
        List.of(
            new Case(1, ""),
            new Case(SCALE, ""),
            new Case(1, "PARTITIONED BY (bucket(10000, customer))"))) {
      Path caseDirectory = Files.createTempDirectory(directory, "case");
      List<String> arguments = new ArrayList<>(List.of("load"));
      for (int copy = 0; copy < size.copyCount(); copy++) {
        arguments.add(
            Files.createSymbolicLink(caseDirectory.resolve(copy + ".parquet"), file).toString());
      }
      arguments.add("lake.default.t");
      try (Lake lake = new Lake(caseDirectory)) {
        String name =
            "%,d rows %s"
                .formatted((long) ROW_COUNT * size.copyCount(), size.partitioning())
                .strip();
        String source = createMergeSource(lake, ROW_COUNT);
        lake.query("lake", formatCreation("default.t", "merge-on-read", size.partitioning()));
        reportMemory(lake, name + ", load", () -> lake.tarn.cli(arguments.toArray(String[]::new)));
        assertThat(
                lake.query("lake", "SELECT count(*) FROM t")
                    .get(0)
                    .getAsJsonArray()
                    .get(0)
                    .getAsLong())
            .isEqualTo((long) ROW_COUNT * size.copyCount());
        reportMemory(lake, name + ", delete", () -> lake.query("lake", DELETE.formatted("t")));
        reportMemory(
            lake, name + ", merge", () -> lake.query("lake", MERGE.formatted("t", source)));
      }
    }
  }

  private static void reportMemory(Lake lake, String name, Runnable step) throws IOException {
    ProcessHandle server = lake.tarn.server().process().toHandle();
    CompletableFuture<Double> seconds = CompletableFuture.supplyAsync(() -> measureSeconds(step));
    long workerPeak = 0;
    for (boolean isDone = false; !isDone; LockSupport.parkNanos(100_000_000)) {
      isDone = seconds.isDone();
      workerPeak =
          Math.max(
              workerPeak,
              server
                  .children()
                  .map(WriteBenchmark::readPeakMegabytes)
                  .max(Comparator.naturalOrder())
                  .orElse(0L));
    }
    SqlBenchmark.report(
        "%s: %.1f s, peak so far of the server %d MB, of a worker %d MB",
        name, seconds.join(), readPeakMegabytes(server), workerPeak);
  }

  /** The peak resident size, or 0 once the process has exited. */
  private static long readPeakMegabytes(ProcessHandle process) {
    try {
      return Files.readAllLines(Path.of("/proc/" + process.pid() + "/status")).stream()
          .filter(line -> line.startsWith("VmHWM"))
          .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) / 1024)
          .sum();
    } catch (IOException _) {
      return 0;
    }
  }

  private static double measureSeconds(Runnable step) {
    long start = System.nanoTime();
    step.run();
    return (System.nanoTime() - start) / 1e9;
  }

  private static String formatCreation(String table, String mode, String partitioning) {
    return "CREATE TABLE %s (%s) USING iceberg %s TBLPROPERTIES ('format-version' = '3', 'write.delete.mode' = '%s', 'write.merge.mode' = '%4$s')"
        .formatted(table, COLUMNS, partitioning, mode);
  }

  /**
   * A hundredth of {@code rowCount} rows: half have ids spread over the table, and half new ids.
   */
  private static String createMergeSource(Lake lake, int rowCount) {
    String table = "default.changes_" + rowCount;
    lake.query(
        "lake",
        "CREATE TABLE IF NOT EXISTS %s AS %s"
            .formatted(table, formatRows("range(0, %d, 200)".formatted(rowCount * 2L), 1)));
    return table;
  }

  private static String formatRows(String ids, int version) {
    return """
    SELECT id, (hash(id) %% 1000000)::BIGINT AS customer, 'city ' || hash(id + 1) %% 5000 AS city,
      (hash(id + %d) %% 400000)::DOUBLE / 4 AS amount, DATE '2024-01-01' + (id // 20000)::INT AS day,
      'order ' || hex(hash(id + %1$d) %% 4294967296) AS note FROM %s r(id)
    """
        .formatted(version + 2, ids);
  }

  /** The file stays for later runs. */
  private static Path generateFile(int rowCount, String format) throws IOException, SQLException {
    Path file =
        Files.createDirectories(SqlBenchmark.HOME)
            .resolve("orders-%d.%s".formatted(rowCount, format));
    if (!Files.exists(file)) {
      Path partial = file.resolveSibling("partial." + format);
      try (Connection connection = DriverManager.getConnection("jdbc:duckdb:")) {
        connection
            .createStatement()
            .execute(
                "COPY (%s) TO '%s'"
                    .formatted(
                        formatRows("range(" + rowCount + ")", 0),
                        partial.toString().replace("'", "''")));
      }
      Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
    }
    return file;
  }
}
