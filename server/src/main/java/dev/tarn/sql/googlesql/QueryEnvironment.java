package dev.tarn.sql.googlesql;

import dev.tarn.sql.dialect.RewriteContext;
import dev.tarn.sql.parser.SqlText;
import dev.tarn.sql.result.ResultColumn;
import java.time.ZoneId;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What a query's translation depends on besides its text.
 *
 * @param describeQuery binds and authorizes a query in the engine's SQL, and returns its columns
 */
public record QueryEnvironment(
    RewriteContext session,
    ZoneId timeZone,
    List<Argument> arguments,
    Function<SqlText, List<ResultColumn>> describeQuery) {
  /** The value of a parameter, which the engine's SQL refers to by its index. */
  public record Argument(@Nullable String name, String engineType, @Nullable String text) {}
}
