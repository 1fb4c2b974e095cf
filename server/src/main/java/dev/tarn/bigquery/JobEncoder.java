package dev.tarn.bigquery;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Ascii;
import dev.tarn.http.Request;
import dev.tarn.http.Response;
import dev.tarn.sql.WriteResult;
import dev.tarn.sql.stored.JobFailure;
import dev.tarn.sql.stored.StoredJob;
import dev.tarn.sql.stored.StoredJobService;
import dev.tarn.sql.stored.StoredResult;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.jspecify.annotations.Nullable;

/** A stored job as BigQuery's job resource, and as a page of its result. */
public final class JobEncoder {
  /** The dataset in which each finished query has a table with its result, named as the job. */
  static final String RESULT_DATASET = "_tarn_results";

  /** Tarn has no regions. Clients pass this back, and it is ignored. */
  static final String LOCATION = "US";

  private final StoredJobService jobService;

  public JobEncoder(StoredJobService jobService) {
    this.jobService = jobService;
  }

  static ObjectNode createReference(String project, String name) {
    return JsonFields.createObject()
        .put("projectId", project)
        .put("jobId", name)
        .put("location", LOCATION);
  }

  ObjectNode encodeJob(Request request, StoredJob job) {
    String project = request.getPathParameter("projectId");
    String state = job.isDone() ? "DONE" : "RUNNING";
    ObjectNode json =
        JsonFields.createObject()
            .put("kind", "bigquery#job")
            .put("id", project + ":" + LOCATION + "." + job.name())
            .put("user_email", request.getCaller().getName())
            .put("state", state);
    json.set("jobReference", createReference(project, job.name()));
    json.set("configuration", encodeConfiguration(request, job));
    ObjectNode status = json.putObject("status").put("state", state);
    JobFailure failure = job.outcome().failure();
    if (failure != null) {
      ObjectNode error =
          ErrorReason.of(failure, job.kind())
              .createError(jobService.getFailureMessage(request.getCaller(), job, failure));
      status.<ObjectNode>set("errorResult", error).putArray("errors").add(error);
      json.set("errorResult", error);
    }
    ObjectNode statistics = putTimes(json.putObject("statistics"), job);
    WriteResult written = job.outcome().writeResult();
    if (job.kind() != StoredJob.Kind.LOAD) {
      ObjectNode query =
          putRowCounts(statistics.putObject("query").put("cacheHit", false), written);
      if (job.isDone() && failure == null) {
        query.put("statementType", written == null ? "SELECT" : getStatementType(written));
      }
    } else if (written != null) {
      statistics
          .putObject("load")
          .put("inputFiles", "1")
          .put("inputFileBytes", Long.toString(job.uploadedBytes()))
          .put("outputRows", Long.toString(written.insertedRows()))
          .put("badRecords", "0");
    }
    return json;
  }

  private ObjectNode encodeConfiguration(Request request, StoredJob job) {
    String type = job.kind() == StoredJob.Kind.LOAD ? "load" : "query";
    ObjectNode configuration =
        jobService
            .findDefinition(job)
            .map(bytes -> (ObjectNode) JsonFields.parseBytes(bytes).json())
            .orElseGet(() -> createDeletedConfiguration(job));
    // Given a destination, the Python client downloads it from Google's Storage Read API, and sends
    // the token there.
    boolean isPython =
        requireNonNullElse(request.getHeader("user-agent"), "").contains("gl-python/");
    if (job.kind() == StoredJob.Kind.READ && !isPython) {
      configuration
          .withObjectProperty(type)
          .putObject("destinationTable")
          .put("projectId", request.getPathParameter("projectId"))
          .put("datasetId", RESULT_DATASET)
          .put("tableId", job.name());
    }
    return configuration.put("jobType", Ascii.toUpperCase(type));
  }

  /** Clients fail on a job without these fields. */
  private static ObjectNode createDeletedConfiguration(StoredJob job) {
    ObjectNode configuration = JsonFields.createObject();
    if (job.kind() == StoredJob.Kind.LOAD) {
      configuration
          .putObject("load")
          .putObject("destinationTable")
          .put("projectId", "deleted")
          .put("datasetId", "deleted")
          .put("tableId", "deleted");
    } else {
      configuration.putObject("query").put("query", "-- The text of this query was deleted.");
    }
    return configuration;
  }

  private static String getStatementType(WriteResult written) {
    return switch (written.command()) {
      case "CREATE TABLE AS" -> "CREATE_TABLE_AS_SELECT";
      case "TRUNCATE" -> "TRUNCATE_TABLE";
      case String command -> command.replace(' ', '_');
    };
  }

  private static ObjectNode putTimes(ObjectNode json, StoredJob job) {
    json.put("creationTime", Long.toString(job.createdAt()))
        .put("startTime", Long.toString(job.createdAt()));
    return job.isDone() ? json.put("endTime", Long.toString(job.endedAt())) : json;
  }

  private static ObjectNode putRowCounts(ObjectNode json, @Nullable WriteResult written) {
    if (written != null && written.command().matches("INSERT|UPDATE|DELETE|MERGE|TRUNCATE.*")) {
      json.put("numDmlAffectedRows", Long.toString(written.countAffectedRows()))
          .putObject("dmlStats")
          .put("insertedRowCount", Long.toString(written.insertedRows()))
          .put("updatedRowCount", Long.toString(written.updatedRows()))
          .put("deletedRowCount", Long.toString(written.deletedRows()));
    }
    return json;
  }

  /**
   * The reply of {@code jobs.query} and {@code jobs.getQueryResults}, or the error of a job that
   * failed.
   */
  Response createResultResponse(Request request, StoredJob job, String kind, PageRequest page) {
    JobFailure failure = job.outcome().failure();
    if (failure != null) {
      return ErrorReason.of(failure, job.kind())
          .createResponse(jobService.getFailureMessage(request.getCaller(), job, failure));
    }
    ObjectNode json =
        putTimes(
            JsonFields.createObject()
                .put("kind", kind)
                .put("jobComplete", job.isDone())
                .put("cacheHit", false)
                .put("location", LOCATION),
            job);
    json.set("jobReference", createReference(request.getPathParameter("projectId"), job.name()));
    if (!job.isDone() || job.outcome().writeResult() != null) {
      return Response.createJson(putRowCounts(json, job.outcome().writeResult()));
    }
    StoredResult result = jobService.openResult(request.getCaller(), job);
    json.set("schema", SchemaEncoder.encodeResult(result.getColumns()));
    return createPageResponse(request, result, page, json);
  }

  static Response createPageResponse(
      Request request, StoredResult result, PageRequest page, ObjectNode json) {
    try {
      RowPage rows = new RowPage(page.maxRows(), page.timestampFormat());
      if (page.maxRows() > 0) {
        result.readRows(page.firstRow(), rows);
      }
      json.put("totalRows", Long.toString(result.getRowCount()));
      if (page.firstRow() + rows.getRowCount() < result.getRowCount()) {
        json.put("pageToken", Long.toString(page.firstRow() + rows.getRowCount()));
      }
      return rows.createResponse(request, json);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
