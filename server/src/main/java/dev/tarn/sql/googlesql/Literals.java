package dev.tarn.sql.googlesql;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.base.Ascii;
import com.google.common.primitives.Longs;
import dev.tarn.sql.googlesql.function.CallContext;
import dev.tarn.sql.googlesql.function.FunctionTable;
import dev.tarn.sql.googlesql.syntax.Expression;
import dev.tarn.sql.googlesql.syntax.Token;
import dev.tarn.sql.googlesql.syntax.TypeName;
import dev.tarn.sql.googlesql.type.AnalysisException;
import dev.tarn.sql.googlesql.type.DataType;
import dev.tarn.sql.googlesql.type.DataType.Scalar;
import dev.tarn.sql.googlesql.type.Fragment;
import dev.tarn.sql.googlesql.type.TemporalLiterals;
import dev.tarn.sql.googlesql.type.Value;
import java.math.BigDecimal;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Analyzes literals and the names of types. */
final class Literals {
  private static final Pattern DECIMAL =
      Pattern.compile(
          "\\s*[+-]?(\\d{1,500}(\\.\\d{0,500})?|\\.\\d{1,500})([eE][+-]?\\d{1,8})?\\s*");

  private Literals() {}

  /** {@code sign} is a minus that precedes a number, or empty. */
  static Value analyzeLiteral(Token token, String sign) {
    String text = token.value();
    return switch (token.kind()) {
      case STRING -> Value.createString(text);
      case BYTES ->
          new Value(
              Fragment.createConstant(
                  "'"
                      + HexFormat.of().withPrefix("\\x").formatHex(text.getBytes(ISO_8859_1))
                      + "'::BLOB",
                  text),
              Scalar.BYTES,
              Value.Form.LITERAL);
      case INTEGER -> {
        Long number =
            Ascii.toLowerCase(text).startsWith("0x")
                ? Longs.tryParse(sign + text.substring(2), 16)
                : Longs.tryParse(sign + text);
        if (number == null) {
          throw AnalysisException.createInvalid("The literal is outside the range of INT64");
        }
        yield Value.createInteger(number);
      }
      case FLOAT -> {
        if (!DECIMAL.matcher(text).matches() || Double.isInfinite(Double.parseDouble(text))) {
          throw AnalysisException.createInvalid("The literal is outside the range of FLOAT64");
        }
        BigDecimal number = new BigDecimal(sign + text);
        yield number.signum() == 0 && !sign.isEmpty()
            ? new Value(
                Fragment.createConstant("'-0.0'::DOUBLE", number),
                Scalar.FLOAT64,
                Value.Form.LITERAL)
            : Value.createFloat(number);
      }
      default ->
          token.matches("NULL")
              ? Value.NULL
              : new Value(
                  Fragment.createConstant(token.getKeyword(), token.matches("TRUE")),
                  Scalar.BOOL,
                  Value.Form.LITERAL);
    };
  }

  static Value analyzeTypedLiteral(Expression.TypedLiteral literal, CallContext context) {
    String text = literal.token().value();
    DataType type =
        resolveType(new TypeName.Simple(literal.offset(), literal.typeName(), List.of()));
    if (type == Scalar.JSON) {
      return FunctionTable.translateCall("PARSE_JSON", List.of(Value.createString(text)), context);
    }
    Optional<Value> value =
        type instanceof Scalar scalar
            ? TemporalLiterals.parseLiteral(scalar, text, context.coercion().defaultZone())
            : Optional.of(text)
                .filter(DECIMAL.asMatchPredicate())
                .map(digits -> Value.createNumeric(new BigDecimal(digits.strip())));
    return value.orElseThrow(() ->
        AnalysisException.createInvalid(
            "Invalid %s literal \"%s\"", type, Ascii.truncate(text, 60, "...")));
  }

  static DataType resolveType(TypeName name) {
    return switch (name) {
      case TypeName.ArrayOf array -> createArrayType(resolveType(array.element()));
      case TypeName.StructOf struct when struct.fields().isEmpty() ->
          throw AnalysisException.createUnsupported("A STRUCT without fields");
      case TypeName.StructOf struct ->
          new DataType.Struct(
              struct.fields().stream()
                  .map(field -> new DataType.StructField(field.name(), resolveType(field.type())))
                  .toList());
      case TypeName.Simple simple when !simple.parameters().isEmpty() ->
          throw AnalysisException.createUnsupported("The type %s with parameters", simple.name());
      case TypeName.Simple simple ->
          switch (simple.name()) {
            case "INT64", "INT", "SMALLINT", "INTEGER", "BIGINT", "TINYINT", "BYTEINT" ->
                Scalar.INT64;
            case "BOOL", "BOOLEAN" -> Scalar.BOOL;
            case "NUMERIC", "DECIMAL" -> DataType.Decimal.NUMERIC;
            case "FLOAT64", "STRING", "BYTES", "DATE", "TIME", "DATETIME", "TIMESTAMP", "JSON" ->
                Scalar.valueOf(simple.name());
            default -> throw AnalysisException.createUnsupported("The type %s", simple.name());
          };
    };
  }

  static DataType.ArrayOf createArrayType(DataType element) {
    if (element instanceof DataType.ArrayOf) {
      throw AnalysisException.createUnsupported("An ARRAY of arrays");
    }
    return new DataType.ArrayOf(element);
  }
}
