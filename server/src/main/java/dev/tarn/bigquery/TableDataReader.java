package dev.tarn.bigquery;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Joiner;
import com.google.common.base.Verify;
import dev.tarn.access.ObjectResolver;
import dev.tarn.access.Operation;
import dev.tarn.access.ReadAccess;
import dev.tarn.catalog.metadata.MetadataStore;
import dev.tarn.catalog.metadata.TableFormat;
import dev.tarn.engine.DuckSql;
import dev.tarn.error.TarnException;
import dev.tarn.http.Request;
import dev.tarn.http.Response;
import dev.tarn.identity.Caller;
import dev.tarn.model.ObjectType;
import dev.tarn.model.QualifiedName;
import dev.tarn.scan.RowCounter;
import dev.tarn.sql.Cursor;
import dev.tarn.sql.QueryRequest;
import dev.tarn.sql.QueryService;
import dev.tarn.sql.Session;
import dev.tarn.sql.dialect.Dialect;
import dev.tarn.sql.result.RowBatch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Pages through a table without storing it. Each page is a query with LIMIT and OFFSET, and its
 * token names the snapshot, so commits between pages neither repeat nor skip a row.
 */
public final class TableDataReader {
  /** What a token holds after the index of its row. */
  private record Position(long tableId, long snapshotId, long schemaId, long totalRows) {
    static Position parseNumbers(List<Long> numbers) {
      if (numbers.size() != 4) {
        throw PageRequest.createTokenError();
      }
      return new Position(numbers.get(0), numbers.get(1), numbers.get(2), numbers.get(3));
    }

    String formatToken(long firstRow) {
      return Joiner.on(':').join(firstRow, tableId, snapshotId, schemaId, totalRows);
    }
  }

  private final ObjectResolver objectResolver;
  private final MetadataStore metadataStore;
  private final RowCounter rowCounter;
  private final QueryService queryService;

  public TableDataReader(
      ObjectResolver objectResolver,
      MetadataStore metadataStore,
      RowCounter rowCounter,
      QueryService queryService) {
    this.objectResolver = objectResolver;
    this.metadataStore = metadataStore;
    this.rowCounter = rowCounter;
    this.queryService = queryService;
  }

  /** Empty if only reading the rows can tell. */
  Optional<Long> findRowCount(ReadAccess access, TableMetadata table) {
    return table.currentSnapshot() == null
        ? Optional.of(0L)
        : Optional.ofNullable(
            rowCounter.describeSnapshot(access, table, table.currentSnapshot()).rows());
  }

  /** Adds the page to {@code json}. */
  Response readPage(Request request, QualifiedName name, PageRequest page, ObjectNode json) {
    Caller caller = request.getCaller();
    ReadAccess access =
        objectResolver.resolveForRead(caller, name, ObjectType.TABLE, ReadAccess.Level.FILES);
    TableMetadata table = metadataStore.getMetadata(TableFormat.INSTANCE, access.getRelation());
    List<NestedField> columns = TableResourceRoutes.selectColumns(request, table.schema());
    if (table.currentSnapshot() == null && page.position().isEmpty()) {
      return Response.createJson(json.put("totalRows", "0"));
    }
    Position given = page.position().isEmpty() ? null : Position.parseNumbers(page.position());
    Snapshot snapshot =
        given == null ? table.currentSnapshot() : table.snapshot(given.snapshotId());
    if (snapshot == null
        || (given != null
            && (given.tableId() != access.getRelation().getId()
                || given.schemaId() != table.currentSchemaId()))) {
      throw createChangedError(name);
    }
    // Time travel reads the snapshot's own schema, so after a change of the schema only the current
    // snapshot can be read.
    boolean isPinned = Objects.equals(snapshot.schemaId(), table.currentSchemaId());
    String source =
        " FROM "
            + QueryService.quoteName(name)
            + (isPinned ? " FOR VERSION AS OF " + snapshot.snapshotId() : "");
    try {
      long totalRows =
          given != null
              ? given.totalRows()
              : findRowCount(access, table).orElseGet(() -> countRows(caller, source));
      RowPage rows = new RowPage(page.maxRows(), page.timestampFormat());
      if (page.maxRows() > 0 && page.firstRow() < totalRows) {
        String select =
            columns.stream()
                .map(column -> DuckSql.quoteIdentifier(column.name()))
                .collect(joining(", ", "SELECT ", ""));
        readRows(
            request,
            select + source + " LIMIT " + page.maxRows() + " OFFSET " + page.firstRow(),
            rows);
      }
      if (!isPinned && !isCurrent(caller, name, snapshot, table.currentSchemaId())) {
        throw createChangedError(name);
      }
      long nextRow = page.firstRow() + rows.getRowCount();
      if (nextRow < totalRows) {
        json.put(
            "pageToken",
            new Position(
                    access.getRelation().getId(),
                    snapshot.snapshotId(),
                    table.currentSchemaId(),
                    totalRows)
                .formatToken(nextRow));
      }
      return rows.createResponse(request, json.put("totalRows", Long.toString(totalRows)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private boolean isCurrent(Caller caller, QualifiedName name, Snapshot snapshot, int schemaId) {
    TableMetadata table =
        metadataStore.getMetadata(
            TableFormat.INSTANCE,
            objectResolver.authorizeObject(
                caller, name, ObjectType.TABLE, Operation.READ_METADATA));
    return table.currentSchemaId() == schemaId
        && table.currentSnapshot() != null
        && table.currentSnapshot().snapshotId() == snapshot.snapshotId();
  }

  private static TarnException createChangedError(QualifiedName name) {
    return new TarnException(
        INVALID_INPUT,
        "Cannot continue to list the rows of %s: its schema has changed, or the snapshot has expired. Start again from the first page.",
        name);
  }

  private static QueryRequest createQuery(Caller caller, String sql) {
    return new QueryRequest(Session.create(caller, Dialect.DUCKDB, null, Map.of()), sql, List.of())
        .withoutWrites();
  }

  private long countRows(Caller caller, String source) {
    try (Cursor cursor = queryService.openCursor(createQuery(caller, "SELECT count(*)" + source))) {
      long rowCount =
          Long.parseLong(cursor.nextBatch().orElseThrow().formatText(0, 0).orElseThrow());
      // Closing a cursor before its end would count as a cancellation.
      Verify.verify(cursor.nextBatch().isEmpty());
      return rowCount;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void readRows(Request request, String sql, RowPage rows) throws IOException {
    QueryRequest query = createQuery(request.getCaller(), sql);
    request.onDisconnect(query::cancelQuery);
    try (Cursor cursor = queryService.openCursor(query)) {
      for (Optional<RowBatch> batch = cursor.nextBatch();
          batch.isPresent();
          batch = cursor.nextBatch()) {
        for (int index = 0; index < batch.get().getRowCount(); index++) {
          if (!rows.acceptRow(batch.get(), index) && rows.isPastByteLimit()) {
            return;
          }
        }
      }
    }
  }
}
