package dev.tarn.faults;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.tarn.faults.SqlWrite.Command;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Compares the SQL statements of one table with the rows that it finally holds. */
final class SqlWriteChecker {
  /** 422 reports a crashed worker, such as one that started while no file could be written. */
  private static final Set<Integer> ALLOWED_STATUSES = Set.of(0, 200, 409, 422, 429, 500, 503);

  /** The numbers in the ids of inserted rows, and those in the logs of the initial rows. */
  record Contents(Multiset<Integer> inserted, Multiset<Integer> logged) {}

  private SqlWriteChecker() {}

  static List<String> findViolations(List<SqlWrite> history, Contents contents) {
    Map<Integer, SqlWrite> deletes =
        history.stream()
            .filter(write -> write.command() == Command.DELETE)
            .collect(Collectors.toMap(SqlWrite::number, write -> write));
    Multiset<Integer> inserted = HashMultiset.create(contents.inserted());
    Multiset<Integer> logged = HashMultiset.create(contents.logged());
    List<String> violations = new ArrayList<>();
    for (SqlWrite write : history) {
      if (!ALLOWED_STATUSES.contains(write.status())) {
        violations.add("untrue status: " + write);
      }
      if (write.command() == Command.INSERT && deletes.containsKey(write.number())) {
        continue;
      }
      int rowCount = write.command() == Command.UPDATE ? 0 : inserted.setCount(write.number(), 0);
      int logCount =
          write.command() == Command.UPDATE || write.command() == Command.MERGE
              ? logged.setCount(write.number(), 0)
              : 0;
      boolean isApplied =
          write.command() == Command.DELETE ? rowCount == 0 : rowCount + logCount > 0;
      if (rowCount > 1 || logCount > 1) {
        violations.add("applied twice: " + write);
      } else if (write.command() == Command.MERGE && rowCount != logCount) {
        violations.add("half applied: " + write);
      } else if (write.isAcknowledged() && !isApplied) {
        violations.add("acknowledged and lost: " + write);
      } else if (isApplied && !write.isAcknowledged() && !write.isOutcomeUnknown()) {
        violations.add("refused and applied: " + write);
      }
    }
    if (!inserted.isEmpty() || !logged.isEmpty()) {
      violations.add("written by no statement: " + inserted + logged);
    }
    return violations;
  }
}
