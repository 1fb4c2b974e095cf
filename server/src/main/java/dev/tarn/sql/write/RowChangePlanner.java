package dev.tarn.sql.write;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Ascii;
import dev.tarn.access.Operation;
import dev.tarn.access.ReadAccess;
import dev.tarn.data.read.TableReader;
import dev.tarn.data.write.RowChangeWriter;
import dev.tarn.data.write.TableWriter;
import dev.tarn.engine.Sandbox;
import dev.tarn.error.TarnException;
import dev.tarn.model.QualifiedName;
import dev.tarn.scan.Scan;
import dev.tarn.scan.StagedTable;
import dev.tarn.sql.source.TargetSource;
import dev.tarn.sql.write.StatementTokens.Span;
import dev.tarn.sql.write.WriteStatement.Action;
import dev.tarn.sql.write.WriteStatement.RowChange;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.exceptions.UnprocessableEntityException;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.jspecify.annotations.Nullable;

/** Plans and runs one DELETE, UPDATE or MERGE. */
final class RowChangePlanner {
  private final StatementTokens tokens;
  private final StatementContext context;
  private final TableReader reader;
  private final RowChange statement;
  private final StagedTable table;
  private final TargetSource target;

  RowChangePlanner(
      StatementTokens tokens,
      StatementContext context,
      PendingWrites pending,
      TableReader reader,
      RowChange statement) {
    this.tokens = tokens;
    this.context = context;
    this.reader = reader;
    this.statement = statement;
    QualifiedName name = context.resolveRelationName(statement.table());
    pending.checkIsNoView(context.getCaller(), name);
    ReadAccess access = context.openTable(name);
    this.table = pending.openTable(context, access, Operation.WRITE_DATA);
    this.target = context.defineTarget(Scan.of(access, table.getMetadata()));
  }

  WritePlan planStatement() {
    Span condition = statement.condition();
    if (statement.command().equals("DELETE")
        && statement.source() == null
        && (condition == null
            || (condition.size() == 1 && tokens.matches(condition.first(), "TRUE")))) {
      return new WritePlan(null, Map.of(), this::deleteAllRows);
    }
    Schema schema = table.getTable().schema();
    RowChangeQuery composed =
        new RowChangeQuery(tokens, context, statement, table.getEntry().name(), schema);
    BoundQuery query = composed.getQuery().bind(context);
    boolean addsRows =
        statement.clauses().stream()
            .anyMatch(
                clause -> clause.action() == Action.INSERT || clause.action() == Action.UPDATE);
    ChangedRows changed =
        addsRows
            ? new ChangedRows(
                statement.clauses(),
                composed,
                query.getEngineColumns(),
                TableWriter.create(table.getTable(), TableWriter.Lineage.COPY),
                new ValueConversion(schema, tokens.getDialect()))
            : null;
    return new WritePlan(
        query,
        composed.getQuery().getParameterTypes(),
        () -> deletePartitions(query).orElseGet(() -> changeRows(query, changed)));
  }

  private RowChangeWriter createWriter(Sandbox sandbox) {
    return new RowChangeWriter(
        table, reader, sandbox, target.getScan(), Ascii.toLowerCase(statement.command()));
  }

  private RowCounts deleteAllRows() {
    List<FileScanTask> tasks = target.planTasks(Expressions.alwaysTrue());
    long rowCount = reader.countLiveRows(context.prepareSandbox(), target.getScan(), tasks);
    if (!tasks.isEmpty()) {
      InsertedRows.replaceFiles(table, List.of(), StagedTable.Rebase.FAIL);
    }
    return new RowCounts(0, 0, rowCount);
  }

  /**
   * Empty unless the partitions alone show that the condition of a DELETE covers whole files. No
   * row is read.
   */
  private Optional<RowCounts> deletePartitions(BoundQuery query) {
    boolean isCandidate =
        statement.command().equals("DELETE")
            && statement.source() == null
            && table.getTable().specs().values().stream().anyMatch(PartitionSpec::isPartitioned);
    return (isCandidate ? query.findExactFilter() : Optional.<Expression>empty())
        .map(target::planTasks)
        .filter(tasks -> tasks.stream().allMatch(RowChangePlanner::isCovered))
        .map(tasks -> {
          Sandbox sandbox = context.prepareSandbox();
          long rowCount = reader.countLiveRows(sandbox, target.getScan(), tasks);
          RowChangeWriter writer = createWriter(sandbox);
          writer.removeFiles(tasks);
          writer.stageSnapshot();
          return new RowCounts(0, 0, rowCount);
        });
  }

  /** Iceberg orders null before all values, where a comparison in SQL is never true for it. */
  private static boolean isCovered(FileScanTask task) {
    StructLike partition = task.file().partition();
    return task.residual().op() == Expression.Operation.TRUE
        && IntStream.range(0, partition.size())
            .allMatch(index ->
                partition.get(index, Object.class) != null
                    || task.spec().fields().get(index).transform().isVoid());
  }

  private RowCounts changeRows(BoundQuery query, @Nullable ChangedRows changed) {
    String select = query.createSelectSql();
    Sandbox sandbox = context.prepareSandbox();
    String clause =
        IntStream.rangeClosed(1, statement.clauses().size())
            .mapToObj(number -> " WHEN c%1$d IS NOT NULL THEN %1$d".formatted(number))
            .collect(joining("", "CASE", " END"));
    sandbox.executeSql(
        "CREATE OR REPLACE TEMP TABLE %s AS SELECT * REPLACE (CAST(c0 AS BIGINT) AS c0), %s AS clause FROM (%s)"
            .formatted(ChangedRows.TABLE, clause, select));
    try {
      RowCounts counts = countRows(sandbox);
      RowChangeWriter writer = createWriter(sandbox);
      List<FileScanTask> affected =
          counts.updated() + counts.deleted() == 0
              ? List.of()
              : writer.removeRows(
                  target.getKeys(),
                  "SELECT c0 FROM %s WHERE %s"
                      .formatted(ChangedRows.TABLE, formatCondition(Action.UPDATE, Action.DELETE)));
      if (changed != null && counts.inserted() + counts.updated() > 0) {
        writer.addRows(
            changed.getWriter(),
            formatNewRows(sandbox, changed, counts, affected),
            counts.inserted() + counts.updated());
      }
      writer.stageSnapshot();
      return counts;
    } finally {
      dropChanges(sandbox);
    }
  }

  private static void dropChanges(Sandbox sandbox) {
    try {
      sandbox.executeSql("DROP TABLE " + ChangedRows.TABLE);
    } catch (UnprocessableEntityException _) {
      // The worker has ended, and its rows with it.
    }
  }

  private String formatCondition(Action... actions) {
    return ChangedRows.formatCondition(statement.clauses(), actions);
  }

  private RowCounts countRows(Sandbox sandbox) {
    JsonNode counts =
        sandbox
            .queryJson(
                "SELECT json_array(count(*) FILTER (%s), count(*) FILTER (%s), count(*) FILTER (%s), %s) FROM %s"
                    .formatted(
                        formatCondition(Action.INSERT),
                        formatCondition(Action.UPDATE),
                        formatCondition(Action.DELETE),
                        statement.command().equals("DELETE")
                            ? "0"
                            : "count(c0) - count(DISTINCT c0)",
                        ChangedRows.TABLE))
            .getFirst();
    if (counts.get(3).asLong() > 0) {
      throw new TarnException(
          INVALID_INPUT,
          "Cannot run the %s: a row of table %s matches more than one source row. Remove the duplicates from the source, or narrow the condition.",
          statement.command(),
          table.getTable().name());
    }
    return new RowCounts(counts.get(0).asLong(), counts.get(1).asLong(), counts.get(2).asLong());
  }

  /**
   * Values that the statement does not set come from the files, and so never pass through its
   * dialect.
   */
  private String formatNewRows(
      Sandbox sandbox, ChangedRows changed, RowCounts counts, List<FileScanTask> affected) {
    StringJoiner union = new StringJoiner(" UNION ALL ");
    if (counts.updated() > 0) {
      union.add(
          changed.formatUpdatedSql(
              Optional.of(changed.listKeptColumns())
                  .filter(kept -> !kept.columns().isEmpty())
                  .map(kept ->
                      reader.createKeyedSelectSql(
                          sandbox, target.getScan(), affected, kept, target.getKeys()))));
    }
    if (counts.inserted() > 0) {
      union.add(changed.getInsertedSql());
    }
    return union.toString();
  }
}
