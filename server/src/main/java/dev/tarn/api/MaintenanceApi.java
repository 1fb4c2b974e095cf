package dev.tarn.api;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static java.util.Objects.requireNonNullElse;

import com.google.common.primitives.Longs;
import dev.tarn.StableNames;
import dev.tarn.error.TarnException;
import dev.tarn.http.Json;
import dev.tarn.http.Request;
import dev.tarn.http.Response;
import dev.tarn.http.Route;
import dev.tarn.maintenance.MaintenanceService;
import dev.tarn.maintenance.PolicyService;
import dev.tarn.maintenance.TableHealthService;
import dev.tarn.maintenance.context.Step;
import dev.tarn.maintenance.erasure.ErasureCondition;
import dev.tarn.maintenance.erasure.ErasureService;
import dev.tarn.maintenance.jobs.Job;
import dev.tarn.maintenance.jobs.JobQueue;
import dev.tarn.model.QualifiedName;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Health, maintenance, erasure, policies and jobs. A dry run has a route of its own, so that no
 * misspelt flag can turn it into the real thing.
 */
public final class MaintenanceApi {
  private static final String TABLE = " /api/v1/tables/{table}/";

  @StableNames("request.maintenance.run")
  record RunRequest(
      @Nullable List<Step> steps,
      @Nullable Map<String, String> settings,
      @Nullable String reference,
      boolean assumeExternalDeleted) {}

  @StableNames("request.maintenance.conditional-erasure")
  record ConditionalRequest(
      @Nullable String object,
      @Nullable String where,
      @Nullable Map<String, String> settings,
      @Nullable String reference,
      boolean assumeExternalDeleted) {}

  @StableNames("request.maintenance.purge-request")
  record PurgeRequest(@Nullable String table, @Nullable Long id) {}

  @StableNames("request.maintenance.policy-change")
  record PolicyChange(@Nullable Map<String, String> set, @Nullable List<String> unset) {}

  private final TableHealthService healthService;
  private final MaintenanceService maintenanceService;
  private final ErasureService erasureService;
  private final PolicyService policyService;
  private final JobQueue jobQueue;

  public MaintenanceApi(
      TableHealthService healthService,
      MaintenanceService maintenanceService,
      ErasureService erasureService,
      PolicyService policyService,
      JobQueue jobQueue) {
    this.healthService = healthService;
    this.maintenanceService = maintenanceService;
    this.erasureService = erasureService;
    this.policyService = policyService;
    this.jobQueue = jobQueue;
  }

  public List<Route> listRoutes() {
    return List.of(
        Route.of("GET" + TABLE + "health", "table-health", this::handleGetHealth),
        Route.of("GET /api/v1/table-health", "rank-tables", this::handleRank),
        Route.of("POST" + TABLE + "maintain/preview", "preview-maintenance", this::handlePreview)
            .markReadOnly(),
        Route.of("POST" + TABLE + "maintain", "start-maintenance", this::handleMaintain),
        Route.of("POST" + TABLE + "erase/preview", "preview-erasure", this::previewErasure)
            .markReadOnly(),
        Route.of("POST" + TABLE + "erase", "start-erasure", this::handleErase),
        Route.of("POST /api/v1/dropped-tables/purge", "purge-dropped-table", this::handlePurge),
        Route.of("GET /api/v1/erasures", "list-erasures", this::handleListReceipts),
        Route.of(
                "POST /api/v1/erasures/preview",
                "preview-erasure-where",
                this::handlePreviewConditional)
            .markReadOnly(),
        Route.of("POST /api/v1/erasures", "start-erasure-where", this::handleEraseConditional),
        Route.of("GET /api/v1/policies/{object}", "show-policy", this::handleGetPolicy),
        Route.of("POST /api/v1/policies/{object}", "set-policy", this::handleUpdatePolicy),
        Route.of("GET /api/v1/jobs", "list-jobs", this::handleListJobs),
        Route.of("GET /api/v1/jobs/{job}", "show-job", this::handleGetJob));
  }

  private static QualifiedName parseTableName(Request request) {
    return QualifiedName.parse(request.getPathParameter("table"));
  }

  private static @Nullable QualifiedName parseOptionalName(Request request, String parameter) {
    String text = request.getQueryParameter(parameter);
    return text == null ? null : QualifiedName.parse(text);
  }

  private static RunRequest parseRunRequest(Request request) {
    checkFields(request, List.of("steps", "settings", "reference", "assume-external-deleted"));
    return request.parseBody(RunRequest.class);
  }

  /** Strict, as a field that is passed over here could delete more than was meant. */
  private static void checkFields(Request request, List<String> known) {
    for (Object field : request.parseBody(Map.class).keySet()) {
      if (!known.contains(String.valueOf(field))) {
        throw new TarnException(
            INVALID_INPUT,
            "The request has the unknown field \"%s\". For a dry run, add /preview to the path.",
            field);
      }
    }
  }

  private static <T> List<T> requireItems(@Nullable List<T> given, String field) {
    List<T> items = requireNonNullElse(given, List.of());
    items.forEach(item -> Json.requireField(item, field));
    return items;
  }

  private Response handleGetHealth(Request request) {
    return Response.createJson(
        healthService.getHealth(request.getCaller(), parseTableName(request)));
  }

  private Response handleRank(Request request) {
    QualifiedName container = Json.requireField(parseOptionalName(request, "in"), "in");
    return Response.createJson(
        healthService.rankTables(
            request.getCaller(), container, request.getNumberParameter("limit", 20)));
  }

  private Response handlePreview(Request request) {
    RunRequest runRequest = parseRunRequest(request);
    return Response.createJson(
        Map.of(
            "steps",
            maintenanceService.previewSteps(
                request.getCaller(),
                parseTableName(request),
                requireItems(runRequest.steps(), "steps"),
                Json.requireStringMap(runRequest.settings()))));
  }

  private Response handleMaintain(Request request) {
    RunRequest runRequest = parseRunRequest(request);
    Job job =
        maintenanceService.start(
            request.getCaller(),
            parseTableName(request),
            requireItems(runRequest.steps(), "steps"),
            Json.requireStringMap(runRequest.settings()));
    return Response.createJson(toJson(job)).withStatus(202);
  }

  private Response previewErasure(Request request) {
    return Response.createJson(
        maintenanceService.previewErasure(
            request.getCaller(),
            parseTableName(request),
            Json.requireStringMap(parseRunRequest(request).settings())));
  }

  private Response handleErase(Request request) {
    RunRequest runRequest = parseRunRequest(request);
    String reference = requireNonNullElse(runRequest.reference(), "");
    Job job =
        maintenanceService.startErasure(
            request.getCaller(),
            parseTableName(request),
            reference,
            Json.requireStringMap(runRequest.settings()),
            runRequest.assumeExternalDeleted()
                ? ErasureService.UncheckedFiles.ASSUME_DELETED
                : ErasureService.UncheckedFiles.REPORT);
    return Response.createJson(toJson(job)).withStatus(202);
  }

  private static ConditionalRequest parseConditionalRequest(Request request) {
    try {
      checkFields(
          request, List.of("object", "where", "settings", "reference", "assume-external-deleted"));
      return request.parseBody(ConditionalRequest.class);
    } catch (TarnException _) {
      // The parser's message would quote the body.
      throw new TarnException(
          INVALID_INPUT,
          "The request must be a JSON object with object and where, and optionally reference, settings and assume-external-deleted. For a dry run, add /preview to the path.");
    }
  }

  private Response handlePreviewConditional(Request request) {
    ConditionalRequest body = parseConditionalRequest(request);
    return Response.createJson(
        maintenanceService.previewConditionalErasure(
            request.getCaller(),
            QualifiedName.parse(Json.requireField(body.object(), "object")),
            new ErasureCondition(Json.requireField(body.where(), "where")),
            Json.requireStringMap(body.settings())));
  }

  private Response handleEraseConditional(Request request) {
    ConditionalRequest body = parseConditionalRequest(request);
    Job job =
        maintenanceService.startConditionalErasure(
            request.getCaller(),
            QualifiedName.parse(Json.requireField(body.object(), "object")),
            new ErasureCondition(Json.requireField(body.where(), "where")),
            requireNonNullElse(body.reference(), ""),
            Json.requireStringMap(body.settings()),
            body.assumeExternalDeleted()
                ? ErasureService.UncheckedFiles.ASSUME_DELETED
                : ErasureService.UncheckedFiles.REPORT);
    return Response.createJson(toJson(job)).withStatus(202);
  }

  private Response handlePurge(Request request) {
    PurgeRequest body = request.parseBody(PurgeRequest.class);
    QualifiedName name = QualifiedName.parse(Json.requireField(body.table(), "table"));
    return Response.createJson(
            toJson(maintenanceService.startPurge(request.getCaller(), name, body.id())))
        .withStatus(202);
  }

  private Response handleListReceipts(Request request) {
    long before = requireNonNullElse(request.getNumberParameter("before"), Long.MAX_VALUE);
    int limit = Math.min(request.getNumberParameter("limit", 100), 1000);
    return Response.createJson(
        Map.of(
            "receipts",
            erasureService.listReceipts(
                request.getCaller(), parseOptionalName(request, "table"), before, limit)));
  }

  private Response handleGetPolicy(Request request) {
    return Response.createJson(
        Map.of(
            "settings",
            policyService.describePolicy(
                request.getCaller(), QualifiedName.parse(request.getPathParameter("object")))));
  }

  private Response handleUpdatePolicy(Request request) {
    PolicyChange body = request.parseBody(PolicyChange.class);
    QualifiedName object = QualifiedName.parse(request.getPathParameter("object"));
    return Response.createJson(
        Map.of(
            "settings",
            policyService.updatePolicy(
                request.getCaller(),
                object,
                Json.requireStringMap(body.set()),
                requireItems(body.unset(), "unset"))));
  }

  private Response handleListJobs(Request request) {
    List<Job> found =
        jobQueue.listJobs(
            request.getCaller(),
            parseOptionalName(request, "object"),
            request.getNumberParameter("limit", 100));
    return Response.createJson(Map.of("jobs", found.stream().map(MaintenanceApi::toJson).toList()));
  }

  private Response handleGetJob(Request request) {
    Long id = Longs.tryParse(request.getPathParameter("job").strip());
    if (id == null) {
      throw new TarnException(
          INVALID_INPUT, "A job's id is a number. To list them, run: tarn jobs");
    }
    Job job = jobQueue.getJob(request.getCaller(), id);
    Map<String, @Nullable Object> json = toJson(job);
    json.put("results", jobQueue.getResults(job));
    return Response.createJson(json);
  }

  private static Map<String, @Nullable Object> toJson(Job job) {
    return Json.createObject(
        "id", Long.toString(job.id()),
        "kind", job.kind(),
        "object", job.object(),
        "state", job.state(),
        "attempts", job.attempts(),
        "created-at", job.createdAt(),
        "due-at", job.state() == Job.State.WAITING ? job.dueAt() : null,
        "report", job.report());
  }
}
