package dev.tarn.catalog.commit;

import dev.tarn.catalog.commit.CommitService.CommitResult;
import dev.tarn.database.Event;
import dev.tarn.model.CatalogObject;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A checked change to one table or view, ready for {@link CommitPublisher}.
 *
 * @param before null for a new object
 * @param metadata the parsed form of the JSON in {@code after}. A drop has neither
 * @param obsolete the metadata files that leave the table's metadata log
 */
public record PreparedCommit(
    Kind kind,
    @Nullable CatalogObject before,
    CommitResult after,
    Object metadata,
    Event event,
    List<String> obsolete) {
  /** Where the object's metadata file comes from. */
  public enum Kind {
    /** Tarn writes it: a create or an update. */
    WRITE,
    /** Another writer left it in storage. */
    REGISTER,
    /** The object has none yet, and only reserves its locations. */
    STAGE,
    /** The object keeps the one that it had when it was dropped. */
    RESTORE,
    /** The table is dropped, and keeps the one that it has. */
    DROP
  }
}
