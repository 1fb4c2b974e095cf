package dev.tarn.faults;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.HashMultiset;
import dev.tarn.faults.SqlWrite.Command;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SqlWriteCheckerTest {
  @ParameterizedTest
  @CsvSource({
    "INSERT, 200, 0, 0, acknowledged and lost",
    "DELETE, 200, 1, 0, acknowledged and lost",
    "UPDATE, 500, 0, 2, applied twice",
    "INSERT, 200, 2, 0, applied twice",
    "MERGE, 0, 1, 0, half applied",
    "UPDATE, 503, 0, 1, refused and applied",
    "DELETE, 409, 0, 0, refused and applied",
    "INSERT, 404, 0, 0, untrue status",
    "UPDATE, 200, 1, 1, written by no statement"
  })
  void findsViolation(Command command, int status, int rowCount, int logCount, String expected) {
    SqlWriteChecker.Contents contents =
        new SqlWriteChecker.Contents(
            HashMultiset.create(Collections.nCopies(rowCount, 7)),
            HashMultiset.create(Collections.nCopies(logCount, 7)));

    assertThat(
            SqlWriteChecker.findViolations(
                List.of(new SqlWrite(command, 0, 7, status, "")), contents))
        .singleElement()
        .asString()
        .startsWith(expected);
  }
}
