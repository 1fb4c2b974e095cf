package dev.tarn.sql.googlesql;

import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.ListMultimap;
import dev.tarn.sql.googlesql.syntax.Expression;
import dev.tarn.sql.googlesql.type.AnalysisException;
import dev.tarn.sql.googlesql.type.DataType;
import dev.tarn.sql.googlesql.type.Fragment;
import dev.tarn.sql.googlesql.type.Value;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The names that an expression or a query can use: the select list's aliases, then the FROM
 * clause's tables and columns, then those of the enclosing query.
 *
 * @param definitions the WITH clauses' queries by the lower case of their names, innermost first
 * @param windows the WINDOW clause, by the lower case of each name
 */
record Scope(
    @Nullable Scope parent,
    Source source,
    ListMultimap<String, Value> aliases,
    List<Map<String, Definition>> definitions,
    Map<String, Expression.Window> windows) {
  static final Scope EMPTY =
      new Scope(null, Source.EMPTY, ImmutableListMultimap.of(), List.of(), Map.of());

  /** A query of a WITH clause. {@code relation} gives its columns for each reference to it. */
  record Definition(String engineName, Supplier<Relation> relation) {}

  Scope enterSource(Source inner) {
    return new Scope(this, inner, ImmutableListMultimap.of(), definitions, Map.of());
  }

  Scope withAliases(List<Column> selectList) {
    return new Scope(parent, source, Source.indexColumns(selectList), definitions, windows);
  }

  Scope withWindows(Map<String, Expression.Window> named) {
    return new Scope(parent, source, aliases, definitions, named);
  }

  Scope withDefinitions(Map<String, Definition> inner) {
    return new Scope(
        parent,
        source,
        aliases,
        Stream.concat(Stream.of(inner), definitions.stream()).toList(),
        windows);
  }

  Optional<Definition> findDefinition(String name) {
    return definitions.stream()
        .map(clause -> clause.get(Source.foldCase(name)))
        .filter(Objects::nonNull)
        .findFirst();
  }

  /** The scope in which {@code key} has a meaning. */
  private @Nullable Scope findOwner(String key) {
    return aliases.containsKey(key)
            || source.ranges().containsKey(key)
            || source.columns().containsKey(key)
        ? this
        : parent == null ? null : parent.findOwner(key);
  }

  boolean hasName(String name) {
    return findOwner(Source.foldCase(name)) != null;
  }

  Optional<Value> findAlias(String name) {
    return selectOne(name, aliases.get(Source.foldCase(name)));
  }

  /** The table that {@code name} means where a dot follows it. */
  Optional<Source.Range> findRange(String name) {
    String key = Source.foldCase(name);
    Scope owner = findOwner(key);
    return owner == null
            || owner.aliases.get(key).stream()
                .anyMatch(alias -> alias.type() instanceof DataType.Struct)
        ? Optional.empty()
        : Optional.ofNullable(owner.source.ranges().get(key));
  }

  Optional<Value> findValue(String name) {
    String key = Source.foldCase(name);
    Scope owner = findOwner(key);
    if (owner == null) {
      return Optional.empty();
    }
    Optional<Value> alias = owner.findAlias(name);
    if (alias.isPresent() && alias.get().sql().contains(Fragment.Kind.VOLATILE)) {
      throw AnalysisException.createUnsupported(
          "The alias %s of a random value, in an expression of the same SELECT,", name);
    }
    return alias
        .map(Value::fixType)
        .or(() ->
            Optional.ofNullable(owner.source.ranges().get(key)).map(range -> range.row().get()))
        .or(() -> selectOne(name, owner.source.columns().get(key)));
  }

  /** The one value of {@code candidates}, or empty if there is none. */
  static Optional<Value> selectOne(String name, List<Value> candidates) {
    if (candidates.stream().map(Value::sql).distinct().count() > 1) {
      throw AnalysisException.createInvalid("Column name %s is ambiguous", name);
    }
    return candidates.stream().findFirst();
  }
}
