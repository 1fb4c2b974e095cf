package dev.tarn.sql;

import dev.tarn.database.RequestContext;
import dev.tarn.engine.QueryCancelledException;
import dev.tarn.engine.QuerySlots;
import dev.tarn.engine.Sandbox;
import dev.tarn.engine.WorkerPool;
import dev.tarn.model.CatalogObject;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One query from its arrival to its end: its worker, the tables that it reads, and its progress.
 */
final class RunningQuery implements AutoCloseable {
  final QueryRequest request;
  final Instant startedAt = Instant.now();
  volatile List<CatalogObject> tables = List.of();

  /**
   * Without literals, and only once it has passed the checks: until then a value can stand where a
   * name should.
   */
  volatile @Nullable String redactedText;

  volatile QuerySummary.State state = QuerySummary.State.WAITING;
  final AtomicLong rowCount = new AtomicLong();
  volatile @Nullable ResultStream stream;
  volatile @Nullable RuntimeException denial;

  private final RunningQueries registry;
  private final WorkerPool workerPool;
  private final QuerySlots slots;
  private QuerySlots.@Nullable Slot slot;
  private @Nullable Sandbox sandbox;

  RunningQuery(
      QueryRequest request, RunningQueries registry, WorkerPool workerPool, QuerySlots slots) {
    this.request = request;
    this.registry = registry;
    this.workerPool = workerPool;
    this.slots = slots;
  }

  /** The first call waits for a slot. */
  @SuppressWarnings("FutureReturnValueIgnored") // Cancelling a sandbox cannot fail.
  Sandbox acquireSandbox() {
    if (sandbox == null) {
      long principalId = request.session.caller().id();
      try {
        slot = slots.acquireSlot(principalId, request.cancellation);
      } finally {
        checkCancellation();
      }
      state = QuerySummary.State.RUNNING;
      sandbox = workerPool.openSandbox(workerPool.getLimits().time(), principalId);
      request.cancellation.thenAccept(sandbox::cancelQuery);
    }
    return sandbox;
  }

  void checkCancellation() {
    if (request.cancellation.isDone()) {
      throw new QueryCancelledException(request.cancellation.join());
    }
  }

  /** Throws if the query was cancelled, or its worker was stopped. */
  void checkRunning() {
    checkCancellation();
    if (sandbox != null) {
      sandbox.checkRunning();
    }
  }

  /** Runs {@code step}, then checks access. A denial replaces its error, which can quote rows. */
  <T> T runChecked(Supplier<T> step) {
    try {
      return step.get();
    } finally {
      registry.checkAccess(this);
    }
  }

  void releaseWorker() {
    try (QuerySlots.Slot _ = slot;
        Sandbox _ = sandbox) {
      slot = null;
      sandbox = null;
    }
  }

  QuerySummary summarize() {
    RequestContext origin = request.session.caller().origin();
    return new QuerySummary(
        request.id,
        origin.principal(),
        origin.client(),
        state,
        startedAt,
        Duration.between(startedAt, Instant.now()).toMillis(),
        rowCount.get(),
        redactedText);
  }

  @Override
  public void close() {
    request.relations = tables;
    if (state != QuerySummary.State.DONE) {
      state =
          request.cancellation.isDone() && denial == null
              ? QuerySummary.State.CANCELLED
              : QuerySummary.State.FAILED;
    }
    registry.unregister(this);
    releaseWorker();
  }
}
