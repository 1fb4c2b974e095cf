package dev.tarn.sql.googlesql.function;

import dev.tarn.sql.googlesql.type.AnalysisException;
import dev.tarn.sql.googlesql.type.DataType;
import dev.tarn.sql.googlesql.type.DataType.Scalar;
import dev.tarn.sql.googlesql.type.Fragment;
import dev.tarn.sql.googlesql.type.Value;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Translates FORMAT. */
final class StringFormatter {
  private static final Pattern SPECIFIER =
      Pattern.compile(
          "(?s)%(?<flags>[-+ 0'#]*+)(?<width>\\d{0,4})(?:\\.(?<precision>\\d\\d?))?(?<letter>.?)|[^%]++");

  private StringFormatter() {}

  static Value formatValues(List<Value> arguments, CallContext context) {
    Optional<String> format = Macros.requireConstant(arguments.getFirst().sql(), "A format string");
    if (format.isEmpty()) {
      return Value.createNull(Scalar.STRING);
    }
    List<Fragment> pieces = new ArrayList<>(List.of(Fragment.createString("")));
    Iterator<Value> values = arguments.listIterator(1);
    for (Matcher specifier = SPECIFIER.matcher(format.get()); specifier.find(); ) {
      if (specifier.group("letter") == null || specifier.group().equals("%%")) {
        pieces.add(Fragment.createString(specifier.group().replace("%%", "%")));
      } else if (values.hasNext()) {
        pieces.add(formatValue(specifier, values.next(), context));
      } else {
        throw AnalysisException.createInvalid(
            "Too few arguments to FORMAT: none is left for %s", specifier.group());
      }
    }
    if (values.hasNext()) {
      throw AnalysisException.createInvalid("Too many arguments to FORMAT");
    }
    return new Value(Fragment.format("({})", Fragment.join(" || ", pieces)), Scalar.STRING);
  }

  private static Fragment formatValue(Matcher specifier, Value value, CallContext context) {
    String flags = specifier.group("flags");
    String letter = specifier.group("letter");
    String precision = specifier.group("precision");
    DataType type = value.type();
    if (value.sql().equals(Value.NULL.sql()) && letter.matches("[sdifeEgGxXo]")) {
      return Fragment.createText("NULL::VARCHAR");
    }
    if (type == Scalar.INT64
        && letter.matches("[dixXo]")
        && precision == null
        && flags.matches(letter.matches("[di]") ? "[-+ 0]*" : "[-0]*")) {
      return context.expandMacro(
          letter.matches("[di]") ? "printf" : "printfUnsigned",
          Fragment.createString(specifier.group().replace('i', 'd')),
          value.sql());
    }
    if (type == Scalar.FLOAT64 && letter.matches("[feE]") && flags.matches("[-+ 0]*")) {
      return context.expandMacro(
          "printfFloat", Fragment.createString(specifier.group()), value.sql());
    }
    Fragment text =
        flags.matches("[-']*") ? formatUnpadded(letter, precision, value, context) : null;
    if (text == null || (flags.contains("'") && !letter.matches("[dif]"))) {
      throw AnalysisException.createUnsupported(
          "The format specifier %s for the type %s", specifier.group(), type);
    }
    text = flags.contains("'") ? context.expandMacro("groupDigits", text) : text;
    return specifier.group("width").isEmpty()
        ? text
        : context.expandMacro(
            flags.contains("-") ? "alignLeft" : "alignRight",
            text,
            Fragment.createConstant(specifier.group("width"), null));
  }

  private static @Nullable Fragment formatUnpadded(
      String letter, @Nullable String precision, Value value, CallContext context) {
    DataType type = value.type();
    int digitCount = precision == null ? 6 : Integer.parseInt(precision);
    if (letter.equals("s") && type == Scalar.STRING) {
      return precision == null ? value.sql() : Fragment.format("left({}, {})", value, digitCount);
    }
    if (letter.equals("f") && type == Scalar.FLOAT64) {
      return context.expandMacro(
          "printfFloat", Fragment.createString("%." + digitCount + "f"), value.sql());
    }
    if (letter.equals("f") && type instanceof DataType.Decimal && digitCount <= 9) {
      return context.expandMacro(
          "printfDecimal",
          value.sql(),
          Fragment.format("CAST({} AS DECIMAL(38, {}))", value, digitCount));
    }
    if (precision != null) {
      return null;
    }
    if (letter.matches("[di]") && type == Scalar.INT64) {
      return Fragment.format("CAST({} AS VARCHAR)", value);
    }
    if (letter.equals("t")
        && (type == Scalar.STRING
            || type == Scalar.INT64
            || type == Scalar.BOOL
            || (type instanceof Scalar scalar && scalar.isTemporal()))) {
      return Fragment.format(
          "coalesce({}, 'NULL')", Casts.castValue(value, Scalar.STRING, context));
    }
    return null;
  }
}
