package dev.tarn.bigquery;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static dev.tarn.error.ErrorCode.UNSUPPORTED;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.primitives.Longs;
import dev.tarn.access.ObjectResolver;
import dev.tarn.access.ReadAccess;
import dev.tarn.catalog.ListingService;
import dev.tarn.catalog.lifecycle.DropService;
import dev.tarn.catalog.metadata.MetadataStore;
import dev.tarn.catalog.metadata.TableFormat;
import dev.tarn.catalog.metadata.ViewFormat;
import dev.tarn.error.TarnException;
import dev.tarn.http.Request;
import dev.tarn.http.Response;
import dev.tarn.http.Route;
import dev.tarn.model.CatalogObject;
import dev.tarn.model.ObjectType;
import dev.tarn.model.Page;
import dev.tarn.model.QualifiedName;
import dev.tarn.sql.stored.StoredJob;
import dev.tarn.sql.stored.StoredJobService;
import dev.tarn.sql.stored.StoredResult;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.view.SQLViewRepresentation;
import org.apache.iceberg.view.ViewMetadata;

/**
 * The methods of {@code tables} and {@code tabledata}, for tables, views, and the results of jobs.
 */
public final class TableResourceRoutes {
  private static final String TABLES = " /{projectId}/datasets/{datasetId}/tables";

  private final DatasetNames names;
  private final ListingService listingService;
  private final ObjectResolver objectResolver;
  private final MetadataStore metadataStore;
  private final DropService dropService;
  private final StoredJobService jobService;
  private final TableDataReader dataReader;

  public TableResourceRoutes(
      DatasetNames names,
      ListingService listingService,
      ObjectResolver objectResolver,
      MetadataStore metadataStore,
      DropService dropService,
      StoredJobService jobService,
      TableDataReader dataReader) {
    this.names = names;
    this.listingService = listingService;
    this.objectResolver = objectResolver;
    this.metadataStore = metadataStore;
    this.dropService = dropService;
    this.jobService = jobService;
    this.dataReader = dataReader;
  }

  public List<Route> listRoutes() {
    return List.of(
        Discovery.createRoute("GET" + TABLES, "tables-list", this::handleList),
        Discovery.createRoute("GET" + TABLES + "/{tableId}", "tables-get", this::handleGet),
        Discovery.createRoute(
            "DELETE" + TABLES + "/{tableId}", "tables-delete", this::handleDelete),
        Discovery.createRoute(
            "GET" + TABLES + "/{tableId}/data", "tabledata-list", this::handleListRows));
  }

  private QualifiedName resolveTable(Request request) {
    return names.resolveDataset(request).resolveChild(request.getPathParameter("tableId"));
  }

  private static ObjectNode encodeTable(Request request, String name, ObjectType type) {
    String project = request.getPathParameter("projectId");
    String dataset = request.getPathParameter("datasetId");
    ObjectNode json =
        JsonFields.createObject()
            .put("kind", "bigquery#table")
            .put("id", project + ":" + dataset + "." + name)
            .put("type", type.name())
            .put("location", JobEncoder.LOCATION);
    json.putObject("tableReference")
        .put("projectId", project)
        .put("datasetId", dataset)
        .put("tableId", name);
    return json;
  }

  private Response handleList(Request request) {
    // Tables and views sort after this key, and namespaces before it.
    String token = request.getQueryParameter("pageToken", "");
    int size = PageRequest.parseListSize(request);
    Page.Request page =
        token.isEmpty()
            ? new Page.Request(ObjectType.TABLE.toNameKey(""), size)
            : Page.Request.of(token, size);
    ListingService.Contents contents =
        listingService.listContents(request.getCaller(), names.resolveDataset(request), page);
    ObjectNode json = JsonFields.createObject().put("kind", "bigquery#tableList");
    json.putArray("tables")
        .addAll(
            contents.entries().stream()
                .filter(entry -> !entry.kind().isContainer())
                .map(entry ->
                    encodeTable(request, entry.name(), entry.kind())
                        .put("creationTime", Long.toString(entry.changedAt())))
                .toList());
    return Response.createJson(
        contents.nextToken() == null ? json : json.put("nextPageToken", contents.nextToken()));
  }

  /** The result that the request names as a table, if it is in the dataset of results. */
  private Optional<StoredResult> findResult(Request request) {
    if (!request.getPathParameter("datasetId").equals(JobEncoder.RESULT_DATASET)) {
      return Optional.empty();
    }
    if (!request.getQueryParameter("selectedFields", "").isEmpty()) {
      throw new TarnException(
          UNSUPPORTED,
          "Tarn does not support the option selectedFields on a query's result. Select the columns in the query.");
    }
    StoredJob job = jobService.getJob(request.getCaller(), request.getPathParameter("tableId"));
    if (!job.isDone() || job.outcome().failure() != null || job.outcome().writeResult() != null) {
      throw new NoSuchTableException("Job %s has no result.", job.name());
    }
    return Optional.of(jobService.openResult(request.getCaller(), job));
  }

  private Response handleGet(Request request) {
    Optional<StoredResult> result = findResult(request);
    if (result.isPresent()) {
      return Response.createJson(
          encodeTable(request, request.getPathParameter("tableId"), ObjectType.TABLE)
              .put("numRows", Long.toString(result.get().getRowCount()))
              .set("schema", SchemaEncoder.encodeResult(result.get().getColumns())));
    }
    QualifiedName name = resolveTable(request);
    ReadAccess access =
        objectResolver.resolveForRead(
            request.getCaller(),
            name,
            names.getRelationType(request.getCaller(), name),
            ReadAccess.Level.METADATA);
    CatalogObject relation = access.getRelation();
    ObjectNode json =
        encodeTable(request, relation.name(), relation.kind())
            .put("etag", Long.toString(relation.version()))
            .put("creationTime", Long.toString(relation.changedAt()));
    if (relation.kind() == ObjectType.VIEW) {
      ViewMetadata view = metadataStore.getMetadata(ViewFormat.INSTANCE, relation);
      putDefinition(
          request, json, view.schema(), view.properties(), view.currentVersion().timestampMillis());
      List<SQLViewRepresentation> texts =
          Lists.newArrayList(
              Iterables.filter(
                  view.currentVersion().representations(), SQLViewRepresentation.class));
      json.putObject("view")
          .put("useLegacySql", false)
          .put(
              "query",
              texts.stream()
                  .filter(text -> text.dialect().equalsIgnoreCase("googlesql"))
                  .findFirst()
                  .map(SQLViewRepresentation::sql)
                  .or(() ->
                      texts.stream()
                          .findFirst()
                          .map(
                              text -> "-- In the dialect of " + text.dialect() + "\n" + text.sql()))
                  .orElse(""));
    } else {
      TableMetadata table = metadataStore.getMetadata(TableFormat.INSTANCE, relation);
      putDefinition(request, json, table.schema(), table.properties(), table.lastUpdatedMillis());
      dataReader
          .findRowCount(access, table)
          .ifPresent(rowCount -> json.put("numRows", rowCount.toString()));
      Optional.ofNullable(table.currentSnapshot())
          .map(Snapshot::summary)
          .map(summary -> summary.get(SnapshotSummary.TOTAL_FILE_SIZE_PROP))
          .map(Longs::tryParse)
          .ifPresent(byteCount -> json.put("numBytes", byteCount.toString()));
    }
    return Response.createJson(json);
  }

  private static void putDefinition(
      Request request,
      ObjectNode json,
      Schema schema,
      Map<String, String> properties,
      long modifiedAt) {
    json.put("lastModifiedTime", Long.toString(modifiedAt))
        .set("schema", SchemaEncoder.encodeTable(selectColumns(request, schema)));
    Optional.ofNullable(properties.get("comment"))
        .ifPresent(comment -> json.put("description", comment));
  }

  /** The columns in the order of {@code selectedFields}, in which the Python client reads them. */
  static List<NestedField> selectColumns(Request request, Schema schema) {
    List<String> selected =
        Splitter.on(',')
            .trimResults()
            .omitEmptyStrings()
            .splitToList(request.getQueryParameter("selectedFields", ""));
    return selected.isEmpty()
        ? schema.columns()
        : selected.stream()
            .map(name ->
                Optional.ofNullable(schema.asStruct().field(name))
                    .or(() -> Optional.ofNullable(schema.asStruct().caseInsensitiveField(name)))
                    .orElseThrow(() ->
                        new TarnException(
                            INVALID_INPUT,
                            "The table has no column %s. selectedFields takes whole columns, and no nested field.",
                            name)))
            .distinct()
            .toList();
  }

  private Response handleListRows(Request request) {
    PageRequest page = PageRequest.parseQuery(request);
    ObjectNode json = JsonFields.createObject().put("kind", "bigquery#tableDataList");
    Optional<StoredResult> result = findResult(request);
    if (result.isPresent()) {
      return JobEncoder.createPageResponse(request, result.get(), page, json);
    }
    QualifiedName name = resolveTable(request);
    if (names.getRelationType(request.getCaller(), name) == ObjectType.VIEW) {
      throw new TarnException(
          INVALID_INPUT, "Cannot list the rows of %s, which is a view. Query it.", name);
    }
    return dataReader.readPage(request, name, page, json);
  }

  /** A table stays restorable for its catalog's retention, as after any drop. */
  private Response handleDelete(Request request) {
    QualifiedName name = resolveTable(request);
    if (names.getRelationType(request.getCaller(), name) == ObjectType.VIEW) {
      dropService.dropView(request.getCaller(), name);
    } else {
      dropService.dropTable(request.getCaller(), name, DropService.Files.KEEP);
    }
    return Response.createNoContent();
  }
}
