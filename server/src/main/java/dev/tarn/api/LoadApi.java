package dev.tarn.api;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.io.ByteStreams;
import com.google.common.primitives.Longs;
import dev.tarn.data.load.LoadFormat;
import dev.tarn.data.load.ReadOptions;
import dev.tarn.error.TarnException;
import dev.tarn.http.Request;
import dev.tarn.http.Response;
import dev.tarn.http.Route;
import dev.tarn.model.QualifiedName;
import dev.tarn.sql.Session;
import dev.tarn.sql.dialect.Dialect;
import dev.tarn.sql.load.LoadRequest;
import dev.tarn.sql.load.LoadResult;
import dev.tarn.sql.load.LoadService;
import dev.tarn.sql.load.Upload;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.Function;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;

/** Loads files into a table. One request carries all files of a load, so any node can serve it. */
public final class LoadApi {
  private static final String PATH = " /api/v1/tables/{table}/load";
  private static final String TAR = "application/x-tar";
  private static final int MAX_SKIPPED_ROWS = 1_000_000;

  private final LoadService loadService;

  public LoadApi(LoadService loadService) {
    this.loadService = loadService;
  }

  public List<Route> listRoutes() {
    return List.of(
        Route.createNoContent("GET" + PATH, "check-load", request -> beginUpload(request).close()),
        Route.of(
                "POST" + PATH + "/preview",
                "preview-load",
                request -> handleUpload(request, loadService::previewUpload))
            .markReadOnly()
            .markStreaming(),
        Route.of(
                "POST" + PATH,
                "load-files",
                request -> handleUpload(request, loadService::loadUpload))
            .markStreaming());
  }

  private Upload beginUpload(Request request) {
    Upload upload = loadService.beginUpload(parseRequest(request));
    try {
      upload.checkSize(
          Math.max(
              requireNonNullElse(request.getNumberParameter("size"), 0L),
              requireNonNullElse(
                  Longs.tryParse(requireNonNullElse(request.getHeader("content-length"), "")),
                  0L)));
      return upload;
    } catch (RuntimeException e) {
      upload.close();
      throw e;
    }
  }

  private Response handleUpload(Request request, Function<Upload, LoadResult> action) {
    String contentType =
        Ascii.toLowerCase(requireNonNullElse(request.getHeader("content-type"), ""));
    if (contentType.startsWith("multipart/")) {
      throw new TarnException(
          INVALID_INPUT,
          "Cannot load a form. Send the file itself as the body, or several files as %s.",
          TAR);
    }
    try (Upload upload = beginUpload(request)) {
      InputStream body = request.openBody();
      if (contentType.startsWith(TAR)) {
        TarArchiveInputStream archive =
            new TarArchiveInputStream(new BufferedInputStream(body), UTF_8.name());
        for (TarArchiveEntry entry = archive.getNextEntry();
            entry != null;
            entry = archive.getNextEntry()) {
          if (!entry.isDirectory()) {
            upload.addFile(entry.getName(), archive);
          }
        }
        // A body that breaks off between two entries looks like a whole archive.
        ByteStreams.exhaust(ByteStreams.limit(body, 1 << 20));
      } else {
        upload.addFile(request.getQueryParameter("name", "the file"), body);
      }
      request.onDisconnect(upload::cancelLoad);
      return Response.createJson(action.apply(upload));
    } catch (IOException e) {
      throw new TarnException(
          INVALID_INPUT,
          e,
          "Cannot load the files: the request's body is incomplete or malformed.");
    }
  }

  private static LoadRequest parseRequest(Request request) {
    ReadOptions options = ReadOptions.createSniffing();
    Map<String, String> properties = new HashMap<>();
    for (Map.Entry<String, String> parameter : request.getQueryPairs()) {
      String name = parameter.getKey();
      if (name.startsWith("property.")) {
        properties.put(name.substring("property.".length()), parameter.getValue());
      } else if (name.startsWith("type.")) {
        options.withType(name.substring("type.".length()), parameter.getValue());
      } else {
        applyOption(request, options, name, parameter.getValue());
      }
    }
    return new LoadRequest(
            createSession(request), QualifiedName.parse(request.getPathParameter("table")), options)
        .withDispositions(
            LoadRequest.IfMissing.CREATE,
            request.getBooleanParameter("replace")
                ? LoadRequest.IfExists.REPLACE_ROWS
                : LoadRequest.IfExists.APPEND)
        .withProperties(properties);
  }

  private static Session createSession(Request request) {
    return Session.create(request.getCaller(), Dialect.DUCKDB, null, Map.of());
  }

  /** Strict, because an option that is passed over would change values. */
  private static void applyOption(Request request, ReadOptions options, String name, String value) {
    switch (name) {
      case "name", "size", "replace" -> {}
      case "format" ->
          options.withFormat(
              parseChoice(
                  name,
                  value,
                  Map.of(
                      "csv",
                      LoadFormat.CSV,
                      "json",
                      LoadFormat.JSON_LINES,
                      "jsonl",
                      LoadFormat.JSON_LINES,
                      "parquet",
                      LoadFormat.PARQUET)));
      case "encoding" -> options.withEncoding(parseEncoding(value));
      case "delimiter" -> options.withDelimiter(value.matches("(?i)tab|\\\\t") ? "\t" : value);
      case "quote" -> options.withQuote(value);
      case "escape" -> options.withEscape(value);
      case "null" -> options.withNullMarker(value);
      case "header" ->
          options.withHeader(
              request.getBooleanParameter(name)
                  ? ReadOptions.Header.PRESENT
                  : ReadOptions.Header.ABSENT);
      case "skip-rows" -> options.withSkippedRows(parseCount(name, value));
      case "footer-rows" -> options.withFooterRows(parseCount(name, value));
      case "date-order" ->
          options.withDateOrder(
              parseChoice(
                  name,
                  value,
                  Map.of("dmy", ReadOptions.DateOrder.DMY, "mdy", ReadOptions.DateOrder.MDY)));
      case "decimal-separator" ->
          options.withDecimalSeparator(parseChoice(name, value, Map.of(".", '.', ",", ',')));
      case "time-zone" ->
          options.withTimeZone(createSession(request).withTimeZone(value).timeZone());
      case "allow-missing-fields", "ignore-unknown-columns", "round" -> {
        if (request.getBooleanParameter(name)) {
          options.withTolerance(
              name.equals("round")
                  ? ReadOptions.Tolerance.ROUNDING
                  : name.startsWith("allow")
                      ? ReadOptions.Tolerance.MISSING_FIELDS
                      : ReadOptions.Tolerance.UNKNOWN_FIELDS);
        }
      }
      default ->
          throw new TarnException(
              INVALID_INPUT,
              "The request has the unknown parameter \"%s\". For a dry run, add /preview to the path.",
              name);
    }
  }

  private static <T> T parseChoice(String name, String value, Map<String, T> choices) {
    T choice = choices.get(Ascii.toLowerCase(value.strip()));
    if (choice == null) {
      throw new TarnException(
          INVALID_INPUT,
          "The option %s must be %s, not \"%s\".",
          name,
          String.join(" or ", new TreeSet<>(choices.keySet())),
          value);
    }
    return choice;
  }

  private static int parseCount(String name, String value) {
    Long count = Longs.tryParse(value.strip());
    if (count == null || count < 0 || count > MAX_SKIPPED_ROWS) {
      throw new TarnException(
          INVALID_INPUT,
          "The option %s must be a number from 0 to %d, not \"%s\".",
          name,
          MAX_SKIPPED_ROWS,
          value);
    }
    return count.intValue();
  }

  private static Charset parseEncoding(String name) {
    try {
      return Charset.forName(name.strip().replaceFirst("(?i)^latin-1$", "latin1"));
    } catch (IllegalArgumentException e) {
      throw new TarnException(
          INVALID_INPUT,
          e,
          "The encoding %s is unknown. Give a name such as windows-1252, ISO-8859-15 or Shift_JIS.",
          name);
    }
  }
}
