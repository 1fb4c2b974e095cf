package dev.tarn.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.tarn.access.ReadAccess;
import dev.tarn.model.CatalogObject;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.iceberg.exceptions.ServiceUnavailableException;
import org.apache.iceberg.exceptions.UnprocessableEntityException;
import org.jspecify.annotations.Nullable;

/**
 * A DuckDB database in a worker process, and a directory that is deleted with it. It runs what it
 * is given, so SQL from a user passes {@link ParseTree} first. Only {@link #cancelQuery} and {@link
 * #createLinkName} may be called from other threads.
 */
public final class Sandbox implements AutoCloseable {
  /** The largest row of a result, in Arrow's encoding. */
  static final int MAX_ROW_BYTES = 32 << 20;

  /** Takes the first column of each row, as UTF-8. */
  public interface RowSink {
    void accept(byte[] row) throws IOException;
  }

  private static final int MAX_RETAINED_TABLES = 64;
  private static final int MAX_COPIES = 16;

  public static final String CRASH_MESSAGE =
      "The query's worker process crashed. Other queries are not affected.";

  private final WorkerPool pool;
  private final WorkerPool.Worker worker;
  private final CompletableFuture<@Nullable Void> ended = new CompletableFuture<>();
  private final CountDownLatch released = new CountDownLatch(1);

  /** Whether the pool must end the worker, even if its query has finished. */
  volatile boolean isEvicted;

  private volatile @Nullable String stopped;
  private boolean isBusy;
  private boolean closed;

  @SuppressWarnings("FutureReturnValueIgnored") // The action cannot fail.
  Sandbox(WorkerPool pool, WorkerPool.Worker worker, Duration time) {
    this.pool = pool;
    this.worker = worker;
    ended
        .orTimeout(time.toMillis(), TimeUnit.MILLISECONDS)
        .exceptionally(_ -> {
          cancelQuery(
              "The query ran past the limit of " + time.toSeconds() + " seconds (--query-time).");
          return null;
        });
  }

  /**
   * From here on DuckDB reaches the sandbox's directory and these tables' local files, and at most
   * those of the owner's earlier queries. Call it before defining anything, as it can empty the
   * database.
   */
  public void restrictFileAccess(Collection<ReadAccess> readable) {
    List<CatalogObject> required = readable.stream().map(ReadAccess::requireFiles).toList();
    SandboxState before = worker.state;
    if (before.isRestricted && required.stream().allMatch(before::allowsTable)) {
      return;
    }
    if (before.isRestricted) {
      // The restriction is locked. With the earlier tables in it, a dashboard soon needs no more
      // resets.
      try {
        worker.resetDatabase();
        Files.createDirectories(resolvePath(WorkerMain.WORK));
      } catch (IOException e) {
        cancelQuery("The query could not use a file.");
        throw WorkerPool.createDiskError(e);
      }
    }
    SandboxState state = worker.state;
    state.ownerId = before.ownerId;
    state.tables =
        Stream.concat(required.stream(), before.tables.stream().limit(MAX_RETAINED_TABLES))
            .distinct()
            .toList();
    executeSql(
        "SET allowed_directories = "
            + DuckSql.formatList(listDirectories().stream().map(DuckSql::quoteLiteral).toList())
            + "; SET enable_external_access = false; SET allowed_configs = ['disabled_optimizers', 'TimeZone']; SET lock_configuration = true");
    state.isRestricted = true;
  }

  SandboxState getState() {
    return worker.state;
  }

  /**
   * Returns a schema that holds one relation, and creates both unless an earlier query has.
   *
   * @param key equal only for equal relations
   * @param createSql given the schema's name, the statement that creates the relation
   */
  public String defineRelation(Object key, UnaryOperator<String> createSql) {
    SandboxState state = worker.state;
    String schema = state.schemas.get(key);
    if (schema == null) {
      schema = "tarn_" + ++state.schemaCount;
      executeSql("CREATE SCHEMA " + schema + "; " + createSql.apply(schema));
      state.schemas.put(key, schema);
    }
    return schema;
  }

  /** Whether an earlier query has defined the relation with {@code key}. */
  public boolean hasRelation(Object key) {
    return worker.state.schemas.containsKey(key);
  }

  /**
   * Counts one more table in the database's memory, or returns false if it has its share of them.
   */
  public boolean tryReserveCopy() {
    return worker.state.copyCount++ < MAX_COPIES;
  }

  /** Counts bytes that the directory keeps until the database is reset. Any thread may call it. */
  public synchronized void addStagedBytes(long byteCount) {
    worker.state.stagedBytes += byteCount;
  }

  /**
   * Runs {@code SET target = expression}, with {@code value} bound to the expression's parameter.
   */
  public void assignValue(String target, String expression, @Nullable String value) {
    Map<String, Object> assignments = worker.state.assignments;
    Object assignment = List.of(expression, Optional.ofNullable(value));
    if (assignment.equals(assignments.remove(target))) {
      assignments.put(target, assignment);
      return;
    }
    sendStatement(
        WorkerMain.ASSIGN,
        EngineJson.MAPPER
            .createArrayNode()
            .add("SET " + target + " = " + expression)
            .add(value)
            .toString());
    receiveData();

    assignments.put(target, assignment);
  }

  /**
   * DuckDB's type for each parameter of {@code sql}, which is INVALID where it cannot infer one.
   */
  public List<String> inferParameterTypes(String sql) {
    List<String> types = new ArrayList<>();
    sendStatement(WorkerMain.INFER, sql);
    for (Optional<byte[]> row = receiveData(); row.isPresent(); row = receiveData()) {
      types.add(new String(row.get(), UTF_8));
    }
    return types;
  }

  private List<String> listDirectories() {
    List<String> directories = new ArrayList<>(List.of(resolvePath(WorkerMain.WORK).toString()));
    worker.state.tables.stream()
        .flatMap(table -> table.locations().stream())
        .filter(location -> location.isLocal())
        .forEach(location -> directories.add("/" + location.getPath()));
    return directories;
  }

  /**
   * An unused name, for SQL, of a file in the sandbox's directory. DuckDB takes paths as patterns,
   * so only harmless characters of the hint are kept, for error messages to show.
   */
  public String createLinkName(String hint) {
    checkRunning();
    String last = hint.substring(Math.max(hint.lastIndexOf('/') + 1, hint.length() - 100));
    return WorkerMain.WORK
        + "/"
        + worker.state.linkCount.incrementAndGet()
        + "-"
        + last.replaceAll("[^\\w.-]", "_")
        + ".f";
  }

  /** Where the server finds a file that SQL knows by this name. */
  public Path resolvePath(String name) {
    return worker.directory.resolve(name);
  }

  public void executeSql(String sql) {
    streamRows(sql, _ -> {});
  }

  /** The rows of a statement whose first column is JSON. */
  public List<JsonNode> queryJson(String sql) {
    List<JsonNode> rows = new ArrayList<>();
    streamRows(sql, row -> rows.add(EngineJson.parseRow(row)));
    return rows;
  }

  /** Passes the first column of each row to {@code consumer}, as UTF-8. */
  public void streamRows(String sql, RowSink consumer) {
    sendStatement(WorkerMain.RUN, sql);
    for (Optional<byte[]> row = receiveData(); row.isPresent(); row = receiveData()) {
      try {
        consumer.accept(row.get());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  void sendStatement(int kind, String sql) {
    if (isBusy) {
      // The rest of the abandoned reply would be read as the reply to this statement.
      cancelQuery("The statement failed before it had read the engine's whole reply.");
    }
    checkRunning();
    isBusy = true;
    try {
      WorkerMain.sendMessage(worker.in, kind, sql);
      worker.in.flush();
    } catch (IOException _) {
      throw createExitError();
    }
  }

  /** The next message of the running statement's result, or empty at its end. */
  Optional<byte[]> receiveData() {
    try {
      int kind = worker.out.readUnsignedByte();
      byte[] bytes = WorkerMain.receiveMessage(worker.out);
      isBusy = kind != WorkerMain.DONE && kind != WorkerMain.FAILED;
      return switch (kind) {
        case WorkerMain.DONE -> Optional.empty();
        case WorkerMain.FAILED -> throw translateError(new String(bytes, UTF_8));
        case WorkerMain.ROW_TOO_LARGE ->
            throw new UnprocessableEntityException(
                "Cannot return a row: its %s bytes are past the limit of %d MiB for one row. Select less of a large value.",
                new String(bytes, UTF_8), MAX_ROW_BYTES >> 20);
        default -> Optional.of(bytes);
      };
    } catch (IOException _) {
      throw createExitError();
    }
  }

  private UnprocessableEntityException createExitError() {
    if (stopped != null) {
      return new QueryCancelledException(stopped);
    }
    String reason = describeExit();
    cancelQuery(reason);
    return new UnprocessableEntityException("%s", reason);
  }

  private String describeExit() {
    Process process =
        worker.process.onExit().completeOnTimeout(worker.process, 2, TimeUnit.SECONDS).join();
    return switch (process.isAlive() ? 0 : process.exitValue()) {
      case WorkerMain.OUT_OF_MEMORY -> formatOutOfMemoryMessage();
      case WorkerMain.OUT_OF_HEAP ->
          "Cannot run the query: one of its rows, or its plan, is past the limit of %d MiB. Select less of a large value, or shorten the query."
              .formatted(MAX_ROW_BYTES >> 20);
      default -> CRASH_MESSAGE;
    };
  }

  private String formatOutOfMemoryMessage() {
    return "The query needs more than the limits of %d MB of memory (--query-memory) and %d MB of disk (--query-disk). Narrow it, or run it in Spark or Trino."
        .formatted(pool.getLimits().memory() >> 20, pool.getLimits().disk() >> 20);
  }

  private RuntimeException translateError(String message) throws IOException {
    String text = message.replace(worker.directory + "/", "");
    for (String directory : listDirectories()) {
      text = text.replace(directory, "");
    }
    int json = text.indexOf("{\"exception_type\"");
    JsonNode error =
        json < 0
            ? EngineJson.MAPPER.createObjectNode().put("error_message", text)
            : EngineJson.MAPPER.readTree(text.substring(json));
    return error.path("exception_type").asText().equals("Out of Memory")
        ? new UnprocessableEntityException("%s", formatOutOfMemoryMessage())
        : EngineException.of(error);
  }

  /** Kills the worker. Whatever the sandbox is doing or is asked next fails with this reason. */
  public synchronized void cancelQuery(String reason) {
    if (stopped == null && !closed) {
      stopped = reason;
      worker.process.toHandle().destroyForcibly();
    }
  }

  boolean isStopped() {
    return stopped != null;
  }

  /** Throws if the sandbox was stopped. Long work on the server's side calls it between steps. */
  public void checkRunning() {
    if (stopped != null) {
      throw new QueryCancelledException(stopped);
    }
  }

  void awaitClose() {
    if (!Uninterruptibles.awaitUninterruptibly(released, Duration.ofSeconds(40))) {
      throw new ServiceUnavailableException(
          "A query that was stopped has not let go of its files yet.");
    }
  }

  @Override
  public void close() {
    if (isBusy) {
      // A worker in the middle of a result cannot be reused.
      cancelQuery("The query was cancelled.");
    }
    synchronized (this) {
      if (closed) {
        return;
      }
      closed = true;
    }
    ended.complete(null);
    try {
      pool.releaseWorker(this, worker);
    } finally {
      released.countDown();
    }
  }
}
