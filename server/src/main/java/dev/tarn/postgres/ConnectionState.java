package dev.tarn.postgres;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.collect.Maps;
import dev.tarn.sql.QueryService;
import dev.tarn.sql.Session;
import dev.tarn.sql.SessionSettings;
import dev.tarn.sql.WriteTransaction;
import dev.tarn.sql.parser.SqlTokens;
import dev.tarn.sql.system.PostgresType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A connection's session, transaction, prepared statements and portals. */
final class ConnectionState implements AutoCloseable {
  private static final int MAX_STATEMENTS = 1000;
  private static final int MAX_PORTALS = 32;
  private static final int MAX_STATEMENT_BYTES = 16 << 20;

  /**
   * A prepared statement. {@code described} holds the columns that the client was last told of, if
   * any.
   */
  record Prepared(
      String sql,
      ClientCommand command,
      List<PostgresType.Usage> types,
      AtomicReference<List<ValueEncoder>> described) {}

  /** Whether a statement is known to be the last of its implicit transaction. */
  enum Continuation {
    NONE,
    POSSIBLE
  }

  private final QueryService queryService;
  private final Session initial;
  private final Map<String, Prepared> statements = new HashMap<>();
  private final Map<String, Portal> portals = new HashMap<>();
  private final ClientTransaction writes;
  private Session session;

  /** The session after a rollback and after a commit. Null outside a transaction block. */
  private @Nullable Session beforeTransaction;

  private @Nullable Session afterCommit;
  private boolean hasFailed;

  ConnectionState(QueryService queryService, Session initial) {
    this.queryService = queryService;
    this.initial = initial;
    this.writes = new ClientTransaction(queryService);
    this.session = initial;
  }

  Session getSession() {
    return session;
  }

  char getStatus() {
    return beforeTransaction == null ? 'I' : hasFailed ? 'E' : 'T';
  }

  /** Ends the open portals, because one that has failed must not look complete. */
  void markFailed() {
    hasFailed = beforeTransaction != null;
    closePortals(_ -> true);
    if (!hasFailed) {
      writes.close();
    }
  }

  Optional<WriteTransaction> findTransaction() {
    return writes.findTransaction();
  }

  /**
   * The transaction of a write that is about to run. A write that is a transaction by itself needs
   * none, and is then retried after a conflict.
   *
   * @param next whether other statements can follow before the next Sync, or in the same query
   */
  Optional<WriteTransaction> beginWrite(Continuation next) {
    if (session.settings().getOrDefault("transaction_read_only", "").equals("on")) {
      throw new PostgresException("25006", "Cannot write in a read-only transaction.");
    }
    return next == Continuation.NONE
            && beforeTransaction == null
            && writes.findTransaction().isEmpty()
        ? Optional.empty()
        : Optional.of(writes.addWrite());
  }

  /** Outside a transaction block, writes commit with each Sync or simple query. */
  void commitImplicitTransaction() {
    if (beforeTransaction == null) {
      writes.commitWrites();
    }
  }

  void checkUsable() {
    if (hasFailed) {
      throw new PostgresException(
          "25P02", "The transaction has failed, and statements are ignored until ROLLBACK.");
    }
  }

  /** Outside a transaction block, portals end with each Sync or simple query. */
  void endImplicitTransaction() {
    if (beforeTransaction == null) {
      closePortals(portal -> !portal.isHeld);
    }
  }

  void addStatement(String name, Prepared statement) {
    if (!name.isEmpty() && statements.containsKey(name)) {
      throw new PostgresException(
          "42P05", "The prepared statement %s already exists.".formatted(name));
    }
    statements.put(name, statement);
    if (!name.isEmpty()
        && (statements.size() > MAX_STATEMENTS
            || statements.entrySet().stream()
                    .mapToLong(entry ->
                        entry.getKey().length()
                            + entry.getValue().sql.length()
                            + 8L * entry.getValue().types.size())
                    .sum()
                > MAX_STATEMENT_BYTES)) {
      statements.remove(name);
      throw new PostgresException(
          PostgresException.LIMIT_EXCEEDED,
          "A connection can keep %d prepared statements, of %d MiB together."
              .formatted(MAX_STATEMENTS, MAX_STATEMENT_BYTES >> 20));
    }
  }

  Prepared getStatement(String name) {
    return Optional.ofNullable(statements.get(name))
        .orElseThrow(() ->
            new PostgresException(
                "26000", "The prepared statement %s does not exist.".formatted(name)));
  }

  void closeStatement(String name) {
    statements.remove(name);
  }

  void addPortal(String name, Portal portal) {
    if (!name.isEmpty() && portals.containsKey(name)) {
      throw new PostgresException("42P03", "The cursor %s already exists.".formatted(name));
    }
    closePortal(name);
    if (portals.size() >= MAX_PORTALS) {
      throw new PostgresException(
          PostgresException.LIMIT_EXCEEDED,
          "A connection can keep %d cursors open.".formatted(MAX_PORTALS));
    }
    portals.put(name, portal);
  }

  Portal getPortal(String name) {
    return Optional.ofNullable(portals.get(name))
        .orElseThrow(
            () -> new PostgresException("34000", "The cursor %s does not exist.".formatted(name)));
  }

  void closePortal(String name) {
    Optional.ofNullable(portals.remove(name)).ifPresent(Portal::close);
  }

  private void closePortals(Predicate<Portal> isAffected) {
    List.copyOf(Maps.filterValues(portals, isAffected::test).keySet()).forEach(this::closePortal);
  }

  /** Runs a {@link ClientCommand.Utility}, and returns its command tag. */
  String runUtility(SqlTokens tokens) {
    String keyword = tokens.getKeyword(0);
    Set<String> words =
        IntStream.range(0, tokens.size()).mapToObj(tokens::getKeyword).collect(Collectors.toSet());
    String name = tokens.getIdentifier(tokens.size() - 1);
    if (keyword.equals("rollback") && words.contains("to")) {
      writes.rollBackToSavepoint(name);
      hasFailed = false;
      return "ROLLBACK";
    }
    if (keyword.matches("commit|end|rollback|abort")) {
      if (words.contains("prepared")
          || (words.contains("chain") && !words.contains("no"))
          || words.contains("to")) {
        throw new PostgresException(
            PostgresException.NOT_SUPPORTED,
            "Write COMMIT, ROLLBACK or ROLLBACK TO SAVEPOINT name. Chained and prepared transactions are not supported.");
      }
      return keyword.matches("commit|end") && !hasFailed
          ? commitTransaction()
          : rollBackTransaction();
    }
    checkUsable();
    boolean isAll = tokens.matches(tokens.size() - 1, "all");
    if (keyword.matches("begin|start")
        || tokens.matches(0, "set", "transaction")
        || tokens.matches(0, "set", "session", "characteristics")) {
      return beginTransaction(keyword, words);
    }
    switch (keyword) {
      case "unlisten" -> {}
      case "savepoint" -> writes.addSavepoint(name);
      case "release" -> writes.releaseSavepoint(name);
      case "deallocate" -> statements.keySet().removeIf(known -> isAll || known.equals(name));
      case "close" -> {
        List.copyOf(portals.keySet()).stream()
            .filter(known -> isAll || known.equals(name))
            .forEach(this::closePortal);
        return "CLOSE CURSOR";
      }
      case "discard" -> {
        if (isAll) {
          statements.clear();
          closePortals(_ -> true);
          session = initial;
        }
      }
      default -> {
        session = queryService.applyCommand(session, initial, tokens).orElseThrow();
        afterCommit =
            afterCommit == null || tokens.matches(1, "local")
                ? afterCommit
                : queryService.applyCommand(afterCommit, initial, tokens).orElseThrow();
      }
    }
    return Ascii.toUpperCase(keyword) + (isAll && keyword.startsWith("d") ? " ALL" : "");
  }

  private String beginTransaction(String keyword, Set<String> words) {
    if (words.contains("repeatable") || words.contains("serializable")) {
      throw new PostgresException(
          PostgresException.NOT_SUPPORTED,
          "Each statement reads the latest snapshots, so the isolation level is READ COMMITTED. To read one snapshot, use VERSION AS OF.");
    }
    if (!keyword.equals("set") && beforeTransaction == null) {
      beforeTransaction = session;
      afterCommit = session;
    }
    if (words.contains("only") || words.contains("write")) {
      String value = words.contains("only") ? "on" : "off";
      if (words.contains("characteristics")) {
        session = SessionSettings.setValue(session, "default_transaction_read_only", value);
        afterCommit =
            afterCommit == null
                ? null
                : SessionSettings.setValue(afterCommit, "default_transaction_read_only", value);
      } else if (beforeTransaction != null) {
        session = SessionSettings.setValue(session, "transaction_read_only", value);
      }
    }
    return keyword.equals("start") ? "START TRANSACTION" : Ascii.toUpperCase(keyword);
  }

  private String commitTransaction() {
    Session committed = requireNonNullElse(afterCommit, session);
    try {
      writes.commitWrites();
    } finally {
      rollBackTransaction();
    }
    session = committed;
    return "COMMIT";
  }

  private String rollBackTransaction() {
    writes.close();
    session = requireNonNullElse(beforeTransaction, session);
    hasFailed = false;
    beforeTransaction = null;
    afterCommit = null;
    endImplicitTransaction();
    return "ROLLBACK";
  }

  @Override
  public void close() {
    closePortals(_ -> true);
    writes.close();
  }
}
