package dev.tarn.sql.googlesql;

import dev.tarn.sql.googlesql.type.Fragment;
import dev.tarn.sql.googlesql.type.Value;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * An analyzed query. The engine's names of its columns are {@code c0}, {@code c1} and so on.
 *
 * @param columns their values are valid only inside the query, and tell each column's type and
 *     literal
 * @param isValueTable whether a row is the value of its one column, as after SELECT AS STRUCT
 */
record Relation(Fragment sql, List<Column> columns, boolean isValueTable) {
  /** {@code values} as a select list with the names of a relation's columns. */
  static Fragment formatSelectList(List<Value> values) {
    return Fragment.join(
        ", ",
        IntStream.range(0, values.size())
            .mapToObj(index -> Fragment.format("{} AS c{}", values.get(index), index))
            .toList());
  }

  /** The columns as a query sees them that has this one in its FROM clause as {@code alias}. */
  List<Column> referenceColumns(String alias) {
    return IntStream.range(0, columns.size())
        .mapToObj(index -> {
          Column column = columns.get(index);
          return new Column(
              column.name(),
              new Value(
                  Fragment.createColumn(alias, "c" + index, column.name()), column.value().type()));
        })
        .toList();
  }

  /** A query of this one, whose columns are {@code projection} of these. */
  Relation projectColumns(String alias, UnaryOperator<List<Column>> projection) {
    List<Column> projected = projection.apply(referenceColumns(alias));
    return new Relation(
        Fragment.format(
            "SELECT {} FROM ({}) AS {}",
            formatSelectList(Column.listValues(projected)),
            sql,
            alias),
        projected,
        isValueTable);
  }

  /** The SQL in parentheses, for use in an expression. */
  Fragment formatSubquery() {
    return Fragment.format("({})", sql).markAs(Fragment.Kind.QUERY);
  }
}
