package dev.tarn.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.Resources;
import dev.tarn.http.Route;
import dev.tarn.model.QualifiedName;
import dev.tarn.server.Http;
import dev.tarn.server.TestServer;
import dev.tarn.storage.TestBucket;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.JsonUtil;

/** The server that routes.txt describes, and its sample request for each route. */
final class RoutePermissionFixture {
  enum Level {
    OPEN,
    SIGNED_IN,
    VIEWER,
    READER,
    EDITOR,
    ADMIN,
    SERVER
  }

  record Expectation(Level level, String path, String body) {
    boolean uses(String placeholder) {
      return (path + body).contains(placeholder);
    }
  }

  private static final List<Level> PRESETS =
      List.of(Level.VIEWER, Level.READER, Level.EDITOR, Level.ADMIN);

  final TestServer tarn;
  final Map<Level, Http> callers = new EnumMap<>(Level.class);
  final Map<String, String> values = new HashMap<>();

  RoutePermissionFixture(Path directory) throws IOException {
    Path home = Files.createTempDirectory(directory, "world");
    tarn = new TestServer(home.resolve("data"));
    Http admin = tarn.admin();
    callers.put(Level.OPEN, tarn.anonymous());
    callers.put(Level.SIGNED_IN, tarn.as(tarn.principal("stranger")));
    callers.put(Level.SERVER, admin);
    for (Level preset : PRESETS) {
      callers.put(preset, tarn.as(tarn.principal("a-" + preset)));
      tarn.grant(preset.name(), "lake", "a-" + preset);
    }
    addObjects(admin);
    admin.post("/api/v1/catalogs", "{'name':'spare','location':'%s/spare'}", home).ok();
    tarn.principal("other");
    tarn.grant("viewer", "lake.db.t", "other");
    admin.post("/api/v1/roles", "{'name':'others'}").ok();
    admin.send("PUT", "/api/v1/roles/others/members/other", "").ok();
    admin
        .post(
            "/api/v1/providers",
            "{'name':'other','issuer':'http://127.0.0.1/x','settings':{'audience':'tarn'}}")
        .ok();
    values.put("$KEY", admin.get("/api/v1/principals/other/keys").getText("keys/0/key-id"));
    planAs(Level.SERVER);
    values.put("$FOLDER", home.toString());
    values.put("$ENCODED_FOLDER", Http.encode(home + "/new"));
    values.put("$SCHEMA", Http.SCHEMA.replace('\'', '"'));
    values.put("$SECRET", TestServer.SECRET);
    values.put("$PROVIDER", "other");
    values.put("$CALLBACK", "state=none&code=none");
    values.put("$SIGNING_CATALOG", "lake");
    values.put("$SIGNING_TABLE_ID", values.get("$TABLE_ID"));
    values.put("$SIGNING_URI", "http://127.0.0.1/lake/f");
  }

  private void addObjects(Http admin) {
    admin.createNamespace("db").ok();
    admin.createNamespace("empty").ok();
    admin.createTable("db", "t").ok();
    // Only the list of dropped tables shows an id.
    admin.delete(Http.table("db", "t")).ok();
    values.put("$TABLE_ID", admin.get("/api/v1/dropped-tables?in=lake").getText("tables/0/id"));
    admin.post("/api/v1/dropped-tables/undrop", "{'table':'lake.db.t'}").ok();
    values.put("$JOB", admin.post("/api/v1/tables/lake.db.t/maintain", "{}").getText("id"));
    admin.createView("db", "v").ok();
    admin.createTable("db", "written").ok();
    admin.addSnapshot(Http.table("db", "written"), 1).ok();
    admin.createTable("db", "planned").ok();
    Table planned = tarn.table(QualifiedName.of("lake", "db", "planned"));
    planned
        .newFastAppend()
        .appendFile(
            DataFiles.builder(planned.spec())
                .withPath(planned.location() + "/data/f.parquet")
                .withFileSizeInBytes(1)
                .withRecordCount(1)
                .build())
        .commit();
    admin.createTable("db", "gone").ok();
    admin.delete(Http.table("db", "gone")).ok();
    admin.createTable("db", "loose").ok();
    values.put(
        "$TABLE_FILE",
        admin.post(Http.table("db", "loose") + "/unregister", "").getText("metadata-location"));
    values.put("$VIEW_FILE", admin.createView("db", "loose").getText("metadata-location"));
    admin.delete("/v1/lake/namespaces/db/views/loose").ok();
  }

  /** For the console, with a session in place of the token. */
  Http caller(Level level, Route route) {
    if (!route.name().startsWith("console-")) {
      return callers.get(level);
    }
    return level == Level.OPEN ? tarn.browser() : tarn.browser(callers.get(level));
  }

  /** A plan serves only the caller who made it. */
  void planAs(Level caller) {
    Http.Response plan = callers.get(caller).post(Http.table("db", "planned") + "/plan", "{}");
    values.put("$PLAN", plan.json().path("plan-id").asText("none"));
  }

  /** A job and an upload of BigQuery's protocol serve only the caller who made them. */
  void createBigQueryJobs(Level caller) {
    Http client = callers.get(caller);
    client.post(
        "/bigquery/v2/projects/lake/jobs",
        "{'jobReference':{'jobId':'own'},'configuration':{'query':{'query':'SELECT 1'}}}");
    Http.Response upload =
        client.post(
            "/upload/bigquery/v2/projects/lake/jobs?uploadType=resumable",
            "{'configuration':{'load':{'destinationTable':{'projectId':'lake','datasetId':'db','tableId':'t'}}}}");
    values.put("$OWN_JOB", "own");
    values.put(
        "$OWN_UPLOAD",
        upload.status() == 200 ? upload.header("location").replaceFirst(".*=", "") : "0");
  }

  /** Adds the catalog cloud in {@code bucket}, with the table db.t and the grants of lake. */
  void addSigningCatalog(TestBucket bucket) {
    Http admin = callers.get(Level.SERVER);
    Map<String, Object> catalog =
        Map.of(
            "name",
            "cloud",
            "location",
            bucket.location("root").toString(),
            "settings",
            TestBucket.settings());
    admin.send("POST", "/api/v1/catalogs", JsonUtil.mapper().valueToTree(catalog).toString()).ok();
    PRESETS.forEach(preset -> tarn.grant(preset.name(), "cloud", "a-" + preset));
    admin.post("/v1/cloud/namespaces", "{'namespace':['db']}").ok();
    Http.Response table =
        admin.post("/v1/cloud/namespaces/db/tables", "{'name':'t','schema':%s}", Http.SCHEMA).ok();
    values.put("$SIGNING_CATALOG", "cloud");
    values.put(
        "$SIGNING_TABLE_ID",
        table
            .getText("config/client.refresh-credentials-endpoint")
            .replaceAll(".*/table-ids/|/credentials", ""));
    values.put(
        "$SIGNING_URI", table.getText("metadata-location").replace("s3:/", TestBucket.endpoint()));
  }

  /** Adds the provider corp, unless it exists, and starts a sign-in there. Returns its browser. */
  Http beginProviderSignIn(Http browser, String issuer) {
    if (!"corp".equals(values.put("$PROVIDER", "corp"))) {
      callers
          .get(Level.SERVER)
          .post(
              "/api/v1/providers",
              "{'name':'corp','issuer':'%s','settings':{'audience':'tarn','client-id':'tarn'}}",
              issuer)
          .ok();
    }
    Http.Response redirect = browser.get("/sign-in/corp");
    String callback = new Http("", Map.of()).get(redirect.header("location")).header("location");
    values.put("$CALLBACK", URI.create(callback).getRawQuery());
    return browser.keeping(redirect);
  }

  String fill(String text) {
    String filled = text;
    for (Map.Entry<String, String> value : values.entrySet()) {
      filled = filled.replace(value.getKey(), value.getValue());
    }
    return filled;
  }

  static Map<String, Expectation> expectations() throws IOException {
    return Resources.readLines(
            Resources.getResource(RoutePermissionFixture.class, "routes.txt"), UTF_8)
        .stream()
        .filter(line -> !line.isBlank() && !line.startsWith("#"))
        .map(line -> line.split(" *\\| *", 4))
        .collect(
            Collectors.toMap(
                cells -> cells[0],
                cells ->
                    new Expectation(
                        Level.valueOf(cells[1].toUpperCase(Locale.ROOT).replace('-', '_')),
                        cells[2],
                        cells.length > 3 ? cells[3] : "")));
  }
}
