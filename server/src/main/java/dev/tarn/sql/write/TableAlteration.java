package dev.tarn.sql.write;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static dev.tarn.error.ErrorCode.UNSUPPORTED;

import dev.tarn.access.Operation;
import dev.tarn.catalog.metadata.PropertyTypes;
import dev.tarn.error.TarnException;
import dev.tarn.model.ObjectType;
import dev.tarn.model.QualifiedName;
import dev.tarn.scan.StagedTable;
import dev.tarn.sql.write.WriteStatement.Column;
import dev.tarn.sql.write.WriteStatement.IfExists;
import dev.tarn.sql.write.WriteStatement.IfMissing;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.ReplaceSortOrder;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.UpdatePartitionSpec;
import org.apache.iceberg.UpdateProperties;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;

/** Applies the actions of one ALTER TABLE, which become one commit. */
final class TableAlteration {
  private final ColumnDefinitions definitions;
  private final Table table;

  private TableAlteration(ColumnDefinitions definitions, Table table) {
    this.definitions = definitions;
    this.table = table;
  }

  static WritePlan planAlter(
      StatementTokens tokens,
      StatementContext context,
      PendingWrites pending,
      WriteStatement.AlterTable statement) {
    QualifiedName name = context.resolveRelationName(statement.table());
    if (statement.ifMissing() == IfMissing.SKIP
        && !pending.isVisible(context.getCaller(), name, ObjectType.TABLE)) {
      return WritePlan.ofAction(() -> {});
    }
    StagedTable staged = pending.openTable(context, name, Operation.CHANGE_DEFINITION);
    // A default is evaluated in the statement's sandbox, which is gone when a transaction commits.
    boolean hasDefault =
        statement.changes().stream()
            .anyMatch(change ->
                change instanceof TableChange.SetDefault
                    || (change instanceof TableChange.AddColumn added
                        && added.column().defaultValue() != null));
    return WritePlan.ofAction(() ->
        staged.applyUpdate(
            table -> {
              TableAlteration alteration =
                  new TableAlteration(new ColumnDefinitions(tokens, context), table);
              statement.changes().forEach(alteration::applyChange);
            },
            hasDefault ? StagedTable.Rebase.FAIL : StagedTable.Rebase.VALIDATE));
  }

  private TableMetadata getMetadata() {
    return ((HasTableOperations) table).operations().current();
  }

  private String resolveName(List<String> path) {
    return ColumnPaths.resolveName(table.schema(), path);
  }

  private void applyChange(TableChange change) {
    try {
      commitChange(change);
    } catch (IllegalArgumentException | ValidationException e) {
      throw new TarnException(
          INVALID_INPUT, e, "Cannot alter table %s: %s", table.name(), e.getMessage());
    }
  }

  private void commitChange(TableChange change) {
    UpdateSchema schema = table.updateSchema();
    switch (change) {
      case TableChange.AddColumn(Column column, IfExists ifExists) -> {
        if (ifExists == IfExists.FAIL
            || ColumnPaths.findField(table.schema(), column.path()).isEmpty()) {
          addColumn(column);
        }
      }
      case TableChange.DropColumn(List<String> path, IfMissing ifMissing) -> {
        if (ifMissing == IfMissing.FAIL
            || ColumnPaths.findField(table.schema(), path).isPresent()) {
          commitSchema(schema.deleteColumn(resolveName(path)));
        }
      }
      case TableChange.RenameColumn(List<String> path, String newName) ->
          commitSchema(schema.renameColumn(resolveName(path), newName));
      case TableChange.SetType(List<String> path, TypeSyntax type) ->
          commitSchema(
              schema.updateColumn(
                  resolveName(path),
                  definitions.convertType(resolveName(path), type).asPrimitiveType()));
      case TableChange.SetRequired(List<String> path) -> {
        if (ColumnPaths.resolveField(table.schema(), path).isOptional()) {
          checkNoRows("make column " + resolveName(path) + " required");
          commitSchema(schema.allowIncompatibleChanges().requireColumn(resolveName(path)));
        }
      }
      case TableChange.SetOptional(List<String> path) ->
          commitSchema(schema.makeColumnOptional(resolveName(path)));
      case TableChange.SetDefault set ->
          commitSchema(
              schema.updateColumnDefault(
                  resolveName(set.path()),
                  definitions.evaluateDefault(
                      ColumnPaths.resolveField(table.schema(), set.path()), set.value())));
      case TableChange.SetComment set ->
          commitSchema(schema.updateColumnDoc(resolveName(set.path()), set.comment()));
      case TableChange.SetProperties(Map<String, Optional<String>> properties) ->
          setProperties(properties);
      case TableChange.SetPartitioning(List<TableOptions.Transform> fields) ->
          setPartitioning(fields);
      case TableChange.SetSortOrder(List<TableOptions.SortKey> keys) -> {
        ReplaceSortOrder order = table.replaceSortOrder();
        keys.forEach(key -> key.addTo(order, table.schema()));
        order.commit();
      }
    }
  }

  private void commitSchema(UpdateSchema update) {
    Schema schema = update.apply();
    Stream.concat(
            Stream.of(schema.asStruct()),
            TypeUtil.indexById(schema.asStruct()).values().stream().map(NestedField::type))
        .filter(Type::isStructType)
        .forEach(struct -> ColumnTypes.checkNames(struct.asStructType().fields()));
    if (getMetadata().formatVersion() < 3
        && ColumnDefinitions.findV3Feature(table.schema()).isEmpty()) {
      ColumnDefinitions.findV3Feature(schema)
          .ifPresent(feature -> {
            throw new TarnException(
                INVALID_INPUT,
                "Cannot alter table %s: it needs format-version 3, because %s. Run tarn table upgrade first.",
                table.name(),
                feature);
          });
    }
    update.commit();
  }

  /**
   * Rows of any snapshot count, because a branch is read and a rollback is made under the new
   * schema.
   */
  private void checkNoRows(String operation) {
    if (!getMetadata().snapshots().isEmpty()) {
      throw new TarnException(
          UNSUPPORTED,
          "Cannot %s: table %s has snapshots, whose rows may lack a value. Use CREATE OR REPLACE TABLE with a query.",
          operation,
          table.name());
    }
  }

  private void addColumn(Column column) {
    NestedField field = definitions.createField(column);
    List<String> parentPath = column.path().subList(0, column.path().size() - 1);
    String parent = parentPath.isEmpty() ? null : resolveName(parentPath);
    UpdateSchema update = table.updateSchema();
    if (field.isRequired() && field.writeDefault() == null) {
      checkNoRows("add the required column " + field.name() + " without a default");
      update.allowIncompatibleChanges();
    }
    commitSchema(
        field.isRequired()
            ? update.addRequiredColumn(
                parent, field.name(), field.type(), field.doc(), field.writeDefaultLiteral())
            : update.addColumn(
                parent, field.name(), field.type(), field.doc(), field.writeDefaultLiteral()));
  }

  private void setProperties(Map<String, Optional<String>> properties) {
    UpdateProperties update = table.updateProperties();
    properties.forEach((key, value) -> {
      value.ifPresent(text -> PropertyTypes.checkUpdates(Map.of(key, text), table.properties()));
      value.ifPresentOrElse(text -> update.set(key, text), () -> update.remove(key));
    });
    update.commit();
  }

  /** Fields that stay keep their ids and their order, and new ones follow them. */
  private void setPartitioning(List<TableOptions.Transform> fields) {
    UpdatePartitionSpec update = table.updateSpec();
    List<TableOptions.Transform> added = new ArrayList<>(fields);
    for (PartitionField field : table.spec().fields()) {
      if (!field.transform().isVoid()
          && !added.removeIf(transform -> transform.describesField(table.schema(), field))) {
        update.removeField(field.name());
      }
    }
    added.forEach(transform -> update.addField(transform.toTerm(table.schema())));
    update.commit();
  }
}
