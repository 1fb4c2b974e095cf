package dev.tarn.maintenance;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;

import com.google.common.collect.Sets;
import dev.tarn.StableNames;
import dev.tarn.access.AccessControl;
import dev.tarn.catalog.lifecycle.DropService;
import dev.tarn.catalog.metadata.MetadataStore;
import dev.tarn.catalog.metadata.TableFormat;
import dev.tarn.error.TarnException;
import dev.tarn.identity.Caller;
import dev.tarn.maintenance.context.Policy;
import dev.tarn.maintenance.context.TableJobContext;
import dev.tarn.maintenance.context.TableJobContextFactory;
import dev.tarn.maintenance.erasure.ErasureCondition;
import dev.tarn.maintenance.erasure.ErasureService;
import dev.tarn.maintenance.erasure.RowMatcher;
import dev.tarn.maintenance.erasure.TableOutcome;
import dev.tarn.model.CatalogObject;
import dev.tarn.model.QualifiedName;
import dev.tarn.objects.CatalogObjectStore;
import dev.tarn.sql.QueryService;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NotFoundException;

/**
 * Finds the tables to which the condition of an erasure applies, and says what erasing them would
 * do.
 */
public final class ConditionalErasurePlanner {
  private static final int MAX_TABLES = 10_000;

  /** What an erasure by condition would do. */
  @StableNames("response.conditional-erasure-preview")
  public record Preview(String object, List<TableOutcome> tables, List<String> notCovered) {}

  private final CatalogObjectStore objectStore;
  private final AccessControl accessControl;
  private final MetadataStore metadataStore;
  private final DropService dropService;
  private final TableJobContextFactory contextFactory;
  private final PolicyService policyService;
  private final ErasureService erasureService;
  private final QueryService queryService;

  public ConditionalErasurePlanner(
      CatalogObjectStore objectStore,
      AccessControl accessControl,
      MetadataStore metadataStore,
      DropService dropService,
      TableJobContextFactory contextFactory,
      PolicyService policyService,
      ErasureService erasureService,
      QueryService queryService) {
    this.objectStore = objectStore;
    this.accessControl = accessControl;
    this.metadataStore = metadataStore;
    this.dropService = dropService;
    this.contextFactory = contextFactory;
    this.policyService = policyService;
    this.erasureService = erasureService;
    this.queryService = queryService;
  }

  /**
   * Each table at or under {@code object}, which the caller may describe. Those to process are
   * pending.
   */
  List<TableOutcome> planTables(Caller caller, CatalogObject object, ErasureCondition condition) {
    QualifiedName name = objectStore.getQualifiedName(object);
    List<CatalogObject> tables = new ArrayList<>(objectStore.listTablesIn(object));
    if (object.kind().isContainer()) {
      tables.addAll(dropService.listRestorable(caller, name));
    }
    if (tables.size() > MAX_TABLES) {
      throw new TarnException(
          INVALID_INPUT,
          "Cannot erase in %s: its tables are past the limit of %d. Erase in each namespace.",
          name,
          MAX_TABLES);
    }
    Set<String> columns = new RowMatcher(queryService, caller, condition).listColumns();
    // Until one table has them all, a name can be a value that lacks its quotes.
    if (tables.stream()
        .noneMatch(table ->
            findMetadata(table)
                .filter(
                    metadata -> RowMatcher.findColumns(metadata.schema(), columns).equals(columns))
                .isPresent())) {
      throw new TarnException(
          INVALID_INPUT,
          "Cannot erase in %s: no table there has all columns of the condition. Check their names, and put text in single quotes: email = 'name@example.org'",
          name);
    }
    return tables.stream()
        .map(table -> planTable(caller, table, condition, columns))
        .sorted(Comparator.comparing(TableOutcome::table))
        .toList();
  }

  private Optional<TableMetadata> findMetadata(CatalogObject table) {
    try {
      return Optional.of(metadataStore.getMetadata(TableFormat.INSTANCE, table));
    } catch (NotFoundException | TarnException _) {
      return Optional.empty();
    }
  }

  private TableOutcome planTable(
      Caller caller, CatalogObject table, ErasureCondition condition, Set<String> columns) {
    TableOutcome outcome =
        TableOutcome.createPending(table.getId(), objectStore.getQualifiedName(table));
    TableMetadata metadata = findMetadata(table).orElse(null);
    if (metadata == null) {
      return outcome.withFailure("Its metadata cannot be read.");
    }
    Set<String> missing =
        Sets.difference(columns, RowMatcher.findColumns(metadata.schema(), columns));
    if (!missing.isEmpty()) {
      String lacks = "It lacks " + String.join(", ", missing) + ".";
      if (missing.size() < columns.size() && condition.hasAlternatives()) {
        return outcome.withFailure(
            lacks + " Its other columns can still match: erase in it with a condition on those.");
      }
      boolean hadColumns =
          metadata.schemas().stream()
              .anyMatch(schema -> RowMatcher.findColumns(schema, columns).equals(columns));
      return outcome.withStatus(
          TableOutcome.Status.LACKS_COLUMNS,
          List.of(
              hadColumns
                  ? lacks
                      + " An earlier schema has them: use the new names, or remove a dropped column with tarn erase."
                  : lacks),
          List.of());
    }
    if (!table.isLive()) {
      return outcome.withFailure(
          "It is dropped, and its files are kept. Delete them with tarn table purge, or restore it with tarn table undrop.");
    }
    try {
      accessControl.checkCanGovern(caller, table);
      contextFactory.openReadOnlyContext(caller, table).checkMayDelete();
      return outcome;
    } catch (ForbiddenException | TarnException e) {
      return outcome.withFailure(e.getMessage());
    }
  }

  /** Changes nothing. */
  Preview previewErasure(
      Caller caller,
      CatalogObject object,
      ErasureCondition condition,
      Map<String, String> settings) {
    RowMatcher matcher = new RowMatcher(queryService, caller, condition);
    List<TableOutcome> tables =
        planTables(caller, object, condition).stream()
            .map(table ->
                table.status() == TableOutcome.Status.PENDING
                    ? previewTable(caller, table, matcher, settings)
                    : table)
            .toList();
    return new Preview(
        objectStore.getQualifiedName(object).toString(),
        tables,
        ErasureService.NOT_COVERED_BY_CONDITION);
  }

  private TableOutcome previewTable(
      Caller caller, TableOutcome outcome, RowMatcher matcher, Map<String, String> settings) {
    try {
      CatalogObject table = contextFactory.requireLiveTable(outcome.parseId());
      QualifiedName name = objectStore.getQualifiedName(table);
      long rowCount = matcher.countRows(name);
      TableJobContext context = contextFactory.openReadOnlyContext(caller, table);
      Policy policy = policyService.getEffectivePolicy(table).withOverrides(settings);
      ErasureService.Preview preview =
          rowCount > 0
              ? erasureService.previewErasureAfterDelete(context, policy)
              : erasureService.previewErasure(context, policy);
      List<String> holders = new ArrayList<>(preview.holders());
      holders.addAll(
          ErasureService.describeRefs(
              context.getMetadata(), matcher.findMatchesOutsideMain(name, context.getMetadata())));
      return outcome
          .withRows(rowCount)
          .withStatus(TableOutcome.Status.PENDING, preview.losses(), holders);
    } catch (TarnException | NotFoundException | NoSuchTableException e) {
      return outcome.withFailure(e.getMessage());
    }
  }
}
