package dev.tarn.sql.googlesql.function;

import dev.tarn.sql.googlesql.type.Coercion;
import dev.tarn.sql.googlesql.type.Fragment;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;

/**
 * What a call depends on besides its arguments.
 *
 * @param failsToNull whether a template's own errors are NULL. That is much faster than TRY alone
 */
public record CallContext(
    Coercion coercion, String principal, AggregateClauses clauses, boolean failsToNull) {
  public CallContext(ZoneId defaultZone, String principal) {
    this(new Coercion(defaultZone), principal, AggregateClauses.NONE, false);
  }

  public CallContext withClauses(AggregateClauses others) {
    return new CallContext(coercion, principal, others, failsToNull);
  }

  CallContext withNullFailures() {
    return new CallContext(coercion, principal, clauses, true);
  }

  Fragment getDefaultZone() {
    ZoneId zone = coercion.defaultZone().normalized();
    return Fragment.createString(zone.equals(ZoneOffset.UTC) ? "UTC" : zone.getId());
  }

  Fragment expandMacro(String name, Fragment... arguments) {
    return Macros.expandMacro(name, List.of(arguments), this);
  }
}
