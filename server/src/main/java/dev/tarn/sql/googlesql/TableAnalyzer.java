package dev.tarn.sql.googlesql;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import dev.tarn.engine.DuckSql;
import dev.tarn.sql.googlesql.syntax.FromItem;
import dev.tarn.sql.googlesql.type.AnalysisException;
import dev.tarn.sql.googlesql.type.DataType;
import dev.tarn.sql.googlesql.type.DataType.Scalar;
import dev.tarn.sql.googlesql.type.EngineType;
import dev.tarn.sql.googlesql.type.Fragment;
import dev.tarn.sql.googlesql.type.Value;
import dev.tarn.sql.result.ResultColumn;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Finds the columns of the catalog's tables and views. */
final class TableAnalyzer {
  private static final int MAX_TABLES = 200;
  private static final Map<String, DataType> HIDDEN_COLUMNS =
      Map.of(
          "_file",
          Scalar.STRING,
          "_pos",
          Scalar.INT64,
          "_row_id",
          Scalar.INT64,
          "_last_updated_sequence_number",
          Scalar.INT64);

  private final Analysis analysis;
  private final Map<Fragment, List<ResultColumn>> columnsByTable = new HashMap<>();

  TableAnalyzer(Analysis analysis) {
    this.analysis = analysis;
  }

  /** {@code name} is the user's alias. */
  Source analyzeTable(FromItem.Table table, String name) {
    List<String> parts =
        table.path().stream().flatMap(part -> Splitter.on('.').splitToStream(part)).toList();
    if (parts.contains("") || parts.stream().anyMatch(part -> part.indexOf(0) >= 0)) {
      throw AnalysisException.createInvalid("A table's name cannot have an empty part or a NUL");
    }
    if (parts.getLast().endsWith("*")) {
      throw AnalysisException.createUnsupported("A wildcard table");
    }
    String alias = analysis.createAlias();
    if (parts.size() > 1 && parts.get(parts.size() - 2).equalsIgnoreCase("INFORMATION_SCHEMA")) {
      if (table.systemTime() != null) {
        throw AnalysisException.createInvalid("INFORMATION_SCHEMA has no time travel");
      }
      Relation view =
          InformationSchema.createView(
              parts.subList(0, parts.size() - 2),
              parts.getLast(),
              analysis.environment.session(),
              table.offset());
      return FromAnalyzer.createSource(view, view.formatSubquery(), alias, name);
    }
    Fragment sql =
        Fragment.createTable(
            (table.path().size() == 1 ? parts : table.path())
                .stream().map(part -> "`" + part.replace("`", "``") + "`").collect(joining(".")),
            table.offset());
    if (table.systemTime() != null) {
      Value time =
          analysis.expressions.analyzeAs(table.systemTime(), Scope.EMPTY, Scalar.TIMESTAMP);
      if (!time.sql().isConstantExpression()) {
        throw AnalysisException.createInvalid(
            "FOR SYSTEM_TIME AS OF expects a constant expression");
      }
      sql = Fragment.format("{} FOR SYSTEM_TIME AS OF ({})", sql, time);
    }
    List<Column> columns =
        columnsByTable.computeIfAbsent(sql, this::describeTable).stream()
            .map(column ->
                new Column(
                    column.name(),
                    EngineType.parseType(column.typeName())
                        .readValue(
                            Fragment.createColumn(
                                alias, DuckSql.quoteIdentifier(column.name()), column.name()))))
            .toList();
    List<Column> hidden =
        HIDDEN_COLUMNS.entrySet().stream()
            .map(column ->
                new Column(
                    column.getKey(),
                    new Value(
                        Fragment.createColumn(alias, column.getKey(), column.getKey()),
                        column.getValue())))
            .toList();
    return Source.createTable(
        Fragment.format("{} AS {}", sql, alias), alias, name, columns, hidden);
  }

  private List<ResultColumn> describeTable(Fragment table) {
    if (columnsByTable.size() >= MAX_TABLES) {
      throw AnalysisException.createInvalid(
          "The query names more than the limit of %d tables", MAX_TABLES);
    }
    return analysis
        .environment
        .describeQuery()
        .apply(analysis.createText(Fragment.format("SELECT * FROM {}", table)));
  }
}
