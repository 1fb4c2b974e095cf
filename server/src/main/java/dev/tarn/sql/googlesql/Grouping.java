package dev.tarn.sql.googlesql;

import dev.tarn.sql.googlesql.type.AnalysisException;
import dev.tarn.sql.googlesql.type.Fragment;
import dev.tarn.sql.googlesql.type.Value;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The GROUP BY and the aggregates of one SELECT. They become a subquery with a column for each, so
 * that the engine never has to match an expression with a key.
 */
final class Grouping {
  private final String alias;
  private final Source source;
  private final Map<Fragment, Fragment> keys = new LinkedHashMap<>();
  private final Map<Fragment, Fragment> aggregates = new LinkedHashMap<>();
  private final List<Fragment> selectList = new ArrayList<>();
  private String clause = "";

  Grouping(String alias, Source source) {
    this.alias = alias;
    this.source = source;
  }

  /**
   * Adds a key, and returns its number in the subquery's select list. All keys precede the
   * aggregates.
   */
  String addKey(Value key) {
    if (!ExpressionAnalyzer.requireRowValue(key, "GROUP BY").type().isGroupable()) {
      throw AnalysisException.createUnsupported("GROUP BY an expression of type %s", key.type());
    }
    Fragment sql = key.getStoredSql();
    keys.computeIfAbsent(sql, this::addColumn);
    return Integer.toString(selectList.indexOf(sql) + 1);
  }

  /** Whether {@code key} has columns, and all of them are in other keys. */
  boolean isDerivedFromOtherKeys(Value key) {
    Fragment sql = key.getStoredSql();
    return sql.hasColumn(this::isLocal)
        && !sql.replaceNodes(node -> node.equals(sql) ? null : keys.get(node))
            .hasColumn(this::isLocal);
  }

  private Fragment addColumn(Fragment sql) {
    selectList.add(sql);
    return Fragment.createColumn(alias, "c" + (selectList.size() - 1), "");
  }

  /** {@code keyList} is what follows GROUP BY, in terms of the numbers of {@link #addKey}. */
  void setClause(String keyList) {
    clause = keyList.isEmpty() ? "" : " GROUP BY " + keyList;
  }

  /** A constant in the select list is NULL in the grouping sets that lack it. */
  Value rewriteItem(Value item) {
    Fragment key = clause.contains("(") ? keys.get(item.sql()) : null;
    return key == null ? rewriteValue(item) : new Value(key, item.type());
  }

  /** {@code value} in terms of the subquery's columns. */
  Value rewriteValue(Value value) {
    return value.sql().isConstantExpression()
        ? value
        : new Value(
            rewriteSql(value.sql()),
            value.type(),
            value.form(),
            keys.containsKey(value.sql())
                ? List.of()
                : value.fields().stream().map(this::rewriteValue).toList(),
            null);
  }

  Fragment rewriteSql(Fragment sql) {
    return sql.replaceNodes(node -> {
      Fragment key = keys.get(node);
      if (key == null && node.getKind() == Fragment.Kind.AGGREGATE) {
        if (node.hasColumn(_ -> true)
            && !node.contains(Fragment.Kind.QUERY)
            && !node.hasColumn(this::isLocal)) {
          throw AnalysisException.createUnsupported(
              "An aggregate of only an outer query's columns");
        }
        return aggregates.computeIfAbsent(node, this::addColumn);
      }
      if (key == null
          && node.getAttribute() instanceof Fragment.ColumnOrigin origin
          && isLocal(origin)) {
        throw AnalysisException.createInvalid(
            "The expression references column %s, which is neither grouped nor aggregated,",
            origin.name());
      }
      return key;
    });
  }

  private boolean isLocal(Fragment.ColumnOrigin origin) {
    return source.aliases().contains(origin.relationAlias());
  }

  /** The FROM clause of the outer query, given the FROM and WHERE clauses of the subquery. */
  Fragment formatFrom(Fragment input) {
    List<Fragment> columns = new ArrayList<>();
    selectList.forEach(sql ->
        columns.add(
            Fragment.format(
                "{} AS c{}",
                sql.getKind() == Fragment.Kind.AGGREGATE ? sql.removeMark() : sql,
                columns.size())));
    if (aggregates.isEmpty()) {
      columns.add(Fragment.createText("count(*)"));
    }
    return Fragment.format(
        " FROM (SELECT {}{}{}) AS {}", Fragment.join(", ", columns), input, clause, alias);
  }
}
