package dev.tarn.sql;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;

import com.google.common.base.Suppliers;
import dev.tarn.access.AccessControl;
import dev.tarn.access.ObjectResolver;
import dev.tarn.access.ReadAccess;
import dev.tarn.catalog.CatalogService;
import dev.tarn.catalog.metadata.MetadataStore;
import dev.tarn.engine.DuckSql;
import dev.tarn.engine.Sandbox;
import dev.tarn.error.TarnException;
import dev.tarn.identity.Caller;
import dev.tarn.model.CatalogObject;
import dev.tarn.model.ObjectType;
import dev.tarn.objects.CatalogObjectStore;
import dev.tarn.sql.dialect.Dialect;
import dev.tarn.sql.dialect.RewriteContext;
import dev.tarn.sql.parser.SqlText;
import dev.tarn.sql.result.ResultColumn;
import dev.tarn.sql.source.SourceFactory;
import dev.tarn.sql.source.TargetSource;
import dev.tarn.sql.write.PendingWrites;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Translates and binds the queries of one statement. They all see each table at one version. */
public final class StatementBinder {
  /** What names are resolved and authorized through. */
  public record Services(
      CatalogObjectStore objectStore,
      AccessControl accessControl,
      ObjectResolver objectResolver,
      CatalogService catalogService,
      MetadataStore metadataStore,
      SourceFactory sourceFactory,
      StatementCache cache) {
    /**
     * The name of the catalog that {@code requested} means for the caller. Null means the default
     * one.
     */
    String resolveCatalog(Caller caller, @Nullable String requested) {
      boolean isName =
          requested != null
              && objectStore
                  .findChild(0, ObjectType.CATALOG, requested.replace('\0', ' '))
                  .filter(catalog ->
                      catalog.name().equals(requested) && accessControl.isVisible(caller, catalog))
                  .isPresent();
      return requested != null && isName
          ? requested
          : catalogService.resolveWarehouse(caller, requested).name();
    }

    TableResolver createResolver(Caller caller, @Nullable PendingWrites pending) {
      return new TableResolver(caller, objectStore, accessControl, objectResolver, pending);
    }

    TableResolver.Defaults createDefaults(Caller caller, Session session) {
      return new TableResolver.Defaults(
          Suppliers.memoize(() -> resolveCatalog(caller, session.catalog())), session.searchPath());
    }
  }

  record Binding(BoundStatement statement, Translation translation) {
    List<ResultColumn> describeColumns() {
      List<ResultColumn> columns = statement.describeColumns(translation);
      return translation.isExplain() ? PlanFormatter.COLUMNS : columns;
    }
  }

  final Services services;
  final RunningQuery query;
  final Caller caller;
  final TableResolver tableResolver;
  final TableResolver.Defaults defaults;

  /** The table that the statement changes, once it is known. */
  @Nullable TargetSource target;

  /**
   * By view id. Translating binds the views below, so each level would otherwise double the work.
   */
  private final Map<Long, SqlText> viewTexts = new HashMap<>();

  StatementBinder(
      Services services, RunningQuery query, Caller caller, @Nullable PendingWrites pending) {
    this.services = services;
    this.query = query;
    this.caller = caller;
    this.tableResolver = services.createResolver(caller, pending);
    this.defaults = services.createDefaults(caller, query.request.session);
  }

  List<CatalogObject> listRelations() {
    return tableResolver.listOpenedRelations().stream().map(ReadAccess::getRelation).toList();
  }

  /** {@code request} has the session and the parameter values of the running query. */
  Binding bindQuery(QueryRequest request) {
    Translation translation = translateText(request, defaults, 0);
    int parameterCount = translation.getText().getTokens().countParameters();
    if (parameterCount > request.parameters.size()) {
      throw new TarnException(
          INVALID_INPUT,
          "The statement needs a value for parameter %d, and the request has %d.",
          parameterCount,
          request.parameters.size());
    }
    BoundStatement statement = bindText(translation.getText(), defaults, 0);
    query.tables = listRelations();
    return new Binding(statement, translation);
  }

  /** The engine's SQL for the query {@code sql} of a view. */
  SqlText translateView(
      long viewId, Dialect dialect, String sql, TableResolver.Defaults viewDefaults, int depth) {
    SqlText text = viewTexts.get(viewId);
    if (text == null) {
      Session session = query.request.session;
      Session viewSession =
          new Session(
              session.caller(),
              dialect,
              viewDefaults.catalog().get(),
              viewDefaults.searchPath(),
              session.timeZone(),
              session.timeout(),
              session.settings());
      text =
          translateText(new QueryRequest(viewSession, sql, List.of()), viewDefaults, depth)
              .getText();
      viewTexts.put(viewId, text);
    }
    return text;
  }

  private Translation translateText(QueryRequest request, TableResolver.Defaults names, int depth) {
    Session session = request.session;
    return StatementTranslator.translateStatement(
        request,
        new RewriteContext(
            session.dialect(),
            caller.getName(),
            names.catalog(),
            session.listNamespaceNames(),
            session.listSettings(),
            tableResolver.createNames(names)),
        text -> bindText(text, names, depth).describeEngineColumns());
  }

  private BoundStatement bindText(SqlText text, TableResolver.Defaults names, int depth) {
    QueryBinder binder = new QueryBinder(this);
    return new BoundStatement(
        query.request, binder, binder.bindText(text, names, depth), services.cache());
  }

  /**
   * The sandbox, confined to the tables resolved so far, with the session's time zone and the
   * parameters.
   */
  Sandbox prepareSandbox() {
    Sandbox sandbox = query.acquireSandbox();
    sandbox.restrictFileAccess(tableResolver.listOpenedRelations());
    sandbox.assignValue(
        "TimeZone", DuckSql.quoteLiteral(query.request.session.formatEngineZone()), null);
    for (int index = 0; index < query.request.parameters.size(); index++) {
      query.request.parameters.get(index).assignVariable(sandbox, index + 1);
    }
    return sandbox;
  }
}
