package dev.tarn.api;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Ascii;
import dev.tarn.StableNames;
import dev.tarn.data.write.DemoDataGenerator;
import dev.tarn.error.TarnException;
import dev.tarn.http.Json;
import dev.tarn.http.Request;
import dev.tarn.http.Response;
import dev.tarn.http.Route;
import dev.tarn.model.QualifiedName;
import dev.tarn.sql.Cursor;
import dev.tarn.sql.Parameter;
import dev.tarn.sql.QueryRequest;
import dev.tarn.sql.QueryService;
import dev.tarn.sql.Session;
import dev.tarn.sql.dialect.Dialect;
import dev.tarn.sql.parser.SqlTokens;
import dev.tarn.sql.system.SearchService;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** SQL over HTTP, and the sample to try it on. */
public final class QueryApi {
  @StableNames("request.query.body")
  private record QueryBody(
      @Nullable String sql,
      @Nullable String catalog,
      @Nullable List<String> namespace,
      @Nullable String timeZone,
      @Nullable List<JsonNode> parameters,
      @Nullable Boolean describe,
      @Nullable String id,
      @Nullable String dialect) {}

  /** What a client sends with its next statement, after a USE or a SET. */
  @StableNames("response.query-session")
  private record SessionState(@Nullable String catalog, List<String> namespace, String timeZone) {}

  @StableNames("request.query.sample")
  private record DemoRequest(@Nullable String namespace) {}

  private final QueryService queryService;
  private final DemoDataGenerator demoGenerator;
  private final SearchService searchService;

  public QueryApi(
      QueryService queryService, DemoDataGenerator demoGenerator, SearchService searchService) {
    this.searchService = searchService;
    this.demoGenerator = demoGenerator;
    this.queryService = queryService;
  }

  public List<Route> listRoutes() {
    return List.of(
        Route.of("POST /api/v1/query", "query", this::handleQuery).markReadOnly(),
        Route.of("GET /api/v1/queries", "list-queries", this::handleListQueries),
        Route.of("POST /api/v1/queries/{query}/cancel", "cancel-query", this::handleCancel)
            .markReadOnly(),
        Route.of("GET /api/v1/search", "search", this::handleSearch),
        Route.of("POST /api/v1/demo", "create-demo", this::handleCreateDemo));
  }

  private Response handleCreateDemo(Request request) {
    QualifiedName namespace =
        QualifiedName.parse(
            Json.requireField(request.parseBody(DemoRequest.class).namespace(), "namespace"));
    return Response.createJson(
        Map.of("created", demoGenerator.createTables(request.getCaller(), namespace)));
  }

  private Response handleListQueries(Request request) {
    return Response.createJson(
        Map.of("queries", queryService.listQueries(request.getCaller(), parseLimit(request))));
  }

  private Response handleCancel(Request request) {
    return Response.createJson(
        Map.of(
            "cancelled",
            queryService.cancelQuery(request.getCaller(), request.getPathParameter("query"))));
  }

  private Response handleSearch(Request request) {
    return Response.createJson(
        Map.of(
            "matches",
            searchService.searchObjects(
                request.getCaller(),
                Json.requireField(request.getQueryParameter("text"), "text"),
                parseLimit(request))));
  }

  private static int parseLimit(Request request) {
    return Math.min(request.getNumberParameter("limit", 100), 1000);
  }

  private Response handleQuery(Request request) {
    QueryBody body = request.parseBody(QueryBody.class);
    String sql = Json.requireField(body.sql(), "sql");
    Session initial =
        Session.create(
            request.getCaller(), Dialect.parseName(body.dialect()), body.catalog(), Map.of());
    Session named =
        body.namespace() == null || body.namespace().isEmpty()
            ? initial
            : initial.withNames(
                body.catalog(), List.of(new QualifiedName(body.namespace()).parts()));
    Session session = body.timeZone() == null ? named : named.withTimeZone(body.timeZone());
    Optional<Session> changed =
        session.dialect() == Dialect.GOOGLESQL
            ? Optional.empty()
            : queryService.applyCommand(session, initial, new SqlTokens(sql));
    if (changed.isPresent()) {
      return Response.createJson(
          Map.of(
              "session",
              new SessionState(
                  changed.get().catalog(),
                  changed.get().searchPath().stream().findFirst().orElse(List.of()),
                  changed.get().timeZone().getId())));
    }
    QueryRequest query =
        new QueryRequest(
            body.id(),
            session,
            sql,
            body.parameters() == null
                ? List.of()
                : body.parameters().stream().map(QueryApi::parseParameter).toList());
    if (Boolean.TRUE.equals(body.describe())) {
      return Response.createJson(
          Map.of("columns", JsonResultWriter.listColumns(queryService.describeColumns(query))));
    }
    return Response.createStream(
        Response.JSON,
        out -> {
          request.onDisconnect(query::cancelQuery);
          try (Cursor cursor = queryService.openCursor(query)) {
            JsonResultWriter.writeResult(cursor, out);
          }
        });
  }

  /**
   * A JSON scalar, or an object with a {@code type}, a {@code value} and optionally a {@code name}.
   */
  private static Parameter parseParameter(@Nullable JsonNode parameter) {
    if (parameter == null || parameter.isNull()) {
      return new Parameter("VARCHAR", null);
    }
    if (parameter.isValueNode()) {
      return new Parameter(
          parameter.isBoolean()
              ? "BOOLEAN"
              : parameter.isIntegralNumber()
                  ? "BIGINT"
                  : parameter.isNumber() ? "DOUBLE" : "VARCHAR",
          parameter.asText());
    }
    if (!parameter.path("type").isTextual() || !parameter.has("value")) {
      throw new TarnException(
          INVALID_INPUT,
          "Each of parameters must be a string, a number, a boolean, null, or an object with type and value.");
    }
    JsonNode value = parameter.get("value");
    return new Parameter(
        Ascii.toUpperCase(parameter.get("type").asText().strip()),
        value.isNull() ? null : value.isValueNode() ? value.asText() : value.toString(),
        parameter.path("name").textValue());
  }
}
