package dev.tarn.sql.write;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static dev.tarn.error.ErrorCode.UNSUPPORTED;

import com.google.common.base.Splitter;
import dev.tarn.error.TarnException;
import dev.tarn.model.QualifiedName;
import dev.tarn.sql.dialect.Dialect;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** The Iceberg type for a type's name in a dialect. */
public final class ColumnTypes {
  private static final Map<String, Type> SCALARS = new HashMap<>();

  static {
    addNames(Types.BooleanType.get(), "BOOLEAN BOOL");
    addNames(
        Types.IntegerType.get(),
        "INT INTEGER INT4 SMALLINT INT2 TINYINT BYTEINT UTINYINT USMALLINT");
    addNames(Types.LongType.get(), "BIGINT INT8 INT64 LONG UINTEGER");
    addNames(Types.DecimalType.of(20, 0), "UBIGINT");
    addNames(Types.DecimalType.of(38, 0), "HUGEINT UHUGEINT");
    addNames(Types.FloatType.get(), "REAL FLOAT FLOAT4 FLOAT32");
    addNames(Types.DoubleType.get(), "DOUBLE FLOAT8 FLOAT64");
    addNames(Types.StringType.get(), "VARCHAR TEXT STRING CHAR CHARACTER BPCHAR NVARCHAR");
    addNames(Types.BinaryType.get(), "BLOB BYTEA BYTES BINARY VARBINARY");
    addNames(Types.DateType.get(), "DATE");
    addNames(Types.TimeType.get(), "TIME");
    addNames(
        Types.TimestampType.withoutZone(),
        "TIMESTAMP DATETIME TIMESTAMP_NTZ TIMESTAMP_S TIMESTAMP_MS");
    addNames(Types.TimestampType.withZone(), "TIMESTAMPTZ");
    addNames(Types.TimestampNanoType.withoutZone(), "TIMESTAMP_NS");
    addNames(Types.TimestampNanoType.withZone(), "TIMESTAMPTZ_NS");
    addNames(Types.UUIDType.get(), "UUID");
    addNames(Types.VariantType.get(), "VARIANT");
  }

  /** Null for the types of a query's result, where JSON and ENUM become text. */
  private final @Nullable Dialect dialect;

  private int lastFieldId;

  private ColumnTypes(@Nullable Dialect dialect) {
    this.dialect = dialect;
  }

  private static void addNames(Type type, String names) {
    Splitter.on(' ').split(names).forEach(name -> SCALARS.put(name, type));
  }

  static ColumnTypes forDefinitions(Dialect dialect) {
    return new ColumnTypes(dialect);
  }

  static ColumnTypes forResults() {
    return new ColumnTypes(null);
  }

  /** For a type as DuckDB's DESCRIBE names it. The ids of nested fields start at 1. */
  public static Type toIcebergType(String engineTypeName) {
    return forResults().convertType(TypeSyntax.parseEngineType(engineTypeName), "a column");
  }

  /** Empty for a nested type, and for one that Iceberg lacks. */
  static Optional<Type> findScalarType(TypeSyntax type) {
    return Optional.ofNullable(SCALARS.get(type.name()));
  }

  /** Each call gives the field and its descendants ids that no earlier call has used. */
  NestedField createField(String name, TypeSyntax type) {
    return NestedField.optional(++lastFieldId, name, convertType(type, "column " + name));
  }

  private Type convertType(TypeSyntax type, String column) {
    return switch (type.name()) {
      case "ARRAY" -> {
        Type element = convertType(type.getChildType(0), column);
        yield type.children().getFirst().isRequired()
            ? Types.ListType.ofRequired(++lastFieldId, element)
            : Types.ListType.ofOptional(++lastFieldId, element);
      }
      case "MAP" -> {
        Type key = convertType(type.getChildType(0), column);
        Type value = convertType(type.getChildType(1), column);
        int keyId = ++lastFieldId;
        yield type.children().getLast().isRequired()
            ? Types.MapType.ofRequired(keyId, ++lastFieldId, key, value)
            : Types.MapType.ofOptional(keyId, ++lastFieldId, key, value);
      }
      case "STRUCT" -> {
        List<NestedField> fields =
            type.children().stream()
                .map(child ->
                    NestedField.from(createField(child.name(), child.type()))
                        .isOptional(!child.isRequired())
                        .build())
                .toList();
        checkNames(fields);
        yield Types.StructType.of(fields);
      }
      case "DECIMAL", "NUMERIC", "DEC" -> createDecimal(type.modifiers(), column);
      default -> convertScalar(type, column);
    };
  }

  static void checkNames(List<NestedField> fields) {
    Set<String> seen = new HashSet<>();
    if (fields.isEmpty()) {
      throw new TarnException(INVALID_INPUT, "A table or a struct needs at least one column.");
    }
    for (NestedField field : fields) {
      if (!seen.add(QualifiedName.foldCase(field.name()))) {
        throw new TarnException(
            INVALID_INPUT, "Two columns are named %s. Rename one.", field.name());
      }
      if (WriteParser.isReservedName(field.name())) {
        throw new TarnException(
            INVALID_INPUT, "The column name %s is reserved. Rename it.", field.name());
      }
    }
  }

  private Type createDecimal(List<Integer> modifiers, String column) {
    if (modifiers.isEmpty()) {
      return dialect == Dialect.GOOGLESQL
          ? Types.DecimalType.of(38, 9)
          : dialect == Dialect.POSTGRES
              ? Types.DecimalType.of(38, 10)
              : Types.DecimalType.of(18, 3);
    }
    int precision = modifiers.getFirst();
    int scale = modifiers.size() > 1 ? modifiers.get(1) : 0;
    if (modifiers.size() > 2 || precision < 1 || precision > 38 || scale > precision) {
      throw new TarnException(
          INVALID_INPUT,
          "Cannot define %s: a decimal has a precision from 1 to 38, and a scale of at most that.",
          column);
    }
    return Types.DecimalType.of(precision, scale);
  }

  private Type convertScalar(TypeSyntax type, String column) {
    int modifier = type.modifiers().isEmpty() ? 0 : type.modifiers().getFirst();
    String name =
        switch (type.name()) {
          case "FLOAT" ->
              modifier > 24 || (modifier == 0 && dialect == Dialect.POSTGRES) ? "DOUBLE" : "FLOAT";
          case "TIMESTAMP", "TIMESTAMPTZ" ->
              (dialect == Dialect.GOOGLESQL ? "TIMESTAMPTZ" : type.name())
                  + (modifier > 6 ? "_NS" : "");
          case "INT", "INTEGER", "SMALLINT", "TINYINT", "BYTEINT" ->
              dialect == Dialect.GOOGLESQL ? "BIGINT" : "INTEGER";
          case "JSON", "ENUM" -> dialect == null ? "VARCHAR" : type.name();
          default -> type.name();
        };
    Type found = SCALARS.get(name);
    if (found != null) {
      return found;
    }
    throw new TarnException(
        UNSUPPORTED,
        "Cannot define %s with the type %s. %s",
        column,
        name,
        switch (name) {
          case "NULL" -> "Cast its NULL or its empty list to a type.";
          case "JSON", "JSONB" -> "Use a text type, or VARIANT with format-version 3.";
          case "TUPLE" -> "Give the fields of its struct names.";
          case "SERIAL", "BIGSERIAL", "SMALLSERIAL" ->
              "Iceberg has no sequences: use BIGINT, and supply the values.";
          default ->
              "Use a boolean, integer, floating-point, decimal, text, binary, date, time, timestamp, UUID, variant, struct, list or map type.";
        });
  }
}
