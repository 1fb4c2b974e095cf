package dev.tarn.interop.spark41;

import static dev.tarn.interop.spark41.SqlBenchmark.HOME;
import static dev.tarn.interop.spark41.SqlBenchmark.drain;
import static dev.tarn.interop.spark41.SqlBenchmark.report;
import static dev.tarn.interop.spark41.SqlBenchmark.sortedMillis;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

/** The part of bench/sql that lists and searches 100,000 tables. */
class CatalogViewsBenchmark {
  private static final Namespace LARGE = Namespace.of("large");

  /** Each line has the expected number of rows, and a statement. */
  private static final String STATEMENTS =
      """
      0 SHOW TABLES
      100 SHOW TABLES FROM large LIKE 't0500%'
      10 SHOW COLUMNS FROM large.t050000
      10 SELECT * FROM information_schema.columns WHERE table_name = 't050000'
      100 SELECT * FROM information_schema.tables LIMIT 100
      100 SELECT * FROM information_schema.columns LIMIT 100
      100000 SHOW TABLES FROM large
      """;

  @Test
  void catalog() throws Exception {
    try (Lake lake = new Lake(Files.createDirectories(HOME.resolve("large")));
        Connection connection = DriverManager.getConnection(lake.getJdbcUrl());
        Statement statement = connection.createStatement()) {
      createTables(lake);
      for (String line : STATEMENTS.lines().toList()) {
        String[] parts = line.split(" ", 2);
        measureCall(
            parts[1],
            () -> assertThat(drain(statement, parts[1])).isEqualTo(Integer.parseInt(parts[0])));
      }
      measureCall(
          "JDBC getColumns",
          () ->
              assertThat(connection.getMetaData().getColumns(null, "large", "t050000", "%").next())
                  .isTrue());
      measureCall(
          "tarn search, a common column",
          () -> assertThat(lake.tarn.cli("search", "column_7")).contains("large.t0"));
      measureCall(
          "tarn search, one name",
          () -> assertThat(lake.tarn.cli("search", "t050000")).contains("large.t050000"));
    }
  }

  private static void measureCall(String label, Callable<?> call) throws Exception {
    report(
        "%s: first %.0f ms, then median %.0f ms",
        label, sortedMillis(1, call)[0], sortedMillis(5, call)[2]);
  }

  /** Adds those that an earlier run has not created. */
  private static void createTables(Lake lake) throws Exception {
    Schema schema =
        new Schema(
            IntStream.rangeClosed(1, 10)
                .mapToObj(
                    id -> Types.NestedField.optional(id, "column_" + id, Types.LongType.get()))
                .toList());
    try (RESTCatalog catalog = new RESTCatalog();
        ExecutorService clients = Executors.newFixedThreadPool(16)) {
      catalog.initialize("tarn", lake.client("lake", "client"));
      if (!catalog.namespaceExists(LARGE)) {
        catalog.createNamespace(LARGE);
      }
      Set<TableIdentifier> existing = Set.copyOf(catalog.listTables(LARGE));
      IntStream.range(0, 100_000)
          .mapToObj(index -> TableIdentifier.of(LARGE, "t%06d".formatted(index)))
          .filter(name -> !existing.contains(name))
          .forEach(name -> clients.execute(() -> catalog.createTable(name, schema)));
    }
  }
}
