package dev.tarn.sql.write;

import dev.tarn.error.TarnException;
import dev.tarn.sql.result.ResultColumn;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.expressions.Expression;

/** A query inside a statement that writes, with its names resolved and authorized. */
public interface BoundQuery {
  /** As the author's dialect names and types them. */
  List<ResultColumn> getColumns();

  /** As {@link #createSelectSql} gives them. */
  List<ResultColumn> getEngineColumns();

  boolean readsTable(long tableId);

  /**
   * If the query only filters one table: that filter, which is exact for values that are not null.
   */
  Optional<Expression> findExactFilter();

  List<String> inferParameterTypes(List<Integer> numbers);

  /**
   * Stages the files that the query reads, and returns its SQL. Its columns are c0, c1 and so on.
   */
  String createSelectSql();

  /** Restates an error that the engine has raised while it ran the query. */
  TarnException adaptError(TarnException error);
}
