package dev.tarn.sql;

import static java.util.Objects.requireNonNull;

import dev.tarn.identity.Caller;
import dev.tarn.model.QualifiedName;
import dev.tarn.sql.write.PendingWrites;
import java.util.Optional;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Writes that become visible together, in {@link #commitWrites}, or not at all. Statements that are
 * given the transaction see its writes. One thread at a time may use it.
 */
public final class WriteTransaction implements AutoCloseable {
  final PendingWrites pending;
  private final RunningQueries runningQueries;

  /** The caller of the latest write. */
  @Nullable Caller caller;

  WriteTransaction(PendingWrites pending, RunningQueries runningQueries) {
    this.pending = pending;
    this.runningQueries = runningQueries;
  }

  /**
   * Commits all writes so far, with the caller's current privileges. They are forgotten even if it
   * fails.
   *
   * @throws CommitFailedException if they conflict with a concurrent commit
   * @throws CommitStateUnknownException if they may have been committed
   */
  public void commitWrites() {
    try {
      if (!pending.isEmpty()) {
        pending.commitWrites(() -> runningQueries.refreshCaller(requireNonNull(caller)));
      }
    } finally {
      close();
    }
  }

  /** The table of this name that the transaction creates, with its writes. */
  public Optional<TableMetadata> findCreatedTable(QualifiedName name) {
    return pending.findCreatedTable(name).flatMap(table -> pending.findMetadata(table.getId()));
  }

  /** The table with the transaction's writes, or empty if it has none. */
  public Optional<TableMetadata> findMetadata(long tableId) {
    return pending.findMetadata(tableId);
  }

  /** Discards the writes that were not committed, and deletes their files. */
  @Override
  public void close() {
    pending.discardWrites();
  }
}
