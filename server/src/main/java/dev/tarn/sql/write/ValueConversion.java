package dev.tarn.sql.write;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static java.util.stream.Collectors.joining;

import dev.tarn.engine.DuckSql;
import dev.tarn.engine.EngineException;
import dev.tarn.error.TarnException;
import dev.tarn.sql.dialect.Dialect;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/**
 * The engine's SQL that converts a value for a column, and fails if it does not fit. Only a number
 * for a decimal or floating-point column is rounded, as in every dialect.
 */
final class ValueConversion {
  private static final String ERROR_START = "Cannot store ";
  private static final Set<TypeID> INTEGERS = Set.of(TypeID.INTEGER, TypeID.LONG);
  private static final Set<TypeID> NUMBERS =
      Set.of(TypeID.INTEGER, TypeID.LONG, TypeID.DECIMAL, TypeID.FLOAT, TypeID.DOUBLE);
  private static final Set<TypeID> INSTANTS =
      Set.of(TypeID.DATE, TypeID.TIMESTAMP, TypeID.TIMESTAMP_NANO);

  private final Schema schema;
  private final Dialect dialect;

  ValueConversion(Schema schema, Dialect dialect) {
    this.schema = schema;
    this.dialect = dialect;
  }

  /** The error of a value that does not fit, without the engine's prefix. */
  static Optional<TarnException> findValueError(EngineException error) {
    String prefix = error.getKind() + " error: ";
    return Optional.ofNullable(error.getMessage())
        .filter(message -> message.startsWith(prefix + ERROR_START))
        .map(message ->
            new TarnException(INVALID_INPUT, error, "%s", message.substring(prefix.length())));
  }

  private String getName(NestedField field) {
    return schema.findColumnName(field.fieldId());
  }

  static String formatDefault(NestedField field) {
    return "CAST(%s AS %s)"
        .formatted(
            field.type().isPrimitiveType()
                ? DuckSql.formatValue(field.type(), field.writeDefault())
                : "NULL",
            DuckSql.formatType(field.type()));
  }

  /** Throws if {@code field} needs a value from the statement. */
  String formatOmitted(NestedField field) {
    if (field.isRequired() && field.writeDefault() == null) {
      throw new TarnException(
          INVALID_INPUT,
          "Column %s is required and has no default, so it needs a value.",
          getName(field));
    }
    return formatDefault(field);
  }

  /** Fails on a null if {@code field} is required. */
  String checkRequired(NestedField field, String value) {
    return field.isOptional()
        ? value
        : "coalesce(%s, error(%s))"
            .formatted(
                value,
                DuckSql.quoteLiteral(
                    ERROR_START + "NULL in column " + getName(field) + ", which is required."));
  }

  String convertChecked(NestedField field, TypeSyntax source, String value) {
    return checkRequired(field, convertValue(field, source, value));
  }

  /** A null stays one. {@code value} is repeated, so it must be a column or a part of one. */
  String convertValue(NestedField field, TypeSyntax source, String value) {
    String type = DuckSql.formatType(field.type());
    if (source.name().equals("NULL")) {
      return "CAST(NULL AS " + type + ")";
    }
    if (DuckSql.isNeverStored(field.type())) {
      throw new TarnException(
          INVALID_INPUT,
          "Column %s has the type %s, which holds only NULL.",
          getName(field),
          field.type());
    }
    Optional<String> converted =
        switch (field.type()) {
          case Types.StructType struct -> convertStruct(field, struct, source, value);
          case Types.ListType list -> convertList(list, source, value);
          case Types.MapType map -> convertMap(map, source, value);
          case Types.VariantType _ -> Optional.of("CAST(" + value + " AS VARIANT)");
          default -> convertScalar(field, source, value);
        };
    // By value, because a dialect can give NULL and an empty list any type.
    return converted.orElseGet(() ->
        "CAST(CASE WHEN %s IS NOT NULL THEN error(%s) END AS %s)"
            .formatted(
                value,
                DuckSql.quoteLiteral(
                    "%sa value of type %s in column %s, which has the type %s. Cast it."
                        .formatted(ERROR_START, source.name(), getName(field), field.type())),
                type));
  }

  private Optional<String> convertStruct(
      NestedField parent, Types.StructType struct, TypeSyntax source, String value) {
    boolean isByName = source.name().equals("STRUCT") && dialect != Dialect.GOOGLESQL;
    if (!isByName
        && !(source.name().matches("STRUCT|TUPLE")
            && source.children().size() == struct.fields().size())) {
      return Optional.empty();
    }
    Map<NestedField, String> values = new HashMap<>();
    for (int index = 0; index < source.children().size(); index++) {
      String name = source.children().get(index).name();
      NestedField field =
          !isByName
              ? struct.fields().get(index)
              : struct.fields().stream()
                  .filter(child -> ColumnPaths.isSameName(child.name(), name))
                  .findFirst()
                  .orElseThrow(() ->
                      new TarnException(
                          INVALID_INPUT, "Column %s has no field %s.", getName(parent), name));
      values.put(
          field,
          convertChecked(
              field,
              source.getChildType(index),
              "struct_extract_at(%s, %d)".formatted(value, index + 1)));
    }
    return Optional.of(
        "CASE WHEN %s IS NOT NULL THEN %s END"
            .formatted(
                value,
                formatStruct(
                    struct,
                    field ->
                        values.containsKey(field) ? values.get(field) : formatOmitted(field))));
  }

  static String formatStruct(Types.StructType struct, Function<NestedField, String> formatField) {
    return struct.fields().stream()
        .map(field -> DuckSql.quoteIdentifier(field.name()) + " := " + formatField.apply(field))
        .collect(joining(", ", "struct_pack(", ")"));
  }

  private Optional<String> convertList(Types.ListType list, TypeSyntax source, String value) {
    if (source.name().equals("VARCHAR") && dialect == Dialect.DUCKDB) {
      return convertList(list, TypeSyntax.createList(source), "CAST(" + value + " AS VARCHAR[])");
    }
    String item = "item" + list.elementId();
    return Optional.of(source)
        .filter(type -> type.name().equals("ARRAY"))
        .map(type ->
            "list_transform(%s, lambda %s: %s)"
                .formatted(
                    value,
                    item,
                    convertChecked(list.fields().getFirst(), type.getChildType(0), item)));
  }

  private Optional<String> convertMap(Types.MapType map, TypeSyntax source, String value) {
    String entry = "entry" + map.keyId();
    return Optional.of(source)
        .filter(type -> type.name().equals("MAP"))
        .map(type ->
            "map_from_entries(list_transform(map_entries(%s), lambda %s: {'key': %s, 'value': %s}))"
                .formatted(
                    value,
                    entry,
                    convertChecked(
                        map.fields().getFirst(), type.getChildType(0), entry + "['key']"),
                    convertChecked(
                        map.fields().getLast(), type.getChildType(1), entry + "['value']")));
  }

  private Optional<String> convertScalar(NestedField field, TypeSyntax source, String value) {
    Type target = field.type();
    Type from =
        source.name().matches("DECIMAL|JSON|ENUM")
            ? ColumnTypes.forResults().createField("", source).type()
            : ColumnTypes.findScalarType(source).orElse(Types.UnknownType.get());
    if (from.isVariantType() && dialect != Dialect.GOOGLESQL) {
      return convertScalar(
          field, TypeSyntax.parseEngineType("VARCHAR"), "CAST(" + value + " AS VARCHAR)");
    }
    if (!source.children().isEmpty() || !isAssignable(from, target)) {
      return Optional.empty();
    }
    String type = DuckSql.formatType(target);
    String cast = "TRY_CAST(%s AS %s)".formatted(value, type);
    if (target.typeId() == TypeID.BINARY
        && from.typeId() == TypeID.STRING
        && dialect == Dialect.POSTGRES) {
      cast =
          "CASE WHEN starts_with(%1$s, '\\x') THEN try(unhex(substr(%1$s, 3))) WHEN NOT contains(%1$s, '\\') THEN encode(%1$s) END"
              .formatted(value);
    }
    String condition = formatCondition(from, target, value, cast);
    if (from.equals(target) && condition.isEmpty()) {
      return Optional.of("CAST(%s AS %s)".formatted(value, type));
    }
    return Optional.of(
        "CASE WHEN %2$s IS NOT NULL%3$s THEN %2$s WHEN %1$s IS NOT NULL THEN error(%4$s || left(CAST(%1$s AS VARCHAR), 100) || %5$s) END"
            .formatted(
                value,
                cast,
                condition,
                DuckSql.quoteLiteral(ERROR_START + "'"),
                DuckSql.quoteLiteral(
                    "' in column %s: it does not fit the type %s."
                        .formatted(getName(field), target))));
  }

  /**
   * GoogleSQL converts only numbers to wider ones, and texts to the types whose literals they are.
   */
  private boolean isAssignable(Type from, Type target) {
    TypeID source = from.typeId();
    boolean isLenient = dialect != Dialect.GOOGLESQL;
    boolean isText = source == TypeID.STRING;
    return source == target.typeId()
        ? isLenient || source == TypeID.DECIMAL || from.equals(target)
        : switch (target.typeId()) {
          case BOOLEAN -> isLenient && (isText || INTEGERS.contains(source));
          case INTEGER, LONG ->
              INTEGERS.contains(source) || (isLenient && (isText || NUMBERS.contains(source)));
          case DECIMAL, FLOAT, DOUBLE -> NUMBERS.contains(source) || (isLenient && isText);
          case STRING -> source == TypeID.UUID || (isLenient && source != TypeID.BINARY);
          case DATE -> isText || (isLenient && INSTANTS.contains(source));
          case TIMESTAMP, TIMESTAMP_NANO ->
              isText
                  || (INSTANTS.contains(source) && (isLenient || hasZone(from) == hasZone(target)));
          case TIME, UUID -> isText;
          case BINARY -> isLenient && isText;
          default -> false;
        };
  }

  private static boolean hasZone(Type type) {
    return type.toString().startsWith("timestamptz");
  }

  /** What must hold besides a cast that succeeds, each part after an AND. */
  private static String formatCondition(Type from, Type target, String value, String cast) {
    boolean isText = from.typeId() == TypeID.STRING;
    boolean isConverted = from.typeId() != target.typeId();
    String finite = " AND isfinite(" + cast + ")";
    String unchanged = " AND " + cast + " = " + value;
    return switch (target.typeId()) {
      case BOOLEAN -> INTEGERS.contains(from.typeId()) ? " AND " + value + " IN (0, 1)" : "";
      case INTEGER, LONG ->
          isText
              ? " AND %s = TRY_CAST(%s AS DECIMAL(38, 18))".formatted(cast, value)
              : INTEGERS.contains(from.typeId()) ? "" : unchanged;
      case DATE ->
          finite
              + (isText
                  ? " AND coalesce(%s = TRY_CAST(%s AS TIMESTAMP), true)".formatted(cast, value)
                  : isConverted ? unchanged : "");
      case TIME ->
          " AND " + cast + " < TIME '24:00:00'" + (isText ? formatDigitLimit(value, 6) : "");
      case TIMESTAMP ->
          finite
              + (isText
                  ? formatDigitLimit(value, 6)
                  : from.typeId() == TypeID.TIMESTAMP_NANO
                      ? " AND epoch_ns(" + value + ") % 1000 = 0"
                      : "");
      case TIMESTAMP_NANO -> finite + (isText ? formatDigitLimit(value, 9) : "");
      default -> "";
    };
  }

  private static String formatDigitLimit(String text, int fractionDigits) {
    return " AND NOT regexp_matches(%s, '\\.\\d{%d}0*[1-9]')".formatted(text, fractionDigits);
  }
}
