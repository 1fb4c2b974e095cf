package dev.tarn.sql.googlesql.type;

import dev.tarn.engine.DuckSql;
import dev.tarn.sql.parser.SqlTokens;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A piece of the engine's SQL, as an immutable tree. Equal expressions have equal trees, which is
 * how a select list is matched with its GROUP BY. A volatile fragment equals only itself.
 */
public final class Fragment {
  /** What a node is. The last five have parts, and the others text. */
  public enum Kind {
    TEXT,
    CONSTANT,
    COLUMN,
    VARIABLE,
    TABLE,
    SEQUENCE,
    AGGREGATE,
    WINDOW,
    QUERY,
    VOLATILE
  }

  /** The attribute of a column: the engine's alias of its relation, and its name for the user. */
  public record ColumnOrigin(String relationAlias, String name) {}

  /** What precedes the message of an error that a translated query raises while it runs. */
  public static final String FAILURE_MARKER = "googlesql: ";

  private final Kind kind;
  private final String text;
  private final List<Fragment> parts;
  private final @Nullable Object attribute;
  private final int length;
  private final int hash;
  private final int containedKinds;
  private final int lambdaDepth;

  private Fragment(Kind kind, String text, List<Fragment> parts, @Nullable Object attribute) {
    this.kind = kind;
    this.text = text;
    this.parts = parts;
    this.attribute = attribute;
    long totalLength = text.length();
    int kinds = 0;
    int depth = kind == Kind.VARIABLE && attribute instanceof Integer own ? own : 0;
    for (Fragment part : parts) {
      totalLength += part.length;
      kinds |= part.containedKinds;
      depth = Math.max(depth, part.lambdaDepth);
    }
    if (totalLength > SqlTokens.MAX_LENGTH) {
      throw AnalysisException.createInvalid(
          "The query's translation is longer than the limit of %d characters",
          SqlTokens.MAX_LENGTH);
    }
    this.length = (int) totalLength;
    this.hash = 31 * text.hashCode() + parts.hashCode();
    this.containedKinds =
        (kind == Kind.QUERY ? kinds & ~(1 << Kind.WINDOW.ordinal()) : kinds) | 1 << kind.ordinal();
    this.lambdaDepth = depth;
  }

  public static Fragment createText(String sql) {
    return new Fragment(Kind.TEXT, sql, List.of(), null);
  }

  /**
   * {@code value} is a Long, Double, BigDecimal, Boolean or String, or null for NULL or if unknown.
   */
  public static Fragment createConstant(String sql, @Nullable Object value) {
    return new Fragment(Kind.CONSTANT, sql, List.of(), value);
  }

  public static Fragment createString(String value) {
    return createConstant(DuckSql.quoteLiteral(value), value);
  }

  public static Fragment createColumn(String relationAlias, String engineName, String name) {
    return new Fragment(
        Kind.COLUMN,
        relationAlias + "." + engineName,
        List.of(),
        new ColumnOrigin(relationAlias, name));
  }

  /** A table's name, which the user wrote at {@code sourceOffset}. */
  public static Fragment createTable(String sql, int sourceOffset) {
    return new Fragment(Kind.TABLE, sql, List.of(), sourceOffset);
  }

  /**
   * An expression of any type that raises {@code message}. The engine's error function is volatile,
   * so it would prevent constant folding and TRY; a cast that fails does not.
   */
  public static Fragment createFailure(Fragment message) {
    return format(
        "CASE WHEN CAST({} AS BOOLEAN) THEN NULL END",
        message.attribute instanceof String constant && message.text.startsWith("'")
            ? createString(FAILURE_MARKER + constant)
            : format("concat('" + FAILURE_MARKER + "', {})", message));
  }

  /** Puts an argument at each {@code {}}: a fragment, a value, a type, or anything else as SQL. */
  public static Fragment format(String pattern, Object... arguments) {
    List<Fragment> parts = new ArrayList<>();
    int start = 0;
    for (Object argument : arguments) {
      int end = pattern.indexOf("{}", start);
      parts.add(createText(pattern.substring(start, end)));
      parts.add(
          switch (argument) {
            case Fragment fragment -> fragment;
            case Value value -> value.sql();
            case DataType type -> createText(type.getEngineName());
            default -> createText(argument.toString());
          });
      start = end + 2;
    }
    parts.add(createText(pattern.substring(start)));
    return join("", parts);
  }

  public static Fragment join(String separator, List<Fragment> items) {
    List<Fragment> parts = new ArrayList<>();
    Fragment between = createText(separator);
    for (Fragment item : items) {
      if (!parts.isEmpty() && !separator.isEmpty()) {
        parts.add(between);
      }
      parts.add(item);
    }
    return new Fragment(Kind.SEQUENCE, "", parts, null);
  }

  /** {@code body} of {@code arguments}, which it can repeat, or put in a lambda or in TRY. */
  public static Fragment evaluateOnce(
      List<Fragment> arguments, Function<List<Fragment>, Fragment> body) {
    int depth = 1 + arguments.stream().mapToInt(argument -> argument.lambdaDepth).max().orElse(0);
    List<Fragment> references = new ArrayList<>();
    List<Fragment> variables = new ArrayList<>();
    List<Fragment> bound = new ArrayList<>();
    for (Fragment argument : arguments) {
      if (!argument.isAtom()) {
        variables.add(createVariable(depth, bound.size()));
        bound.add(argument);
      }
      references.add(argument.isAtom() ? argument : variables.getLast());
    }
    Fragment result = body.apply(references);
    return bound.isEmpty()
        ? result
        : format("invoke(lambda {}: {}, {})", join(", ", variables), result, join(", ", bound));
  }

  /** The list of {@code body} of each element of this list. */
  public Fragment transformElements(UnaryOperator<Fragment> body) {
    Fragment element = createVariable(lambdaDepth + 1, 0);
    return format("list_transform({}, lambda {}: {})", this, element, body.apply(element));
  }

  /**
   * Its depth exceeds that of each variable in the lambda's arguments, so it shadows none of them.
   */
  private static Fragment createVariable(int depth, int index) {
    return new Fragment(Kind.VARIABLE, "v$" + depth + "_" + index, List.of(), depth);
  }

  public Fragment markAs(Kind outerKind) {
    return new Fragment(outerKind, "", List.of(this), null);
  }

  public Fragment removeMark() {
    return parts.getFirst();
  }

  public Kind getKind() {
    return kind;
  }

  public int getLength() {
    return length;
  }

  /** The value of a constant, or the {@link ColumnOrigin} of a column. */
  public @Nullable Object getAttribute() {
    return kind == Kind.VARIABLE ? null : attribute;
  }

  /** Whether it has such a node. The windows of a subquery do not count. */
  public boolean contains(Kind other) {
    return (containedKinds & 1 << other.ordinal()) != 0;
  }

  private boolean isAtom() {
    return kind == Kind.CONSTANT || kind == Kind.COLUMN || kind == Kind.VARIABLE;
  }

  /** Whether it has one value for the whole query. */
  public boolean isConstantExpression() {
    return Stream.of(Kind.COLUMN, Kind.AGGREGATE, Kind.WINDOW, Kind.QUERY, Kind.VOLATILE)
        .noneMatch(this::contains);
  }

  public boolean hasColumn(Predicate<ColumnOrigin> condition) {
    return attribute instanceof ColumnOrigin origin
        ? condition.test(origin)
        : contains(Kind.COLUMN) && parts.stream().anyMatch(part -> part.hasColumn(condition));
  }

  /**
   * Replaces the outermost nodes for which {@code replacement} is not null. It skips constant ones.
   */
  public Fragment replaceNodes(Function<Fragment, @Nullable Fragment> replacement) {
    Fragment replaced = isConstantExpression() ? this : replacement.apply(this);
    if (replaced != null) {
      return replaced;
    }
    List<Fragment> others = new ArrayList<>(parts.size());
    for (Fragment part : parts) {
      others.add(part.replaceNodes(replacement));
    }
    return others.equals(parts) ? this : new Fragment(kind, text, others, attribute);
  }

  /** Appends the SQL, and maps the offset of each table in it to its offset in the user's query. */
  public void appendSql(StringBuilder sql, Map<Integer, Integer> sourceOffsets) {
    if (kind == Kind.TABLE && attribute instanceof Integer sourceOffset) {
      sourceOffsets.put(sql.length(), sourceOffset);
    }
    sql.append(text);
    for (Fragment part : parts) {
      part.appendSql(sql, sourceOffsets);
    }
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other
        || (other instanceof Fragment fragment
            && hash == fragment.hash
            && kind == fragment.kind
            && kind != Kind.VOLATILE
            && text.equals(fragment.text)
            && parts.equals(fragment.parts));
  }

  @Override
  public int hashCode() {
    return hash;
  }

  @Override
  public String toString() {
    StringBuilder sql = new StringBuilder(length);
    appendSql(sql, new HashMap<>());
    return sql.toString();
  }
}
