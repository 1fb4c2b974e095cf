package dev.tarn.sql.spark;

import static dev.tarn.sql.googlesql.type.AnalysisException.createUnsupported;

import com.google.common.base.Ascii;
import com.google.common.collect.Lists;
import com.google.common.primitives.Longs;
import dev.tarn.engine.DuckSql;
import dev.tarn.sql.googlesql.type.AnalysisException;
import dev.tarn.sql.googlesql.type.Fragment;
import java.math.BigDecimal;
import java.util.List;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.DecimalType;
import org.jspecify.annotations.Nullable;

/**
 * An expression in the engine's SQL, which needs no parentheses. The engine gives it exactly {@code
 * type}, which is {@link #NULL_TYPE} for a NULL literal.
 */
record Term(Fragment sql, Type type) {
  static final Type BOOLEAN = Types.BooleanType.get();
  static final Type INT = Types.IntegerType.get();
  static final Type LONG = Types.LongType.get();
  static final Type FLOAT = Types.FloatType.get();
  static final Type DOUBLE = Types.DoubleType.get();
  static final Type STRING = Types.StringType.get();
  static final Type DATE = Types.DateType.get();
  static final Type TIMESTAMP = Types.TimestampType.withZone();
  static final Type TIMESTAMP_NTZ = Types.TimestampType.withoutZone();
  static final Type NULL_TYPE = Types.UnknownType.get();
  static final int MAX_PRECISION = 38;

  private static final Pattern PLACEHOLDER = Pattern.compile("\\$(\\d)");
  private static final Pattern NUMBER =
      Pattern.compile("(?i)(-?[\\d.]+(e[+-]?\\d{1,4})?)(L|D|F|BD|)");

  /**
   * Above this length an argument is bound to a variable, so that nesting does not double the text.
   */
  private static final int MAX_REPEATED_LENGTH = 1000;

  /** {@code template} with the argument at index n for each {@code $n}. */
  static Term expandTemplate(Type type, String template, Term... arguments) {
    List<Fragment> fragments = listFragments(List.of(arguments));
    boolean repeatsLongArgument =
        IntStream.range(0, arguments.length)
            .anyMatch(index ->
                fragments.get(index).getLength() > MAX_REPEATED_LENGTH
                    && template.indexOf("$" + index) != template.lastIndexOf("$" + index));
    return new Term(
        repeatsLongArgument
            ? Fragment.evaluateOnce(fragments, bound -> substituteArguments(template, bound))
            : substituteArguments(template, fragments),
        type);
  }

  private static Fragment substituteArguments(String template, List<Fragment> arguments) {
    Matcher placeholders = PLACEHOLDER.matcher(template);
    Object[] values =
        placeholders
            .results()
            .map(match -> arguments.get(Integer.parseInt(match.group(1))))
            .toArray();
    return Fragment.format("(" + placeholders.replaceAll("{}") + ")", values);
  }

  /**
   * A template that raises an error about {@code subject} if {@code condition} holds. It fails a
   * cast, because a window cannot sort by the engine's volatile error function.
   */
  static String formatGuard(String condition, String subject, String otherwise) {
    return "CASE WHEN %s THEN CASE WHEN CAST(%s AS BOOLEAN) THEN NULL END ELSE %s END"
        .formatted(
            condition,
            DuckSql.quoteLiteral(
                "Cannot read the Spark view: " + subject + ". Query the view in Spark."),
            otherwise);
  }

  /**
   * The SQL of {@code terms} with {@code separator} between them, at the {@code {}} of {@code
   * pattern}.
   */
  static Term joinTerms(Type type, String pattern, String separator, List<Term> terms) {
    return new Term(Fragment.format(pattern, Fragment.join(separator, listFragments(terms))), type);
  }

  static List<Fragment> listFragments(List<Term> terms) {
    return terms.stream().map(Term::sql).toList();
  }

  static Term createLiteral(Type type, Object value) {
    String text =
        DuckSql.quoteLiteral(
            value instanceof BigDecimal number ? number.toPlainString() : value.toString());
    return new Term(
        Fragment.createConstant("CAST(" + text + " AS " + DuckSql.formatType(type) + ")", value),
        type);
  }

  static Term createNull(Type type) {
    return new Term(
        Fragment.createConstant(
            "CAST(NULL AS " + DuckSql.formatType(type.equals(NULL_TYPE) ? INT : type) + ")", null),
        type);
  }

  /** An integer literal holds a Long. A number with a point and no exponent is a decimal. */
  static Term parseNumber(String text) {
    Matcher parts = NUMBER.matcher(text);
    if (text.length() > 400 || !parts.matches()) {
      throw createUnsupported("The literal %s", Ascii.truncate(text, 60, "..."));
    }
    String suffix = Ascii.toUpperCase(parts.group(3));
    if (suffix.equals("F")) {
      return createLiteral(FLOAT, Float.valueOf(parts.group(1)));
    }
    if (suffix.equals("D") || (suffix.isEmpty() && parts.group(2) != null)) {
      return createLiteral(DOUBLE, Double.valueOf(parts.group(1)));
    }
    Long integer = Longs.tryParse(parts.group(1));
    if (integer != null && !suffix.equals("BD")) {
      return createLiteral(suffix.isEmpty() && integer == integer.intValue() ? INT : LONG, integer);
    }
    BigDecimal number = new BigDecimal(parts.group(1));
    int precision = Math.max(number.precision(), number.scale());
    if (suffix.equals("L") || number.scale() < 0 || precision > MAX_PRECISION) {
      throw createUnsupported("The literal %s", text);
    }
    return createLiteral(DecimalType.of(precision, number.scale()), number);
  }

  /** A column or a field as Spark reads it, for which a UUID is a string. */
  static Term readStored(Fragment sql, Type type) {
    return switch (type.typeId()) {
      case UUID -> new Term(Fragment.format("CAST({} AS VARCHAR)", sql), STRING);
      case FIXED -> new Term(sql, Types.BinaryType.get());
      default -> new Term(sql, type);
    };
  }

  /** Spark's name of {@code type}. */
  static String formatTypeName(Type type) {
    return switch (type.typeId()) {
      case INTEGER -> "INT";
      case LONG -> "BIGINT";
      case TIMESTAMP -> type.equals(TIMESTAMP) ? "TIMESTAMP" : "TIMESTAMP_NTZ";
      case DECIMAL -> Ascii.toUpperCase(type.toString());
      case LIST -> "ARRAY";
      case UNKNOWN -> "VOID";
      default -> type.typeId().name();
    };
  }

  static AnalysisException refuseTypes(String operation, List<Term> operands) {
    return createUnsupported(
        "%s with the types (%s)",
        operation,
        Ascii.truncate(
            String.join(", ", Lists.transform(operands, operand -> formatTypeName(operand.type))),
            200,
            "..."));
  }

  /** The value of a literal, and null for NULL or any other expression. */
  @Nullable Object getLiteral() {
    return sql.getKind() == Fragment.Kind.CONSTANT ? sql.getAttribute() : null;
  }

  boolean isIntegral() {
    return type.equals(INT) || type.equals(LONG);
  }

  boolean isFloating() {
    return type.equals(FLOAT) || type.equals(DOUBLE);
  }

  boolean isDecimal() {
    return type.typeId() == TypeID.DECIMAL;
  }

  boolean isNumeric() {
    return isIntegral() || isFloating() || isDecimal();
  }

  boolean isTemporal() {
    return type.equals(DATE) || type.typeId() == TypeID.TIMESTAMP;
  }

  boolean isNullType() {
    return type.equals(NULL_TYPE);
  }

  /** This term, if the engine compares, sorts and groups its values as Spark does. */
  Term requireComparable() {
    if (isNumeric()
        || isTemporal()
        || isNullType()
        || type.equals(STRING)
        || type.equals(BOOLEAN)
        || type.typeId() == TypeID.BINARY) {
      return this;
    }
    throw createUnsupported(
        "Comparing, sorting or grouping values of the type %s", formatTypeName(type));
  }

  /** The decimal type that holds all values of an integral or a decimal term. */
  DecimalType getDecimalType() {
    return type instanceof DecimalType decimal
        ? decimal
        : DecimalType.of(type.equals(INT) ? 10 : 20, 0);
  }

  /** The engine's own cast. */
  Term castInEngine(Type target) {
    return type.equals(target)
        ? this
        : expandTemplate(target, "CAST($0 AS " + DuckSql.formatType(target) + ")", this);
  }

  Term getField(String name) {
    Types.NestedField field =
        type.isStructType() ? type.asStructType().caseInsensitiveField(name) : null;
    if (field == null) {
      throw createUnsupported("The field %s of a value of the type %s", name, formatTypeName(type));
    }
    return readStored(
        Fragment.format("struct_extract({}, {})", sql, Fragment.createString(field.name())),
        field.type());
  }
}
