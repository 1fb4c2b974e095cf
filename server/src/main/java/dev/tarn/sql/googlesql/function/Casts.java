package dev.tarn.sql.googlesql.function;

import dev.tarn.sql.googlesql.type.AnalysisException;
import dev.tarn.sql.googlesql.type.Coercion;
import dev.tarn.sql.googlesql.type.DataType;
import dev.tarn.sql.googlesql.type.DataType.Decimal;
import dev.tarn.sql.googlesql.type.DataType.Scalar;
import dev.tarn.sql.googlesql.type.DataType.Struct;
import dev.tarn.sql.googlesql.type.Fragment;
import dev.tarn.sql.googlesql.type.TemporalLiterals;
import dev.tarn.sql.googlesql.type.Value;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** CAST and SAFE_CAST. A conversion that is no coercion is the macro {@code cast.SOURCE.TARGET}. */
public final class Casts {
  private Casts() {}

  public static Value castValue(Value value, DataType target, CallContext context) {
    if (target instanceof Scalar scalar
        && scalar.isTemporal()
        && value.type() == Scalar.STRING
        && value.getConstant() instanceof String text) {
      Optional<Value> literal =
          TemporalLiterals.parseLiteral(scalar, text, context.coercion().defaultZone());
      if (literal.isPresent()) {
        return literal.get();
      }
    }
    if (target instanceof Struct struct
        && value.type() instanceof Struct source
        && source.listFields().size() == struct.listFields().size()) {
      List<DataType.StructField> fields = struct.listFields();
      return value.fields().isEmpty()
          ? new Value(
              value.mapFields(
                  struct, (field, index) -> castExactly(field, fields.get(index).type(), context)),
              target)
          : Value.createStruct(
              fields.stream().map(DataType.StructField::name).toList(),
              IntStream.range(0, fields.size())
                  .mapToObj(index ->
                      castExactly(value.fields().get(index), fields.get(index).type(), context))
                  .toList());
    }
    if (value.type() != Scalar.STRING
        && Coercion.computeCost(value, target) < Coercion.IMPOSSIBLE) {
      return context
          .coercion()
          .coerceValue(
              value,
              target instanceof Decimal && value.form() != Value.Form.UNTYPED
                  ? Coercion.getDigits(value)
                  : target);
    }
    if (value.type().equals(target)) {
      return value.fixType();
    }
    String macro = "cast." + value.type() + "." + target;
    if (FunctionTable.findMacro(macro).isEmpty()) {
      throw AnalysisException.createUnsupported("A cast from %s to %s", value.type(), target);
    }
    return new Value(
        Fragment.format("CAST({} AS {})", context.expandMacro(macro, value.sql()), target), target);
  }

  private static Value castExactly(Value value, DataType target, CallContext context) {
    return context.coercion().coerceValue(castValue(value, target, context), target);
  }

  public static Value castSafely(Value value, DataType target, CallContext context) {
    if (value.form() == Value.Form.EMPTY_ARRAY || value.equals(Value.NULL)) {
      return castValue(value, target, context);
    }
    return FunctionTable.suppressErrors(
        List.of(value),
        bound ->
            castValue(
                bound.getFirst(),
                target,
                target instanceof Struct ? context : context.withNullFailures()));
  }
}
