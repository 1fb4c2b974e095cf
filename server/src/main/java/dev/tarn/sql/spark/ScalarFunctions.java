package dev.tarn.sql.spark;

import static dev.tarn.sql.googlesql.type.AnalysisException.createUnsupported;
import static dev.tarn.sql.spark.Term.BOOLEAN;
import static dev.tarn.sql.spark.Term.DATE;
import static dev.tarn.sql.spark.Term.DOUBLE;
import static dev.tarn.sql.spark.Term.INT;
import static dev.tarn.sql.spark.Term.STRING;
import static dev.tarn.sql.spark.Term.TIMESTAMP;
import static dev.tarn.sql.spark.Term.TIMESTAMP_NTZ;
import static dev.tarn.sql.spark.Term.expandTemplate;
import static dev.tarn.sql.spark.Term.formatGuard;

import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import dev.tarn.sql.googlesql.type.Fragment;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** The allow-list of Spark's scalar functions. */
record ScalarFunctions(Casts casts) {
  /** A parameter of the type TIMESTAMP_NTZ gets the local time of its argument. */
  private record Signature(List<Type> parameters, Type result, String template) {}

  /** By name, a slash and the number of parameters. */
  private static final Map<String, Signature> SIGNATURES = new HashMap<>();

  static {
    // Unicode 16 and 17 added case pairs in these ranges, which the engine lacks.
    String recent =
        "\\x{1C89}\\x{1C8A}\\x{A7CB}-\\x{A7DC}\\x{10D50}-\\x{10D85}\\x{16EA0}-\\x{16ED3}";
    // Java maps the other guarded characters to several, or by their context.
    String casing = "a string has a character whose letter case Spark converts differently";
    declareFunction(
        "UPPER UCASE",
        STRING,
        formatGuard(
            "regexp_matches($0, '[ŉǰΐΰևẖ-ẚὐὒὔὖᾀ-ῼﬀ-ﬗɤƛ" + recent + "]')",
            casing,
            "upper(replace($0, 'ß', 'SS'))"),
        STRING);
    declareFunction(
        "LOWER LCASE",
        STRING,
        formatGuard(
            "regexp_matches($0, '[Σ" + recent + "]')",
            casing,
            "lower(replace($0, 'İ', 'i' || chr(775)))"),
        STRING);
    declareFunction(
        "LENGTH LEN CHAR_LENGTH CHARACTER_LENGTH", INT, "CAST(length($0) AS INTEGER)", STRING);
    declareFunction("TRIM", STRING, "trim($0, ' ')", STRING);
    declareFunction("LTRIM", STRING, "ltrim($0, ' ')", STRING);
    declareFunction("RTRIM", STRING, "rtrim($0, ' ')", STRING);
    String rest = "substring($0, CASE WHEN $1 = 0 OR $1 < -length($0) THEN 1 ELSE $1 END)";
    declareFunction("SUBSTRING SUBSTR", STRING, rest, STRING, INT);
    String count =
        "CAST($2 AS BIGINT) + CASE WHEN $1 < -length($0) THEN $1 + length($0) ELSE 0 END";
    declareFunction(
        "SUBSTRING SUBSTR",
        STRING,
        "left(%s, CASE WHEN %s < 0 THEN 0 ELSE %s END)".formatted(rest, count, count),
        STRING,
        INT,
        INT);
    declareFunction("LEFT", STRING, "left($0, CASE WHEN $1 < 0 THEN 0 ELSE $1 END)", STRING, INT);
    declareFunction("RIGHT", STRING, "right($0, CASE WHEN $1 < 0 THEN 0 ELSE $1 END)", STRING, INT);
    declareFunction("REPLACE", STRING, "replace($0, $1, '')", STRING, STRING);
    declareFunction("REPLACE", STRING, "replace($0, $1, $2)", STRING, STRING, STRING);
    declareFunction("INSTR", INT, "CAST(instr($0, $1) AS INTEGER)", STRING, STRING);
    declareFunction("LPAD", STRING, "lpad($0, $1, $2)", STRING, INT, STRING);
    declareFunction("RPAD", STRING, "rpad($0, $1, $2)", STRING, INT, STRING);
    declareFunction("STARTSWITH", BOOLEAN, "starts_with($0, $1)", STRING, STRING);
    declareFunction("ENDSWITH", BOOLEAN, "ends_with($0, $1)", STRING, STRING);
    declareFunction("CONTAINS", BOOLEAN, "contains($0, $1)", STRING, STRING);
    declareFunction(
        "SPLIT_PART",
        STRING,
        formatGuard(
            "$1 = '' OR $2 = 0",
            "SPLIT_PART has an empty delimiter or the index 0",
            "CASE WHEN $0 || $1 || $2 IS NOT NULL THEN split_part($0, $1, $2) END"),
        STRING,
        STRING,
        INT);
    declareFunction(
        "SQRT", DOUBLE, "CASE WHEN $0 < 0 THEN CAST('NaN' AS DOUBLE) ELSE sqrt($0) END", DOUBLE);
    declareFunction("ISNAN", BOOLEAN, "coalesce(isnan($0), false)", DOUBLE);
    for (String field :
        List.of("YEAR", "QUARTER", "MONTH", "DAY", "DAYOFMONTH", "DAYOFYEAR", "WEEKOFYEAR")) {
      declareFunction(field, INT, "CAST(" + field + "($0) AS INTEGER)", DATE);
    }
    for (String field : List.of("HOUR", "MINUTE", "SECOND")) {
      declareFunction(field, INT, "CAST(" + field + "($0) AS INTEGER)", TIMESTAMP_NTZ);
    }
    declareFunction("DAYOFWEEK", INT, "CAST(dayofweek($0) + 1 AS INTEGER)", DATE);
    declareFunction("WEEKDAY", INT, "CAST(isodow($0) - 1 AS INTEGER)", DATE);
    declareFunction("TO_DATE DATE", DATE, "$0", DATE);
    declareFunction("DATE_ADD DATEADD", DATE, "$0 + $1", DATE, INT);
    declareFunction("DATE_SUB", DATE, "$0 - $1", DATE, INT);
    declareFunction("DATEDIFF DATE_DIFF", INT, "CAST($0 - $1 AS INTEGER)", DATE, DATE);
    declareFunction("ADD_MONTHS", DATE, "CAST($0 + to_months($1) AS DATE)", DATE, INT);
    declareFunction("LAST_DAY", DATE, "last_day($0)", DATE);
    declareFunction("CURRENT_DATE", DATE, "CAST(CAST(now() AS TIMESTAMP) AS DATE)");
    declareFunction("CURRENT_TIMESTAMP NOW", TIMESTAMP, "now()");
  }

  private static void declareFunction(
      String names, Type result, String template, Type... parameters) {
    for (String name : Splitter.on(' ').split(names)) {
      SIGNATURES.put(
          name + "/" + parameters.length, new Signature(List.of(parameters), result, template));
    }
  }

  Term translateCall(String name, List<Term> arguments) {
    String key = name + "/" + arguments.size();
    Signature signature = SIGNATURES.get(key);
    if (signature != null) {
      return expandTemplate(
          signature.result(),
          signature.template(),
          IntStream.range(0, arguments.size())
              .mapToObj(index ->
                  convertArgument(name, arguments.get(index), signature.parameters().get(index)))
              .toArray(Term[]::new));
    }
    if (arguments.isEmpty()) {
      throw createUnsupported("The function %s with 0 arguments", name);
    }
    Term first = arguments.getFirst();
    Term last = arguments.getLast();
    return switch (name.matches("COALESCE|GREATEST|LEAST|CONCAT|CONCAT_WS") ? name : key) {
      case "COALESCE", "NVL/2", "IFNULL/2" ->
          applyToCommonType("coalesce", casts.unifyTerms(name, arguments));
      case "GREATEST", "LEAST" ->
          applyToCommonType(
              name, casts.unifyTerms(name, Lists.transform(arguments, Term::requireComparable)));
      case "IF/3" -> translateCase(List.of(first), arguments.subList(1, 3));
      case "NVL2/3" ->
          translateCase(
              List.of(expandTemplate(BOOLEAN, "$0 IS NOT NULL", first)), arguments.subList(1, 3));
      case "NULLIF/2" ->
          translateCase(
              List.of(casts.compareTerms("=", first, last)),
              List.of(Term.createNull(first.type()), first));
      case "ISNULL/1" -> expandTemplate(BOOLEAN, "$0 IS NULL", first);
      case "ISNOTNULL/1" -> expandTemplate(BOOLEAN, "$0 IS NOT NULL", first);
      case "CONCAT" -> Term.joinTerms(STRING, "({})", " || ", convertToStrings(name, arguments));
      case "CONCAT_WS" ->
          Term.joinTerms(STRING, "concat_ws({})", ", ", convertToStrings(name, arguments));
      case "ABS/1", "FLOOR/1", "CEIL/1", "CEILING/1" -> Arithmetic.applyUnary(name, first);
      case "ROUND/1", "ROUND/2" ->
          new Arithmetic(casts)
              .roundTerm(first, arguments.size() == 1 ? Term.parseNumber("0") : last);
      case "MOD/2" -> new Arithmetic(casts).applyOperator("%", first, last);
      case "TRUNC/2" -> new TimeFunctions(casts).truncateDate(first, last);
      case "DATE_TRUNC/2" -> new TimeFunctions(casts).truncateTimestamp(first, last);
      case "DATE_FORMAT/2" -> new TimeFunctions(casts).formatTimestamp(first, last);
      default -> throw Term.refuseTypes("The function " + name, arguments);
    };
  }

  private static Term applyToCommonType(String function, List<Term> arguments) {
    return Term.joinTerms(arguments.getFirst().type(), function + "({})", ", ", arguments);
  }

  private List<Term> convertToStrings(String name, List<Term> arguments) {
    return arguments.stream().map(argument -> convertArgument(name, argument, STRING)).toList();
  }

  private Term convertArgument(String name, Term argument, Type parameter) {
    boolean isImplicit =
        switch (parameter.typeId()) {
          case STRING, DATE, TIMESTAMP ->
              argument.type().equals(STRING)
                  || argument.isTemporal()
                  || (parameter.equals(STRING) && argument.isNumeric());
          case DOUBLE -> argument.isNumeric();
          default -> argument.type().equals(parameter);
        };
    if (!isImplicit && !argument.isNullType()) {
      throw createUnsupported(
          "%s with an argument of the type %s in place of %s",
          name, Term.formatTypeName(argument.type()), Term.formatTypeName(parameter));
    }
    // A date or a string denotes an instant first, which differs in a gap of the local time.
    boolean isInstant = parameter.equals(TIMESTAMP_NTZ) && !argument.type().equals(TIMESTAMP_NTZ);
    return casts.castTerm(isInstant ? casts.castTerm(argument, TIMESTAMP) : argument, parameter);
  }

  /** {@code results} has one element more than {@code conditions}, for ELSE. */
  Term translateCase(List<Term> conditions, List<Term> results) {
    List<Term> unified = casts.unifyTerms("A conditional result", results);
    List<Fragment> branches =
        IntStream.range(0, conditions.size())
            .mapToObj(index ->
                Fragment.format(
                    "WHEN {} THEN {}",
                    requireCondition(conditions.get(index)).sql(),
                    unified.get(index).sql()))
            .toList();
    return new Term(
        Fragment.format(
            "CASE {} ELSE {} END", Fragment.join(" ", branches), unified.getLast().sql()),
        unified.getLast().type());
  }

  Term requireCondition(Term condition) {
    return convertArgument("A condition", condition, BOOLEAN);
  }

  /** {@code operator} is LIKE or ILIKE. */
  Term matchPattern(String operator, Term text, Term pattern) {
    if (!(pattern.getLiteral() instanceof String literal)
        || literal.replaceAll("\\\\[\\\\%_]", "").contains("\\")) {
      throw createUnsupported(
          "%s with a pattern that is not a literal, or has an invalid escape", operator);
    }
    UnaryOperator<Term> fold =
        operand -> operator.equals("ILIKE") ? translateCall("LOWER", List.of(operand)) : operand;
    return expandTemplate(
        BOOLEAN,
        literal.contains("\\") ? "$0 LIKE $1 ESCAPE '\\'" : "$0 LIKE $1",
        fold.apply(convertArgument(operator, text, STRING)),
        fold.apply(pattern));
  }

  /** {@code container[key]}. A missing key of a map gives NULL in both modes. */
  Term readElement(Term container, Term key) {
    if (container.type() instanceof Types.ListType list && key.type().equals(INT)) {
      return Term.readStored(
          expandTemplate(
                  list.elementType(),
                  formatGuard(
                      "len($0) > -1 AND $1 NOT BETWEEN 0 AND len($0) - 1",
                      "an index outside its array is an error or NULL, depending on Spark's ANSI mode",
                      "list_extract($0, $1 + 1)"),
                  container,
                  key)
              .sql(),
          list.elementType());
    }
    if (container.type() instanceof Types.MapType map
        && map.keyType().equals(key.type())
        && (key.isIntegral() || key.type().equals(STRING))) {
      return Term.readStored(
          Fragment.format("map_extract_value({}, {})", container.sql(), key.sql()),
          map.valueType());
    }
    throw Term.refuseTypes("A subscript", List.of(container, key));
  }
}
