package dev.tarn.maintenance;

import dev.tarn.StableNames;
import dev.tarn.error.TarnException;
import dev.tarn.identity.Caller;
import dev.tarn.maintenance.context.TableJobContext;
import dev.tarn.maintenance.erasure.ConditionStore;
import dev.tarn.maintenance.erasure.ErasureCondition;
import dev.tarn.maintenance.erasure.ErasureService;
import dev.tarn.maintenance.erasure.RowMatcher;
import dev.tarn.maintenance.erasure.TableOutcome;
import dev.tarn.maintenance.jobs.Job;
import dev.tarn.maintenance.jobs.JobJsonCodec;
import dev.tarn.maintenance.jobs.JobLease;
import dev.tarn.maintenance.jobs.JobQueue;
import dev.tarn.maintenance.jobs.JobReport;
import dev.tarn.model.QualifiedName;
import dev.tarn.objects.CatalogObjectStore;
import dev.tarn.sql.QueryService;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.exceptions.ServiceUnavailableException;

/**
 * The job of an erasure by condition: it deletes the matching rows of every table, discards the
 * condition, erases each table, and writes one receipt. Only the node that has the condition can
 * take the first step.
 */
public final class ConditionalErasureJob {
  /**
   * How long the job waits for that node, before another erases what is deleted and reports the
   * rest.
   */
  private static final Duration NODE_TIMEOUT = Duration.ofHours(1);

  private static final int MAX_CONFLICTS = 3;

  /**
   * What the job's row holds, which is nothing of the condition but the names of missing columns.
   *
   * @param deleted whether the deletes have ended
   * @param matchingSnapshots by table id, the snapshots outside the main branch that have matching
   *     rows
   */
  @StableNames("stored.conditional-job-request")
  record Progress(
      JobRequest request,
      List<TableOutcome> tables,
      boolean deleted,
      Map<String, List<Long>> matchingSnapshots) {}

  private final CatalogObjectStore objectStore;
  private final JobQueue jobQueue;
  private final ConditionStore conditionStore;
  private final TableJobs tableJobs;
  private final ErasureService erasureService;
  private final QueryService queryService;

  public ConditionalErasureJob(
      CatalogObjectStore objectStore,
      JobQueue jobQueue,
      ConditionStore conditionStore,
      TableJobs tableJobs,
      ErasureService erasureService,
      QueryService queryService) {
    this.objectStore = objectStore;
    this.jobQueue = jobQueue;
    this.conditionStore = conditionStore;
    this.tableJobs = tableJobs;
    this.erasureService = erasureService;
    this.queryService = queryService;
  }

  private static Progress readProgress(Job job) {
    return JobJsonCodec.read(job.request(), Progress.class);
  }

  /** Stores the condition on this node, and returns the request for the job's row. */
  String prepareJob(
      long jobId, JobRequest request, List<TableOutcome> tables, ErasureCondition condition) {
    conditionStore.saveCondition(jobId, condition);
    return JobJsonCodec.write(new Progress(request, tables, false, Map.of()));
  }

  boolean canRunOnThisNode(Job job) {
    return conditionStore.hasCondition(job.id())
        || job.dueAt().plus(NODE_TIMEOUT).isBefore(Instant.now())
        || readProgress(job).deleted();
  }

  /**
   * Call periodically. It deletes the conditions that no job needs, and keeps other nodes from the
   * jobs that do.
   */
  public void superviseConditions() {
    conditionStore.deleteUnneeded(jobId ->
        jobQueue
            .refreshUnfinishedJob(jobId)
            .filter(job -> !readProgress(job).deleted())
            .isPresent());
  }

  void runJob(JobLease lease, JobReport report) {
    Job job = lease.getJob();
    Progress stored = readProgress(job);
    // Whatever happens to the caller afterwards, the receipt has its name.
    Caller caller;
    try {
      caller = tableJobs.resolveCaller(job, stored.request());
    } catch (NotAuthorizedException e) {
      conditionStore.deleteCondition(job.id());
      throw e;
    }
    Progress progress = stored.deleted() ? stored : deleteRows(lease, caller, stored);
    conditionStore.deleteCondition(job.id());
    ErasureService.Receipt receipt =
        erasureService
            .findReceipt(job.id())
            .orElseGet(() -> {
              List<TableOutcome> tables =
                  progress.tables().stream()
                      .map(table ->
                          table.status() == TableOutcome.Status.PENDING
                              ? eraseTable(lease, progress, table)
                              : table)
                      .toList();
              lease.reportProgress("Writing the receipt");
              return erasureService.writeCombinedReceipt(
                  caller, job, progress.request().reference(), tables);
            });
    TableJobs.addReceipt(report, receipt);
  }

  private Progress deleteRows(JobLease lease, Caller caller, Progress planned) {
    Job job = lease.getJob();
    Optional<RowMatcher> matcher =
        conditionStore
            .findCondition(job.id())
            .map(condition -> new RowMatcher(queryService, caller, condition));
    Map<String, List<Long>> matchingSnapshots = new HashMap<>();
    List<TableOutcome> tables = new ArrayList<>();
    for (TableOutcome table : planned.tables()) {
      if (table.status() != TableOutcome.Status.PENDING) {
        tables.add(table);
      } else if (matcher.isEmpty()) {
        tables.add(
            table.withStatus(
                table.status(),
                List.of(),
                List.of(
                    "Matching rows may not be deleted, because the node with the condition did not come back. Erase again.")));
      } else {
        tables.add(
            deleteFromTable(lease, planned.request(), table, matcher.get(), matchingSnapshots));
      }
    }
    Progress deleted = new Progress(planned.request(), tables, true, matchingSnapshots);
    jobQueue.updateRequest(job, JobJsonCodec.write(deleted));
    return deleted;
  }

  private TableOutcome deleteFromTable(
      JobLease lease,
      JobRequest request,
      TableOutcome table,
      RowMatcher matcher,
      Map<String, List<Long>> matchingSnapshots) {
    for (int conflictCount = 1; ; conflictCount++) {
      try {
        TableJobContext context =
            tableJobs.openContext(lease, request, table.parseId(), new JobReport());
        context.reportProgress("Deleting from " + table.table());
        context.checkMayDelete();
        QualifiedName name = objectStore.getQualifiedName(context.getEntry());
        long rowCount = matcher.deleteRows(name);
        matchingSnapshots.put(
            table.id(), matcher.findMatchesOutsideMain(name, context.refreshMetadata()));
        // An earlier attempt can have deleted more.
        return table.withRows(lease.getJob().attempts() == 1 ? rowCount : null);
      } catch (CommitFailedException e) {
        if (conflictCount == MAX_CONFLICTS) {
          return table.withFailure(e.getMessage() + " Erase again.");
        }
      } catch (ServiceUnavailableException e) {
        if (lease.getJob().attempts() < Job.MAX_IO_ATTEMPTS) {
          throw e;
        }
        return table.withFailure(e.getMessage());
      } catch (TarnException
          | ForbiddenException
          | NotAuthorizedException
          | NoSuchTableException
          | NotFoundException e) {
        return table.withFailure(e.getMessage());
      }
    }
  }

  private TableOutcome eraseTable(JobLease lease, Progress progress, TableOutcome table) {
    JobRequest request = progress.request();
    try {
      TableJobContext context =
          tableJobs.openContext(lease, request, table.parseId(), new JobReport());
      context.reportProgress("Erasing " + table.table());
      List<String> done = new ArrayList<>();
      List<String> holders =
          new ArrayList<>(
              erasureService.eraseTable(
                  context,
                  tableJobs.resolvePolicy(context, request),
                  lease.getJob(),
                  request.getUncheckedFiles(),
                  done));
      holders.addAll(
          ErasureService.describeRefs(
              context.refreshMetadata(),
              progress.matchingSnapshots().getOrDefault(table.id(), List.of())));
      return table.withStatus(
          holders.isEmpty() && table.holders().isEmpty()
              ? TableOutcome.Status.ERASED
              : TableOutcome.Status.NOT_ERASED,
          done,
          holders);
    } catch (ServiceUnavailableException | UncheckedIOException | CommitStateUnknownException e) {
      throw e;
    } catch (RuntimeException e) {
      return table.withFailure("The erasure stopped. " + e.getMessage());
    }
  }
}
