package dev.tarn.sql.spark;

import static dev.tarn.sql.googlesql.type.AnalysisException.createUnsupported;

import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The names that one clause can use.
 *
 * @param inputs the columns of the FROM clause
 * @param aliases the named items of the select list that the clause can use
 * @param groupKeys of the query, which decide what a name means in HAVING
 * @param outer the scope around a subquery
 */
record Scope(
    List<Column> inputs,
    List<Column> aliases,
    Preference preference,
    List<Term> groupKeys,
    @Nullable Scope outer) {
  /** What a name means that is both an input column and an alias of something else. */
  enum Preference {
    INPUT,
    ALIAS,
    GROUP_KEY,
    NEITHER
  }

  /**
   * {@code name} is empty if Spark generates it from the expression.
   *
   * @param qualifier the alias or the whole name of its relation
   * @param needsQualifier whether it is a key that a join with USING has replaced
   */
  record Column(List<String> qualifier, String name, Term term, boolean needsQualifier) {
    Column(String name, Term term) {
      this(List.of(), name, term, false);
    }

    boolean hasQualifier(List<String> written) {
      int start = qualifier.size() - written.size();
      return start >= 0
          && !(needsQualifier && written.isEmpty())
          && IntStream.range(0, written.size())
              .allMatch(index -> written.get(index).equalsIgnoreCase(qualifier.get(start + index)));
    }
  }

  Scope(List<Column> inputs, @Nullable Scope outer) {
    this(inputs, List.of(), Preference.INPUT, List.of(), outer);
  }

  Scope withAliases(List<Column> items, Preference rule, List<Term> keys) {
    return new Scope(inputs, items, rule, keys, outer);
  }

  /** The scope of an aggregate's arguments. */
  Scope enterAggregate() {
    return withAliases(
        aliases, preference == Preference.ALIAS ? Preference.NEITHER : Preference.INPUT, groupKeys);
  }

  /** The scope that a subquery sees around it. */
  Scope enterSubquery() {
    return withAliases(
        aliases, preference == Preference.INPUT ? preference : Preference.NEITHER, groupKeys);
  }

  /** A column, with the fields that follow its name in {@code path}. */
  Optional<Term> findName(List<String> path) {
    if (preference == Preference.INPUT || preference == Preference.ALIAS) {
      boolean prefersInput = preference == Preference.INPUT;
      return findColumn(prefersInput ? inputs : aliases, path)
          .or(() -> findColumn(prefersInput ? aliases : inputs, path))
          .or(() -> findOuter(path));
    }
    Optional<Term> input = findColumn(inputs, path);
    Optional<Term> alias = findColumn(aliases, path);
    if (input.isEmpty() || alias.isEmpty() || input.equals(alias)) {
      return input.or(() -> alias).or(() -> findOuter(path));
    }
    if (preference == Preference.GROUP_KEY && groupKeys.contains(input.get())) {
      return input;
    }
    if (preference == Preference.GROUP_KEY
        && groupKeys.stream()
            .noneMatch(key ->
                key.sql().hasColumn(origin -> input.get().sql().hasColumn(origin::equals)))) {
      return alias;
    }
    throw createUnsupported(
        "The name %s, which is both a column and an alias,", String.join(".", path));
  }

  private Optional<Term> findOuter(List<String> path) {
    return outer == null ? Optional.empty() : outer.findName(path);
  }

  /** The longest qualifier that matches wins. */
  static Optional<Term> findColumn(List<Column> columns, List<String> path) {
    for (int length = path.size() - 1; length >= 0; length--) {
      List<String> qualifier = path.subList(0, length);
      String name = path.get(length);
      List<Term> matches =
          columns.stream()
              .filter(
                  column -> column.name().equalsIgnoreCase(name) && column.hasQualifier(qualifier))
              .map(Column::term)
              .distinct()
              .toList();
      if (matches.size() > 1 || name.isEmpty()) {
        throw createUnsupported("The ambiguous name %s", String.join(".", path));
      }
      if (!matches.isEmpty()) {
        Term term = matches.getFirst();
        for (String field : path.subList(length + 1, path.size())) {
          term = term.getField(field);
        }
        return Optional.of(term);
      }
    }
    return Optional.empty();
  }
}
