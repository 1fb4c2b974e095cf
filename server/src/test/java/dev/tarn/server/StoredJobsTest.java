package dev.tarn.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tarn.engine.QueryLimits;
import dev.tarn.http.Endpoint;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The limits of stored jobs, and jobs on two nodes. */
class StoredJobsTest {
  private static final String PROJECT = "/bigquery/v2/projects/lake";
  private static final String ROWS =
      "SELECT n, REPEAT(CAST(n AS STRING), 50) FROM UNNEST(GENERATE_ARRAY(1, %d)) n ORDER BY n";
  private static final String ENDLESS =
      "WITH t AS (SELECT n FROM UNNEST(GENERATE_ARRAY(1, 9000)) n) SELECT COUNT(*) FROM t a, t b, t c WHERE SIN(a.n + b.n + c.n) = 0.5";

  @TempDir Path directory;

  private static Http.Response insertJob(Http client, String jobId, String sql) {
    return client.post(
        PROJECT + "/jobs",
        "{'jobReference':{'jobId':'%s'},'configuration':{'query':{'query':'%s'}}}",
        jobId,
        sql);
  }

  private static Http.Response awaitResult(Http client, String jobId) {
    return await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () -> client.get(PROJECT + "/queries/" + jobId + "?maxResults=1"),
            response -> response.json().path("jobComplete").asBoolean(true));
  }

  @Test
  void limitsSizeAndAge() {
    ServerSettings settings =
        new ServerSettings(
            directory,
            TestDatabases.forThisRun(),
            TestServer.MASTER_KEY,
            TestServer.SECRET,
            new Endpoint("127.0.0.1", 0, null, null, Set.of()),
            Duration.ofHours(1),
            Duration.ofDays(1),
            new QueryLimits(Duration.ofMinutes(1), 1L << 30, 2, 20L << 20),
            null);
    try (TestServer tarn = new TestServer(settings)) {
      Http admin = tarn.admin();
      insertJob(admin, "large", ROWS.formatted(20_000)).ok();
      assertThat(awaitResult(admin, "large").body()).contains("responseTooLarge", "limit of 2 MiB");
      insertJob(admin, "write", "CREATE SCHEMA created").ok();
      awaitResult(admin, "write").ok();
      for (int job = 0; job < 8; job++) {
        insertJob(admin, "job" + job, ROWS.formatted(8000)).ok();
        awaitResult(admin, "job" + job).ok();
      }
      assertThat(awaitResult(admin, "job0").body()).contains("notFound", "was deleted");
      awaitResult(admin, "job4").ok();

      tarn.server().getComponents().storedJobs.cleanJobs(Instant.now().plus(Duration.ofHours(25)));
      assertThat(admin.get(PROJECT + "/jobs").json().findValuesAsText("jobId"))
          .containsExactly("write");
      assertThat(insertJob(admin, "write", "CREATE SCHEMA created").status()).isEqualTo(409);
      assertThat(directory.resolve("private/results").toFile().list()).isNullOrEmpty();
    }
  }

  @Test
  @Tag("external")
  void anyNodePagesAndCancels() {
    String database = TestDatabases.newPostgres();
    try (TestServer first = new TestServer(directory.resolve("first"), database);
        TestServer second = new TestServer(directory.resolve("second"), database)) {
      List<Http> nodes = List.of(first.admin(), second.admin());
      insertJob(nodes.get(0), "paged", ROWS.formatted(30_000)).ok();
      assertThat(insertJob(nodes.get(1), "paged", "SELECT 1").status()).isEqualTo(409);
      awaitResult(nodes.get(1), "paged").ok();
      List<Long> values = new ArrayList<>();
      for (String token = ""; token != null; ) {
        JsonNode page =
            nodes
                .get(values.size() / 7000 % 2)
                .get(PROJECT + "/queries/paged?maxResults=7000&pageToken=" + token)
                .ok()
                .json();
        page.get("rows").forEach(row -> values.add(row.at("/f/0/v").asLong()));
        token = page.path("pageToken").textValue();
      }
      assertThat(values).isEqualTo(LongStream.rangeClosed(1, 30_000).boxed().toList());

      assertThat(insertJob(nodes.get(0), "cancelled", ENDLESS).getText("status/state"))
          .isEqualTo("RUNNING");
      nodes.get(1).post(PROJECT + "/jobs/cancelled/cancel", "").ok();
      assertThat(awaitResult(nodes.get(1), "cancelled").getText("error/errors/0/reason"))
          .isEqualTo("stopped");

      insertJob(nodes.get(0), "lost", ENDLESS).ok();
      second.server().getComponents().storedJobs.cleanJobs(Instant.now().plusSeconds(60));
      assertThat(awaitResult(nodes.get(1), "lost").getText("error/errors/0/reason"))
          .isEqualTo("jobBackendError");
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() ->
              !nodes
                  .get(0)
                  .get("/api/v1/queries")
                  .json()
                  .findValuesAsText("state")
                  .contains("running"));
    }
  }
}
