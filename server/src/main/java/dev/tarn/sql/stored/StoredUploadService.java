package dev.tarn.sql.stored;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;

import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Iterators;
import com.google.common.io.ByteStreams;
import dev.tarn.database.AppliedChanges;
import dev.tarn.error.TarnException;
import dev.tarn.identity.Caller;
import dev.tarn.model.CatalogObject;
import dev.tarn.model.ObjectType;
import dev.tarn.model.QualifiedName;
import dev.tarn.objects.CatalogObjectStore;
import dev.tarn.sql.WriteResult;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.exceptions.ServiceUnavailableException;
import org.jspecify.annotations.Nullable;

/** Uploads whose parts can arrive at different nodes. A complete one becomes a job. */
public final class StoredUploadService {
  private static final int CHUNKS_PER_CHECKPOINT = 16;

  /** Loads a complete upload. */
  public interface LoadTask {
    /** {@code cancellation} completes when the load is to stop. */
    WriteResult loadContent(InputStream content, CompletableFuture<?> cancellation)
        throws IOException;
  }

  private final StoredJobService jobService;
  private final StoredJobStore store;
  private final CatalogObjectStore objectStore;

  public StoredUploadService(StoredJobService jobService, CatalogObjectStore objectStore) {
    this.jobService = jobService;
    this.store = jobService.store;
    this.objectStore = objectStore;
  }

  /** Erasing {@code target} deletes the upload. The caller must have been authorized to load it. */
  public StoredJob beginUpload(
      Caller caller, String name, byte[] definition, QualifiedName target) {
    checkQuota(caller.id());
    StoredJob upload =
        jobService.createJob(
            caller,
            name,
            StoredJob.Kind.LOAD,
            objectStore.findByName(target, ObjectType.TABLE).map(CatalogObject::getId).stream()
                .toList());
    jobService.content.writeDefinition(upload.id(), definition);
    return upload;
  }

  /** The upload, or the job that it has become. */
  public StoredJob getUpload(Caller caller, long id) {
    return store
        .findById(caller.id(), id)
        .filter(job -> job.kind() == StoredJob.Kind.LOAD)
        .orElseThrow(StoredUploadService::createMissingError);
  }

  private static NotFoundException createMissingError() {
    return new NotFoundException(
        "The upload does not exist: it was idle for an hour, was replaced, or its table was erased. Start the load again.");
  }

  /**
   * Stores {@code part}, whose first byte has the index {@code offset}, and returns the upload's
   * size.
   */
  public long appendPart(StoredJob upload, long offset, InputStream part) throws IOException {
    long size = upload.uploadedBytes();
    if (offset > size) {
      throw new TarnException(
          INVALID_INPUT,
          "The part starts at byte %d, and the upload has only %d bytes.",
          offset,
          size);
    }
    // A client that did not get the last reply sends those bytes again.
    ByteStreams.exhaust(ByteStreams.limit(part, size - offset));
    for (int count = 1; ; count++) {
      byte[] chunk = part.readNBytes(JobContent.CHUNK_BYTES);
      checkSize(size + chunk.length);
      if (chunk.length > 0) {
        jobService.content.writeChunk(upload.id(), size, chunk);
        size += chunk.length;
      }
      boolean isLast = chunk.length < JobContent.CHUNK_BYTES;
      if (isLast || count % CHUNKS_PER_CHECKPOINT == 0) {
        recordSize(upload, size);
      }
      if (isLast) {
        return size;
      }
    }
  }

  /** Throws if an upload of {@code byteCount} would be past the limit. */
  public void checkSize(long byteCount) {
    if (byteCount > jobService.limits.getJobBytes()) {
      throw new TarnException(
          INVALID_INPUT,
          "The upload is past the limit of %d MiB, a tenth of --query-disk. Compress or split the file, or use tarn load.",
          jobService.limits.getJobBytes() >> 20);
    }
  }

  private void recordSize(StoredJob upload, long size) {
    if (store.recordUpload(
        upload.id(), size, System.currentTimeMillis() + JobLimits.UPLOAD_TIMEOUT.toMillis())) {
      checkQuota(upload.principalId());
    } else if (store.findById(upload.principalId(), upload.id()).isEmpty()) {
      jobService.content.deleteAll(upload.id());
      throw createMissingError();
    }
  }

  private void checkQuota(long principalId) {
    Map.Entry<Long, Long> usage = store.sumUnfinishedBytes(principalId);
    if (usage.getKey() > jobService.limits.getPrincipalBytes()
        || usage.getValue() > jobService.limits.totalBytes()) {
      throw new ServiceUnavailableException(
          "Unfinished uploads are past the limit of --query-disk, or of half of it for one principal. Try again.");
    }
  }

  /**
   * Starts to load the first {@code size} bytes, unless another request has done so. Returns the
   * job.
   */
  public StoredJob startLoad(Caller caller, StoredJob upload, long size, LoadTask task) {
    jobService.runner.checkCapacity(caller.id());
    RunningJob running = new RunningJob(upload);
    running.tableIds = store.listTableIds(upload.id());
    if (store.claimUpload(upload.id(), System.currentTimeMillis() + JobLimits.LEASE.toMillis())) {
      jobService.runner.startJob(
          running,
          _ ->
              new StoredJob.Outcome(
                  null, 0, task.loadContent(openContent(upload, size), running.cancellation)));
      AppliedChanges.markApplied();
    }
    return getUpload(caller, upload.id());
  }

  private InputStream openContent(StoredJob upload, long size) {
    return new SequenceInputStream(
        Iterators.asEnumeration(
            new AbstractIterator<InputStream>() {
              private long offset;

              @Override
              protected @Nullable InputStream computeNext() {
                if (offset >= size) {
                  return endOfData();
                }
                byte[] chunk =
                    jobService
                        .content
                        .findChunk(upload.id(), offset)
                        .orElseThrow(() ->
                            new ServiceUnavailableException(
                                "A part of the upload was lost in a restart of the database. Start the load again."));
                offset += chunk.length;
                return new ByteArrayInputStream(chunk);
              }
            }));
  }
}
