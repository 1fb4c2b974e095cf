package dev.tarn.sql.write;

import dev.tarn.catalog.lifecycle.DropService;
import dev.tarn.model.ObjectType;
import dev.tarn.sql.write.StatementTokens.Span;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement that writes, in any dialect. Its expressions and queries are spans of its tokens. */
sealed interface WriteStatement {
  /** The statement's keywords, such as {@code DROP VIEW}. */
  String getCommand();

  /** What CREATE does if the object exists. */
  enum IfExists {
    FAIL,
    SKIP,
    REPLACE
  }

  /** What DROP or ALTER does if the object does not exist. */
  enum IfMissing {
    FAIL,
    SKIP
  }

  /** How the values of an INSERT or UPDATE find their columns. */
  enum Matching {
    LISTED,
    BY_NAME,
    BY_POSITION
  }

  /**
   * An INSERT.
   *
   * @param with the WITH clause before the statement, or an empty span
   * @param columns empty for all, in order
   * @param query null if the rows are given as {@code values}
   */
  record Insert(
      Span with,
      ObjectName table,
      List<String> columns,
      Matching matching,
      @Nullable Span query,
      List<List<Span>> values,
      boolean isOverwrite)
      implements WriteStatement {
    @Override
    public String getCommand() {
      return "INSERT";
    }
  }

  /** {@code path} is a column, then fields of structs. */
  record Assignment(List<String> path, Span value) {}

  /** The rows that a clause of MERGE applies to. */
  enum Match {
    MATCHED,
    SOURCE_ONLY,
    TARGET_ONLY
  }

  enum Action {
    INSERT,
    UPDATE,
    DELETE,
    NOTHING
  }

  /**
   * One WHEN of a MERGE, or all of an UPDATE or DELETE.
   *
   * @param assignments with {@link Matching#BY_POSITION}, either values without paths, or none for
   *     the source's columns
   */
  record Clause(
      Match match,
      @Nullable Span condition,
      Action action,
      Matching matching,
      List<Assignment> assignments) {}

  /**
   * A DELETE, UPDATE or MERGE.
   *
   * @param source what follows USING or FROM
   * @param condition what follows WHERE or ON
   * @param joinColumns what follows a MERGE's second USING, instead of a condition
   */
  record RowChange(
      String command,
      Span with,
      ObjectName table,
      @Nullable String alias,
      @Nullable Span source,
      @Nullable Span condition,
      List<String> joinColumns,
      List<Clause> clauses)
      implements WriteStatement {
    @Override
    public String getCommand() {
      return command;
    }
  }

  record Truncate(List<ObjectName> tables) implements WriteStatement {
    @Override
    public String getCommand() {
      return "TRUNCATE TABLE";
    }
  }

  /** {@code type} is null where the column of a query only gets a name. */
  record Column(
      List<String> path,
      @Nullable TypeSyntax type,
      boolean isRequired,
      @Nullable Span defaultValue,
      @Nullable String comment) {}

  record CreateTable(
      ObjectName table,
      IfExists ifExists,
      List<Column> columns,
      TableOptions options,
      @Nullable Span query)
      implements WriteStatement {
    @Override
    public String getCommand() {
      return query == null ? "CREATE TABLE" : "CREATE TABLE AS";
    }
  }

  record AlterTable(
      String command, ObjectName table, IfMissing ifMissing, List<TableChange> changes)
      implements WriteStatement {
    @Override
    public String getCommand() {
      return command;
    }
  }

  /** A statement that is no commit to a table, and so cannot share a transaction. */
  sealed interface CatalogStatement extends WriteStatement {}

  record CreateView(
      ObjectName view, IfExists ifExists, List<Column> columns, TableOptions options, Span query)
      implements CatalogStatement {
    @Override
    public String getCommand() {
      return "CREATE VIEW";
    }
  }

  record CreateSchema(ObjectName schema, IfExists ifExists, TableOptions options)
      implements CatalogStatement {
    @Override
    public String getCommand() {
      return "CREATE SCHEMA";
    }
  }

  record DropTables(List<ObjectName> tables, IfMissing ifMissing, DropService.Files files)
      implements WriteStatement {
    @Override
    public String getCommand() {
      return "DROP TABLE";
    }
  }

  /** Of a view or a namespace. */
  record Drop(ObjectType kind, ObjectName name, IfMissing ifMissing) implements CatalogStatement {
    @Override
    public String getCommand() {
      return "DROP " + (kind == ObjectType.NAMESPACE ? "SCHEMA" : kind.name());
    }
  }

  record Rename(ObjectType kind, ObjectName name, IfMissing ifMissing, ObjectName newName)
      implements CatalogStatement {
    @Override
    public String getCommand() {
      return "ALTER " + kind.name();
    }
  }
}
