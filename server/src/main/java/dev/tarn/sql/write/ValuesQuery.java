package dev.tarn.sql.write;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import dev.tarn.engine.DuckSql;
import dev.tarn.sql.result.ResultColumn;
import dev.tarn.sql.write.StatementTokens.Span;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.types.Types.NestedField;

/**
 * The rows of INSERT's VALUES as a query. A query would give all values of a column one type, and
 * so could round an integer beside a float. So values of different forms get separate result
 * columns.
 */
final class ValuesQuery {
  /** Further forms of one column share a result column. */
  private static final int MAX_FORMS = 8;

  private static final int MAX_SHORT_NUMBER = 18;
  private static final String NULL = "NULL";
  private static final String DEFAULT = "DEFAULT";

  private final StatementTokens tokens;
  private final StatementContext context;
  private final List<NestedField> columns;
  private final List<List<Span>> rows;

  /** For each of {@link #columns}, the forms of its values, each of which has a result column. */
  private final List<List<String>> forms = new ArrayList<>();

  ValuesQuery(
      StatementTokens tokens,
      StatementContext context,
      List<NestedField> columns,
      List<List<Span>> rows) {
    this.tokens = tokens;
    this.context = context;
    this.columns = columns;
    this.rows = rows;
    for (List<Span> row : rows) {
      if (row.size() != columns.size()) {
        throw tokens.createError(
            INVALID_INPUT,
            row.getFirst().first(),
            "The row",
            "has %d values for %d columns.".formatted(row.size(), columns.size()));
      }
    }
    for (int index = 0; index < columns.size(); index++) {
      int column = index;
      Set<String> found =
          rows.stream()
              .map(row -> describeForm(row.get(column)))
              .collect(Collectors.toCollection(LinkedHashSet::new));
      forms.add(
          Stream.concat(
                  Stream.of(DEFAULT).filter(found::contains),
                  found.stream()
                      .filter(form -> !form.equals(NULL) && !form.equals(DEFAULT))
                      .limit(MAX_FORMS))
              .toList());
    }
  }

  /** Equal for values whose common type holds both exactly. */
  private String describeForm(Span value) {
    return IntStream.range(
            tokens.matches(value.first(), "-") ? value.first() + 1 : value.first(), value.end())
        .mapToObj(tokens::getItem)
        .map(item ->
            switch (item.kind()) {
              case STRING -> "'";
              case NUMBER ->
                  item.text().length() > MAX_SHORT_NUMBER
                      ? item.text().replaceAll("\\d", "0")
                      : item.text().replaceAll("[\\d+-]", "") + "0";
              case PARAMETER -> "$" + context.findParameterType(item.value()).orElse("");
              case OTHER_LITERAL -> item.text().substring(0, 1);
              default -> Ascii.toUpperCase(item.text()).replace("FALSE", "TRUE");
            })
        .collect(joining(" "));
  }

  void appendTo(ComposedQuery query) {
    query.append(tokens.isGoogleSql() ? "" : "SELECT * FROM (VALUES ");
    for (int index = 0; index < rows.size(); index++) {
      query
          .append(index == 0 ? "" : tokens.isGoogleSql() ? " UNION ALL " : ",")
          .append(tokens.isGoogleSql() ? "SELECT 0" : "(0");
      for (int column = 0; column < columns.size(); column++) {
        appendCell(query, column, rows.get(index).get(column));
      }
      query.append(tokens.isGoogleSql() ? "" : ")");
    }
    query.append(tokens.isGoogleSql() ? "" : ")");
  }

  private void appendCell(ComposedQuery query, int column, Span value) {
    String form = describeForm(value);
    List<String> known = forms.get(column);
    int chosen = form.equals(NULL) || known.contains(form) ? known.indexOf(form) : known.size() - 1;
    for (int index = 0; index < known.size(); index++) {
      if (index != chosen || form.equals(DEFAULT)) {
        query.append(index == chosen ? ",TRUE" : ",NULL");
      } else {
        query.append(",").appendValue(value, columns.get(column).type());
      }
    }
  }

  /**
   * The engine's SQL for each of the columns, from the result's. The first of those is a filler.
   */
  Map<NestedField, String> formatValues(List<ResultColumn> result, ValueConversion conversion) {
    Map<NestedField, String> values = new HashMap<>();
    int resultIndex = 1;
    for (int column = 0; column < columns.size(); column++) {
      NestedField field = columns.get(column);
      StringJoiner choices =
          new StringJoiner(", ", "coalesce(", ")")
              .setEmptyValue("CAST(NULL AS " + DuckSql.formatType(field.type()) + ")");
      for (String form : forms.get(column)) {
        String source = "source.c" + resultIndex;
        choices.add(
            form.equals(DEFAULT)
                ? "CASE WHEN %s THEN %s END".formatted(source, conversion.formatOmitted(field))
                : conversion.convertValue(
                    field, TypeSyntax.parseEngineType(result.get(resultIndex).typeName()), source));
        resultIndex++;
      }
      values.put(field, choices.toString());
    }
    return values;
  }
}
