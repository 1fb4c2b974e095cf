package dev.tarn.bigquery;

import com.google.common.base.Splitter;
import dev.tarn.access.AccessControl;
import dev.tarn.http.Request;
import dev.tarn.identity.Caller;
import dev.tarn.model.CatalogObject;
import dev.tarn.model.ObjectType;
import dev.tarn.model.QualifiedName;
import dev.tarn.objects.CatalogObjectStore;
import dev.tarn.sql.QueryService;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Maps projects and datasets to catalogs and namespaces, as in table names. A project is the
 * catalog of that name, or else the default catalog. A dataset is a namespace with dots between its
 * levels, and can start with a catalog.
 */
public final class DatasetNames {
  private final CatalogObjectStore objectStore;
  private final AccessControl accessControl;
  private final QueryService queryService;

  public DatasetNames(
      CatalogObjectStore objectStore, AccessControl accessControl, QueryService queryService) {
    this.objectStore = objectStore;
    this.accessControl = accessControl;
    this.queryService = queryService;
  }

  /** Null if {@code project} stands for the default catalog. */
  @Nullable String findCatalog(Caller caller, String project) {
    return findVisible(caller, QualifiedName.of(project), ObjectType.CATALOG)
        .map(CatalogObject::name)
        .orElse(null);
  }

  QualifiedName resolveProject(Caller caller, String project) {
    return QualifiedName.of(queryService.resolveCatalog(caller, findCatalog(caller, project)));
  }

  QualifiedName resolveDataset(Caller caller, String project, String dataset) {
    List<String> levels = Splitter.on('.').splitToList(dataset);
    if (levels.size() > 1 && findCatalog(caller, levels.getFirst()) != null) {
      return new QualifiedName(levels);
    }
    QualifiedName catalog = resolveProject(caller, project);
    if (levels.size() > 1
        && findVisible(caller, catalog.resolveChild(dataset), ObjectType.NAMESPACE).isPresent()) {
      return catalog.resolveChild(dataset);
    }
    return new QualifiedName(Stream.concat(catalog.parts().stream(), levels.stream()).toList());
  }

  QualifiedName resolveDataset(Request request) {
    return resolveDataset(
        request.getCaller(),
        request.getPathParameter("projectId"),
        request.getPathParameter("datasetId"));
  }

  /**
   * The id for which {@link #resolveDataset} returns {@code namespace}, in the project of its
   * catalog.
   */
  String formatDataset(Caller caller, QualifiedName namespace) {
    List<String> parts = namespace.parts();
    boolean needsCatalog = parts.size() > 2 && findCatalog(caller, parts.get(1)) != null;
    return String.join(".", parts.subList(needsCatalog ? 0 : 1, parts.size()));
  }

  /** {@code VIEW} if the caller sees a view called {@code name}, and else {@code TABLE}. */
  ObjectType getRelationType(Caller caller, QualifiedName name) {
    return findVisible(caller, name, ObjectType.VIEW).isPresent()
        ? ObjectType.VIEW
        : ObjectType.TABLE;
  }

  private Optional<CatalogObject> findVisible(Caller caller, QualifiedName name, ObjectType type) {
    return objectStore
        .findByName(name, type)
        .filter(object -> accessControl.isVisible(caller, object));
  }
}
