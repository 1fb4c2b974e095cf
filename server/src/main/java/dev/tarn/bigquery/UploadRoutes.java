package dev.tarn.bigquery;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import dev.tarn.error.TarnException;
import dev.tarn.http.Json;
import dev.tarn.http.Request;
import dev.tarn.http.Response;
import dev.tarn.http.Route;
import dev.tarn.identity.Caller;
import dev.tarn.sql.WriteResult;
import dev.tarn.sql.load.LoadRequest;
import dev.tarn.sql.load.LoadService;
import dev.tarn.sql.load.Upload;
import dev.tarn.sql.stored.StoredJob;
import dev.tarn.sql.stored.StoredJobService;
import dev.tarn.sql.stored.StoredUploadService;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.exceptions.NotFoundException;

/**
 * Load jobs, whose file arrives in one multipart request, or in the parts of a resumable upload.
 */
public final class UploadRoutes {
  private static final Duration LOAD_WAIT = Duration.ofSeconds(2);
  private static final Pattern CONTENT_RANGE =
      Pattern.compile("bytes (?:\\*|(\\d{1,18})--?\\d{1,18})/(?:\\*|(\\d{1,18}))");

  private final StoredJobService jobService;
  private final StoredUploadService uploadService;
  private final LoadService loadService;
  private final DatasetNames names;
  private final JobEncoder encoder;

  public UploadRoutes(
      StoredJobService jobService,
      StoredUploadService uploadService,
      LoadService loadService,
      DatasetNames names,
      JobEncoder encoder) {
    this.jobService = jobService;
    this.uploadService = uploadService;
    this.loadService = loadService;
    this.names = names;
    this.encoder = encoder;
  }

  public List<Route> listRoutes() {
    return List.of(
        Discovery.createRootRoute(
            "POST " + Discovery.UPLOAD_PATH, "begin-upload", this::handleBegin),
        Discovery.createRootRoute(
                "PUT " + Discovery.UPLOAD_PATH, "continue-upload", this::handleContinue)
            .markStreaming());
  }

  private Response handleBegin(Request request) {
    try {
      return switch (request.getQueryParameter("uploadType", "")) {
        case "resumable" -> {
          uploadService.checkSize(
              requireNonNullElse(
                  Longs.tryParse(
                      requireNonNullElse(request.getHeader("x-upload-content-length"), "")),
                  0L));
          StoredJob upload = beginUpload(request.getCaller(), JsonFields.parseBody(request));
          String path = Splitter.on('?').splitToList(request.getTarget()).getFirst();
          yield Response.createEmpty(200)
              .withHeader(
                  "location",
                  request.getBaseUrl() + path + "?uploadType=resumable&upload_id=" + upload.id());
        }
        case "multipart" -> {
          MultipartBody body =
              MultipartBody.parseBody(
                  requireNonNullElse(request.getHeader("content-type"), ""),
                  JsonFields.readLimited(JsonFields.openBody(request)));
          StoredJob upload = beginUpload(request.getCaller(), body.job());
          yield startLoad(request, upload, uploadService.appendPart(upload, 0, body.content()));
        }
        default ->
            throw new TarnException(
                INVALID_INPUT, "The parameter uploadType must be resumable or multipart.");
      };
    } catch (IOException e) {
      throw new TarnException(INVALID_INPUT, e, "Cannot read the upload: %s", e.getMessage());
    }
  }

  private StoredJob beginUpload(Caller caller, JsonFields job) {
    JsonFields configuration = job.getObject("configuration");
    // This checks the options and the privileges before the file is sent.
    loadService
        .beginUpload(LoadDefinition.parseConfiguration(caller, configuration, names))
        .close();
    return uploadService.beginUpload(
        caller,
        JobRoutes.parseJobName(job),
        Json.write(configuration.json()),
        LoadDefinition.resolveTable(caller, configuration, names));
  }

  private Response handleContinue(Request request) {
    StoredJob upload =
        uploadService.getUpload(
            request.getCaller(),
            Json.requireField(request.getNumberParameter("upload_id"), "upload_id"));
    if (upload.state() != StoredJob.State.UPLOADING) {
      return Response.createJson(encoder.encodeJob(request, upload));
    }
    String header = request.getHeader("content-range");
    Matcher range = CONTENT_RANGE.matcher(requireNonNullElse(header, "bytes 0-0/*"));
    if (!range.matches()) {
      throw new TarnException(
          INVALID_INPUT,
          "The header Content-Range must have the form bytes FIRST-LAST/TOTAL, not %s.",
          header);
    }
    Optional<Long> declaredSize = Optional.ofNullable(range.group(2)).map(Long::valueOf);
    declaredSize.ifPresent(uploadService::checkSize);
    long size;
    try {
      size =
          range.group(1) == null
              ? upload.uploadedBytes()
              : uploadService.appendPart(
                  upload, Long.parseLong(range.group(1)), JsonFields.openBody(request));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    long totalSize = declaredSize.orElse(header == null ? size : Long.MAX_VALUE);
    if (size > totalSize) {
      throw new TarnException(
          INVALID_INPUT,
          "The upload has %d bytes, and Content-Range declares %d.",
          size,
          totalSize);
    }
    if (size == totalSize) {
      return startLoad(request, upload, size);
    }
    return size == 0
        ? Response.createEmpty(308)
        : Response.createEmpty(308).withHeader("range", "bytes=0-" + (size - 1));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Cancelling cannot fail.
  private Response startLoad(Request request, StoredJob upload, long size) {
    byte[] definition =
        jobService
            .findDefinition(upload)
            .orElseThrow(
                () -> new NotFoundException("The upload was deleted. Start the load again."));
    LoadRequest load =
        LoadDefinition.parseConfiguration(
            request.getCaller(), JsonFields.parseBytes(definition), names);
    StoredJob job =
        uploadService.startLoad(
            request.getCaller(),
            upload,
            size,
            (content, cancellation) -> {
              try (Upload files = loadService.beginUpload(load)) {
                cancellation.thenRun(files::cancelLoad);
                files.addFile("upload", content);
                return new WriteResult("LOAD", loadService.loadUpload(files).rows(), 0, 0);
              }
            });
    return Response.createJson(encoder.encodeJob(request, jobService.awaitJob(job, LOAD_WAIT)));
  }
}
