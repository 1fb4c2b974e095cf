package dev.tarn.sql.write;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;

import com.google.common.base.Ascii;
import dev.tarn.access.ObjectResolver;
import dev.tarn.access.Operation;
import dev.tarn.catalog.NamespaceService;
import dev.tarn.catalog.RelationService;
import dev.tarn.catalog.commit.CommitService;
import dev.tarn.catalog.commit.CreateService;
import dev.tarn.catalog.lifecycle.DropService;
import dev.tarn.catalog.metadata.MetadataStore;
import dev.tarn.catalog.metadata.TableFormat;
import dev.tarn.catalog.metadata.ViewFormat;
import dev.tarn.error.TarnException;
import dev.tarn.identity.Caller;
import dev.tarn.model.CatalogObject;
import dev.tarn.model.ObjectType;
import dev.tarn.model.QualifiedName;
import dev.tarn.sql.dialect.Dialect;
import dev.tarn.sql.write.WriteStatement.IfExists;
import dev.tarn.sql.write.WriteStatement.IfMissing;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.Schema;
import org.apache.iceberg.UpdateRequirements;
import org.apache.iceberg.rest.requests.ImmutableCreateViewRequest;
import org.apache.iceberg.rest.requests.UpdateTableRequest;
import org.apache.iceberg.view.ImmutableSQLViewRepresentation;
import org.apache.iceberg.view.ImmutableViewVersion;
import org.apache.iceberg.view.ViewMetadata;
import org.apache.iceberg.view.ViewVersion;

/**
 * Plans the statements that create, rename and drop views and namespaces, and rename and drop
 * tables.
 */
public final class CatalogStatements {
  private final ObjectResolver objectResolver;
  private final MetadataStore metadataStore;
  private final NamespaceService namespaceService;
  private final RelationService relationService;
  private final CreateService createService;
  private final CommitService commitService;
  private final DropService dropService;

  public CatalogStatements(
      ObjectResolver objectResolver,
      MetadataStore metadataStore,
      NamespaceService namespaceService,
      RelationService relationService,
      CreateService createService,
      CommitService commitService,
      DropService dropService) {
    this.objectResolver = objectResolver;
    this.metadataStore = metadataStore;
    this.namespaceService = namespaceService;
    this.relationService = relationService;
    this.createService = createService;
    this.commitService = commitService;
    this.dropService = dropService;
  }

  /** The name under which a view stores SQL of {@code dialect}. */
  public static String getViewDialect(Dialect dialect) {
    return dialect == Dialect.POSTGRES ? "postgresql" : Ascii.toLowerCase(dialect.name());
  }

  /** What can be checked is checked now, although the change is made at the commit. */
  WritePlan planStatement(
      StatementTokens tokens,
      StatementContext context,
      PendingWrites pending,
      WriteStatement.CatalogStatement statement) {
    Optional<Consumer<Caller>> action =
        switch (statement) {
          case WriteStatement.CreateSchema create -> planCreateSchema(context, pending, create);
          case WriteStatement.CreateView create -> planCreateView(tokens, context, pending, create);
          case WriteStatement.Drop drop ->
              findObject(
                      context, pending, drop.kind(), drop.name(), drop.ifMissing(), Operation.DROP)
                  .map(name -> caller -> dropObject(caller, drop, name));
          case WriteStatement.Rename rename ->
              findObject(
                      context,
                      pending,
                      rename.kind(),
                      rename.name(),
                      rename.ifMissing(),
                      Operation.RENAME)
                  .map(name -> {
                    List<String> parts = rename.newName().parts();
                    boolean isBare =
                        parts.size() == 1
                            && !(rename.newName().isBackticked() && parts.getFirst().contains("."));
                    QualifiedName newName =
                        isBare
                            ? name.getParent().resolveChild(parts.getFirst())
                            : context.resolveNewName(rename.newName());
                    return caller ->
                        relationService.renameRelation(caller, rename.kind(), name, newName);
                  });
        };
    return WritePlan.ofAction(
        () -> action.ifPresent(change -> pending.deferStatement(statement.getCommand(), change)));
  }

  /** Empty if the statement skips it. */
  private Optional<QualifiedName> findObject(
      StatementContext context,
      PendingWrites pending,
      ObjectType kind,
      ObjectName written,
      IfMissing ifMissing,
      Operation operation) {
    QualifiedName name =
        kind == ObjectType.NAMESPACE
            ? context.resolveNamespaceName(written)
            : context.resolveRelationName(written);
    if (kind == ObjectType.TABLE) {
      pending.checkIsNoView(context.getCaller(), name);
    } else if (kind == ObjectType.VIEW
        && pending.isVisible(context.getCaller(), name, ObjectType.TABLE)) {
      throw new TarnException(
          INVALID_INPUT, "%s is a table, and the statement needs a view.", name);
    }
    if (ifMissing == IfMissing.SKIP && !pending.isVisible(context.getCaller(), name, kind)) {
      return Optional.empty();
    }
    if (pending.findCreatedTable(name).isEmpty()) {
      context.recordTarget(
          objectResolver.authorizeObject(context.getCaller(), name, kind, operation));
    }
    return Optional.of(name);
  }

  private void dropObject(Caller caller, WriteStatement.Drop statement, QualifiedName name) {
    if (statement.kind() == ObjectType.VIEW) {
      dropService.dropView(caller, name);
    } else {
      namespaceService.dropNamespace(caller, name);
    }
  }

  static WritePlan planDropTables(
      StatementContext context, PendingWrites pending, WriteStatement.DropTables statement) {
    List<WritePlan> drops = new ArrayList<>();
    for (ObjectName written : statement.tables()) {
      QualifiedName name = context.resolveRelationName(written);
      pending.checkIsNoView(context.getCaller(), name);
      if (statement.ifMissing() == IfMissing.FAIL
          || pending.isVisible(context.getCaller(), name, ObjectType.TABLE)) {
        drops.add(pending.planDrop(context, name, statement.files()));
      }
    }
    return WritePlan.ofAction(() -> drops.forEach(WritePlan::execute));
  }

  private void authorizeCreate(StatementContext context, QualifiedName name, ObjectType kind) {
    CatalogObject parent =
        objectResolver.authorizeContainer(context.getCaller(), name.getParent(), Operation.CREATE);
    context.recordTarget(parent);
    objectResolver.checkNameAvailable(parent.getId(), kind, name);
  }

  private Optional<Consumer<Caller>> planCreateSchema(
      StatementContext context, PendingWrites pending, WriteStatement.CreateSchema statement) {
    QualifiedName name = context.resolveNamespaceName(statement.schema());
    if (statement.ifExists() == IfExists.SKIP
        && pending.isVisible(context.getCaller(), name, ObjectType.NAMESPACE)) {
      return Optional.empty();
    }
    authorizeCreate(context, name, ObjectType.NAMESPACE);
    Map<String, String> properties = new HashMap<>(statement.options().properties());
    Optional.ofNullable(statement.options().location())
        .ifPresent(location -> properties.put("location", location));
    return Optional.of(caller -> namespaceService.createNamespace(caller, name, properties));
  }

  private Optional<Consumer<Caller>> planCreateView(
      StatementTokens tokens,
      StatementContext context,
      PendingWrites pending,
      WriteStatement.CreateView statement) {
    QualifiedName name = context.resolveNewName(statement.view());
    boolean exists = pending.isVisible(context.getCaller(), name, ObjectType.VIEW);
    if (exists && statement.ifExists() == IfExists.SKIP) {
      return Optional.empty();
    }
    for (int index = statement.query().first(); index < statement.query().end(); index++) {
      if (tokens.getItem(index).kind() == StatementTokens.Kind.PARAMETER) {
        throw tokens.createError(
            INVALID_INPUT, index, "The parameter", "is in a view, which cannot have one.");
      }
    }
    if (statement.columns().stream().anyMatch(column -> column.type() != null)) {
      throw new TarnException(
          INVALID_INPUT, "The columns of a view take their types from its query.");
    }
    CatalogObject replaced =
        exists && statement.ifExists() == IfExists.REPLACE
            ? objectResolver.authorizeObject(
                context.getCaller(), name, ObjectType.VIEW, Operation.CHANGE_DEFINITION)
            : null;
    if (replaced == null) {
      authorizeCreate(context, name, ObjectType.VIEW);
    }
    BoundQuery query = new ComposedQuery(tokens).append(statement.query()).bind(context);
    if (replaced != null && query.readsTable(replaced.getId())) {
      throw new TarnException(
          INVALID_INPUT, "Cannot replace view %s by a query that reads it.", name);
    }
    Schema schema =
        new ColumnDefinitions(tokens, context)
            .createSchema(statement.columns(), query.getColumns());
    QualifiedName namespace = context.getDefaultNamespace();
    ViewVersion version =
        ImmutableViewVersion.builder()
            .versionId(1)
            .schemaId(schema.schemaId())
            .timestampMillis(System.currentTimeMillis())
            .putSummary("engine-name", "tarn")
            .defaultCatalog(
                ColumnPaths.isSameName(namespace.getCatalog(), name.getCatalog())
                    ? null
                    : namespace.getCatalog())
            .defaultNamespace(namespace.toNamespace())
            .addRepresentations(
                ImmutableSQLViewRepresentation.builder()
                    .dialect(getViewDialect(tokens.getDialect()))
                    .sql(tokens.getText(statement.query()))
                    .build())
            .build();
    Map<String, String> properties = statement.options().properties();
    return Optional.of(
        replaced == null
            ? caller ->
                createService.createView(
                    caller,
                    name,
                    ImmutableCreateViewRequest.builder()
                        .name(name.getLastPart())
                        .location(statement.options().location())
                        .schema(schema)
                        .viewVersion(version)
                        .properties(properties)
                        .build())
            : caller -> replaceView(caller, name, version, schema, properties));
  }

  /**
   * The library refuses to drop another engine's SQL, unless replace.drop-dialect.allowed is set.
   */
  private void replaceView(
      Caller caller,
      QualifiedName name,
      ViewVersion version,
      Schema schema,
      Map<String, String> properties) {
    ViewMetadata base =
        metadataStore.getMetadata(
            ViewFormat.INSTANCE,
            objectResolver.authorizeObject(
                caller, name, ObjectType.VIEW, Operation.CHANGE_DEFINITION));
    List<MetadataUpdate> updates =
        TableFormat.translateValidationErrors(() ->
            ViewMetadata.buildFrom(base)
                .setProperties(properties)
                .setCurrentVersion(version, schema)
                .build()
                .changes());
    commitService.commitChanges(
        caller,
        ViewFormat.INSTANCE,
        List.of(
            new CommitService.Change(
                name,
                new UpdateTableRequest(
                    UpdateRequirements.forReplaceView(base, updates), updates))));
  }
}
