package dev.tarn.sql.write;

import static java.util.stream.Collectors.joining;

import dev.tarn.data.read.RowKeys;
import dev.tarn.data.read.TableReader;
import dev.tarn.data.write.TableWriter;
import dev.tarn.engine.DuckSql;
import dev.tarn.sql.result.ResultColumn;
import dev.tarn.sql.write.WriteStatement.Action;
import dev.tarn.sql.write.WriteStatement.Clause;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;

/**
 * The engine's SQL for the new rows of an UPDATE or MERGE, from the result of its {@link
 * RowChangeQuery}.
 */
final class ChangedRows {
  /**
   * The sandbox's table of that result. Its column {@code clause} has the number of the clause that
   * applies, from 1.
   */
  static final String TABLE = "tarn_changes";

  /** A converted value for the last of {@code path}. */
  private record Value(List<NestedField> path, String sql) {}

  private final List<Clause> clauses;
  private final TableWriter writer;
  private final ValueConversion conversion;
  private final List<List<Value>> valuesByClause = new ArrayList<>();
  private final String insertedSql;

  ChangedRows(
      List<Clause> clauses,
      RowChangeQuery query,
      List<ResultColumn> result,
      TableWriter writer,
      ValueConversion conversion) {
    this.clauses = clauses;
    this.writer = writer;
    this.conversion = conversion;
    for (int clause = 0; clause < clauses.size(); clause++) {
      TypeSyntax struct = TypeSyntax.parseEngineType(result.get(clause + 1).typeName());
      List<Value> values = new ArrayList<>();
      int fieldCount = 0;
      for (RowChangeQuery.FieldValue value : query.listValues(clause)) {
        NestedField field = value.path().getLast();
        values.add(
            new Value(
                value.path(),
                value.appender() == null
                    ? conversion.formatOmitted(field)
                    : conversion.convertChecked(
                        field,
                        struct.getChildType(fieldCount),
                        "struct_extract_at(changes.c%d, %d)".formatted(clause + 1, ++fieldCount))));
      }
      valuesByClause.add(values);
    }
    // It is made here so that a missing required column fails before any row is read.
    this.insertedSql =
        formatSelect(
            Action.INSERT,
            field ->
                TableReader.LINEAGE.contains(field)
                    ? "NULL::BIGINT"
                    : conversion.formatOmitted(field),
            "");
  }

  private static IntStream findClauses(List<Clause> clauses, Action... actions) {
    return IntStream.range(0, clauses.size())
        .filter(index -> List.of(actions).contains(clauses.get(index).action()));
  }

  /** True for the rows of {@link #TABLE} whose clause has one of {@code actions}. */
  static String formatCondition(List<Clause> clauses, Action... actions) {
    return findClauses(clauses, actions)
        .mapToObj(index -> ", " + (index + 1))
        .collect(joining("", "clause IN (0", ")"));
  }

  TableWriter getWriter() {
    return writer;
  }

  String getInsertedSql() {
    return insertedSql;
  }

  /** The columns whose stored values an updated row can need. */
  Schema listKeptColumns() {
    return new Schema(
        writer.getSchema().columns().stream()
            .filter(field -> !field.equals(MetadataColumns.LAST_UPDATED_SEQUENCE_NUMBER))
            .filter(field ->
                findClauses(clauses, Action.UPDATE)
                    .anyMatch(clause ->
                        valuesByClause.get(clause).stream()
                            .noneMatch(value -> value.path().equals(List.of(field)))))
            .toList());
  }

  /**
   * {@code storedSql} selects {@link #listKeptColumns} with the rows' keys. It is empty if there
   * are none.
   */
  String formatUpdatedSql(Optional<String> storedSql) {
    return formatSelect(
        Action.UPDATE,
        field ->
            field.equals(MetadataColumns.LAST_UPDATED_SEQUENCE_NUMBER)
                ? "NULL::BIGINT"
                : "stored." + DuckSql.quoteIdentifier(field.name()),
        storedSql
            .map(sql ->
                " JOIN (%s) stored ON stored.%s = changes.c0".formatted(sql, RowKeys.COLUMN.name()))
            .orElse(""));
  }

  private String formatSelect(
      Action action, Function<NestedField, String> formatFallback, String join) {
    String selectList =
        TableReader.formatColumnList(
            writer.getSchema(),
            field ->
                findClauses(clauses, action)
                    .mapToObj(clause ->
                        " WHEN %d THEN %s"
                            .formatted(
                                clause + 1,
                                formatField(
                                    field,
                                    0,
                                    valuesByClause.get(clause),
                                    () -> formatFallback.apply(field))))
                    .collect(joining("", "CASE changes.clause", " END")));
    return "SELECT %s FROM %s changes%s WHERE changes.%s"
        .formatted(selectList, TABLE, join, formatCondition(clauses, action));
  }

  /**
   * The new value of {@code field}, which lies at {@code depth}. What {@code values} do not cover
   * comes from {@code fallback}.
   */
  private String formatField(
      NestedField field, int depth, List<Value> values, Supplier<String> fallback) {
    List<Value> inside =
        values.stream().filter(value -> value.path().get(depth).equals(field)).toList();
    if (inside.isEmpty() || inside.getFirst().path().size() == depth + 1) {
      return inside.isEmpty() ? fallback.get() : inside.getFirst().sql();
    }
    return ValueConversion.formatStruct(
        field.type().asStructType(),
        child ->
            formatField(
                child,
                depth + 1,
                inside,
                () ->
                    conversion.checkRequired(
                        child,
                        "struct_extract(%s, %s)"
                            .formatted(fallback.get(), DuckSql.quoteLiteral(child.name())))));
  }
}
