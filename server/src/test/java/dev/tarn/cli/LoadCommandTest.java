package dev.tarn.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.tarn.maintenance.FileContentScanner;
import dev.tarn.server.Http;
import dev.tarn.server.Rows;
import dev.tarn.server.TestServer;
import dev.tarn.sql.QueryTestBase;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Test;

class LoadCommandTest extends QueryTestBase {
  private String writeFile(String name, String content) throws IOException {
    return Files.writeString(directory.resolve(name), content).toString();
  }

  private List<Path> listUploadedFiles() {
    Path uploads = directory.resolve("data/private");
    return Rows.files(uploads).stream()
        .filter(file ->
            file.startsWith(uploads.resolve("uploads")) || file.toString().endsWith(".csv.f"))
        .toList();
  }

  private Socket startUpload(String table, long length) throws IOException {
    Socket socket = new Socket("127.0.0.1", URI.create(tarn.uri()).getPort());
    String head =
        "POST /api/v1/tables/%s/load HTTP/1.1\r\nHost: localhost\r\nAuthorization: %s\r\nContent-Length: %d\r\n\r\n"
            .formatted(table, tarn.admin().headers().get("Authorization"), length);
    socket.getOutputStream().write((head + "id\n" + "1\n".repeat(200_000)).getBytes(UTF_8));
    return socket;
  }

  @Test
  void createsAppendsAndReplaces() throws IOException {
    String first = writeFile("first (copy) é.csv", "Id;Zip;Amount\r\n1;01234;12,50\r\n");
    assertThat(tarn.cli("load", first, "lake.db.orders", "--dry-run").ok().out())
        .contains(
            "Amount  decimal(18, 2)", "Zip     string", "Would create lake.db.orders with 1 row.");
    assertThat(catalog.tableExists(TableIdentifier.of("db", "orders"))).isFalse();
    assertThat(tarn.cli("load", first, "lake.db.orders").ok().out())
        .contains("Created lake.db.orders with 1 row.");
    assertThat(
            tarn.cli(
                    "load",
                    writeFile("second.csv", "amount,ID\n3,2\n"),
                    writeFile("third.jsonl", "{\"id\": 3, \"zip\": \"007\"}\n"),
                    "lake.db.orders",
                    "--json")
                .json()
                .get("rows")
                .asInt())
        .isEqualTo(2);
    assertThat(sql.rows("SELECT id, zip, amount::VARCHAR FROM db.orders ORDER BY id"))
        .containsExactly("[1,'01234','12.50']", "[2,null,'3.00']", "[3,'007',null]");
    Table table = catalog.loadTable(TableIdentifier.of("db", "orders"));
    assertThat(table.snapshots()).hasSize(2);
    String parquet =
        table
            .currentSnapshot()
            .addedDataFiles(table.io())
            .iterator()
            .next()
            .location()
            .replaceFirst("^file:(//)?", "");
    assertThat(tarn.cli("load", parquet, "lake.db.orders", "--replace").ok().out())
        .contains("Replaced the rows");
    TestServer.cli(
            Map.of("TARN_DATA", tarn.settings().data().toString()),
            "id\n9\n",
            "load",
            "-",
            "lake.db.orders")
        .ok();
    assertThat(sql.rows("SELECT id FROM db.orders ORDER BY id"))
        .containsExactly("[2]", "[3]", "[9]");
    assertThat(listUploadedFiles()).isEmpty();
  }

  @Test
  void commitsNothingAfterABadRow() throws IOException {
    Table table = simple("strict", "a").table();
    List<Path> before = Rows.files(tarn.lake());
    TestServer.Ran failed =
        tarn.cli(
            "load",
            writeFile("good.csv", "id,data\n2,b\n"),
            writeFile("bad.csv", "id,data\n" + "3,c\n".repeat(20_000) + "x,d\n"),
            "lake.db.strict");
    assertThat(failed.exit()).isOne();
    assertThat(failed.err())
        .contains("bad.csv, line 20002, column id: \"x\" is not a value of type long");
    assertThat(tarn.cli("load", writeFile("ragged.csv", "a,b\n1\n"), "lake.db.never").exit())
        .isOne();
    table.refresh();
    assertThat(table.snapshots()).hasSize(1);
    assertThat(catalog.tableExists(TableIdentifier.of("db", "never"))).isFalse();
    assertThat(Rows.files(tarn.lake())).containsExactlyInAnyOrderElementsOf(before);
    assertThat(listUploadedFiles()).isEmpty();
  }

  @Test
  void refusesWrongUsageAndMissingPrivileges() throws IOException {
    String file = writeFile("one.csv", "id\n1\n");
    assertThat(tarn.cli("load", file, file).err()).contains("table's whole name");
    assertThat(tarn.cli("load", file + "x", "lake.db.t").err()).contains("no such readable file");
    assertThat(tarn.cli("load", file, "lake.nowhere.t").err()).contains("does not exist: nowhere");
    assertThat(tarn.cli("load", file, "lake.db.t", "--date-order", "ymd").err())
        .contains("dmy or mdy");
    tarn.admin()
        .send("POST", "/api/v1/tables/lake.db.t/load?dry-run=true", "id\n1\n")
        .refused(400, "/preview");
    tarn.admin().get("/api/v1/tables/lake.db.t/load?size=" + (6L << 30)).refused(400, "5120 MB");
    simple("guarded");
    Http reader = tarn.as(tarn.principal("reader"));
    tarn.grant("reader", "lake.db", "reader");
    reader.send("POST", "/api/v1/tables/lake.db.guarded/load", "id\n1\n").refused(403, "write");
    reader.send("POST", "/api/v1/tables/lake.db.t/load", "id\n1\n").refused(403, "create");
  }

  @Test
  void discardsAnUploadThatBreaksOffOrIsErased() throws IOException {
    simple("partial");
    try (Socket _ = startUpload("lake.db.partial", 1_000_000)) {
      await().ignoreExceptions().until(() -> !listUploadedFiles().isEmpty());
    }
    await().ignoreExceptions().until(() -> listUploadedFiles().isEmpty());
    try (Socket _ = startUpload("lake.db.partial", 1_000_000)) {
      await().ignoreExceptions().until(() -> !listUploadedFiles().isEmpty());
      tarn.cli("erase", "lake.db.partial", "--yes").ok();
      assertThat(listUploadedFiles()).isEmpty();
    }
    assertThat(sql.rows("SELECT count(*) FROM db.partial")).containsExactly("[0]");
  }

  /** The V3 workflow, from a file to a receipt, with no other engine. */
  @Test
  void deletesWithVectorsAndErases() throws IOException, SQLException {
    sql.send(
            "CREATE TABLE db.people (id BIGINT, city VARCHAR, state VARCHAR) WITH ('format-version' = '3', 'write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read', 'write.merge.mode' = 'merge-on-read')")
        .ok();
    String rows =
        IntStream.rangeClosed(1, 100_000)
            .mapToObj(id ->
                id
                    + ","
                    + (id == 7 ? "Qzdeleted" : id == 9 ? "Qzforgotten" : "City " + id % 100)
                    + ",WA\n")
            .collect(joining());
    tarn.cli(
            "load",
            writeFile("people.csv", "id,city,state\n" + rows),
            "lake.db.people",
            "--replace")
        .ok();
    tarn.cli("sql", "DELETE FROM db.people WHERE id = 7").ok();
    Table table = catalog.loadTable(TableIdentifier.of("db", "people"));
    assertThat(table.currentSnapshot().summary())
        .containsEntry("added-dvs", "1")
        .containsEntry("added-delete-files", "1")
        .containsEntry("added-position-deletes", "1");
    assertThat(Rows.files(tarn.lake()))
        .anyMatch(file -> file.toString().matches(".*/people-[^/]*/data/[^/]*\\.puffin"));
    tarn.cli("sql", "UPDATE db.people SET state = 'OR' WHERE id = 8").ok();
    assertThat(
            sql.rows(
                "SELECT count(*), count(*) FILTER (state = 'OR') FROM `project.lake.db.people`"))
        .containsExactly("[99999,1]");

    tarn.cli(
            "load",
            writeFile("old.csv", "id\n1\n"),
            "lake.db.old",
            "--property",
            "format-version=2")
        .ok();
    tarn.cli("sql", "ALTER TABLE db.old SET ('format-version' = '3')").ok();
    assertThat(tarn.admin().get(Http.table("db", "old")).getText("metadata/format-version"))
        .isEqualTo("3");
    assertThat(tarn.cli("sql", "ALTER TABLE db.old SET ('format-version' = '2')").err())
        .contains("downgrade");

    assertThat(FileContentScanner.in(tarn.lake(), "Qzdeleted")).isNotEmpty();
    assertThat(
            tarn.cli("erase", "lake.db.people", "--where", "city = 'Qzforgotten'", "--yes")
                .ok()
                .out())
        .contains("Erased and verified");
    assertThat(FileContentScanner.in(tarn.settings().data(), "Qzdeleted")).isEmpty();
    assertThat(FileContentScanner.in(tarn.settings().data(), "Qzforgotten")).isEmpty();
    assertThat(sql.rows("SELECT count(*) FROM db.people")).containsExactly("[99998]");
  }
}
