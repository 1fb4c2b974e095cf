package dev.tarn.http;

import dev.tarn.database.AppliedChanges;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * One method and path, such as {@code GET /v1/{prefix}/namespaces}.
 *
 * @param name the operation, as metrics and the audit trail call it
 */
public record Route(
    String method,
    String path,
    String name,
    Access access,
    Effect effect,
    BodyMode bodyMode,
    Function<HttpException, Response> errorRenderer,
    Function<Request, Response> handler) {
  /** How the handler gets the request's body. */
  public enum BodyMode {
    /** Whole, and up to {@link WebServer#MAX_BODY_BYTES}. */
    BUFFERED,
    /** From {@link Request#openBody}, while it arrives. The handler limits its size. */
    STREAMED
  }

  public enum Access {
    SIGNED_IN,
    /** For signing in, and for what holds no data. */
    OPEN
  }

  /** Decides what an outage is answered with: 503 for a read, 429 for a change. */
  public enum Effect {
    /**
     * A read that caches usually answer. It is first tried without a worker; see {@code
     * BlockingGuard}.
     */
    READS_CACHES,
    READS,
    CHANGES
  }

  /** A route for signed-in callers, from a text such as {@code POST /api/v1/roles}. */
  public static Route of(String endpoint, String name, Function<Request, Response> handler) {
    String[] parts = endpoint.split(" ");
    Effect effect =
        parts[0].equals("GET") || parts[0].equals("HEAD") ? Effect.READS : Effect.CHANGES;
    return new Route(
        parts[0],
        parts[1],
        name,
        Access.SIGNED_IN,
        effect,
        BodyMode.BUFFERED,
        HttpErrorMapper::createResponse,
        handler);
  }

  /** A route that answers 204 when its action returns. */
  public static Route createNoContent(String endpoint, String name, Consumer<Request> action) {
    return of(
        endpoint,
        name,
        request -> {
          action.accept(request);
          return Response.createNoContent();
        });
  }

  /** Runs the handler. A caller's applied change is never answered with a definite failure. */
  Response handleRequest(Request request) {
    return effect == Effect.CHANGES && access == Access.SIGNED_IN
        ? AppliedChanges.runGuarded(() -> handler.apply(request))
        : handler.apply(request);
  }

  public Route allowAnonymous() {
    return new Route(method, path, name, Access.OPEN, effect, bodyMode, errorRenderer, handler);
  }

  /** For a POST that changes nothing. */
  public Route markReadOnly() {
    return new Route(method, path, name, access, Effect.READS, bodyMode, errorRenderer, handler);
  }

  /** For a short read whose every wait announces itself, and which is safe to start twice. */
  public Route markCached() {
    return new Route(
        method, path, name, access, Effect.READS_CACHES, bodyMode, errorRenderer, handler);
  }

  /**
   * For an upload. The handler starts once the caller is authenticated, before the body has
   * arrived.
   */
  public Route markStreaming() {
    return new Route(method, path, name, access, effect, BodyMode.STREAMED, errorRenderer, handler);
  }

  /**
   * For a protocol whose errors have another form than Iceberg's. {@code renderer} must not throw.
   */
  public Route withErrorRenderer(Function<HttpException, Response> renderer) {
    return new Route(method, path, name, access, effect, bodyMode, renderer, handler);
  }

  @Override
  public String toString() {
    return method + " " + path;
  }
}
