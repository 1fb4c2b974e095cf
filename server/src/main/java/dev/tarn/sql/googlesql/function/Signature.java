package dev.tarn.sql.googlesql.function;

import dev.tarn.sql.googlesql.type.Coercion;
import dev.tarn.sql.googlesql.type.DataType;
import dev.tarn.sql.googlesql.type.DataType.ArrayOf;
import dev.tarn.sql.googlesql.type.DataType.Decimal;
import dev.tarn.sql.googlesql.type.DataType.Scalar;
import dev.tarn.sql.googlesql.type.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One overload of a function, as a line of {@code functions.txt} declares it.
 *
 * @param isVariadic whether the last parameter repeats
 */
record Signature(List<Parameter> parameters, boolean isVariadic, Implementation implementation) {
  private static final Set<String> GENERIC = Set.of("T", "ORDERED", "GROUPED", "ARRAY<T>");

  /** Translates a call whose arguments have the parameters' types. */
  interface Implementation {
    Value translateCall(List<Value> arguments, DataType genericType, CallContext context);
  }

  /**
   * {@code defaultValue} is an integer or a string in quotes, or empty if the argument is required.
   */
  record Parameter(String typeName, String defaultValue) {
    boolean isDatePart() {
      return typeName.endsWith("_PART");
    }
  }

  /** {@code types} has the type to which each of {@code arguments} coerces. */
  record Match(
      Signature signature,
      List<Value> arguments,
      List<DataType> types,
      DataType genericType,
      long cost) {}

  static DataType parseType(String name, DataType genericType) {
    if (name.startsWith("ARRAY<")) {
      return new ArrayOf(
          parseType(name.substring("ARRAY<".length(), name.length() - 1), genericType));
    }
    return switch (name) {
      case "T", "ORDERED", "GROUPED" -> genericType;
      case "NUMERIC" -> Decimal.NUMERIC;
      case "ZONE" -> Scalar.STRING;
      default -> Scalar.valueOf(name);
    };
  }

  private Parameter getParameter(int index) {
    return parameters.get(Math.min(index, parameters.size() - 1));
  }

  Optional<Match> matchArguments(List<Value> written, CallContext context) {
    if (written.size() > parameters.size() && !isVariadic) {
      return Optional.empty();
    }
    List<Value> arguments = new ArrayList<>(written);
    for (Parameter omitted :
        parameters.subList(Math.min(written.size(), parameters.size()), parameters.size())) {
      String text = omitted.defaultValue();
      if (omitted.typeName().equals("ZONE")) {
        arguments.add(new Value(context.getDefaultZone(), Scalar.STRING));
      } else if (text.isEmpty()) {
        return Optional.empty();
      } else {
        arguments.add(
            text.startsWith("'")
                ? Value.createString(text.substring(1, text.length() - 1))
                : Value.createInteger(Long.parseLong(text)));
      }
    }
    return inferGenericType(arguments).flatMap(genericType -> matchTypes(arguments, genericType));
  }

  private Optional<DataType> inferGenericType(List<Value> arguments) {
    List<Value> instances = new ArrayList<>();
    for (int index = 0; index < arguments.size(); index++) {
      Value argument = arguments.get(index);
      String typeName = getParameter(index).typeName();
      if (!typeName.equals("ARRAY<T>") && GENERIC.contains(typeName)) {
        instances.add(argument);
      } else if (GENERIC.contains(typeName)
          && argument.form() != Value.Form.EMPTY_ARRAY
          && argument.type() instanceof ArrayOf array) {
        instances.add(new Value(argument.sql(), array.element()));
      }
    }
    return Coercion.findSupertype(instances);
  }

  private Optional<Match> matchTypes(List<Value> arguments, DataType genericType) {
    // As in BigQuery, only an argument that is a decimal selects a signature of decimals.
    if (parameters.stream().anyMatch(parameter -> parameter.typeName().matches("NUMERIC|DECIMAL"))
        && arguments.stream().noneMatch(argument -> argument.type() instanceof Decimal)) {
      return Optional.empty();
    }
    List<DataType> types = new ArrayList<>();
    long cost = 0;
    for (int index = 0; index < arguments.size(); index++) {
      DataType type =
          findTargetType(getParameter(index).typeName(), arguments.get(index), genericType);
      if (type == null) {
        return Optional.empty();
      }
      types.add(type);
      cost += Coercion.computeCost(arguments.get(index), type);
    }
    return cost < Coercion.IMPOSSIBLE
        ? Optional.of(new Match(this, arguments, types, genericType, cost))
        : Optional.empty();
  }

  private static @Nullable DataType findTargetType(
      String typeName, Value argument, DataType genericType) {
    if (DatePart.isPart(argument) || typeName.endsWith("_PART") || typeName.endsWith("_UNIT")) {
      return DatePart.matchesParameter(argument, typeName) ? argument.type() : null;
    }
    return switch (typeName) {
      case "ANY" -> argument.type();
      case "LAMBDA" -> null;
      case "KEY" -> argument.type().isOrderable() ? argument.type() : null;
      case "DECIMAL" ->
          Coercion.computeCost(argument, Decimal.NUMERIC) < Coercion.IMPOSSIBLE
                  || argument.type() instanceof Decimal
              ? Coercion.getDigits(argument)
              : null;
      case "ORDERED" -> genericType.isOrderable() ? genericType : null;
      case "GROUPED" -> genericType.isGroupable() ? genericType : null;
      default -> parseType(typeName, genericType);
    };
  }
}
