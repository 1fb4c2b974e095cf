package dev.tarn.sql.googlesql.type;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import dev.tarn.sql.googlesql.type.DataType.ArrayOf;
import dev.tarn.sql.googlesql.type.DataType.Decimal;
import dev.tarn.sql.googlesql.type.DataType.Scalar;
import dev.tarn.sql.googlesql.type.DataType.Struct;
import dev.tarn.sql.googlesql.type.DataType.StructField;
import dev.tarn.sql.googlesql.type.Value.Form;
import java.math.BigDecimal;
import java.time.ZoneId;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * GoogleSQL's implicit conversions and supertypes.
 *
 * @param defaultZone of a timestamp's literal that names none
 */
public record Coercion(ZoneId defaultZone) {
  /** The cost of a coercion that does not exist. Sums of it do not overflow. */
  public static final long IMPOSSIBLE = Integer.MAX_VALUE;

  /** Orders the signatures that a call matches. A literal converts before any other value does. */
  public static long computeCost(Value value, DataType target) {
    DataType source = value.type();
    if (areEquivalent(source, target)) {
      return 0;
    }
    if (value.form() == Form.UNTYPED
        || (value.form() == Form.EMPTY_ARRAY && target instanceof ArrayOf)) {
      return 1;
    }
    if (source instanceof Struct from
        && target instanceof Struct to
        && from.listFields().size() == to.listFields().size()) {
      return IntStream.range(0, to.listFields().size())
          .mapToLong(
              index -> computeCost(describeField(value, index), to.listFields().get(index).type()))
          .sum();
    }
    boolean isLiteral = value.form() == Form.LITERAL;
    if ((source == Scalar.INT64 && target instanceof Decimal)
        || (source instanceof Decimal && target == Scalar.FLOAT64)
        || (source == Scalar.DATE && target == Scalar.DATETIME)
        || (source instanceof Decimal && target instanceof Decimal big && big.isBig())) {
      return isLiteral ? 2 : 1000;
    }
    if (source == Scalar.INT64 && target == Scalar.FLOAT64) {
      return isLiteral ? 3 : 1001;
    }
    if (source == Scalar.FLOAT64 && isLiteral && target instanceof Decimal) {
      return 2;
    }
    return source == Scalar.STRING
            && value.form() != Form.EXPRESSION
            && target instanceof Scalar scalar
            && scalar.isTemporal()
        ? 2
        : IMPOSSIBLE;
  }

  /** A field's type and form, without the cost of building its SQL. */
  private static Value describeField(Value struct, int index) {
    return struct.fields().isEmpty()
        ? new Value(struct.sql(), ((Struct) struct.type()).listFields().get(index).type())
        : struct.fields().get(index);
  }

  /** Whether the types differ at most in the names of fields and the digits of decimals. */
  public static boolean areEquivalent(DataType left, DataType right) {
    return switch (left) {
      case Decimal decimal -> right instanceof Decimal other && decimal.isBig() == other.isBig();
      case ArrayOf array ->
          right instanceof ArrayOf other && areEquivalent(array.element(), other.element());
      case Struct struct ->
          right instanceof Struct other
              && struct.listFields().size() == other.listFields().size()
              && IntStream.range(0, struct.listFields().size())
                  .allMatch(index ->
                      areEquivalent(
                          struct.listFields().get(index).type(),
                          other.listFields().get(index).type()));
      default -> left.equals(right);
    };
  }

  /** The most specific type to which all {@code values} coerce. */
  public static Optional<DataType> findSupertype(List<Value> values) {
    List<Value> typed =
        values.stream()
            .filter(value -> value.form() != Form.UNTYPED && value.form() != Form.EMPTY_ARRAY)
            .toList();
    Optional<DataType> candidate;
    if (typed.isEmpty()) {
      candidate =
          Optional.of(
              values.stream()
                  .map(Value::type)
                  .filter(ArrayOf.class::isInstance)
                  .findFirst()
                  .orElse(Scalar.INT64));
    } else if (typed.getFirst().type() instanceof Struct first) {
      candidate = findStructSupertype(first, typed);
    } else if (typed.stream().allMatch(value -> value.type() instanceof ArrayOf)) {
      candidate =
          findSupertype(
                  typed.stream()
                      .map(value -> new Value(value.sql(), ((ArrayOf) value.type()).element()))
                      .toList())
              .map(ArrayOf::new);
    } else {
      candidate =
          typed.stream()
              .map(Value::type)
              .distinct()
              .filter(type -> canCoerceAll(typed, type))
              .min(Comparator.comparing(type -> type == Scalar.FLOAT64))
              .map(type -> type instanceof Decimal ? combineDigits(typed) : type);
    }
    return candidate.filter(type -> canCoerceAll(values, type));
  }

  private static boolean canCoerceAll(List<Value> values, DataType type) {
    return values.stream().allMatch(value -> computeCost(value, type) < IMPOSSIBLE);
  }

  private static Optional<DataType> findStructSupertype(Struct first, List<Value> values) {
    int fieldCount = first.listFields().size();
    if (!values.stream()
        .allMatch(value ->
            value.type() instanceof Struct struct && struct.listFields().size() == fieldCount)) {
      return Optional.empty();
    }
    List<DataType> types =
        IntStream.range(0, fieldCount)
            .mapToObj(index ->
                findSupertype(values.stream().map(value -> describeField(value, index)).toList()))
            .flatMap(Optional::stream)
            .toList();
    return types.size() == fieldCount ? Optional.of(first.withTypes(types::get)) : Optional.empty();
  }

  private static DataType combineDigits(List<Value> values) {
    List<Decimal> types = values.stream().map(Coercion::getDigits).toList();
    int scale = types.stream().mapToInt(Decimal::scale).max().orElseThrow();
    return new Decimal(
        Math.min(
            38, scale + types.stream().mapToInt(Decimal::countIntegerDigits).max().orElseThrow()),
        scale);
  }

  /** The narrowest decimal that holds {@code value}, which coerces to NUMERIC. */
  public static Decimal getDigits(Value value) {
    if (value.type() instanceof Decimal decimal) {
      return decimal;
    }
    return value.getConstant() instanceof Number number
        ? (Decimal) Value.createNumeric(new BigDecimal(number.toString())).type()
        : new Decimal(19, 0);
  }

  /** {@code values} as their supertype. {@code subject} names them in an error. */
  public List<Value> unifyValues(List<Value> values, String subject) {
    DataType type =
        findSupertype(values)
            .orElseThrow(() ->
                AnalysisException.createInvalid(
                    "%s have no common supertype: %s",
                    subject,
                    values.stream()
                        .map(value -> value.type().toString())
                        .distinct()
                        .collect(joining(", "))));
    return values.stream().map(value -> coerceValue(value, type)).toList();
  }

  public Value coerceValue(Value value, DataType target) {
    if (value.type().equals(target)) {
      return value.fixType();
    }
    if (computeCost(value, target) >= IMPOSSIBLE) {
      throw AnalysisException.createInvalid("Expected type %s but got %s", target, value.type());
    }
    Object constant = value.getConstant();
    if (value.form() == Form.UNTYPED) {
      return value.equals(Value.NULL)
          ? Value.createNull(target)
          : new Value(Fragment.format("CAST(CAST({} AS VARCHAR) AS {})", value, target), target);
    }
    if (value.form() == Form.EMPTY_ARRAY) {
      return new Value(Fragment.format("CAST([] AS {})", target), target);
    }
    if (value.type() == Scalar.STRING) {
      return constant instanceof String text
          ? TemporalLiterals.parseLiteral((Scalar) target, text, defaultZone)
              .orElseThrow(() ->
                  AnalysisException.createInvalid(
                      "Could not cast \"%s\" to type %s", Ascii.truncate(text, 60, "..."), target))
          : Value.createNull(target);
    }
    if (constant instanceof Number number && value.form() == Form.LITERAL) {
      BigDecimal exact = new BigDecimal(number.toString());
      return target instanceof Decimal decimal
          ? new Value(
              Fragment.format(
                  "CAST({} AS {})",
                  decimal.isBig()
                      ? Fragment.createString(exact.toString())
                      : Value.createNumeric(exact).sql(),
                  target),
              target)
          : Value.createFloat(exact).fixType();
    }
    if (target instanceof Struct struct && !value.fields().isEmpty()) {
      List<StructField> fields = struct.listFields();
      return Value.createStruct(
          fields.stream().map(StructField::name).toList(),
          IntStream.range(0, fields.size())
              .mapToObj(index -> coerceValue(value.fields().get(index), fields.get(index).type()))
              .toList());
    }
    return new Value(
        switch (target) {
          case Struct struct ->
              value.mapFields(
                  struct,
                  (field, index) -> coerceValue(field, struct.listFields().get(index).type()));
          case ArrayOf array ->
              value
                  .sql()
                  .transformElements(element ->
                      coerceValue(
                              new Value(element, ((ArrayOf) value.type()).element()),
                              array.element())
                          .sql());
          // With more than 15 digits, the engine's direct conversion to a double rounds twice.
          default ->
              Fragment.format(
                  value.type() instanceof Decimal decimal
                          && decimal.precision() > 15
                          && target == Scalar.FLOAT64
                      ? "CAST(CAST({} AS VARCHAR) AS {})"
                      : "CAST({} AS {})",
                  value,
                  target);
        },
        target);
  }
}
