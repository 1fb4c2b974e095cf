package dev.tarn.sql.googlesql;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import dev.tarn.sql.googlesql.syntax.Expression;
import dev.tarn.sql.googlesql.syntax.FromItem;
import dev.tarn.sql.googlesql.syntax.Query;
import dev.tarn.sql.googlesql.type.AnalysisException;
import dev.tarn.sql.googlesql.type.DataType.Scalar;
import dev.tarn.sql.googlesql.type.Fragment;
import dev.tarn.sql.googlesql.type.Value;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Analyzes a PIVOT or an UNPIVOT of {@code input}. */
record PivotAnalyzer(Analysis analysis, Scope outer, Source input) {
  /** It groups by the columns that it does not name, with a filtered aggregate for each value. */
  Source analyzePivot(FromItem.Pivot pivot) {
    Scope scope = outer.enterSource(input);
    Value key =
        ExpressionAnalyzer.requireRowValue(
            analysis.expressions.analyzeExpression(pivot.key(), scope), "the FOR of PIVOT");
    List<Column> pivoted = new ArrayList<>();
    for (Query.Item item : pivot.values()) {
      Value value = analysis.expressions.analyzeExpression(item.expression(), Scope.EMPTY);
      Fragment filter =
          Fragment.format(
              "({} IS NOT DISTINCT FROM {})",
              analysis
                  .context
                  .coercion()
                  .unifyValues(List.of(key, value), "The key and the values of PIVOT")
                  .toArray());
      for (Query.Item aggregate : pivot.aggregates()) {
        if (!(aggregate.expression() instanceof Expression.Call call) || call.window() != null) {
          throw AnalysisException.createInvalid("PIVOT expects a call of an aggregate");
        }
        String valueName =
            item.alias().isEmpty() ? nameValue(item.expression(), value) : item.alias();
        String name =
            aggregate.alias().isEmpty()
                ? (Character.isDigit(valueName.charAt(0)) ? "_" : "") + valueName
                : aggregate.alias() + "_" + valueName;
        pivoted.add(new Column(name, analysis.expressions.analyzeAggregate(call, scope, filter)));
      }
    }
    Set<Fragment> used = new HashSet<>();
    for (Column column : pivoted) {
      if (column.value().sql().contains(Fragment.Kind.VOLATILE)) {
        throw AnalysisException.createUnsupported("A random value in PIVOT");
      }
      column
          .value()
          .sql()
          .replaceNodes(node -> {
            used.add(node);
            return null;
          });
    }
    List<Column> keys =
        input.starColumns().stream()
            .filter(column -> !used.contains(column.value().getStoredSql()))
            .toList();
    Grouping grouping = new Grouping(analysis.createAlias(), input);
    grouping.setClause(
        keys.stream().map(column -> grouping.addKey(column.value())).collect(joining(", ")));
    List<Column> columns =
        Stream.concat(keys.stream(), pivoted.stream())
            .map(column -> new Column(column.name(), grouping.rewriteValue(column.value())))
            .toList();
    return createSource(
        columns, grouping.formatFrom(Fragment.format(" FROM {}", input.sql())), pivot.alias());
  }

  private static String nameValue(Expression written, Value value) {
    Object constant = value.getConstant();
    if (value.equals(Value.NULL) || constant instanceof Boolean) {
      return value.equals(Value.NULL) ? "NULL" : Ascii.toUpperCase(String.valueOf(constant));
    }
    if (value.form() == Value.Form.LITERAL && constant instanceof Long number) {
      return number.toString().replace("-", "minus_");
    }
    if (value.form() == Value.Form.LITERAL
        && value.type() == Scalar.STRING
        && constant instanceof String text
        && text.matches("[a-zA-Z_]\\w*")) {
      return text;
    }
    if (written instanceof Expression.TypedLiteral date
        && value.type() == Scalar.DATE
        && date.token().value().length() == 10) {
      return date.token().value().replace('-', '_');
    }
    throw AnalysisException.createUnsupported("This value of PIVOT without an alias");
  }

  /** Each row is joined with an array that has a struct for each group of columns. */
  Source analyzeUnpivot(FromItem.Unpivot unpivot) {
    Scope scope = Scope.EMPTY.enterSource(input);
    List<String> names =
        Stream.concat(unpivot.valueNames().stream(), Stream.of(unpivot.labelName())).toList();
    List<Value> groups = new ArrayList<>();
    for (FromItem.UnpivotGroup group : unpivot.groups()) {
      if (group.columns().size() != unpivot.valueNames().size()) {
        throw AnalysisException.createInvalid(
            "Each group of UNPIVOT must have %d columns", unpivot.valueNames().size());
      }
      Value label =
          group.label() == null
              ? Value.createString(String.join("_", group.columns()))
              : analysis.expressions.analyzeExpression(group.label(), Scope.EMPTY);
      Stream<Value> values =
          group.columns().stream()
              .map(name ->
                  scope
                      .findValue(name)
                      .orElseThrow(
                          () -> AnalysisException.createInvalid("Unrecognized name: %s", name)));
      groups.add(Value.createStruct(names, Stream.concat(values, Stream.of(label)).toList()));
    }
    List<Value> unified = analysis.context.coercion().unifyValues(groups, "The columns of UNPIVOT");
    String alias = analysis.createAlias();
    List<Column> fields =
        Column.listFields(
            new Value(Fragment.createColumn(alias, "c0", ""), unified.getFirst().type()));
    Stream<Column> kept =
        input.starColumns().stream()
            .filter(column ->
                unpivot.groups().stream()
                    .flatMap(group -> group.columns().stream())
                    .noneMatch(column::hasName));
    Fragment hasValue =
        Fragment.join(
            " OR ",
            fields.stream()
                .limit(unpivot.valueNames().size())
                .map(field -> Fragment.format("{} IS NOT NULL", field.value()))
                .toList());
    Fragment from =
        Fragment.format(
            " FROM {} CROSS JOIN unnest([{}]) AS {}(c0) WHERE {}",
            input.sql(),
            Fragment.join(", ", Value.listFragments(unified)),
            alias,
            unpivot.includesNulls() ? "true" : hasValue);
    return createSource(Stream.concat(kept, fields.stream()).toList(), from, unpivot.alias());
  }

  private Source createSource(List<Column> columns, Fragment from, String name) {
    Relation relation =
        new Relation(
            Fragment.format(
                "SELECT {}{}", Relation.formatSelectList(Column.listValues(columns)), from),
            columns,
            false);
    return FromAnalyzer.createSource(
        relation, relation.formatSubquery(), analysis.createAlias(), name);
  }
}
