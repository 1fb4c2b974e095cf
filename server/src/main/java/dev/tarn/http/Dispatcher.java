package dev.tarn.http;

import dev.tarn.cache.BlockingGuard;
import dev.tarn.database.ChangeLog;
import dev.tarn.request.RequestAuthenticator;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.MDC;

/**
 * Takes a request through the read barrier, sign-in and its route, and accounts for the outcome.
 */
public final class Dispatcher {
  private static final Logger LOG = LoggerFactory.getLogger(Dispatcher.class);
  private static final String REQUEST_ID = "request";
  private static final Duration[] BUCKETS =
      LongStream.of(1, 5, 10, 25, 100, 250, 1000, 5000)
          .mapToObj(Duration::ofMillis)
          .toArray(Duration[]::new);

  private record Outcome(String operation, int status) {}

  private final RequestAuthenticator requestAuthenticator;
  private final MeterRegistry metrics;
  private final Map<Outcome, Timer> timers = new ConcurrentHashMap<>();
  private volatile long lastOutageLog;

  public Dispatcher(RequestAuthenticator requestAuthenticator, MeterRegistry metrics) {
    this.requestAuthenticator = requestAuthenticator;
    this.metrics = metrics;
  }

  /** What a request has to wait for before it is dispatched. Open routes wait for themselves. */
  CompletableFuture<Void> createReadBarrier(Route route) {
    return route.access() == Route.Access.SIGNED_IN
        ? requestAuthenticator.createReadBarrier()
        : ChangeLog.CURRENT;
  }

  void dispatchRequest(Exchange exchange, Request request) {
    Route route = request.getRoute();
    MDC.put(REQUEST_ID, exchange.getId());
    try {
      if (route.access() == Route.Access.SIGNED_IN) {
        request.setCaller(
            requestAuthenticator.authenticateCaller(
                AuthorizationHeader.parseCredential(request), request.getOrigin()));
      }
      Response response = route.handleRequest(request);
      if (route.effect() != Route.Effect.CHANGES && !exchange.hasRoomFor(response)) {
        throw WebServer.createOverloadedError();
      }
      if (response.streamer() == null) {
        exchange.sendResponse(response);
      } else {
        exchange.streamResponse(response, response.streamer());
      }
      recordMetrics(exchange, route.name(), response.status());
    } catch (BlockingGuard.WouldBlockError | WorkerShares.Deferred e) {
      throw e;
    } catch (IOException | RuntimeException | Error e) {
      sendFailure(exchange, request, e);
    } finally {
      MDC.remove(REQUEST_ID);
    }
  }

  void sendFailure(Exchange exchange, Request request, Throwable cause) {
    HttpException error = HttpErrorMapper.toHttpException(cause, request.getRoute().effect());
    logFailure(exchange, request, error, cause);
    exchange.sendResponse(request.renderError(error));
    recordMetrics(exchange, request.getRoute().name(), error.getStatus());
  }

  private void logFailure(
      Exchange exchange, Request request, HttpException error, Throwable cause) {
    String operation = request.getRoute().name();
    String message = String.valueOf(error.getMessage());
    requestAuthenticator.auditFailure(request.getOrigin(), operation, cause);
    if (error.getStatus() == 500 && !exchange.isDisconnected()) {
      LOG.error("{} failed", operation, cause);
    } else if (error.getStatus() == 429 || error.getStatus() == 503) {
      // An outage fails every request, so at most one is logged each second.
      long now = System.currentTimeMillis();
      if (now - lastOutageLog > 1000) {
        lastOutageLog = now;
        LOG.warn("{} was refused: {}", operation, message);
      }
    }
  }

  void rejectRequest(Exchange exchange, Route route, HttpException error) {
    exchange.sendResponse(route.errorRenderer().apply(error));
    recordMetrics(exchange, route.name(), error.getStatus());
  }

  void rejectUnrouted(Exchange exchange, HttpException error) {
    exchange.sendResponse(HttpErrorMapper.createResponse(error));
    recordMetrics(exchange, "unknown", error.getStatus());
  }

  private void recordMetrics(Exchange exchange, String operation, int status) {
    LOG.debug("{} {}", operation, status);
    timers
        .computeIfAbsent(new Outcome(operation, status), this::createTimer)
        .record(exchange.getElapsedNanos(), TimeUnit.NANOSECONDS);
  }

  private Timer createTimer(Outcome outcome) {
    return Timer.builder("tarn.requests")
        .tags("operation", outcome.operation(), "status", Integer.toString(outcome.status()))
        .serviceLevelObjectives(BUCKETS)
        .register(metrics);
  }
}
