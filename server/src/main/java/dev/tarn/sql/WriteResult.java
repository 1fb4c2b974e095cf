package dev.tarn.sql;

/**
 * What a statement that writes has done.
 *
 * @param command the statement's keywords, such as INSERT, CREATE TABLE AS or DROP VIEW
 */
public record WriteResult(String command, long insertedRows, long updatedRows, long deletedRows) {
  public long countAffectedRows() {
    return insertedRows + updatedRows + deletedRows;
  }
}
