package dev.tarn.sql.googlesql.syntax;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A query as it is written. As a {@link QueryBody} it is in parentheses. An absent alias is empty.
 */
public record Query(
    int offset,
    boolean isRecursive,
    List<Definition> with,
    QueryBody body,
    List<OrderItem> orderBy,
    @Nullable Expression limit,
    @Nullable Expression skip)
    implements QueryBody {
  /** One {@code name AS (query)} of a WITH clause. */
  public record Definition(int offset, String name, Query query) {}

  /** {@code nulls} is FIRST, LAST or empty. */
  public record OrderItem(Expression expression, boolean isDescending, String nulls) {}

  /** An entry of a select list. */
  public sealed interface SelectItem {}

  /** {@code expression [AS alias]}. */
  public record Item(Expression expression, String alias) implements SelectItem {}

  /** {@code [operand.]* [EXCEPT (names)] [REPLACE (items)]}. */
  public record Wildcard(
      int offset, @Nullable Expression operand, List<String> except, List<Item> replace)
      implements SelectItem {}
}
