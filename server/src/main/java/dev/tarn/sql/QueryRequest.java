package dev.tarn.sql;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;

import dev.tarn.error.TarnException;
import dev.tarn.model.CatalogObject;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** One statement to describe or run. */
public final class QueryRequest {
  final String id;
  final Session session;
  final String sql;
  final List<Parameter> parameters;
  final CompletableFuture<String> cancellation = new CompletableFuture<>();
  @Nullable WriteTransaction transaction;
  boolean isTextAudited = true;
  boolean isReadOnly;
  volatile List<CatalogObject> relations = List.of();

  public QueryRequest(Session session, String sql, List<Parameter> parameters) {
    this(null, session, sql, parameters);
  }

  /** A client that chooses {@code id} can cancel the query before it has a reply. */
  public QueryRequest(
      @Nullable String id, Session session, String sql, List<Parameter> parameters) {
    if (id != null && !id.matches("[\\w-]{1,64}")) {
      throw new TarnException(
          INVALID_INPUT, "id must have 1 to 64 letters, digits, hyphens or underscores.");
    }
    this.id = id != null ? id : HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
    this.session = session;
    this.sql = sql;
    this.parameters = parameters;
  }

  /** Any thread may call it at any time. */
  public void cancelQuery() {
    cancellation.complete("The query was cancelled.");
  }

  /** Makes the statement part of {@code enclosing}. Returns this request. */
  public QueryRequest withTransaction(WriteTransaction enclosing) {
    transaction = enclosing;
    return this;
  }

  /**
   * Keeps the statement's text out of logs, audit records and query lists. Returns this request.
   */
  public QueryRequest withoutAuditText() {
    isTextAudited = false;
    return this;
  }

  /** Makes a statement that writes fail. Returns this request. */
  public QueryRequest withoutWrites() {
    isReadOnly = true;
    return this;
  }

  /** The tables and views that the statement had bound when it ended, even if it failed. */
  public List<CatalogObject> listRelations() {
    return relations;
  }
}
