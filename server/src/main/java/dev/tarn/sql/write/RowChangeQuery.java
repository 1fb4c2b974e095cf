package dev.tarn.sql.write;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.Streams;
import dev.tarn.data.read.RowKeys;
import dev.tarn.error.TarnException;
import dev.tarn.sql.result.ResultColumn;
import dev.tarn.sql.source.TargetSource;
import dev.tarn.sql.write.StatementTokens.Span;
import dev.tarn.sql.write.WriteStatement.Assignment;
import dev.tarn.sql.write.WriteStatement.Clause;
import dev.tarn.sql.write.WriteStatement.Match;
import dev.tarn.sql.write.WriteStatement.Matching;
import dev.tarn.sql.write.WriteStatement.RowChange;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * The query that finds the rows of a DELETE, UPDATE or MERGE. Its first column is the key of a
 * target row. Then each clause has one, which is null unless the clause applies, and holds its new
 * values.
 */
final class RowChangeQuery {
  private static final String SOURCE = "_tarn_source";
  private static final Set<String> TRAVEL_KEYWORDS =
      Set.of("FOR", "AT", "VERSION", "TIMESTAMP", "SYSTEM_VERSION", "SYSTEM_TIME");

  /**
   * A value for the last of {@code path}, which starts with a column of the table.
   *
   * @param appender appends its expression, and is null for the field's default
   */
  record FieldValue(List<NestedField> path, @Nullable Consumer<ComposedQuery> appender) {}

  private final StatementTokens tokens;
  private final StatementContext context;
  private final RowChange statement;
  private final Schema schema;
  private final ComposedQuery query;
  private final String targetAlias;
  private final String sourceAlias;
  private final List<List<FieldValue>> valuesByClause;

  RowChangeQuery(
      StatementTokens tokens,
      StatementContext context,
      RowChange statement,
      String tableName,
      Schema schema) {
    this.tokens = tokens;
    this.context = context;
    this.statement = statement;
    this.schema = schema;
    this.query = new ComposedQuery(tokens);
    this.targetAlias = requireNonNullElse(statement.alias(), tableName);
    if (statement.alias() == null) {
      query.shortenQualifier(statement.table().span());
    }
    this.sourceAlias = isMerge() ? findSourceAlias(requireNonNull(statement.source())) : SOURCE;
    this.valuesByClause = statement.clauses().stream().map(this::resolveValues).toList();
    query.append(statement.with());
    if (isMerge()) {
      appendMerge();
    } else {
      appendSingleClause();
    }
  }

  ComposedQuery getQuery() {
    return query;
  }

  /** Those with an expression are, in order, the fields of the clause's column. */
  List<FieldValue> listValues(int clauseIndex) {
    return valuesByClause.get(clauseIndex);
  }

  private boolean isMerge() {
    return statement.command().equals("MERGE");
  }

  private String findSourceAlias(Span source) {
    StatementCursor cursor = new StatementCursor(tokens);
    cursor.moveTo(source.first());
    ObjectName name = cursor.isAt("(") ? null : cursor.readName();
    boolean isTable = !cursor.isAt("(");
    cursor.moveTo(isTable ? cursor.getIndex() : tokens.findInside(cursor.getIndex()).end() + 1);
    if (cursor.getIndex() < source.end() && !TRAVEL_KEYWORDS.contains(cursor.peekKeyword())) {
      cursor.skipKeywords("AS");
      return cursor.readIdentifier();
    }
    if (cursor.getIndex() < source.end() && tokens.isIdentifier(source.end() - 1)) {
      return tokens.getItem(source.end() - 1).value();
    }
    if (name == null || !isTable) {
      return SOURCE;
    }
    query.shortenQualifier(name.span());
    return context.resolveRelationName(name).getLastPart();
  }

  private List<FieldValue> resolveValues(Clause clause) {
    List<FieldValue> values = new ArrayList<>();
    List<Assignment> assignments = clause.assignments();
    if (clause.matching() == Matching.LISTED) {
      assignments.forEach(assignment ->
          values.add(createValue(resolvePath(assignment.path()), assignment.value())));
    } else if (!assignments.isEmpty()) {
      checkCount(assignments.size());
      Streams.forEachPair(
          schema.columns().stream(),
          assignments.stream(),
          (field, assignment) -> values.add(createValue(List.of(field), assignment.value())));
    } else {
      matchSourceColumns(clause.matching())
          .forEach((field, name) ->
              values.add(
                  new FieldValue(
                      List.of(field),
                      target ->
                          target.append(
                              tokens.quoteIdentifier(sourceAlias)
                                  + "."
                                  + tokens.quoteIdentifier(name)))));
    }
    Set<NestedField> assigned = new HashSet<>();
    Set<NestedField> parents =
        values.stream()
            .flatMap(value -> value.path().subList(0, value.path().size() - 1).stream())
            .collect(Collectors.toSet());
    for (FieldValue value : values) {
      NestedField field = value.path().getLast();
      if (!assigned.add(field) || parents.contains(field)) {
        throw new TarnException(
            INVALID_INPUT,
            "Column %s is given a value twice.",
            schema.findColumnName(field.fieldId()));
      }
    }
    return values;
  }

  private void checkCount(int valueCount) {
    if (valueCount != schema.columns().size()) {
      throw new TarnException(
          INVALID_INPUT,
          "A clause of the MERGE has %d values for %d columns.",
          valueCount,
          schema.columns().size());
    }
  }

  /**
   * By name, the source can have further columns or lack some. Both at once suggest a misspelling.
   */
  private Map<NestedField, String> matchSourceColumns(Matching matching) {
    List<String> names =
        new ComposedQuery(tokens)
                .append(statement.with())
                .append(" SELECT * FROM ")
                .append(requireNonNull(statement.source()))
                .bind(context)
                .getColumns()
                .stream()
                .map(ResultColumn::name)
                .toList();
    Map<NestedField, String> matches = new LinkedHashMap<>();
    if (matching == Matching.BY_POSITION) {
      checkCount(names.size());
      Streams.forEachPair(schema.columns().stream(), names.stream(), matches::put);
      return matches;
    }
    names.forEach(name ->
        ColumnPaths.findField(schema, List.of(name)).ifPresent(field -> matches.put(field, name)));
    if (matches.size() < Math.min(names.size(), schema.columns().size())) {
      throw new TarnException(
          INVALID_INPUT,
          "Cannot match the MERGE's columns by name: the source lacks %s, and the table lacks %s. List the columns.",
          schema.columns().stream()
              .filter(field -> !matches.containsKey(field))
              .map(NestedField::name)
              .toList(),
          names.stream().filter(name -> !matches.containsValue(name)).toList());
    }
    return matches;
  }

  private List<NestedField> resolvePath(List<String> written) {
    boolean isQualified =
        written.size() > 1
            && ColumnPaths.isSameName(written.getFirst(), targetAlias)
            && ColumnPaths.findField(schema, written).isEmpty();
    List<String> names = isQualified ? written.subList(1, written.size()) : written;
    List<NestedField> path =
        IntStream.rangeClosed(1, names.size())
            .mapToObj(length -> ColumnPaths.resolveField(schema, names.subList(0, length)))
            .toList();
    if (!path.subList(0, path.size() - 1).stream()
        .allMatch(parent -> parent.type().isStructType())) {
      throw new TarnException(
          INVALID_INPUT,
          "Cannot set %s, which is inside a list or map. Set the whole column.",
          String.join(".", names));
    }
    return path;
  }

  private FieldValue createValue(List<NestedField> path, Span value) {
    return new FieldValue(
        path,
        value.size() == 1 && tokens.matches(value.first(), "DEFAULT")
            ? null
            : target -> target.appendValue(value, path.getLast().type()));
  }

  private String formatTarget() {
    return tokens.quoteIdentifier(TargetSource.NAME) + " AS " + tokens.quoteIdentifier(targetAlias);
  }

  private String formatKey() {
    return tokens.quoteIdentifier(targetAlias) + "." + RowKeys.COLUMN.name();
  }

  private void appendSingleClause() {
    boolean canRepeatRow = statement.source() != null && statement.command().equals("DELETE");
    query.append(canRepeatRow ? " SELECT DISTINCT " : " SELECT ").append(formatKey() + ", ");
    appendValues(0);
    query.append(" AS _tarn_clause FROM " + formatTarget());
    Optional.ofNullable(statement.source()).ifPresent(source -> query.append(", ").append(source));
    Optional.ofNullable(statement.condition())
        .ifPresent(condition -> query.append(" WHERE ").appendEnclosed(condition));
  }

  private void appendValues(int clauseIndex) {
    List<Consumer<ComposedQuery>> appenders =
        listValues(clauseIndex).stream()
            .map(FieldValue::appender)
            .filter(Objects::nonNull)
            .toList();
    query.append(appenders.isEmpty() ? "TRUE" : tokens.isGoogleSql() ? "STRUCT(" : "{");
    for (int index = 0; index < appenders.size(); index++) {
      query.append(index == 0 ? "" : ", ").append(tokens.isGoogleSql() ? "" : "'v" + index + "': ");
      appenders.get(index).accept(query);
      query.append(tokens.isGoogleSql() ? " AS v" + index : "");
    }
    query.append(appenders.isEmpty() ? "" : tokens.isGoogleSql() ? ")" : "}");
  }

  /** Each kind of match has a SELECT of its own, in which only its tables are in scope. */
  private void appendMerge() {
    List<Match> matches = statement.clauses().stream().map(Clause::match).distinct().toList();
    String source = SOURCE + " AS " + tokens.quoteIdentifier(sourceAlias);
    query
        .append(statement.with().isEmpty() ? "WITH " : ", ")
        .append(SOURCE + (matches.size() > 1 && !tokens.isGoogleSql() ? " AS MATERIALIZED" : " AS"))
        .append(" (SELECT * FROM ")
        .append(requireNonNull(statement.source()))
        .append(")");
    for (Match match : matches) {
      query
          .append(match == matches.getFirst() ? " SELECT " : " UNION ALL SELECT ")
          .append((match == Match.SOURCE_ONLY ? "NULL" : formatKey()) + " AS _tarn_key");
      IntStream.range(0, statement.clauses().size())
          .forEach(index -> appendClauseColumn(match, index));
      // In a subquery, a column of the target would hide a source of the same name.
      boolean isJoined =
          match == Match.SOURCE_ONLY
              && ColumnPaths.findField(schema, List.of(sourceAlias)).isPresent();
      query.append(
          isJoined
              ? " FROM (SELECT %s.* FROM %s LEFT JOIN %s ON "
                  .formatted(tokens.quoteIdentifier(sourceAlias), source, formatTarget())
              : switch (match) {
                case MATCHED -> " FROM %s JOIN %s ON ".formatted(formatTarget(), source);
                case SOURCE_ONLY ->
                    " FROM %s WHERE NOT EXISTS (SELECT 1 FROM %s WHERE "
                        .formatted(source, formatTarget());
                case TARGET_ONLY ->
                    " FROM %s WHERE NOT EXISTS (SELECT 1 FROM %s WHERE "
                        .formatted(formatTarget(), source);
              });
      Optional.ofNullable(statement.condition())
          .ifPresentOrElse(
              query::appendEnclosed,
              () ->
                  query.append(
                      statement.joinColumns().stream()
                          .map(tokens::quoteIdentifier)
                          .map(column ->
                              "%s.%s = %s.%s"
                                  .formatted(
                                      tokens.quoteIdentifier(targetAlias),
                                      column,
                                      tokens.quoteIdentifier(sourceAlias),
                                      column))
                          .collect(joining(" AND "))));
      if (match != Match.MATCHED) {
        query.append(
            isJoined
                ? " WHERE %s IS NULL) AS %s WHERE TRUE"
                    .formatted(formatKey(), tokens.quoteIdentifier(sourceAlias))
                : ")");
        appendFilter(
            statement.clauses().stream().filter(clause -> clause.match() == match).toList());
      }
    }
  }

  /** Leaves out the rows to which none of {@code clauses} applies. */
  private void appendFilter(List<Clause> clauses) {
    if (clauses.getLast().condition() != null) {
      query.append(" AND (FALSE");
      clauses.forEach(
          clause -> query.append(" OR ").appendEnclosed(requireNonNull(clause.condition())));
      query.append(")");
    }
  }

  /** A clause's values are computed only for its own rows, as they could fail on others. */
  private void appendClauseColumn(Match match, int clauseIndex) {
    Clause clause = statement.clauses().get(clauseIndex);
    if (clause.match() != match) {
      query.append(", NULL");
    } else {
      query.append(", CASE");
      statement.clauses().subList(0, clauseIndex).stream()
          .filter(earlier -> earlier.match() == match)
          .forEach(earlier ->
              query
                  .append(" WHEN ")
                  .appendEnclosed(requireNonNull(earlier.condition()))
                  .append(" THEN NULL"));
      Optional.ofNullable(clause.condition())
          .ifPresentOrElse(
              condition -> query.append(" WHEN ").appendEnclosed(condition),
              () -> query.append(" WHEN TRUE"));
      query.append(" THEN ");
      appendValues(clauseIndex);
      query.append(" END");
    }
    query.append(" AS _tarn_clause" + clauseIndex);
  }
}
