package dev.tarn.maintenance.erasure;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import com.google.common.base.Joiner;
import dev.tarn.StableNames;
import dev.tarn.access.ObjectResolver;
import dev.tarn.access.Operation;
import dev.tarn.database.ChangeLog;
import dev.tarn.database.Event;
import dev.tarn.database.IdGenerator;
import dev.tarn.error.TarnException;
import dev.tarn.identity.Caller;
import dev.tarn.maintenance.context.Policy;
import dev.tarn.maintenance.context.ReportFormatter;
import dev.tarn.maintenance.context.TableJobContext;
import dev.tarn.maintenance.jobs.Job;
import dev.tarn.maintenance.jobs.JobJsonCodec;
import dev.tarn.maintenance.jobs.JobQueue;
import dev.tarn.model.CatalogObject;
import dev.tarn.model.QualifiedName;
import dev.tarn.objects.CatalogObjectStore;
import dev.tarn.objects.ObjectAction;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.NotFoundException;
import org.jspecify.annotations.Nullable;

/** Runs erasures, and keeps their receipts. A receipt outlives its table and never expires. */
public final class ErasureService {
  static final List<String> NOT_COVERED =
      List.of(
          "Rows deleted after the cutoff, and files that other writers made after it.",
          "Copies elsewhere: other tables, exports, engines' caches, logs and checkpoints, backups and replicas.",
          "What the storage keeps below its files: disk blocks, disk snapshots, unfinished uploads, folder markers.",
          "The disk of a Tarn node that crashed and has not started again.",
          "Files outside the table's locations whose manifests an engine deleted.",
          "Values in the table's names, properties and defaults.");

  public static final List<String> NOT_COVERED_BY_CONDITION =
      Stream.concat(
              Stream.of(
                  "Rows that the condition does not match, that were written after the cutoff, or that are in tables without its columns.",
                  "Values in the SQL of views."),
              NOT_COVERED.stream().skip(1))
          .toList();

  /** What to do about the files outside the table's locations whose existence Tarn cannot test. */
  public enum UncheckedFiles {
    REPORT,
    ASSUME_DELETED
  }

  /**
   * What an erasure would do.
   *
   * @param holders what would keep it from succeeding
   */
  @StableNames("response.erasure-preview")
  public record Preview(
      String table,
      String rewrite,
      int snapshotsLost,
      List<String> losses,
      List<String> holders,
      List<String> notCovered) {}

  /**
   * The lasting record of one erasure.
   *
   * @param cutoff it speaks of the rows deleted up to this time
   * @param complete whether the verification found nothing that holds them
   * @param tables null unless it is an erasure by condition, whose {@code table} can be a catalog
   *     or namespace
   */
  @StableNames("stored.receipt")
  public record Receipt(
      String id,
      String job,
      String table,
      String reference,
      String requestedBy,
      Instant cutoff,
      Instant finishedAt,
      boolean complete,
      List<String> done,
      List<String> holders,
      List<String> notCovered,
      @Nullable List<TableOutcome> tables) {}

  private final ChangeLog log;
  private final CatalogObjectStore objectStore;
  private final ObjectResolver objectResolver;
  private final NodeRegistry nodeRegistry;

  public ErasureService(
      ChangeLog log,
      CatalogObjectStore objectStore,
      ObjectResolver objectResolver,
      NodeRegistry nodeRegistry) {
    this.log = log;
    this.objectStore = objectStore;
    this.objectResolver = objectResolver;
    this.nodeRegistry = nodeRegistry;
  }

  /** Changes nothing. */
  public Preview previewErasure(TableJobContext context, Policy policy) {
    return new Erasure(log, context, policy, UncheckedFiles.REPORT).previewErasure();
  }

  /** Changes nothing. */
  public Preview previewErasureAfterDelete(TableJobContext context, Policy policy) {
    return new Erasure(log, context, policy, UncheckedFiles.REPORT).previewErasureAfterDelete();
  }

  /** Writes no receipt for a failure after which the job is tried again. */
  public Receipt run(
      TableJobContext context, Policy policy, Job job, String reference, UncheckedFiles unchecked) {
    Instant cutoff = Instant.now();
    List<String> done = new ArrayList<>();
    List<String> holders = eraseTable(context, policy, job, unchecked, done);
    context.reportProgress("Writing the receipt");
    Caller caller = context.getCaller();
    Receipt receipt =
        new Receipt(
            Long.toString(IdGenerator.generateId()),
            Long.toString(job.id()),
            context.getName(),
            reference,
            caller.getName(),
            cutoff,
            Instant.now(),
            holders.isEmpty(),
            done,
            holders,
            NOT_COVERED,
            null);
    saveReceipt(caller, receipt, context.getEntry().getId(), List.of(context.getEntry()));
    return receipt;
  }

  /** Adds its steps to {@code done}, and returns what still holds deleted rows. */
  public List<String> eraseTable(
      TableJobContext context,
      Policy policy,
      Job job,
      UncheckedFiles unchecked,
      List<String> done) {
    TableMaintenanceState.load(log, context.getEntry())
        .withIncompleteSince(System.currentTimeMillis())
        .save(log, context.getEntry());
    try {
      return new Erasure(log, context, policy, unchecked).run(nodeRegistry, done::add);
    } catch (TarnException | NotFoundException | UncheckedIOException e) {
      if (e instanceof UncheckedIOException && job.attempts() < Job.MAX_IO_ATTEMPTS) {
        throw e;
      }
      return List.of(
          "The erasure stopped. " + JobQueue.sanitizeReport(String.valueOf(e.getMessage())));
    }
  }

  /** The holder for those of {@code matchingSnapshotIds} that the table still has, if any. */
  public static List<String> describeRefs(TableMetadata table, List<Long> matchingSnapshotIds) {
    List<Long> retained =
        matchingSnapshotIds.stream().filter(id -> table.snapshot(id) != null).toList();
    String refs =
        table.refs().entrySet().stream()
            .filter(ref -> retained.contains(ref.getValue().snapshotId()))
            .map(ref -> " (" + ref.getKey() + ")")
            .sorted()
            .collect(joining());
    return retained.isEmpty()
        ? List.of()
        : List.of(
            "%s outside the main branch%s can have matching rows. Drop their refs with tarn table drop-ref, or publish them."
                .formatted(ReportFormatter.formatCount(retained.size(), "snapshot"), refs));
  }

  /**
   * The receipt of an erasure by condition has the id of its job, so that a repeated job finds it.
   */
  public Receipt writeCombinedReceipt(
      Caller caller, Job job, String reference, List<TableOutcome> tables) {
    List<String> holders =
        tables.stream()
            .flatMap(table -> table.holders().stream().map(holder -> table.table() + ": " + holder))
            .toList();
    List<TableOutcome> affected =
        tables.stream()
            .filter(table -> table.status() != TableOutcome.Status.LACKS_COLUMNS)
            .toList();
    List<String> done = new ArrayList<>();
    for (TableOutcome table : affected) {
      if (table.rows() != null || table.status() == TableOutcome.Status.ERASED) {
        done.add(
            "%s: deleted %s."
                .formatted(
                    table.table(),
                    table.rows() == null
                        ? "the matching rows, whose count an interruption lost"
                        : ReportFormatter.formatCount(table.rows(), "row")));
      }
    }
    if (affected.size() < tables.size()) {
      done.add(
          "Left out, for lack of the columns: "
              + Ascii.truncate(
                  tables.stream()
                      .filter(table -> table.status() == TableOutcome.Status.LACKS_COLUMNS)
                      .map(TableOutcome::table)
                      .collect(joining(", ")),
                  2000,
                  "..."));
    }
    String id = Long.toString(job.id());
    Receipt receipt =
        new Receipt(
            id,
            id,
            job.object(),
            reference,
            caller.getName(),
            job.createdAt(),
            Instant.now(),
            holders.isEmpty(),
            done,
            holders,
            NOT_COVERED_BY_CONDITION,
            tables);
    saveReceipt(
        caller,
        receipt,
        job.objectId(),
        Stream.concat(Stream.of(job.objectId()), affected.stream().map(TableOutcome::parseId))
            .distinct()
            .flatMap(objectId -> objectStore.findById(objectId).stream())
            .toList());
    return receipt;
  }

  private void saveReceipt(
      Caller caller, Receipt receipt, long objectId, List<CatalogObject> audited) {
    String outcome = (receipt.complete() ? "complete" : "incomplete") + ", receipt " + receipt.id();
    List<Event> events =
        audited.stream()
            .map(object -> objectStore.createEvent(ObjectAction.ERASE, object, outcome))
            .toList();
    log.write(
        caller.origin(),
        transaction -> {
          transaction
              .sql()
              .execute(
                  "INSERT INTO erasures VALUES (?, ?, ?)",
                  Long.parseLong(receipt.id()),
                  objectId,
                  JobJsonCodec.write(receipt));
          events.forEach(transaction::recordEvent);
        });
  }

  public Optional<Receipt> findReceipt(long id) {
    return log.read(sql ->
            sql.select("SELECT receipt FROM erasures WHERE id = ?", id)
                .mapTo(String.class)
                .findOne())
        .map(json -> JobJsonCodec.read(json, Receipt.class));
  }

  /**
   * Receipts, newest first: an object's, or for an administrator all, those of dropped tables too.
   * A table's include its part of the erasures by condition in its namespaces and its catalog.
   *
   * @param before the id of the last receipt of the page before
   */
  public List<Receipt> listReceipts(
      Caller caller, @Nullable QualifiedName name, long before, int limit) {
    if (name == null) {
      caller.requireAdministrator("list the receipts of all tables");
      return selectReceipts("", before, limit);
    }
    CatalogObject object =
        objectResolver.authorizeAnyObject(caller, name, Operation.CHANGE_DEFINITION);
    String id = Long.toString(object.getId());
    String filter =
        " AND object_id IN (%s) AND (object_id = %s OR receipt LIKE '%%{\"id\":\"%s\",\"table\"%%')"
            .formatted(Joiner.on(", ").join(object.lineage()), id, id);
    return selectReceipts(filter, before, limit).stream()
        .map(receipt ->
            Stream.ofNullable(receipt.tables())
                .flatMap(List::stream)
                .filter(table -> table.id().equals(id))
                .findFirst()
                .map(table -> narrowReceipt(receipt, table))
                .orElse(receipt))
        .toList();
  }

  /** The reader of one table's receipts may not see the other tables. */
  private static Receipt narrowReceipt(Receipt receipt, TableOutcome table) {
    return new Receipt(
        receipt.id(),
        receipt.job(),
        table.table(),
        receipt.reference(),
        receipt.requestedBy(),
        receipt.cutoff(),
        receipt.finishedAt(),
        table.status() == TableOutcome.Status.ERASED,
        table.details(),
        table.holders(),
        receipt.notCovered(),
        List.of(table));
  }

  private List<Receipt> selectReceipts(String filter, long before, int limit) {
    String query =
        "SELECT receipt FROM erasures WHERE id < ?" + filter + " ORDER BY id DESC LIMIT ?";
    return log.read(sql -> sql.select(query, before, limit).mapTo(String.class).list()).stream()
        .map(json -> JobJsonCodec.read(json, Receipt.class))
        .toList();
  }
}
