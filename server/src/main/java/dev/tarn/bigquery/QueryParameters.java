package dev.tarn.bigquery;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static dev.tarn.error.ErrorCode.UNSUPPORTED;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.google.common.base.Ascii;
import dev.tarn.error.TarnException;
import dev.tarn.sql.Parameter;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Converts a query's parameters. It checks each text, because the engine would round or cut what
 * BigQuery refuses.
 */
final class QueryParameters {
  private static final String DATE = "\\d{4}-\\d\\d?-\\d\\d?";
  private static final String TIME = "\\d\\d?:\\d\\d?:\\d\\d?(\\.\\d{1,6}0*)?";
  private static final String NUMBER = "[+-]?(\\d+\\.?\\d*|\\.\\d+)([eE][+-]?\\d{1,3})?";

  /** The engine's name of a type, and the texts of its values. */
  private record ParameterType(String engineName, Pattern values) {
    ParameterType(String engineName, String values) {
      this(engineName, Pattern.compile(values, Pattern.CASE_INSENSITIVE | Pattern.DOTALL));
    }
  }

  private static final Map<String, ParameterType> TYPES =
      Map.ofEntries(
          Map.entry("BOOL", new ParameterType("BOOLEAN", "true|false")),
          Map.entry("INT64", new ParameterType("BIGINT", "[+-]?\\d{1,19}")),
          Map.entry("FLOAT64", new ParameterType("DOUBLE", "[+-]?(inf|infinity|nan)|" + NUMBER)),
          Map.entry("NUMERIC", new ParameterType("DECIMAL(38,9)", NUMBER)),
          Map.entry("STRING", new ParameterType("VARCHAR", ".*")),
          Map.entry("JSON", new ParameterType("JSON", ".+")),
          Map.entry("BYTES", new ParameterType("BLOB", "[\\w+/-]*={0,2}")),
          Map.entry("DATE", new ParameterType("DATE", DATE)),
          Map.entry("TIME", new ParameterType("TIME", TIME)),
          Map.entry("DATETIME", new ParameterType("TIMESTAMP", DATE + "([ T]" + TIME + ")?")),
          Map.entry(
              "TIMESTAMP",
              new ParameterType(
                  "TIMESTAMPTZ",
                  DATE + "([ T]" + TIME + "(Z|[+-]\\d\\d(:\\d\\d)?| [a-z][\\w/+-]+)?)?")));

  private QueryParameters() {}

  static List<Parameter> parseParameters(JsonFields query) {
    List<Parameter> parameters =
        query.listObjects("queryParameters").stream().map(QueryParameters::parseParameter).toList();
    List<String> names =
        parameters.stream()
            .map(Parameter::name)
            .filter(Objects::nonNull)
            .map(Ascii::toLowerCase)
            .toList();
    if (!names.isEmpty() && Set.copyOf(names).size() != parameters.size()) {
      throw new TarnException(
          INVALID_INPUT,
          "Either each of queryParameters must have a name of its own, or none can have a name.");
    }
    return parameters;
  }

  /** The name that GoogleSQL has for a type that the protocol can also give its legacy name. */
  static String normalizeTypeName(String name) {
    String upper = Ascii.toUpperCase(name);
    return switch (upper) {
      case "BOOLEAN" -> "BOOL";
      case "INTEGER" -> "INT64";
      case "FLOAT" -> "FLOAT64";
      case "DECIMAL" -> "NUMERIC";
      case "BIGDECIMAL" -> "BIGNUMERIC";
      case "RECORD" -> "STRUCT";
      default -> upper;
    };
  }

  static Optional<String> findEngineType(String typeName) {
    return Optional.ofNullable(TYPES.get(typeName)).map(ParameterType::engineName);
  }

  private static Parameter parseParameter(JsonFields parameter) {
    String name = parameter.findText("name").filter(text -> !text.isEmpty()).orElse(null);
    String label = name == null ? "A positional parameter" : "The parameter @" + name;
    JsonFields declared = parameter.getObject("parameterType");
    JsonFields value = parameter.getObject("parameterValue");
    boolean isArray = declared.requireText("type").equalsIgnoreCase("ARRAY");
    String typeName =
        normalizeTypeName(
            (isArray ? declared.getObject("arrayType") : declared).requireText("type"));
    String engineType =
        findEngineType(typeName)
            .orElseThrow(() ->
                new TarnException(
                    UNSUPPORTED,
                    "%s has the type %s, which Tarn does not support in parameters.",
                    label,
                    typeName));
    if (!isArray) {
      return new Parameter(engineType, convertValue(label, typeName, value), name);
    }
    ArrayNode elements = JsonFields.createObject().arrayNode();
    value
        .listObjects("arrayValues")
        .forEach(element -> elements.add(convertValue(label, typeName, element)));
    return new Parameter(engineType + "[]", elements.toString(), name);
  }

  private static @Nullable String convertValue(String label, String typeName, JsonFields value) {
    String text = value.findText("value").orElse(null);
    if (text == null) {
      return null;
    }
    boolean isBytes = typeName.equals("BYTES");
    if (!requireNonNull(TYPES.get(typeName)).values().matcher(text).matches()
        || (isBytes && text.replace("=", "").length() % 4 == 1)) {
      throw new TarnException(
          INVALID_INPUT, "%s has a value that is not a valid %s.", label, typeName);
    }
    return isBytes
        ? HexFormat.of()
            .withPrefix("\\x")
            .formatHex(
                Base64.getUrlDecoder()
                    .decode(text.replace("=", "").replace('+', '-').replace('/', '_')))
        : text;
  }
}
