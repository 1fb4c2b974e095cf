package dev.tarn.sql.googlesql.syntax;

import com.google.common.base.Ascii;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.tarn.sql.googlesql.syntax.Query.Item;
import dev.tarn.sql.googlesql.syntax.Query.SelectItem;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Parses the operators of pipe syntax as nested SELECTs. Joins and filters collect in one FROM and
 * WHERE, where the tables' aliases stay visible, until another operator closes the SELECT.
 */
final class PipeParser {
  private final TokenCursor cursor;
  private final Parser parser;
  private final List<Expression> filters = new ArrayList<>();
  private List<Query.OrderItem> orderBy = List.of();
  private FromItem from;
  private int offset;

  PipeParser(TokenCursor cursor, Parser parser, FromItem from) {
    this.cursor = cursor;
    this.parser = parser;
    this.from = from;
    this.offset = from.offset();
  }

  Query readOperators() {
    while (cursor.acceptWords("|>")) {
      cursor.increaseDepth();
      offset = cursor.getOffset();
      readOperator();
    }
    return closeInput(null, null);
  }

  private void readOperator() {
    String operator = cursor.peekToken(0).getKeyword();
    if (FromParser.isAtSetOperator(cursor)) {
      QueryBody.SetOperation header = parser.readSetOperator();
      List<QueryBody> operands = Lists.newArrayList(closeInput(null, null));
      operands.addAll(cursor.readList(parser::readParenthesizedQuery));
      continueWith(
          new Query(
              offset,
              false,
              List.of(),
              new QueryBody.SetOperation(
                  offset,
                  header.operator(),
                  header.quantifier(),
                  header.byName(),
                  header.columnNames(),
                  operands),
              List.of(),
              null,
              null),
          "");
    } else if (operator.matches("JOIN|INNER|CROSS|LEFT|RIGHT|FULL|PIVOT|UNPIVOT")) {
      orderBy = List.of();
      if (!filters.isEmpty()) {
        continueWith(closeInput(null, null), getTableAlias());
      }
      from =
          operator.endsWith("PIVOT")
              ? parser.fromItems.readPivots(from)
              : parser.fromItems.readJoinsAfter(from);
    } else if (operator.equals("ORDER")) {
      orderBy = parser.expressions.readOrderBy();
    } else if (operator.matches("WHERE|AS|LIMIT|SELECT|EXTEND|DROP|SET|DISTINCT|AGGREGATE")) {
      cursor.readToken();
      readProjection(operator);
    } else {
      throw cursor.createUnsupportedError(
          "The pipe operator " + Ascii.truncate(operator, 40, "..."));
    }
  }

  private void readProjection(String operator) {
    String alias = getTableAlias();
    switch (operator) {
      case "WHERE" -> filters.add(parser.expressions.readExpression());
      case "AS" -> continueWith(closeInput(null, null), cursor.readIdentifier());
      case "LIMIT" ->
          continueWith(
              closeInput(
                  parser.expressions.readExpression(), parser.expressions.readClause("OFFSET")),
              alias);
      case "DISTINCT" ->
          continueWith(createQuery(true, "", List.of(createWildcard()), null, List.of()), alias);
      case "AGGREGATE" -> readAggregation();
      case "SELECT" -> {
        boolean isDistinct = cursor.acceptChoice("ALL", "DISTINCT").equals("DISTINCT");
        String valueKind =
            cursor.acceptWords("AS", "STRUCT")
                ? "STRUCT"
                : cursor.acceptWords("AS", "VALUE") ? "VALUE" : "";
        projectRows(isDistinct, valueKind, parser.readSelectList());
      }
      case "EXTEND" ->
          projectRows(
              false,
              "",
              Stream.concat(Stream.of(createWildcard()), parser.readSelectList().stream())
                  .toList());
      case "DROP" ->
          projectRows(
              false,
              "",
              List.of(
                  new Query.Wildcard(
                      offset, null, cursor.readList(cursor::readIdentifier), List.of())));
      default ->
          projectRows(
              false,
              "",
              List.of(
                  new Query.Wildcard(
                      offset,
                      null,
                      List.of(),
                      cursor.readList(() -> {
                        String name = cursor.readIdentifier();
                        cursor.expectWords("=");
                        return new Item(parser.expressions.readExpression(), name);
                      }))));
    }
  }

  /** A sort precedes it in a SELECT of its own, where the new aliases cannot hide its keys. */
  private void projectRows(boolean isDistinct, String valueKind, List<SelectItem> items) {
    if (!orderBy.isEmpty()) {
      continueWith(closeInput(null, null), getTableAlias());
    }
    continueWith(createQuery(isDistinct, valueKind, items, null, List.of()), "");
  }

  /**
   * The grouping keys are the first columns. ASC, DESC and GROUP AND ORDER BY sort by keys, then by
   * aggregates.
   */
  private void readAggregation() {
    List<Map.Entry<Item, Optional<Query.OrderItem>>> aggregates =
        cursor.isAt("GROUP") ? List.of() : cursor.readList(this::readSortedItem);
    boolean sortsByKeys = cursor.acceptWords("GROUP", "AND", "ORDER", "BY");
    List<Map.Entry<Item, Optional<Query.OrderItem>>> keys =
        sortsByKeys || cursor.acceptWords("GROUP", "BY")
            ? cursor.readList(this::readSortedItem)
            : List.of();
    List<SelectItem> items = new ArrayList<>();
    List<Expression> keyNumbers = new ArrayList<>();
    List<Query.OrderItem> sortKeys = new ArrayList<>();
    for (Map.Entry<Item, Optional<Query.OrderItem>> entry : Iterables.concat(keys, aggregates)) {
      boolean isKey = items.size() < keys.size();
      items.add(entry.getKey());
      String text = Integer.toString(items.size());
      Expression number =
          new Expression.Literal(offset, new Token(Token.Kind.INTEGER, text, text, offset));
      if (isKey) {
        keyNumbers.add(number);
      }
      if (entry.getValue().isPresent() || (isKey && sortsByKeys)) {
        sortKeys.add(
            new Query.OrderItem(
                number,
                entry.getValue().filter(Query.OrderItem::isDescending).isPresent(),
                entry.getValue().map(Query.OrderItem::nulls).orElse("")));
      }
    }
    continueWith(
        createQuery(false, "", items, new QueryBody.GroupBy(offset, "", keyNumbers), sortKeys), "");
  }

  private Map.Entry<Item, Optional<Query.OrderItem>> readSortedItem() {
    if (cursor.peekToken(0).getKeyword().matches("ROLLUP|CUBE|GROUPING") || cursor.isAt("(", ")")) {
      throw cursor.createUnsupportedError("A grouping set in the pipe operator AGGREGATE");
    }
    Item item = parser.expressions.readItem();
    return Map.entry(
        item,
        cursor.peekToken(0).getKeyword().matches("ASC|DESC|NULLS")
            ? Optional.of(parser.expressions.readDirection(item.expression()))
            : Optional.empty());
  }

  /**
   * The alias that stays visible after an operator that keeps the columns: that of a single table.
   */
  private String getTableAlias() {
    return switch (from) {
      case FromItem.Table table when table.offsetAlias() == null ->
          table.alias().isEmpty()
              ? table.path().getLast().replaceFirst("(?s).*\\.", "")
              : table.alias();
      case FromItem.Derived derived -> derived.alias();
      default -> "";
    };
  }

  private SelectItem createWildcard() {
    return new Query.Wildcard(offset, null, List.of(), List.of());
  }

  /** All columns of the input so far. */
  private Query closeInput(@Nullable Expression limit, @Nullable Expression skip) {
    if (from instanceof FromItem.Derived derived && filters.isEmpty() && orderBy.isEmpty()) {
      return limit == null
          ? derived.query()
          : new Query(offset, false, List.of(), derived.query(), List.of(), limit, skip);
    }
    Query query = createQuery(false, "", List.of(createWildcard()), null, orderBy);
    return new Query(offset, false, List.of(), query.body(), orderBy, limit, skip);
  }

  private Query createQuery(
      boolean isDistinct,
      String valueKind,
      List<SelectItem> items,
      QueryBody.@Nullable GroupBy groupBy,
      List<Query.OrderItem> sortKeys) {
    Expression where =
        filters.isEmpty()
            ? null
            : new Expression.Logical(filters.getFirst().offset(), "AND", List.copyOf(filters));
    return new Query(
        offset,
        false,
        List.of(),
        new QueryBody.Select(
            offset, isDistinct, valueKind, items, from, where, groupBy, null, null, List.of()),
        sortKeys,
        null,
        null);
  }

  private void continueWith(Query query, String alias) {
    from = new FromItem.Derived(offset, query, alias);
    filters.clear();
    orderBy = List.of();
  }
}
