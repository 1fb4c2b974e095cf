package dev.tarn.maintenance.erasure;

import static dev.tarn.maintenance.TestTableWriter.ids;
import static dev.tarn.maintenance.TestTableWriter.row;
import static dev.tarn.maintenance.TestTableWriter.rows;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tarn.maintenance.FileContentScanner;
import dev.tarn.maintenance.MaintenanceTestBase;
import dev.tarn.maintenance.TestTableWriter;
import dev.tarn.maintenance.context.TableJobContext;
import dev.tarn.server.Rows;
import dev.tarn.server.ServerInternals;
import dev.tarn.server.TestServer;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.GenericStatisticsFile;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ErasureTest extends MaintenanceTestBase {
  /** Short and last in order, so that it shows whole in column bounds. */
  static String marker(String kind) {
    return "zq7" + kind.replace(" ", "");
  }

  /** Puts a marker wherever a table can hold a value, and returns its row. */
  static Record plant(TestTableWriter writer, String marker) throws IOException {
    Record row = row(100, marker, marker);
    writer.append(rows(0, 4));
    writer.append(List.of(row, row(101, "p1", "neighbour")));
    String statistics = writer.table().location() + "/metadata/sketch.stats";
    try (OutputStream out = writer.table().io().newOutputFile(statistics).create()) {
      out.write(marker.getBytes(StandardCharsets.UTF_8));
    }
    long head = writer.table().currentSnapshot().snapshotId();
    writer
        .table()
        .updateStatistics()
        .setStatistics(new GenericStatisticsFile(head, statistics, 9, 1, List.of()))
        .commit();
    writer.append(rows(4, 6));
    return row;
  }

  static void query(TestServer tarn, String table, String marker) {
    assertThat(
            tarn.cli("sql", "SELECT * FROM " + table + " WHERE name = '" + marker + "'").ok().out())
        .contains(marker);
  }

  @ParameterizedTest
  @ValueSource(strings = {"vector", "position", "equality", "partition", "expired"})
  void noFileHoldsADeletedRowAfterwards(String how) throws Exception {
    String marker = marker(how);
    boolean partitioned = !how.equals("vector") && !how.equals("position");
    TestTableWriter writer =
        create(
            TestTableWriter.SCHEMA,
            spec -> partitioned ? spec.identity("part") : spec,
            how.equals("position") ? 2 : 3,
            "write.summary.partition-limit",
            "10",
            "write.metadata.compression-codec",
            partitioned ? "gzip" : "none",
            "write.metadata.previous-versions-max",
            "3");
    Record row = plant(writer, marker);
    for (Path file : files(writer)) {
      Files.createFile(file.resolveSibling("." + file.getFileName() + ".crc")); // As Hadoop does.
    }
    query(tarn, name(writer), marker);
    switch (how) {
      case "vector", "position" -> writer.delete(found -> found.get(0).equals(100L));
      case "equality" -> writer.upsert(List.of(row), List.of());
      default ->
          writer
              .table()
              .newDelete()
              .deleteFromRowFilter(Expressions.equal("part", marker))
              .commit();
    }
    if (how.equals("expired")) {
      writer
          .table()
          .expireSnapshots()
          .expireOlderThan(Long.MAX_VALUE)
          .cleanExpiredFiles(false)
          .commit();
    }
    List<String> before = FileContentScanner.in(tarn.settings().data(), marker);
    assertThat(before)
        .anyMatch(file -> file.endsWith(".parquet"))
        .anyMatch(file -> file.endsWith("-m0.avro"));
    assertThat(before.stream().anyMatch(file -> file.endsWith(".metadata.json")))
        .isEqualTo(partitioned);

    assertThat(run("erase", writer, "--yes").ok().out()).contains("Erased and verified");

    assertThat(FileContentScanner.in(tarn.settings().data(), marker)).isEmpty();
    assertThat(ids(writer.read())).containsExactly(0L, 1L, 2L, 3L, 4L, 5L, 101L);
    writer.append(rows(6, 7));
    assertThat(tarn.cli("sql", "SELECT count(*) FROM " + name(writer)).ok().out()).contains("8");
  }

  private TestTableWriter withDeletedRow() {
    TestTableWriter writer = create(3);
    writer.append(rows(0, 4));
    writer.delete(row -> row.get(0).equals(1L));
    return writer;
  }

  @Test
  void saysWhatWillBeLostAndAsksFirst() {
    TestTableWriter writer = withDeletedRow();
    List<Path> before = files(writer);
    Map<String, String> local = Map.of("TARN_DATA", tarn.settings().data().toString());

    assertThat(run("erase", writer, "--dry-run", "--yes").ok().out())
        .contains("Would rewrite 1 data file", "Lost for good", "2 snapshots, from");
    assertThat(run("erase", writer).exit()).isEqualTo(1);
    assertThat(TestServer.cli(local, "no\n", "erase", name(writer)).err())
        .contains("2 snapshots", "Nothing was changed");
    assertThat(files(writer)).isEqualTo(before);
    TestServer.cli(local, " Yes\r\n", "erase", name(writer), "--reference", "TICKET-7").ok();

    catalog.dropTable(TableIdentifier.parse(name(writer).substring("lake.".length())), false);
    JsonNode receipt = tarn.cli("receipts", "--json").json().get(0);
    assertThat(receipt.get("reference").asText()).isEqualTo("TICKET-7");
    assertThat(receipt.get("requested-by").asText()).isEqualTo("admin");
    assertThat(receipt.get("complete").asBoolean()).isTrue();
    assertThat(tarn.cli("receipts").ok().out()).contains("TICKET-7", "Not covered:", "backups");
  }

  @Test
  void namesAllThatStillHoldsTheRowsAndSucceedsOnceTheyLetGo() {
    TestTableWriter writer = create(3);
    writer.append(rows(0, 4), "flink.job-id", "abc");
    long first = writer.table().currentSnapshot().snapshotId();
    writer.table().manageSnapshots().createTag("audit", first).createBranch("dev", first).commit();
    writer
        .table()
        .newFastAppend()
        .appendFile(writer.write(rows(8, 9)).get(0))
        .set("wap.id", "w")
        .stageOnly()
        .commit();
    DataFile orphan = writer.write(rows(1, 2)).get(0);
    writer.delete(row -> row.get(0).equals(1L));
    String[] holders = {
      "Tag audit",
      "Branch dev",
      "Flink job abc",
      "Staged snapshot",
      Rows.path(orphan.location()).getFileName().toString()
    };

    assertThat(run("erase", writer, "--dry-run").ok().out())
        .contains("will NOT be complete")
        .contains(holders);
    TestServer.Ran ran = run("erase", writer, "--yes");

    assertThat(ran.exit()).isEqualTo(1);
    assertThat(ran.out()).contains("NOT erased").contains(holders);
    assertThat(run("receipts", writer, "--json").json().at("/0/complete").asBoolean()).isFalse();
    assertThat(ids(writer.read(first))).hasSize(4);

    writer.table().refresh();
    writer.table().manageSnapshots().removeTag("audit").removeBranch("dev").commit();
    writer
        .table()
        .snapshots()
        .forEach(snapshot -> {
          if (snapshot.summary().containsKey("wap.id")) {
            writer.table().manageSnapshots().cherrypick(snapshot.snapshotId()).commit();
          }
        });
    age(writer);
    run("erase", writer, "--yes", "--stream-idle", "0").ok();
    assertThat(ids(writer.read())).containsExactly(0L, 2L, 3L, 8L);
  }

  @Test
  void tagThatHoldsNoDeletedRowIsNoObstacle() {
    TestTableWriter writer = create(3);
    writer.append(rows(10, 12));
    writer
        .table()
        .manageSnapshots()
        .createTag("early", writer.table().currentSnapshot().snapshotId())
        .commit();
    writer.append(rows(0, 4));
    writer.delete(row -> row.get(0).equals(1L));

    run("erase", writer, "--yes").ok();

    writer.table().refresh();
    assertThat(ids(writer.read(writer.table().snapshot("early").snapshotId())))
        .containsExactly(10L, 11L);
  }

  @Test
  void waitsForARunningStreamToMoveOn() {
    TestTableWriter writer = withDeletedRow();
    writer.append(rows(4, 5), "flink.job-id", "live");
    writer.append(rows(5, 6), "flink.job-id", "live");
    // Two checkpoints' files are written, and the stream commits one each time it is waited for.
    Iterator<DataFile> pending =
        List.of(writer.write(rows(6, 7)).get(0), writer.write(rows(7, 8)).get(0)).iterator();
    TableJobContext context =
        work(
            writer,
            step -> {
              if (step.startsWith("Waiting for Flink job live")) {
                writer
                    .table()
                    .newFastAppend()
                    .appendFile(pending.next())
                    .set("flink.job-id", "live")
                    .commit();
              }
            });

    NodeRegistry alone =
        new NodeRegistry(new ServerInternals(tarn).getChangeLog(), "test", _ -> {});
    assertThat(
            new Erasure(
                    new ServerInternals(tarn).getChangeLog(),
                    context,
                    DEFAULTS,
                    ErasureService.UncheckedFiles.REPORT)
                .run(alone, _ -> {}))
        .isEmpty();
    assertThat(ids(writer.read())).containsExactly(0L, 2L, 3L, 4L, 5L, 6L, 7L);
  }

  @Test
  void tableThatCannotBeRewrittenKeepsItsHistory() {
    TestTableWriter writer = withDeletedRow();
    writer.table().updateSchema().addColumn("hash", Types.FixedType.ofLength(4)).commit();

    String job =
        tarn.admin().post("/api/v1/tables/" + name(writer) + "/erase", "{}").ok().getText("id");

    assertThat(tarn.cli("jobs", "--follow", job).out())
        .contains("NOT erased", "hash of type fixed[4]");
    writer.table().refresh();
    assertThat(writer.table().snapshots()).hasSize(2);
  }
}
