package dev.tarn.engine;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import java.io.DataOutputStream;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Properties;
import java.util.UUID;
import org.duckdb.DuckDBConnection;
import org.duckdb.DuckDBDriver;
import org.duckdb.DuckDBPreparedStatement;
import org.duckdb.DuckDBResultSet;

/** One DuckDB database inside the worker process. */
final class WorkerDatabase {
  /**
   * Lists the optimizers that are disabled while a plan is read for pushdown. They would draw
   * conclusions from the placeholder tables being empty.
   */
  private static final String PREPARATION =
      """
      SET VARIABLE tarn_off = (SELECT string_agg(name, ',') FROM duckdb_optimizers() WHERE name NOT IN (
        'expression_rewriter', 'filter_pullup', 'filter_pushdown', 'cte_filter_pusher', 'cte_inlining',
        'deliminator', 'unused_columns'))
      """;

  /** Files are on local disk by now, so reading ahead would only copy pages that get skipped. */
  private static final String SETTINGS =
      """
      SET errors_as_json = true; SET TimeZone = 'UTC'; SET Calendar = 'gregorian';
      SET disable_parquet_prefetching = true; SET enable_external_file_cache = false;
      SET parquet_metadata_cache = true;
      """;

  /** The minimum that DuckDB documents for one thread. */
  private static final long BYTES_PER_THREAD = 125_000_000;

  private static final JsonFactory JSON = new JsonFactory();

  private final Connection database;
  private final DeleteLookup deleteLookup;

  WorkerDatabase(long memory, long disk) {
    Properties settings = new Properties();
    settings.setProperty(DuckDBDriver.JDBC_STREAM_RESULTS, "true");
    settings.setProperty("autoinstall_known_extensions", "false");
    settings.setProperty("autoload_known_extensions", "false");
    settings.setProperty("memory_limit", memory + "B");
    settings.setProperty("temp_directory", WorkerMain.WORK + "/spill-" + UUID.randomUUID());
    settings.setProperty("max_temp_directory_size", disk + "B");
    int threadCount = computeThreadCount(memory, Runtime.getRuntime().availableProcessors());
    settings.setProperty("threads", Integer.toString(threadCount));
    DuckDBDriver.clearFunctionsRegistry();
    try {
      database = new DuckDBDriver().connect("jdbc:duckdb:", settings);
      try (Statement statement = database.createStatement()) {
        statement.execute(SETTINGS + PREPARATION);
      }
      deleteLookup = new DeleteLookup();
      deleteLookup.registerFunction(database);
      BucketFunctions.registerFunctions(database);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  static int computeThreadCount(long memoryBytes, int processorCount) {
    return Math.clamp(memoryBytes / BYTES_PER_THREAD, 1, processorCount);
  }

  /** Runs statements, and sends the first column of each row of the last as text. */
  void sendTextRows(String sql, DataOutputStream out) throws IOException {
    execute(
        sql,
        out,
        rows -> {
          while (rows.next()) {
            WorkerMain.sendMessage(
                out, WorkerMain.ROW, requireNonNullElse(rows.getString(1), "null"));
          }
        });
  }

  void sendBatches(String sql, DataOutputStream out) throws IOException {
    execute(sql, out, new BatchWriter(out)::sendResult);
  }

  /**
   * {@code request} is a JSON array of a statement, and the text or null to bind if it has a
   * parameter.
   */
  void assignValue(byte[] request, DataOutputStream out) throws IOException {
    String sql;
    String value;
    try (JsonParser json = JSON.createParser(request)) {
      json.nextToken();
      sql = json.nextTextValue();
      value = json.nextTextValue();
    }
    try (PreparedStatement statement = database.prepareStatement(sql)) {
      if (statement.getParameterMetaData().getParameterCount() > 0) {
        statement.setString(1, value);
      }
      statement.execute();
      WorkerMain.sendMessage(out, WorkerMain.DONE, "");
    } catch (SQLException e) {
      WorkerMain.sendMessage(out, WorkerMain.FAILED, String.valueOf(e.getMessage()));
    }
    out.flush();
  }

  void sendParameterTypes(String sql, DataOutputStream out) throws IOException {
    try (PreparedStatement statement = database.prepareStatement(sql)) {
      for (int index = 1; index <= statement.getParameterMetaData().getParameterCount(); index++) {
        WorkerMain.sendMessage(
            out, WorkerMain.ROW, statement.getParameterMetaData().getParameterTypeName(index));
      }
      WorkerMain.sendMessage(out, WorkerMain.DONE, "");
    } catch (SQLException e) {
      WorkerMain.sendMessage(out, WorkerMain.FAILED, String.valueOf(e.getMessage()));
    }
    out.flush();
  }

  private interface ResultSender {
    void sendResult(DuckDBResultSet rows) throws SQLException, IOException;
  }

  private void execute(String sql, DataOutputStream out, ResultSender sender) throws IOException {
    deleteLookup.mapBitmap();
    try (Statement statement = database.createStatement()) {
      if (statement.execute(sql)) {
        try (ResultSet rows = statement.getResultSet()) {
          sender.sendResult(rows.unwrap(DuckDBResultSet.class));
        }
      }
      WorkerMain.sendMessage(out, WorkerMain.DONE, "");
    } catch (SQLException e) {
      WorkerMain.sendMessage(
          out, WorkerMain.FAILED, findCause(sql, String.valueOf(e.getMessage())));
    }
    out.flush();
  }

  /**
   * The driver's result sets lose the cause of a failure before the first row. Its chunked results
   * keep that, but end silently on a later failure, so they serve only to ask for the cause again.
   */
  private String findCause(String sql, String message) {
    if (!message.endsWith("Invalid result set")) {
      return message;
    }
    try (DuckDBPreparedStatement again = database.unwrap(DuckDBConnection.class).prepare(sql)) {
      again.query().close();
      return "The query failed while it ran, and DuckDB gave no cause.";
    } catch (SQLException e) {
      return String.valueOf(e.getMessage());
    }
  }

  void close() {
    try {
      database.close();
      deleteLookup.close();
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }
}
