package dev.tarn.maintenance;

import static dev.tarn.maintenance.TestTableWriter.ids;
import static dev.tarn.maintenance.TestTableWriter.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tarn.database.RequestContext;
import dev.tarn.database.ServerState;
import dev.tarn.maintenance.jobs.JobQueue;
import dev.tarn.server.Http;
import dev.tarn.server.ServerInternals;
import dev.tarn.server.TestServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Health, policies and jobs. */
@Tag("both-databases")
class PolicyTest extends MaintenanceTestBase {
  private static ConditionFactory soon() {
    return await().atMost(Duration.ofSeconds(90));
  }

  private TestTableWriter createIn(String namespace, String table) {
    if (!catalog.namespaceExists(Namespace.of(namespace))) {
      catalog.createNamespace(Namespace.of(namespace));
    }
    return new TestTableWriter(
        catalog.createTable(TableIdentifier.of(namespace, table), TestTableWriter.SCHEMA));
  }

  private static void fragment(TestTableWriter writer, int files) {
    for (int i = 0; i < files; i++) {
      writer.append(rows(10L * i, 10L * i + 10));
    }
  }

  private JsonNode health(TestTableWriter writer) {
    return tarn.cli("table", "health", name(writer), "--json").json();
  }

  private JsonNode jobs(TestTableWriter writer) {
    return run("jobs", writer, "--json").json();
  }

  @Test
  void healthCountsWhatIsWrongAndRanksTheWorstFirst() {
    createIn("ranked", "fine").append(rows(0, 10));
    TestTableWriter bad = createIn("ranked", "bad");
    fragment(bad, 5);
    bad.delete(row -> (Long) row.get(0) < 4);
    bad.upsert(rows(20, 21), List.of());

    JsonNode health = health(bad);
    Map.of(
            "small-files",
            5,
            "rows",
            50,
            "deleted-rows",
            5,
            "position-delete-files",
            1,
            "equality-delete-files",
            1,
            "deletion-vectors",
            0,
            "manifests",
            7,
            "snapshots",
            7)
        .forEach(
            (field, count) -> assertThat(health.get(field).asInt()).as(field).isEqualTo(count));
    assertThat(health.get("freeable-bytes").asLong()).isPositive();
    assertThat(tarn.cli("table", "health", name(bad)).ok().out())
        .contains("10.0%", "tarn maintain lake.ranked.bad --only compact");
    assertThat(tarn.cli("table", "health", "lake.ranked").ok().out())
        .containsSubsequence("lake.ranked.bad", "lake.ranked.fine");

    Http viewer = tarn.as(tarn.principal("viewer"));
    tarn.grant("viewer", "lake.ranked.fine", "viewer");
    assertThat(viewer.get("/api/v1/table-health?in=lake").ok().json().findValuesAsText("table"))
        .containsExactly("lake.ranked.fine");
    run("maintain", bad).ok();
    assertThat(health(bad).get("advice")).isEmpty();
  }

  @Test
  void policyIsInheritedAndItsJobsFollowCommits() {
    TestTableWriter waiting = createIn("kept", "waiting");
    TestTableWriter exempt = createIn("kept", "exempt");
    TestTableWriter outside = createIn("other", "outside");
    Stream.of(waiting, exempt, outside).forEach(writer -> fragment(writer, 5));

    tarn.cli("policy", "set", name(exempt), "maintain=off").ok();
    tarn.cli("policy", "set", "lake.kept", "Maintain=ON", "every=0").ok();
    soon().until(() -> waiting.total("data-files") == 1);
    TestTableWriter later = createIn("kept", "later");
    fragment(later, 5);
    soon().until(() -> jobs(later).toString().contains("Rewrote 5 data files"));

    assertThat(ids(later.read())).hasSize(50);
    assertThat(jobs(exempt)).isEmpty();
    assertThat(jobs(outside)).isEmpty();
    assertThat(tarn.cli("policy", "show", name(later)).ok().out())
        .containsPattern("compact +on +lake.kept\n")
        .containsPattern("orphan-age +3d +-");
    tarn.cli("policy", "unset", name(exempt), "compact").ok();
    soon().until(() -> exempt.total("data-files") == 1);
    assertThat(tarn.cli("policy", "set", "lake", "compcat=on").err()).contains("no policy setting");
    assertThat(tarn.cli("policy", "set", "lake", "expire=maybe").err()).contains("on or off");
  }

  @Test
  void deadlineErasesAndATableThatMissesItShows() {
    TestTableWriter writer = createIn("deadline", "people");
    writer.append(rows(0, 4));
    writer
        .table()
        .manageSnapshots()
        .createTag("audit", writer.table().currentSnapshot().snapshotId())
        .commit();
    tarn.cli("policy", "set", name(writer), "erase-within=2s", "every=0").ok();
    soon().until(() -> jobs(writer).toString().contains("Nothing was due"));
    assertThat(health(writer).get("erase-by").isNull()).isTrue();

    writer.delete(row -> row.get(0).equals(1L));
    soon().until(() -> jobs(writer).toString().contains("Tag audit"));
    soon().until(() -> health(writer).get("overdue").asBoolean());
    soon()
        .until(() -> tarn.anonymous().get("/metrics").body().contains("tarn_erasure_overdue 1.0"));

    // The policy's jobs commit too, and Iceberg does not retry the removal of a ref.
    tarn.cli("table", "drop-ref", name(writer), "audit").ok();
    soon().until(() -> !health(writer).get("overdue").asBoolean());
    soon().until(() -> run("receipts", writer, "--json").json().at("/0/complete").asBoolean());
  }

  @Test
  void queuedJobSurvivesARestartAndActsWithItsOwnersPresentPrivileges() {
    try (TestServer own = new TestServer(directory.resolve("restarted"))) {
      ServerInternals internals = new ServerInternals(own);
      for (String user : List.of("ann", "bob")) {
        own.admin().createTable("default", user).ok();
      }
      // As if a node that has since died were at work on both tables.
      internals
          .getChangeLog()
          .write(
              RequestContext.SYSTEM,
              transaction -> {
                transaction
                    .sql()
                    .execute(
                        "INSERT INTO jobs SELECT id, 'policy', id, '', '', 'RUNNING', 1, 0, ?, '' FROM objects WHERE kind = 'TABLE'",
                        Long.MAX_VALUE / 2);
                transaction
                    .sql()
                    .execute("INSERT INTO job_tables SELECT id, object_id, NULL FROM jobs");
              });
      Http ann = own.as(own.principal("ann"));
      Http bob = own.as(own.principal("bob"));
      own.grant("select,write", "lake.default.ann", "ann");
      own.grant("select,write", "lake.default.bob", "bob");
      String anns =
          "/api/v1/jobs/"
              + ann.post("/api/v1/tables/lake.default.ann/maintain", "{}").ok().getText("id");
      String bobs =
          "/api/v1/jobs/"
              + bob.post("/api/v1/tables/lake.default.bob/maintain", "{}").ok().getText("id");
      ann.post("/api/v1/tables/lake.default.ann/erase", "{}").refused(403, "alter");
      ann.post("/api/v1/tables/lake.default.ann/maintain", "{'dry-run':true}")
          .refused(400, "/preview");
      ann.get(bobs).refused(404, "no job");
      assertThat(ann.get("/api/v1/jobs").json().findValuesAsText("object"))
          .contains("lake.default.ann")
          .doesNotContain("lake.default.bob");
      own.revoke("write", "lake.default.bob", "bob");

      own.restart();
      Http admin = own.admin();
      assertThat(admin.get(anns).getText("state")).isEqualTo("waiting");
      new ServerInternals(own)
          .getChangeLog()
          .write(
              RequestContext.SYSTEM,
              transaction ->
                  transaction.sql().execute("UPDATE jobs SET due_at = 0 WHERE state = 'RUNNING'"));

      soon().until(() -> admin.get(anns).getText("state").equals("done"));
      soon().until(() -> admin.get(bobs).getText("state").equals("failed"));
      assertThat(admin.get(bobs).getText("report")).contains("bob lacks write");
    }
  }

  @Test
  void nothingRunsAfterARestoreUntilSomeoneResumes() {
    try (TestServer own = new TestServer(directory.resolve("paused"))) {
      own.admin().createTable("default", "t").ok();
      new ServerInternals(own)
          .getChangeLog()
          .write(
              RequestContext.SYSTEM,
              transaction ->
                  transaction
                      .sql()
                      .execute("INSERT INTO settings VALUES (?, '')", ServerState.PAUSED));
      own.restart();

      assertThat(own.cli("maintain", "lake.default.t").err()).contains("paused after a restore");
      assertThat(own.cli("erase", "lake.default.t", "--yes").err())
          .contains("paused after a restore");
      own.cli("recovery", "resume").ok();
      own.cli("maintain", "lake.default.t").ok();
    }
  }

  @Test
  void reportKeepsNoPartitionValue() {
    assertThat(JobQueue.sanitizeReport("No file s3://b/t/data/email=a%40b/day=1/x.parquet here"))
        .isEqualTo("No file s3://b/t/data/.../.../x.parquet here");
  }
}
