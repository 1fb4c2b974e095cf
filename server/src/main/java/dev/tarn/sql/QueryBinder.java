package dev.tarn.sql;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static dev.tarn.error.ErrorCode.UNSUPPORTED;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Ascii;
import com.google.common.base.Suppliers;
import com.google.common.collect.Iterables;
import dev.tarn.catalog.metadata.MetadataStore;
import dev.tarn.catalog.metadata.ViewFormat;
import dev.tarn.data.read.TableReader;
import dev.tarn.engine.Sandbox;
import dev.tarn.error.TarnException;
import dev.tarn.identity.Caller;
import dev.tarn.model.ObjectType;
import dev.tarn.model.QualifiedName;
import dev.tarn.sql.dialect.Dialect;
import dev.tarn.sql.parser.ParseTree;
import dev.tarn.sql.parser.SqlEdits;
import dev.tarn.sql.parser.SqlText;
import dev.tarn.sql.source.SourceFactory;
import dev.tarn.sql.source.TargetSource;
import dev.tarn.sql.system.ObjectFilter;
import dev.tarn.sql.system.SystemRows;
import dev.tarn.sql.system.SystemTable;
import dev.tarn.sql.write.CatalogStatements;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.view.SQLViewRepresentation;
import org.apache.iceberg.view.ViewMetadata;
import org.apache.iceberg.view.ViewVersion;
import org.jspecify.annotations.Nullable;

/** Resolves and authorizes the names of one statement, and of the views that it uses. */
final class QueryBinder {
  private static final int MAX_SOURCES = 200;
  private static final int MAX_VIEW_DEPTH = 20;

  private record Spelling(List<String> parts, List<Object> travel) {}

  private final StatementBinder statement;
  private final RunningQuery query;
  private final Caller caller;
  private final TableResolver tableResolver;
  private final MetadataStore metadataStore;
  private final SourceFactory sourceFactory;
  private final StatementCache cache;
  private final List<BoundText.Relation> relations = new ArrayList<>();
  private int relationCount;
  private boolean namesLineage;
  private boolean readsClock;

  QueryBinder(StatementBinder statement) {
    this.statement = statement;
    this.query = statement.query;
    this.caller = statement.caller;
    this.tableResolver = statement.tableResolver;
    this.metadataStore = statement.services.metadataStore();
    this.sourceFactory = statement.services.sourceFactory();
    this.cache = statement.services.cache();
  }

  List<BoundText.Relation> listRelations() {
    return relations;
  }

  boolean readsClock() {
    return readsClock;
  }

  ParseTree.Summary parseText(SqlText text) {
    return StatementCache.getOrLoad(
        cache.trees,
        text.getTokens().getSource(),
        () -> ParseTree.parseStatement(query.acquireSandbox(), text));
  }

  Sandbox prepareSandbox() {
    return statement.prepareSandbox();
  }

  BoundText bindText(SqlText text, TableResolver.Defaults defaults, int depth) {
    ParseTree.Summary tree = parseText(text);
    readsClock |= tree.readsClock();
    List<SqlText.TimeTravel> travels = new ArrayList<>(text.listTimeTravels());
    Map<Integer, SystemTable> systemTables = new HashMap<>();
    tree.tables()
        .forEach(table ->
            findSystemTable(table.parts())
                .ifPresent(found -> systemTables.put(table.token(), found)));
    Map<Integer, ObjectFilter> filters =
        ObjectFilter.deriveFilters(
            systemTables,
            tree.restrictions(),
            number -> Optional.ofNullable(query.request.parameters.get(number - 1).text()));
    Map<Spelling, BoundText.Relation> known = new HashMap<>();
    Map<List<String>, BoundText.Replacement> qualifiers = new HashMap<>();
    List<BoundText.Replacement> replacements = new ArrayList<>();
    for (ParseTree.Reference table : tree.tables()) {
      if (!text.matchesName(table.token(), table.parts())) {
        throw text.createError(
            INVALID_INPUT,
            table.token(),
            "The table",
            "must be a name such as namespace.table. A query reads no files.");
      }
      SystemTable system = systemTables.get(table.token());
      SqlText.TimeTravel travel = system == null ? findTravel(text, table) : null;
      travels.remove(travel);
      Spelling spelling =
          new Spelling(
              foldCase(table.parts()),
              travel == null
                  ? List.of()
                  : List.of(
                      travel.isByTime(), Optional.ofNullable(travel.since()), travel.expression()));
      BoundText.Relation relation =
          system == null
              ? known.computeIfAbsent(
                  spelling, _ -> resolveRelation(text, table, travel, defaults, depth))
              : createSystemLeaf(
                  table, system, requireNonNull(filters.get(table.token())), defaults);
      replacements.add(
          new BoundText.Replacement(table.token(), table.parts().size(), relation, true));
      if (table.alias().isEmpty() && TableResolver.splitName(table.parts()).size() > 1) {
        // Each use of a system table has its own rows, so only the name can tell which one a column
        // means.
        qualifiers.putIfAbsent(
            spelling.parts(),
            new BoundText.Replacement(0, table.parts().size(), relation, system == null));
      }
    }
    if (!travels.isEmpty()) {
      throw text.createError(
          INVALID_INPUT,
          travels.getFirst().token(),
          "The time travel",
          "must follow the name of a table.");
    }
    for (ParseTree.Reference column : tree.columns()) {
      List<String> parts = foldCase(column.parts());
      namesLineage |= TableReader.LINEAGE.stream().anyMatch(field -> parts.contains(field.name()));
      for (int length = parts.size() - 1; length > 0; length--) {
        BoundText.Replacement qualifier = qualifiers.get(parts.subList(0, length));
        if (qualifier != null
            && text.matchesName(column.token(), column.parts().subList(0, length))) {
          replacements.add(
              new BoundText.Replacement(
                  column.token(), length, qualifier.relation(), qualifier.hasSchema()));
          break;
        }
      }
    }
    return new BoundText(text, replacements);
  }

  private static List<String> foldCase(List<String> parts) {
    return parts.stream().map(Ascii::toLowerCase).toList();
  }

  /** The clause stands right after the name, or after its alias. */
  private static SqlText.@Nullable TimeTravel findTravel(SqlText text, ParseTree.Reference table) {
    int afterName = table.token() + 2 * table.parts().size() - 1;
    int afterAlias =
        afterName
            + (table.alias().isEmpty() ? 0 : text.getTokens().matches(afterName, "as") ? 2 : 1);
    return text.listTimeTravels().stream()
        .filter(travel -> travel.token() == afterName || travel.token() == afterAlias)
        .findFirst()
        .orElse(null);
  }

  private Optional<SystemTable> findSystemTable(List<String> parts) {
    if (parts.size() == 1) {
      return SystemTable.findByName(SystemTable.PG_CATALOG, parts.getFirst())
          .filter(_ -> query.request.session.dialect() == Dialect.POSTGRES);
    }
    return parts.size() > 3
        ? Optional.empty()
        : SystemTable.findByName(parts.get(parts.size() - 2), parts.getLast());
  }

  private int allocateOrdinal(int depth) {
    if (++relationCount > MAX_SOURCES || depth > MAX_VIEW_DEPTH) {
      throw new TarnException(
          INVALID_INPUT,
          "A query can name up to %d tables, through views up to %d deep. Does a view refer to itself?",
          MAX_SOURCES,
          MAX_VIEW_DEPTH);
    }
    return relationCount;
  }

  private BoundText.Relation addRelation(BoundText.Relation relation) {
    relations.add(relation);
    return relation;
  }

  private BoundText.Relation createSystemLeaf(
      ParseTree.Reference name,
      SystemTable table,
      ObjectFilter filter,
      TableResolver.Defaults defaults) {
    Session session = query.request.session;
    SystemRows.Reader reader =
        new SystemRows.Reader(
            caller,
            () ->
                tableResolver.resolveCatalog(
                    name.parts().size() == 3 ? name.parts().getFirst() : defaults.catalog().get()),
            session.listSettings(),
            session.dialect() == Dialect.POSTGRES);
    return addRelation(
        new BoundText.Leaf(
            allocateOrdinal(0),
            table.name(),
            table.namespace() + "." + table.name(),
            () -> sourceFactory.createSystemSource(reader, table, filter)));
  }

  private BoundText.Relation resolveRelation(
      SqlText text,
      ParseTree.Reference table,
      SqlText.@Nullable TimeTravel travel,
      TableResolver.Defaults defaults,
      int depth) {
    int ordinal = allocateOrdinal(depth);
    TargetSource target = statement.target;
    if (target != null
        && depth == 0
        && TableResolver.splitName(table.parts()).getLast().equals(TargetSource.NAME)) {
      return addRelation(
          new BoundText.Leaf(ordinal, TargetSource.NAME, TargetSource.NAME, () -> target));
    }
    boolean isBackticked = text.getTokens().getText(table.token()).startsWith("`");
    TableResolver.ResolvedRelation found;
    try {
      found =
          isBackticked
              ? tableResolver.findBackticked(table.parts(), defaults)
              : tableResolver.resolveName(table.parts(), defaults);
    } catch (NoSuchTableException e) {
      throw depth > 0
          ? e
          : new MissingRelationException(
              e, text.findPosition(text.getTokens().getStart(table.token())));
    }
    String name =
        (isBackticked && table.parts().size() == 1
                ? TableResolver.splitName(table.parts())
                : table.parts())
            .getLast();
    QualifiedName fullName = tableResolver.getQualifiedName(found.entry());
    if (found.entry().kind() == ObjectType.TABLE) {
      return addRelation(
          new BoundText.Leaf(
              ordinal,
              name,
              fullName + (found.derived() == null ? "" : "." + found.derived()),
              Suppliers.memoize(() ->
                  sourceFactory.createTableSource(
                      found.access(),
                      tableResolver.findPendingMetadata(found.entry()),
                      found.derived(),
                      travel,
                      namesLineage,
                      this::evaluateExpression))));
    }
    if (travel != null) {
      throw new TarnException(
          INVALID_INPUT, "%s is a view, and only tables have time travel.", fullName);
    }
    ViewMetadata view = metadataStore.getMetadata(ViewFormat.INSTANCE, found.entry());
    return addRelation(
        new BoundText.View(
            ordinal, name, view.schema(), bindView(found.entry().getId(), fullName, view, depth)));
  }

  /** A view is read with the caller's own privileges on what it names. */
  private BoundText bindView(long viewId, QualifiedName name, ViewMetadata view, int depth) {
    ViewVersion version = view.currentVersion();
    Map<String, String> dialects = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    Iterables.filter(version.representations(), SQLViewRepresentation.class)
        .forEach(sql -> dialects.put(sql.dialect(), sql.sql()));
    TableResolver.Defaults defaults =
        new TableResolver.Defaults(
            () -> requireNonNullElse(version.defaultCatalog(), name.getCatalog()),
            List.of(List.of(version.defaultNamespace().levels())));
    SqlText text =
        Arrays.stream(Dialect.values())
            .flatMap(dialect ->
                Stream.ofNullable(dialects.get(CatalogStatements.getViewDialect(dialect)))
                    .map(sql -> Map.entry(dialect, sql)))
            .findFirst()
            .map(found ->
                statement.translateView(
                    viewId, found.getKey(), found.getValue(), defaults, depth + 1))
            .or(() ->
                Optional.ofNullable(dialects.get(SparkViewBinder.DIALECT))
                    .map(sql ->
                        SqlText.of(
                            new SparkViewBinder(tableResolver, metadataStore, query.request.session)
                                .translateView(name, view, sql, defaults))))
            .orElseThrow(() ->
                new TarnException(
                    UNSUPPORTED,
                    "View %s is written in the dialect of %s, which could mean something else here. Query it there, or give it SQL of the dialect duckdb.",
                    name,
                    String.join(" and ", dialects.keySet())));
    if (text.getTokens().countParameters() > 0) {
      throw new TarnException(
          INVALID_INPUT, "View %s has a parameter, which a view cannot have.", name);
    }
    return bindText(text, defaults, depth + 1);
  }

  private JsonNode evaluateExpression(String expression, boolean isByTime) {
    SqlText value =
        SqlText.of(
            (isByTime
                    ? "SELECT to_json(epoch_ms(CAST((%s) AS TIMESTAMPTZ)))"
                    : "SELECT to_json((%s))")
                .formatted(expression));
    if (!parseText(value).tables().isEmpty() || !value.listTimeTravels().isEmpty()) {
      throw new TarnException(
          INVALID_INPUT, "The expression of a time travel cannot read a table.");
    }
    return prepareSandbox()
        .queryJson(new SqlEdits(value).replaceParameters(Parameter::formatReference).applyEdits())
        .getFirst();
  }
}
