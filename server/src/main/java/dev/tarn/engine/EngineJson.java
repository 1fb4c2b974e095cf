package dev.tarn.engine;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tarn.error.TarnException;
import java.io.IOException;

/** Parses the JSON that DuckDB writes. */
final class EngineJson {
  /** DuckDB allows 1,000 levels of expressions, and each takes several levels of JSON. */
  private static final int MAX_JSON_DEPTH = 20_000;

  static final ObjectMapper MAPPER =
      new ObjectMapper(
          JsonFactory.builder()
              .enable(
                  JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS,
                  JsonReadFeature.ALLOW_LEADING_DECIMAL_POINT_FOR_NUMBERS)
              .streamReadConstraints(
                  StreamReadConstraints.builder()
                      .maxNestingDepth(MAX_JSON_DEPTH)
                      .maxStringLength(Integer.MAX_VALUE)
                      .maxNameLength(Integer.MAX_VALUE)
                      .build())
              .build());

  private EngineJson() {}

  static JsonNode parseRow(byte[] row) throws IOException {
    try {
      return MAPPER.readTree(respellNan(row));
    } catch (StreamConstraintsException e) {
      throw new TarnException(
          INVALID_INPUT,
          e,
          "Cannot run the query: its plan is past the limit of %d levels. Split long chains of joins or subqueries.",
          MAX_JSON_DEPTH);
    }
  }

  /** DuckDB writes a NaN in a plan as NAN, the one spelling that Jackson does not accept. */
  private static byte[] respellNan(byte[] json) {
    boolean inString = false;
    for (int index = 0; index < json.length; index++) {
      if (json[index] == '\\') {
        index++;
      } else if (json[index] == '"') {
        inString = !inString;
      } else if (json[index] == 'A' && !inString) {
        json[index] = 'a';
      }
    }
    return json;
  }
}
