package dev.tarn.sql;

import com.google.common.base.Ascii;
import dev.tarn.access.AuditRecorder;
import dev.tarn.catalog.QueryDetail;
import dev.tarn.database.Event;
import dev.tarn.identity.Caller;
import dev.tarn.model.CatalogObject;
import dev.tarn.objects.CatalogObjectStore;
import java.util.Collection;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Records statements in the audit trail. */
public final class QueryAuditor {
  private static final String WITHHELD = "(text withheld)";

  private final CatalogObjectStore objectStore;
  private final AuditRecorder auditRecorder;

  public QueryAuditor(CatalogObjectStore objectStore, AuditRecorder auditRecorder) {
    this.objectStore = objectStore;
    this.auditRecorder = auditRecorder;
  }

  /** What may be recorded and listed of a statement that has passed the checks. */
  static String publishText(RunningQuery query, Supplier<String> redactedText) {
    String text = query.request.isTextAudited ? redactedText.get() : WITHHELD;
    query.redactedText = Ascii.truncate(text, 1000, "...");
    return text;
  }

  /**
   * One record for each object, so that the statement shows in the trail of each.
   *
   * @param text null if it did not pass the checks
   */
  void recordStatement(
      Caller caller, Collection<CatalogObject> objects, String outcome, @Nullable String text) {
    String detail = text == null ? "(did not pass the checks)" : QueryDetail.format(objects, text);
    if (objects.isEmpty()) {
      auditRecorder.enqueueRecord(
          caller.origin(), new Event(QueryDetail.ACTION, outcome, 0, "", detail, null));
    }
    for (CatalogObject entry : objects) {
      String name = objectStore.getQualifiedName(entry).toString();
      auditRecorder.enqueueRecord(
          caller.origin(),
          new Event(QueryDetail.ACTION, outcome, entry.getId(), name, detail, null));
    }
  }

  void recordCancellation(Caller caller, QuerySummary query) {
    auditRecorder.enqueueRecord(
        caller.origin(),
        new Event(
            "cancel-query",
            Event.OK,
            0,
            "",
            "query " + query.id() + " of " + query.principal(),
            null));
  }
}
