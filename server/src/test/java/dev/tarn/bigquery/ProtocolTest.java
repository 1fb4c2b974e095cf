package dev.tarn.bigquery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tarn.server.Http;
import dev.tarn.sql.TestTable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.Namespace;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProtocolTest extends BigQueryTestBase {
  private static final String TABLES = PROJECT + "/datasets/db/tables/";

  private Http createReader(String name, String table) {
    Http client = tarn.as(tarn.principal(name));
    tarn.grant("reader", table, name);
    return client;
  }

  @Test
  void tableAndQueryAgreeOnTypesAndValues() {
    Http.Response result = sendQuery(tarn.admin(), "SELECT * FROM db.every ORDER BY id").ok();
    JsonNode table = tarn.admin().get(TABLES + "every").ok().json();
    assertThat(String.join(" ", table.get("schema").findValuesAsText("type")))
        .isEqualTo(
            "INTEGER BOOLEAN FLOAT BIGNUMERIC DATE TIME DATETIME TIMESTAMP STRING BYTES RECORD INTEGER RECORD TIME RECORD STRING INTEGER")
        .isEqualTo(String.join(" ", result.json().get("schema").findValuesAsText("type")));
    assertThat(table.at("/schema/fields/0").toString()).contains("REQUIRED", "the key");
    assertThat(table.get("numRows").asInt()).isEqualTo(2);
    assertThat(result.json().get("rows"))
        .isEqualTo(tarn.admin().get(TABLES + "every/data").ok().json().get("rows"));
    assertThat(result.getText("rows/0/f/7/v")).isEqualTo("-1.880000");
    assertThat(result.json().at("/rows/1/f/10/v").toString()).isEqualTo("[]");
  }

  @Test
  void pagesCoverTheResultOnceAcrossChunks() {
    Http.Response page =
        sendQuery(
                tarn.admin(),
                "SELECT id, REPEAT(data, 400) FROM db.numbers, UNNEST([1, 2]) ORDER BY id",
                "'maxResults':0")
            .ok();
    String path = PROJECT + "/queries/" + page.getText("jobReference/jobId") + "?maxResults=700";
    List<String> ids = new ArrayList<>();
    while (page.json().has("pageToken")) {
      page = tarn.admin().get(path + "&startIndex=0&pageToken=" + page.getText("pageToken"));
      ids.addAll(readFirstColumn(page));
    }
    assertThat(ids)
        .isEqualTo(
            LongStream.range(0, 4000)
                .map(index -> index / 2)
                .filter(id -> id % 500 != 499)
                .mapToObj(Long::toString)
                .toList());
    assertThat(readFirstColumn(tarn.admin().get(path + "&startIndex=3991")))
        .containsExactly("1998");
    assertThat(readFirstColumn(tarn.admin().get(path + "&startIndex=3992"))).isEmpty();
    assertError(tarn.admin().get(path + "&pageToken=x"), 400, "invalid", "page token");
  }

  @Test
  void tablePagesStayOnTheirSnapshot() {
    TestTable table = simple("growing", "a", "b", "c", "d", "e");
    Http.Response page = tarn.admin().get(TABLES + "growing/data?maxResults=2");
    List<String> ids = new ArrayList<>(readFirstColumn(page));
    String firstToken = page.getText("pageToken");
    while (page.json().has("pageToken")) {
      table.append(table.row(9L, "later"));
      page =
          tarn.admin()
              .get(TABLES + "growing/data?maxResults=2&pageToken=" + page.getText("pageToken"));
      ids.addAll(readFirstColumn(page));
    }
    assertThat(ids).containsExactlyInAnyOrder("1", "2", "3", "4", "5");
    table.table().updateSchema().renameColumn("data", "renamed").commit();
    assertError(
        tarn.admin().get(TABLES + "growing/data?pageToken=" + firstToken),
        400,
        "invalid",
        "schema has changed");
    assertThat(readFirstColumn(tarn.admin().get(TABLES + "growing/data?selectedFields=renamed,id")))
        .hasSize(7)
        .contains("a", "later");
  }

  @Test
  void repeatedIdRunsNothingTwice() {
    simple("once");
    String insert = "INSERT INTO db.once (id) VALUES (1)";
    assertThat(
            IntStream.range(0, 4)
                .parallel()
                .mapToObj(_ ->
                    sendQuery(tarn.admin(), insert, "'requestId':'r'")
                        .ok()
                        .getText("numDmlAffectedRows")))
        .containsOnly("1");
    insertJob(tarn.admin(), "once", insert).ok();
    assertError(insertJob(tarn.admin(), "once", insert), 409, "duplicate", "Job once");
    assertThat(
            tarn.admin().get(PROJECT + "/queries/once").ok().getText("dmlStats/insertedRowCount"))
        .isEqualTo("1");
    assertThat(tarn.admin().get(PROJECT + "/jobs/once").getText("statistics/query/statementType"))
        .isEqualTo("INSERT");
    sendQuery(tarn.admin(), insert, "'dryRun':true").ok();
    assertThat(sql.rows("SELECT count(*) FROM db.once")).containsExactly("[2]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '"',
      value = {
        "'useLegacySql':true; legacy SQL",
        "'createSession':true; createSession",
        "'destinationTable':{'tableId':'t'}; destinationTable",
        "'connectionProperties':[{'key':'session_id','value':'1'}]; session_id",
        "'queryParameters':[{'name':'n','parameterType':{'type':'INT64'},'parameterValue':{'value':'1.5'}}]; not a valid INT64",
        "'queryParameters':[{'name':'n','parameterType':{'type':'STRUCT'}}]; type STRUCT",
        "'maxResults':'many'; maxResults"
      })
  void refusesOptionByName(String field, String expected) {
    assertError(sendQuery(tarn.admin(), "SELECT 1", field), 400, "invalid", expected);
  }

  @Test
  void errorsHaveBigQueryReasons() {
    Http reader = createReader("errors", "lake.db.every");
    assertError(sendQuery(tarn.anonymous(), "SELECT 1"), 401, "authError", "Sign in");
    assertError(sendQuery(reader, "SELECT missing FROM db.every"), 400, "invalidQuery", "missing");
    assertError(
        sendQuery(reader, "SELECT [1, NULL] AS holes"),
        400,
        "invalid",
        "null element; error in writing field holes");
    assertError(sendQuery(reader, "DELETE FROM db.every WHERE TRUE"), 403, "accessDenied", "every");
    for (String table : List.of("numbers", "absent")) {
      assertError(sendQuery(reader, "SELECT * FROM db." + table), 404, "notFound", table);
      assertError(reader.get(TABLES + table), 404, "notFound", table);
      assertError(reader.get(TABLES + table + "/data"), 404, "notFound", table);
    }
  }

  @Test
  void resultIsForItsOwnerWhileAuthorized() {
    Http reader = createReader("owner", "lake.db.numbers");
    insertJob(reader, "mine", "SELECT * FROM db.numbers").ok();
    List<String> paths =
        List.of(PROJECT + "/queries/mine", PROJECT + "/datasets/_tarn_results/tables/mine/data");
    paths.forEach(path -> assertThat(readFirstColumn(reader.get(path))).hasSize(1996));
    paths.forEach(path -> assertError(tarn.admin().get(path), 404, "notFound", "Job mine"));
    assertThat(reader.get(PROJECT + "/jobs").json().findValuesAsText("jobId"))
        .containsExactly("mine");
    insertJob(reader, "failed", "SELECT ERROR(MIN(data)) FROM db.numbers").ok();
    assertError(reader.get(PROJECT + "/queries/failed"), 400, "invalidQuery", "row 0");
    tarn.revoke("reader", "lake.db.numbers", "owner");
    assertThat(reader.get(PROJECT + "/jobs/failed").body())
        .contains("invalidQuery")
        .doesNotContain("row 0");
    paths.forEach(
        path -> assertError(reader.get(path), 403, "accessDenied", "no longer has select"));
  }

  @Test
  void erasureDeletesResultsAndStatements() {
    simple("people", "marker");
    insertJob(tarn.admin(), "erased", "SELECT * FROM db.people WHERE id <> 4711").ok();
    insertJob(tarn.admin(), "mistyped", "SELECT * FROM db.poeple WHERE id = 4711").ok();
    insertJob(tarn.admin(), "kept", "SELECT * FROM db.every").ok();
    Stream.of("erased", "mistyped", "kept")
        .forEach(job -> tarn.admin().get(PROJECT + "/queries/" + job));
    assertThat(tarn.admin().get(PROJECT + "/jobs").body()).contains("<> 4711", "= 4711");
    insertJob(tarn.admin(), "unfinished", ENDLESS_QUERY + " -- 4711").ok();
    sql.send("DELETE FROM db.people").ok();
    tarn.cli("erase", "lake.db.people", "--yes").ok();
    tarn.admin().post(PROJECT + "/jobs/unfinished/cancel", "{}").ok();
    tarn.admin().get(PROJECT + "/queries/unfinished");
    assertError(tarn.admin().get(PROJECT + "/queries/erased"), 404, "notFound", "was deleted");
    assertThat(tarn.admin().get(PROJECT + "/jobs").body()).doesNotContain(" 4711");
    assertThat(readFirstColumn(tarn.admin().get(PROJECT + "/queries/kept"))).hasSize(2);
  }

  @Test
  void listsNestedNamespacesInPages() {
    Stream.of("db.a", "db.a.b", "db.c")
        .forEach(name -> catalog.createNamespace(Namespace.of(name.split("\\."))));
    List<String> ids = new ArrayList<>();
    for (String token = ""; token != null; ) {
      JsonNode page =
          tarn.admin()
              .get("/bigquery/v2/projects/any-project/datasets?maxResults=2&pageToken=" + token)
              .ok()
              .json();
      ids.addAll(page.findValuesAsText("datasetId"));
      token = page.path("nextPageToken").textValue();
    }
    assertThat(ids).containsExactly("db", "db.a", "db.a.b", "db.c", "default");
    tarn.admin().get(PROJECT + "/datasets/lake.db.a.b").ok();
    assertThat(tarn.admin().get(PROJECT + "/datasets/db/tables").json().findValuesAsText("tableId"))
        .contains("every")
        .doesNotContain("a");
  }

  @Test
  void resumedUploadLoadsOnce() {
    Http admin = tarn.admin();
    String session =
        admin
            .post(
                "/upload" + PROJECT + "/jobs?uploadType=resumable",
                "{'jobReference':{'jobId':'resumed'},'configuration':{'load':{"
                    + "'destinationTable':{'projectId':'lake','datasetId':'db','tableId':'resumed'},'schema':{'fields':[{'name':'id','type':'INTEGER'}]}}}}")
            .ok()
            .header("location")
            .substring(tarn.uri().length());
    assertError(admin.get(PROJECT + "/jobs/resumed"), 404, "notFound", "Job resumed");
    assertThat(
            admin
                .with("Content-Range", "bytes 0-3/*")
                .send("PUT", session, "1\n2\n")
                .header("range"))
        .isEqualTo("bytes=0-3");
    assertError(
        admin.with("Content-Range", "bytes 6-7/8").send("PUT", session, "4\n"),
        400,
        "invalid",
        "only 4 bytes");
    assertError(
        createReader("uploader", "lake").send("PUT", session, "9\n"), 404, "notFound", "upload");
    for (int attempt = 0; attempt < 2; attempt++) {
      admin.with("Content-Range", "bytes 2-5/6").send("PUT", session, "2\n3\n").ok();
    }
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> admin.get(PROJECT + "/jobs/resumed").getText("status/state").equals("DONE"));
    assertThat(sql.rows("SELECT id FROM db.resumed ORDER BY id"))
        .containsExactly("[1]", "[2]", "[3]");
  }
}
