package dev.tarn.postgres;

import com.google.common.base.Ascii;
import dev.tarn.engine.EngineException;
import dev.tarn.engine.QueryCancelledException;
import dev.tarn.error.TarnException;
import dev.tarn.sql.MissingRelationException;
import java.nio.BufferUnderflowException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NamespaceNotEmptyException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NoSuchViewException;
import org.apache.iceberg.exceptions.NoSuchWarehouseException;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.exceptions.ServiceUnavailableException;
import org.apache.iceberg.exceptions.UnprocessableEntityException;
import org.apache.iceberg.exceptions.ValidationException;
import org.slf4j.LoggerFactory;

/** An error with its SQLSTATE. This is also the one map from Tarn's errors to those codes. */
final class PostgresException extends RuntimeException {
  static final String PROTOCOL_VIOLATION = "08P01";
  static final String NOT_SUPPORTED = "0A000";
  static final String SYNTAX_ERROR = "42601";
  static final String LIMIT_EXCEEDED = "54000";
  static final String INVALID_AUTHORIZATION = "28000";
  static final String INTERNAL_ERROR = "XX000";

  private static final List<Map.Entry<Class<? extends RuntimeException>, String>> STATES =
      List.of(
          Map.entry(NotAuthorizedException.class, "28P01"),
          Map.entry(ForbiddenException.class, "42501"),
          Map.entry(NoSuchTableException.class, "42P01"),
          Map.entry(NoSuchViewException.class, "42P01"),
          Map.entry(NoSuchNamespaceException.class, "3F000"),
          Map.entry(NoSuchWarehouseException.class, "3D000"),
          Map.entry(NotFoundException.class, "58P01"),
          Map.entry(QueryCancelledException.class, "57014"),
          Map.entry(UnprocessableEntityException.class, LIMIT_EXCEEDED),
          Map.entry(ServiceUnavailableException.class, "53000"),
          Map.entry(CommitFailedException.class, "40001"),
          Map.entry(CommitStateUnknownException.class, "40003"),
          Map.entry(AlreadyExistsException.class, "42P07"),
          Map.entry(NamespaceNotEmptyException.class, "2BP01"),
          Map.entry(ValidationException.class, "22023"));

  /** DuckDB has broad classes of errors, so the message decides within one. */
  private static final List<Map.Entry<Pattern, String>> ENGINE_STATES =
      parseRules(
          "Parser .*=42601",
          ".*(?:[Dd]ivision|Modulo) by zero.*=22012",
          "Binder .*(?:Referenced column|does not have a column).*=42703",
          "Binder .*Referenced table.*=42P01",
          "Binder .*Ambiguous.*=42702",
          "Binder .*(?:GROUP BY clause|aggregate).*=42803",
          "(?:Binder .*No function matches|Catalog .*Function with name).*=42883",
          "Catalog .*=42704",
          "Binder .*=42804",
          "(?:Out of Range .*|Conversion .*out of range for.*)=22003",
          "Conversion .*(?:date|time(?:stamp)?) field.*=22007",
          "Conversion .*=22P02",
          "Not implemented.*=0A000");

  private static final List<Map.Entry<Pattern, String>> WRITE_STATES =
      parseRules(
          ".*Cannot store NULL in column .*=23502",
          ".*Column .* is required and has no default.*=23502",
          "Cannot run the .* matches more than one source row.*=21000");

  final String sqlState;

  /** In characters of the client's text, from 1; or 0. */
  final int position;

  PostgresException(String sqlState, String message) {
    this(sqlState, message, 0);
  }

  private PostgresException(String sqlState, String message, int position) {
    super(message);
    this.sqlState = sqlState;
    this.position = position;
  }

  /** {@code error} arose in the statement at {@code offset} of {@code text}. */
  static PostgresException translateError(Throwable error, String text, int offset) {
    if (error instanceof PostgresException known) {
      return known;
    }
    if (error instanceof BufferUnderflowException) {
      return new PostgresException(PROTOCOL_VIOLATION, "A message is shorter than its fields.");
    }
    String sqlState =
        error instanceof TarnException failure
            ? findState(failure)
            : STATES.stream()
                .filter(state -> state.getKey().isInstance(error))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElse(null);
    if (sqlState == null) {
      LoggerFactory.getLogger(PostgresException.class)
          .error("A statement on the SQL port failed", error);
      return new PostgresException(
          INTERNAL_ERROR, "Tarn met an unexpected error. Its log has the cause.");
    }
    Optional<TarnException.Position> position =
        error instanceof MissingRelationException missing
            ? Optional.of(missing.getPosition())
            : error instanceof TarnException failure ? failure.getPosition() : Optional.empty();
    return new PostgresException(
        sqlState,
        Ascii.truncate(String.valueOf(error.getMessage()), 4000, "..."),
        position.map(found -> countCharacters(text, offset, found)).orElse(0));
  }

  private static int countCharacters(String text, int offset, TarnException.Position position) {
    int lineStart = offset;
    for (int line = 1; line < position.line(); line++) {
      lineStart = text.indexOf('\n', lineStart) + 1;
    }
    return text.codePointCount(0, lineStart) + position.column();
  }

  private static String findState(TarnException error) {
    if ((error instanceof EngineException ? error : error.getCause())
        instanceof EngineException engine) {
      return findStateByMessage(WRITE_STATES, error)
          .or(() -> findStateByMessage(ENGINE_STATES, engine))
          .orElse("22000");
    }
    return switch (error.getCode()) {
      case INVALID_INPUT, INVALID_METADATA ->
          findStateByMessage(WRITE_STATES, error).orElse("22023");
      case UNSUPPORTED ->
          String.valueOf(error.getMessage()).contains("read-only") ? "25006" : NOT_SUPPORTED;
      case CORRUPT_DATA -> "XX001";
      case INTERNAL -> INTERNAL_ERROR;
    };
  }

  private static List<Map.Entry<Pattern, String>> parseRules(String... rules) {
    return Stream.of(rules)
        .map(rule ->
            Map.entry(
                Pattern.compile(rule.substring(0, rule.lastIndexOf('=')), Pattern.DOTALL),
                rule.substring(rule.lastIndexOf('=') + 1)))
        .toList();
  }

  private static Optional<String> findStateByMessage(
      List<Map.Entry<Pattern, String>> rules, TarnException error) {
    return rules.stream()
        .filter(rule -> rule.getKey().matcher(String.valueOf(error.getMessage())).matches())
        .map(Map.Entry::getValue)
        .findFirst();
  }
}
