package dev.tarn.sql.result;

import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses the type names that DuckDB's DESCRIBE gives. */
public final class TypeParser {
  private static final Pattern DECIMAL = Pattern.compile("DECIMAL\\((\\d+), ?(\\d+)\\)");
  private static final Pattern FIELD =
      Pattern.compile("(?s)(?:\"((?:[^\"]|\"\")*+)\"|([^ \"(]+)) (.+)");

  private TypeParser() {}

  static SqlType parseType(String name) {
    if (name.endsWith("]")) {
      return new SqlType.ListOf(parseType(name.substring(0, name.lastIndexOf('['))));
    }
    Matcher decimal = DECIMAL.matcher(name);
    if (decimal.matches()) {
      return new SqlType.Decimal(
          Integer.parseInt(decimal.group(1)), Integer.parseInt(decimal.group(2)));
    }
    return switch (Splitter.on('(').splitToList(name).getFirst()) {
      case "BOOLEAN" -> ScalarType.BOOLEAN;
      case "TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "USMALLINT", "UINTEGER" ->
          ScalarType.INTEGER;
      case "UBIGINT", "HUGEINT", "UHUGEINT", "BIGNUM" -> ScalarType.BIG_INTEGER;
      case "FLOAT" -> ScalarType.FLOAT;
      case "DOUBLE" -> ScalarType.DOUBLE;
      case "BLOB" -> ScalarType.BINARY;
      case "TIME" -> ScalarType.TIME;
      case "DATE" -> ScalarType.DATE;
      case "TIMESTAMP" -> ScalarType.TIMESTAMP;
      case "TIMESTAMP_NS" -> ScalarType.TIMESTAMP_NANOS;
      case "TIMESTAMP WITH TIME ZONE" -> ScalarType.TIMESTAMP_UTC;
      case "JSON", "VARIANT", "UNION", "TUPLE" -> ScalarType.JSON;
      case "MAP" -> parseMap(splitArguments(name));
      case "STRUCT" -> parseStruct(splitArguments(name));
      default -> ScalarType.TEXT;
    };
  }

  private static SqlType parseMap(List<String> arguments) {
    SqlType key = parseType(arguments.getFirst());
    boolean isScalarKey =
        key instanceof SqlType.Decimal || (key instanceof ScalarType && key != ScalarType.JSON);
    return new SqlType.MapOf(isScalarKey ? key : ScalarType.TEXT, parseType(arguments.getLast()));
  }

  private static SqlType parseStruct(List<String> arguments) {
    List<SqlType.Struct.Field> fields = new ArrayList<>();
    for (String argument : arguments) {
      Matcher field = FIELD.matcher(argument);
      if (!field.matches()) {
        return ScalarType.JSON;
      }
      String name = field.group(1) == null ? field.group(2) : field.group(1).replace("\"\"", "\"");
      fields.add(new SqlType.Struct.Field(name, parseType(field.group(3))));
    }
    return new SqlType.Struct(fields);
  }

  /** The arguments of {@code NAME(a, b)}. Commas in quotes or inner parentheses do not split. */
  public static List<String> splitArguments(String name) {
    List<String> arguments = new ArrayList<>();
    int start = name.indexOf('(') + 1;
    int depth = 0;
    char quote = 0;
    for (int index = start; index < name.length(); index++) {
      char next = name.charAt(index);
      if (quote != 0) {
        quote = next == quote ? 0 : quote;
      } else if (next == '"' || next == '\'') {
        quote = next;
      } else if (depth == 0 && (next == ',' || next == ')')) {
        arguments.add(name.substring(start, index).strip());
        start = index + 1;
      } else {
        depth += next == '(' ? 1 : next == ')' ? -1 : 0;
      }
    }
    return arguments.isEmpty() ? List.of("") : arguments;
  }
}
