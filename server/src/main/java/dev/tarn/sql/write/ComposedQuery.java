package dev.tarn.sql.write;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.primitives.Ints;
import dev.tarn.engine.DuckSql;
import dev.tarn.error.TarnException;
import dev.tarn.sql.parser.SqlTokens;
import dev.tarn.sql.write.StatementTokens.Kind;
import dev.tarn.sql.write.StatementTokens.Span;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.types.Type;

/** A query in the statement's dialect, made of Tarn's text and spans of the author's. */
public final class ComposedQuery {
  /** Gives GoogleSQL's positional parameters names, as spans are reordered and repeated. */
  public static final String PARAMETER_PREFIX = "_tarn_p";

  private final StatementTokens tokens;
  private final StringBuilder text = new StringBuilder();

  /** From offsets in {@link #text} to those in the author's. */
  private final NavigableMap<Integer, Integer> sourceOffsets = new TreeMap<>(Map.of(0, 0));

  private final Map<Integer, String> parameterTypes = new HashMap<>();
  private final List<Span> renamedTables = new ArrayList<>();

  ComposedQuery(StatementTokens tokens) {
    this.tokens = tokens;
  }

  /**
   * The query knows this table by its last part only, so {@code db.t.c} must become {@code t.c}.
   */
  void shortenQualifier(Span tableName) {
    renamedTables.add(tableName);
  }

  ComposedQuery append(String sql) {
    text.append(sql);
    return this;
  }

  ComposedQuery append(Span span) {
    for (int index = span.first(); index < span.end(); index++) {
      text.append(
          index > span.first() && tokens.getEnd(index - 1) < tokens.getItem(index).start()
              ? " "
              : "");
      index = skipQualifier(index);
      StatementTokens.Item item = tokens.getItem(index);
      sourceOffsets.put(text.length(), item.start());
      boolean isPlaceholder = item.kind() == Kind.PARAMETER && item.text().equals("?");
      text.append(
          isPlaceholder
              ? (tokens.isGoogleSql() ? " @" + PARAMETER_PREFIX : " $") + item.value() + " "
              : item.text());
    }
    if (text.length() > SqlTokens.MAX_LENGTH) {
      throw new TarnException(
          INVALID_INPUT,
          "The statement is past the limit of %d characters once it is expanded. Split it, or use tarn load.",
          SqlTokens.MAX_LENGTH);
    }
    return this;
  }

  private int skipQualifier(int index) {
    for (Span name : renamedTables) {
      if (tokens.matches(index + name.size(), ".")
          && !tokens.getKeyword(index - 1).matches("\\.|FROM|JOIN")
          && IntStream.range(0, name.size())
              .allMatch(offset ->
                  ColumnPaths.isSameName(
                      tokens.getItem(index + offset).value(),
                      tokens.getItem(name.first() + offset).value()))) {
        return index + name.size() - 1;
      }
    }
    return index;
  }

  ComposedQuery appendEnclosed(Span span) {
    return append("(").append(span).append(")");
  }

  /** Appends an expression whose value goes to a column of {@code type}. */
  ComposedQuery appendValue(Span value, Type type) {
    StatementTokens.Item last = tokens.getItem(value.end() - 1);
    Integer number =
        value.size() == 1 && last.kind() == Kind.PARAMETER ? Ints.tryParse(last.value()) : null;
    if (number != null
        && (type.isPrimitiveType()
            || (type.isListType() && type.asListType().elementType().isPrimitiveType()))) {
      parameterTypes.put(number, Ascii.toUpperCase(DuckSql.formatType(type)));
    }
    boolean isNumber =
        last.kind() == Kind.NUMBER
            && (value.size() == 1 || (value.size() == 2 && tokens.matches(value.first(), "-")));
    if (tokens.isGoogleSql()
        && isNumber
        && type.typeId() == Type.TypeID.DECIMAL
        && last.text().matches("\\d{0,29}\\.\\d{0,9}")) {
      // As a FLOAT64, the literal would lose digits.
      return append("NUMERIC '" + (value.size() == 2 ? "-" : "") + last.text() + "'");
    }
    return value.size() == 1 ? append(value) : appendEnclosed(value);
  }

  Map<Integer, String> getParameterTypes() {
    return parameterTypes;
  }

  /** Errors name positions in the author's text. */
  BoundQuery bind(StatementContext context) {
    try {
      return context.bindQuery(text.toString());
    } catch (NoSuchTableException e) {
      throw context.relocateError(e, this::mapPosition);
    } catch (TarnException e) {
      throw e.getPosition()
          .map(position -> {
            TarnException.Position mapped = mapPosition(position);
            String message =
                String.valueOf(e.getMessage()).replace(position.toString(), mapped.toString());
            return new TarnException(
                    e.getCode(), requireNonNullElse(e.getCause(), e), "%s", message)
                .withPosition(mapped);
          })
          .orElse(e);
    }
  }

  private TarnException.Position mapPosition(TarnException.Position position) {
    int offset = 0;
    for (int line = 1; line < position.line(); line++) {
      offset = text.indexOf("\n", offset) + 1;
    }
    offset =
        text.offsetByCodePoints(
            offset, Math.min(position.column() - 1, text.codePointCount(offset, text.length())));
    return tokens.findPosition(requireNonNull(sourceOffsets.floorEntry(offset)).getValue());
  }
}
