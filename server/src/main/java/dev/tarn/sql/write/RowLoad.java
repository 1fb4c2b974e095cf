package dev.tarn.sql.write;

import dev.tarn.engine.Sandbox;
import dev.tarn.model.QualifiedName;
import java.util.Map;
import java.util.function.Function;
import org.apache.iceberg.Schema;

/**
 * Rows from outside the catalog, to be written as one commit.
 *
 * @param properties of a table that is created
 * @param stage is called once, with a sandbox that reaches only its own directory and is not
 *     emptied afterwards
 */
public record RowLoad(
    QualifiedName table, Mode mode, Map<String, String> properties, Function<Sandbox, Rows> stage) {
  public enum Mode {
    APPEND,

    /** Appends, and fails if another commit to the table comes first. */
    APPEND_UNCHANGED,
    REPLACE_ROWS,
    CREATE
  }

  /**
   * What a load has staged.
   *
   * @param select has the columns of {@code schema} in order, typed as {@link DuckSql#formatType}
   *     says
   * @param schema that of a new table. Otherwise it names columns of the table, and the others get
   *     their defaults
   */
  public record Rows(String select, Schema schema) {}
}
