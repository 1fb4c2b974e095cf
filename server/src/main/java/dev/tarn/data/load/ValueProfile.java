package dev.tarn.data.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.CharMatcher;
import dev.tarn.model.QualifiedName;
import java.math.BigDecimal;
import java.time.temporal.ChronoUnit;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the values of a column or a nested field have in common, and what they show of their
 * notation.
 */
final class ValueProfile {
  private static final int COUNTED_VALUES = 100;
  private static final int MAX_STRUCT_FIELDS = 500;
  private static final CharMatcher UNITS = CharMatcher.anyOf("$€£¥% ");

  /** A value, and its file and line. */
  record Example(String location, String value) {}

  enum Kind {
    SCALAR,
    STRUCT,
    LIST
  }

  final Set<Kind> kinds = EnumSet.noneOf(Kind.class);
  final NumberProfile pointNumbers = new NumberProfile(NumberNotation.POINT);
  final NumberProfile commaNumbers = new NumberProfile(NumberNotation.COMMA);
  final Set<DateTimeText.IsoForm> timeForms = EnumSet.noneOf(DateTimeText.IsoForm.class);
  final Set<ReadOptions.DateOrder> provenOrders = EnumSet.noneOf(ReadOptions.DateOrder.class);

  /** By folded name, each field's first spelling and its profile. */
  final Map<String, Map.Entry<String, ValueProfile>> fields = new LinkedHashMap<>();

  @Nullable ValueProfile element;
  boolean isBoolean = true;
  boolean isTemporal = true;
  boolean hasNanoseconds;
  boolean hasIdentifier;
  boolean hasJsonNumber;
  boolean provesPoint;

  /** A value that is a number only with a decimal comma, such as 12,5. */
  @Nullable Example commaProof;

  /** A value such as 1.234 or 1,234, which is a different number in each notation. */
  @Nullable Example ambiguousNumber;

  @Nullable Example ambiguousDate;

  /** The first value that left no type but text. */
  @Nullable Example firstText;

  private int countedValues;
  private int typedValues;
  private boolean hasBlank;

  static boolean isTypedValue(String text) {
    return isBooleanText(text)
        || NumberNotation.POINT.parseNumber(text) != null
        || NumberNotation.COMMA.parseNumber(text) != null
        || DateTimeText.parseDateTime(text) != null;
  }

  static boolean isBooleanText(String text) {
    return text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false");
  }

  /** Whether most of the first values are numbers, dates or booleans. */
  boolean isMostlyTyped() {
    return 2 * typedValues > countedValues;
  }

  /** Whether there was no value at all, not even a blank one. */
  boolean isEmpty() {
    return kinds.isEmpty() && !hasBlank;
  }

  void addText(RowReader row, int column) {
    if (countedValues < COUNTED_VALUES
        || (firstText == null && !tryAddSimple(row.bytes, row.starts[column], row.ends[column]))) {
      addScalar(row, row.getText(column));
    }
  }

  /** Takes the values that change nothing but a number's range. */
  private boolean tryAddSimple(byte[] bytes, int start, int end) {
    if (isTemporal) {
      return timeForms.contains(DateTimeText.classifyIso(bytes, start, end));
    }
    return !isBoolean
        && (!pointNumbers.isValid || pointNumbers.tryAddSimple(bytes, start, end))
        && (!commaNumbers.isValid || commaNumbers.tryAddSimple(bytes, start, end));
  }

  private void addScalar(RowReader row, String untrimmed) {
    String text = CharMatcher.whitespace().trimFrom(untrimmed);
    if (text.isEmpty()) {
      hasBlank = true;
      return;
    }
    kinds.add(Kind.SCALAR);
    if (countedValues < COUNTED_VALUES) {
      countedValues++;
      typedValues += isTypedValue(UNITS.trimFrom(text)) ? 1 : 0;
    }
    if (firstText == null) {
      isBoolean = isBoolean && isBooleanText(text);
      isTemporal = isTemporal && addTemporal(row, text);
      if (pointNumbers.isValid || commaNumbers.isValid) {
        addNumber(row, text);
      }
      checkTypeRemains(row, text);
    }
  }

  private void checkTypeRemains(RowReader row, String text) {
    if (firstText == null
        && !isBoolean
        && !isTemporal
        && !pointNumbers.isValid
        && !commaNumbers.isValid) {
      firstText = new Example(row.formatLocation(), text);
    }
  }

  private void addNumber(RowReader row, String text) {
    BigDecimal withPoint = NumberNotation.POINT.parseNumber(text);
    BigDecimal withComma = NumberNotation.COMMA.parseNumber(text);
    pointNumbers.addNumber(text, withPoint);
    commaNumbers.addNumber(text, withComma);
    hasIdentifier = hasIdentifier || NumberNotation.isIdentifier(text);
    provesPoint |= withPoint != null && withComma == null;
    if (commaProof == null && withPoint == null && withComma != null && text.contains(",")) {
      commaProof = new Example(row.formatLocation(), text);
    }
    if (withPoint != null
        && withComma != null
        && withPoint.compareTo(withComma) != 0
        && (ambiguousNumber == null
            || (text.contains(",") && !ambiguousNumber.value().contains(",")))) {
      ambiguousNumber = new Example(row.formatLocation(), text);
    }
  }

  private boolean addTemporal(RowReader row, String text) {
    DateTimeText value = DateTimeText.parseDateTime(text);
    if (value == null) {
      return false;
    }
    timeForms.add(
        value.time() == null
            ? DateTimeText.IsoForm.DATE
            : value.zone() == null ? DateTimeText.IsoForm.LOCAL : DateTimeText.IsoForm.ZONED);
    hasNanoseconds |=
        value.time() != null && !value.time().truncatedTo(ChronoUnit.MICROS).equals(value.time());
    if (value.dayFirst() == null || value.monthFirst() == null) {
      provenOrders.add(
          value.dayFirst() == null ? ReadOptions.DateOrder.MDY : ReadOptions.DateOrder.DMY);
    } else if (ambiguousDate == null && value.getDate(null) == null) {
      ambiguousDate = new Example(row.formatLocation(), text);
    }
    return true;
  }

  /** JSON has its own types, so a string is never a number or a boolean. */
  void addJson(RowReader row, JsonNode value) {
    if (value.isObject()) {
      kinds.add(Kind.STRUCT);
      addMembers(row, value);
    } else if (value.isArray()) {
      kinds.add(Kind.LIST);
      ValueProfile items = element != null ? element : new ValueProfile();
      element = items;
      value.forEach(item -> items.addJson(row, item));
    } else if (!value.isNull()) {
      String text = JsonReader.formatValue(value);
      hasJsonNumber |= value.isPojo();
      isBoolean &= value.isBoolean();
      pointNumbers.isValid &= value.isPojo();
      commaNumbers.isValid = false;
      isTemporal &= value.isTextual();
      if (value.isPojo() && pointNumbers.isValid && countedValues > 0) {
        addJsonNumber(text);
      } else {
        addScalar(row, text);
        hasIdentifier = false;
      }
      checkTypeRemains(row, text);
    }
  }

  private void addJsonNumber(String text) {
    byte[] bytes = text.getBytes(UTF_8);
    if (!pointNumbers.tryAddSimple(bytes, 0, bytes.length)) {
      pointNumbers.addNumber(text, NumberNotation.PLAIN.parseNumber(text));
    }
  }

  /**
   * An object whose keys cannot be a struct's field names counts as a scalar too, and so becomes
   * text.
   */
  private void addMembers(RowReader row, JsonNode object) {
    Set<String> seen = new HashSet<>();
    for (Map.Entry<String, JsonNode> member : object.properties()) {
      String key = QualifiedName.foldCase(member.getKey());
      if (key.isBlank() || !seen.add(key) || fields.size() > MAX_STRUCT_FIELDS) {
        kinds.add(Kind.SCALAR);
        return;
      }
      fields
          .computeIfAbsent(key, _ -> Map.entry(member.getKey(), new ValueProfile()))
          .getValue()
          .addJson(row, member.getValue());
    }
  }
}
