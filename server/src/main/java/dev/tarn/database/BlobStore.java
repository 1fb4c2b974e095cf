package dev.tarn.database;

import static java.util.Objects.requireNonNullElse;

import com.github.luben.zstd.Zstd;
import com.google.common.io.MoreFiles;
import com.google.common.primitives.Longs;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Optional;

/**
 * Temporary bytes that every node can read, compressed and encrypted with the master key. They are
 * rows of an unlogged table on PostgreSQL, and files beside SQLite. They bypass the change log, and
 * a crash can lose them.
 */
public final class BlobStore {
  private static final int COMPRESSION_LEVEL = 1;

  private final Database database;
  private final MasterKey masterKey;
  private final Path directory;

  public BlobStore(Database database, MasterKey masterKey, Path directory) {
    this.database = database;
    this.masterKey = masterKey;
    this.directory = directory;
  }

  /** Creates or replaces the blob of {@code ownerId} at {@code position}. */
  public void writeBlob(long ownerId, long position, byte[] content) {
    byte[] sealed =
        masterKey.encryptBytes(
            formatPurpose(ownerId, position), Zstd.compress(content, COMPRESSION_LEVEL));
    if (database.isShared()) {
      database.call(sql ->
          sql.execute(
              "INSERT INTO stored_blobs VALUES (?, ?, ?) ON CONFLICT (owner_id, position) DO UPDATE SET content = excluded.content",
              ownerId,
              position,
              sealed));
      return;
    }
    try {
      Path ownerDirectory = Files.createDirectories(directory.resolve(Long.toString(ownerId)));
      Path temporary = Files.write(Files.createTempFile(ownerDirectory, "new", ""), sealed);
      Files.move(
          temporary,
          ownerDirectory.resolve(Long.toString(position)),
          StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public Optional<byte[]> findBlob(long ownerId, long position) {
    return findSealed(ownerId, position)
        .map(sealed -> {
          byte[] compressed = masterKey.decryptBytes(formatPurpose(ownerId, position), sealed);
          return Zstd.decompress(compressed, Math.toIntExact(Zstd.getFrameContentSize(compressed)));
        });
  }

  private Optional<byte[]> findSealed(long ownerId, long position) {
    if (database.isShared()) {
      return database.call(sql ->
          sql.select(
                  "SELECT content FROM stored_blobs WHERE owner_id = ? AND position = ?",
                  ownerId,
                  position)
              .mapTo(byte[].class)
              .findOne());
    }
    try {
      // After a power loss, a file that was not synced can be empty.
      return Optional.of(
              Files.readAllBytes(
                  directory.resolve(Long.toString(ownerId), Long.toString(position))))
          .filter(sealed -> sealed.length > 0);
    } catch (NoSuchFileException _) {
      return Optional.empty();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Deletes the blobs of {@code ownerId} from {@code firstPosition} on. */
  public void deleteBlobs(long ownerId, long firstPosition) {
    if (database.isShared()) {
      database.call(sql ->
          sql.execute(
              "DELETE FROM stored_blobs WHERE owner_id = ? AND position >= ?",
              ownerId,
              firstPosition));
      return;
    }
    Path ownerDirectory = directory.resolve(Long.toString(ownerId));
    try {
      List<Path> files = MoreFiles.listFiles(ownerDirectory);
      List<Path> selected =
          files.stream()
              .filter(file ->
                  requireNonNullElse(Longs.tryParse(file.getFileName().toString()), Long.MAX_VALUE)
                      >= firstPosition)
              .toList();
      for (Path file : selected) {
        Files.deleteIfExists(file);
      }
      if (selected.size() == files.size()) {
        Files.deleteIfExists(ownerDirectory);
      }
    } catch (NoSuchFileException _) {
      // The owner has no blobs.
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String formatPurpose(long ownerId, long position) {
    return "blob " + ownerId + " " + position;
  }
}
