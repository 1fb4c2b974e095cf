package dev.tarn.faults;

/**
 * One SQL statement of the recorded history. Status 0 is no answer.
 *
 * @param number unique to the statement, except that a DELETE has that of the INSERT it undoes
 */
record SqlWrite(Command command, int table, int number, int status, String response) {
  enum Command {
    /** Adds a row whose id is the number. */
    INSERT,
    /** Appends the number to the log of one of the initial rows. */
    UPDATE,
    /** Does both. */
    MERGE,
    DELETE
  }

  boolean isAcknowledged() {
    return status == 200;
  }

  boolean isOutcomeUnknown() {
    return status == 0 || status == 500;
  }
}
