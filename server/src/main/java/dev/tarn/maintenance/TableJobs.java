package dev.tarn.maintenance;

import dev.tarn.access.AccessControl;
import dev.tarn.access.Operation;
import dev.tarn.database.ChangeLog;
import dev.tarn.identity.Authenticator;
import dev.tarn.identity.Caller;
import dev.tarn.maintenance.cleanup.SnapshotExpiry;
import dev.tarn.maintenance.compaction.CompactionStrategy;
import dev.tarn.maintenance.context.Policy;
import dev.tarn.maintenance.context.Step;
import dev.tarn.maintenance.context.TableJobContext;
import dev.tarn.maintenance.context.TableJobContextFactory;
import dev.tarn.maintenance.erasure.ErasureService;
import dev.tarn.maintenance.erasure.TableMaintenanceState;
import dev.tarn.maintenance.jobs.Job;
import dev.tarn.maintenance.jobs.JobHandler;
import dev.tarn.maintenance.jobs.JobJsonCodec;
import dev.tarn.maintenance.jobs.JobLease;
import dev.tarn.maintenance.jobs.JobReport;
import dev.tarn.model.CatalogObject;
import dev.tarn.objects.CatalogObjectStore;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.iceberg.TableMetadata;

/** The jobs on a live table: maintenance and erasure that someone asked for, and a policy's. */
public final class TableJobs {

  private static final long DAY = Duration.ofDays(1).toMillis();

  private final ChangeLog log;
  private final CatalogObjectStore objectStore;
  private final AccessControl accessControl;
  private final TableJobContextFactory contextFactory;
  private final Authenticator authenticator;
  private final PolicyService policyService;
  private final PolicyScheduler scheduler;
  private final ErasureService erasureService;

  public TableJobs(
      ChangeLog log,
      CatalogObjectStore objectStore,
      AccessControl accessControl,
      TableJobContextFactory contextFactory,
      Authenticator authenticator,
      PolicyService policyService,
      PolicyScheduler scheduler,
      ErasureService erasureService) {
    this.log = log;
    this.objectStore = objectStore;
    this.accessControl = accessControl;
    this.contextFactory = contextFactory;
    this.authenticator = authenticator;
    this.policyService = policyService;
    this.scheduler = scheduler;
    this.erasureService = erasureService;
  }

  Map<String, JobHandler> getHandlers() {
    return Map.of(
        Job.MAINTAIN,
        this::runRequestedJob,
        Job.ERASE,
        this::runRequestedJob,
        Job.POLICY,
        this::runPolicyJob);
  }

  private static void runStep(
      TableJobContext context, Step step, Policy policy, CompactionStrategy strategy) {
    StepOutcome outcome = StepOutcome.run(context, step, policy, strategy);
    if (outcome.skipped()) {
      context.getReport().addFailure(outcome.toString());
    } else {
      context.getReport().addLine(outcome.toString());
    }
  }

  static void addReceipt(JobReport report, ErasureService.Receipt receipt) {
    report.setReceipt(receipt.id());
    if (receipt.complete()) {
      report.addLine("Erased and verified. Receipt %s.".formatted(receipt.id()));
    } else {
      report.addFailure("NOT erased. Receipt %s.".formatted(receipt.id()));
    }
    receipt.holders().forEach(report::addLine);
    receipt.done().forEach(report::addLine);
  }

  Caller resolveCaller(Job job, JobRequest request) {
    return request.resolveCaller(authenticator, job);
  }

  /** Opens a table with the privileges that the job's owner has at each step. */
  TableJobContext openContext(JobLease lease, JobRequest request, long tableId, JobReport report) {
    Supplier<Caller> caller =
        () -> {
          Caller now = resolveCaller(lease.getJob(), request);
          if (!lease.getJob().kind().equals(Job.MAINTAIN)) {
            accessControl.checkCanGovern(now, contextFactory.requireLiveTable(tableId));
          }
          return now;
        };
    return contextFactory.openContext(caller, tableId, lease::reportProgress, report);
  }

  Policy resolvePolicy(TableJobContext context, JobRequest request) {
    return policyService.getEffectivePolicy(context.getEntry()).withOverrides(request.settings());
  }

  private void runRequestedJob(JobLease lease, long tableId, JobReport report) {
    Job job = lease.getJob();
    JobRequest jobRequest = JobJsonCodec.read(job.request(), JobRequest.class);
    TableJobContext context = openContext(lease, jobRequest, tableId, report);
    Policy policy = resolvePolicy(context, jobRequest);
    for (Step step : jobRequest.steps()) {
      advanceState(context);
      runStep(context, step, policy, CompactionStrategy.EVERYTHING);
    }
    if (job.kind().equals(Job.ERASE)) {
      context.reportProgress("Planning");
      addReceipt(
          context.getReport(),
          erasureService.run(
              context, policy, job, jobRequest.reference(), jobRequest.getUncheckedFiles()));
    }
    lease.reportProgress("Finishing");
  }

  /** Records the deletes before expiry can take their snapshots away. */
  private TableMaintenanceState advanceState(TableJobContext context) {
    TableMaintenanceState stored = TableMaintenanceState.load(log, context.getEntry());
    context.refreshMetadata();
    TableMaintenanceState now = stored.advanceToCurrentSnapshot(context);
    if (!now.equals(stored)) {
      now.save(log, context.getEntry());
    }
    return now;
  }

  private void runPolicyJob(JobLease lease, long tableId, JobReport report) {
    CatalogObject table = objectStore.findById(tableId).filter(CatalogObject::isLive).orElse(null);
    if (table == null || !policyService.getEffectivePolicy(table).isOn()) {
      report.addLine("No policy applies any more.");
      return;
    }
    if (!accessControl.isAllowed(Caller.SYSTEM, table, Operation.WRITE_DATA)) {
      report.addLine("The table is imported, and so read-only.");
      return;
    }
    Policy policy = policyService.getEffectivePolicy(table);
    TableJobContext context =
        contextFactory.openContext(
            () -> Caller.SYSTEM,
            table.getId(),
            next -> {
              lease.reportProgress(next);
              if (!policyService
                  .getEffectivePolicy(contextFactory.requireLiveTable(table.getId()))
                  .equals(policy)) {
                throw new JobRunner.UnfinishedException("Stopped, because the policy changed.");
              }
            },
            report);
    long now = System.currentTimeMillis();
    TableMaintenanceState maintenanceState = advanceState(context);
    boolean daily = maintenanceState.sweptAt() + DAY <= now;
    try {
      runPolicySteps(
          context, policy, lease, daily ? policy.getSteps() : selectFrequentSteps(context, policy));
      lease.reportProgress("Finishing");
    } finally {

      TableMaintenanceState after =
          daily
              ? TableMaintenanceState.load(log, table).withSweepTime(now)
              : TableMaintenanceState.load(log, table);
      after.save(log, table);
      long next =
          Math.min(
              after.eraseAt(policy), computeNextSweepMillis(context.getMetadata(), policy, after));
      if (next != Long.MAX_VALUE) {
        scheduler.scheduleRevisit(table, Math.max(next, System.currentTimeMillis() + 1000));
      }
    }
  }

  /** Orphans and expiry read the whole table, so between days they wait until that pays. */
  private static List<Step> selectFrequentSteps(TableJobContext context, Policy policy) {
    TableMetadata table = context.getMetadata();
    int due = SnapshotExpiry.findDueSnapshotIds(table, policy).size();
    return policy.getSteps().stream()
        .filter(step -> step != Step.ORPHANS)
        .filter(step -> step != Step.EXPIRE || 10 * due >= table.snapshots().size())
        .toList();
  }

  private void runPolicySteps(
      TableJobContext context, Policy policy, JobLease lease, List<Step> steps) {

    long now = System.currentTimeMillis();
    TableMaintenanceState maintenanceState = advanceState(context);
    if (maintenanceState.eraseAt(policy) <= now) {
      maintenanceState.withErasureTime(now).save(log, context.getEntry());
      addReceipt(
          context.getReport(),
          erasureService.run(
              context, policy, lease.getJob(), "policy", ErasureService.UncheckedFiles.REPORT));
    }
    for (Step step : steps) {
      advanceState(context);
      runStep(context, step, policy, CompactionStrategy.WORTHWHILE);
    }
  }

  /** Snapshots and orphans come of age without a commit. A table that has neither is left alone. */
  private static long computeNextSweepMillis(
      TableMetadata table, Policy policy, TableMaintenanceState maintenanceState) {
    boolean history = policy.getSteps().contains(Step.EXPIRE) && table.snapshots().size() > 1;
    long lastOrphan =
        table.lastUpdatedMillis() + policy.getOrphanAge().plus(policy.streamIdle()).toMillis();
    boolean orphans =
        policy.getSteps().contains(Step.ORPHANS) && maintenanceState.sweptAt() < lastOrphan;
    return history || orphans ? maintenanceState.sweptAt() + DAY : Long.MAX_VALUE;
  }
}
