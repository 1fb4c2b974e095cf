package dev.tarn.sql.googlesql.function;

import dev.tarn.sql.googlesql.type.AnalysisException;
import dev.tarn.sql.googlesql.type.DataType;
import dev.tarn.sql.googlesql.type.Fragment;
import dev.tarn.sql.googlesql.type.Value;
import java.util.List;
import java.util.Set;

/** The arguments that name a part of a date or a time, or the unit of an INTERVAL. */
public final class DatePart {
  private static final DataType PART = new DataType.Opaque("date part");
  private static final DataType UNIT = new DataType.Opaque("INTERVAL");
  private static final List<String> WEEKDAYS =
      List.of("SUNDAY", "MONDAY", "TUESDAY", "WEDNESDAY", "THURSDAY", "FRIDAY", "SATURDAY");
  private static final Set<String> TIME_PARTS =
      Set.of("MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR");
  private static final Set<String> DATE_PARTS =
      Set.of(
          "DAY",
          "DAYOFWEEK",
          "DAYOFYEAR",
          "WEEK",
          "ISOWEEK",
          "MONTH",
          "QUARTER",
          "YEAR",
          "ISOYEAR");

  private DatePart() {}

  /**
   * Its constant is {@code name}, and its SQL the number of the week's first day, from 0 for
   * Sunday.
   */
  public static Value createPart(String name, String firstWeekday) {
    if (!WEEKDAYS.contains(firstWeekday)) {
      throw AnalysisException.createInvalid("WEEK expects a weekday but got %s", firstWeekday);
    }
    if (!TIME_PARTS.contains(name) && !DATE_PARTS.contains(name)) {
      throw AnalysisException.createUnsupported("The date part %s", name);
    }
    return new Value(
        Fragment.createConstant(Integer.toString(WEEKDAYS.indexOf(firstWeekday)), name), PART);
  }

  public static Value createUnit(String name) {
    return new Value(createPart(name, "SUNDAY").sql(), UNIT);
  }

  static boolean isPart(Value value) {
    return value.type().equals(PART) || value.type().equals(UNIT);
  }

  static boolean matchesParameter(Value value, String typeName) {
    String name = String.valueOf(value.getConstant());
    return value.type().equals(typeName.endsWith("_UNIT") ? UNIT : PART)
        && switch (typeName) {
          case "DATE_PART", "DATE_UNIT" -> DATE_PARTS.contains(name);
          case "TIME_PART", "TIME_UNIT" -> TIME_PARTS.contains(name);
          case "FIXED_PART", "FIXED_UNIT" -> TIME_PARTS.contains(name) || name.equals("DAY");
          default -> typeName.equals("ANY_PART") || typeName.equals("ANY_UNIT");
        };
  }
}
