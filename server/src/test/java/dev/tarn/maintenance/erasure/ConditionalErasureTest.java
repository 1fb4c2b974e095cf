package dev.tarn.maintenance.erasure;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tarn.maintenance.FileContentScanner;
import dev.tarn.server.TestServer;
import dev.tarn.sql.QueryTestBase;
import dev.tarn.sql.TestTable;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Test;

class ConditionalErasureTest extends QueryTestBase {
  private void runSql(String... statements) {
    Arrays.stream(statements).forEach(statement -> sql.send(statement).ok());
  }

  private void createPeople(String table, String clauses, String marker) {
    runSql(
        "CREATE TABLE " + table + " (id BIGINT, Email VARCHAR) " + clauses,
        "INSERT INTO "
            + table
            + " VALUES (1, '"
            + marker
            + "'), (2, 'other'), (3, '"
            + marker
            + "')");
  }

  private JsonNode getReceipt(String object) {
    return tarn.cli("receipts", object, "--json").json().get(0);
  }

  private static Map<String, String> listStatuses(JsonNode receipt) {
    return receipt
        .get("tables")
        .valueStream()
        .collect(
            Collectors.toMap(
                table -> table.get("table").asText().replaceAll(".*\\.", ""),
                table -> table.get("status").asText()));
  }

  @Test
  void erasesAValueFromEveryTableThatHasItsColumn() throws IOException, SQLException {
    String marker = "Qzeverywhere";
    runSql("CREATE SCHEMA crm", "CREATE TABLE crm.products (id BIGINT)");
    createPeople(
        "crm.vectors",
        "WITH ('format-version' = '3', 'write.delete.mode' = 'merge-on-read')",
        marker);
    createPeople(
        "crm.positions",
        "WITH ('format-version' = '2', 'write.delete.mode' = 'merge-on-read')",
        marker);
    createPeople(
        "crm.copied",
        "WITH ('write.delete.mode' = 'copy-on-write', 'write.metadata.compression-codec' = 'gzip')",
        marker);
    createPeople(
        "crm.partitioned",
        "PARTITIONED BY (Email) WITH ('write.summary.partition-limit' = '100')",
        marker);
    createPeople("crm.changed", "", marker);
    createPeople("crm.emptied", "", marker);
    createPeople("crm.unrelated", "", "someone");
    runSql(
        "UPDATE crm.changed SET email = 'new' WHERE id <> 2",
        "DELETE FROM crm.emptied WHERE id = 2",
        "INSERT INTO crm.unrelated VALUES (4, 'later')",
        "SELECT * FROM crm.vectors");
    String where = "lower(EMAIL) = lower('" + marker + "') -- " + marker;
    Map<String, String> environment = Map.of("TARN_DATA", tarn.settings().data().toString());

    TestServer.Ran declined =
        TestServer.cli(environment, "no\n", "erase", "lake.crm", "--where", where);
    assertThat(declined.err())
        .contains(
            "lake.crm.vectors: 2 matching rows",
            "lake.crm.changed: 0 matching rows",
            "Lost for good: 1 snapshot",
            "lake.crm.products: left out. It lacks email.",
            "Delete 10 rows",
            "Nothing was changed")
        .doesNotContain(marker);
    assertThat(sql.rows("SELECT count(*) FROM crm.vectors")).containsExactly("[3]");

    TestServer.Ran erased =
        TestServer.cli(
                environment,
                where,
                "erase",
                "lake.crm",
                "--where-file",
                "-",
                "--yes",
                "--reference",
                "TICKET-1")
            .ok();
    assertThat(erased.out())
        .contains("Erased and verified", "lake.crm.vectors: deleted 2 rows.", "lake.crm.products");
    for (String table : List.of("vectors", "positions", "copied", "partitioned")) {
      assertThat(sql.rows("FROM crm." + table)).containsExactly("[2,'other']");
    }
    assertThat(catalog.loadTable(TableIdentifier.of("crm", "unrelated")).snapshots()).hasSize(2);
    assertThat(tarn.cli("receipts", "lake.crm", "--json").json()).hasSize(1);
    assertThat(listStatuses(getReceipt("lake.crm")))
        .hasSize(8)
        .containsEntry("products", "lacks-columns")
        .containsEntry("changed", "erased");
    assertThat(getReceipt("lake.crm.copied").toString())
        .contains("TICKET-1")
        .doesNotContain("vectors");
    for (String command : List.of("jobs", "queries", "audit", "receipts")) {
      assertThat(tarn.cli(command, "--json").ok().out()).as(command).doesNotContain(marker);
    }
    assertThat(FileContentScanner.in(tarn.settings().data(), marker)).isEmpty();
    assertThat(tarn.settings().data().resolve("private/erasures")).isEmptyDirectory();
  }

  @Test
  void listsTheTablesThatItCannotProcess() {
    String marker = "Qzblocked";
    runSql(
        "CREATE SCHEMA mixed",
        "CREATE TABLE mixed.numeric AS SELECT 1 AS id, 2 AS email",
        "CREATE TABLE mixed.partial AS SELECT 1 AS id");
    List.of("plain", "dropped", "tagged")
        .forEach(table -> createPeople("mixed." + table, "", marker));
    createPeople("mixed.shared", "WITH ('gc.enabled' = 'false')", marker);
    createPeople("mixed.branched", "", marker);
    Table tagged = catalog.loadTable(TableIdentifier.of("mixed", "tagged"));
    tagged.manageSnapshots().createTag("audit", tagged.currentSnapshot().snapshotId()).commit();
    Table branched =
        catalog.createTable(
            TableIdentifier.of("mixed", "side"),
            catalog.loadTable(TableIdentifier.of("mixed", "branched")).schema());
    TestTable side = new TestTable(branched);
    side.append(side.row(2L, "other"));
    long mainId = branched.currentSnapshot().snapshotId();
    side.append(side.row(1L, marker));
    branched
        .manageSnapshots()
        .createBranch("work", branched.currentSnapshot().snapshotId())
        .rollbackTo(mainId)
        .commit();
    runSql("DROP TABLE mixed.dropped");

    TestServer.Ran ran =
        tarn.cli("erase", "lake.mixed", "--where", "email = '" + marker + "' OR id = 99", "--yes");
    assertThat(ran.exit()).isOne();
    assertThat(ran.out() + ran.err()).doesNotContain(marker);
    assertThat(ran.out())
        .contains(
            "NOT erased",
            "mixed.numeric: The condition cannot be evaluated",
            "mixed.dropped: It is dropped",
            "gc.enabled",
            "mixed.partial: It lacks email",
            "audit",
            "outside the main branch (work)");
    assertThat(listStatuses(getReceipt("lake.mixed")))
        .containsEntry("plain", "erased")
        .containsEntry("tagged", "not-erased")
        .containsEntry("side", "not-erased")
        .containsEntry("shared", "not-erased");
    assertThat(sql.rows("SELECT count(*) FROM mixed.shared")).containsExactly("[3]");
  }

  @Test
  void refusesABadConditionWithoutQuotingIt() throws IOException, SQLException {
    createPeople("db.guarded", "", "someone");
    Map.of(
            "email = Qzsecret",
            "single quotes",
            "email = \"Qzsecret\"",
            "single quotes",
            "email = 'Qzsecret",
            "not valid SQL",
            "email 'a' Qzsecret",
            "not valid SQL",
            "email = 'Qzsecret') OR (true",
            "bracket",
            "id = 1; DROP TABLE Qzsecret",
            "semicolon",
            "email IN (SELECT 'Qzsecret')",
            "subquery",
            "'Qzsecret' = 'Qzsecret'",
            "no column",
            " ",
            "empty")
        .forEach((where, words) -> {
          TestServer.Ran ran = tarn.cli("erase", "lake.db", "--where", where, "--yes");
          assertThat(ran.exit()).isOne();
          assertThat(ran.err()).as(where).contains(words).doesNotContainIgnoringCase("Qzsecret");
        });
    assertThat(
            tarn.cli(
                    "erase",
                    "lake.db",
                    "--where",
                    "email = 'Qzsecret'",
                    "--reference",
                    "for qzsecret",
                    "--yes")
                .err())
        .contains("reference has a value");
    assertThat(
            tarn.admin()
                .send("POST", "/api/v1/erasures", "{\"object\": \"lake.db\", \"where\": Qzsecret}")
                .refused(400, "JSON object")
                .body())
        .doesNotContain("Qzsecret");
    assertThat(
            tarn.cli(
                    "erase",
                    "lake.db.guarded",
                    "--where",
                    "list_any_value(list_transform([email], lambda x: x)) = 'someone' AND current_date > '2020-01-01'",
                    "--dry-run")
                .ok()
                .out())
        .contains("2 matching rows");
    assertThat(sql.rows("SELECT count(*) FROM db.guarded")).containsExactly("[3]");
    assertThat(FileContentScanner.in(tarn.settings().data(), "Qzsecret")).isEmpty();
  }
}
