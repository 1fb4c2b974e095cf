package dev.tarn.sql.load;

import dev.tarn.data.load.ReadOptions;
import dev.tarn.model.QualifiedName;
import dev.tarn.sql.Session;
import dev.tarn.sql.WriteTransaction;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One load: who writes which table, and how. Each {@code with} method changes and returns this
 * object.
 */
public final class LoadRequest {
  /** What happens if the table does not exist. */
  public enum IfMissing {
    CREATE,
    FAIL
  }

  /** What happens if the table exists. */
  public enum IfExists {
    APPEND,
    /** Replaces all rows, and keeps the table's definition. */
    REPLACE_ROWS,
    /** Appends to an empty table, and throws {@code AlreadyExistsException} for any other. */
    REQUIRE_EMPTY
  }

  final Session session;
  final QualifiedName table;
  final ReadOptions options;
  IfMissing ifMissing = IfMissing.CREATE;
  IfExists ifExists = IfExists.APPEND;
  Map<String, String> properties = Map.of();
  @Nullable WriteTransaction transaction;

  /** {@code table} is the full name, from the catalog on. */
  public LoadRequest(Session session, QualifiedName table, ReadOptions options) {
    this.session = session;
    this.table = table;
    this.options = options;
  }

  public LoadRequest withDispositions(IfMissing missing, IfExists exists) {
    ifMissing = missing;
    ifExists = exists;
    return this;
  }

  /** The properties of a table that the load creates. */
  public LoadRequest withProperties(Map<String, String> value) {
    properties = Map.copyOf(value);
    return this;
  }

  public LoadRequest withTransaction(WriteTransaction value) {
    transaction = value;
    return this;
  }
}
