package dev.tarn.sql.stored;

import org.apache.iceberg.exceptions.AlreadyExistsException;

/** The principal already has a job of that name, so nothing was started. */
public final class DuplicateJobException extends AlreadyExistsException {
  DuplicateJobException(String name) {
    super("Already Exists: Job %s", name);
  }
}
