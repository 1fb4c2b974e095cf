package dev.tarn.sql.googlesql;

import static java.util.stream.Collectors.toSet;

import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import com.google.common.collect.Maps;
import dev.tarn.sql.googlesql.function.Comparisons;
import dev.tarn.sql.googlesql.syntax.Expression;
import dev.tarn.sql.googlesql.syntax.FromItem;
import dev.tarn.sql.googlesql.syntax.Parser;
import dev.tarn.sql.googlesql.type.AnalysisException;
import dev.tarn.sql.googlesql.type.DataType;
import dev.tarn.sql.googlesql.type.DataType.Scalar;
import dev.tarn.sql.googlesql.type.Fragment;
import dev.tarn.sql.googlesql.type.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Analyzes the FROM clause of a query in the scope {@code outer}. */
record FromAnalyzer(Analysis analysis, Scope outer) {
  /** {@code relation}, which {@code sql} names or defines, under the user's alias {@code name}. */
  static Source createSource(Relation relation, Fragment sql, String alias, String name) {
    List<Column> columns = relation.referenceColumns(alias);
    Fragment aliased = Fragment.format("{} AS {}", sql, alias);
    return relation.isValueTable()
        ? Source.createValueTable(aliased, alias, name, columns.getFirst().value())
        : Source.createTable(aliased, alias, name, columns, List.of());
  }

  /** An UNNEST can use the columns of {@code preceding}. */
  Source analyzeItem(FromItem item, Source preceding) {
    return analysis.buildSql(
        item.offset(),
        () ->
            switch (item) {
              case FromItem.Table table -> analyzeTable(table, preceding);
              case FromItem.Derived derived -> {
                Relation relation = analysis.queries.analyzeQuery(derived.query(), outer);
                yield createSource(
                    relation, relation.formatSubquery(), analysis.createAlias(), derived.alias());
              }
              case FromItem.Unnest unnest -> analyzeUnnest(unnest, preceding);
              case FromItem.Join join -> analyzeJoin(join);
              case FromItem.Pivot pivot ->
                  new PivotAnalyzer(analysis, outer, analyzeItem(pivot.input(), Source.EMPTY))
                      .analyzePivot(pivot);
              case FromItem.Unpivot unpivot ->
                  new PivotAnalyzer(analysis, outer, analyzeItem(unpivot.input(), Source.EMPTY))
                      .analyzeUnpivot(unpivot);
            },
        source -> source.sql().getLength() + 10 * source.starColumns().size());
  }

  private boolean isArrayPath(FromItem item, Source preceding) {
    return item instanceof FromItem.Table table
        && table.path().size() > 1
        && table.systemTime() == null
        && outer
            .enterSource(preceding)
            .findRange(table.path().getFirst())
            .map(range -> range.columns().containsKey(Source.foldCase(table.path().get(1))))
            .orElseGet(() ->
                outer
                    .enterSource(preceding)
                    .findValue(table.path().getFirst())
                    .filter(value -> value.type() instanceof DataType.Struct)
                    .isPresent());
  }

  private Source analyzeTable(FromItem.Table table, Source preceding) {
    String name =
        table.alias().isEmpty()
            ? Splitter.on('.').splitToList(table.path().getLast()).getLast()
            : table.alias();
    if (isArrayPath(table, preceding)) {
      Expression path = new Expression.Name(table.offset(), table.path().getFirst(), true);
      for (String field :
          table.path().subList(1, Math.min(table.path().size(), Parser.MAX_DEPTH))) {
        path = new Expression.Field(table.offset(), path, field);
      }
      return analyzeUnnest(
          new FromItem.Unnest(table.offset(), path, name, table.offsetAlias()), preceding);
    }
    if (table.offsetAlias() != null) {
      throw AnalysisException.createInvalid("WITH OFFSET can follow only an array");
    }
    Optional<Scope.Definition> definition =
        table.path().size() == 1 ? outer.findDefinition(table.path().getFirst()) : Optional.empty();
    if (definition.isEmpty()) {
      return analysis.tables.analyzeTable(table, name);
    }
    if (table.systemTime() != null) {
      throw AnalysisException.createInvalid("FOR SYSTEM_TIME AS OF can follow only a table");
    }
    return createSource(
        definition.get().relation().get(),
        Fragment.createText(definition.get().engineName()),
        analysis.createAlias(),
        name);
  }

  private Source analyzeUnnest(FromItem.Unnest unnest, Source preceding) {
    Value written =
        ExpressionAnalyzer.requireRowValue(
            analysis.expressions.analyzeExpression(unnest.array(), outer.enterSource(preceding)),
            "UNNEST");
    Value array =
        written.form() == Value.Form.UNTYPED
            ? analysis.coerceValue(written, new DataType.ArrayOf(Scalar.INT64))
            : written;
    if (!(array.type() instanceof DataType.ArrayOf(DataType elementType))) {
      throw AnalysisException.createInvalid("UNNEST expects an ARRAY but got %s", array.type());
    }
    String alias = analysis.createAlias();
    boolean isFirst = preceding.aliases().isEmpty();
    Fragment sql =
        Fragment.format(
            isFirst || unnest.offsetAlias() != null
                ? "unnest({}) WITH ORDINALITY AS {}(c0, c1)"
                : "unnest({}) AS {}(c0)",
            array,
            alias);
    Source elements =
        Source.createValueTable(
            sql,
            alias,
            unnest.alias(),
            new Value(Fragment.createColumn(alias, "c0", unnest.alias()), elementType));
    String offsetName =
        Strings.isNullOrEmpty(unnest.offsetAlias()) ? "offset" : unnest.offsetAlias();
    Value offset =
        new Value(
            Fragment.format("({} - 1)", Fragment.createColumn(alias, "c1", offsetName)),
            Scalar.INT64);
    Source all =
        unnest.offsetAlias() == null
            ? elements
            : elements.combineWith(
                Source.createTable(
                    sql, alias, "", List.of(new Column(offsetName, offset)), List.of()),
                List.of());
    return new Source(
        sql,
        all.starColumns(),
        all.columns(),
        all.ranges(),
        all.aliases(),
        isFirst ? offset : null);
  }

  private Source analyzeJoin(FromItem.Join join) {
    Source left = analyzeItem(join.left(), Source.EMPTY);
    Source right = analyzeItem(join.right(), left);
    boolean isArray = join.right() instanceof FromItem.Unnest || isArrayPath(join.right(), left);
    boolean isCross = join.kind().matches(",|CROSS");
    if (isArray
        && join.kind().matches("RIGHT|FULL")
        && right.sql().hasColumn(origin -> left.aliases().contains(origin.relationAlias()))) {
      throw AnalysisException.createInvalid(
          "A %s JOIN cannot be with an array of its left side", join.kind());
    }
    if (!isCross && !isArray && join.condition() == null && join.using().isEmpty()) {
      throw AnalysisException.createInvalid("%s JOIN needs ON or USING", join.kind());
    }
    List<Column> usingColumns = new ArrayList<>();
    List<Fragment> conditions = new ArrayList<>();
    for (String name : join.using()) {
      Value leftKey = findUsingColumn(left, name, "left");
      Value rightKey = findUsingColumn(right, name, "right");
      List<Value> keys =
          analysis
              .context
              .coercion()
              .unifyValues(List.of(leftKey, rightKey), "The columns " + name + " of USING");
      conditions.add(Comparisons.compareValues("=", keys.getFirst(), keys.getLast()));
      usingColumns.add(
          new Column(
              name,
              switch (join.kind()) {
                case "FULL" ->
                    new Value(
                        Fragment.format("coalesce({}, {})", keys.toArray()),
                        keys.getFirst().type());
                case "RIGHT" -> rightKey;
                default -> leftKey;
              }));
    }
    Set<String> usingNames = join.using().stream().map(Source::foldCase).collect(toSet());
    Source combined =
        hideRanges(left, usingNames).combineWith(hideRanges(right, usingNames), usingColumns);
    if (join.condition() != null) {
      conditions.add(
          analysis
              .expressions
              .analyzeCondition(join.condition(), outer.enterSource(combined), "ON")
              .sql());
    }
    Fragment rightSql =
        join.right() instanceof FromItem.Join ? Fragment.format("({})", right.sql()) : right.sql();
    return combined.withSql(
        isCross
            ? Fragment.format("{} CROSS JOIN {}", left.sql(), rightSql)
            : Fragment.format(
                "{} {} JOIN {} ON {}",
                left.sql(),
                join.kind(),
                rightSql,
                conditions.isEmpty() ? "true" : Fragment.join(" AND ", conditions)));
  }

  private static Value findUsingColumn(Source side, String name, String sideName) {
    Optional<Value> column = Scope.selectOne(name, side.columns().get(Source.foldCase(name)));
    return column
        .or(() -> Scope.EMPTY.enterSource(side).findValue(name))
        .orElseThrow(() ->
            AnalysisException.createInvalid(
                "Column %s in USING is not on the %s side of the join", name, sideName));
  }

  /** A column of USING replaces the alias of an array's element. */
  private static Source hideRanges(Source side, Set<String> names) {
    return new Source(
        side.sql(),
        side.starColumns(),
        side.columns(),
        Maps.filterKeys(side.ranges(), name -> !names.contains(name)),
        side.aliases(),
        null);
  }
}
