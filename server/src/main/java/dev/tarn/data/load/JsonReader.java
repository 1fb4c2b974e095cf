package dev.tarn.data.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.POJONode;
import com.fasterxml.jackson.databind.util.RawValue;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/**
 * Reads a sequence of JSON objects, or one array of them. A number keeps its text, as a POJO node.
 */
final class JsonReader extends RowReader {
  private static final int MAX_DEPTH = 64;
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
          .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNestingDepth(MAX_DEPTH)
                  .maxStringLength(UploadedFile.MAX_ROW_BYTES)
                  .build())
          .build();

  private final ReadOptions options;
  private final ColumnIndex columns;
  private final JsonParser parser;
  private final Map<String, Integer> indexByKey = new HashMap<>();

  JsonReader(UploadedFile file, ReadOptions options, ColumnIndex columns) throws IOException {
    super(file, columns.getNames().size());
    this.options = options;
    this.columns = columns;
    // Jackson's own decoder accepts overlong and surrogate sequences.
    this.parser =
        FACTORY.createParser(
            new InputStreamReader(file.openText(options.encoding), UTF_8.newDecoder()));
  }

  /** Parses the JSON in a CSV field. */
  static JsonNode parseText(String text) {
    try (JsonParser json = FACTORY.createParser(text)) {
      json.nextToken();
      JsonNode value = readValue(json, Long.MAX_VALUE);
      if (json.nextToken() == null) {
        return value;
      }
    } catch (IOException _) {
      // The error below covers it.
    }
    throw new InvalidValueException(text, "is not JSON.");
  }

  /** A scalar's text, or the JSON of an array or object. */
  static String formatValue(JsonNode value) {
    return value instanceof POJONode number && number.getPojo() instanceof RawValue raw
        ? (String) raw.rawValue()
        : value.isContainerNode() ? value.toString() : value.asText();
  }

  @Override
  boolean readRow() throws IOException {
    try {
      JsonToken token = parser.nextToken();
      while (token == JsonToken.END_ARRAY
          || (token == JsonToken.START_ARRAY
              && line == 0
              && parser.getParsingContext().getNestingDepth() == 1)) {
        token = parser.nextToken();
      }
      if (token == null) {
        return false;
      }
      line = parser.currentTokenLocation().getLineNr();
      if (token != JsonToken.START_OBJECT) {
        throw new LoadException(formatLocation(), "a row must be a JSON object.");
      }
      readMembers(parser.currentLocation().getCharOffset() + UploadedFile.MAX_ROW_BYTES);
      return true;
    } catch (StreamConstraintsException _) {
      throw new LoadException(
          formatLocation(),
          "the row is past the limit of %d MiB, %d levels, or 1000 digits for a number."
              .formatted(UploadedFile.MAX_ROW_BYTES >> 20, MAX_DEPTH));
    } catch (JsonParseException e) {
      String cause =
          e.getOriginalMessage()
              .replaceFirst("(?s)(: was expecting|: expected| \\(for | in/for|\\n).*", "");
      throw new LoadException(
          file.formatLocation(e.getLocation().getLineNr())
              + ", character "
              + e.getLocation().getColumnNr(),
          "is the JSON parser's error. Give one JSON object on each line.",
          cause);
    }
  }

  private void readMembers(long maxOffset) throws IOException {
    Arrays.fill(starts, ABSENT);
    for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
      int column = resolveKey(key);
      parser.nextToken();
      JsonNode value = readValue(parser, maxOffset);
      if (column == ColumnIndex.IGNORED) {
        continue;
      }
      if (column >= starts.length) {
        int oldLength = starts.length;
        starts = Arrays.copyOf(starts, column + 1);
        nodes = Arrays.copyOf(nodes, column + 1);
        Arrays.fill(starts, oldLength, column + 1, ABSENT);
      }
      if (starts[column] != ABSENT) {
        throw new LoadException(
            formatLocation(), "names a column for the second time. Rename one.", key);
      }
      starts[column] = value.isNull() ? NULL : JSON;
      nodes[column] = value;
    }
  }

  private int resolveKey(String key) {
    if (indexByKey.size() > 2 * ColumnIndex.MAX_COLUMNS) {
      indexByKey.clear();
    }
    return indexByKey.computeIfAbsent(
        key, _ -> columns.resolveColumn(key, options, this::formatLocation));
  }

  private static JsonNode readValue(JsonParser json, long maxOffset) throws IOException {
    if (json.currentLocation().getCharOffset() > maxOffset) {
      throw new StreamConstraintsException("The row is too large.");
    }
    return switch (json.currentToken()) {
      case START_OBJECT -> {
        ObjectNode object = NODES.objectNode();
        for (String key = json.nextFieldName(); key != null; key = json.nextFieldName()) {
          json.nextToken();
          object.set(key, readValue(json, maxOffset));
        }
        yield object;
      }
      case START_ARRAY -> {
        ArrayNode array = NODES.arrayNode();
        while (json.nextToken() != JsonToken.END_ARRAY) {
          array.add(readValue(json, maxOffset));
        }
        yield array;
      }
      case VALUE_STRING -> {
        String text = json.getText();
        if (text.codePoints()
            .anyMatch(it -> it >= Character.MIN_SURROGATE && it <= Character.MAX_SURROGATE)) {
          throw new JsonParseException(json, "Unpaired surrogate in a string");
        }
        yield NODES.textNode(text);
      }
      case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> NODES.rawValueNode(new RawValue(json.getText()));
      case VALUE_TRUE, VALUE_FALSE -> NODES.booleanNode(json.getBooleanValue());
      case VALUE_NULL -> NODES.nullNode();
      case null, default -> throw new JsonParseException(json, "Missing value");
    };
  }

  @Override
  public void close() throws IOException {
    parser.close();
  }
}
