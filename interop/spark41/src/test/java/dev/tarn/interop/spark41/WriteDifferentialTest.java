package dev.tarn.interop.spark41;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Throwables;
import dev.tarn.interop.spark41.RandomStatements.Statement;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Tarn's writes against Spark's. For a long run, give -Dseeds=10 -Dwrites=30 and any -Dseed. */
class WriteDifferentialTest {
  private static final long FIRST_SEED = Long.getLong("seed", 1);
  private static final int SEED_COUNT = Integer.getInteger("seeds", 1);
  private static final int WRITE_COUNT = Integer.getInteger("writes", 6);
  private static final String COPY_ON_WRITE = "copy-on-write";
  private static final String MERGE_ON_READ = "merge-on-read";

  @TempDir static Path directory;
  private static Lake lake;
  private static SparkSession spark;
  private static RESTCatalog catalog;

  @BeforeAll
  static void startEngines() throws IOException {
    lake = new Lake(directory);
    spark = lake.spark("lake", "client");
    spark.conf().set("spark.sql.catalog.tarn.cache-enabled", false);
    // Each random statement has a new plan, and compiling it takes longer than running it.
    spark.conf().set("spark.sql.codegen.wholeStage", false);
    spark.conf().set("spark.sql.codegen.factoryMode", "NO_CODEGEN");
    spark.conf().set("spark.sql.adaptive.enabled", false);
    SparkSession.setActiveSession(spark);
    catalog = new RESTCatalog();
    catalog.initialize("tarn", lake.client("lake", "client"));
  }

  @AfterAll
  static void stopEngines() throws IOException {
    catalog.close();
    lake.close();
  }

  static Stream<Arguments> listAllCases() {
    return LongStream.range(FIRST_SEED, FIRST_SEED + SEED_COUNT)
        .boxed()
        .flatMap(seed ->
            Stream.of(
                Arguments.of(seed * 4, 3, MERGE_ON_READ),
                    Arguments.of(seed * 4 + 1, 3, COPY_ON_WRITE),
                Arguments.of(seed * 4 + 2, 2, MERGE_ON_READ),
                    Arguments.of(seed * 4 + 3, 2, COPY_ON_WRITE)));
  }

  static Stream<Arguments> listOneCasePerSeed() {
    return listAllCases().limit(SEED_COUNT);
  }

  /** A V2 table is finally upgraded, so that deletion vectors replace its position deletes. */
  @ParameterizedTest(name = "seed {0}, V{1}, {2}")
  @MethodSource("listAllCases")
  void randomStatementsAgreeWithSpark(long seed, int formatVersion, String mode) {
    Random random = new Random(seed * 7919);
    RandomStatements statements = new RandomStatements(random);
    TwinTables tables =
        new TwinTables(
            lake, spark, catalog, "random_" + seed, statements.createTable(formatVersion, mode));
    reportHistoryOnFailure(
        tables,
        () -> {
          for (int index = 0; index < WRITE_COUNT; index++) {
            tables.writeWithTarn(statements.createWrite(tables.getLiveIds()));
            evolveTables(tables, statements, index, formatVersion);
          }
          if (formatVersion == 2) {
            tables.alterTables(
                new Statement("ALTER TABLE @table SET TBLPROPERTIES ('format-version' = '3')"));
            tables.writeWithTarn(statements.createInsert(5));
            tables.writeWithTarn(new Statement("UPDATE @table SET id = id WHERE id % 3 = 0"));
          }
          for (int index = 0; index < WRITE_COUNT / 3; index++) {
            tables.compareFilteredReads(statements.createCondition(""));
          }
          long id = tables.getLiveIds().stream().findFirst().orElse(-1L);
          if (id >= 0) {
            assertThatThrownBy(() ->
                    tables.runInTarn(
                        new Statement(
                            "MERGE INTO @table t USING (VALUES (%d), (%1$d)) u(id) ON t.id = u.id WHEN MATCHED THEN UPDATE SET id = u.id"
                                .formatted(id))))
                .hasMessageContaining("more than");
          }
          tables.getFileChecker().checkNoUncommittedFiles();
        });
  }

  private static void evolveTables(
      TwinTables tables, RandomStatements statements, int writeIndex, int formatVersion) {
    if (writeIndex % 2 == 1) {
      tables.alterTables(statements.createSchemaChange());
    }
    if (writeIndex % 6 == 2) {
      tables.runInTarn(statements.createRepartitioning());
    }
    if (writeIndex % 12 == 1 && formatVersion == 3) {
      tables.alterTables(statements.createColumnWithDefault());
    }
  }

  @ParameterizedTest(name = "seed {0}, V{1}, {2}")
  @MethodSource("listOneCasePerSeed")
  void alternatingWritersAndCompactionAgreeWithSpark(long seed, int formatVersion, String mode) {
    RandomStatements statements = new RandomStatements(new Random(-seed * 7919));
    TwinTables tables =
        new TwinTables(
            lake, spark, catalog, "mixed_" + seed, statements.createTable(formatVersion, mode));
    reportHistoryOnFailure(
        tables,
        () -> {
          for (int index = 0; index < WRITE_COUNT; index++) {
            Statement statement = statements.createWrite(tables.getLiveIds());
            if (index % 2 == 0) {
              tables.writeWithTarn(statement);
            } else {
              tables.writeWithSpark(statement);
            }
            evolveTables(tables, statements, index, formatVersion);
            if (index % 6 == 3) {
              tables.compactTestedTable();
            }
          }
          tables.compareFilteredReads(statements.createCondition(""));
        });
  }

  private static void reportHistoryOnFailure(TwinTables tables, Executable test) {
    try {
      test.execute();
    } catch (Throwable failure) {
      Path script = Path.of("target", tables.getTestedName() + ".sql").toAbsolutePath();
      try {
        Files.writeString(script, tables.formatHistory());
      } catch (IOException e) {
        failure.addSuppressed(e);
      }
      throw new AssertionError("The last statement of " + script + " failed", failure);
    }
  }

  /**
   * Each writer increments the same rows, so a lost, repeated or resurrected write changes a count.
   */
  @ParameterizedTest(name = "seed {0}, V{1}, {2}")
  @MethodSource("listOneCasePerSeed")
  void concurrentWritersAndCompactionLoseNoUpdate(long seed, int formatVersion, String mode)
      throws Exception {
    String table = "default.concurrent_" + seed;
    lake.query(
        "lake",
        """
        CREATE TABLE %s PARTITIONED BY (bucket(2, id)) WITH ('format-version' = '%d', 'write.delete.mode' = '%3$s',
          'write.update.mode' = '%3$s', 'write.merge.mode' = '%3$s') AS SELECT range AS id, 0::BIGINT AS n FROM range(20)
        """
            .formatted(table, formatVersion, mode));
    String lineageQuery =
        "SELECT id, %s FROM %s WHERE id < 10"
            .formatted(formatVersion == 3 ? "_row_id" : "id", table);
    Map<Long, Long> rowIds = readPairs(lineageQuery);
    Map<Long, Long> expected = new ConcurrentHashMap<>(readPairs("SELECT id, n FROM " + table));
    try (ExecutorService executor = Executors.newCachedThreadPool()) {
      List<Future<Void>> writers =
          List.of(
              executor.submit(createWriter(table, 1, expected, sql -> spark.sql(sql))),
              executor.submit(createWriter(table, 2, expected, sql -> lake.query("lake", sql))),
              executor.submit(createWriter(table, 3, expected, sql -> lake.query("lake", sql))));
      while (!writers.stream().allMatch(Future::isDone)) {
        // A compaction may lose to a writer, and then commits nothing.
        lake.tarn.run("maintain", "lake." + table, "--only", "compact").exitCode();
      }
      for (Future<Void> writer : writers) {
        writer.get();
      }
    }
    lake.tarn.cli("maintain", "lake." + table, "--only", "compact");

    assertThat(readPairs("SELECT id, n FROM " + table)).isEqualTo(expected);
    assertThat(readPairs(lineageQuery)).isEqualTo(rowIds);
    if (mode.equals(MERGE_ON_READ)) {
      assertThat(catalog.loadTable(TableIdentifier.parse(table)).snapshots())
          .extracting(Snapshot::operation)
          .contains(DataOperations.REPLACE);
    }
  }

  private static Callable<Void> createWriter(
      String table, int writerNumber, Map<Long, Long> expected, Consumer<String> engine) {
    return () -> {
      SparkSession.setActiveSession(spark);
      Random random = new Random(writerNumber);
      for (int round = 0; round < WRITE_COUNT / 2; round++) {
        long sharedId = random.nextInt(10);
        long ownId = writerNumber * 1000L + round;
        retryOnConflict(engine, "UPDATE %s SET n = n + 1 WHERE id = %d".formatted(table, sharedId));
        retryOnConflict(
            engine,
            """
            MERGE INTO %s t USING (SELECT * FROM (VALUES (%d), (%d)) v(id)) u ON t.id = u.id
            WHEN MATCHED THEN UPDATE SET n = t.n + 1 WHEN NOT MATCHED THEN INSERT (id, n) VALUES (u.id, 0)
            """
                .formatted(table, sharedId, ownId));
        expected.merge(sharedId, 2L, Long::sum);
        expected.put(ownId, 0L);
        if (round % 2 == 1) {
          retryOnConflict(engine, "DELETE FROM %s WHERE id = %d".formatted(table, ownId - 1));
          expected.remove(ownId - 1);
        }
      }
      return null;
    };
  }

  private static void retryOnConflict(Consumer<String> engine, String sql) {
    for (int attempt = 1; ; attempt++) {
      try {
        engine.accept(sql);
        return;
      } catch (Exception | AssertionError e) {
        boolean isConflict =
            Throwables.getCausalChain(e).stream()
                .anyMatch(cause ->
                    cause instanceof ValidationException
                        || cause instanceof CommitFailedException
                        || String.valueOf(cause.getMessage()).contains("\"code\":409"));
        if (!isConflict || attempt == 100) {
          throw e;
        }
      }
    }
  }

  private static Map<Long, Long> readPairs(String query) {
    Map<Long, Long> pairs = new TreeMap<>();
    spark
        .sql(query)
        .collectAsList()
        .forEach(row ->
            assertThat(pairs.put(row.getLong(0), row.getLong(1)))
                .as("a second row with id %d", row.getLong(0))
                .isNull());
    return pairs;
  }
}
