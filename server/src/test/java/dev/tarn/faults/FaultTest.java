package dev.tarn.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tarn.server.Http;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Two nodes under load while things break. For a long run, give -Dfaults=100 and any -Dseed. */
@Tag("external")
class FaultTest {
  private static final long SEED = Long.getLong("seed", 1);

  private enum Fault {
    KILL_NODE,
    PAUSE_NODE,
    CRASH_POSTGRES,
    CUT_AFTER_COMMIT,
    FAIL_STORAGE_WRITES
  }

  private final Random random = new Random(SEED);
  private Postgres postgres;
  private PostgresFaultProxy proxy;
  private List<Node> nodes;
  private List<Http> clients;
  private Workload workload;

  @BeforeEach
  void start(@TempDir Path directory) throws IOException {
    postgres = new Postgres();
    proxy = new PostgresFaultProxy(postgres.port);
    nodes =
        List.of(
            new Node(directory.resolve("one"), proxy.url("postgres")),
            new Node(directory.resolve("two"), proxy.url("postgres")));
    nodes.forEach(Node::awaitReady);
    Http admin = nodes.get(0).admin();
    clients = nodes.stream().map(node -> admin.at(node.http.uri())).toList();
    workload = new Workload(clients, SEED);
  }

  @AfterEach
  void stop() throws IOException {
    nodes.forEach(Node::close);
    workload.stop();
    proxy.close();
    postgres.close();
  }

  @Test
  void nothingIsLostOrStale() {
    List<Fault> faults = new ArrayList<>();
    for (int i = 0; i < Integer.getInteger("faults", Fault.values().length); i++) {
      faults.add(Fault.values()[i % Fault.values().length]);
    }
    Collections.shuffle(faults, random);
    List<Call> history;
    try (SqlWorkload sqlWorkload = new SqlWorkload(clients, SEED)) {
      for (Fault fault : faults) {
        waitForProgress(sqlWorkload);
        inject(fault, nodes.get(random.nextInt(2)));
        nodes.forEach(Node::awaitReady);
      }
      waitForProgress(sqlWorkload);
      history = workload.finish();
      List<String> violations = sqlWorkload.findViolations();
      System.out.printf(
          "Seed %d, SQL statements by status: %s%n", SEED, sqlWorkload.countByStatus());
      assertThat(violations).isEmpty();
    }

    Map<String, Long> counts =
        history.stream()
            .collect(
                Collectors.groupingBy(
                    call -> call.what().getClass().getSimpleName() + " " + call.status(),
                    TreeMap::new,
                    Collectors.counting()));
    System.out.printf(
        "Seed %d, %d faults, %d lost answers to COMMIT, calls by status: %s%n",
        SEED, faults.size(), proxy.cuts.get(), counts);
    assertThat(HistoryChecker.violations(history)).isEmpty();
    assertThat(counts)
        .containsKeys(
            "Commit 200",
            "Commit 204",
            "Commit 429",
            "Commit 500",
            "Move 204",
            "Read 200",
            "Read 503");
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "the read barrier | AND stale <> '' | AND stale <  ''",
        "the swap | AND version = $5 | AND version >=$5"
      })
  void checkerNoticesSabotage(String part, String sql, String broken) {
    awaitMoreCommits(20);
    assertThat(HistoryChecker.violations(workload.soFar()))
        .noneMatch(violation -> violation.startsWith("a later read"));
    proxy.replace(sql, broken);

    await()
        .atMost(Duration.ofSeconds(60))
        .pollInterval(Duration.ofSeconds(1))
        .untilAsserted(() ->
            assertThat(HistoryChecker.violations(workload.soFar()))
                .as(part)
                .anyMatch(violation -> violation.startsWith("a later read")));
  }

  private void waitForProgress(SqlWorkload sqlWorkload) {
    long target = sqlWorkload.countAcknowledged() + 2;
    awaitMoreCommits(20);
    await()
        .atMost(Duration.ofSeconds(60))
        .untilAsserted(() ->
            assertThat(sqlWorkload.countAcknowledged())
                .as(() -> "acknowledged statements, after " + sqlWorkload.listLatestWrites())
                .isGreaterThanOrEqualTo(target));
  }

  private void awaitMoreCommits(int count) {
    long target = workload.acknowledgedCommits() + count;
    await().atMost(Duration.ofSeconds(60)).until(() -> workload.acknowledgedCommits() >= target);
  }

  private void inject(Fault fault, Node node) {
    switch (fault) {
      case KILL_NODE -> {
        node.close();
        node.start();
      }
      case PAUSE_NODE -> {
        node.signal("STOP");
        // The long pause outlasts the time for which PostgreSQL lets a node hold the writers' lock.
        last(random.nextInt(4) == 0 ? 6000 : 500);
        node.signal("CONT");
      }
      case CRASH_POSTGRES -> {
        postgres.crash();
        last(2500);
        postgres.start();
      }
      case CUT_AFTER_COMMIT -> {
        int target = proxy.cuts.get() + 8;
        proxy.cutAfterNextCommits(6);
        proxy.cutAfterNextSqlCommits(2);
        await().atMost(Duration.ofSeconds(60)).until(() -> proxy.cuts.get() == target);
      }
      case FAIL_STORAGE_WRITES -> {
        node.limitFiles("100");
        last(700);
        node.limitFiles("unlimited");
      }
    }
  }

  /** How long a fault lasts is part of the fault. */
  private static void last(long millis) {
    LockSupport.parkNanos(Duration.ofMillis(millis).toNanos());
  }
}
