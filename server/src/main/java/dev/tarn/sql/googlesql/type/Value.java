package dev.tarn.sql.googlesql.type;

import dev.tarn.engine.DuckSql;
import dev.tarn.sql.googlesql.type.DataType.Scalar;
import dev.tarn.sql.googlesql.type.DataType.Struct;
import dev.tarn.sql.googlesql.type.DataType.StructField;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * An analyzed expression. Its SQL has exactly the engine's type for {@code type}, and needs no
 * parentheses.
 *
 * @param fields of a struct constructor, each of which coerces by its own form; otherwise empty
 * @param stored the table's column or field of which this is a conversion
 */
public record Value(
    Fragment sql, DataType type, Form form, List<Value> fields, @Nullable Stored stored) {
  public static final Value NULL =
      new Value(Fragment.createConstant("NULL::BIGINT", null), Scalar.INT64, Form.UNTYPED);

  /** Decides to which other types a value coerces. NULL and a call of ERROR are {@code UNTYPED}. */
  public enum Form {
    EXPRESSION,
    LITERAL,
    PARAMETER,
    UNTYPED,
    EMPTY_ARRAY
  }

  /** A field is read from this form, so that the engine reads no other field. */
  public record Stored(Fragment sql, EngineType type) {}

  public Value(Fragment sql, DataType type) {
    this(sql, type, Form.EXPRESSION);
  }

  public Value(Fragment sql, DataType type, Form form) {
    this(sql, type, form, List.of(), null);
  }

  public static Value createNull(DataType type) {
    return new Value(Fragment.createConstant("NULL::" + type.getEngineName(), null), type);
  }

  public static Value createInteger(long number) {
    return new Value(
        Fragment.createConstant((number < 0 ? "(" + number + ")" : number) + "::BIGINT", number),
        Scalar.INT64,
        Form.LITERAL);
  }

  public static Value createFloat(BigDecimal number) {
    return new Value(
        Fragment.createConstant("'" + number.doubleValue() + "'::DOUBLE", number),
        Scalar.FLOAT64,
        Form.LITERAL);
  }

  public static Value createString(String text) {
    return new Value(Fragment.createString(text), Scalar.STRING, Form.LITERAL);
  }

  /** {@code number} rounded to a NUMERIC, with as few digits as it needs. */
  public static Value createNumeric(BigDecimal number) {
    long magnitude = (long) number.precision() - number.scale();
    BigDecimal rounded =
        magnitude < -9 || magnitude > 29
            ? BigDecimal.ZERO
            : number.setScale(9, RoundingMode.HALF_UP).stripTrailingZeros();
    if ((magnitude > 29 && number.signum() != 0) || rounded.precision() - rounded.scale() > 29) {
      throw AnalysisException.createInvalid("The literal is outside the range of NUMERIC");
    }
    int scale = Math.max(0, rounded.scale());
    DataType type =
        new DataType.Decimal(
            Math.max(1, scale + Math.max(0, rounded.precision() - rounded.scale())), scale);
    return new Value(
        Fragment.createConstant(
            "'" + rounded.toPlainString() + "'::" + type.getEngineName(), rounded),
        type);
  }

  /** The name of an anonymous field is empty. */
  public static Value createStruct(List<String> names, List<Value> fields) {
    if (fields.isEmpty()) {
      throw AnalysisException.createUnsupported("A STRUCT without fields");
    }
    Struct type =
        new Struct(
            IntStream.range(0, fields.size())
                .mapToObj(index -> new StructField(names.get(index), fields.get(index).type()))
                .toList());
    List<Fragment> entries =
        IntStream.range(0, fields.size())
            .mapToObj(index ->
                Fragment.format(
                    "{} := {}",
                    DuckSql.quoteIdentifier(type.getEngineFieldName(index)),
                    fields.get(index)))
            .toList();
    return new Value(
        Fragment.format("struct_pack({})", Fragment.join(", ", entries)),
        type,
        Form.EXPRESSION,
        fields,
        null);
  }

  public static List<Fragment> listFragments(List<Value> values) {
    return values.stream().map(Value::sql).toList();
  }

  /** The value of a literal or a parameter that is not NULL. */
  public @Nullable Object getConstant() {
    return sql.getKind() == Fragment.Kind.CONSTANT ? sql.getAttribute() : null;
  }

  /** The SQL before its conversion to the engine's type for {@code type}, if it had one. */
  public Fragment getStoredSql() {
    return stored == null ? sql : stored.sql();
  }

  /** The same value, which no longer coerces as a literal does. */
  public Value fixType() {
    return form == Form.EXPRESSION && fields.isEmpty()
        ? this
        : new Value(sql, type, Form.EXPRESSION, fields.stream().map(Value::fixType).toList(), null);
  }

  public Value getField(int index) {
    if (!fields.isEmpty()) {
      return fields.get(index).fixType();
    }
    Struct struct = (Struct) type;
    Fragment field =
        Fragment.format(
            "struct_extract({}, {})",
            getStoredSql(),
            Fragment.createString(struct.getEngineFieldName(index)));
    return stored == null
        ? new Value(field, struct.listFields().get(index).type())
        : stored.type().children().get(index).readValue(field);
  }

  /** The indexes of the fields called {@code name}, in any letter case. */
  public int[] findFields(String name) {
    List<StructField> all = type instanceof Struct struct ? struct.listFields() : List.of();
    return IntStream.range(0, all.size())
        .filter(index -> all.get(index).name().equalsIgnoreCase(name))
        .toArray();
  }

  /** {@code column}, which holds this value, with the literals of this value in their positions. */
  public Value rebindTo(Value column) {
    if (form != Form.EXPRESSION) {
      return sql.isConstantExpression() ? this : column;
    }
    return fields.isEmpty()
        ? column
        : new Value(
            column.sql(),
            type,
            form,
            IntStream.range(0, fields.size())
                .mapToObj(index -> fields.get(index).rebindTo(column.getField(index)))
                .toList(),
            null);
  }

  /**
   * A struct whose field at each index is {@code mapper} of this one's, or NULL if this is NULL.
   */
  public Fragment mapFields(Struct target, BiFunction<Value, Integer, Value> mapper) {
    return Fragment.evaluateOnce(
        List.of(sql),
        bound -> {
          Value source = new Value(bound.getFirst(), type);
          List<Value> mapped =
              IntStream.range(0, target.listFields().size())
                  .mapToObj(index -> mapper.apply(source.getField(index), index))
                  .toList();
          return Fragment.format(
              "CASE WHEN {} IS NOT NULL THEN {} END",
              source,
              createStruct(target.listFields().stream().map(StructField::name).toList(), mapped));
        });
  }
}
