package dev.tarn.maintenance;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;

import dev.tarn.access.AccessControl;
import dev.tarn.access.ObjectResolver;
import dev.tarn.access.Operation;
import dev.tarn.catalog.lifecycle.DropService;
import dev.tarn.catalog.lifecycle.ExpiredObjectCleaner;
import dev.tarn.database.ChangeLog;
import dev.tarn.database.Event;
import dev.tarn.database.IdGenerator;
import dev.tarn.error.TarnException;
import dev.tarn.identity.Caller;
import dev.tarn.maintenance.context.Policy;
import dev.tarn.maintenance.context.Step;
import dev.tarn.maintenance.context.TableJobContext;
import dev.tarn.maintenance.context.TableJobContextFactory;
import dev.tarn.maintenance.erasure.ErasureCondition;
import dev.tarn.maintenance.erasure.ErasureService;
import dev.tarn.maintenance.erasure.TableOutcome;
import dev.tarn.maintenance.jobs.Job;
import dev.tarn.maintenance.jobs.JobJsonCodec;
import dev.tarn.maintenance.jobs.JobQueue;
import dev.tarn.maintenance.recovery.RecoveryService;
import dev.tarn.model.CatalogObject;
import dev.tarn.model.ObjectType;
import dev.tarn.model.QualifiedName;
import dev.tarn.objects.CatalogObjectStore;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.jspecify.annotations.Nullable;

/**
 * Starts maintenance and erasure for a caller, or says what they would do. The settings that the
 * methods take replace the table's policy for that one run.
 */
public final class MaintenanceService {
  private static final int MAX_REFERENCE = 500;

  private final ChangeLog log;
  private final CatalogObjectStore objectStore;
  private final AccessControl accessControl;
  private final ObjectResolver objectResolver;
  private final RecoveryService recoveryService;
  private final ErasureService erasureService;
  private final TableJobContextFactory contextFactory;
  private final PolicyService policyService;
  private final JobQueue jobQueue;
  private final JobRunner runner;
  private final DropService dropService;
  private final ExpiredObjectCleaner expiredObjectCleaner;
  private final ConditionalErasurePlanner conditionalPlanner;
  private final ConditionalErasureJob conditionalJob;

  public MaintenanceService(
      ChangeLog log,
      CatalogObjectStore objectStore,
      AccessControl accessControl,
      ObjectResolver objectResolver,
      RecoveryService recoveryService,
      ErasureService erasureService,
      TableJobContextFactory contextFactory,
      PolicyService policyService,
      JobQueue jobQueue,
      JobRunner runner,
      DropService dropService,
      ExpiredObjectCleaner expiredObjectCleaner,
      ConditionalErasurePlanner conditionalPlanner,
      ConditionalErasureJob conditionalJob) {
    this.log = log;
    this.objectStore = objectStore;
    this.accessControl = accessControl;
    this.objectResolver = objectResolver;
    this.recoveryService = recoveryService;
    this.erasureService = erasureService;
    this.contextFactory = contextFactory;
    this.policyService = policyService;
    this.jobQueue = jobQueue;
    this.runner = runner;
    this.dropService = dropService;
    this.expiredObjectCleaner = expiredObjectCleaner;
    this.conditionalPlanner = conditionalPlanner;
    this.conditionalJob = conditionalJob;
  }

  /** Changes nothing. No steps means all. */
  public List<StepOutcome> previewSteps(
      Caller caller, QualifiedName name, Collection<Step> steps, Map<String, String> settings) {
    CatalogObject table = authorizeTable(caller, name);
    Policy policy = policyService.getEffectivePolicy(table).withOverrides(parseOverrides(settings));
    TableJobContext context = contextFactory.openReadOnlyContext(caller, table);
    List<Step> allSteps = orderSteps(steps);
    return allSteps.stream()
        .map(step -> StepOutcome.previewStep(context, step, policy, allSteps))
        .toList();
  }

  public Job start(
      Caller caller, QualifiedName name, Collection<Step> steps, Map<String, String> settings) {
    JobRequest jobRequest =
        JobRequest.of(
            caller,
            orderSteps(steps),
            parseOverrides(settings),
            "",
            ErasureService.UncheckedFiles.REPORT);
    return enqueueJob(caller, authorizeTable(caller, name), Job.MAINTAIN, jobRequest);
  }

  /** Changes nothing. */
  public ErasureService.Preview previewErasure(
      Caller caller, QualifiedName name, Map<String, String> settings) {
    CatalogObject table = findErasable(caller, name);
    Policy policy = policyService.getEffectivePolicy(table).withOverrides(parseOverrides(settings));
    return erasureService.previewErasure(contextFactory.openReadOnlyContext(caller, table), policy);
  }

  public Job startErasure(
      Caller caller,
      QualifiedName name,
      String reference,
      Map<String, String> settings,
      ErasureService.UncheckedFiles uncheckedFiles) {
    CatalogObject table = findErasable(caller, name);
    return enqueueJob(
        caller,
        table,
        Job.ERASE,
        createErasureRequest(caller, reference, settings, uncheckedFiles));
  }

  /** Changes nothing. */
  public ConditionalErasurePlanner.Preview previewConditionalErasure(
      Caller caller, QualifiedName name, ErasureCondition condition, Map<String, String> settings) {
    return conditionalPlanner.previewErasure(
        caller, findErasableObject(caller, name), condition, parseOverrides(settings));
  }

  /** Deletes and erases the matching rows of every table at or under {@code name}. */
  public Job startConditionalErasure(
      Caller caller,
      QualifiedName name,
      ErasureCondition condition,
      String reference,
      Map<String, String> settings,
      ErasureService.UncheckedFiles uncheckedFiles) {
    CatalogObject object = findErasableObject(caller, name);
    JobRequest jobRequest = createErasureRequest(caller, reference, settings, uncheckedFiles);
    if (condition.hasTextIn(reference)) {
      throw new TarnException(
          INVALID_INPUT,
          "The reference has a value of the condition, and the receipt would keep it for ever. Give a ticket's number instead.");
    }
    List<TableOutcome> tables = conditionalPlanner.planTables(caller, object, condition);
    List<Long> lockedIds =
        Stream.concat(
                Stream.of(object.getId()),
                tables.stream()
                    .filter(table -> table.status() == TableOutcome.Status.PENDING)
                    .map(TableOutcome::parseId))
            .distinct()
            .toList();
    return enqueueJob(
        caller,
        object,
        Job.ERASE_WHERE,
        jobRequest,
        lockedIds,
        id -> conditionalJob.prepareJob(id, jobRequest, tables, condition));
  }

  /** Privileges are inherited, so no table under the result is hidden from the caller. */
  private CatalogObject findErasableObject(Caller caller, QualifiedName name) {
    boolean isContainer =
        name.parts().size() < 3
            || (objectStore
                    .findByName(name, ObjectType.NAMESPACE)
                    .filter(it -> accessControl.isVisible(caller, it))
                    .isPresent()
                && objectStore
                    .findByName(name, ObjectType.TABLE)
                    .filter(it -> accessControl.isVisible(caller, it))
                    .isEmpty());
    if (!isContainer) {
      return findErasable(caller, name);
    }
    CatalogObject container = objectResolver.authorizeContainer(caller, name, Operation.SEE);
    accessControl.checkCanGovern(caller, container);
    return container;
  }

  private static JobRequest createErasureRequest(
      Caller caller,
      String reference,
      Map<String, String> settings,
      ErasureService.UncheckedFiles uncheckedFiles) {
    if (uncheckedFiles == ErasureService.UncheckedFiles.ASSUME_DELETED) {
      caller.requireAdministrator("declare files outside a table deleted");
    }
    if (reference.length() > MAX_REFERENCE) {
      throw new TarnException(
          INVALID_INPUT, "A reference has at most %d characters.", MAX_REFERENCE);
    }
    return JobRequest.of(
        caller, List.of(), parseOverrides(settings), reference.strip(), uncheckedFiles);
  }

  /** Ends the retention of a dropped table, so it requires {@code admin} on that table. */
  public Job startPurge(Caller caller, QualifiedName name, @Nullable Long id) {
    long jobId = IdGenerator.generateId();
    log.retryOnConflict(() -> {
      CatalogObject table =
          dropService
              .findRestorable(caller, name, id)
              .orElseThrow(() ->
                  new NoSuchTableException(
                      "Cannot purge table %s: no dropped table has that name. List them with tarn table list --dropped.",
                      name));
      accessControl.checkAllowed(caller, table, Operation.CLAIM_FILES);
      checkNotPaused();
      String tableName = objectStore.getQualifiedName(table).toString();
      Event event = Event.of("start-purge", table.getId(), tableName, "job " + jobId);
      expiredObjectCleaner.startPurge(
          table,
          transaction -> {
            jobQueue.enqueueJob(
                transaction,
                jobId,
                Job.PURGE,
                table.getId(),
                tableName,
                Long.toString(caller.id()));
            transaction.recordEvent(System.currentTimeMillis(), caller.origin(), event);
          });
      return table;
    });
    runner.pollQueue();
    return jobQueue.getJob(caller, jobId);
  }

  private CatalogObject findErasable(Caller caller, QualifiedName name) {
    try {
      CatalogObject table = authorizeTable(caller, name);
      accessControl.checkCanGovern(caller, table);
      return table;
    } catch (NoSuchTableException e) {
      if (dropService.findRestorable(caller, name, null).isEmpty()) {
        throw e;
      }
      throw new NoSuchTableException(
          "Cannot erase table %s: it is dropped. Delete all its files with tarn table purge, or first restore it with tarn table undrop.",
          name);
    }
  }

  private CatalogObject authorizeTable(Caller caller, QualifiedName name) {
    CatalogObject table =
        objectResolver.authorizeObject(caller, name, ObjectType.TABLE, Operation.SEE);
    accessControl.checkCanMaintain(caller, table);
    return table;
  }

  private static List<Step> orderSteps(Collection<Step> steps) {
    return Arrays.stream(Step.values())
        .filter(it -> steps.isEmpty() || steps.contains(it))
        .toList();
  }

  private static Map<String, String> parseOverrides(Map<String, String> input) {
    Map<String, String> settings = Policy.parse(input);
    if (!Set.of(Policy.ORPHAN_AGE, Policy.STREAM_IDLE, Policy.READER_GRACE)
        .containsAll(settings.keySet())) {
      throw new TarnException(
          INVALID_INPUT, "Only orphan-age, stream-idle and reader-grace can be set for one run.");
    }
    return settings;
  }

  private void checkNotPaused() {
    if (recoveryService.isPaused()) {
      throw new TarnException(
          INVALID_INPUT,
          "Maintenance is paused after a restore. An administrator can run: tarn recovery resume");
    }
  }

  private Job enqueueJob(Caller caller, CatalogObject table, String kind, JobRequest jobRequest) {
    return enqueueJob(
        caller,
        table,
        kind,
        jobRequest,
        List.of(table.getId()),
        _ -> JobJsonCodec.write(jobRequest));
  }

  /** {@code prepare} gets the job's id, and returns the request to store. */
  private Job enqueueJob(
      Caller caller,
      CatalogObject object,
      String kind,
      JobRequest jobRequest,
      List<Long> tableIds,
      LongFunction<String> prepare) {
    checkNotPaused();
    long id = IdGenerator.generateId();
    String request = prepare.apply(id);
    String name = objectStore.getQualifiedName(object).toString();
    String detail = "job %d %s %s".formatted(id, jobRequest.steps(), jobRequest.settings());
    Event event = Event.of("start-" + kind, object.getId(), name, detail);
    log.write(
        caller.origin(),
        transaction -> {
          jobQueue.enqueueJob(transaction, id, kind, object.getId(), name, request, tableIds);
          transaction.recordEvent(event);
        });
    runner.pollQueue();
    return jobQueue.getJob(caller, id);
  }
}
