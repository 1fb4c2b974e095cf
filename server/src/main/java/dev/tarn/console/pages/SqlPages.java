package dev.tarn.console.pages;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Strings;
import com.google.common.collect.Lists;
import dev.tarn.access.ReadAccess;
import dev.tarn.console.ConsoleRequest;
import dev.tarn.console.ConsoleRouteFactory;
import dev.tarn.console.ObjectPageModel;
import dev.tarn.console.ObjectPageResolver;
import dev.tarn.console.ResultGrid;
import dev.tarn.console.templates.JteResultGenerated;
import dev.tarn.console.templates.JteRowsGenerated;
import dev.tarn.console.templates.JteSqlGenerated;
import dev.tarn.http.Request;
import dev.tarn.http.Response;
import dev.tarn.http.Route;
import dev.tarn.model.ObjectType;
import dev.tarn.sql.Cursor;
import dev.tarn.sql.QueryRequest;
import dev.tarn.sql.QueryService;
import dev.tarn.sql.Session;
import dev.tarn.sql.dialect.Dialect;
import dev.tarn.sql.result.ResultColumn;
import dev.tarn.sql.result.RowBatch;
import dev.tarn.sql.result.ValueFormatter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** The SQL editor, its results as a grid or as CSV, and a table's sample rows. */
public final class SqlPages {
  private static final int SHOWN = 1000;
  private static final int SAMPLE = 50;

  private final ConsoleRouteFactory routeFactory;
  private final ObjectPageResolver pageResolver;
  private final QueryService queryService;

  public SqlPages(
      ConsoleRouteFactory routeFactory,
      ObjectPageResolver pageResolver,
      QueryService queryService) {
    this.routeFactory = routeFactory;
    this.pageResolver = pageResolver;
    this.queryService = queryService;
  }

  public List<Route> listRoutes() {
    return List.of(
        routeFactory.createPageRoute("GET /sql", "editor", this::showEditor),
        routeFactory.createPageRoute("POST /sql", "query", this::handleQuery).markReadOnly(),
        routeFactory
            .createPageRoute("POST /sql/csv", "download", this::handleDownload)
            .markReadOnly(),
        routeFactory.createPageRoute(
            "GET" + ObjectPageResolver.TABLE + "/rows", "rows", this::showSample));
  }

  private Response showEditor(ConsoleRequest visit) {
    return visit.createPage(
        out -> JteSqlGenerated.render(out, null, visit, pageResolver.createTree(visit)));
  }

  private Response handleQuery(ConsoleRequest visit) {
    ResultGrid grid = new ResultGrid(SHOWN);
    Cursor.Summary summary = fillGrid(visit, getSql(visit), grid);
    return visit.createPage(
        out -> JteResultGenerated.render(out, null, getSql(visit), grid, summary));
  }

  /** As it was typed, so that an error's line and column are the editor's. */
  private static String getSql(ConsoleRequest visit) {
    return Strings.nullToEmpty(Request.findFirstValue(visit.getForm(), "query"));
  }

  private Response showSample(ConsoleRequest visit) {
    ObjectPageModel model =
        pageResolver.createModel(
            visit,
            pageResolver
                .resolveForRead(visit, ObjectType.TABLE, ReadAccess.Level.FILES)
                .getRelation());
    ResultGrid grid = new ResultGrid(SAMPLE);
    Function<ConsoleRequest, Response> page =
        again -> again.createPage(out -> JteRowsGenerated.render(out, null, model, grid));
    visit.onRejection("rows", page);
    fillGrid(visit, model.createSelectSql() + " LIMIT " + SAMPLE, grid);
    return page.apply(visit);
  }

  /** A disconnect cancels the query, which also works through a load balancer. */
  private Cursor openCursor(ConsoleRequest visit, String sql) {
    QueryRequest request =
        new QueryRequest(
                Session.create(visit.getCaller(), Dialect.DUCKDB, null, Map.of()), sql, List.of())
            .withoutWrites();
    visit.getRequest().onDisconnect(request::cancelQuery);
    return queryService.openCursor(request);
  }

  private Cursor.Summary fillGrid(ConsoleRequest visit, String sql, ResultGrid grid) {
    try (Cursor cursor = openCursor(visit, sql)) {
      grid.readRows(cursor);
      return cursor.getSummary();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The mark at the start is what makes Excel read UTF-8. */
  private Response handleDownload(ConsoleRequest visit) {
    visit.onRejection("query", this::showEditor);
    Response.Streamer csv =
        out -> {
          try (Cursor cursor = openCursor(visit, getSql(visit))) {
            out.write(
                ("\ufeff"
                        + ValueFormatter.formatCsvHeader(
                            Lists.transform(cursor.getColumns(), ResultColumn::name))
                        + "\r\n")
                    .getBytes(UTF_8));
            for (Optional<RowBatch> batch = cursor.nextBatch();
                batch.isPresent();
                batch = cursor.nextBatch()) {
              for (int row = 0; row < batch.get().getRowCount(); row++) {
                out.write((batch.get().formatCsv(row) + "\r\n").getBytes(UTF_8));
              }
            }
          }
        };
    return ConsoleRequest.addSecurityHeaders(Response.createStream("text/csv; charset=utf-8", csv))
        .withHeader("content-disposition", "attachment; filename=result.csv");
  }
}
