package dev.tarn.maintenance.erasure;

import com.google.common.primitives.Longs;
import dev.tarn.database.MasterKey;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.LongPredicate;
import java.util.stream.Stream;

/**
 * Keeps the condition of an erasure until its rows are deleted, so that the job survives a crash.
 * It is an encrypted file on one node: the database would keep it in its free pages, its log and
 * its backups.
 */
public final class ConditionStore {
  /** The time in which the job of a new file reaches the database. */
  private static final Duration GRACE = Duration.ofMinutes(1);

  private final Path directory;
  private final MasterKey masterKey;
  private final BiConsumer<Path, String> durableWriter;

  public ConditionStore(
      Path directory, MasterKey masterKey, BiConsumer<Path, String> durableWriter) {
    this.directory = directory;
    this.masterKey = masterKey;
    this.durableWriter = durableWriter;
  }

  private Path resolveFile(long jobId) {
    return directory.resolve(Long.toString(jobId));
  }

  public void saveCondition(long jobId, ErasureCondition condition) {
    durableWriter.accept(resolveFile(jobId), masterKey.encryptSecret(condition.getText()));
  }

  public boolean hasCondition(long jobId) {
    return Files.exists(resolveFile(jobId));
  }

  public Optional<ErasureCondition> findCondition(long jobId) {
    try {
      return Optional.of(
          new ErasureCondition(masterKey.decryptSecret(Files.readString(resolveFile(jobId)))));
    } catch (NoSuchFileException _) {
      return Optional.empty();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public void deleteCondition(long jobId) {
    try {
      Files.deleteIfExists(resolveFile(jobId));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Deletes the files that a crash has left: all but those of the jobs for which {@code isNeeded}
   * holds.
   */
  public void deleteUnneeded(LongPredicate isNeeded) {
    try (Stream<Path> files =
        Files.isDirectory(directory) ? Files.list(directory) : Stream.empty()) {
      for (Path file : files.toList()) {
        Long jobId = Longs.tryParse(String.valueOf(file.getFileName()));
        if (file.toFile().lastModified() < System.currentTimeMillis() - GRACE.toMillis()
            && (jobId == null || !isNeeded.test(jobId))) {
          Files.deleteIfExists(file);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
