package dev.tarn.sql.googlesql.function;

import dev.tarn.sql.googlesql.type.Fragment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The clauses of a call of an aggregate or a window function, as the engine's SQL.
 *
 * @param filters conditions that a row must meet
 * @param window what follows OVER
 */
public record AggregateClauses(
    boolean isDistinct,
    boolean ignoresNulls,
    List<Fragment> orderBy,
    @Nullable Long limit,
    List<Fragment> filters,
    @Nullable Fragment window) {
  public static final AggregateClauses NONE =
      new AggregateClauses(false, false, List.of(), null, List.of(), null);

  /**
   * A call of the engine's {@code function}. With a leading at sign, it skips a NULL first
   * argument, and {@code count_distinct} implies DISTINCT.
   */
  Fragment applyClauses(String function, List<Fragment> arguments) {
    String name = function.replace("@", "").replace("_distinct", "");
    boolean isList = name.equals("list");
    List<Fragment> conditions = new ArrayList<>(filters);
    if (function.startsWith("@") || (isList && ignoresNulls)) {
      conditions.add(Fragment.format("{} IS NOT NULL", arguments.getFirst()));
    }
    Fragment call =
        Fragment.format(
            "{}({}{}{}{}){}",
            name,
            isDistinct || function.endsWith("_distinct") ? "DISTINCT " : "",
            Fragment.join(", ", arguments),
            isList && !orderBy.isEmpty()
                ? Fragment.format(" ORDER BY {}", Fragment.join(", ", orderBy))
                : "",
            ignoresNulls && name.endsWith("_value") ? " IGNORE NULLS" : "",
            conditions.isEmpty()
                ? ""
                : Fragment.format(" FILTER (WHERE {})", Fragment.join(" AND ", conditions)));
    Fragment result =
        window == null
            ? call.markAs(Fragment.Kind.AGGREGATE)
            : Fragment.format("{} OVER ({})", call, window).markAs(Fragment.Kind.WINDOW);
    return limit == null
        ? result
        : Fragment.format(
            limit == 0 ? "CASE WHEN false THEN list_slice({}, 1, {}) END" : "list_slice({}, 1, {})",
            result,
            limit);
  }
}
