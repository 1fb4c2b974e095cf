package dev.tarn.sql.write;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One action of an ALTER TABLE. A path is a column, then fields of structs. */
sealed interface TableChange {
  record AddColumn(WriteStatement.Column column, WriteStatement.IfExists ifExists)
      implements TableChange {}

  record DropColumn(List<String> path, WriteStatement.IfMissing ifMissing) implements TableChange {}

  record RenameColumn(List<String> path, String newName) implements TableChange {}

  record SetType(List<String> path, TypeSyntax type) implements TableChange {}

  record SetRequired(List<String> path) implements TableChange {}

  record SetOptional(List<String> path) implements TableChange {}

  record SetDefault(List<String> path, StatementTokens.@Nullable Span value)
      implements TableChange {}

  record SetComment(List<String> path, @Nullable String comment) implements TableChange {}

  /** An empty value removes its property. */
  record SetProperties(Map<String, Optional<String>> properties) implements TableChange {}

  record SetPartitioning(List<TableOptions.Transform> fields) implements TableChange {}

  record SetSortOrder(List<TableOptions.SortKey> keys) implements TableChange {}
}
