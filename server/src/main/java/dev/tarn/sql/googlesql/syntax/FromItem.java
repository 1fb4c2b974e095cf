package dev.tarn.sql.googlesql.syntax;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A part of a FROM clause. An absent alias is empty. */
public sealed interface FromItem {
  int offset();

  /**
   * A table, a name of a WITH clause, or the path of an array.
   *
   * @param path its parts, of which a quoted one can contain dots
   * @param offsetAlias null without {@code WITH OFFSET}
   */
  record Table(
      int offset,
      List<String> path,
      String alias,
      @Nullable Expression systemTime,
      @Nullable String offsetAlias)
      implements FromItem {}

  /** {@code (query) [AS alias]}. */
  record Derived(int offset, Query query, String alias) implements FromItem {}

  /** {@code offsetAlias} is null without {@code WITH OFFSET}. */
  record Unnest(int offset, Expression array, String alias, @Nullable String offsetAlias)
      implements FromItem {}

  /** {@code kind} is a comma, CROSS, INNER, LEFT, RIGHT or FULL. */
  record Join(
      int offset,
      String kind,
      FromItem left,
      FromItem right,
      @Nullable Expression condition,
      List<String> using)
      implements FromItem {}

  /** {@code input PIVOT (aggregates FOR key IN (values))}. */
  record Pivot(
      int offset,
      FromItem input,
      List<Query.Item> aggregates,
      Expression key,
      List<Query.Item> values,
      String alias)
      implements FromItem {}

  /** {@code input UNPIVOT (valueNames FOR labelName IN (groups))}. */
  record Unpivot(
      int offset,
      FromItem input,
      boolean includesNulls,
      List<String> valueNames,
      String labelName,
      List<UnpivotGroup> groups,
      String alias)
      implements FromItem {}

  /** The columns that become one row of an {@link Unpivot}. */
  record UnpivotGroup(List<String> columns, @Nullable Expression label) {}
}
