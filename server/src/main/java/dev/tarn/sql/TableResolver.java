package dev.tarn.sql;

import com.google.common.base.Ascii;
import com.google.common.collect.Streams;
import dev.tarn.access.AccessControl;
import dev.tarn.access.ObjectResolver;
import dev.tarn.access.Operation;
import dev.tarn.access.ReadAccess;
import dev.tarn.identity.Caller;
import dev.tarn.model.CatalogObject;
import dev.tarn.model.ObjectType;
import dev.tarn.model.QualifiedName;
import dev.tarn.objects.CatalogObjectStore;
import dev.tarn.sql.dialect.RewriteContext;
import dev.tarn.sql.source.SourceFactory;
import dev.tarn.sql.write.ObjectName;
import dev.tarn.sql.write.PendingWrites;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Finds what the names in one query mean for its caller. Each table is loaded once, at one version.
 */
final class TableResolver {

  /** A view, a table, or the table that {@code derived} names after it. */
  record ResolvedRelation(ReadAccess access, @Nullable String derived) {
    CatalogObject entry() {
      return access.getRelation();
    }
  }

  /** Where names without a catalog or a namespace are looked for. */
  record Defaults(Supplier<String> catalog, List<List<String>> searchPath) {}

  private final Caller caller;
  private final CatalogObjectStore objectStore;
  private final AccessControl accessControl;
  private final ObjectResolver objectResolver;
  private final @Nullable PendingWrites pending;
  private final Map<Long, ReadAccess> opened = new LinkedHashMap<>();

  TableResolver(
      Caller caller,
      CatalogObjectStore objectStore,
      AccessControl accessControl,
      ObjectResolver objectResolver,
      @Nullable PendingWrites pending) {
    this.pending = pending;
    this.caller = caller;
    this.objectStore = objectStore;
    this.accessControl = accessControl;
    this.objectResolver = objectResolver;
  }

  Collection<ReadAccess> listOpenedRelations() {
    return opened.values();
  }

  QualifiedName getQualifiedName(CatalogObject entry) {
    return objectStore.getQualifiedName(entry);
  }

  /** The parts of a name in which backticks may enclose several, as in BigQuery. */
  static List<String> splitName(List<String> parts) {
    return parts.stream().flatMap(part -> Arrays.stream(part.split("\\.", -1))).toList();
  }

  ResolvedRelation resolveName(List<String> parts, Defaults defaults) {
    // Opening what was not found records the attempt if it is hidden, and gives the usual error.
    return listSpellings(parts)
        .flatMap(spelling -> searchName(spelling, defaults).stream())
        .findFirst()
        .orElseGet(() ->
            new ResolvedRelation(
                openRelation(listCandidates(parts, defaults).getFirst(), ObjectType.TABLE), null));
  }

  /** Also tries the name without a leading project, unless that is the name of a catalog. */
  ResolvedRelation findBackticked(List<String> written, Defaults defaults) {
    List<String> parts = splitName(written);
    List<String> shorter = parts.subList(1, parts.size());
    boolean mayHaveProject = parts.size() > 2 && !isCatalog(parts.getFirst());
    List<String> likeliest =
        mayHaveProject && parts.size() > 3 && isCatalog(parts.get(1)) ? shorter : parts;
    return (written.size() > 1 ? searchName(written, defaults) : Optional.<ResolvedRelation>empty())
        .or(() -> searchName(likeliest, defaults))
        .or(() -> mayHaveProject ? searchName(shorter, defaults) : Optional.empty())
        .orElseGet(() -> resolveName(likeliest, defaults));
  }

  /**
   * A name as written, then with its namespace split at dots, because information_schema joins the
   * levels.
   */
  private static Stream<List<String>> listSpellings(List<String> parts) {
    List<String> split =
        Stream.concat(
                splitName(parts.subList(0, parts.size() - 1)).stream(), Stream.of(parts.getLast()))
            .toList();
    return Stream.of(parts, split)
        .distinct()
        .filter(spelling -> spelling.equals(parts) || spelling.stream().noneMatch(String::isBlank));
  }

  private Optional<ResolvedRelation> searchName(List<String> parts, Defaults defaults) {
    Optional<ResolvedRelation> relation =
        findRelation(parts, defaults, List.of(ObjectType.TABLE, ObjectType.VIEW))
            .map(found -> new ResolvedRelation(openRelation(found), null));
    String derived = Ascii.toLowerCase(parts.getLast());
    return relation.isPresent()
            || parts.size() == 1
            || !SourceFactory.DERIVED_TABLES.contains(derived)
        ? relation
        : findRelation(parts.subList(0, parts.size() - 1), defaults, List.of(ObjectType.TABLE))
            .map(table -> new ResolvedRelation(openRelation(table), derived));
  }

  private Optional<CatalogObject> findRelation(
      List<String> parts, Defaults defaults, List<ObjectType> kinds) {
    return listCandidates(parts, defaults).stream()
        .flatMap(name -> kinds.stream().flatMap(kind -> findVisible(name, kind).stream()))
        .findFirst();
  }

  /**
   * Finds names without opening the objects, for statements that need no privilege on their rows.
   */
  RewriteContext.Names createNames(Defaults defaults) {
    return new RewriteContext.Names() {
      @Override
      public QualifiedName resolveContainer(List<String> parts) {
        List<String> levels = splitName(parts);
        Supplier<QualifiedName> relative =
            () ->
                new QualifiedName(
                    Stream.concat(Stream.of(defaults.catalog().get()), levels.stream()).toList());
        return getQualifiedName(
            objectResolver.authorizeContainer(
                caller,
                isCatalog(levels.getFirst()) ? new QualifiedName(levels) : relative.get(),
                Operation.SEE));
      }

      @Override
      public QualifiedName resolveRelation(List<String> parts) {
        return getQualifiedName(
            listSpellings(parts)
                .flatMap(spelling ->
                    findRelation(spelling, defaults, List.of(ObjectType.TABLE, ObjectType.VIEW))
                        .stream())
                .findFirst()
                .orElseGet(() ->
                    objectResolver.authorizeObject(
                        caller,
                        listCandidates(parts, defaults).getFirst(),
                        ObjectType.TABLE,
                        Operation.SEE)));
      }
    };
  }

  CatalogObject resolveCatalog(String name) {
    return objectResolver.authorizeContainer(caller, QualifiedName.of(name), Operation.SEE);
  }

  /**
   * The full names that {@code parts} can mean. As in Spark, a first part that names a catalog
   * means that catalog.
   */
  private List<QualifiedName> listCandidates(List<String> parts, Defaults defaults) {
    if (parts.size() > 2 && isCatalog(parts.getFirst())) {
      return List.of(new QualifiedName(parts));
    }
    List<List<String>> namespaces =
        parts.size() == 1 && !defaults.searchPath().isEmpty()
            ? defaults.searchPath()
            : List.of(List.of());
    return namespaces.stream()
        .map(namespace ->
            new QualifiedName(
                Stream.of(List.of(defaults.catalog().get()), namespace, parts)
                    .flatMap(List::stream)
                    .toList()))
        .toList();
  }

  private boolean isCatalog(String part) {
    return findVisible(QualifiedName.of(part), ObjectType.CATALOG).isPresent();
  }

  private Optional<CatalogObject> findVisible(QualifiedName name, ObjectType kind) {
    return findCreatedTable(name, kind)
        .or(() ->
            objectStore
                .findByName(name, kind)
                .filter(entry -> !isDropped(name, kind) && accessControl.isVisible(caller, entry)));
  }

  private boolean isDropped(QualifiedName name, ObjectType kind) {
    return pending != null && kind == ObjectType.TABLE && pending.isDropped(name);
  }

  private Optional<CatalogObject> findCreatedTable(QualifiedName name, ObjectType kind) {
    return pending == null || kind != ObjectType.TABLE
        ? Optional.empty()
        : pending.findCreatedTable(name);
  }

  /** {@code table} with the writes of the statement's transaction, or empty if it has none. */
  Optional<TableMetadata> findPendingMetadata(CatalogObject table) {
    return pending == null ? Optional.empty() : pending.findMetadata(table.getId());
  }

  /** The table or view that a statement changes, or the name that it would have. */
  QualifiedName resolveTargetName(ObjectName written, Defaults defaults) {
    return listTargetCandidates(written, defaults)
        .flatMap(name ->
            Stream.of(ObjectType.TABLE, ObjectType.VIEW)
                .flatMap(kind -> findVisible(name, kind).stream()))
        .findFirst()
        .map(this::getQualifiedName)
        .orElseGet(() -> resolveNewName(written, defaults));
  }

  /** The first meaning of {@code written} whose namespace exists, or else the first. */
  QualifiedName resolveNewName(ObjectName written, Defaults defaults) {
    List<QualifiedName> candidates = listTargetCandidates(written, defaults).toList();
    return candidates.stream()
        .filter(name -> findVisible(name.getParent(), ObjectType.NAMESPACE).isPresent())
        .findFirst()
        .orElse(candidates.getFirst());
  }

  private Stream<QualifiedName> listTargetCandidates(ObjectName written, Defaults defaults) {
    List<String> split = splitName(written.parts());
    Stream<List<String>> spellings =
        !written.isBackticked()
            ? listSpellings(written.parts())
            : Streams.concat(
                Stream.of(written.parts()).filter(parts -> parts.size() > 1),
                Stream.of(split),
                Stream.of(split.subList(1, split.size()))
                    .filter(shorter -> shorter.size() > 1 && !isCatalog(split.getFirst())));
    return spellings.flatMap(parts -> listCandidates(parts, defaults).stream());
  }

  /** The namespace that {@code written} means, whether or not it exists. */
  QualifiedName resolveNamespaceName(ObjectName written, Defaults defaults) {
    List<String> levels = splitName(written.parts());
    if (levels.size() > 1 && isCatalog(levels.getFirst())) {
      return new QualifiedName(levels);
    }
    QualifiedName name =
        new QualifiedName(
            Stream.concat(Stream.of(defaults.catalog().get()), levels.stream()).toList());
    boolean hasProject =
        written.isBackticked()
            && levels.size() > 1
            && findVisible(new QualifiedName(name.parts().subList(0, 2)), ObjectType.NAMESPACE)
                .isEmpty();
    return hasProject
        ? resolveNamespaceName(written.withParts(levels.subList(1, levels.size())), defaults)
        : name;
  }

  private ReadAccess openRelation(CatalogObject relation) {
    return openRelation(getQualifiedName(relation), relation.kind());
  }

  ReadAccess openRelation(QualifiedName name, ObjectType kind) {
    if (isDropped(name, kind) && findCreatedTable(name, kind).isEmpty()) {
      throw kind.createNotFoundError(name);
    }
    ReadAccess access =
        findCreatedTable(name, kind)
            .map(table -> accessControl.authorizeRead(caller, table, ReadAccess.Level.FILES))
            .orElseGet(
                () -> objectResolver.resolveForRead(caller, name, kind, ReadAccess.Level.FILES));
    return opened.computeIfAbsent(access.getRelation().getId(), _ -> access);
  }
}
