package dev.tarn.sql.spark;

import static dev.tarn.sql.googlesql.type.AnalysisException.createUnsupported;
import static dev.tarn.sql.spark.ExpressionTranslator.formatClause;

import com.google.common.collect.Lists;
import dev.tarn.sql.googlesql.syntax.Expression;
import dev.tarn.sql.googlesql.syntax.Query;
import dev.tarn.sql.googlesql.syntax.QueryBody;
import dev.tarn.sql.googlesql.syntax.Token;
import dev.tarn.sql.googlesql.type.Fragment;
import dev.tarn.sql.spark.QueryTranslator.Relation;
import dev.tarn.sql.spark.Scope.Column;
import dev.tarn.sql.spark.Scope.Preference;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Translates the clauses of a SELECT, each with the names that Spark lets it use. */
record SelectTranslator(QueryTranslator queries, @Nullable Scope outer) {
  Relation translateBody(QueryBody body, List<Query.OrderItem> orderBy) {
    return UnsupportedConstructException.locateErrors(
        body.offset(),
        () ->
            switch (body) {
              case QueryBody.Select select -> translateSelect(select, orderBy);
              case QueryBody.SetOperation operation ->
                  sortRelation(queries.translateSetOperation(operation, outer), orderBy);
              case Query query -> sortRelation(queries.translateQuery(query, outer), orderBy);
            });
  }

  private Relation sortRelation(Relation query, List<Query.OrderItem> orderBy) {
    Relation table = queries.deriveTable(query, List.of());
    ExpressionTranslator keys = new ExpressionTranslator(queries, new Scope(table.columns(), null));
    return new Relation(
        Fragment.format(
            "SELECT {} FROM {}{}",
            formatItems(Lists.transform(table.columns(), Column::term)),
            table.sql(),
            ExpressionTranslator.translateOrder(
                orderBy, key -> translateKey(key, keys, table.columns()))),
        table.columns());
  }

  static Fragment formatItems(List<Term> terms) {
    return Fragment.join(
        ", ",
        IntStream.range(0, terms.size())
            .mapToObj(index -> Fragment.format("{} AS c{}", terms.get(index).sql(), index))
            .toList());
  }

  private Relation translateSelect(QueryBody.Select select, List<Query.OrderItem> orderBy) {
    if (!select.valueKind().isEmpty()) {
      throw createUnsupported("SELECT AS");
    }
    Relation from = select.from() == null ? null : queries.translateFromItem(select.from(), outer);
    Scope scope = new Scope(from == null ? List.of() : from.columns(), outer);
    Function<Scope, ExpressionTranslator> createTranslator =
        names -> new ExpressionTranslator(queries, names);
    List<Column> outputs = new ArrayList<>();
    for (Query.SelectItem item : select.items()) {
      switch (item) {
        case Query.Wildcard wildcard ->
            outputs.addAll(
                UnsupportedConstructException.locateErrors(
                    wildcard.offset(), () -> expandWildcard(wildcard, scope.inputs())));
        case Query.Item(Expression expression, String alias) -> {
          // An item can use the aliases before it.
          Term term =
              createTranslator
                  .apply(scope.withAliases(outputs, Preference.INPUT, List.of()))
                  .translateExpression(expression);
          outputs.add(
              new Column(
                  alias.isEmpty() ? deriveName(expression) : alias,
                  ExpressionTranslator.hideLiteral(term)));
        }
      }
    }
    List<Term> items =
        outputs.stream()
            .map(column -> select.isDistinct() ? column.term().requireComparable() : column.term())
            .toList();
    List<Term> keys =
        select.groupBy() == null
            ? List.of()
            : translateGroupKeys(
                select.groupBy(),
                createTranslator.apply(scope.withAliases(outputs, Preference.INPUT, List.of())),
                outputs);
    ExpressionTranslator sortKeys =
        createTranslator.apply(scope.withAliases(outputs, Preference.ALIAS, keys));
    return new Relation(
        Fragment.format(
            "SELECT {}{}{}{}{}{}{}",
            select.isDistinct() ? "DISTINCT " : "",
            formatItems(items),
            formatClause("FROM", from == null ? List.of() : List.of(from.sql())),
            translateFilter("WHERE", select.where(), createTranslator.apply(scope)),
            formatClause("GROUP BY", Term.listFragments(keys)),
            translateFilter(
                "HAVING",
                select.having(),
                createTranslator.apply(scope.withAliases(outputs, Preference.GROUP_KEY, keys))),
            ExpressionTranslator.translateOrder(
                orderBy, key -> translateKey(key, sortKeys, outputs))),
        outputs);
  }

  private static Fragment translateFilter(
      String keyword, @Nullable Expression condition, ExpressionTranslator expressions) {
    return formatClause(
        keyword,
        condition == null ? List.of() : List.of(expressions.translateFilter(condition).sql()));
  }

  /** The name of an item without an alias, where it can equal an identifier. */
  private static String deriveName(Expression item) {
    Expression expression = ExpressionTranslator.removeParentheses(item);
    if (expression instanceof Expression.Literal literal
        && literal.token().kind() == Token.Kind.STRING) {
      return literal.token().value();
    }
    List<String> path =
        ExpressionTranslator.listPath(
            expression instanceof Expression.Cast cast
                ? ExpressionTranslator.removeParentheses(cast.operand())
                : expression);
    return path.isEmpty() ? "" : path.getLast();
  }

  private static List<Column> expandWildcard(Query.Wildcard wildcard, List<Column> inputs) {
    List<String> qualifier =
        wildcard.operand() == null ? List.of() : ExpressionTranslator.listPath(wildcard.operand());
    List<Column> matches =
        inputs.stream().filter(column -> column.hasQualifier(qualifier)).toList();
    if (matches.isEmpty()
        || !wildcard.replace().isEmpty()
        || (wildcard.operand() != null && qualifier.isEmpty())) {
      throw createUnsupported("A * that does not expand a table");
    }
    if (matches.stream().anyMatch(Column::needsQualifier)) {
      throw createUnsupported("A qualified * after a join with USING");
    }
    for (String name : wildcard.except()) {
      if (Scope.findColumn(matches, List.of(name)).isEmpty()) {
        throw createUnsupported("EXCEPT of %s, which matches no column,", name);
      }
    }
    return matches.stream()
        .filter(column -> wildcard.except().stream().noneMatch(column.name()::equalsIgnoreCase))
        .toList();
  }

  private static List<Term> translateGroupKeys(
      QueryBody.GroupBy groupBy, ExpressionTranslator expressions, List<Column> outputs) {
    return UnsupportedConstructException.locateErrors(
        groupBy.offset(),
        () ->
            (switch (groupBy.kind()) {
                  case "" ->
                      groupBy.items().stream().map(key -> translateKey(key, expressions, outputs));
                  case "ALL" -> {
                    if (expressions.scope().findName(List.of("all")).isPresent()
                        || outputs.stream()
                            .anyMatch(
                                column -> column.term().sql().contains(Fragment.Kind.QUERY))) {
                      throw createUnsupported(
                          "GROUP BY ALL with a subquery or a column called ALL");
                    }
                    yield outputs.stream()
                        .map(Column::term)
                        .filter(term -> !term.sql().contains(Fragment.Kind.AGGREGATE));
                  }
                  default -> throw createUnsupported("%s", groupBy.kind());
                })
                .map(Term::requireComparable)
                .toList());
  }

  /** An INT literal is the ordinal of an item of the select list. */
  private static Term translateKey(
      Expression key, ExpressionTranslator expressions, List<Column> outputs) {
    Term term = expressions.translateExpression(key);
    if (!(term.getLiteral() instanceof Long ordinal) || !term.type().equals(Term.INT)) {
      return term;
    }
    if (ordinal < 1 || ordinal > outputs.size()) {
      throw new UnsupportedConstructException(
          key.offset(), "The ordinal " + ordinal + ", which matches no column,");
    }
    return outputs.get(ordinal.intValue() - 1).term();
  }
}
