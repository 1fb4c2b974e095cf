package dev.tarn.sql;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Strings;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import dev.tarn.engine.DuckSql;
import dev.tarn.engine.EngineException;
import dev.tarn.engine.Sandbox;
import dev.tarn.error.TarnException;
import dev.tarn.sql.parser.SqlEdits;
import dev.tarn.sql.result.ResultColumn;
import dev.tarn.sql.source.RelationSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;

/**
 * A statement whose names are resolved and authorized. It is checked and planned against empty
 * placeholder tables, so no data file is read.
 */
final class BoundStatement {

  private final QueryBinder binder;
  private final BoundText body;
  private final StatementCache cache;
  private final List<BoundText.Leaf> leaves;
  private final StatementCache.Key key;

  BoundStatement(QueryRequest request, QueryBinder binder, BoundText body, StatementCache cache) {

    this.binder = binder;
    this.body = body;
    this.cache = cache;
    this.leaves =
        Lists.newArrayList(Iterables.filter(binder.listRelations(), BoundText.Leaf.class));
    List<Object> context =
        new ArrayList<>(
            List.<Object>of(
                request.session.caller().id(),
                request.session.dialect(),
                request.session.timeZone(),
                request.parameters));
    String sql = body.text().getTokens().getSource();
    int weight =
        1000
            + 4 * sql.length()
            + request.parameters.stream()
                .mapToInt(parameter -> 100 + 2 * Strings.nullToEmpty(parameter.text()).length())
                .sum();
    for (BoundText.Relation relation : binder.listRelations()) {
      Schema schema =
          relation instanceof BoundText.View view
              ? view.schema()
              : ((BoundText.Leaf) relation).source().get().getSchema();
      String query =
          relation instanceof BoundText.View view
              ? view.query().text().getTokens().getSource()
              : "";
      context.add(List.of(relation.ordinal(), relation.name(), schema.asStruct(), query));
      weight += 100 * schema.columns().size() + 2 * query.length();
    }
    this.key = new StatementCache.Key(sql, weight, context);
  }

  List<BoundText.Leaf> listLeaves() {
    return leaves;
  }

  BoundText getBody() {
    return body;
  }

  Sandbox prepareSandbox() {
    return binder.prepareSandbox();
  }

  private static String definePlaceholder(Sandbox sandbox, BoundText.Leaf leaf) {
    String definition =
        DuckSql.quoteIdentifier(leaf.name())
            + " "
            + DuckSql.formatColumns(leaf.source().get().getSchema().columns());
    return sandbox.defineRelation(
        List.of(leaf.ordinal(), definition), schema -> "CREATE TABLE " + schema + "." + definition);
  }

  private SqlEdits replaceWithPlaceholders(Sandbox sandbox) {
    return body.replaceNames(sandbox, leaf -> definePlaceholder(sandbox, leaf));
  }

  /** Checks the statement, and returns its columns as its author's dialect presents them. */
  List<ResultColumn> describeColumns(Translation translation) {
    try {
      return translation.adaptColumns(
          describeEngineColumns(), binder.parseText(body.text()).aliases());
    } catch (TarnException e) {
      throw translation.adaptError(e);
    }
  }

  List<ResultColumn> describeEngineColumns() {
    return StatementCache.getOrLoad(
        cache.columns,
        key,
        () -> {
          Sandbox sandbox = prepareSandbox();
          SqlEdits edits = replaceWithPlaceholders(sandbox);
          String prefix = "SELECT json_array(column_name, column_type) FROM (DESCRIBE FROM (";
          try {
            return sandbox.queryJson(prefix + edits.applyEdits() + "))").stream()
                .map(column -> ResultColumn.of(column.get(0).asText(), column.get(1).asText()))
                .toList();
          } catch (EngineException e) {
            throw edits.locateError(e, prefix);
          }
        });
  }

  /**
   * DuckDB's type for each parameter whose number is in {@code numbers}. It is VARCHAR where the
   * statement implies none.
   */
  List<String> inferParameterTypes(List<Integer> numbers) {
    return StatementCache.getOrLoad(
        cache.parameterTypes,
        new StatementCache.Key(key.sql(), key.weight(), List.of(key.context(), numbers)),
        () -> {
          Sandbox sandbox = prepareSandbox();
          Set<Integer> requested = Set.copyOf(numbers);
          // DuckDB needs numbers without gaps.
          Map<Integer, Integer> indexes = new HashMap<>();
          SqlEdits edits =
              replaceWithPlaceholders(sandbox)
                  .replaceParameters(number ->
                      requested.contains(number)
                          ? "$" + (indexes.computeIfAbsent(number, _ -> indexes.size()) + 1)
                          : Parameter.formatReference(number));
          try {
            List<String> types = sandbox.inferParameterTypes(edits.applyEdits());
            return numbers.stream()
                .map(indexes::get)
                .map(index -> index == null || index >= types.size() ? "VARCHAR" : types.get(index))
                .toList();
          } catch (EngineException _) {
            // If the statement is also wrong with texts, describing it says so.
            return Collections.nCopies(numbers.size(), "VARCHAR");
          }
        });
  }

  /** By ordinal, what the statement needs of each leaf that it reads. */
  Map<Integer, RelationSource.Demand> findDemands() {
    Supplier<Map<Integer, RelationSource.Demand>> load = () -> readPlan().demands();
    return binder.readsClock() ? load.get() : StatementCache.getOrLoad(cache.demands, key, load);
  }

  /**
   * If the statement only filters one table, and Iceberg can state that filter exactly for values
   * that are not null.
   */
  Optional<Expression> findExactFilter() {
    if (leaves.size() != 1) {
      return Optional.empty();
    }
    Plan plan = readPlan();
    String placeholder = plan.leaves().keySet().iterator().next();
    Schema schema = leaves.getFirst().source().get().getSchema();
    Pushdown pushdown = new Pushdown(plan.root(), Map.of(placeholder, schema));
    return pushdown.isFilterExact(placeholder, schema)
        ? Optional.of(pushdown.getFilter(placeholder, schema))
        : Optional.empty();
  }

  /** DuckDB's plan, with the leaves by the names of their placeholders. */
  record Plan(
      JsonNode root,
      Map<String, BoundText.Leaf> leaves,
      Map<Integer, RelationSource.Demand> demands) {}

  Plan readPlan() {
    Sandbox sandbox = prepareSandbox();
    Map<String, BoundText.Leaf> placeholders =
        Maps.uniqueIndex(leaves, leaf -> definePlaceholder(sandbox, leaf));
    JsonNode root = Pushdown.readPlan(sandbox, replaceWithPlaceholders(sandbox).applyEdits());
    Pushdown pushdown =
        new Pushdown(
            root, Maps.transformValues(placeholders, leaf -> leaf.source().get().getSchema()));
    Map<Integer, RelationSource.Demand> demands = new HashMap<>();
    placeholders.forEach((name, leaf) -> {
      Schema schema = leaf.source().get().getSchema();
      if (pushdown.readsTable(name)) {
        demands.put(
            leaf.ordinal(),
            new RelationSource.Demand(
                pushdown.getProjection(name, schema),
                pushdown.getFilter(name, schema),
                pushdown.hasFallibleFilter(name),
                pushdown.findRowLimit().orElse(0)));
      }
    });
    return new Plan(root, placeholders, demands);
  }
}
