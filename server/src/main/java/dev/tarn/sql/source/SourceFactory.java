package dev.tarn.sql.source;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static dev.tarn.error.ErrorCode.UNSUPPORTED;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.primitives.Longs;
import dev.tarn.access.ReadAccess;
import dev.tarn.catalog.metadata.MetadataStore;
import dev.tarn.catalog.metadata.TableFormat;
import dev.tarn.data.read.MetadataTableReader;
import dev.tarn.data.read.TableReader;
import dev.tarn.error.TarnException;
import dev.tarn.model.CatalogObject;
import dev.tarn.scan.IcebergTableFactory;
import dev.tarn.scan.ManifestCache;
import dev.tarn.scan.Scan;
import dev.tarn.sql.parser.SqlText;
import dev.tarn.sql.system.ObjectFilter;
import dev.tarn.sql.system.SystemRows;
import dev.tarn.sql.system.SystemTable;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.iceberg.MetadataTableType;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/** Creates the source that a resolved name and its time travel stand for. */
public final class SourceFactory {
  /** The names that can follow a table's. */
  public static final Set<String> DERIVED_TABLES =
      Set.of(
          "snapshots",
          "files",
          "delete_files",
          "partitions",
          "history",
          "refs",
          "manifests",
          "changes");

  private static final Set<String> OF_A_SNAPSHOT =
      Set.of("files", "delete_files", "partitions", "manifests");

  /**
   * Evaluates the expression of a time travel clause. A time is in milliseconds since the epoch.
   */
  public interface Evaluator {
    JsonNode evaluateExpression(String expression, boolean isByTime);
  }

  private final MetadataStore metadataStore;
  private final ManifestCache manifestCache;
  private final IcebergTableFactory tableFactory;
  private final TableReader reader;
  private final SystemRows systemRows;

  public SourceFactory(
      MetadataStore metadataStore,
      ManifestCache manifestCache,
      IcebergTableFactory tableFactory,
      TableReader reader,
      SystemRows systemRows) {
    this.metadataStore = metadataStore;
    this.manifestCache = manifestCache;
    this.tableFactory = tableFactory;
    this.reader = reader;
    this.systemRows = systemRows;
  }

  public RelationSource createSystemSource(
      SystemRows.Reader systemReader, SystemTable table, ObjectFilter filter) {
    return new SystemSource(table, () -> systemRows.listRows(systemReader, table, filter));
  }

  public TargetSource createTargetSource(Scan scan) {
    return new TargetSource(manifestCache, reader, scan);
  }

  /**
   * The source for a name of a table.
   *
   * @param staged the table with the writes of the current transaction, if it has any
   * @param derived one of {@link #DERIVED_TABLES}, or null for the table itself
   */
  public RelationSource createTableSource(
      ReadAccess access,
      Optional<TableMetadata> staged,
      @Nullable String derived,
      SqlText.@Nullable TimeTravel travel,
      boolean hasLineage,
      Evaluator evaluator) {
    if (staged.isPresent() && (derived != null || travel != null)) {
      throw new TarnException(
          UNSUPPORTED,
          "Cannot read the history or the metadata tables of %s in the transaction that changes it. Commit first.",
          access.getRelation().name());
    }
    Scan current =
        Scan.of(
            access,
            staged.orElseGet(
                () -> metadataStore.getMetadata(TableFormat.INSTANCE, access.getRelation())));
    String since = travel == null ? null : travel.since();
    if ("changes".equals(derived) != (since != null)) {
      throw new TarnException(
          INVALID_INPUT,
          "A range of snapshots goes with the changes of a table: %s.changes FOR VERSION BETWEEN first AND last, or FOR SYSTEM_TIME BETWEEN.",
          access.getRelation().name());
    }
    if (travel != null && since != null) {
      Function<String, Scan> selectSnapshot =
          expression ->
              current.atSnapshot(
                  requireNonNull(
                          applyTimeTravel(current, expression, travel.isByTime(), evaluator)
                              .snapshot())
                      .snapshotId());
      return new ChangesSource(
          manifestCache,
          reader,
          selectSnapshot.apply(since),
          selectSnapshot.apply(travel.expression()));
    }
    if (travel != null && derived != null && !OF_A_SNAPSHOT.contains(derived)) {
      throw new TarnException(
          UNSUPPORTED,
          "Of the metadata tables, only files, delete_files, partitions and manifests have time travel.");
    }
    Scan scan =
        travel == null
            ? current
            : applyTimeTravel(current, travel.expression(), travel.isByTime(), evaluator);
    return derived == null
        ? new TableSource(manifestCache, reader, scan, hasLineage)
        : new MetadataSource(
            MetadataTableReader.createScan(
                tableFactory.openTable(access), MetadataTableType.from(derived), scan));
  }

  private static Scan applyTimeTravel(
      Scan now, String expression, boolean isByTime, Evaluator evaluator) {
    CatalogObject table = now.table();
    JsonNode requested = evaluator.evaluateExpression(expression, isByTime);
    if (isByTime) {
      return now.atSnapshot(
              now.metadata().snapshotLog().stream()
                  .filter(entry ->
                      requested.isNumber() && entry.timestampMillis() <= requested.asLong())
                  .reduce((_, later) -> later)
                  .orElseThrow(() ->
                      new TarnException(
                          INVALID_INPUT,
                          "Table %s has no snapshot from %s or before.",
                          table.name(),
                          expression))
                  .snapshotId())
          .withSnapshotSchema();
    }
    SnapshotRef ref = requested.isTextual() ? now.metadata().ref(requested.asText()) : null;
    Long id = ref == null ? Longs.tryParse(requested.asText()) : Long.valueOf(ref.snapshotId());
    if (id == null) {
      throw new TarnException(
          INVALID_INPUT,
          "Table %s has no branch or tag %s. It has %s.",
          table.name(),
          requested,
          now.metadata().refs().keySet());
    }
    return ref != null && ref.isBranch()
        ? now.atSnapshot(id)
        : now.atSnapshot(id).withSnapshotSchema();
  }
}
