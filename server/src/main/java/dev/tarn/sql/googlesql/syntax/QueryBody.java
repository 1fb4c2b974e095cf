package dev.tarn.sql.googlesql.syntax;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What stands between a query's WITH and its ORDER BY. */
public sealed interface QueryBody permits Query, QueryBody.Select, QueryBody.SetOperation {
  int offset();

  /** {@code valueKind} is the STRUCT or VALUE of {@code SELECT AS}, or empty. */
  record Select(
      int offset,
      boolean isDistinct,
      String valueKind,
      List<Query.SelectItem> items,
      @Nullable FromItem from,
      @Nullable Expression where,
      @Nullable GroupBy groupBy,
      @Nullable Expression having,
      @Nullable Expression qualify,
      List<NamedWindow> windows)
      implements QueryBody {}

  /**
   * A chain of one operator.
   *
   * @param operator UNION, INTERSECT or EXCEPT
   * @param quantifier ALL, DISTINCT, or empty, which GoogleSQL does not allow
   * @param byName empty to match columns by index; otherwise STRICT, INNER, LEFT or FULL
   * @param columnNames the list after BY NAME ON or CORRESPONDING BY, or empty
   */
  record SetOperation(
      int offset,
      String operator,
      String quantifier,
      String byName,
      List<String> columnNames,
      List<QueryBody> operands)
      implements QueryBody {}

  /**
   * {@code kind} is empty for a plain list, or ALL, ROLLUP, CUBE or GROUPING SETS. Several keys in
   * parentheses are an {@link Expression.Tuple}, which can be empty here.
   */
  record GroupBy(int offset, String kind, List<Expression> items) {}

  /** A definition of the WINDOW clause. */
  record NamedWindow(String name, Expression.Window window) {}
}
