package dev.tarn.bigquery;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static dev.tarn.error.ErrorCode.UNSUPPORTED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Ascii;
import com.google.common.hash.Hashing;
import dev.tarn.database.AppliedChanges;
import dev.tarn.error.TarnException;
import dev.tarn.http.Json;
import dev.tarn.http.Request;
import dev.tarn.http.Response;
import dev.tarn.http.Route;
import dev.tarn.sql.QueryService;
import dev.tarn.sql.stored.DuplicateJobException;
import dev.tarn.sql.stored.JobFilter;
import dev.tarn.sql.stored.StoredJob;
import dev.tarn.sql.stored.StoredJobService;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.exceptions.ServiceUnavailableException;

/** The methods of {@code jobs}, except for uploads. */
public final class JobRoutes {
  private static final Duration DEFAULT_WAIT = Duration.ofSeconds(10);
  private static final Duration MAX_WAIT = Duration.ofSeconds(20);

  /** A short job is done in the reply to its insertion, which saves bq a second of polling. */
  private static final Duration INSERT_WAIT = Duration.ofMillis(500);

  /** The fields of {@code jobs.query} that concern the request, and not the job. */
  private static final Set<String> REQUEST_FIELDS =
      Set.of(
          "kind",
          "requestId",
          "timeoutMs",
          "maxResults",
          "formatOptions",
          "location",
          "jobCreationMode",
          "queryResultsFormat");

  private final StoredJobService jobService;
  private final QueryService queryService;
  private final DatasetNames names;
  private final JobEncoder encoder;

  public JobRoutes(
      StoredJobService jobService,
      QueryService queryService,
      DatasetNames names,
      JobEncoder encoder) {
    this.jobService = jobService;
    this.queryService = queryService;
    this.names = names;
    this.encoder = encoder;
  }

  public List<Route> listRoutes() {
    return List.of(
        Discovery.createRoute("POST /{projectId}/queries", "jobs-query", this::handleQuery),
        Discovery.createRoute(
            "GET /{projectId}/queries/{jobId}", "jobs-get-query-results", this::handleGetResults),
        Discovery.createRoute("POST /{projectId}/jobs", "jobs-insert", this::handleInsert),
        Discovery.createRoute("GET /{projectId}/jobs", "jobs-list", this::handleList),
        Discovery.createRoute(
            "GET /{projectId}/jobs/{jobId}",
            "jobs-get",
            request -> Response.createJson(encoder.encodeJob(request, getJob(request)))),
        // It changes no table, and is safe to repeat.
        Discovery.createRoute(
                "POST /{projectId}/jobs/{jobId}/cancel", "jobs-cancel", this::handleCancel)
            .markReadOnly());
  }

  private StoredJob getJob(Request request) {
    return jobService.getJob(request.getCaller(), request.getPathParameter("jobId"));
  }

  static String parseJobName(JsonFields job) {
    return job.getObject("jobReference")
        .findText("jobId")
        .orElseGet(() -> "job_" + UUID.randomUUID());
  }

  private static Duration limitWait(Optional<Long> timeoutMillis) {
    return timeoutMillis
        .map(millis -> Duration.ofMillis(Math.clamp(millis, 0, MAX_WAIT.toMillis())))
        .orElse(DEFAULT_WAIT);
  }

  private Response handleQuery(Request request) {
    JsonFields body = JsonFields.parseBody(request);
    if (body.findText("queryResultsFormat")
        .filter(format -> !format.matches("STRUCT_ENCODING|.*UNSPECIFIED"))
        .isPresent()) {
      throw new TarnException(
          UNSUPPORTED,
          "Tarn does not support the value %s of the option queryResultsFormat. Use STRUCT_ENCODING.",
          body.requireText("queryResultsFormat"));
    }
    ObjectNode configuration = JsonFields.createObject();
    ObjectNode query = configuration.putObject("query");
    body.json().properties().stream()
        .filter(field -> !REQUEST_FIELDS.contains(field.getKey()))
        .forEach(field -> {
          boolean isOfJob =
              !field.getKey().matches("query|load")
                  && QueryDefinition.JOB_OPTIONS.contains(field.getKey());
          (isOfJob ? configuration : query).set(field.getKey(), field.getValue());
        });
    QueryDefinition definition = parseDefinition(request, new JsonFields(configuration));
    PageRequest page =
        new PageRequest(
            0,
            List.of(),
            body.findCount("maxResults").orElse((long) RowPage.MAX_ROWS),
            TimestampFormat.parseOptions(body.getObject("formatOptions")));
    Duration wait = limitWait(body.findCount("timeoutMs"));
    if (body.isTrue("dryRun")) {
      return Response.createJson(
          describeQuery(definition).put("kind", "bigquery#queryResponse").put("jobComplete", true));
    }
    // As in BigQuery, a request repeats another only if both the id and the query are the same.
    String requestId =
        body.findText("requestId")
            .filter(id -> !id.isEmpty())
            .orElseGet(() -> UUID.randomUUID().toString());
    String identity =
        String.join(
            "\0",
            requestId,
            request.getPathParameter("projectId"),
            definition.sql(),
            definition.parameters().toString(),
            query.path("defaultDataset").path("datasetId").asText());
    String name = "job_" + Hashing.sha256().hashString(identity, UTF_8).toString().substring(0, 32);
    StoredJob job;
    try {
      job = submitQuery(name, configuration, definition);
    } catch (DuplicateJobException _) {
      job = jobService.getJob(request.getCaller(), name);
    }
    return encoder.createResultResponse(
        request, awaitSubmitted(job, wait), "bigquery#queryResponse", page);
  }

  private QueryDefinition parseDefinition(Request request, JsonFields configuration) {
    return QueryDefinition.parseConfiguration(
        request.getCaller(), request.getPathParameter("projectId"), configuration, names);
  }

  private StoredJob submitQuery(String name, JsonNode configuration, QueryDefinition definition) {
    StoredJob job =
        jobService.submitQuery(
            name,
            Json.write(configuration),
            definition.session(),
            definition.sql(),
            definition.parameters());
    if (job.kind() != StoredJob.Kind.READ) {
      // From here on, no error may invite a client without an id to send the statement again.
      AppliedChanges.markApplied();
    }
    return job;
  }

  /** In an outage the job counts as running, so that the client learns its id and polls. */
  private StoredJob awaitSubmitted(StoredJob job, Duration wait) {
    try {
      return jobService.awaitJob(job, wait);
    } catch (ServiceUnavailableException _) {
      return job;
    }
  }

  private ObjectNode describeQuery(QueryDefinition definition) {
    return JsonFields.createObject()
        .set(
            "schema",
            SchemaEncoder.encodeResult(queryService.describeColumns(definition.createRequest())));
  }

  private Response handleInsert(Request request) {
    JsonFields body = JsonFields.parseBody(request);
    JsonFields configuration = body.getObject("configuration");
    configuration.refuseOthers(QueryDefinition.JOB_OPTIONS);
    if (configuration.has("load")) {
      throw new TarnException(
          UNSUPPORTED,
          "Tarn does not support loading from sourceUris. Load a local file, which the client uploads.");
    }
    QueryDefinition definition = parseDefinition(request, configuration);
    if (configuration.isTrue("dryRun")) {
      ObjectNode job =
          JsonFields.createObject()
              .put("kind", "bigquery#job")
              .set("configuration", configuration.json());
      job.set(
          "jobReference",
          JobEncoder.createReference(request.getPathParameter("projectId"), parseJobName(body)));
      job.putObject("status").put("state", "DONE");
      job.putObject("statistics").set("query", describeQuery(definition));
      return Response.createJson(job);
    }
    StoredJob job = submitQuery(parseJobName(body), configuration.json(), definition);
    return Response.createJson(encoder.encodeJob(request, awaitSubmitted(job, INSERT_WAIT)));
  }

  private Response handleGetResults(Request request) {
    PageRequest page = PageRequest.parseQuery(request);
    StoredJob job =
        jobService.awaitJob(
            getJob(request),
            limitWait(Optional.ofNullable(request.getNumberParameter("timeoutMs"))));
    return encoder.createResultResponse(request, job, "bigquery#getQueryResultsResponse", page);
  }

  private Response handleCancel(Request request) {
    StoredJob job = jobService.cancelJob(request.getCaller(), request.getPathParameter("jobId"));
    return Response.createJson(
        JsonFields.createObject()
            .put("kind", "bigquery#jobCancelResponse")
            .set("job", encoder.encodeJob(request, jobService.awaitJob(job, INSERT_WAIT))));
  }

  private Response handleList(Request request) {
    if (request.getBooleanParameter("allUsers")) {
      throw new TarnException(
          UNSUPPORTED,
          "Tarn does not support the option allUsers: a job is visible only to its owner. An administrator can run tarn queries.");
    }
    int size = PageRequest.parseListSize(request);
    String token = request.getQueryParameter("pageToken", "");
    JobFilter filter =
        new JobFilter(
            parseStates(request),
            requireNonNullElse(request.getNumberParameter("minCreationTime"), 0L),
            requireNonNullElse(request.getNumberParameter("maxCreationTime"), Long.MAX_VALUE),
            token.isEmpty() ? Long.MAX_VALUE : PageRequest.parseToken(token).getFirst(),
            size + 1);
    // No job has a parent.
    List<StoredJob> jobs =
        request.getQueryParameter("parentJobId", "").isEmpty()
            ? jobService.listJobs(request.getCaller(), filter)
            : List.of();
    ObjectNode json = JsonFields.createObject().put("kind", "bigquery#jobList");
    ArrayNode listed = json.putArray("jobs");
    for (long byteCount = 0;
        listed.size() < Math.min(size, jobs.size()) && byteCount < RowPage.MAX_BYTES; ) {
      ObjectNode job = encoder.encodeJob(request, jobs.get(listed.size()));
      byteCount += Json.write(job).length;
      listed.add(job);
    }
    if (listed.size() < jobs.size()) {
      json.put("nextPageToken", Long.toString(jobs.get(listed.size() - 1).id()));
    }
    return Response.createJson(json);
  }

  private static Set<StoredJob.State> parseStates(Request request) {
    List<String> names =
        request.getQueryPairs().stream()
            .filter(pair -> pair.getKey().equals("stateFilter"))
            .map(pair -> Ascii.toLowerCase(pair.getValue()))
            .toList();
    return (names.isEmpty() ? List.of("running", "done") : names)
        .stream()
            .flatMap(name ->
                switch (name) {
                  case "pending" -> Stream.<StoredJob.State>empty();
                  case "running" -> Stream.of(StoredJob.State.RUNNING, StoredJob.State.CANCELLING);
                  case "done" -> Stream.of(StoredJob.State.DONE);
                  default ->
                      throw new TarnException(
                          INVALID_INPUT,
                          "The stateFilter must be pending, running or done, not \"%s\".",
                          name);
                })
            .collect(Collectors.toSet());
  }
}
