package dev.tarn.sql.googlesql;

import dev.tarn.sql.googlesql.syntax.Expression;
import dev.tarn.sql.googlesql.type.AnalysisException;
import dev.tarn.sql.googlesql.type.DataType;
import dev.tarn.sql.googlesql.type.DataType.Scalar;
import dev.tarn.sql.googlesql.type.Fragment;
import dev.tarn.sql.googlesql.type.Value;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Analyzes a function of an array and {@code lambda}, whose parameters are an element and its
 * offset.
 */
record LambdaAnalyzer(Analysis analysis, Scope scope, Expression.Binary lambda) {
  Value analyzeCall(String function, Value written) {
    Value array =
        written.form() == Value.Form.UNTYPED
            ? analysis.coerceValue(written, new DataType.ArrayOf(Scalar.INT64))
            : written;
    Expression left = ExpressionAnalyzer.removeParentheses(lambda.left());
    List<Expression> parameters =
        left instanceof Expression.Tuple tuple ? tuple.fields() : List.of(left);
    if (!function.matches("ARRAY_(FILTER|TRANSFORM|INCLUDES)")
        || !(array.type() instanceof DataType.ArrayOf(DataType elementType))
        || parameters.size() > 2
        || !parameters.stream().allMatch(Expression.Name.class::isInstance)) {
      throw AnalysisException.createUnsupported("%s with this lambda", function);
    }
    String variable = analysis.createAlias();
    List<Value> values =
        List.of(
            new Value(Fragment.createText(variable), elementType),
            new Value(Fragment.createText("CAST(" + variable + "_i - 1 AS BIGINT)"), Scalar.INT64));
    List<Column> columns =
        IntStream.range(0, parameters.size())
            .mapToObj(index ->
                new Column(((Expression.Name) parameters.get(index)).name(), values.get(index)))
            .toList();
    Scope inner =
        scope.enterSource(
            Source.createTable(Fragment.createText(""), variable, "", columns, List.of()));
    boolean isTransform = function.equals("ARRAY_TRANSFORM");
    Value body =
        ExpressionAnalyzer.requireRowValue(
            isTransform
                ? analysis.expressions.analyzeExpression(lambda.right(), inner)
                : analysis.expressions.analyzeAs(lambda.right(), inner, Scalar.BOOL),
            "a lambda");
    if (body.sql().contains(Fragment.Kind.QUERY)) {
      throw AnalysisException.createUnsupported("A subquery in a lambda");
    }
    Fragment list =
        Fragment.format(
            "{}({}, lambda {}, {}_i: {})",
            isTransform ? "list_transform" : "list_filter",
            array,
            variable,
            variable,
            body);
    return function.equals("ARRAY_INCLUDES")
        ? new Value(Fragment.format("(len({}) > 0)", list), Scalar.BOOL)
        : new Value(list, isTransform ? Literals.createArrayType(body.type()) : array.type());
  }
}
