package dev.tarn.sql.parser;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static dev.tarn.error.ErrorCode.UNSUPPORTED;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Streams;
import dev.tarn.engine.DuckSql;
import dev.tarn.engine.EngineException;
import dev.tarn.engine.Sandbox;
import dev.tarn.error.TarnException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.iceberg.util.JsonUtil;

/**
 * Lets through one statement that only reads, and finds the tables that it names. DuckDB's own
 * confinement is not enough: it would allow writing to a table's files, and reading them raw.
 */
public final class ParseTree {

  public static final Set<String> TABLE_FUNCTIONS =
      Set.of("range", "generate_series", "unnest", "json_each", "json_tree");

  private static final int MAX_CTES_IN_SCOPE = 1000;
  private static final Set<String> QUERIES =
      Set.of("SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE");
  private static final Set<String> SOURCES =
      Set.of(
          "BASE_TABLE",
          "JOIN",
          "SUBQUERY",
          "TABLE_FUNCTION",
          "EXPRESSION_LIST",
          "EMPTY",
          "PIVOT",
          "SHOW_REF");

  /** These show settings, paths or statistics of deleted rows, bind other SQL, or change state. */
  private static final Pattern CLOSED_FUNCTIONS =
      Pattern.compile(
          "(tarn|pg|duckdb|pragma|_)_.*|json_(de)?serialize_.*|current_(setting|query)|get(variable|env|_block_size)"
              + "|stats|format_type|index_key|write_log|(next|curr|set)val");

  /**
   * The functions whose result the optimizer puts into a plan although it changes between queries.
   */
  public static final Pattern CLOCK_FUNCTIONS =
      Pattern.compile(
          "now|today|ag[eo]|localtime(stamp)?|(get_)?current_.*|transaction_timestamp|txid_current");

  /** A name in the text. {@code token} is the index of its first token. */
  public record Reference(int token, List<String> parts, String alias) {}

  /**
   * @param scope the names that a WITH has defined at this point
   * @param isSource whether the node stands where a table does
   */
  private record Node(JsonNode json, Set<String> scope, boolean isSource) {}

  private final SqlText text;
  private final JsonNode statement;
  private boolean readsClock;
  private final List<Reference> tables = new ArrayList<>();
  private final List<Reference> columns = new ArrayList<>();

  /**
   * What binding needs of the tree. It depends only on {@link SqlText#getParsedText} and its
   * tokens.
   */
  public record Summary(
      List<Reference> tables,
      List<Reference> columns,
      boolean readsClock,
      List<Optional<String>> aliases,
      TableRestrictions restrictions) {}

  public static Summary parseStatement(Sandbox sandbox, SqlText text) {
    ParseTree tree = new ParseTree(sandbox, text);
    JsonNode query = tree.statement.path("node");
    while (query.path("type").asText().equals("SET_OPERATION_NODE")) {
      query = query.has("left") ? query.get("left") : query.path("children").path(0);
    }
    List<JsonNode> items = query.path("select_list").valueStream().toList();
    boolean hasStar = items.stream().anyMatch(item -> item.path("class").asText().equals("STAR"));
    boolean readsCatalog =
        tree.tables.stream()
            .flatMap(table -> table.parts().stream())
            .map(Ascii::toLowerCase)
            .anyMatch(part -> part.startsWith("pg_") || part.equals("information_schema"));
    return new Summary(
        tree.tables,
        tree.columns,
        tree.readsClock,
        hasStar
            ? List.of()
            : items.stream()
                .map(item -> Optional.ofNullable(item.path("alias").textValue()))
                .toList(),
        new TableRestrictions(
            readsCatalog ? tree.statement : JsonUtil.mapper().missingNode(), text));
  }

  private ParseTree(Sandbox sandbox, SqlText text) {
    this.text = text;
    JsonNode parsed =
        sandbox
            .queryJson(
                "SELECT json_serialize_sql("
                    + DuckSql.quoteLiteral(text.getParsedText())
                    + ", skip_null := true, skip_empty := true)")
            .get(0);
    if (parsed.path("error_message").asText().startsWith("Only SELECT")) {
      throw readOnly();
    }
    if (parsed.path("error").asBoolean()) {
      throw new SqlEdits(text).locateError(EngineException.of(parsed), "");
    }
    if (parsed.path("statements").size() != 1) {
      throw new TarnException(INVALID_INPUT, "Send one statement at a time.");
    }
    statement = parsed.get("statements").get(0);
    // Not by recursion, as the tree can be thousands of levels deep.
    Deque<Node> pending =
        new ArrayDeque<>(List.of(new Node(parsed.get("statements"), Set.of(), false)));
    while (!pending.isEmpty()) {
      visitNode(pending.pop()).reversed().forEach(pending::push);
    }
  }

  private static TarnException readOnly() {
    return new TarnException(
        UNSUPPORTED,
        "Tarn cannot run this statement. A query is one SELECT, SHOW, EXPLAIN (of a query, without ANALYZE), DESCRIBE or SUMMARIZE, it is read-only, and a PIVOT must list its values with IN. INSERT, UPDATE, DELETE, MERGE, TRUNCATE, CREATE, ALTER and DROP are statements of their own.");
  }

  /** Checks one node, and returns its children. */
  private List<Node> visitNode(Node current) {
    JsonNode node = current.json();
    if (current.isSource()) {
      checkSource(node, current.scope());
    }
    if (node.has("class")) {
      checkExpression(node);
    }
    String type = node.has("class") ? "" : node.path("type").asText();
    if (type.endsWith("_NODE") && !QUERIES.contains(type)) {
      throw readOnly();
    }
    List<Node> children = new ArrayList<>();
    Set<String> inner = current.scope();
    for (JsonNode definition : node.path("cte_map").path("map")) {
      children.add(new Node(definition.get("value"), inner, false));
      inner = extendScope(inner, definition.path("key").asText());
    }
    for (Map.Entry<String, JsonNode> field : node.properties()) {
      String key = field.getKey();
      boolean isSource =
          key.equals("from_table")
              || (type.equals("PIVOT") && key.equals("source"))
              || (type.equals("JOIN") && (key.equals("left") || key.equals("right")));
      if (type.equals("RECURSIVE_CTE_NODE") && key.equals("right")) {
        children.add(
            new Node(field.getValue(), extendScope(inner, node.path("cte_name").asText()), false));
      } else if (!key.equals("cte_map")) {
        children.add(new Node(field.getValue(), inner, isSource));
      }
    }
    if (node.isArray()) {
      node.forEach(item -> children.add(new Node(item, current.scope(), false)));
    }
    return children;
  }

  private static Set<String> extendScope(Set<String> scope, String name) {
    if (scope.size() >= MAX_CTES_IN_SCOPE) {
      throw new TarnException(
          INVALID_INPUT,
          "Cannot run the query: its WITH clauses are past the limit of %d definitions in scope.",
          MAX_CTES_IN_SCOPE);
    }
    return ImmutableSet.<String>builder().addAll(scope).add(Ascii.toLowerCase(name)).build();
  }

  private void checkSource(JsonNode node, Set<String> scope) {
    String type = node.path("type").asText();
    if (!SOURCES.contains(type) || node.has("at_clause")) {
      throw createUnsupportedError(node, "This kind of table");
    }
    if (type.equals("SHOW_REF") && !node.has("query")) {
      throw new TarnException(
          UNSUPPORTED,
          "SHOW lists TABLES, VIEWS, NAMESPACES, CATALOGS or COLUMNS, and only as a statement of its own.");
    }
    String function = Ascii.toLowerCase(node.path("function").path("function_name").asText());
    if (type.equals("TABLE_FUNCTION") && !TABLE_FUNCTIONS.contains(function)) {
      throw createUnsupportedError(node, "The table function " + function);
    }
    if (type.equals("BASE_TABLE")) {
      Reference table = parseTable(node);
      boolean bare = table.parts().size() == 1;
      if (!bare || !scope.contains(Ascii.toLowerCase(table.parts().get(0)))) {
        tables.add(table);
      }
    }
  }

  private Reference parseTable(JsonNode node) {
    Reference table = createReference(node, node.path("qualified_name").path("path"));
    int token =
        text.getTokens().matches(table.token() + 1, ":") ? table.token() + 2 : table.token();
    if (!node.path("query_location").isInt()) {
      token =
          text.findAfterKeyword(table.parts())
              .filter(at -> tables.stream().noneMatch(known -> known.token() == at))
              .findFirst()
              .orElse(0);
    }
    return new Reference(token, table.parts(), table.alias());
  }

  private void checkExpression(JsonNode node) {
    String function = Ascii.toLowerCase(node.path("function_name").asText());
    if (CLOSED_FUNCTIONS.matcher(function).matches()) {
      throw createUnsupportedError(node, "The function " + function);
    }
    if (node.path("class").asText().equals("PARAMETER")
        && text.getTokens().getParameterNumber(getTokenIndex(node)) == 0) {
      throw createUnsupportedError(node, "This kind of parameter");
    }
    // Without brackets, current_date and its like are parsed as columns.
    JsonNode columnNames = node.path("column_names");
    readsClock |=
        CLOCK_FUNCTIONS
            .matcher(
                function.isEmpty()
                    ? Ascii.toLowerCase(columnNames.path(columnNames.size() - 1).asText())
                    : function)
            .matches();
    if (node.has("column_names")) {
      columns.add(createReference(node, node.get("column_names")));
    }
  }

  private Reference createReference(JsonNode node, JsonNode parts) {
    return new Reference(
        getTokenIndex(node),
        Streams.stream(parts)
            .map(JsonNode::asText)
            .map(part -> part.equals(SqlText.DEFAULT) ? "default" : part)
            .toList(),
        node.path("alias").asText());
  }

  private int getTokenIndex(JsonNode node) {
    return text.findTokenAt(node.path("query_location").asLong());
  }

  private TarnException createUnsupportedError(JsonNode node, String what) {
    return text.createError(
        UNSUPPORTED,
        getTokenIndex(node),
        what,
        "is not available. A query reads the catalog's tables, and no file or setting.");
  }
}
