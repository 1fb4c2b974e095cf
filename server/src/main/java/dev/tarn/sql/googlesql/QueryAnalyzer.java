package dev.tarn.sql.googlesql;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.tarn.sql.googlesql.function.Comparisons;
import dev.tarn.sql.googlesql.syntax.Expression;
import dev.tarn.sql.googlesql.syntax.Query;
import dev.tarn.sql.googlesql.syntax.QueryBody;
import dev.tarn.sql.googlesql.type.AnalysisException;
import dev.tarn.sql.googlesql.type.Coercion;
import dev.tarn.sql.googlesql.type.DataType;
import dev.tarn.sql.googlesql.type.Fragment;
import dev.tarn.sql.googlesql.type.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Analyzes queries: WITH, set operations, and the ORDER BY and LIMIT after them. */
final class QueryAnalyzer {
  /** With {@code OF_ELEMENTS}, the rows of a SELECT from one UNNEST keep the order of its array. */
  enum RowOrder {
    ANY,
    OF_ELEMENTS
  }

  /** The engine's limit on LIMIT and OFFSET. No result has as many rows. */
  private static final long MAX_ROW_COUNT = 1L << 61;

  private final Analysis analysis;

  QueryAnalyzer(Analysis analysis) {
    this.analysis = analysis;
  }

  Relation analyzeQuery(Query query, Scope scope) {
    return analyzeQuery(query, scope, RowOrder.ANY);
  }

  /** A query in an expression, which has one column. */
  Relation analyzeSubquery(Query query, Scope scope, RowOrder rowOrder) {
    Relation relation = analyzeQuery(query, scope, rowOrder);
    if (relation.columns().size() != 1) {
      throw analysis.source.createError(
          query.offset(), "The subquery must have one column, or use SELECT AS STRUCT");
    }
    return relation;
  }

  Relation analyzeQuery(Query query, Scope outer, RowOrder rowOrder) {
    try {
      Map<String, Scope.Definition> definitions = new HashMap<>();
      Scope scope = query.with().isEmpty() ? outer : outer.withDefinitions(definitions);
      List<Fragment> with = defineQueries(query, scope, definitions);
      Relation body =
          query.body() instanceof QueryBody.Select select
              ? new SelectAnalyzer(analysis, select, scope).analyzeSelect(query.orderBy(), rowOrder)
              : sortRows(analyzeBody(query.body(), scope), query.orderBy(), scope);
      Fragment sql =
          Fragment.format(
              "{}{}{}{}",
              with.isEmpty()
                  ? ""
                  : Fragment.format(
                      "WITH {}{} ",
                      query.isRecursive() ? "RECURSIVE " : "",
                      Fragment.join(", ", with)),
              query.body() instanceof Query
                      && query.orderBy().isEmpty()
                      && (query.limit() != null || !with.isEmpty())
                  ? Fragment.format("SELECT * FROM ({})", body.sql())
                  : body.sql(),
              formatCount("LIMIT", query.limit()),
              formatCount("OFFSET", query.skip()));
      return new Relation(sql, body.columns(), body.isValueTable());
    } catch (AnalysisException e) {
      throw e.locateError(analysis.source, query.body().offset());
    }
  }

  private String formatCount(String clause, @Nullable Expression count) {
    return count == null
        ? ""
        : " "
            + clause
            + " "
            + Math.min(MAX_ROW_COUNT, analysis.expressions.analyzeCount(count, clause));
  }

  private Relation analyzeBody(QueryBody body, Scope scope) {
    return analysis.runAt(
        body.offset(),
        () ->
            switch (body) {
              case Query query -> analyzeQuery(query, scope);
              case QueryBody.Select select ->
                  new SelectAnalyzer(analysis, select, scope)
                      .analyzeSelect(List.of(), RowOrder.ANY);
              case QueryBody.SetOperation operation ->
                  combineRelations(operation, analyzeOperands(operation.operands(), scope));
            });
  }

  private List<Relation> analyzeOperands(List<QueryBody> operands, Scope scope) {
    List<Relation> relations = new ArrayList<>();
    for (QueryBody operand : operands) {
      relations.add(analyzeBody(operand, scope));
    }
    return relations;
  }

  private Relation sortRows(Relation relation, List<Query.OrderItem> orderBy, Scope outer) {
    if (orderBy.isEmpty()) {
      return relation;
    }
    String alias = analysis.createAlias();
    List<Column> columns = relation.referenceColumns(alias);
    Scope scope = outer.enterSource(FromAnalyzer.createSource(relation, relation.sql(), alias, ""));
    List<Fragment> keys =
        orderBy.stream()
            .map(item ->
                analysis.runAt(
                    item.expression().offset(),
                    () -> {
                      Value key =
                          SelectAnalyzer.findColumn(item.expression(), columns, scope)
                              .orElseGet(() ->
                                  analysis.expressions.analyzeExpression(item.expression(), scope));
                      return Comparisons.createSortKey(
                          ExpressionAnalyzer.requireRowValue(
                              key, "the ORDER BY of a set operation"),
                          item);
                    }))
            .toList();
    Relation projected = relation.projectColumns(alias, all -> all);
    return new Relation(
        Fragment.format("{} ORDER BY {}", projected.sql(), Fragment.join(", ", keys)),
        projected.columns(),
        relation.isValueTable());
  }

  /** Adds each query of the WITH clause to {@code definitions}, where the later ones find it. */
  private List<Fragment> defineQueries(
      Query query, Scope scope, Map<String, Scope.Definition> definitions) {
    Set<String> names = new HashSet<>();
    for (Query.Definition definition : query.with()) {
      if (!names.add(Source.foldCase(definition.name()))) {
        throw analysis.source.createError(
            definition.offset(), "Duplicate alias %s in WITH", definition.name());
      }
      if (query.isRecursive()) {
        definitions.put(
            Source.foldCase(definition.name()),
            new Scope.Definition(
                "",
                () -> {
                  throw AnalysisException.createUnsupported(
                      "A reference to %s before its definition, or outside the last operand of its UNION ALL,",
                      definition.name());
                }));
      }
    }
    List<Fragment> with = new ArrayList<>();
    for (Query.Definition definition : query.with()) {
      // No table's name has a dot in the engine's SQL, so this one hides none.
      String engineName = "\"with." + analysis.createAlias() + "\"";
      Consumer<Supplier<Relation>> define =
          relation ->
              definitions.put(
                  Source.foldCase(definition.name()), new Scope.Definition(engineName, relation));
      Relation relation =
          query.isRecursive()
              ? analysis.runAt(
                  definition.offset(), () -> analyzeRecursion(definition.query(), scope, define))
              : analyzeQuery(definition.query(), scope);
      define.accept(() -> relation);
      with.add(Fragment.format("{} AS ({})", engineName, relation.sql()));
    }
    return with;
  }

  private Relation analyzeRecursion(Query query, Scope scope, Consumer<Supplier<Relation>> define) {
    if (!query.with().isEmpty() || !query.orderBy().isEmpty() || query.limit() != null) {
      return analyzeQuery(query, scope);
    }
    if (query.body() instanceof Query inner) {
      return analyzeRecursion(inner, scope, define);
    }
    if (!(query.body() instanceof QueryBody.SetOperation union)
        || !union.operator().equals("UNION")
        || !union.quantifier().equals("ALL")
        || !union.byName().isEmpty()) {
      return analyzeQuery(query, scope);
    }
    List<Relation> operands =
        analyzeOperands(union.operands().subList(0, union.operands().size() - 1), scope);
    Relation combined = combineRelations(union, operands);
    Relation base =
        convertColumns(
            combined,
            combined.columns().stream()
                .map(column -> column.value().type().widenDecimals())
                .toList());
    AtomicInteger referenceCount = new AtomicInteger();
    define.accept(() -> {
      if (referenceCount.incrementAndGet() > 1) {
        throw AnalysisException.createInvalid("A recursive query can refer to itself only once");
      }
      return base;
    });
    Relation step = analyzeBody(union.operands().getLast(), scope);
    if (referenceCount.get() == 0) {
      return combineRelations(union, Stream.concat(operands.stream(), Stream.of(step)).toList());
    }
    checkColumnCounts(union, List.of(base, step));
    return new Relation(
        Fragment.format(
            "({}) UNION ALL ({})",
            base.sql(),
            convertColumns(
                    step, base.columns().stream().map(column -> column.value().type()).toList())
                .sql()),
        base.columns(),
        base.isValueTable());
  }

  private static void checkColumnCounts(QueryBody.SetOperation operation, List<Relation> operands) {
    if (operands.stream().map(operand -> operand.columns().size()).distinct().count() > 1) {
      throw AnalysisException.createInvalid(
          "The queries in %s have different numbers of columns", operation.operator());
    }
  }

  private Relation combineRelations(QueryBody.SetOperation operation, List<Relation> written) {
    if (operation.quantifier().isEmpty()) {
      throw AnalysisException.createInvalid(
          "Syntax error: Expected ALL or DISTINCT after %s", operation.operator());
    }
    List<Relation> operands =
        operation.byName().isEmpty() ? written : alignColumns(operation, written);
    checkColumnCounts(operation, operands);
    String operator = operation.operator() + (operation.quantifier().equals("ALL") ? " ALL" : "");
    List<Column> columns = new ArrayList<>();
    for (Column first : operands.getFirst().columns()) {
      List<Value> values =
          operands.stream().map(operand -> operand.columns().get(columns.size()).value()).toList();
      DataType type =
          Coercion.findSupertype(values)
              .orElseThrow(() ->
                  AnalysisException.createInvalid(
                      "Column %d in %s has incompatible types: %s",
                      columns.size() + 1,
                      operation.operator(),
                      values.stream()
                          .map(value -> value.type().toString())
                          .distinct()
                          .collect(joining(", "))));
      if (!operator.equals("UNION ALL") && !type.isGroupable()) {
        throw AnalysisException.createUnsupported(
            "%s %s of the type %s", operation.operator(), operation.quantifier(), type);
      }
      columns.add(new Column(first.name(), new Value(first.value().sql(), type)));
    }
    List<DataType> types = columns.stream().map(column -> column.value().type()).toList();
    return new Relation(
        Fragment.join(
            " " + operator + " ",
            operands.stream()
                .map(operand -> Fragment.format("({})", convertColumns(operand, types).sql()))
                .toList()),
        columns,
        operands.getFirst().isValueTable());
  }

  private Relation convertColumns(Relation relation, List<DataType> types) {
    if (relation.columns().stream().map(column -> column.value().type()).toList().equals(types)) {
      return relation;
    }
    return relation.projectColumns(
        analysis.createAlias(),
        columns ->
            IntStream.range(0, types.size())
                .mapToObj(index ->
                    new Column(
                        columns.get(index).name(),
                        analysis.coerceValue(
                            relation
                                .columns()
                                .get(index)
                                .value()
                                .rebindTo(columns.get(index).value()),
                            types.get(index))))
                .toList());
  }

  /** The operands of a set operation BY NAME, with the same columns in the same order. */
  private List<Relation> alignColumns(QueryBody.SetOperation operation, List<Relation> operands) {
    List<List<String>> namesByOperand =
        operands.stream()
            .map(operand ->
                operand.columns().stream().map(column -> Source.foldCase(column.name())).toList())
            .toList();
    Set<String> available = new LinkedHashSet<>(namesByOperand.getFirst());
    namesByOperand.forEach(
        operation.byName().equals("INNER")
            ? available::retainAll
            : operation.byName().equals("FULL") ? available::addAll : _ -> {});
    List<String> names =
        operation.columnNames().isEmpty()
            ? List.copyOf(available)
            : operation.columnNames().stream().map(Source::foldCase).toList();
    boolean isValid =
        !names.isEmpty()
            && !names.contains("")
            && available.containsAll(names)
            && Set.copyOf(names).size() == names.size()
            && operands.stream().noneMatch(Relation::isValueTable);
    for (List<String> others : namesByOperand) {
      Multiset<String> counts = HashMultiset.create(others);
      isValid &=
          names.stream().allMatch(name -> counts.count(name) < 2)
              && (!operation.byName().equals("STRICT")
                  || counts.equals(HashMultiset.create(names)));
    }
    if (!isValid) {
      throw AnalysisException.createInvalid(
          "A set operation BY NAME needs columns with distinct and matching names");
    }
    return IntStream.range(0, operands.size())
        .mapToObj(operand ->
            operands
                .get(operand)
                .projectColumns(
                    analysis.createAlias(),
                    columns ->
                        names.stream()
                            .map(name -> {
                              int index = namesByOperand.get(operand).indexOf(name);
                              return index >= 0
                                  ? new Column(
                                      columns.get(index).name(),
                                      operands
                                          .get(operand)
                                          .columns()
                                          .get(index)
                                          .value()
                                          .rebindTo(columns.get(index).value()))
                                  : new Column(
                                      operands.stream()
                                          .flatMap(other -> other.columns().stream())
                                          .filter(column -> column.hasName(name))
                                          .findFirst()
                                          .orElseThrow()
                                          .name(),
                                      Value.NULL);
                            })
                            .toList()))
        .toList();
  }
}
