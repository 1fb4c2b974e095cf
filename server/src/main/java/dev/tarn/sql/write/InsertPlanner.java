package dev.tarn.sql.write;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;

import com.google.common.collect.Lists;
import dev.tarn.access.Operation;
import dev.tarn.scan.StagedTable;
import dev.tarn.sql.dialect.Dialect;
import dev.tarn.sql.result.ResultColumn;
import dev.tarn.sql.write.StatementTokens.Span;
import dev.tarn.sql.write.WriteStatement.Matching;
import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types.NestedField;

/** Plans INSERT and TRUNCATE. */
final class InsertPlanner {
  private final StatementTokens tokens;
  private final StatementContext context;
  private final PendingWrites pending;

  InsertPlanner(StatementTokens tokens, StatementContext context, PendingWrites pending) {
    this.tokens = tokens;
    this.context = context;
    this.pending = pending;
  }

  WritePlan planTruncate(WriteStatement.Truncate statement) {
    List<StagedTable> tables =
        statement.tables().stream()
            .map(name ->
                pending.openTable(context, context.resolveRelationName(name), Operation.WRITE_DATA))
            .distinct()
            .toList();
    return WritePlan.ofAction(() ->
        tables.forEach(table ->
            table.applyUpdate(
                target ->
                    StagedTable.commitSnapshot(
                        target.newDelete().deleteFromRowFilter(Expressions.alwaysTrue())),
                StagedTable.Rebase.VALIDATE)));
  }

  WritePlan planInsert(WriteStatement.Insert statement) {
    StagedTable table =
        pending.openTable(
            context, context.resolveRelationName(statement.table()), Operation.WRITE_DATA);
    InsertedRows rows = new InsertedRows(table, tokens.getDialect());
    ComposedQuery composed = new ComposedQuery(tokens).append(statement.with()).append(" ");
    Span source = statement.query();
    BoundQuery query;
    String selectList;
    if (source == null) {
      ValuesQuery values =
          new ValuesQuery(
              tokens,
              context,
              listColumns(statement, rows.getSchema(), statement.values().getFirst().size()),
              statement.values());
      values.appendTo(composed);
      query = composed.bind(context);
      selectList =
          rows.formatSelectList(
              values.formatValues(query.getEngineColumns(), rows.getConversion()));
    } else {
      query =
          (statement.with().isEmpty()
                  ? composed.append(source)
                  : composed.append("SELECT * FROM ").appendEnclosed(source))
              .bind(context);
      List<ResultColumn> result = query.getColumns();
      List<NestedField> columns =
          statement.matching() == Matching.BY_NAME
              ? ColumnPaths.resolveColumns(
                  rows.getSchema(), Lists.transform(result, ResultColumn::name))
              : listColumns(statement, rows.getSchema(), result.size());
      if (columns.size() != result.size()) {
        throw tokens.createError(
            INVALID_INPUT,
            source.first(),
            "The query",
            "has %d values for %d columns.".formatted(result.size(), columns.size()));
      }
      selectList =
          rows.formatSelectList(
              columns, Lists.transform(query.getEngineColumns(), ResultColumn::typeName));
    }
    return new WritePlan(
        query,
        composed.getParameterTypes(),
        () -> {
          String select = query.createSelectSql();
          // An overwrite from the table's own rows would lose those of a concurrent commit.
          return statement.isOverwrite()
              ? rows.replaceRows(
                  context.prepareSandbox(),
                  selectList,
                  select,
                  query.readsTable(table.getEntry().getId())
                      ? StagedTable.Rebase.FAIL
                      : StagedTable.Rebase.VALIDATE)
              : rows.appendRows(context.prepareSandbox(), selectList, select);
        });
  }

  /** Only PostgreSQL lets a statement without a column list leave the last columns out. */
  private List<NestedField> listColumns(
      WriteStatement.Insert statement, Schema schema, int valueCount) {
    if (statement.matching() == Matching.LISTED) {
      return ColumnPaths.resolveColumns(schema, statement.columns());
    }
    return tokens.getDialect() == Dialect.POSTGRES
        ? schema.columns().stream().limit(valueCount).toList()
        : schema.columns();
  }
}
