package dev.tarn.sql.googlesql;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Iterables;
import dev.tarn.sql.googlesql.function.Comparisons;
import dev.tarn.sql.googlesql.syntax.Expression;
import dev.tarn.sql.googlesql.syntax.Query;
import dev.tarn.sql.googlesql.syntax.QueryBody;
import dev.tarn.sql.googlesql.syntax.Token;
import dev.tarn.sql.googlesql.type.AnalysisException;
import dev.tarn.sql.googlesql.type.DataType;
import dev.tarn.sql.googlesql.type.DataType.Scalar;
import dev.tarn.sql.googlesql.type.Fragment;
import dev.tarn.sql.googlesql.type.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Analyzes one SELECT, with the ORDER BY that follows it. */
final class SelectAnalyzer {
  private static final int MAX_COLUMNS = 10_000;

  private final Analysis analysis;
  private final QueryBody.Select select;
  private final Source source;
  private final Scope scope;
  private final List<Column> items = new ArrayList<>();
  private final List<Integer> itemOffsets = new ArrayList<>();

  SelectAnalyzer(Analysis analysis, QueryBody.Select select, Scope outer) {
    this.analysis = analysis;
    this.select = select;
    this.source =
        select.from() == null
            ? Source.EMPTY
            : new FromAnalyzer(analysis, outer).analyzeItem(select.from(), Source.EMPTY);
    Map<String, Expression.Window> windows = new HashMap<>();
    select
        .windows()
        .forEach(named ->
            windows.put(
                Source.foldCase(named.name()),
                CallAnalyzer.resolveWindow(named.window(), windows)));
    this.scope = outer.enterSource(source).withWindows(windows);
  }

  Relation analyzeSelect(List<Query.OrderItem> orderBy, QueryAnalyzer.RowOrder rowOrder) {
    select.items().forEach(this::addItem);
    Scope aliasScope = scope.withAliases(items);
    Fragment input =
        Fragment.format(
            "{}{}",
            select.from() == null ? "" : Fragment.format(" FROM {}", source.sql()),
            select.where() == null
                ? ""
                : Fragment.format(" WHERE {}", analyzeWhere(select.where())));
    List<Integer> sortIndexes = new ArrayList<>();
    int visibleCount = items.size();
    for (Query.OrderItem item : orderBy) {
      sortIndexes.add(addSortKey(item.expression(), aliasScope, visibleCount));
    }
    Fragment having =
        select.having() == null
            ? null
            : analysis.expressions.analyzeAs(select.having(), aliasScope, Scalar.BOOL).sql();
    Fragment qualify =
        select.qualify() == null
            ? null
            : analysis.expressions.analyzeAs(select.qualify(), aliasScope, Scalar.BOOL).sql();
    boolean isGrouped =
        select.groupBy() != null
            || Stream.concat(
                    items.stream().map(item -> item.value().sql()), Stream.of(having, qualify))
                .anyMatch(sql -> sql != null && sql.contains(Fragment.Kind.AGGREGATE));
    checkClauses(having, qualify, visibleCount);
    if (isGrouped) {
      Grouping grouping = analyzeGrouping(aliasScope, visibleCount);
      for (int index = 0; index < items.size(); index++) {
        Column item = items.get(index);
        items.set(
            index,
            new Column(
                item.name(),
                analysis.runAt(itemOffsets.get(index), () -> grouping.rewriteItem(item.value()))));
      }
      Fragment where =
          having == null ? null : rewriteClause(grouping, having, requireNonNull(select.having()));
      qualify =
          qualify == null
              ? null
              : rewriteClause(grouping, qualify, requireNonNull(select.qualify()));
      input =
          Fragment.format(
              "{}{}",
              grouping.formatFrom(input),
              where == null ? "" : Fragment.format(" WHERE {}", where));
    } else if (having != null) {
      throw AnalysisException.createInvalid("HAVING needs GROUP BY or an aggregate");
    } else if (rowOrder == QueryAnalyzer.RowOrder.OF_ELEMENTS
        && source.elementOrder() != null
        && !select.isDistinct()) {
      sortIndexes.add(items.size());
      items.add(new Column("", source.elementOrder()));
    }
    Fragment qualifyClause =
        qualify == null ? Fragment.createText("") : Fragment.format(" QUALIFY {}", qualify);
    Relation relation =
        new Relation(
            Fragment.format(
                "SELECT {}{}{}{}",
                select.isDistinct() ? "DISTINCT " : "",
                Relation.formatSelectList(Column.listValues(items)),
                input,
                qualifyClause),
            items,
            false);
    return sortIndexes.isEmpty() && select.valueKind().isEmpty()
        ? relation
        : sortRows(relation, visibleCount, orderBy, sortIndexes);
  }

  private Fragment analyzeWhere(Expression where) {
    Fragment condition = analysis.expressions.analyzeCondition(where, scope, "WHERE").sql();
    return Fragment.join(
        " AND ",
        Stream.concat(
                new PruningConditions(analysis, scope).deriveConditions(where),
                Stream.of(condition))
            .toList());
  }

  private Fragment rewriteClause(Grouping grouping, Fragment condition, Expression written) {
    return analysis.runAt(written.offset(), () -> grouping.rewriteSql(condition));
  }

  private void checkClauses(
      @Nullable Fragment having, @Nullable Fragment qualify, int visibleCount) {
    if (having != null && having.contains(Fragment.Kind.WINDOW)) {
      throw AnalysisException.createInvalid("A window function is not allowed in HAVING");
    }
    if (qualify != null
        && !qualify.contains(Fragment.Kind.WINDOW)
        && items.stream().noneMatch(item -> item.value().sql().contains(Fragment.Kind.WINDOW))) {
      throw AnalysisException.createInvalid("QUALIFY needs a window function");
    }
    if (select.valueKind().equals("VALUE") && visibleCount != 1) {
      throw AnalysisException.createInvalid("SELECT AS VALUE must have exactly one column");
    }
    for (Column item : select.isDistinct() ? items : List.<Column>of()) {
      if (!item.value().type().isGroupable()) {
        throw AnalysisException.createUnsupported(
            "SELECT DISTINCT of the type %s", item.value().type());
      }
    }
  }

  /** Drops the columns that are only sort keys, and builds the value of SELECT AS STRUCT. */
  private Relation sortRows(
      Relation relation,
      int visibleCount,
      List<Query.OrderItem> orderBy,
      List<Integer> sortIndexes) {
    String alias = analysis.createAlias();
    List<Column> columns = relation.referenceColumns(alias);
    List<Column> visible =
        IntStream.range(0, visibleCount)
            .mapToObj(index ->
                new Column(
                    items.get(index).name(),
                    select.valueKind().isEmpty()
                        ? columns.get(index).value()
                        : items.get(index).value().rebindTo(columns.get(index).value())))
            .toList();
    Relation projected =
        relation.projectColumns(
            alias,
            _ ->
                select.valueKind().equals("STRUCT")
                    ? List.of(new Column("", Column.createStruct(visible)))
                    : visible);
    List<Fragment> keys =
        IntStream.range(0, sortIndexes.size())
            .mapToObj(index -> {
              Value key = columns.get(sortIndexes.get(index)).value();
              return index < orderBy.size()
                  ? analysis.runAt(
                      orderBy.get(index).expression().offset(),
                      () -> Comparisons.createSortKey(key, orderBy.get(index)))
                  : key.sql();
            })
            .toList();
    return new Relation(
        keys.isEmpty()
            ? projected.sql()
            : Fragment.format("{} ORDER BY {}", projected.sql(), Fragment.join(", ", keys)),
        projected.columns(),
        !select.valueKind().isEmpty());
  }

  private void addColumn(Column column, int offset) {
    if (items.size() >= MAX_COLUMNS) {
      throw analysis.source.createError(
          offset, "The select list has more than the limit of %d columns", MAX_COLUMNS);
    }
    items.add(column);
    itemOffsets.add(offset);
  }

  private void addItem(Query.SelectItem item) {
    switch (item) {
      case Query.Item single ->
          addColumn(
              new Column(
                  ExpressionAnalyzer.getAlias(single),
                  analysis.expressions.analyzeExpression(single.expression(), scope)),
              single.expression().offset());
      case Query.Wildcard wildcard ->
          analysis
              .buildSql(
                  wildcard.offset(), () -> expandWildcard(wildcard), columns -> 10 * columns.size())
              .forEach(column -> addColumn(column, wildcard.offset()));
    }
  }

  private List<Column> expandWildcard(Query.Wildcard wildcard) {
    Value operand =
        wildcard.operand() == null
            ? null
            : analysis.expressions.analyzeExpression(wildcard.operand(), scope);
    if (operand != null && !(operand.type() instanceof DataType.Struct)) {
      throw AnalysisException.createInvalid("Dot-star expects a STRUCT but got %s", operand.type());
    }
    if (operand != null
        && operand.fields().isEmpty()
        && operand.sql().contains(Fragment.Kind.VOLATILE)) {
      throw AnalysisException.createUnsupported("Dot-star of a random value");
    }
    List<Column> columns =
        new ArrayList<>(operand == null ? source.starColumns() : Column.listFields(operand));
    for (String name : wildcard.except()) {
      if (!columns.removeIf(column -> column.hasName(name))) {
        throw AnalysisException.createInvalid("Column %s in SELECT * EXCEPT does not exist", name);
      }
    }
    for (Query.Item replacement : wildcard.replace()) {
      if (columns.stream().filter(column -> column.hasName(replacement.alias())).count() != 1) {
        throw AnalysisException.createInvalid(
            "Column %s in SELECT * REPLACE does not exist, or is ambiguous", replacement.alias());
      }
      Column replaced =
          new Column(
              replacement.alias(),
              analysis.expressions.analyzeExpression(replacement.expression(), scope));
      columns.replaceAll(column -> column.hasName(replacement.alias()) ? replaced : column);
    }
    if (columns.isEmpty()) {
      throw AnalysisException.createInvalid("SELECT * expands to no columns");
    }
    return columns;
  }

  /**
   * The column of {@code columns} that {@code key} names by its number or its alias, if it does.
   */
  static Optional<Value> findColumn(Expression key, List<Column> columns, Scope aliasScope) {
    return switch (ExpressionAnalyzer.removeParentheses(key)) {
      case Expression.Literal(_, Token token) when token.kind() == Token.Kind.INTEGER -> {
        long number = (Long) requireNonNull(Literals.analyzeLiteral(token, "").getConstant());
        if (number < 1 || number > columns.size()) {
          throw AnalysisException.createInvalid(
              "Column number %d is outside the select list of %d columns", number, columns.size());
        }
        yield Optional.of(columns.get((int) number - 1).value());
      }
      case Expression.Name name -> aliasScope.findAlias(name.name());
      default -> Optional.empty();
    };
  }

  /** Returns the index of the key's column, which it adds unless the select list has it. */
  private int addSortKey(Expression expression, Scope aliasScope, int visibleCount) {
    Value key =
        analysis
            .runAt(
                expression.offset(),
                () -> findColumn(expression, items.subList(0, visibleCount), aliasScope))
            .orElseGet(() -> analysis.expressions.analyzeExpression(expression, aliasScope));
    int index = Iterables.indexOf(items, item -> item.value().sql().equals(key.sql()));
    if (index >= 0) {
      return index;
    }
    if (select.isDistinct()) {
      // A function of the distinct columns adds no distinct rows.
      Set<Fragment> visible =
          items.stream().map(item -> item.value().getStoredSql()).collect(toSet());
      Fragment rest =
          key.sql().replaceNodes(node -> visible.contains(node) ? Value.NULL.sql() : null);
      if (rest.contains(Fragment.Kind.AGGREGATE)
          || rest.contains(Fragment.Kind.WINDOW)
          || rest.hasColumn(origin -> source.aliases().contains(origin.relationAlias()))) {
        throw analysis.source.createError(
            expression.offset(), "After SELECT DISTINCT, ORDER BY can use only the select list");
      }
      if (rest.contains(Fragment.Kind.VOLATILE)) {
        throw analysis.source.createUnsupportedError(
            expression.offset(), "ORDER BY a random value after SELECT DISTINCT");
      }
    }
    addColumn(new Column("", key), expression.offset());
    return items.size() - 1;
  }

  private Grouping analyzeGrouping(Scope aliasScope, int visibleCount) {
    Grouping grouping = new Grouping(analysis.createAlias(), source);
    QueryBody.GroupBy groupBy = select.groupBy();
    if (groupBy == null) {
      return grouping;
    }
    List<Column> visible = items.subList(0, visibleCount);
    List<Value> expressionKeys = new ArrayList<>();
    Function<Expression, String> addKey =
        key ->
            analysis.runAt(
                key.offset(),
                () ->
                    grouping.addKey(
                        findColumn(key, visible, aliasScope)
                            .orElseGet(() -> {
                              expressionKeys.add(
                                  analysis.expressions.analyzeExpression(key, scope));
                              return expressionKeys.getLast();
                            })));
    grouping.setClause(
        switch (groupBy.kind()) {
          case "ALL" ->
              Column.listValues(visible).stream()
                  .filter(item ->
                      !item.sql().contains(Fragment.Kind.AGGREGATE)
                          && !item.sql().contains(Fragment.Kind.WINDOW)
                          && item.sql()
                              .hasColumn(
                                  origin -> source.aliases().contains(origin.relationAlias())))
                  .map(grouping::addKey)
                  .collect(joining(", "));
          case "" ->
              groupBy.items().stream()
                  .filter(
                      key -> !(key instanceof Expression.Tuple tuple && tuple.fields().isEmpty()))
                  .map(addKey)
                  .collect(joining(", "));
          default ->
              groupBy.items().stream()
                  .map(item ->
                      item instanceof Expression.Tuple tuple
                          ? tuple.fields().stream().map(addKey).collect(joining(", ", "(", ")"))
                          : addKey.apply(item))
                  .collect(joining(", ", groupBy.kind() + " (", ")"));
        });
    // In the select list, such an expression could mean its own key, or be computed from the
    // others.
    if (!groupBy.kind().isEmpty()
        && expressionKeys.stream().anyMatch(grouping::isDerivedFromOtherKeys)) {
      throw analysis.source.createUnsupportedError(
          groupBy.offset(),
          "A key of " + groupBy.kind() + " that is a function of other keys, and has no alias,");
    }
    if (groupBy.kind().equals("CUBE") && groupBy.items().size() > 12) {
      throw analysis.source.createError(
          groupBy.offset(), "CUBE has more than the limit of 12 keys");
    }
    return grouping;
  }
}
