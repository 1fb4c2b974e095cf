package dev.tarn.sql;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.tarn.data.read.TableReader;
import dev.tarn.engine.BatchReader;
import dev.tarn.engine.DuckSql;
import dev.tarn.engine.EngineException;
import dev.tarn.engine.Sandbox;
import dev.tarn.error.TarnException;
import dev.tarn.sql.parser.SqlEdits;
import dev.tarn.sql.result.ResultColumn;
import dev.tarn.sql.source.RelationSource;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.util.JsonUtil;
import org.jspecify.annotations.Nullable;

/**
 * Replaces a statement's placeholders with views of the rows that its plan needs, and starts it.
 */
final class StatementExecution {
  private static final long MAX_COPIED_VALUES = 250_000;
  private static final long MAX_COPIED_TEXT_BYTES = 2 << 20;
  private static final Set<Type.TypeID> COPIED_TYPES =
      EnumSet.of(
          Type.TypeID.BOOLEAN,
          Type.TypeID.INTEGER,
          Type.TypeID.LONG,
          Type.TypeID.FLOAT,
          Type.TypeID.DOUBLE,
          Type.TypeID.DECIMAL,
          Type.TypeID.DATE,
          Type.TypeID.TIME,
          Type.TypeID.TIMESTAMP,
          Type.TypeID.STRING,
          Type.TypeID.UUID);

  private final BoundStatement statement;
  private final Translation translation;
  private final List<ResultColumn> columns;
  private final Map<Integer, String> schemas = new HashMap<>();
  private @Nullable SqlEdits edits;
  private long fileCount;

  StatementExecution(
      BoundStatement statement, Translation translation, List<ResultColumn> columns) {
    this.translation = translation;
    this.statement = statement;
    this.columns = columns;
  }

  List<ResultColumn> getColumns() {
    return columns;
  }

  long getFileCount() {
    return fileCount;
  }

  BatchReader startQuery() {
    Sandbox sandbox = stageRelations();
    try {
      return new BatchReader(
          sandbox, formatSelectPrefix() + formatQuery(sandbox) + formatAliases());
    } catch (EngineException e) {
      throw locateError(e);
    }
  }

  /** The query for use in another statement. Its columns are c0, c1 and so on. */
  String createSelectSql() {
    return "SELECT * FROM (" + formatQuery(stageRelations()) + formatAliases();
  }

  private String formatAliases() {
    return IntStream.range(0, columns.size())
        .mapToObj(index -> "c" + index)
        .collect(joining(", ", ") result(", ")"));
  }

  private Sandbox stageRelations() {
    Map<Integer, RelationSource.Demand> demands = statement.findDemands();
    Sandbox sandbox = statement.prepareSandbox();
    for (BoundText.Leaf leaf : statement.listLeaves()) {
      if (!demands.containsKey(leaf.ordinal())) {
        Schema schema = leaf.source().get().getSchema();
        schemas.put(
            leaf.ordinal(),
            sandbox.defineRelation(
                List.of(leaf.ordinal(), leaf.name(), schema.asStruct()),
                name ->
                    buildFailingView(name + "." + DuckSql.quoteIdentifier(leaf.name()), schema)));
      }
    }
    for (BoundText.Leaf leaf : statement.listLeaves()) {
      Optional.ofNullable(demands.get(leaf.ordinal()))
          .ifPresent(demand -> loadLeaf(sandbox, leaf, demand));
    }
    return sandbox;
  }

  /** Starts a query whose rows are the lines of the statement's plan. */
  BatchReader startExplanation() {
    List<String> lines = PlanFormatter.formatPlan(statement.readPlan());
    Sandbox sandbox = statement.prepareSandbox();
    new Parameter("VARCHAR[]", JsonUtil.mapper().valueToTree(lines).toString())
        .assignVariable(sandbox, 0);
    return new BatchReader(sandbox, "SELECT unnest" + Parameter.formatReference(0));
  }

  private String formatQuery(Sandbox sandbox) {
    edits =
        statement
            .getBody()
            .replaceNames(sandbox, leaf -> requireNonNull(schemas.get(leaf.ordinal())));
    return edits.applyEdits();
  }

  /** Points an error of the running statement at its position in the user's text. */
  TarnException locateError(EngineException error) {
    return translation.adaptError(
        edits == null ? error : edits.locateError(error, formatSelectPrefix()));
  }

  private String formatSelectPrefix() {
    return IntStream.range(0, columns.size())
        .mapToObj(index ->
            "CAST(c%d AS %s)".formatted(index, columns.get(index).type().getTransportType()))
        .collect(joining(", ", "SELECT ", " FROM ("));
  }

  /**
   * Replaces a placeholder that the plan does not scan, so that a missed scan gives no wrong
   * result.
   */
  static String buildFailingView(String name, Schema schema) {
    String error =
        "error('Cannot run the query: it reads a table that Tarn did not find in its plan. This is a bug in Tarn.')";
    String list =
        TableReader.formatColumnList(
            schema, field -> error + "::" + DuckSql.formatType(field.type()));
    return "CREATE VIEW %s AS SELECT %s WHERE %s".formatted(name, list, error);
  }

  private void loadLeaf(Sandbox sandbox, BoundText.Leaf leaf, RelationSource.Demand demand) {
    for (Iterator<RelationSource.Rows> candidates = leaf.source().get().planRows(demand).iterator();
        ; ) {
      RelationSource.Rows rows = candidates.next();
      schemas.put(leaf.ordinal(), defineView(sandbox, leaf, demand, rows));
      if (!candidates.hasNext() || countRows(sandbox) == demand.rowLimit()) {
        fileCount += rows.fileCount();
        return;
      }
    }
  }

  private long countRows(Sandbox sandbox) {
    String prefix = "SELECT count(*) FROM (";
    try {
      return sandbox.queryJson(prefix + formatQuery(sandbox) + ")").getFirst().asLong();
    } catch (EngineException e) {
      throw translation.adaptError(edits == null ? e : edits.locateError(e, prefix));
    }
  }

  /**
   * Columns that the plan does not use are not fetched, and stand as nulls. A secure view keeps a
   * filter that can fail from meeting a deleted row. It also hides the statistics that joins are
   * ordered by, so it is used only then.
   */
  private static String defineView(
      Sandbox sandbox,
      BoundText.Leaf leaf,
      RelationSource.Demand demand,
      RelationSource.Rows rows) {
    Schema schema = leaf.source().get().getSchema();
    Object key =
        List.of(
            leaf.ordinal(),
            leaf.name(),
            schema.asStruct(),
            demand.columns().asStruct(),
            demand.hasFallibleFilter(),
            rows.key());
    boolean isRepeated = sandbox.hasRelation(key);
    String viewSchema =
        sandbox.defineRelation(
            key,
            name ->
                "CREATE %sVIEW %s.%s AS SELECT %s FROM (%s)"
                    .formatted(
                        demand.hasFallibleFilter() ? "SECURE " : "",
                        name,
                        DuckSql.quoteIdentifier(leaf.name()),
                        TableReader.formatColumnList(
                            schema,
                            field ->
                                demand.columns().findField(field.fieldId()) == null
                                    ? "NULL::" + DuckSql.formatType(field.type())
                                    : DuckSql.quoteIdentifier(field.name())),
                        rows.createSelectSql().apply(sandbox)));
    if (!isRepeated
        || rows.maxRowCount() > MAX_COPIED_VALUES / Math.max(1, schema.columns().size())
        || !demand.columns().columns().stream()
            .allMatch(field -> COPIED_TYPES.contains(field.type().typeId()))) {
      return viewSchema;
    }
    // Opening small files costs more than scanning them, so rows that are read again are kept in
    // memory.
    String table = DuckSql.quoteIdentifier(leaf.name());
    String view = viewSchema + "." + table;
    return sandbox.defineRelation(
        List.of(key),
        name ->
            "CREATE %s %s.%s AS FROM %s"
                .formatted(
                    countTextBytes(sandbox, view, demand.columns()) <= MAX_COPIED_TEXT_BYTES
                            && sandbox.tryReserveCopy()
                        ? "TABLE"
                        : "VIEW",
                    name,
                    table,
                    view));
  }

  private static long countTextBytes(Sandbox sandbox, String view, Schema columns) {
    String lengths =
        columns.columns().stream()
            .filter(field -> field.type().typeId() == Type.TypeID.STRING)
            .map(field -> " + coalesce(strlen(" + DuckSql.quoteIdentifier(field.name()) + "), 0)")
            .collect(joining());
    return sandbox.queryJson("SELECT sum(0" + lengths + ") FROM " + view).getFirst().asLong();
  }
}
