package dev.tarn.bigquery;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.CaseFormat;
import com.google.common.base.Splitter;
import dev.tarn.http.Request;
import dev.tarn.http.Response;
import dev.tarn.http.Route;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;

/** The paths of the protocol, and the discovery document from which bq builds its client. */
public final class Discovery {
  private static final String SERVICE_PATH = "bigquery/v2/";
  private static final String NAME_PREFIX = "bigquery-";
  private static final Pattern PATH_PARAMETER = Pattern.compile("\\{(\\w+)}");
  static final String UPLOAD_PATH = "/upload/" + SERVICE_PATH + "projects/{projectId}/jobs";

  /**
   * By type. Each method lists all of them, because bq's library rejects a parameter that is not
   * listed.
   */
  private static final Map<String, List<String>> QUERY_PARAMETERS =
      Map.of(
          "string",
              List.of(
                  "pageToken",
                  "startIndex",
                  "location",
                  "selectedFields",
                  "view",
                  "datasetView",
                  "filter",
                  "projection",
                  "stateFilter",
                  "parentJobId",
                  "minCreationTime",
                  "maxCreationTime"),
          "integer", List.of("maxResults", "timeoutMs", "accessPolicyVersion"),
          "boolean",
              List.of("all", "allUsers", "deleteContents", "formatOptions.useInt64Timestamp"));

  private Discovery() {}

  /**
   * A route that the document lists.
   *
   * @param endpoint a method and the path after {@code /projects}
   * @param name the resource and the method in kebab case, such as {@code jobs-get-query-results}
   */
  static Route createRoute(String endpoint, String name, Function<Request, Response> handler) {
    return createRootRoute(
        endpoint.replaceFirst(" ", " /" + SERVICE_PATH + "projects").replaceFirst("/$", ""),
        name,
        handler);
  }

  static Route createRootRoute(String endpoint, String name, Function<Request, Response> handler) {
    return Route.of(endpoint, NAME_PREFIX + name, handler)
        .withErrorRenderer(ErrorReason::renderError);
  }

  /** The route of the document that describes {@code routes}. It holds no data. */
  public static Route createDocumentRoute(List<Route> routes) {
    ObjectNode resources = JsonFields.createObject();
    routes.stream()
        .filter(route -> route.path().startsWith("/" + SERVICE_PATH))
        .forEach(route -> addMethod(resources, route));
    return createRootRoute(
            "GET /$discovery/rest",
            "discovery",
            request -> {
              ObjectNode document =
                  JsonFields.createObject()
                      .put("kind", "discovery#restDescription")
                      .put("discoveryVersion", "v1")
                      .put("name", "bigquery")
                      .put("version", "v2")
                      .put("protocol", "rest")
                      .put("rootUrl", request.getBaseUrl() + "/")
                      .put("servicePath", SERVICE_PATH)
                      .put("basePath", "/" + SERVICE_PATH)
                      .put("baseUrl", request.getBaseUrl() + "/" + SERVICE_PATH);
              document
                  .putObject("schemas")
                  .putObject("Body")
                  .put("id", "Body")
                  .put("type", "object")
                  .putObject("properties");
              return Response.createJson(document.set("resources", resources));
            })
        .allowAnonymous();
  }

  private static void addMethod(ObjectNode resources, Route route) {
    List<String> words =
        Splitter.on('-').limit(2).splitToList(route.name().substring(NAME_PREFIX.length()));
    String name = CaseFormat.LOWER_HYPHEN.to(CaseFormat.LOWER_CAMEL, words.getLast());
    ObjectNode method =
        resources
            .withObjectProperty(words.getFirst())
            .withObjectProperty("methods")
            .putObject(name)
            .put("id", "bigquery." + words.getFirst() + "." + name)
            .put("httpMethod", route.method())
            .put("path", route.path().substring(SERVICE_PATH.length() + 1));
    ObjectNode parameters = method.putObject("parameters");
    PATH_PARAMETER
        .matcher(route.path())
        .results()
        .forEach(match ->
            parameters
                .putObject(match.group(1))
                .put("type", "string")
                .put("location", "path")
                .put("required", true));
    QUERY_PARAMETERS.forEach((type, names) ->
        names.forEach(parameter ->
            parameters
                .putObject(parameter)
                .put("type", type)
                .put("location", "query")
                .put("repeated", parameter.equals("stateFilter"))));
    if (!route.method().equals("DELETE")) {
      method.putObject("response").put("$ref", "Body");
    }
    if (route.method().equals("POST")) {
      method.putObject("request").put("$ref", "Body");
    }
    if (route.name().equals(NAME_PREFIX + "jobs-insert")) {
      method
          .put("supportsMediaUpload", true)
          .putObject("mediaUpload")
          .putArray("accept")
          .add("*/*");
    }
  }
}
