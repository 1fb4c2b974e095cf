package dev.tarn.sql.googlesql.type;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import dev.tarn.engine.DuckSql;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A type of GoogleSQL. {@code toString} gives its name there. */
public sealed interface DataType {

  /** The engine's type that holds its values. */
  String getEngineName();

  /** This type with {@link Decimal#NUMERIC} for each narrower decimal in it. */
  default DataType widenDecimals() {
    return this;
  }

  /** Whether ORDER BY and {@code <} take it. */
  default boolean isOrderable() {
    return false;
  }

  /** Whether GROUP BY and DISTINCT take it. */
  default boolean isGroupable() {
    return isOrderable();
  }

  /** The types without parameters. */
  enum Scalar implements DataType {
    BOOL("BOOLEAN"),
    INT64("BIGINT"),
    FLOAT64("DOUBLE"),
    STRING("VARCHAR"),
    BYTES("BLOB"),
    DATE("DATE"),
    TIME("TIME"),
    DATETIME("TIMESTAMP"),
    TIMESTAMP("TIMESTAMPTZ"),
    JSON("JSON");

    private final String engineName;

    Scalar(String engineName) {
      this.engineName = engineName;
    }

    @Override
    public String getEngineName() {
      return engineName;
    }

    @Override
    public boolean isOrderable() {
      return this != JSON;
    }

    public boolean isTemporal() {
      return this == DATE || this == TIME || this == DATETIME || this == TIMESTAMP;
    }
  }

  /**
   * NUMERIC, with the digits that its values can have, because the engine is much faster with 18 or
   * fewer. A table's column with more digits than NUMERIC is a BIGNUMERIC.
   */
  record Decimal(int precision, int scale) implements DataType {
    public static final Decimal NUMERIC = new Decimal(38, 9);

    public int countIntegerDigits() {
      return precision - scale;
    }

    public boolean isBig() {
      return scale > 9 || countIntegerDigits() > 29;
    }

    @Override
    public String getEngineName() {
      return "DECIMAL(" + precision + "," + scale + ")";
    }

    @Override
    public DataType widenDecimals() {
      return isBig() ? this : NUMERIC;
    }

    @Override
    public boolean isOrderable() {
      return true;
    }

    @Override
    public String toString() {
      return isBig() ? "BIGNUMERIC" : "NUMERIC";
    }
  }

  /** {@code ARRAY<element>}. */
  record ArrayOf(DataType element) implements DataType {
    @Override
    public String getEngineName() {
      return element.getEngineName() + "[]";
    }

    @Override
    public DataType widenDecimals() {
      return new ArrayOf(element.widenDecimals());
    }

    @Override
    public boolean isGroupable() {
      return element.isGroupable();
    }

    @Override
    public String toString() {
      return "ARRAY<" + element + ">";
    }
  }

  /** A field of a struct. The name of an anonymous one is empty. */
  record StructField(String name, DataType type) {}

  /** {@code STRUCT<fields>}. */
  final class Struct implements DataType {
    private static final int MAX_NESTED_FIELDS = 10_000;
    private static final int MAX_DEPTH = 50;

    private final List<StructField> fields;
    private final List<String> engineFieldNames = new ArrayList<>();
    private final int nestedFieldCount;
    private final int depth;

    public Struct(List<StructField> fields) {
      this.fields = List.copyOf(fields);
      List<Struct> children =
          fields.stream()
              .map(field -> removeArrays(field.type()))
              .filter(Struct.class::isInstance)
              .map(Struct.class::cast)
              .toList();
      this.nestedFieldCount =
          fields.size() + children.stream().mapToInt(child -> child.nestedFieldCount).sum();
      this.depth = 1 + children.stream().mapToInt(child -> child.depth).max().orElse(0);
      if (nestedFieldCount > MAX_NESTED_FIELDS || depth > MAX_DEPTH) {
        throw AnalysisException.createInvalid(
            "A STRUCT exceeds the limit of %d fields, nested ones included, or of %d levels",
            MAX_NESTED_FIELDS, MAX_DEPTH);
      }
      Set<String> taken = new HashSet<>();
      for (StructField field : fields) {
        String name = field.name();
        for (int number = engineFieldNames.size() + 1;
            name.isEmpty() || !taken.add(Ascii.toLowerCase(name));
            number++) {
          name = "_field_" + number;
        }
        engineFieldNames.add(name);
      }
    }

    private static DataType removeArrays(DataType type) {
      return type instanceof ArrayOf array ? removeArrays(array.element()) : type;
    }

    public List<StructField> listFields() {
      return fields;
    }

    /** An anonymous or repeated field has the name that BigQuery gives it in a result. */
    public String getEngineFieldName(int index) {
      return engineFieldNames.get(index);
    }

    /** This struct's names, with other types. */
    public Struct withTypes(IntFunction<DataType> typeByIndex) {
      return new Struct(
          IntStream.range(0, fields.size())
              .mapToObj(
                  index -> new StructField(fields.get(index).name(), typeByIndex.apply(index)))
              .toList());
    }

    @Override
    public String getEngineName() {
      return IntStream.range(0, fields.size())
          .mapToObj(index ->
              DuckSql.quoteIdentifier(getEngineFieldName(index))
                  + " "
                  + fields.get(index).type().getEngineName())
          .collect(joining(", ", "STRUCT(", ")"));
    }

    @Override
    public DataType widenDecimals() {
      return withTypes(index -> fields.get(index).type().widenDecimals());
    }

    @Override
    public boolean isGroupable() {
      return fields.stream().allMatch(field -> field.type().isGroupable());
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Struct struct && fields.equals(struct.fields);
    }

    @Override
    public int hashCode() {
      return fields.hashCode();
    }

    @Override
    public String toString() {
      return fields.stream()
          .map(field -> (field.name() + " " + field.type()).strip())
          .collect(joining(", ", "STRUCT<", ">"));
    }
  }

  /**
   * A column's type that GoogleSQL lacks. A query can select its values, count them and cast them.
   */
  record Opaque(String name) implements DataType {
    @Override
    public String getEngineName() {
      return name;
    }

    @Override
    public String toString() {
      return name;
    }
  }
}
