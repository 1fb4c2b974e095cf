package dev.tarn.sql.dialect;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;

import com.google.common.base.Ascii;
import dev.tarn.error.TarnException;
import org.jspecify.annotations.Nullable;

/** The language of a session's statements. */
public enum Dialect {
  DUCKDB,
  /**
   * DuckDB's, with PostgreSQL's catalog functions, type names, folding of names and column names.
   */
  POSTGRES,
  /** BigQuery's. */
  GOOGLESQL;

  /** The dialect that the API or the CLI calls {@code name}. Null means DuckDB's. */
  public static Dialect parseName(@Nullable String name) {
    return switch (name == null ? "duckdb" : Ascii.toLowerCase(name)) {
      case "duckdb" -> DUCKDB;
      case "googlesql" -> GOOGLESQL;
      default ->
          throw new TarnException(
              INVALID_INPUT, "The dialect %s is unknown. Use duckdb or googlesql.", name);
    };
  }
}
