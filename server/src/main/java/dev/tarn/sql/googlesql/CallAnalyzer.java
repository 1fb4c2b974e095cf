package dev.tarn.sql.googlesql;

import com.google.common.base.Ascii;
import dev.tarn.sql.googlesql.function.AggregateClauses;
import dev.tarn.sql.googlesql.function.CallContext;
import dev.tarn.sql.googlesql.function.Casts;
import dev.tarn.sql.googlesql.function.Comparisons;
import dev.tarn.sql.googlesql.function.DatePart;
import dev.tarn.sql.googlesql.function.FunctionTable;
import dev.tarn.sql.googlesql.function.FunctionTable.Kind;
import dev.tarn.sql.googlesql.syntax.Expression;
import dev.tarn.sql.googlesql.syntax.Query;
import dev.tarn.sql.googlesql.type.AnalysisException;
import dev.tarn.sql.googlesql.type.Coercion;
import dev.tarn.sql.googlesql.type.DataType;
import dev.tarn.sql.googlesql.type.DataType.Scalar;
import dev.tarn.sql.googlesql.type.Fragment;
import dev.tarn.sql.googlesql.type.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Analyzes calls of functions, with the clauses of aggregates and windows. */
final class CallAnalyzer {
  private static final Pattern LIST_FUNCTIONS =
      Pattern.compile("ARRAY_AGG|ARRAY_CONCAT_AGG|STRING_AGG");
  private static final Pattern NULL_HANDLERS = Pattern.compile("ARRAY_AGG|(FIRST|LAST|NTH)_VALUE");
  private static final Pattern NULL_SKIPPERS =
      Pattern.compile("APPROX_QUANTILES|PERCENTILE_(CONT|DISC)");
  private static final Pattern NEED_ORDER =
      Pattern.compile(
          "RANK|DENSE_RANK|PERCENT_RANK|CUME_DIST|NTILE|LAG|LEAD|(FIRST|LAST|NTH)_VALUE");
  private static final Pattern NEED_CONSTANTS =
      Pattern.compile(
          "STRING_AGG|APPROX_(QUANTILES|TOP_COUNT)|LAG|LEAD|NTH_VALUE|PERCENTILE_(CONT|DISC)");

  private final Analysis analysis;

  CallAnalyzer(Analysis analysis) {
    this.analysis = analysis;
  }

  /** {@code filters} are the conditions that an aggregate's rows must meet. */
  Value analyzeCall(Expression.Call call, Scope scope, List<Fragment> filters) {
    boolean isSafe = call.name().startsWith("SAFE.");
    String name = call.name().substring(isSafe ? "SAFE.".length() : 0);
    Kind kind = FunctionTable.getKind(name);
    if (call.arguments().size() == 2
        && call.arguments().getLast() instanceof Expression.Binary lambda
        && lambda.operator().equals("->")
        && !isSafe) {
      return new LambdaAnalyzer(analysis, scope, lambda)
          .analyzeCall(
              name, analysis.expressions.analyzeExpression(call.arguments().getFirst(), scope));
    }
    boolean isStar =
        name.equals("COUNT")
            && call.arguments().size() == 1
            && call.arguments().getFirst() instanceof Expression.Star;
    List<Value> arguments = isStar ? List.of() : analyzeArguments(name, call.arguments(), scope);
    if (kind == Kind.SCALAR) {
      if (call.window() != null
          || !call.modifiers().equals(Expression.Modifiers.NONE)
          || !filters.isEmpty()) {
        throw AnalysisException.createInvalid("%s is not an aggregate or a window function", name);
      }
      if (isSafe && name.matches("IF|IFNULL|COALESCE|NULLIF")) {
        throw AnalysisException.createUnsupported("SAFE.%s", name);
      }
      return isSafe
          ? FunctionTable.translateSafeCall(name, arguments, analysis.context)
          : FunctionTable.translateCall(name, arguments, analysis.context);
    }
    if (isSafe) {
      throw AnalysisException.createUnsupported("SAFE before an aggregate or a window function");
    }
    if (kind == Kind.WINDOW && call.window() == null) {
      throw AnalysisException.createInvalid("%s needs an OVER clause", name);
    }
    if (arguments.size() > 1
        && NEED_CONSTANTS.matcher(name).matches()
        && !arguments.stream()
            .skip(1)
            .allMatch(argument -> argument.sql().isConstantExpression())) {
      throw AnalysisException.createInvalid(
          "Only the first argument of %s can vary between rows", name);
    }
    Query.OrderItem having = call.modifiers().having();
    if (having != null) {
      if (!name.equals("ANY_VALUE") || call.window() != null) {
        throw AnalysisException.createUnsupported("HAVING MAX or HAVING MIN in %s", name);
      }
      arguments.add(analysis.expressions.analyzeExpression(having.expression(), scope));
    }
    for (Value argument : arguments) {
      checkArgument(name, argument, call);
    }
    CallContext context =
        analysis.context.withClauses(analyzeClauses(name, call, arguments, scope, filters));
    return FunctionTable.translateCall(
        having == null ? name : having.isDescending() ? "MAX_BY" : "MIN_BY", arguments, context);
  }

  private static void checkArgument(String name, Value argument, Expression.Call call) {
    if (argument.sql().contains(Fragment.Kind.WINDOW)
        || (call.window() == null && argument.sql().contains(Fragment.Kind.AGGREGATE))) {
      throw AnalysisException.createInvalid(
          "An argument of %s cannot contain another aggregate or window function", name);
    }
    if (call.modifiers().isDistinct() && !argument.type().isGroupable()) {
      throw AnalysisException.createUnsupported("DISTINCT for the type %s", argument.type());
    }
  }

  /** An INTERVAL becomes two values, its count and its unit. */
  List<Value> analyzeArguments(String name, List<Expression> arguments, Scope scope) {
    List<Value> values = new ArrayList<>();
    for (Expression argument : arguments) {
      if (ExpressionAnalyzer.removeParentheses(argument) instanceof Expression.Interval interval) {
        Value count = analysis.expressions.analyzeExpression(interval.value(), scope);
        values.add(
            count.type() == Scalar.STRING && count.form() != Value.Form.EXPRESSION
                ? Casts.castValue(count, Scalar.INT64, analysis.context)
                : count);
        values.add(DatePart.createUnit(interval.unit()));
      } else {
        values.add(
            FunctionTable.takesDatePart(name, values.size())
                ? analyzeDatePart(argument)
                : analysis.expressions.analyzeExpression(argument, scope));
      }
    }
    return values;
  }

  private static Value analyzeDatePart(Expression part) {
    return switch (part) {
      case Expression.Name name -> DatePart.createPart(Ascii.toUpperCase(name.name()), "SUNDAY");
      case Expression.Call call
          when call.name().equals("WEEK")
              && call.arguments().size() == 1
              && call.arguments().getFirst() instanceof Expression.Name weekday ->
          DatePart.createPart("WEEK", Ascii.toUpperCase(weekday.name()));
      default ->
          throw AnalysisException.createInvalid("Expected a date part such as DAY or WEEK(MONDAY)");
    };
  }

  Value analyzeExtract(Expression.Extract extract, Scope scope) {
    List<Value> arguments =
        analysis.expressions.analyzeAll(
            extract.zone() == null
                ? List.of(extract.operand())
                : List.of(extract.operand(), extract.zone()),
            scope);
    if (extract.part() instanceof Expression.Name part
        && part.name().matches("(?i)DATE|TIME|DATETIME")) {
      return FunctionTable.translateCall(
          Ascii.toUpperCase(part.name()), arguments, analysis.context);
    }
    arguments.addFirst(analyzeDatePart(extract.part()));
    return FunctionTable.translateCall("EXTRACT", arguments, analysis.context);
  }

  private AggregateClauses analyzeClauses(
      String name,
      Expression.Call call,
      List<Value> arguments,
      Scope scope,
      List<Fragment> filters) {
    Expression.Modifiers modifiers = call.modifiers();
    boolean isList = LIST_FUNCTIONS.matcher(name).matches();
    if (!modifiers.nullHandling().isEmpty()
        && !NULL_HANDLERS.matcher(name).matches()
        && !(modifiers.nullHandling().equals("IGNORE") && NULL_SKIPPERS.matcher(name).matches())) {
      throw AnalysisException.createUnsupported("%s NULLS in %s", modifiers.nullHandling(), name);
    }
    if ((modifiers.limit() != null || !modifiers.orderBy().isEmpty())
        && (!isList || call.window() != null)) {
      throw AnalysisException.createUnsupported("ORDER BY or LIMIT in this call of %s", name);
    }
    if (modifiers.isDistinct()
        && (arguments.isEmpty()
            || FunctionTable.getKind(name) == Kind.WINDOW
            || name.matches("CORR|COVAR_.*|M.._BY|GROUPING"))) {
      throw AnalysisException.createUnsupported("DISTINCT in this call of %s", name);
    }
    List<Fragment> orderBy = new ArrayList<>();
    for (Query.OrderItem item : modifiers.orderBy()) {
      Value key =
          ExpressionAnalyzer.requireRowValue(
              analysis.expressions.analyzeExpression(item.expression(), scope),
              "the ORDER BY of an aggregate");
      if (modifiers.isDistinct()
          && (arguments.isEmpty() || !key.sql().equals(arguments.getFirst().sql()))) {
        throw AnalysisException.createInvalid(
            "An aggregate with DISTINCT can only be ordered by its argument");
      }
      if (modifiers.isDistinct()) {
        arguments.set(0, Comparisons.refuseNan(key, analysis.context));
        orderBy.add(
            Fragment.format("{} {}", arguments.getFirst(), Comparisons.formatDirection(key, item)));
      } else if (!key.sql().isConstantExpression()) {
        orderBy.add(Comparisons.createSortKey(key, item));
      }
    }
    Value elementOrder = scope.source().elementOrder();
    if (isList
        && orderBy.isEmpty()
        && !modifiers.isDistinct()
        && call.window() == null
        && elementOrder != null) {
      orderBy.add(elementOrder.sql());
    }
    return new AggregateClauses(
        modifiers.isDistinct(),
        modifiers.nullHandling().equals("IGNORE"),
        orderBy,
        modifiers.limit() == null
            ? null
            : analysis.expressions.analyzeCount(modifiers.limit(), "LIMIT"),
        filters,
        call.window() == null
            ? null
            : analyzeWindow(name, resolveWindow(call.window(), scope.windows()), scope));
  }

  /** {@code window} with the clauses that it inherits from one of {@code named}. */
  static Expression.Window resolveWindow(
      Expression.Window window, Map<String, Expression.Window> named) {
    if (window.baseName().isEmpty()) {
      return window;
    }
    Expression.Window base = named.get(Source.foldCase(window.baseName()));
    if (base == null) {
      throw AnalysisException.createInvalid("Unrecognized window alias %s", window.baseName());
    }
    if (!window.partitionBy().isEmpty()
        || (!window.orderBy().isEmpty() && !base.orderBy().isEmpty())
        || (window.frame() != null && base.frame() != null)) {
      throw AnalysisException.createInvalid(
          "A window cannot replace a clause of the window %s", window.baseName());
    }
    return new Expression.Window(
        window.offset(),
        "",
        base.partitionBy(),
        window.orderBy().isEmpty() ? base.orderBy() : window.orderBy(),
        window.frame() == null ? base.frame() : window.frame());
  }

  private Fragment analyzeWindow(String name, Expression.Window window, Scope scope) {
    Expression.Frame frame = window.frame();
    if (window.orderBy().isEmpty() && NEED_ORDER.matcher(name).matches()) {
      throw AnalysisException.createInvalid("%s needs ORDER BY in its window", name);
    }
    if ((frame != null && FunctionTable.getKind(name) == Kind.WINDOW && !name.endsWith("_VALUE"))
        || (name.startsWith("PERCENTILE") && !window.orderBy().isEmpty())) {
      throw AnalysisException.createInvalid("%s does not take this window's frame or order", name);
    }
    // A window's keys cannot refer to the WINDOW clause, in which they could refer to themselves.
    Scope keyScope = scope.withWindows(Map.of());
    List<Value> partition = analysis.expressions.analyzeAll(window.partitionBy(), keyScope);
    List<Value> keys =
        analysis.expressions.analyzeAll(
            window.orderBy().stream().map(Query.OrderItem::expression).toList(), keyScope);
    if (Stream.concat(partition.stream(), keys.stream())
        .anyMatch(key -> !key.type().isGroupable() || key.sql().contains(Fragment.Kind.WINDOW))) {
      throw AnalysisException.createInvalid(
          "A window's key cannot have this type, or contain a window function");
    }
    boolean hasDistance =
        frame != null
            && frame.unit().equals("RANGE")
            && (frame.start().distance() != null || frame.end().distance() != null);
    if (hasDistance
        && (keys.size() != 1
            || Coercion.computeCost(keys.getFirst(), Scalar.FLOAT64) >= Coercion.IMPOSSIBLE)) {
      throw AnalysisException.createInvalid(
          "A RANGE with a distance needs exactly one numeric ORDER BY key");
    }
    DataType distanceType = hasDistance ? keys.getFirst().type().widenDecimals() : Scalar.INT64;
    List<Fragment> orderBy =
        IntStream.range(0, keys.size())
            .mapToObj(index ->
                hasDistance
                    ? Fragment.format(
                        "{} {}",
                        widenKey(keys.get(index)),
                        Comparisons.formatDirection(keys.get(index), window.orderBy().get(index)))
                    : Comparisons.createSortKey(keys.get(index), window.orderBy().get(index)))
            .toList();
    return Fragment.format(
        "{} {} {}",
        partition.isEmpty()
            ? ""
            : Fragment.format(
                "PARTITION BY {}", Fragment.join(", ", Value.listFragments(partition))),
        orderBy.isEmpty() ? "" : Fragment.format("ORDER BY {}", Fragment.join(", ", orderBy)),
        frame == null
            ? ""
            : Fragment.format(
                "{} BETWEEN {} AND {}",
                frame.unit(),
                analyzeBound(frame.start(), distanceType),
                analyzeBound(frame.end(), distanceType)));
  }

  /** The key plus a frame's distance must not overflow. */
  private Fragment widenKey(Value key) {
    return key.type() == Scalar.INT64
        ? Fragment.format("CAST({} AS HUGEINT)", key)
        : analysis
            .coerceValue(Comparisons.refuseNan(key, analysis.context), key.type().widenDecimals())
            .sql();
  }

  private Fragment analyzeBound(Expression.Bound bound, DataType type) {
    if (bound.distance() == null) {
      return Fragment.createText(
          bound.direction().equals("CURRENT ROW")
              ? bound.direction()
              : "UNBOUNDED " + bound.direction());
    }
    Value distance = analysis.expressions.analyzeExpression(bound.distance(), Scope.EMPTY);
    if (!(distance.getConstant() instanceof Number number) || !(number.doubleValue() >= 0)) {
      throw AnalysisException.createInvalid(
          "The distance of a window's frame must be a literal or a parameter that is not negative");
    }
    return Fragment.format("{} {}", analysis.coerceValue(distance, type), bound.direction());
  }
}
