package dev.tarn.sql.system;

import com.google.common.base.Ascii;
import dev.tarn.catalog.metadata.MetadataStore;
import dev.tarn.catalog.metadata.RelationDefinition;
import dev.tarn.engine.DuckSql;
import dev.tarn.error.TarnException;
import dev.tarn.identity.Caller;
import dev.tarn.manifest.ParallelExecutor;
import dev.tarn.model.CatalogObject;
import dev.tarn.model.ObjectType;
import dev.tarn.sql.system.ObjectLister.RelationItem;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Produces the rows of system tables, as a map from column to value for each. */
public final class SystemRows {
  private static final int PG_CATALOG_OID = 11;
  private static final int OWNER_OID = 10;
  private static final int PARALLEL_RELATIONS = 128;

  /**
   * Who asks, and for which catalog.
   *
   * @param usesPostgresTypes whether information_schema names types as PostgreSQL does, or else as
   *     DuckDB
   */
  public record Reader(
      Caller caller,
      Supplier<CatalogObject> catalog,
      Map<String, String> settings,
      boolean usesPostgresTypes) {}

  private interface RowFactory {
    Stream<Map<String, Object>> createRows(RelationItem relation, RelationDefinition definition);
  }

  private final ObjectLister lister;
  private final MetadataStore metadataStore;

  public SystemRows(ObjectLister lister, MetadataStore metadataStore) {
    this.lister = lister;
    this.metadataStore = metadataStore;
  }

  /** The rows are produced as the stream is consumed. */
  public Stream<Map<String, Object>> listRows(
      Reader reader, SystemTable table, ObjectFilter filter) {
    Caller caller = reader.caller();
    return switch (table.name()) {
      case "pg_database" ->
          lister.listCatalogs(caller).stream()
              .map(catalog -> createRow("oid", catalog.getId(), "datname", catalog.name()));
      case "pg_roles", "pg_user" ->
          Stream.of(
              createRow(
                  "oid",
                  OWNER_OID + 1,
                  "rolname",
                  caller.getName(),
                  "usesysid",
                  OWNER_OID + 1,
                  "usename",
                  caller.getName()));
      case "pg_settings" ->
          reader.settings().entrySet().stream()
              .map(setting -> createRow("name", setting.getKey(), "setting", setting.getValue()));
      case "pg_type" -> Arrays.stream(PostgresType.values()).flatMap(SystemRows::createTypeRows);
      case "pg_namespace" ->
          Stream.concat(
              Stream.of(createRow("oid", PG_CATALOG_OID, "nspname", SystemTable.PG_CATALOG)),
              lister.listNamespaces(caller, reader.catalog().get(), filter).stream()
                  .map(namespace -> createRow("oid", namespace.id(), "nspname", namespace.name())));
      case "schemata" ->
          lister.listNamespaces(caller, reader.catalog().get(), filter).stream()
              .map(namespace ->
                  createRow(
                      "catalog_name",
                      namespace.qualifiedName().getCatalog(),
                      "schema_name",
                      namespace.name()));
      case "pg_class" ->
          listRelations(reader, filter)
              .map(relation ->
                  createRow(
                      "oid",
                      relation.id(),
                      "relname",
                      relation.name(),
                      "relnamespace",
                      relation.namespace().id(),
                      "relnspname",
                      relation.namespace().name(),
                      "relkind",
                      isView(relation) ? "v" : "r"));
      case "pg_tables" ->
          listRelations(reader, filter)
              .filter(relation -> !isView(relation))
              .map(relation ->
                  createRow(
                      "schemaname", relation.namespace().name(), "tablename", relation.name()));
      case "tables" ->
          listRelations(reader, filter)
              .map(relation ->
                  createStandardRow(
                      relation, "table_type", isView(relation) ? "VIEW" : "BASE TABLE"));
      default -> streamDefinitionRows(reader, table, filter);
    };
  }

  /** The tables whose rows need the metadata files of relations. */
  private Stream<Map<String, Object>> streamDefinitionRows(
      Reader reader, SystemTable table, ObjectFilter filter) {
    Caller caller = reader.caller();
    return switch (table.name()) {
      case "views", "pg_views", "pg_rewrite" ->
          describeRelations(
              caller,
              listRelations(reader, filter).filter(SystemRows::isView),
              (view, definition) ->
                  Stream.of(
                      createStandardRow(
                          view,
                          "view_definition",
                          definition.sql(),
                          "schemaname",
                          view.namespace().name(),
                          "viewname",
                          view.name(),
                          "definition",
                          definition.sql(),
                          "oid",
                          view.id(),
                          "ev_class",
                          view.id(),
                          "ev_action",
                          definition.sql())));
      case "pg_description" ->
          describeRelations(
              caller,
              listRelations(reader, filter),
              (relation, definition) ->
                  Stream.concat(
                          Stream.of(
                              createRow(
                                  "objoid",
                                  relation.id(),
                                  "objsubid",
                                  0,
                                  "description",
                                  definition.comment())),
                          createColumnRows(
                              definition,
                              (column, number) ->
                                  createRow(
                                      "objoid",
                                      relation.id(),
                                      "objsubid",
                                      number,
                                      "description",
                                      column.doc())))
                      .filter(row -> row.containsKey("description")));
      case "pg_attribute" ->
          describeRelations(
              caller,
              listRelations(reader, filter),
              (relation, definition) ->
                  createColumnRows(
                      definition,
                      (column, number) -> createAttributeRow(relation, column, number)));
      case "columns" ->
          describeRelations(
              caller,
              listRelations(reader, filter),
              (relation, definition) ->
                  createColumnRows(
                      definition,
                      (column, number) -> createColumnRow(reader, relation, column, number)));
      default -> Stream.empty();
    };
  }

  private Stream<RelationItem> listRelations(Reader reader, ObjectFilter filter) {
    return lister.streamRelations(reader.caller(), reader.catalog().get(), filter);
  }

  private static boolean isView(RelationItem relation) {
    return relation.kind() == ObjectType.VIEW;
  }

  private Stream<Map<String, Object>> describeRelations(
      Caller caller, Stream<RelationItem> relations, RowFactory factory) {
    return relations
        .gather(Gatherers.windowFixed(PARALLEL_RELATIONS))
        .flatMap(window ->
            ParallelExecutor.mapInParallel(
                window,
                relation ->
                    lister
                        .findReadAccess(caller, relation)
                        .flatMap(access ->
                            RelationDefinition.tryLoad(metadataStore, access.getRelation()))
                        .stream()
                        .flatMap(definition -> factory.createRows(relation, definition))
                        .toList())
                .stream())
        .flatMap(List::stream);
  }

  private static Stream<Map<String, Object>> createColumnRows(
      RelationDefinition definition,
      BiFunction<Types.NestedField, Integer, Map<String, Object>> factory) {
    List<Types.NestedField> columns = definition.schema().columns();
    return IntStream.range(0, columns.size())
        .mapToObj(index -> factory.apply(columns.get(index), index + 1));
  }

  private static PostgresType.Usage toPostgresType(Type type) {
    // A struct is JSON whatever its fields are, even if SQL cannot tell their names apart.
    return PostgresType.fromEngineType(
        type.isNestedType()
                && !(type.isListType() && type.asListType().elementType().isPrimitiveType())
            ? "JSON"
            : DuckSql.formatType(type));
  }

  private static Map<String, Object> createAttributeRow(
      RelationItem relation, Types.NestedField column, int number) {
    PostgresType.Usage type = toPostgresType(column.type());
    return createRow(
        "attrelid",
        relation.id(),
        "attname",
        column.name(),
        "atttypid",
        type.getOid(),
        "attlen",
        type.getLength(),
        "attnum",
        number,
        "attndims",
        type.isArray() ? 1 : 0,
        "atttypmod",
        type.modifier(),
        "attnotnull",
        column.isRequired());
  }

  private static Map<String, Object> createColumnRow(
      Reader reader, RelationItem relation, Types.NestedField column, int number) {
    PostgresType.Usage type = toPostgresType(column.type());
    String typeName =
        reader.usesPostgresTypes()
            ? (type.isArray() ? "ARRAY" : type.element().getSqlName())
            : formatEngineType(column.type());
    Map<String, Object> row =
        createStandardRow(
            relation,
            "column_name",
            column.name(),
            "ordinal_position",
            number,
            "is_nullable",
            column.isRequired() ? "NO" : "YES",
            "data_type",
            typeName,
            "udt_catalog",
            relation.namespace().qualifiedName().getCatalog(),
            "udt_name",
            (type.isArray() ? "_" : "") + type.element().getCatalogName(),
            "comment",
            column.doc());
    if (column.type() instanceof Types.DecimalType decimal) {
      row.putAll(
          createRow(
              "numeric_precision",
              decimal.precision(),
              "numeric_precision_radix",
              10,
              "numeric_scale",
              decimal.scale()));
    }
    return row;
  }

  private static String formatEngineType(Type type) {
    try {
      return type.isPrimitiveType()
          ? Ascii.toUpperCase(DuckSql.formatType(type)).replace(" ", "")
          : DuckSql.formatType(type);
    } catch (TarnException _) {
      return type.toString();
    }
  }

  private static Stream<Map<String, Object>> createTypeRows(PostgresType type) {
    String name = type.getCatalogName();
    return Stream.of(
        createRow(
            "oid",
            type.getOid(),
            "typname",
            name,
            "typlen",
            new PostgresType.Usage(type, false, -1).getLength(),
            "typcategory",
            String.valueOf(type.getCategory()),
            "typarray",
            type.getArrayOid(),
            "typinput",
            name + "in",
            "typreceive",
            name + "recv"),
        createRow(
            "oid",
            type.getArrayOid(),
            "typname",
            "_" + name,
            "typlen",
            -1,
            "typcategory",
            "A",
            "typelem",
            type.getOid(),
            "typinput",
            "array_in",
            "typreceive",
            "array_recv"));
  }

  private static Map<String, Object> createStandardRow(
      RelationItem relation, @Nullable Object... pairs) {
    Map<String, Object> row = createRow(pairs);
    row.putAll(
        Map.of(
            "table_catalog",
            relation.namespace().qualifiedName().getCatalog(),
            "table_schema",
            relation.namespace().name(),
            "table_name",
            relation.name()));
    return row;
  }

  /** From columns and values in turn. A table ignores the columns that it lacks. */
  private static Map<String, Object> createRow(@Nullable Object... pairs) {
    Map<String, Object> row = new LinkedHashMap<>();
    for (int index = 0; index < pairs.length; index += 2) {
      Object value = pairs[index + 1];
      if (value != null) {
        row.put(String.valueOf(pairs[index]), value);
      }
    }
    return row;
  }
}
