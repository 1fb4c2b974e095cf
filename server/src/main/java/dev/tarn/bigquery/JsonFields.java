package dev.tarn.bigquery;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static dev.tarn.error.ErrorCode.UNSUPPORTED;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.primitives.Longs;
import dev.tarn.error.TarnException;
import dev.tarn.http.Json;
import dev.tarn.http.Request;
import dev.tarn.http.WebServer;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.zip.GZIPInputStream;

/**
 * A JSON object of a request. As in Google's APIs, a number or a boolean can also be a string, and
 * null is absent.
 */
record JsonFields(JsonNode json) {
  static ObjectNode createObject() {
    return JsonNodeFactory.instance.objectNode();
  }

  static JsonFields parseBytes(byte[] bytes) {
    return new JsonFields(Json.read(bytes, JsonNode.class));
  }

  static JsonFields parseBody(Request request) {
    try {
      return parseBytes(readLimited(openBody(request)));
    } catch (IOException e) {
      throw new TarnException(
          INVALID_INPUT, e, "Cannot read the request's body: %s", e.getMessage());
    }
  }

  /** Google's Java client gzips its requests. */
  static InputStream openBody(Request request) throws IOException {
    return "gzip".equalsIgnoreCase(request.getHeader("content-encoding"))
        ? new GZIPInputStream(request.openBody())
        : request.openBody();
  }

  static byte[] readLimited(InputStream in) throws IOException {
    byte[] bytes = in.readNBytes(WebServer.MAX_BODY_BYTES + 1);
    if (bytes.length > WebServer.MAX_BODY_BYTES) {
      throw new TarnException(
          INVALID_INPUT,
          "The request's JSON is past the limit of %d MiB.",
          WebServer.MAX_BODY_BYTES >> 20);
    }
    return bytes;
  }

  boolean has(String name) {
    return json.hasNonNull(name);
  }

  JsonFields getObject(String name) {
    if (has(name) && !json.get(name).isObject()) {
      throw createTypeError(name, "an object");
    }
    return new JsonFields(has(name) ? json.get(name) : createObject());
  }

  List<JsonFields> listObjects(String name) {
    if (has(name)
        && !(json.get(name).isArray()
            && json.get(name).valueStream().allMatch(JsonNode::isObject))) {
      throw createTypeError(name, "an array of objects");
    }
    return json.path(name).valueStream().map(JsonFields::new).toList();
  }

  Optional<String> findText(String name) {
    if (json.path(name).isContainerNode()) {
      throw createTypeError(name, "a string");
    }
    return has(name) ? Optional.of(json.get(name).asText()) : Optional.empty();
  }

  String requireText(String name) {
    return Json.requireField(findText(name).orElse(null), name);
  }

  Optional<Long> findCount(String name) {
    return findText(name)
        .map(text ->
            Optional.ofNullable(Longs.tryParse(text))
                .filter(count -> count >= 0)
                .orElseThrow(() -> createTypeError(name, "a whole number of 0 or more")));
  }

  boolean isTrue(String name) {
    String text = findText(name).orElse("false");
    if (!text.matches("(?i)true|false")) {
      throw createTypeError(name, "true or false");
    }
    return Boolean.parseBoolean(text);
  }

  /**
   * Refuses each field that is not in {@code known}, unless it is empty or false. Ignoring it could
   * change the answer.
   */
  void refuseOthers(Set<String> known) {
    json.properties().stream()
        .filter(field -> !known.contains(field.getKey()))
        .forEach(field -> {
          JsonNode value = field.getValue();
          if (value.isContainerNode()
              ? !value.isEmpty()
              : !value.isNull() && !value.asText().matches("|false")) {
            throw new TarnException(
                UNSUPPORTED, "Tarn does not support the option %s. Remove it.", field.getKey());
          }
        });
  }

  private static TarnException createTypeError(String name, String expected) {
    return new TarnException(INVALID_INPUT, "The field %s must be %s.", name, expected);
  }
}
