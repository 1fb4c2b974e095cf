package dev.tarn.sql.write;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;

import com.google.common.collect.Maps;
import dev.tarn.catalog.lifecycle.DropService;
import dev.tarn.model.ObjectType;
import dev.tarn.sql.write.StatementTokens.Span;
import dev.tarn.sql.write.WriteStatement.Column;
import dev.tarn.sql.write.WriteStatement.IfExists;
import dev.tarn.sql.write.WriteStatement.IfMissing;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Parses CREATE, DROP, ALTER and COMMENT. */
final class DefinitionParser {
  private final StatementCursor cursor;
  private final OptionParser options;

  DefinitionParser(StatementCursor cursor) {
    this.cursor = cursor;
    this.options = new OptionParser(cursor);
  }

  WriteStatement readStatement() {
    String command = cursor.peekKeyword();
    cursor.expectKeywords(command);
    return switch (command) {
      case "CREATE" -> readCreate();
      case "DROP" -> readDrop();
      case "ALTER" -> readAlter();
      default -> readComment();
    };
  }

  private ObjectType readKind(String command) {
    String keyword = cursor.peekKeyword();
    ObjectType kind =
        switch (keyword) {
          case "TABLE" -> ObjectType.TABLE;
          case "VIEW" -> ObjectType.VIEW;
          case "SCHEMA", "NAMESPACE" -> ObjectType.NAMESPACE;
          case "" -> throw cursor.createSyntaxError("TABLE, VIEW or SCHEMA");
          case "INDEX", "UNIQUE" ->
              throw cursor.createUnsupportedError(
                  command + " INDEX", "Iceberg has no indexes. With pandas, pass index=False.");
          default ->
              throw cursor.createUnsupportedError(
                  command + " " + keyword, "Tarn has tables, views and schemas.");
        };
    cursor.expectKeywords(keyword);
    return kind;
  }

  private IfMissing readIfMissing() {
    return cursor.acceptKeywords("IF", "EXISTS") ? IfMissing.SKIP : IfMissing.FAIL;
  }

  private IfExists readIfExists() {
    return cursor.acceptKeywords("IF", "NOT", "EXISTS") ? IfExists.SKIP : IfExists.FAIL;
  }

  private WriteStatement readCreate() {
    boolean isReplace = cursor.acceptKeywords("OR", "REPLACE");
    ObjectType kind = readKind("CREATE");
    if (isReplace && (cursor.isAt("IF", "NOT") || kind == ObjectType.NAMESPACE)) {
      throw cursor.createUnsupportedError("OR REPLACE with a schema or with IF NOT EXISTS", "");
    }
    IfExists ifExists = isReplace ? IfExists.REPLACE : readIfExists();
    ObjectName name = cursor.readName();
    List<Column> columns =
        kind != ObjectType.NAMESPACE && cursor.isAt("(")
            ? cursor.readEnclosedList(options::readColumn)
            : List.of();
    int optionsStart = cursor.getIndex();
    TableOptions clauses = options.readOptions();
    if (kind != ObjectType.TABLE
        && !(clauses.partitioning().isEmpty() && clauses.sortKeys().isEmpty())) {
      throw cursor
          .getTokens()
          .createError(
              INVALID_INPUT, optionsStart, "The partitioning or sort order", "needs a table.");
    }
    if (kind == ObjectType.NAMESPACE) {
      return new WriteStatement.CreateSchema(name, ifExists, clauses);
    }
    if (kind == ObjectType.TABLE && !columns.isEmpty() && cursor.isAtEnd()) {
      return new WriteStatement.CreateTable(name, ifExists, columns, clauses, null);
    }
    cursor.expectKeywords("AS");
    Span query = cursor.readSpan("a query");
    return kind == ObjectType.TABLE
        ? new WriteStatement.CreateTable(name, ifExists, columns, clauses, query)
        : new WriteStatement.CreateView(name, ifExists, columns, clauses, query);
  }

  private WriteStatement readDrop() {
    ObjectType kind = readKind("DROP");
    IfMissing ifMissing = readIfMissing();
    List<ObjectName> names = cursor.readList(cursor::readName);
    if ((names.size() > 1 && kind != ObjectType.TABLE)
        || (cursor.isAt("CASCADE") && kind == ObjectType.NAMESPACE)) {
      throw cursor.createUnsupportedError(
          "A DROP of several objects other than tables",
          "It could not be atomic, so drop them one by one.");
    }
    // Nothing depends on a table or a view: a view looks its tables up when it is read.
    cursor.skipKeywords("CASCADE");
    cursor.skipKeywords("RESTRICT");
    return kind == ObjectType.TABLE
        ? new WriteStatement.DropTables(
            names,
            ifMissing,
            cursor.acceptKeywords("PURGE") ? DropService.Files.PURGE : DropService.Files.KEEP)
        : new WriteStatement.Drop(kind, names.getFirst(), ifMissing);
  }

  private WriteStatement readComment() {
    cursor.expectKeywords("ON");
    boolean isColumn = cursor.acceptKeywords("COLUMN");
    if (!isColumn) {
      cursor.expectKeywords("TABLE");
    }
    ObjectName name = cursor.readName();
    if (isColumn && name.parts().size() < 2) {
      throw cursor.createSyntaxError("a dot and the column's name");
    }
    cursor.expectKeywords("IS");
    String comment = cursor.acceptKeywords("NULL") ? null : cursor.readString();
    ObjectName table =
        isColumn ? name.withParts(name.parts().subList(0, name.parts().size() - 1)) : name;
    TableChange change =
        isColumn
            ? new TableChange.SetComment(List.of(name.parts().getLast()), comment)
            : new TableChange.SetProperties(Map.of("comment", Optional.ofNullable(comment)));
    return new WriteStatement.AlterTable("COMMENT", table, IfMissing.FAIL, List.of(change));
  }

  private WriteStatement readAlter() {
    ObjectType kind = readKind("ALTER");
    IfMissing ifMissing = readIfMissing();
    ObjectName name = cursor.readName();
    if (kind != ObjectType.NAMESPACE && cursor.acceptKeywords("RENAME", "TO")) {
      return new WriteStatement.Rename(kind, name, ifMissing, cursor.readName());
    }
    if (kind != ObjectType.TABLE) {
      throw cursor.createUnsupportedError(
          "This ALTER",
          kind == ObjectType.VIEW ? "Use CREATE OR REPLACE VIEW." : "Use tarn namespace set.");
    }
    return new WriteStatement.AlterTable(
        "ALTER TABLE",
        name,
        ifMissing,
        cursor.readList(this::readChanges).stream().flatMap(List::stream).toList());
  }

  private List<TableChange> readChanges() {
    String action = cursor.peekKeyword();
    if (!action.matches("ADD|DROP|RENAME|ALTER|SET|UNSET|RESET")) {
      throw cursor.createSyntaxError("ADD, DROP, RENAME, ALTER, SET or RESET");
    }
    cursor.expectKeywords(action);
    if (action.endsWith("SET")) {
      return List.of(action.equals("SET") ? readSet() : readReset());
    }
    if (!cursor.acceptKeywords("COLUMN") && !cursor.acceptKeywords("COLUMNS")) {
      options.refuseConstraint();
      if (cursor.isAt("PARTITION", "FIELD")) {
        throw cursor.createUnsupportedError("PARTITION FIELD", "Use SET PARTITIONED BY (...).");
      }
    }
    return switch (action) {
      case "ADD" -> {
        IfExists ifExists = readIfExists();
        List<Column> columns =
            cursor.isAt("(")
                ? cursor.readEnclosedList(options::readColumn)
                : List.of(options.readColumn());
        yield columns.stream()
            .<TableChange>map(column -> new TableChange.AddColumn(column, ifExists))
            .toList();
      }
      case "DROP" -> {
        IfMissing ifMissing = readIfMissing();
        yield List.of(new TableChange.DropColumn(cursor.readPath(), ifMissing));
      }
      case "RENAME" -> {
        List<String> path = cursor.readPath();
        cursor.expectKeywords("TO");
        yield List.of(new TableChange.RenameColumn(path, cursor.readIdentifier()));
      }
      default -> List.of(readColumnChange(cursor.readPath()));
    };
  }

  private TableChange readColumnChange(List<String> path) {
    if (cursor.acceptKeywords("TYPE") || cursor.acceptKeywords("SET", "DATA", "TYPE")) {
      return new TableChange.SetType(path, TypeSyntax.readType(cursor));
    } else if (cursor.acceptKeywords("SET", "NOT", "NULL")) {
      return new TableChange.SetRequired(path);
    } else if (cursor.acceptKeywords("DROP", "NOT", "NULL")) {
      return new TableChange.SetOptional(path);
    } else if (cursor.acceptKeywords("SET", "DEFAULT")) {
      return new TableChange.SetDefault(path, options.readDefault());
    } else if (cursor.acceptKeywords("DROP", "DEFAULT")) {
      return new TableChange.SetDefault(path, null);
    } else if (cursor.acceptKeywords("COMMENT")) {
      return new TableChange.SetComment(path, cursor.readString());
    } else if (cursor.acceptKeywords("SET", "OPTIONS")) {
      return new TableChange.SetComment(path, options.readColumnOptions());
    }
    throw cursor.createSyntaxError("TYPE, COMMENT, or SET or DROP with NOT NULL or DEFAULT");
  }

  private TableChange readSet() {
    if (options.acceptPartitionKeywords()) {
      return new TableChange.SetPartitioning(options.readPartitioning());
    }
    if (options.acceptSortKeywords()) {
      return new TableChange.SetSortOrder(options.readSortKeys());
    }
    boolean _ = options.acceptPropertyKeyword();
    return new TableChange.SetProperties(options.readProperties());
  }

  private TableChange readReset() {
    if (options.acceptPartitionKeywords()) {
      return new TableChange.SetPartitioning(List.of());
    }
    if (options.acceptSortKeywords()) {
      return new TableChange.SetSortOrder(List.of());
    }
    boolean _ = options.acceptPropertyKeyword();
    cursor.skipKeywords("IF", "EXISTS");
    return new TableChange.SetProperties(
        Maps.toMap(cursor.readEnclosedList(options::readPropertyKey), _ -> Optional.empty()));
  }
}
