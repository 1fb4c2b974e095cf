package dev.tarn.sql.write;

import dev.tarn.access.ReadAccess;
import dev.tarn.engine.Sandbox;
import dev.tarn.error.TarnException;
import dev.tarn.identity.Caller;
import dev.tarn.model.CatalogObject;
import dev.tarn.model.QualifiedName;
import dev.tarn.scan.Scan;
import dev.tarn.sql.source.TargetSource;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.iceberg.exceptions.NoSuchTableException;

/** What a statement that writes needs of its session and of the binder. It serves one attempt. */
public interface StatementContext {
  Caller getCaller();

  /** The session's catalog and first namespace. */
  QualifiedName getDefaultNamespace();

  /** The table or view that {@code name} means, or the likeliest name if the caller sees none. */
  QualifiedName resolveRelationName(ObjectName name);

  /** The name of a table or view to create. */
  QualifiedName resolveNewName(ObjectName name);

  QualifiedName resolveNamespaceName(ObjectName name);

  /** The engine's type of the parameter with this number or name, or empty if there is none. */
  Optional<String> findParameterType(String numberOrName);

  /** Authorizes the caller to read the table, at the version that the statement's queries read. */
  ReadAccess openTable(QualifiedName name);

  /** From now on, {@link TargetSource#NAME} stands for the result in queries. */
  TargetSource defineTarget(Scan scan);

  /** Checks and authorizes a query in the session's dialect. It reads no rows. */
  BoundQuery bindQuery(String sql);

  /** {@code error}, from {@link #bindQuery}, with its position changed if it has one. */
  NoSuchTableException relocateError(
      NoSuchTableException error, UnaryOperator<TarnException.Position> mapping);

  /** The statement's sandbox. Call it after the last {@link #bindQuery}, which can empty it. */
  Sandbox prepareSandbox();

  /** Adds the statement to the audit trail of {@code object}. */
  void recordTarget(CatalogObject object);
}
