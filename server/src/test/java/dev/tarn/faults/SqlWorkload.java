package dev.tarn.faults;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Splitter;
import com.google.common.collect.HashMultiset;
import dev.tarn.faults.SqlWrite.Command;
import dev.tarn.server.Http;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Clients that write to shared tables with SQL through any node, and never repeat a statement. */
final class SqlWorkload implements AutoCloseable {
  private static final List<String> TABLE_PROPERTIES =
      List.of(formatProperties(3, "merge-on-read"), formatProperties(2, "copy-on-write"));
  private static final int CLIENT_COUNT = 3;
  private static final int INITIAL_ROW_COUNT = 3;
  private static final Duration INTERVAL = Duration.ofMillis(100);

  private final List<Http> nodes;
  private final Queue<SqlWrite> history = new ConcurrentLinkedQueue<>();
  private final AtomicInteger numbers = new AtomicInteger(INITIAL_ROW_COUNT);
  private final List<CompletableFuture<Void>> clients;
  private volatile boolean isStopped;

  SqlWorkload(List<Http> nodes, long seed) {
    this.nodes = nodes;
    for (int table = 0; table < TABLE_PROPERTIES.size(); table++) {
      runSql(
              nodes.get(table % nodes.size()),
              "CREATE TABLE sql_%d WITH (%s) AS SELECT range AS id, '' AS log FROM range(%d)"
                  .formatted(table, TABLE_PROPERTIES.get(table), INITIAL_ROW_COUNT))
          .ok();
    }
    clients =
        IntStream.range(0, CLIENT_COUNT)
            .mapToObj(client ->
                CompletableFuture.runAsync(
                    () -> runClient(new Random(seed * 7919 + client * 104_729L)),
                    task -> new Thread(task).start()))
            .toList();
  }

  private static String formatProperties(int formatVersion, String mode) {
    return "'format-version' = '%d', 'write.delete.mode' = '%2$s', 'write.update.mode' = '%2$s', 'write.merge.mode' = '%2$s'"
        .formatted(formatVersion, mode);
  }

  private static Http.Response runSql(Http node, String sql) {
    return node.send("POST", "/api/v1/query", "{\"sql\": \"" + sql + "\"}");
  }

  private void runClient(Random random) {
    Queue<SqlWrite> deletable = new ArrayDeque<>();
    while (!isStopped) {
      Command command =
          Command.values()[
              random.nextInt(Command.values().length - (deletable.size() < 3 ? 1 : 0))];
      SqlWrite undone = command == Command.DELETE ? deletable.remove() : null;
      SqlWrite write =
          runWrite(
              nodes.get(random.nextInt(nodes.size())),
              command,
              undone == null ? random.nextInt(TABLE_PROPERTIES.size()) : undone.table(),
              undone == null ? numbers.incrementAndGet() : undone.number());
      history.add(write);
      if (command == Command.INSERT && write.isAcknowledged() && random.nextInt(4) > 0) {
        deletable.add(write);
      }
      LockSupport.parkNanos(INTERVAL.toNanos());
    }
  }

  private static SqlWrite runWrite(Http node, Command command, int table, int number) {
    String template =
        switch (command) {
          case INSERT -> "INSERT INTO sql_%d VALUES (%d, '')";
          case UPDATE -> "UPDATE sql_%d SET log = log || ' %d' WHERE id = %d";
          case MERGE ->
              "MERGE INTO sql_%d t USING (VALUES (%d), (%d)) s(id) ON t.id = s.id"
                  + " WHEN MATCHED THEN UPDATE SET log = t.log || ' %2$d' WHEN NOT MATCHED THEN INSERT VALUES (s.id, '')";
          case DELETE -> "DELETE FROM sql_%d WHERE id = %d";
        };
    try {
      Http.Response response =
          runSql(node, template.formatted(table, number, number % INITIAL_ROW_COUNT));
      return new SqlWrite(command, table, number, response.status(), response.body());
    } catch (UncheckedIOException e) {
      return new SqlWrite(command, table, number, 0, e.getMessage());
    }
  }

  long countAcknowledged() {
    return history.stream().filter(SqlWrite::isAcknowledged).count();
  }

  List<SqlWrite> listLatestWrites() {
    return List.copyOf(history).reversed().stream().limit(CLIENT_COUNT).toList();
  }

  Map<String, Long> countByStatus() {
    return history.stream()
        .collect(
            Collectors.groupingBy(
                write -> write.command() + " " + write.status(),
                TreeMap::new,
                Collectors.counting()));
  }

  /** Stops the clients, and checks every table as every node reads it. */
  List<String> findViolations() {
    close();
    List<String> violations = new ArrayList<>();
    for (int table : IntStream.range(0, TABLE_PROPERTIES.size()).toArray()) {
      List<SqlWrite> writes = history.stream().filter(write -> write.table() == table).toList();
      nodes.forEach(node ->
          violations.addAll(SqlWriteChecker.findViolations(writes, readContents(node, table))));
    }
    return violations;
  }

  private static SqlWriteChecker.Contents readContents(Http node, int table) {
    SqlWriteChecker.Contents contents =
        new SqlWriteChecker.Contents(HashMultiset.create(), HashMultiset.create());
    List<Integer> initialIds = new ArrayList<>();
    for (JsonNode row : runSql(node, "SELECT id, log FROM sql_" + table).ok().json().get("rows")) {
      int id = row.get(0).asInt();
      (id < INITIAL_ROW_COUNT ? initialIds : contents.inserted()).add(id);
      Splitter.on(' ')
          .omitEmptyStrings()
          .split(row.get(1).asText())
          .forEach(number -> contents.logged().add(Integer.valueOf(number)));
    }
    assertThat(initialIds)
        .as("the initial rows of sql_" + table)
        .hasSize(INITIAL_ROW_COUNT)
        .doesNotHaveDuplicates();
    return contents;
  }

  @Override
  public void close() {
    isStopped = true;
    clients.forEach(CompletableFuture::join);
  }
}
