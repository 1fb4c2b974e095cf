package dev.tarn.sql.spark;

import static dev.tarn.sql.googlesql.type.AnalysisException.createUnsupported;
import static dev.tarn.sql.spark.Term.BOOLEAN;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.tarn.engine.DuckSql;
import dev.tarn.sql.googlesql.syntax.Expression;
import dev.tarn.sql.googlesql.syntax.FromItem;
import dev.tarn.sql.googlesql.syntax.Query;
import dev.tarn.sql.googlesql.syntax.QueryBody;
import dev.tarn.sql.googlesql.type.Fragment;
import dev.tarn.sql.spark.Scope.Column;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Translates queries and their FROM clauses. Every relation and column gets a generated name, so
 * the engine's rules for names never apply.
 *
 * @param definitions the WITH definitions in scope, by their names in lower case
 */
record QueryTranslator(
    SparkLexer lexer,
    Casts casts,
    SparkView.Catalog catalog,
    AtomicInteger relationCount,
    Map<String, Relation> definitions) {
  /** A query, whose columns the engine calls c0, c1 and so on, or an item of a FROM clause. */
  record Relation(Fragment sql, List<Column> columns) {}

  Relation translateQuery(Query query, @Nullable Scope outer) {
    return UnsupportedConstructException.locateErrors(
        query.offset(),
        () -> {
          Map<String, Relation> visible =
              query.with().isEmpty() ? definitions : new HashMap<>(definitions);
          QueryTranslator inner =
              new QueryTranslator(lexer, casts, catalog, relationCount, visible);
          List<Fragment> with = new ArrayList<>();
          for (Query.Definition definition : query.with()) {
            Relation defined = inner.translateQuery(definition.query(), null);
            Fragment name = Fragment.createText("w" + relationCount.incrementAndGet());
            with.add(Fragment.format("{} AS ({})", name, defined.sql()));
            visible.put(
                definition.name().toLowerCase(Locale.ROOT),
                new Relation(Fragment.format("FROM {}", name), defined.columns()));
          }
          Relation body =
              new SelectTranslator(inner, outer).translateBody(query.body(), query.orderBy());
          return new Relation(
              Fragment.format(
                  "{} {}{}{}",
                  ExpressionTranslator.formatClause("WITH", with),
                  body.sql(),
                  formatCount("LIMIT", query.limit()),
                  formatCount("OFFSET", query.skip())),
              body.columns());
        });
  }

  private static String formatCount(String keyword, @Nullable Expression count) {
    if (count == null) {
      return "";
    }
    if (count instanceof Expression.Literal literal
        && literal.token().text().matches("\\d{1,10}")) {
      return " " + keyword + " " + literal.token().text();
    }
    throw new UnsupportedConstructException(
        count.offset(), keyword + " with anything but an integer literal");
  }

  /** {@code query} as an item of a FROM clause. */
  Relation deriveTable(Relation query, List<String> qualifier) {
    String alias = "r" + relationCount.incrementAndGet();
    return new Relation(
        Fragment.format("({}) AS {}", query.sql(), alias),
        IntStream.range(0, query.columns().size())
            .mapToObj(index -> {
              Column column = query.columns().get(index);
              return new Column(
                  qualifier,
                  column.name(),
                  new Term(
                      Fragment.createColumn(alias, "c" + index, column.name()),
                      column.term().type()),
                  false);
            })
            .toList());
  }

  Relation translateSetOperation(QueryBody.SetOperation operation, @Nullable Scope outer) {
    List<Relation> operands =
        operation.operands().stream()
            .map(operand ->
                deriveTable(
                    new SelectTranslator(this, outer).translateBody(operand, List.of()), List.of()))
            .toList();
    List<Column> first = operands.getFirst().columns();
    if (!operation.byName().isEmpty()
        || operands.stream().anyMatch(operand -> operand.columns().size() != first.size())) {
      throw createUnsupported("%s of queries with different columns", operation.operator());
    }
    boolean isUnion = operation.operator().equals("UNION");
    List<List<Term>> termsByColumn = new ArrayList<>();
    List<Column> columns = new ArrayList<>();
    for (Column column : first) {
      List<Term> terms =
          operands.stream().map(operand -> operand.columns().get(columns.size()).term()).toList();
      List<Term> unified = casts.unifyTerms(operation.operator(), terms);
      if (!isUnion && terms.size() > 2 && !unified.equals(terms)) {
        throw Term.refuseTypes("A chain of " + operation.operator(), terms);
      }
      termsByColumn.add(unified);
      columns.add(
          new Column(
              column.name(),
              isUnion && operation.quantifier().equals("ALL")
                  ? unified.getFirst()
                  : unified.getFirst().requireComparable()));
    }
    List<Fragment> selects =
        IntStream.range(0, operands.size())
            .mapToObj(index ->
                Fragment.format(
                    "SELECT {} FROM {}",
                    SelectTranslator.formatItems(
                        Lists.transform(termsByColumn, terms -> terms.get(index))),
                    operands.get(index).sql()))
            .toList();
    return new Relation(
        Fragment.join(" " + operation.operator() + " " + operation.quantifier() + " ", selects),
        columns);
  }

  Relation translateFromItem(FromItem item, @Nullable Scope outer) {
    return UnsupportedConstructException.locateErrors(
        item.offset(),
        () ->
            switch (item) {
              case FromItem.Table table when table.offsetAlias() == null -> translateTable(table);
              case FromItem.Derived derived ->
                  deriveTable(translateQuery(derived.query(), outer), List.of(derived.alias()));
              case FromItem.Join join -> translateJoin(join, outer);
              default -> throw createUnsupported("This kind of table");
            });
  }

  private Relation translateTable(FromItem.Table table) {
    Relation defined =
        table.path().size() == 1
            ? definitions.get(table.path().getFirst().toLowerCase(Locale.ROOT))
            : null;
    if (defined != null) {
      return deriveTable(defined, table.alias().isEmpty() ? table.path() : List.of(table.alias()));
    }
    SparkView.Source source = catalog.resolveSource(table.path());
    String alias = "r" + relationCount.incrementAndGet();
    List<String> qualifier = table.alias().isEmpty() ? source.name() : List.of(table.alias());
    return new Relation(
        Fragment.format(
            "{} AS {}",
            String.join(".", Lists.transform(source.name(), DuckSql::quoteIdentifier)),
            alias),
        source.schema().columns().stream()
            .map(field ->
                new Column(
                    qualifier,
                    field.name(),
                    Term.readStored(
                        Fragment.createColumn(
                            alias, DuckSql.quoteIdentifier(field.name()), field.name()),
                        field.type()),
                    false))
            .toList());
  }

  private Relation translateJoin(FromItem.Join join, @Nullable Scope outer) {
    String kind = lexer.getSpelling(join.offset(), join.kind().replaceFirst(",|CROSS", "INNER"));
    if (kind.matches("RIGHT|FULL") && followsComma(join)) {
      // A setting of Spark decides which of the two binds first.
      throw createUnsupported("A %s JOIN after a comma", kind);
    }
    Relation left = translateFromItem(join.left(), outer);
    Relation right = translateFromItem(join.right(), outer);
    List<Column> columns = Lists.newArrayList(Iterables.concat(left.columns(), right.columns()));
    List<Term> conditions =
        Lists.newArrayList(
            join.condition() == null
                ? Term.createLiteral(BOOLEAN, true)
                : new ExpressionTranslator(this, new Scope(List.copyOf(columns), outer))
                    .translateFilter(join.condition()));
    List<Column> keys = new ArrayList<>();
    for (String name : join.using()) {
      Column leftKey = hideKey(columns, left, name);
      Column rightKey = hideKey(columns, right, name);
      conditions.add(casts.compareTerms("=", leftKey.term(), rightKey.term()));
      keys.add(
          switch (kind) {
            case "RIGHT" -> rightKey;
            case "FULL" ->
                new Column(
                    leftKey.name(),
                    new ScalarFunctions(casts)
                        .translateCall("COALESCE", List.of(leftKey.term(), rightKey.term())));
            default -> leftKey;
          });
    }
    keys.addAll(kind.matches("SEMI|ANTI") ? columns.subList(0, left.columns().size()) : columns);
    return new Relation(
        Fragment.format(
            "({} {} JOIN {} ON {})",
            left.sql(),
            kind,
            right.sql(),
            Term.joinTerms(BOOLEAN, "{}", " AND ", conditions).sql()),
        keys);
  }

  private static boolean followsComma(FromItem.Join join) {
    return join.left() instanceof FromItem.Join left
        && (left.kind().equals(",") || followsComma(left));
  }

  /**
   * Returns the column {@code name} of {@code side}, which in {@code columns} then needs its
   * qualifier.
   */
  private static Column hideKey(List<Column> columns, Relation side, String name) {
    List<Column> matches =
        side.columns().stream()
            .filter(column -> !column.needsQualifier() && column.name().equalsIgnoreCase(name))
            .toList();
    if (matches.size() != 1 || !columns.contains(matches.getFirst())) {
      throw createUnsupported("USING with the ambiguous or missing column %s", name);
    }
    Column key = matches.getFirst();
    columns.set(columns.indexOf(key), new Column(key.qualifier(), key.name(), key.term(), true));
    return key;
  }
}
