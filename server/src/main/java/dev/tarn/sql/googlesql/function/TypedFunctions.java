package dev.tarn.sql.googlesql.function;

import dev.tarn.sql.googlesql.type.AnalysisException;
import dev.tarn.sql.googlesql.type.DataType;
import dev.tarn.sql.googlesql.type.DataType.Scalar;
import dev.tarn.sql.googlesql.type.Fragment;
import dev.tarn.sql.googlesql.type.Value;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The functions that {@code functions.txt} declares with an ampersand, because their SQL depends on
 * types.
 */
final class TypedFunctions {
  private TypedFunctions() {}

  static Value translateCall(String name, List<Value> arguments, CallContext context) {
    Value first = arguments.getFirst();
    Value last = arguments.getLast();
    return switch (name) {
      case "add" -> DecimalArithmetic.addDecimals("+", first, last);
      case "subtract" -> DecimalArithmetic.addDecimals("-", first, last);
      case "multiply" -> DecimalArithmetic.multiplyDecimals(first, last, context);
      case "negate" -> new Value(Fragment.format("(- {})", first), first.type());
      case "abs" -> new Value(Fragment.format("abs({})", first), first.type());
      case "sum" -> DecimalArithmetic.sumDecimals(first, context);
      case "average" -> DecimalArithmetic.averageDecimals(first, context);
      case "safe+", "safe-", "safe*" ->
          FunctionTable.translateSafeCall(name.substring("safe".length()), arguments, context);
      case "nullIf" ->
          new Value(
              Comparisons.repeatOperands(
                  arguments,
                  bound ->
                      Fragment.format(
                          "CASE WHEN {} THEN NULL ELSE {} END",
                          Comparisons.compareValues("=", bound.getFirst(), bound.getLast()),
                          bound.getFirst())),
              first.type());
      case "greatest", "least" ->
          new Value(
              context.expandMacro(
                  first.type() == Scalar.FLOAT64 && name.equals("least") ? "leastFloat" : name,
                  Fragment.format("[{}]", Fragment.join(", ", Value.listFragments(arguments)))),
              first.type());
      case "inexact" ->
          throw AnalysisException.createUnsupported(
              "This function of a NUMERIC, without a CAST to FLOAT64,");
      case "minimum" -> new Value(findMinimum(first, context), first.type());
      case "maxBy", "minBy" ->
          new Value(
              context
                  .clauses()
                  .applyClauses(
                      name.equals("maxBy") ? "arg_max_null" : "arg_min_null",
                      List.of(first.sql(), Comparisons.refuseNan(last, context).sql())),
              first.type());
      case "percentile" ->
          new Value(
              context
                  .clauses()
                  .applyClauses(
                      "quantile_disc",
                      List.of(
                          Comparisons.refuseNan(first, context).sql(),
                          context.expandMacro("percentile", last.sql()))),
              first.type());

      case "toDatetime" -> Casts.castValue(first, Scalar.DATETIME, context);
      case "toTimestamp" -> Casts.castValue(first, Scalar.TIMESTAMP, context);
      case "concat" -> concatenateValues(arguments, context);
      case "concatArrays" ->
          new Value(
              Fragment.format("({})", Fragment.join(" || ", Value.listFragments(arguments))),
              first.type());
      case "error" ->
          new Value(
              Fragment.format("CAST({} AS BIGINT)", Fragment.createFailure(first.sql())),
              Scalar.INT64,
              Value.Form.UNTYPED);
      case "format" -> StringFormatter.formatValues(arguments, context);
      case "toJsonString" -> new Value(encodeJson(first, context), Scalar.STRING);
      case "topCount" -> countTopValues(first, last, context);
      default -> throw new IllegalArgumentException(name);
    };
  }

  /** BigQuery casts the other arguments to STRING, unless all are BYTES. */
  private static Value concatenateValues(List<Value> arguments, CallContext context) {
    List<Value> typed =
        arguments.stream().filter(argument -> !argument.sql().equals(Value.NULL.sql())).toList();
    DataType type =
        typed.stream().anyMatch(argument -> argument.type() == Scalar.BYTES)
            ? Scalar.BYTES
            : Scalar.STRING;
    if (type == Scalar.BYTES
        && typed.stream().anyMatch(argument -> argument.type() != Scalar.BYTES)) {
      throw AnalysisException.createInvalid("Cannot concatenate BYTES with another type");
    }
    return new Value(
        Fragment.format(
            "({})",
            Fragment.join(
                " || ",
                arguments.stream()
                    .map(argument ->
                        Casts.castValue(
                                argument.sql().equals(Value.NULL.sql()) ? Value.NULL : argument,
                                type,
                                context)
                            .sql())
                    .toList())),
        type);
  }

  private static Value countTopValues(Value value, Value limit, CallContext context) {
    DataType entry =
        new DataType.Struct(
            List.of(
                new DataType.StructField("value", value.type()),
                new DataType.StructField("count", Scalar.INT64)));
    Fragment histogram =
        context
            .clauses()
            .applyClauses("histogram", List.of(Fragment.format("struct_pack(v := {})", value)));
    return new Value(
        context.expandMacro("topCount", histogram, limit.sql()), new DataType.ArrayOf(entry));
  }

  /** The text of TO_JSON_STRING. */
  private static Fragment encodeJson(Value value, CallContext context) {
    Fragment text =
        switch (value.type()) {
          case DataType.ArrayOf array ->
              Fragment.format(
                  "'[' || {} || ']'",
                  context.expandMacro(
                      "join",
                      value
                          .sql()
                          .transformElements(
                              element -> encodeJson(new Value(element, array.element()), context)),
                      Fragment.createString(",")));
          case DataType.Struct struct ->
              Fragment.evaluateOnce(
                  List.of(value.sql()),
                  bound -> {
                    Value source = new Value(bound.getFirst(), struct);
                    List<Fragment> members =
                        IntStream.range(0, struct.listFields().size())
                            .mapToObj(index ->
                                Fragment.format(
                                    "{}, ':', {}",
                                    context.expandMacro(
                                        "json.STRING",
                                        Fragment.createString(
                                            struct.listFields().get(index).name())),
                                    encodeJson(source.getField(index), context)))
                            .toList();
                    return Fragment.format(
                        "CASE WHEN {} IS NOT NULL THEN concat('{', {}, '}') END",
                        source,
                        Fragment.join(", ',', ", members));
                  });
          case DataType.Opaque opaque ->
              throw AnalysisException.createUnsupported("TO_JSON_STRING of the type %s", opaque);
          default -> context.expandMacro("json." + value.type(), value.sql());
        };
    return Fragment.format("coalesce({}, 'null')", text);
  }

  /** The minimum of numbers of which one is NaN is NaN. */
  private static Fragment findMinimum(Value value, CallContext context) {
    Fragment minimum = context.clauses().applyClauses("min", List.of(value.sql()));
    return value.type() == Scalar.FLOAT64
        ? Fragment.format(
            "CASE WHEN isnan({}) THEN 'nan'::DOUBLE ELSE {} END",
            context.clauses().applyClauses("max", List.of(value.sql())),
            minimum)
        : minimum;
  }
}
