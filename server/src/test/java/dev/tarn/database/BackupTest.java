package dev.tarn.database;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.tarn.server.Http;
import dev.tarn.server.Rows;
import dev.tarn.server.ServerTest;
import dev.tarn.server.TestDatabases;
import dev.tarn.server.TestServer;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.GZIPOutputStream;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.rest.RESTCatalog;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class BackupTest extends ServerTest {
  private Path backup() {
    Path file = directory.resolve("backup.gz");
    tarn.cli("backup", file.toString()).ok();
    return file;
  }

  private TestServer.Ran restore(Path file, String database, String masterKey) {
    Map<String, String> environment =
        new HashMap<>(
            Map.of(
                "TARN_DATA",
                directory.resolve("restored").toString(),
                "TARN_MASTER_KEY",
                masterKey));
    environment.put("TARN_DATABASE", database == null ? "" : database);
    return TestServer.cli(environment, "", "restore", file.toString());
  }

  @Test
  @Tag("external")
  void otherDatabaseGetsAnIdenticalCatalog() {
    List.of("t", "Ünï 😀", "gone").forEach(name -> admin.createTable("default", name).ok());
    admin.createView("default", "v").ok();
    admin.delete(Http.table("default", "gone")).ok();
    String credential = tarn.principal("etl");
    for (String command :
        List.of(
            "role create r",
            "role add r etl",
            "grant reader --on lake.default.t --to r",
            "key create etl --type sigv4 --expires 9d",
            "catalog set lake drop-retention=2d",
            "provider add p --issuer https://login.example.com --audience tarn",
            "provider map p g r")) {
      tarn.cli(command.split(" ")).ok();
    }
    Path file = backup();
    List<String> views =
        List.of(
            "/api/v1/audit?limit=1000",
            "/api/v1/catalogs",
            "/api/v1/dropped-tables?in=lake",
            "/api/v1/grants?on=lake.default.t",
            "/api/v1/principals",
            "/api/v1/principals/etl/keys",
            "/api/v1/providers",
            "/v1/lake/namespaces/default/tables",
            "/v1/lake/namespaces/default/views/v",
            Http.table("default", "Ünï 😀"));
    List<String> before = views.stream().map(path -> admin.get(path).ok().body()).toList();
    String other = tarn.settings().database() == null ? TestDatabases.newPostgres() : null;
    restore(file, other, TestServer.MASTER_KEY).ok();

    try (TestServer restored = new TestServer(directory.resolve("restored"), other)) {
      assertThat(views.stream().map(path -> admin.at(restored.uri()).get(path).body()))
          .isEqualTo(before);
      restored.cli("recovery", "resume", "--take-over").ok();
      restored.as(credential).get(Http.table("default", "t")).ok();
      restored.cli("table", "undrop", "lake.default.gone").ok();
    }
  }

  @Test
  void rollingForwardLosesNoRowAndNothingIsPurgedMeanwhile() throws IOException {
    Path file;
    try (RESTCatalog client = tarn.iceberg(Map.of())) {
      Table kept = client.createTable(TableIdentifier.of("default", "kept"), Rows.SCHEMA);
      Table trimmed = client.createTable(TableIdentifier.of("default", "trimmed"), Rows.SCHEMA);
      trimmed
          .updateProperties()
          .set("write.metadata.delete-after-commit.enabled", "true")
          .set("write.metadata.previous-versions-max", "1")
          .commit();
      Path lost = Rows.path(admin.createTable("default", "lost").getText("metadata-location"));
      admin.createTable("default", "purged").ok();
      tarn.cli("catalog", "set", "lake", "drop-retention=2s").ok();
      client.dropTable(TableIdentifier.of("default", "purged"), true);
      file = backup();
      tarn.cli("table", "undrop", "lake.default.purged").ok();
      for (int i = 0; i < 4; i++) {
        Rows.append(kept);
        Rows.append(trimmed);
      }
      Files.delete(lost);
    }
    tarn.close();
    String database = TestDatabases.forThisRun();
    restore(file, database, TestServer.MASTER_KEY).ok();
    tarn = new TestServer(directory.resolve("restored"), database);

    assertThat(tarn.cli("recovery", "status").out())
        .containsPattern("kept +behind")
        .containsPattern("trimmed +behind")
        .containsPattern("lost +unreadable");
    tarn.cli("recovery", "roll-forward").ok();
    for (String name : List.of("kept", "trimmed")) {
      assertThat(
              tarn.cli("table", "history", "lake.default." + name, "--json")
                  .json()
                  .findValuesAsText("rows"))
          .endsWith("4");
    }
    await().during(Duration.ofSeconds(4)).until(() -> tarn.cli("jobs", "--json").json().isEmpty());
    tarn.cli("recovery", "resume", "--take-over").ok();
    assertThat(tarn.cli("recovery", "status", "--json").json().get("paused").asBoolean()).isFalse();
  }

  @Test
  void restoreIsWholeOrNotAtAll() throws IOException {
    Path file = backup();
    byte[] bytes = Files.readAllBytes(file);
    Path cut = Files.write(directory.resolve("cut.gz"), Arrays.copyOf(bytes, bytes.length - 9));
    String database = TestDatabases.forThisRun();

    assertThat(tarn.cli("backup", file.toString()).err()).contains("exists");
    assertThat(restore(cut, database, TestServer.MASTER_KEY).err())
        .contains("not a whole Tarn backup");
    assertThat(restore(file, database, MasterKey.generateKey()).err())
        .contains("another master key");
    restore(file, database, TestServer.MASTER_KEY).ok();
    assertThat(restore(file, database, TestServer.MASTER_KEY).err()).contains("already in use");
  }

  @Test
  void restoreRejectsNewerSchemaVersion() throws IOException {
    Path file = directory.resolve("newer.gz");
    try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(file))) {
      out.write("{\"tarn-backup\":999}".getBytes(StandardCharsets.UTF_8));
    }

    assertThat(restore(file, TestDatabases.forThisRun(), TestServer.MASTER_KEY).err())
        .contains("schema version is 999", "newer Tarn");
  }

  @Test
  void backupCoversEveryTableAndANewerSchemaIsRejected() {
    String url = Database.createSqliteUrl(directory.resolve("schema.db"));
    try (Database database = Database.open(url)) {
      List<String> tables =
          database.call(sql ->
              sql.select("SELECT name FROM sqlite_master WHERE type = 'table'")
                  .mapTo(String.class)
                  .list());
      assertThat(tables)
          .filteredOn(name -> !name.matches("flyway.*|sessions|node.*|stored_.*"))
          .containsExactlyInAnyOrderElementsOf(Backup.TABLES);

      Migrations.copyDatabase(database, directory.resolve("copy.db"));
      database.call(sql ->
          sql.execute("UPDATE flyway_schema_history SET version = '999' WHERE version = '1'"));
    }

    assertThatThrownBy(() -> Database.open(url)).hasMessageContaining("schema version 999");
    Database.open(Database.createSqliteUrl(directory.resolve("copy.db"))).close();
  }
}
