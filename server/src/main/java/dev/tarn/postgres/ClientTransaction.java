package dev.tarn.postgres;

import com.google.common.collect.Lists;
import dev.tarn.model.QualifiedName;
import dev.tarn.sql.QueryService;
import dev.tarn.sql.WriteTransaction;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The writes of a connection's current transaction, explicit or implicit, and its savepoints. */
final class ClientTransaction implements AutoCloseable {
  private static final int MAX_SAVEPOINTS = 1000;

  private record Savepoint(String name, long writeCount) {}

  private final QueryService queryService;
  private final List<Savepoint> savepoints = new ArrayList<>();
  private @Nullable WriteTransaction transaction;
  private long writeCount;

  ClientTransaction(QueryService queryService) {
    this.queryService = queryService;
  }

  /** Empty until the first write. */
  Optional<WriteTransaction> findTransaction() {
    return Optional.ofNullable(transaction);
  }

  /** Counts one more write, whether or not it will succeed. */
  WriteTransaction addWrite() {
    if (transaction == null) {
      transaction = queryService.beginTransaction();
    }
    writeCount++;
    return transaction;
  }

  void addSavepoint(String name) {
    if (savepoints.size() >= MAX_SAVEPOINTS || name.length() > QualifiedName.MAX_LENGTH) {
      throw new PostgresException(
          PostgresException.LIMIT_EXCEEDED,
          "A transaction can keep %d savepoints, with names of %d characters."
              .formatted(MAX_SAVEPOINTS, QualifiedName.MAX_LENGTH));
    }
    savepoints.add(new Savepoint(name, writeCount));
  }

  void releaseSavepoint(String name) {
    savepoints.subList(findSavepoint(name), savepoints.size()).clear();
  }

  void rollBackToSavepoint(String name) {
    int index = findSavepoint(name);
    long keptCount = savepoints.get(index).writeCount();
    if (keptCount == 0) {
      discardWrites();
    } else if (keptCount < writeCount) {
      throw new PostgresException(
          PostgresException.NOT_SUPPORTED,
          "Cannot roll back to savepoint %s: the transaction has written both before and after it. Roll back the whole transaction."
              .formatted(name));
    }
    savepoints.subList(index + 1, savepoints.size()).clear();
  }

  private int findSavepoint(String name) {
    int index = Lists.transform(savepoints, Savepoint::name).lastIndexOf(name);
    if (index < 0) {
      throw new PostgresException("3B001", "The savepoint %s does not exist.".formatted(name));
    }
    return index;
  }

  /** Ends the transaction, also if the commit fails. */
  void commitWrites() {
    try {
      findTransaction().ifPresent(WriteTransaction::commitWrites);
    } finally {
      close();
    }
  }

  private void discardWrites() {
    try (WriteTransaction _ = transaction) {
      transaction = null;
      writeCount = 0;
    }
  }

  /** Rolls back, and is then ready for the next transaction. */
  @Override
  public void close() {
    savepoints.clear();
    discardWrites();
  }
}
