package dev.tarn.sql.write;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static dev.tarn.error.ErrorCode.UNSUPPORTED;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import dev.tarn.sql.dialect.Dialect;
import dev.tarn.sql.write.StatementTokens.Kind;
import dev.tarn.sql.write.StatementTokens.Span;
import dev.tarn.sql.write.WriteStatement.Column;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.iceberg.NullOrder;
import org.apache.iceberg.SortDirection;
import org.apache.iceberg.TableProperties;
import org.jspecify.annotations.Nullable;

/**
 * Parses the parts that CREATE and ALTER share: columns, properties, partitioning and sort order.
 */
final class OptionParser {
  private static final Set<String> CONSTRAINTS =
      Set.of("PRIMARY", "UNIQUE", "FOREIGN", "REFERENCES", "CHECK", "CONSTRAINT");
  private static final Set<String> TIME_UNITS = Set.of("year", "month", "day", "hour");
  private static final String COMMENT = "comment";

  private final StatementCursor cursor;
  private final StatementTokens tokens;

  OptionParser(StatementCursor cursor) {
    this.cursor = cursor;
    this.tokens = cursor.getTokens();
  }

  void refuseConstraint() {
    int next = cursor.getIndex() + 1;
    boolean isConstraint =
        switch (cursor.peekKeyword()) {
          case "PRIMARY", "FOREIGN" -> tokens.matches(next, "KEY");
          case "CHECK", "UNIQUE" -> !tokens.isGoogleSql() || tokens.matches(next, "(");
          default -> CONSTRAINTS.contains(cursor.peekKeyword()) && !tokens.isGoogleSql();
        };
    if (isConstraint) {
      throw cursor.createUnsupportedError(
          "The constraint", "Iceberg enforces only NOT NULL, so remove it.");
    }
  }

  Column readColumn() {
    refuseConstraint();
    List<String> path = cursor.readPath();
    TypeSyntax type =
        cursor.isAt(",") || cursor.isAt(")") || cursor.isAt("OPTIONS", "(")
            ? null
            : TypeSyntax.readType(cursor);
    boolean isRequired = false;
    Span defaultValue = null;
    String comment = null;
    while (true) {
      refuseConstraint();
      if (cursor.acceptKeywords("NOT", "NULL")) {
        isRequired = true;
      } else if (cursor.acceptKeywords("DEFAULT")) {
        defaultValue = readDefault();
      } else if (cursor.acceptKeywords("COMMENT")) {
        comment = cursor.readString();
      } else if (cursor.acceptKeywords("OPTIONS")) {
        comment = readColumnOptions();
      } else if (cursor.isAt("GENERATED") || cursor.isAt("COLLATE")) {
        throw cursor.createUnsupportedError(cursor.peekKeyword(), "Iceberg has no such columns.");
      } else if (!cursor.acceptKeywords("NULL")) {
        return new Column(path, type, isRequired, defaultValue, comment);
      }
    }
  }

  /**
   * Iceberg stores a default as a value, so only a literal with a sign, a type or a cast passes.
   */
  Span readDefault() {
    int first = cursor.getIndex();
    Span value =
        cursor.readSpan(
            "a value",
            index ->
                index > first
                    && (tokens.getKeyword(index).matches(",|NOT|NULL|COMMENT|OPTIONS")
                        || CONSTRAINTS.contains(tokens.getKeyword(index))));
    for (int index = value.first(); index < value.end(); index++) {
      String keyword = tokens.getKeyword(index);
      boolean isCall =
          tokens.isIdentifier(index)
              && tokens.matches(index + 1, "(")
              && !keyword.matches("CAST|DECIMAL|NUMERIC|VARCHAR|VARYING");
      if (isCall
          || tokens.getItem(index).kind() == Kind.PARAMETER
          || keyword.matches("CURRENT_.*|LOCALTIME.*|(SESSION_)?USER|SELECT|FROM")) {
        throw tokens.createError(
            UNSUPPORTED,
            first,
            "The default",
            "must be a constant, because Iceberg stores it as a value.");
      }
    }
    return value;
  }

  /** BigQuery's options of a column, of which only the description has a meaning here. */
  @Nullable String readColumnOptions() {
    int start = cursor.getIndex();
    Map<String, Optional<String>> options = readProperties();
    if (!options.keySet().equals(Set.of(COMMENT))) {
      throw tokens.createError(
          UNSUPPORTED, start, "The options", "can only give the column's description.");
    }
    return requireNonNull(options.get(COMMENT)).orElse(null);
  }

  TableOptions readOptions() {
    List<TableOptions.Transform> partitioning = List.of();
    List<TableOptions.SortKey> sortKeys = List.of();
    Map<String, String> properties = new HashMap<>();
    String location = null;
    while (true) {
      if (acceptPartitionKeywords()) {
        partitioning = readPartitioning();
      } else if (acceptSortKeywords()) {
        sortKeys = readSortKeys();
      } else if (acceptPropertyKeyword()) {
        readProperties()
            .forEach((key, value) -> value.ifPresent(text -> properties.put(key, text)));
      } else if (cursor.acceptKeywords("COMMENT")) {
        properties.put(COMMENT, cursor.readString());
      } else if (cursor.acceptKeywords("LOCATION")) {
        location = cursor.readString();
      } else if (!cursor.acceptKeywords("USING", "ICEBERG")) {
        String property = properties.remove("location");
        return new TableOptions(
            partitioning, sortKeys, properties, location == null ? property : location);
      }
    }
  }

  boolean acceptPartitionKeywords() {
    return cursor.acceptKeywords("PARTITIONED", "BY") || cursor.acceptKeywords("PARTITION", "BY");
  }

  boolean acceptSortKeywords() {
    return Stream.of("SORTED", "ORDER", "ORDERED", "CLUSTER")
        .anyMatch(word -> cursor.acceptKeywords(word, "BY"));
  }

  boolean acceptPropertyKeyword() {
    return Stream.of("WITH", "TBLPROPERTIES", "PROPERTIES", "OPTIONS")
        .anyMatch(cursor::acceptKeywords);
  }

  /** A value is empty for NULL. */
  Map<String, Optional<String>> readProperties() {
    Map<String, Optional<String>> properties = new LinkedHashMap<>();
    List<Boolean> _ =
        cursor.readEnclosedList(() -> {
          int start = cursor.getIndex();
          String key = readPropertyKey();
          cursor.expectKeywords("=");
          if (properties.put(key, readPropertyValue()) != null) {
            throw tokens.createError(INVALID_INPUT, start, "The property", "is given twice.");
          }
          return true;
        });
    return properties;
  }

  /**
   * A key without quotes or dots is an option of another system, which must not pass as ignored.
   */
  String readPropertyKey() {
    if (tokens.getItem(cursor.getIndex()).kind() == Kind.STRING) {
      return cursor.readString();
    }
    int start = cursor.getIndex();
    String key = String.join(".", cursor.readPath());
    if (cursor.getIndex() > start + 1 || tokens.getItem(start).kind() == Kind.QUOTED_IDENTIFIER) {
      return key;
    }
    return switch (Ascii.toLowerCase(key)) {
      case "description", COMMENT -> COMMENT;
      case "format_version" -> TableProperties.FORMAT_VERSION;
      case "storage_uri" -> "location";
      case "file_format" -> TableProperties.DEFAULT_FILE_FORMAT;
      default ->
          throw tokens.createError(
              UNSUPPORTED,
              start,
              "The option " + key,
              "is not supported. Put the name of an Iceberg property in quotes, as in 'format-version' = '3'.");
    };
  }

  private Optional<String> readPropertyValue() {
    StatementTokens.Item item = tokens.getItem(cursor.getIndex());
    if (cursor.acceptKeywords("NULL")) {
      return Optional.empty();
    }
    if (item.kind() == Kind.NUMBER || cursor.isAt("TRUE") || cursor.isAt("FALSE")) {
      cursor.moveTo(cursor.getIndex() + 1);
      return Optional.of(Ascii.toLowerCase(item.text()));
    }
    return Optional.of(cursor.readString());
  }

  private <T> List<T> readItems(Supplier<T> readItem) {
    return cursor.isAt("(") ? cursor.readEnclosedList(readItem) : cursor.readList(readItem);
  }

  List<TableOptions.Transform> readPartitioning() {
    return readItems(this::readTransform);
  }

  List<TableOptions.SortKey> readSortKeys() {
    return readItems(() -> {
      TableOptions.Transform transform = readTransform();
      cursor.skipKeywords("ASC");
      boolean isDescending = cursor.acceptKeywords("DESC");
      boolean isFirstByDefault =
          tokens.isGoogleSql()
              ? !isDescending
              : isDescending && tokens.getDialect() == Dialect.POSTGRES;
      boolean areNullsFirst =
          cursor.acceptKeywords("NULLS", "FIRST")
              || (!cursor.acceptKeywords("NULLS", "LAST") && isFirstByDefault);
      return new TableOptions.SortKey(
          transform,
          isDescending ? SortDirection.DESC : SortDirection.ASC,
          areNullsFirst ? NullOrder.NULLS_FIRST : NullOrder.NULLS_LAST);
    });
  }

  private TableOptions.Transform readTransform() {
    int start = cursor.getIndex();
    if (!tokens.matches(start + 1, "(")) {
      return new TableOptions.Transform("identity", cursor.readPath(), 0);
    }
    String function = Ascii.toLowerCase(cursor.readIdentifier()).replaceFirst("s$", "");
    cursor.expectKeywords("(");
    TableOptions.Transform transform =
        switch (function) {
          case "identity", "year", "month", "day", "hour" ->
              new TableOptions.Transform(function, cursor.readPath(), 0);
          case "date" -> new TableOptions.Transform("day", cursor.readPath(), 0);
          case "bucket", "truncate" -> readWidthTransform(function);
          case "date_trunc", "datetime_trunc", "timestamp_trunc" -> readTimeTransform();
          default ->
              throw tokens.createError(
                  UNSUPPORTED,
                  start,
                  "The transform",
                  "is none of Iceberg's: year, month, day, hour, bucket and truncate.");
        };
    cursor.expectKeywords(")");
    return transform;
  }

  /** Spark puts the width first, and Trino last. */
  private TableOptions.Transform readWidthTransform(String function) {
    if (tokens.isIdentifier(cursor.getIndex())) {
      List<String> path = cursor.readPath();
      cursor.expectKeywords(",");
      return new TableOptions.Transform(function, path, cursor.readInteger());
    }
    int width = cursor.readInteger();
    cursor.expectKeywords(",");
    return new TableOptions.Transform(function, cursor.readPath(), width);
  }

  private TableOptions.Transform readTimeTransform() {
    List<String> path = cursor.readPath();
    cursor.expectKeywords(",");
    if (!TIME_UNITS.contains(Ascii.toLowerCase(cursor.peekKeyword()))) {
      throw cursor.createSyntaxError("YEAR, MONTH, DAY or HOUR");
    }
    return new TableOptions.Transform(Ascii.toLowerCase(cursor.readIdentifier()), path, 0);
  }
}
