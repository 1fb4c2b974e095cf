package dev.tarn.data.load;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The spellings of values that are particular to PostgreSQL's COPY. */
final class PostgresText {
  private static final Pattern ARRAY_TOKEN =
      Pattern.compile(
          "\\G\\s*+(?:([{},])|\"((?:[^\"\\\\]++|\\\\.)*+)\"|([^{},\"\\\\]++))", Pattern.DOTALL);
  private static final int MAX_ARRAY_DEPTH = 6;

  private PostgresText() {}

  /** Replaces backslash escapes in place, and returns the new end. */
  static int decodeEscapes(byte[] bytes, int start, int end) {
    int target = start;
    int offset = start;
    while (offset < end) {
      int value = bytes[offset++];
      if (value == '\\' && offset < end) {
        boolean isHex =
            bytes[offset] == 'x' && offset + 1 < end && Character.digit(bytes[offset + 1], 16) >= 0;
        int radix = isHex ? 16 : 8;
        offset += isHex ? 1 : 0;
        int digitsStart = offset;
        value = 0;
        while (offset < Math.min(end, digitsStart + (isHex ? 2 : 3))
            && Character.digit(bytes[offset], radix) >= 0) {
          value = value * radix + Character.digit(bytes[offset++], radix);
        }
        if (offset == digitsStart) {
          int control = "btnvfr".indexOf(bytes[offset]);
          value = control >= 0 ? '\b' + control : bytes[offset];
          offset++;
        }
      }
      bytes[target++] = (byte) value;
    }
    return target;
  }

  /** Reads a {@code bytea} in the hex or the escape format. */
  static byte[] parseBytes(String text) {
    if (text.startsWith("\\x")) {
      return HexFormat.of().parseHex(text, 2, text.length());
    }
    if (!text.matches("(?:[^\\\\]++|\\\\\\\\|\\\\[0-3][0-7]{2})*+")) {
      throw new IllegalArgumentException();
    }
    byte[] bytes = text.getBytes(UTF_8);
    return Arrays.copyOf(bytes, decodeEscapes(bytes, 0, bytes.length));
  }

  /** Reads an array such as <code>{1,"a b",NULL}</code> as a JSON array of strings. */
  static JsonNode parseArray(String text) {
    Deque<ArrayNode> open = new ArrayDeque<>(List.of(JsonNodeFactory.instance.arrayNode()));
    Matcher token = ARRAY_TOKEN.matcher(text.strip());
    String previous = ",";
    while (token.find() && open.size() <= MAX_ARRAY_DEPTH + 1) {
      String symbol = requireNonNullElse(token.group(1), "");
      boolean followsValue = previous.isEmpty() || previous.equals("}");
      if (followsValue != (symbol.equals(",") || symbol.equals("}"))
          && !(previous + symbol).equals("{}")) {
        break;
      }
      switch (symbol) {
        case "{" -> open.push(open.element().addArray());
        case "}" -> open.pop();
        case "," -> {}
        default ->
            open.element()
                .add(
                    token.group(2) != null
                        ? token.group(2).replaceAll("(?s)\\\\(.)", "$1")
                        : token.group(3).strip().equalsIgnoreCase("null")
                            ? null
                            : token.group(3).strip());
      }
      if (open.size() == 1) {
        if (token.end() == token.regionEnd() && symbol.equals("}")) {
          return open.element().get(0);
        }
        break;
      }
      previous = symbol;
    }
    throw new InvalidValueException(text, "is not an array.");
  }
}
