package dev.tarn.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tarn.maintenance.FileContentScanner;
import dev.tarn.server.Http;
import dev.tarn.server.TestDatabases;
import dev.tarn.sql.Sql;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Kills the server while an erasure by condition deletes, and again while it erases. */
class ErasureCrashTest {
  private static final String MARKER = "Qzcrashed";
  private static final int TABLE_COUNT = 6;

  @Test
  void finishesAfterCrashesAndLeavesNoCopy(@TempDir Path directory)
      throws IOException, SQLException {
    Path data = directory.resolve("data");
    String database = TestDatabases.newPostgres();
    try (Node node = new Node(data, database).awaitReady()) {
      Http admin = node.admin();
      for (int index = 0; index < TABLE_COUNT; index++) {
        admin
            .send(
                "POST",
                "/api/v1/tables/lake.default.t" + index + "/load",
                "id,email\n1," + MARKER + "\n2,other\n")
            .ok();
      }
      String job;
      try (Socket upload = new Socket("127.0.0.1", URI.create(admin.uri()).getPort())) {
        String head =
            "POST /api/v1/tables/lake.default.t0/load HTTP/1.1\r\nHost: localhost\r\nAuthorization: %s\r\nContent-Length: 9999999\r\n\r\n"
                .formatted(admin.headers().get("Authorization"));
        upload
            .getOutputStream()
            .write((head + "email\n" + (MARKER + "\n").repeat(50_000)).getBytes(UTF_8));
        await()
            .ignoreExceptions()
            .until(() -> !FileContentScanner.in(data.resolve("private/uploads"), MARKER).isEmpty());
        job =
            admin
                .send(
                    "POST",
                    "/api/v1/erasures",
                    "{\"object\": \"lake\", \"where\": \"email = '" + MARKER + "'\"}")
                .ok()
                .getText("id");
        node.close();
      }
      Path condition = data.resolve("private/erasures/" + job);
      assertThat(Files.readString(condition)).doesNotContain(MARKER);

      restartNode(node, database);
      await()
          .atMost(Duration.ofSeconds(60))
          .pollInterval(Duration.ofMillis(10))
          .until(() -> !Files.exists(condition));
      node.close();
      assertThat(FileContentScanner.in(data.resolve("lake"), MARKER)).isNotEmpty();

      restartNode(node, database);
      await()
          .atMost(Duration.ofSeconds(60))
          .until(() -> admin.get("/api/v1/jobs/" + job).getText("state").matches("done|failed"));
      JsonNode receipts = admin.get("/api/v1/erasures").json().get("receipts");
      assertThat(receipts).hasSize(1);
      assertThat(receipts.at("/0/complete").asBoolean()).as(receipts.toString()).isTrue();
      assertThat(receipts.at("/0/tables"))
          .hasSize(TABLE_COUNT)
          .allMatch(table -> !table.hasNonNull("rows") || table.get("rows").asLong() == 1);
      assertThat(new Sql(admin).rows("FROM t" + (TABLE_COUNT - 1))).containsExactly("[2,'other']");
      Path backup =
          Files.write(directory.resolve("backup.gz"), admin.get("/api/v1/backup").ok().bytes());
      assertThat(backup).isNotEmptyFile();
      // The directory also has the server's log, and the backup stands for the database.
      assertThat(FileContentScanner.in(directory, MARKER)).isEmpty();
    }
  }

  /** Ends the dead node's lease, instead of waiting for that. */
  private static void restartNode(Node node, String database) {
    TestDatabases.execute(
        database, "UPDATE jobs SET due_at = due_at - 15000 WHERE state = 'RUNNING'");
    node.start();
    node.awaitReady();
  }
}
