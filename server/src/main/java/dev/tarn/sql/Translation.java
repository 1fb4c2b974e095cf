package dev.tarn.sql;

import dev.tarn.error.TarnException;
import dev.tarn.sql.parser.SqlText;
import dev.tarn.sql.result.ResultColumn;
import java.util.List;
import java.util.Optional;

/** A statement of any dialect as the engine's SQL, with the way back to its author's terms. */
interface Translation {
  SqlText getText();

  boolean isExplain();

  /** The author's text without its literals, for the audit trail. */
  String redactLiterals();

  /**
   * The engine's {@code columns} as the author's dialect names and types them.
   *
   * @param aliases from {@link ParseTree.Summary#aliases} of {@link #getText}
   */
  List<ResultColumn> adaptColumns(List<ResultColumn> columns, List<Optional<String>> aliases);

  /** Restates an error of the engine, which already has its position in the author's text. */
  TarnException adaptError(TarnException error);
}
