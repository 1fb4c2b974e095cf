package dev.tarn.sql.googlesql;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Strings;
import com.google.common.primitives.Doubles;
import com.google.common.primitives.Longs;
import dev.tarn.sql.googlesql.function.CallContext;
import dev.tarn.sql.googlesql.syntax.Expression;
import dev.tarn.sql.googlesql.syntax.SourceText;
import dev.tarn.sql.googlesql.type.AnalysisException;
import dev.tarn.sql.googlesql.type.DataType;
import dev.tarn.sql.googlesql.type.DataType.Scalar;
import dev.tarn.sql.googlesql.type.EngineType;
import dev.tarn.sql.googlesql.type.Fragment;
import dev.tarn.sql.googlesql.type.Value;
import dev.tarn.sql.parser.SqlText;
import dev.tarn.sql.parser.SqlTokens;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;

/** The state of one query's translation. */
final class Analysis {
  final SourceText source;
  final QueryEnvironment environment;
  final CallContext context;
  final ExpressionAnalyzer expressions = new ExpressionAnalyzer(this);
  final QueryAnalyzer queries = new QueryAnalyzer(this);
  final TableAnalyzer tables = new TableAnalyzer(this);
  private final Map<String, Integer> argumentIndexes = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private int aliasCount;
  private long builtLength;

  Analysis(String sql, QueryEnvironment environment) {
    this.source = new SourceText(sql);
    this.environment = environment;
    this.context = new CallContext(environment.timeZone(), environment.session().principal());
    for (int index = 0; index < environment.arguments().size(); index++) {
      argumentIndexes.putIfAbsent(
          Strings.nullToEmpty(environment.arguments().get(index).name()), index);
    }
  }

  /** A name for a relation that no other in the engine's SQL has. */
  String createAlias() {
    return "t$" + ++aliasCount;
  }

  /** Runs {@code step}, and gives an error that has no position yet that of {@code offset}. */
  <T> T runAt(int offset, Supplier<T> step) {
    try {
      return step.get();
    } catch (AnalysisException e) {
      throw e.locateError(source, offset);
    }
  }

  /**
   * Runs {@code step}, and counts the SQL of its result towards a limit for the whole query. That
   * bounds time and memory before the pieces are joined, and also if they never are.
   */
  <T> T buildSql(int offset, Supplier<T> step, ToIntFunction<T> length) {
    long before = builtLength;
    T result = runAt(offset, step);
    builtLength = Math.max(builtLength + 1, before + length.applyAsInt(result));
    if (builtLength > 2L * SqlTokens.MAX_LENGTH) {
      throw source.createError(
          offset,
          "The query's translation is longer than the limit of %d characters",
          SqlTokens.MAX_LENGTH);
    }
    return result;
  }

  Value coerceValue(Value value, DataType type) {
    return context.coercion().coerceValue(value, type);
  }

  Value readParameter(Expression.Parameter parameter) {
    boolean isPositional = parameter.name().isEmpty();
    int index =
        isPositional
            ? parameter.index()
            : argumentIndexes.getOrDefault(parameter.name(), Integer.MAX_VALUE);
    if (index >= environment.arguments().size()
        || (isPositional && environment.arguments().get(index).name() != null)) {
      throw AnalysisException.createInvalid(
          "Query parameter %s has no value",
          isPositional ? "number " + (index + 1) : "@" + parameter.name());
    }
    QueryEnvironment.Argument argument = environment.arguments().get(index);
    Value value =
        EngineType.parseType(argument.engineType())
            .readValue(Fragment.createConstant("($" + (index + 1) + ")", null));
    String text = argument.text();
    Object constant =
        text == null
            ? null
            : switch (value.type()) {
              case Scalar.STRING -> text;
              case Scalar.INT64 -> Longs.tryParse(text);
              case Scalar.FLOAT64 -> Doubles.tryParse(text);
              default -> null;
            };
    String sql =
        value.type() == Scalar.JSON
            ? "CAST(json_normalize(" + value.sql() + ") AS JSON)"
            : value.sql().toString();
    return new Value(Fragment.createConstant(sql, constant), value.type(), Value.Form.PARAMETER);
  }

  /**
   * The engine's text of {@code query}, in which a position maps to that of the nearest table
   * before it.
   */
  SqlText createText(Fragment query) {
    StringBuilder sql = new StringBuilder(query.getLength());
    NavigableMap<Integer, Integer> sourceOffsets = new TreeMap<>(Map.of(0, 0));
    query.appendSql(sql, sourceOffsets);
    return new SqlText(
        new SqlTokens(sql.toString()),
        offset -> source.findPosition(requireNonNull(sourceOffsets.floorEntry(offset)).getValue()));
  }
}
