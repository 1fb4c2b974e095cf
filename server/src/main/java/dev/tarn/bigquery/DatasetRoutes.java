package dev.tarn.bigquery;

import static dev.tarn.error.ErrorCode.UNSUPPORTED;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tarn.access.ObjectResolver;
import dev.tarn.access.Operation;
import dev.tarn.catalog.ListingService;
import dev.tarn.catalog.NamespaceService;
import dev.tarn.error.TarnException;
import dev.tarn.http.Request;
import dev.tarn.http.Response;
import dev.tarn.http.Route;
import dev.tarn.identity.Caller;
import dev.tarn.model.CatalogObject;
import dev.tarn.model.ObjectType;
import dev.tarn.model.Page;
import dev.tarn.model.QualifiedName;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.exceptions.NamespaceNotEmptyException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;

/** The methods of {@code projects} and {@code datasets}, which are catalogs and namespaces. */
public final class DatasetRoutes {
  private static final String DESCRIPTION = "comment";

  private final DatasetNames names;
  private final ListingService listingService;
  private final ObjectResolver objectResolver;
  private final NamespaceService namespaceService;

  public DatasetRoutes(
      DatasetNames names,
      ListingService listingService,
      ObjectResolver objectResolver,
      NamespaceService namespaceService) {
    this.names = names;
    this.listingService = listingService;
    this.objectResolver = objectResolver;
    this.namespaceService = namespaceService;
  }

  public List<Route> listRoutes() {
    return List.of(
        Discovery.createRoute("GET /", "projects-list", this::handleListProjects),
        Discovery.createRoute("GET /{projectId}/datasets", "datasets-list", this::handleList),
        Discovery.createRoute("POST /{projectId}/datasets", "datasets-insert", this::handleInsert),
        Discovery.createRoute(
            "GET /{projectId}/datasets/{datasetId}", "datasets-get", this::handleGet),
        Discovery.createRoute(
            "DELETE /{projectId}/datasets/{datasetId}", "datasets-delete", this::handleDelete));
  }

  private Response handleListProjects(Request request) {
    ObjectNode json = JsonFields.createObject().put("kind", "bigquery#projectList");
    ArrayNode projects = json.putArray("projects");
    for (CatalogObject catalog : listingService.listCatalogs(request.getCaller())) {
      projects
          .addObject()
          .put("kind", "bigquery#project")
          .put("id", catalog.name())
          .put("numericId", Long.toString(catalog.getId()))
          .put("friendlyName", catalog.name())
          .putObject("projectReference")
          .put("projectId", catalog.name());
    }
    return Response.createJson(json.put("totalItems", projects.size()));
  }

  private Response handleList(Request request) {
    if (!request.getQueryParameter("filter", "").isEmpty()) {
      throw new TarnException(
          UNSUPPORTED,
          "Tarn does not support the option filter, because its datasets have no labels. Remove it.");
    }
    Caller caller = request.getCaller();
    int size = PageRequest.parseListSize(request);
    String token = request.getQueryParameter("pageToken", "");
    List<String> after =
        token.isEmpty()
            ? List.of()
            : QualifiedName.parse(Page.Request.of(token, size).after().substring(1)).parts();
    List<QualifiedName> found = new ArrayList<>();
    collectNamespaces(
        caller,
        names.resolveProject(caller, request.getPathParameter("projectId")),
        after,
        size + 1,
        found);
    ObjectNode json = JsonFields.createObject().put("kind", "bigquery#datasetList");
    json.putArray("datasets")
        .addAll(
            found.stream()
                .limit(size)
                .map(name -> encodeDataset(request, names.formatDataset(caller, name)))
                .toList());
    if (found.size() > size) {
      json.put(
          "nextPageToken",
          Page.encodeToken(
              ObjectType.NAMESPACE.toNameKey(
                  new QualifiedName(List.of(found.get(size - 1).toNamespace().levels()))
                      .toString())));
    }
    return Response.createJson(json);
  }

  /**
   * Adds the namespaces under {@code parent} that follow the relative name {@code after}, each
   * before its children.
   */
  private void collectNamespaces(
      Caller caller,
      QualifiedName parent,
      List<String> after,
      int limit,
      List<QualifiedName> found) {
    if (!after.isEmpty()) {
      try {
        collectNamespaces(
            caller,
            parent.resolveChild(after.getFirst()),
            after.subList(1, after.size()),
            limit,
            found);
      } catch (NoSuchNamespaceException _) {
        // It was dropped after the previous page.
      }
    }
    Page.Request page =
        new Page.Request(
            after.isEmpty() ? "" : ObjectType.NAMESPACE.toNameKey(after.getFirst()), limit);
    for (Page.Item child :
        listingService
            .listChildren(caller, parent, ObjectType.NAMESPACE, page)
            .page()
            .get()
            .items()) {
      if (found.size() < limit) {
        found.add(parent.resolveChild(child.name()));
        collectNamespaces(caller, found.getLast(), List.of(), limit, found);
      }
    }
  }

  private static ObjectNode encodeDataset(Request request, String dataset) {
    String project = request.getPathParameter("projectId");
    ObjectNode json =
        JsonFields.createObject()
            .put("kind", "bigquery#dataset")
            .put("id", project + ":" + dataset)
            .put("location", JobEncoder.LOCATION);
    json.putObject("datasetReference").put("projectId", project).put("datasetId", dataset);
    return json;
  }

  private Response createDatasetResponse(Request request, String dataset, CatalogObject namespace) {
    ObjectNode json =
        encodeDataset(request, dataset).put("creationTime", Long.toString(namespace.changedAt()));
    String description =
        namespaceService.getProperties(request.getCaller(), namespace).get(DESCRIPTION);
    return Response.createJson(description == null ? json : json.put("description", description));
  }

  private Response handleGet(Request request) {
    return createDatasetResponse(
        request,
        request.getPathParameter("datasetId"),
        objectResolver.authorizeContainer(
            request.getCaller(), names.resolveDataset(request), Operation.SEE));
  }

  private Response handleInsert(Request request) {
    JsonFields body = JsonFields.parseBody(request);
    body.refuseOthers(Set.of("kind", "datasetReference", "description", "location"));
    String dataset = body.getObject("datasetReference").requireText("datasetId");
    QualifiedName name =
        names.resolveDataset(request.getCaller(), request.getPathParameter("projectId"), dataset);
    Map<String, String> properties =
        body.findText("description").map(text -> Map.of(DESCRIPTION, text)).orElse(Map.of());
    return createDatasetResponse(
        request, dataset, namespaceService.createNamespace(request.getCaller(), name, properties));
  }

  private Response handleDelete(Request request) {
    try {
      namespaceService.dropNamespace(request.getCaller(), names.resolveDataset(request));
    } catch (NamespaceNotEmptyException e) {
      throw request.getBooleanParameter("deleteContents")
          ? new TarnException(
              UNSUPPORTED,
              e,
              "Tarn does not support the option deleteContents. Delete the dataset's tables first.")
          : e;
    }
    return Response.createNoContent();
  }
}
