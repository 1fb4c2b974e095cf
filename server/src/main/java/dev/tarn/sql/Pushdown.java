package dev.tarn.sql;

import static dev.tarn.error.ErrorCode.UNSUPPORTED;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Streams;
import dev.tarn.engine.DuckSql;
import dev.tarn.engine.EngineException;
import dev.tarn.engine.Sandbox;
import dev.tarn.error.TarnException;
import dev.tarn.sql.parser.ParseTree;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;

/**
 * What a query needs of each table, read from DuckDB's plan for it over empty placeholder tables. A
 * filter here only skips files, so whatever is not understood counts as true. A plan outside {@link
 * PlanShapes} needs every file and column of every table.
 */
final class Pushdown {

  private static final Set<String> ROW_BY_ROW = Set.of("LOGICAL_PROJECTION", "LOGICAL_FILTER");
  private static final Set<String> VOLATILE =
      Set.of("random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid");

  private final JsonNode plan;
  private final boolean isRecognized;
  private final Set<String> withFallibleFilter = new HashSet<>();
  private final ListMultimap<String, JsonNode> scans = ArrayListMultimap.create();

  /** {@code schemas} has the columns of each placeholder, by its name. */
  Pushdown(JsonNode plan, Map<String, Schema> schemas) {
    this.plan = plan;
    PlanShapes.streamNodes(plan).forEach(this::collectScans);
    this.isRecognized =
        PlanShapes.hasKnownOperators(plan)
            && scans.values().stream().allMatch(scan -> PlanShapes.isKnownScan(scan, schemas));
  }

  static JsonNode readPlan(Sandbox sandbox, String sql) {
    JsonNode result = serializePlan(sandbox, sql, "");
    if (result.path("error").asBoolean()) {
      // Some plans with correlated subqueries cannot be serialized once columns are pruned. Without
      // that step a scan has every column that the query mentions, which is seldom more.
      result = serializePlan(sandbox, sql, ",unused_columns");
    }
    sandbox.executeSql("SET disabled_optimizers = ''");
    if (result.path("error").asBoolean()) {
      throw EngineException.of(result);
    }
    return result.path("plans").path(0);
  }

  private static JsonNode serializePlan(Sandbox sandbox, String sql, String alsoOff) {
    return sandbox
        .queryJson(
            "SET disabled_optimizers = getvariable('tarn_off') || "
                + DuckSql.quoteLiteral(alsoOff)
                + "; SELECT json_serialize_plan("
                + DuckSql.quoteLiteral(sql)
                + ", skip_null := true, optimize := true)")
        .get(0);
  }

  /** This is also a second guard, on what the names in the query were really bound to. */
  private void collectScans(JsonNode node) {
    if (PlanShapes.hasType(node, "LOGICAL_GET")) {
      String function = PlanShapes.getFunctionName(node);
      if (function.equals("seq_scan")) {
        scans.put(PlanShapes.getPlaceholderName(node), node);
        if (!PlanShapes.hasInfallibleFilters(node)) {
          withFallibleFilter.add(PlanShapes.getPlaceholderName(node));
        }
      } else if (!ParseTree.TABLE_FUNCTIONS.contains(function)) {
        throw new TarnException(UNSUPPORTED, "The table function %s is not available.", function);
      }
    } else if (PlanShapes.hasType(node, "LOGICAL_FILTER")
        && !PlanShapes.areInfallible(node.path("expressions"))) {
      withFallibleFilter.add(PlanShapes.getPlaceholderName(skip(node, ROW_BY_ROW)));
    }
  }

  /** Whether a filter on the table's scan could fail on some value, as a cast can. */
  boolean hasFallibleFilter(String placeholder) {
    return !isRecognized || withFallibleFilter.contains(placeholder);
  }

  boolean readsTable(String placeholder) {
    return !isRecognized || scans.containsKey(placeholder);
  }

  /** The top-level columns that the query uses. */
  Schema getProjection(String placeholder, Schema schema) {
    if (!isRecognized) {
      return schema;
    }
    Set<NestedField> used = new HashSet<>();
    scans
        .get(placeholder)
        .forEach(scan ->
            scan.path("column_indexes")
                .forEach(index -> findChild(schema.asStruct(), index).ifPresent(used::add)));
    return new Schema(schema.columns().stream().filter(used::contains).toList());
  }

  private static Optional<NestedField> findChild(Type parent, JsonNode index) {
    JsonNode number = index.path("index");
    return parent.isStructType()
            && number.isInt()
            && number.asInt() < parent.asStructType().fields().size()
        ? Optional.of(parent.asStructType().fields().get(number.asInt()))
        : Optional.empty();
  }

  /** True for every row that any scan of the table can use. */
  Expression getFilter(String placeholder, Schema schema) {
    if (!isRecognized) {
      return Expressions.alwaysTrue();
    }
    Expression any = Expressions.alwaysFalse();
    for (JsonNode scan : scans.get(placeholder)) {
      Expression all = Expressions.alwaysTrue();
      for (JsonNode filter : scan.path("table_filters").path("filters")) {
        JsonNode index = scan.path("column_indexes").path(filter.path("key").asInt(-1));
        Optional<NestedField> column =
            index.path("index_type").asText().equals("PUSHDOWN_EXTRACT")
                ? findExtractedField(schema.asStruct(), index)
                : findChild(schema.asStruct(), index);
        if (column.isPresent() && !MetadataColumns.isMetadataColumn(column.get().fieldId())) {
          all =
              Expressions.and(
                  all,
                  new FilterTranslator(schema, column.get()).translateFilter(filter.path("value")));
        }
      }
      any = Expressions.or(any, all);
    }
    return any;
  }

  /**
   * Whether the query is one scan of the table, which gives just the rows of {@link #getFilter},
   * nulls aside.
   */
  boolean isFilterExact(String placeholder, Schema schema) {
    JsonNode scan = skip(plan, Set.of("LOGICAL_PROJECTION"));
    JsonNode filters = scan.path("table_filters");
    return isRecognized
        && scans.size() == 1
        && scans.containsEntry(placeholder, scan)
        && filters.path("multi_column_filters").isEmpty()
        && filters.path("file_filters").isEmpty()
        && Streams.stream(filters.path("filters"))
            .allMatch(filter -> {
              JsonNode index = scan.path("column_indexes").path(filter.path("key").asInt(-1));
              return index.path("index_type").asText().equals("FULL_READ")
                  && findChild(schema.asStruct(), index)
                      .filter(column ->
                          !MetadataColumns.isMetadataColumn(column.fieldId())
                              && new FilterTranslator(schema, column).isExact(filter.path("value")))
                      .isPresent();
            });
  }

  private static Optional<NestedField> findExtractedField(Type parent, JsonNode index) {
    JsonNode inner = index.path("child_indexes");
    return findChild(parent, index)
        .flatMap(field ->
            inner.size() == 1
                ? findExtractedField(field.type(), inner.get(0))
                : Optional.of(field));
  }

  /** The row count at which the query is done, if any that many rows of one table will do. */
  OptionalLong findRowLimit() {
    JsonNode limit = skip(plan, Set.of("LOGICAL_PROJECTION"));
    JsonNode count = limit.path("limit_val");
    return isRecognized
            && count.path("type").asText().equals("CONSTANT_VALUE")
            && scans.size() == 1
            && scans.containsValue(skip(limit.path("children").path(0), ROW_BY_ROW))
            && PlanShapes.streamNodes(plan)
                .noneMatch(node -> VOLATILE.contains(PlanShapes.getFunctionName(node)))
        ? OptionalLong.of(count.path("constant_integer").asLong())
        : OptionalLong.empty();
  }

  private static JsonNode skip(JsonNode operator, Set<String> types) {
    return types.contains(operator.path("type").asText())
        ? skip(operator.path("children").path(0), types)
        : operator;
  }
}
