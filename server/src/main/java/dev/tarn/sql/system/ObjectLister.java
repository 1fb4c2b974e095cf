package dev.tarn.sql.system;

import com.google.common.primitives.Longs;
import dev.tarn.access.AccessControl;
import dev.tarn.access.ReadAccess;
import dev.tarn.catalog.ListingService;
import dev.tarn.identity.Caller;
import dev.tarn.model.CatalogObject;
import dev.tarn.model.ObjectType;
import dev.tarn.model.Page;
import dev.tarn.model.QualifiedName;
import dev.tarn.objects.CatalogObjectStore;
import dev.tarn.sql.system.ObjectFilter.Role;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;

/**
 * Finds the namespaces and relations of one catalog that a caller sees and an {@link ObjectFilter}
 * admits.
 */
public final class ObjectLister {
  private static final int PAGE_SIZE = 1000;

  /** {@code name} is the levels after the catalog, joined by dots. */
  record NamespaceItem(long id, String name, QualifiedName qualifiedName) {}

  record RelationItem(NamespaceItem namespace, long id, String name, ObjectType kind) {}

  private final CatalogObjectStore objectStore;
  private final AccessControl accessControl;
  private final ListingService listingService;

  public ObjectLister(
      CatalogObjectStore objectStore, AccessControl accessControl, ListingService listingService) {
    this.objectStore = objectStore;
    this.accessControl = accessControl;
    this.listingService = listingService;
  }

  List<CatalogObject> listCatalogs(Caller caller) {
    return listingService.listCatalogs(caller);
  }

  Optional<ReadAccess> findReadAccess(Caller caller, RelationItem relation) {
    return objectStore
        .findById(relation.id())
        .filter(CatalogObject::isLive)
        .flatMap(object -> accessControl.findReadAccess(caller, object));
  }

  List<NamespaceItem> listNamespaces(Caller caller, CatalogObject catalog, ObjectFilter filter) {
    List<NamespaceItem> found = new ArrayList<>();
    Optional<ObjectFilter.Test> names =
        filter
            .findNarrowestTest(Role.NAMESPACE_NAME)
            .filter(test ->
                !test.isPrefix() && test.values().stream().noneMatch(name -> name.contains(".")));
    if (names.isPresent()) {
      names
          .get()
          .values()
          .forEach(name ->
              findChild(caller, catalog.getId(), ObjectType.NAMESPACE, name)
                  .map(this::toNamespaceItem)
                  .ifPresent(found::add));
    } else {
      collectNamespaces(caller, QualifiedName.of(catalog.name()), found);
    }
    return found.stream().filter(namespace -> admitsNamespace(filter, namespace)).toList();
  }

  private static boolean admitsNamespace(ObjectFilter filter, NamespaceItem namespace) {
    return filter.admitsValue(Role.NAMESPACE_NAME, namespace.name())
        && filter.admitsValue(Role.NAMESPACE_ID, namespace.id());
  }

  private void collectNamespaces(Caller caller, QualifiedName parent, List<NamespaceItem> found) {
    for (Page.Item child : listChildren(caller, parent, ObjectType.NAMESPACE, Page.Request.ALL)) {
      QualifiedName name = parent.resolveChild(child.name());
      found.add(new NamespaceItem(child.id(), name.toNamespace().toString(), name));
      collectNamespaces(caller, name, found);
    }
  }

  private List<Page.Item> listChildren(
      Caller caller, QualifiedName parent, ObjectType kind, Page.Request request) {
    try {
      return listingService.listChildren(caller, parent, kind, request).page().get().items();
    } catch (NoSuchNamespaceException _) {
      // It was dropped after its parent was listed.
      return List.of();
    }
  }

  private Optional<CatalogObject> findChild(
      Caller caller, long parentId, ObjectType kind, String name) {
    return name.indexOf(0) >= 0
        ? Optional.empty()
        : objectStore
            .findChild(parentId, kind, name)
            .filter(object -> accessControl.isVisible(caller, object));
  }

  private NamespaceItem toNamespaceItem(CatalogObject namespace) {
    QualifiedName name = objectStore.getQualifiedName(namespace);
    return new NamespaceItem(namespace.getId(), name.toNamespace().toString(), name);
  }

  Stream<RelationItem> streamRelations(Caller caller, CatalogObject catalog, ObjectFilter filter) {
    Optional<ObjectFilter.Test> ids = filter.findNarrowestTest(Role.RELATION_ID);
    Stream<RelationItem> candidates =
        ids.isPresent()
            ? ids.get().values().stream()
                .flatMap(id -> Stream.ofNullable(Longs.tryParse(id)))
                .flatMap(id -> findRelation(caller, catalog, id).stream())
            : listNamespaces(caller, catalog, filter).stream()
                .flatMap(namespace -> streamRelations(caller, namespace, filter));
    return candidates.filter(relation ->
        admitsNamespace(filter, relation.namespace())
            && filter.admitsValue(Role.RELATION_NAME, relation.name())
            && filter.admitsValue(Role.RELATION_ID, relation.id()));
  }

  private Optional<RelationItem> findRelation(Caller caller, CatalogObject catalog, long id) {
    return objectStore
        .findById(id)
        .filter(object ->
            object.isLive()
                && !object.kind().isContainer()
                && object.getCatalogId() == catalog.getId()
                && accessControl.isVisible(caller, object))
        .flatMap(object ->
            objectStore
                .findById(object.getParentId())
                .map(namespace ->
                    new RelationItem(
                        toNamespaceItem(namespace), id, object.name(), object.kind())));
  }

  private Stream<RelationItem> streamRelations(
      Caller caller, NamespaceItem namespace, ObjectFilter filter) {
    ObjectFilter.Test names =
        filter
            .findNarrowestTest(Role.RELATION_NAME)
            .orElse(new ObjectFilter.Test(Role.RELATION_NAME, Set.of(""), true));
    Stream<RelationItem> exact =
        names.values().stream()
            .flatMap(name -> findChild(caller, namespace.id(), ObjectType.TABLE, name).stream())
            .map(object ->
                new RelationItem(namespace, object.getId(), object.name(), object.kind()));
    if (!names.isPrefix() || names.values().iterator().next().indexOf(0) >= 0) {
      return exact;
    }
    return Stream.of(
            exact,
            streamLongerNames(caller, namespace, ObjectType.TABLE, names),
            streamLongerNames(caller, namespace, ObjectType.VIEW, names))
        .flatMap(relations -> relations);
  }

  /** The relations whose names continue {@code prefix}, listed a page at a time. */
  private Stream<RelationItem> streamLongerNames(
      Caller caller, NamespaceItem namespace, ObjectType kind, ObjectFilter.Test prefix) {
    Function<String, List<Page.Item>> listAfter =
        name ->
            listChildren(
                    caller,
                    namespace.qualifiedName(),
                    kind,
                    new Page.Request(kind.toNameKey(name), PAGE_SIZE))
                .stream()
                .takeWhile(item -> prefix.matchesValue(item.name()))
                .toList();
    return Stream.iterate(
            listAfter.apply(prefix.values().iterator().next()),
            page -> !page.isEmpty(),
            page -> page.size() < PAGE_SIZE ? List.of() : listAfter.apply(page.getLast().name()))
        .flatMap(List::stream)
        .map(item -> new RelationItem(namespace, item.id(), item.name(), kind));
  }
}
