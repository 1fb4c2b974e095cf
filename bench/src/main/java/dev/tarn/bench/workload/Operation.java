package dev.tarn.bench.workload;

import java.util.Locale;
import java.util.function.Function;

/**
 * What can be measured. To add an operation, write a method that returns its load and list it here.
 */
public enum Operation {
  LOAD(Reads::load),
  LOAD_COLD(Reads::loadCold),
  LOAD_READER(Crowd::loadWithToken),
  LOAD_SIGV4(Crowd::loadWithSigV4),
  LIST(Reads::list),
  PAGE(Reads::page),
  COMMIT(Writes::commit),
  TRANSACTION(Writes::transaction),
  CREATE(Writes::create),
  RENAME(Writes::rename),
  VIEW_LOAD(Views::load),
  VIEW_REPLACE(Views::replace),
  VIEW_CREATE(Views::create),
  CLIENT_LOAD(JavaClient::load),
  CLIENT_COMMIT(JavaClient::commit);

  @SuppressWarnings("ImmutableEnumChecker") // Method references hold no state.
  private final Function<Session, Load> preparation;

  Operation(Function<Session, Load> preparation) {
    this.preparation = preparation;
  }

  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** The operation whose rate this one's is worth comparing with. */
  public Operation baseline() {
    return this == LOAD_READER || this == LOAD_SIGV4 ? LOAD : this;
  }

  Load prepare(Session session) {
    return preparation.apply(session);
  }
}
