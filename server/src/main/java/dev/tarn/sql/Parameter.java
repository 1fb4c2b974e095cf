package dev.tarn.sql;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;

import dev.tarn.engine.Sandbox;
import dev.tarn.error.TarnException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The value of a statement's parameter. It reaches the engine as a bound value, never as SQL text.
 *
 * @param type DuckDB's name of the type. VARCHAR converts to the type that its position needs, like
 *     a literal.
 * @param text what DuckDB casts to {@code type}; for a list, a JSON array of such texts
 * @param name what follows the at sign in GoogleSQL, or null for a parameter that is known by its
 *     index
 */
public record Parameter(String type, @Nullable String text, @Nullable String name) {
  private static final Pattern TYPES =
      Pattern.compile(
          "(BOOLEAN|SMALLINT|INTEGER|BIGINT|FLOAT|DOUBLE|DECIMAL\\(\\d\\d?, ?\\d\\d?\\)|VARCHAR|BLOB|DATE|TIME|TIMESTAMP(TZ)?(_NS)?|INTERVAL|UUID|JSON)(\\[])?");

  public Parameter {
    if (!TYPES.matcher(type).matches()) {
      throw new TarnException(
          INVALID_INPUT,
          "A parameter cannot have the type %s. Use a scalar type such as BIGINT, DECIMAL(10,2) or DATE, or a list such as VARCHAR[].",
          type);
    }
  }

  public Parameter(String type, @Nullable String text) {
    this(type, text, null);
  }

  /** How a statement reads the parameter {@code number}. */
  static String formatReference(int number) {
    return "(getvariable('tarn_p" + number + "'))";
  }

  void assignVariable(Sandbox sandbox, int number) {
    String value =
        type.endsWith("]")
            ? "CAST(CAST(CAST(? AS VARCHAR) AS JSON) AS VARCHAR[])"
            : "CAST(? AS VARCHAR)";
    sandbox.assignValue("VARIABLE tarn_p" + number, "CAST(" + value + " AS " + type + ")", text);
  }
}
