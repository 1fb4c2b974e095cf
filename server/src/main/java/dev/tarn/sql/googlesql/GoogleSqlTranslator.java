package dev.tarn.sql.googlesql;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Multiset;
import dev.tarn.engine.DuckSql;
import dev.tarn.engine.EngineException;
import dev.tarn.error.TarnException;
import dev.tarn.sql.googlesql.syntax.Parser;
import dev.tarn.sql.googlesql.syntax.Query;
import dev.tarn.sql.googlesql.type.Fragment;
import dev.tarn.sql.googlesql.type.Value;
import dev.tarn.sql.parser.SqlText;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Translates a GoogleSQL query, and restates the engine's errors about its translation. */
public final class GoogleSqlTranslator {
  private static final Pattern FAILURE =
      Pattern.compile(
          "(?s)Could not convert string ['\"]" + Fragment.FAILURE_MARKER + "(.*)['\"] to BOOL");
  private static final Pattern ENGINE_PREFIX =
      Pattern.compile("^[\\w ]+ error(?: at line \\d+, column \\d+)?: ");
  private static final Map<String, String> ENGINE_TERMS =
      ImmutableMap.<String, String>builder()
          .put(
              "(?s)More than one row returned by a subquery.*",
              "A scalar subquery produced more than one row.")
          .put("(?s)Failure in decode.*", "The BYTES are not valid UTF-8.")
          .put("(?s) when casting from source column.*| ?Candidate bindings.*", "")
          .put("\"?t\\$\\d+\"?\\.|Table \"t\\$\\d+\"", "")
          .put("DECIMAL\\(\\d+(, ?\\d+)?\\)", "NUMERIC")
          .put("\\b(INT128|INT32|HUGEINT|BIGINT)\\b", "INT64")
          .put("\\bDOUBLE\\b", "FLOAT64")
          .put("\\bVARCHAR\\b", "STRING")
          .put("\\bBLOB\\b", "BYTES")
          .buildOrThrow();

  private GoogleSqlTranslator() {}

  /** The engine's SQL for {@code sql}. Its columns have BigQuery's names and types. */
  public static SqlText translateQuery(String sql, QueryEnvironment environment) {
    Query query = Parser.parseQuery(sql);
    Analysis analysis = new Analysis(sql, environment);
    Relation relation =
        analysis.queries.analyzeQuery(query, Scope.EMPTY, QueryAnalyzer.RowOrder.OF_ELEMENTS);
    return analysis.runAt(
        query.offset(),
        () -> {
          Source rows =
              FromAnalyzer.createSource(
                  relation, relation.formatSubquery(), analysis.createAlias(), "");
          List<String> names = nameColumns(rows.starColumns());
          List<Fragment> items =
              IntStream.range(0, names.size())
                  .mapToObj(index -> {
                    Value value = rows.starColumns().get(index).value();
                    return Fragment.format(
                        "{} AS {}",
                        analysis.coerceValue(value, value.type().widenDecimals()),
                        DuckSql.quoteIdentifier(names.get(index)));
                  })
                  .toList();
          return analysis.createText(
              Fragment.format("SELECT {} FROM {}", Fragment.join(", ", items), rows.sql()));
        });
  }

  /**
   * The anonymous columns are {@code f0_}, {@code f1_} and so on, and a second {@code a} is {@code
   * a_1}.
   */
  private static List<String> nameColumns(List<Column> columns) {
    Set<String> written =
        columns.stream().map(column -> Source.foldCase(column.name())).collect(toSet());
    Multiset<String> counts = HashMultiset.create();
    List<String> names = new ArrayList<>();
    for (Column column : columns) {
      String key = Source.foldCase(column.name());
      String name = column.name();
      int number = counts.add(key, 1);
      if (key.isEmpty() || number > 0) {
        IntFunction<String> generate =
            suffix -> key.isEmpty() ? "f" + suffix + "_" : column.name() + "_" + suffix;
        while (!written.add(Source.foldCase(generate.apply(number)))) {
          number = counts.add(key, 1);
        }
        name = generate.apply(number);
      }
      names.add(name);
    }
    return names;
  }

  /** {@code error} in GoogleSQL's terms, without a position in the translation. */
  public static TarnException adaptError(TarnException error) {
    if (!(error instanceof EngineException || error.getCause() instanceof EngineException)) {
      return error;
    }
    String message = String.valueOf(error.getMessage());
    Matcher failure = FAILURE.matcher(message);
    if (failure.find()) {
      return new TarnException(INVALID_INPUT, error, "%s", failure.group(1));
    }
    message = ENGINE_PREFIX.matcher(message).replaceFirst("");
    for (Map.Entry<String, String> term : ENGINE_TERMS.entrySet()) {
      message = message.replaceAll(term.getKey(), term.getValue());
    }
    return new TarnException(error.getCode(), error, "%s", message);
  }
}
