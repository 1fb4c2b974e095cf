package dev.tarn.sql.write;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static dev.tarn.error.ErrorCode.UNSUPPORTED;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.Lists;
import dev.tarn.access.Operation;
import dev.tarn.catalog.metadata.PropertyTypes;
import dev.tarn.catalog.metadata.TableFormat;
import dev.tarn.data.read.TableReader;
import dev.tarn.engine.DuckSql;
import dev.tarn.engine.Sandbox;
import dev.tarn.error.TarnException;
import dev.tarn.model.ObjectType;
import dev.tarn.model.QualifiedName;
import dev.tarn.scan.StagedTable;
import dev.tarn.sql.dialect.Dialect;
import dev.tarn.sql.result.ResultColumn;
import dev.tarn.sql.write.StatementTokens.Span;
import dev.tarn.sql.write.WriteStatement.IfExists;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.rest.requests.CreateTableRequest;
import org.apache.iceberg.types.Types.NestedField;

/** Creates and replaces tables, for statements and for loads. */
final class TableCreator {
  private final StatementContext context;
  private final PendingWrites pending;

  TableCreator(StatementContext context, PendingWrites pending) {
    this.context = context;
    this.pending = pending;
  }

  WritePlan planCreate(StatementTokens tokens, WriteStatement.CreateTable statement) {
    QualifiedName name = context.resolveNewName(statement.table());
    boolean exists = pending.isVisible(context.getCaller(), name, ObjectType.TABLE);
    if (exists && statement.ifExists() == IfExists.SKIP) {
      return WritePlan.ofAction(() -> {});
    }
    // The table is opened before the query, so that any commit that the query misses is a conflict.
    StagedTable replaced =
        exists && statement.ifExists() == IfExists.REPLACE
            ? pending.openTable(context, name, Operation.CHANGE_DEFINITION)
            : null;
    if (replaced != null) {
      pending.openTable(context, name, Operation.WRITE_DATA);
    }
    Span source = statement.query();
    BoundQuery query =
        source == null ? null : new ComposedQuery(tokens).append(source).bind(context);
    return new WritePlan(
        query,
        Map.of(),
        () -> {
          Schema schema =
              new ColumnDefinitions(tokens, context)
                  .createSchema(statement.columns(), query == null ? null : query.getColumns());
          StagedTable table =
              replaced == null
                  ? createTable(name, schema, statement.options())
                  : replaceTable(replaced, schema, statement.options());
          if (query == null) {
            return RowCounts.NONE;
          }
          InsertedRows rows = new InsertedRows(table, tokens.getDialect());
          String select = query.createSelectSql();
          return rows.appendRows(
              context.prepareSandbox(),
              rows.formatSelectList(
                  rows.getSchema().columns(),
                  Lists.transform(query.getEngineColumns(), ResultColumn::typeName)),
              select);
        });
  }

  /** A table that needs format 3 gets it, unless {@code options} ask for another. */
  private static Map<String, String> chooseProperties(Schema schema, TableOptions options) {
    Map<String, String> properties = new HashMap<>(options.properties());
    PropertyTypes.checkUpdates(properties, Map.of());
    for (NestedField lineage : TableReader.LINEAGE) {
      if (schema.caseInsensitiveFindField(lineage.name()) != null) {
        throw new TarnException(
            INVALID_INPUT,
            "The column name %s is reserved for row lineage. Rename the column.",
            lineage.name());
      }
    }
    ColumnDefinitions.findV3Feature(schema)
        .ifPresent(feature -> {
          if (Integer.parseInt(properties.computeIfAbsent(TableProperties.FORMAT_VERSION, _ -> "3"))
              < 3) {
            throw new TarnException(
                INVALID_INPUT, "The table needs format-version 3, because %s.", feature);
          }
        });
    return properties;
  }

  StagedTable createTable(QualifiedName name, Schema schema, TableOptions options) {
    return pending.createTable(
        context,
        name,
        TableFormat.translateValidationErrors(() ->
            CreateTableRequest.builder()
                .withName(name.getLastPart())
                .withSchema(schema)
                .withPartitionSpec(options.createSpec(schema))
                .withWriteOrder(options.createSortOrder(schema))
                .withLocation(options.location())
                .setProperties(chooseProperties(schema, options))
                .stageCreate()
                .build()));
  }

  /** The table keeps its id, its grants, its history and its other properties. */
  private static StagedTable replaceTable(StagedTable table, Schema schema, TableOptions options) {
    TableMetadata before = table.getMetadata();
    if (options.location() != null && !options.location().equals(before.location())) {
      throw new TarnException(
          UNSUPPORTED,
          "Cannot replace table %s at another location. Omit the location.",
          table.getTable().name());
    }
    if (before.formatVersion() < 3
        && !options.properties().containsKey(TableProperties.FORMAT_VERSION)) {
      ColumnDefinitions.findV3Feature(schema)
          .ifPresent(feature -> {
            throw new TarnException(
                INVALID_INPUT,
                "The table needs format-version 3, because %s. Add WITH ('format-version' = '3').",
                feature);
          });
    }
    TableMetadata after =
        TableFormat.buildAndCheck(() ->
            before.buildReplacement(
                schema,
                options.createSpec(schema),
                options.createSortOrder(schema),
                before.location(),
                chooseProperties(schema, options)));
    table.applyUpdate(
        target -> ((HasTableOperations) target).operations().commit(before, after),
        StagedTable.Rebase.FAIL);
    return table;
  }

  WritePlan planLoad(RowLoad load) {
    StagedTable existing =
        load.mode() == RowLoad.Mode.CREATE
            ? null
            : pending.openTable(context, load.table(), Operation.WRITE_DATA);
    return new WritePlan(
        null,
        Map.of(),
        () -> {
          Sandbox sandbox = context.prepareSandbox();
          RowLoad.Rows staged = load.stage().apply(sandbox);
          List<NestedField> fields = staged.schema().columns();
          ColumnTypes.checkNames(fields);
          InsertedRows rows =
              new InsertedRows(
                  existing == null
                      ? createTable(
                          load.table(),
                          staged.schema(),
                          TableOptions.ofProperties(load.properties()))
                      : existing,
                  Dialect.DUCKDB);
          String selectList =
              rows.formatSelectList(
                  ColumnPaths.resolveColumns(
                      rows.getSchema(), Lists.transform(fields, NestedField::name)),
                  Lists.transform(fields, field -> DuckSql.formatType(field.type())));
          String select =
              IntStream.range(0, fields.size())
                  .mapToObj(index -> "c" + index)
                  .collect(joining(", ", "FROM (" + staged.select() + ") loaded(", ")"));
          if (existing != null && load.mode() == RowLoad.Mode.APPEND_UNCHANGED) {
            existing.applyUpdate(_ -> {}, StagedTable.Rebase.FAIL);
          }
          return load.mode() == RowLoad.Mode.REPLACE_ROWS
              ? rows.replaceRows(sandbox, selectList, select, StagedTable.Rebase.VALIDATE)
              : rows.appendRows(sandbox, selectList, select);
        });
  }
}
