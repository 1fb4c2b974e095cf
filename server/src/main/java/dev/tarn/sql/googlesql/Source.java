package dev.tarn.sql.googlesql;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Sets;
import dev.tarn.sql.googlesql.type.AnalysisException;
import dev.tarn.sql.googlesql.type.DataType;
import dev.tarn.sql.googlesql.type.Fragment;
import dev.tarn.sql.googlesql.type.Value;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An analyzed FROM clause, or a part of one.
 *
 * @param starColumns what a star expands to
 * @param columns what a name without a qualifier can mean, by its lower case
 * @param ranges the tables' aliases, by their lower case
 * @param aliases the engine's names of its relations
 * @param elementOrder the position in the array, if the clause is one UNNEST
 */
record Source(
    Fragment sql,
    List<Column> starColumns,
    ListMultimap<String, Value> columns,
    Map<String, Range> ranges,
    Set<String> aliases,
    @Nullable Value elementOrder) {
  static final Source EMPTY =
      new Source(
          Fragment.createText(""), List.of(), ImmutableListMultimap.of(), Map.of(), Set.of(), null);

  /**
   * What a table's alias stands for.
   *
   * @param row builds a row as one value
   * @param columns by their lower case, hidden ones included
   */
  record Range(Supplier<Value> row, ListMultimap<String, Value> columns) {}

  /**
   * The relation that the engine calls {@code alias}, and the user {@code name} unless that is
   * empty.
   */
  static Source createTable(
      Fragment sql, String alias, String name, List<Column> columns, List<Column> hiddenColumns) {
    ListMultimap<String, Value> byName = indexColumns(columns);
    hiddenColumns.stream()
        .filter(hidden -> !byName.containsKey(hidden.name()))
        .forEach(hidden -> byName.put(hidden.name(), hidden.value()));
    return new Source(
        sql,
        columns,
        byName,
        name.isEmpty()
            ? Map.of()
            : Map.of(foldCase(name), new Range(() -> Column.createStruct(columns), byName)),
        Set.of(alias),
        null);
  }

  /** A relation whose rows are values. The fields of a struct are its columns. */
  static Source createValueTable(Fragment sql, String alias, String name, Value row) {
    List<Column> fields =
        row.type() instanceof DataType.Struct ? Column.listFields(row) : List.of();
    ListMultimap<String, Value> byName = indexColumns(fields);
    return new Source(
        sql,
        fields.isEmpty() ? List.of(new Column(name, row)) : fields,
        byName,
        name.isEmpty() ? Map.of() : Map.of(foldCase(name), new Range(() -> row, byName)),
        Set.of(alias),
        null);
  }

  static ListMultimap<String, Value> indexColumns(List<Column> columns) {
    ListMultimap<String, Value> byName = ArrayListMultimap.create();
    columns.forEach(column -> byName.put(foldCase(column.name()), column.value()));
    return byName;
  }

  static String foldCase(String name) {
    return name.toLowerCase(Locale.ROOT);
  }

  Source withSql(Fragment other) {
    return new Source(other, starColumns, columns, ranges, aliases, elementOrder);
  }

  /**
   * The names of this source and of {@code right}. The columns of a USING replace those of their
   * names.
   */
  Source combineWith(Source right, List<Column> usingColumns) {
    ListMultimap<String, Value> allColumns = ArrayListMultimap.create(columns);
    allColumns.putAll(right.columns);
    Map<String, Range> allRanges = new HashMap<>(ranges);
    usingColumns.forEach(
        column -> allColumns.replaceValues(foldCase(column.name()), List.of(column.value())));
    right.ranges.forEach((name, range) -> {
      if (allRanges.put(name, range) != null) {
        throw AnalysisException.createInvalid(
            "Duplicate table alias %s in the same FROM clause", name);
      }
    });
    Stream<Column> others =
        Stream.concat(starColumns.stream(), right.starColumns.stream())
            .filter(
                column -> usingColumns.stream().noneMatch(using -> using.hasName(column.name())));
    return new Source(
        sql,
        Stream.concat(usingColumns.stream(), others).toList(),
        allColumns,
        allRanges,
        Sets.union(aliases, right.aliases).immutableCopy(),
        null);
  }
}
