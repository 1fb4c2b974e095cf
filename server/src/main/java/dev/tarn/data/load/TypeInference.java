package dev.tarn.data.load;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.tarn.model.QualifiedName;
import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Chooses each column's type and notation from the profiles of all columns. It never picks one of
 * two readings without evidence.
 */
final class TypeInference {
  private static final ValueProfile NO_VALUES = new ValueProfile();

  private final ReadOptions options;
  private final Set<String> delimiters;
  private final Consumer<String> notes;
  private final boolean provesPoint;
  private final boolean provesComma;
  private final Set<ReadOptions.DateOrder> provenOrders =
      EnumSet.noneOf(ReadOptions.DateOrder.class);
  private int lastFieldId = ColumnIndex.MAX_COLUMNS;

  /** {@code delimiters} are those of the CSV files. */
  TypeInference(
      ReadOptions options,
      Collection<ValueProfile> profiles,
      Set<String> delimiters,
      Consumer<String> notes) {
    this.options = options;
    this.delimiters = delimiters;
    this.notes = notes;
    this.provesPoint = profiles.stream().anyMatch(it -> it.pointNumbers.isValid && it.provesPoint);
    this.provesComma =
        !delimiters.contains(",")
            && profiles.stream().anyMatch(it -> it.commaNumbers.isValid && it.commaProof != null);
    profiles.stream()
        .filter(it -> it.isTemporal)
        .forEach(it -> provenOrders.addAll(it.provenOrders));
  }

  static InvalidValueException createDateOrderError(String text, ReadOptions options) {
    return new InvalidValueException(
        text,
        options.isSniffing
            ? "is an ambiguous date. Give --date-order dmy or --date-order mdy."
            : "is not a date in ISO 8601, such as 2024-01-31.");
  }

  /**
   * The narrowest type that holds every value exactly, which is {@code unknown} if there was none.
   */
  Type inferType(String name, ValueProfile profile) {
    if (profile.isEmpty()) {
      return Types.UnknownType.get();
    }
    if (profile.kinds.equals(Set.of(ValueProfile.Kind.LIST))) {
      return Types.ListType.ofOptional(
          ++lastFieldId, inferType(name + "[]", requireNonNull(profile.element)));
    }
    if (profile.kinds.equals(Set.of(ValueProfile.Kind.STRUCT)) && !profile.fields.isEmpty()) {
      return Types.StructType.of(
          profile.fields.values().stream()
              .map(field ->
                  Types.NestedField.optional(
                      ++lastFieldId,
                      field.getKey(),
                      inferType(name + "." + field.getKey(), field.getValue())))
              .toList());
    }
    if (!profile.kinds.equals(Set.of(ValueProfile.Kind.SCALAR))) {
      return Types.StringType.get();
    }
    if (profile.firstText != null) {
      return !profile.isMostlyTyped()
          ? Types.StringType.get()
          : chooseText(
              name,
              "%s has %s. If that means null, give it in --null."
                  .formatted(
                      profile.firstText.location(),
                      LoadException.quoteValue(profile.firstText.value())));
    }
    if (profile.isBoolean) {
      return Types.BooleanType.get();
    }
    if (profile.isTemporal) {
      return inferTemporalType(name, profile);
    }
    if (profile.hasIdentifier) {
      return Types.StringType.get();
    }
    NumberProfile numbers =
        chooseNotation(name, profile) == NumberNotation.COMMA
            ? profile.commaNumbers
            : profile.pointNumbers;
    return numbers
        .findType()
        .orElseGet(() -> chooseText(name, "no numeric type holds all its values exactly."));
  }

  private Type chooseText(String name, String reason) {
    notes.accept("Column %s is text, because %s".formatted(name, reason));
    return Types.StringType.get();
  }

  private Type inferTemporalType(String name, ValueProfile profile) {
    if (profile.provenOrders.size() > 1 && options.dateOrder == null) {
      return chooseText(name, "some of its dates start with the day and others with the month.");
    }
    boolean isZoned = profile.timeForms.contains(DateTimeText.IsoForm.ZONED);
    if (isZoned && profile.timeForms.size() > 1 && options.timeZone == null) {
      return chooseText(
          name, "only some of its times have a time zone. Give --time-zone for the others.");
    }
    if (profile.timeForms.equals(Set.of(DateTimeText.IsoForm.DATE))) {
      return Types.DateType.get();
    }
    isZoned |= options.isSniffing && options.timeZone != null;
    if (profile.hasNanoseconds) {
      return isZoned ? Types.TimestampNanoType.withZone() : Types.TimestampNanoType.withoutZone();
    }
    return isZoned ? Types.TimestampType.withZone() : Types.TimestampType.withoutZone();
  }

  FieldConverter createConverter(
      Types.NestedField field, ValueSyntax.TypeSource typeSource, ValueProfile profile) {
    NumberNotation notation =
        switch (field.type().typeId()) {
          case INTEGER, LONG, FLOAT, DOUBLE, DECIMAL -> chooseNotation(field.name(), profile);
          default -> NumberNotation.PLAIN;
        };
    ReadOptions.DateOrder order =
        switch (field.type().typeId()) {
          case DATE, TIMESTAMP, TIMESTAMP_NANO -> chooseDateOrder(field.name(), profile);
          default -> null;
        };
    List<FieldConverter> children =
        !field.type().isNestedType()
            ? List.of()
            : field.type().asNestedType().fields().stream()
                .map(child -> {
                  Map.Entry<String, ValueProfile> member =
                      profile.fields.get(QualifiedName.foldCase(child.name()));
                  return createConverter(
                      child,
                      typeSource,
                      field.type().isStructType() && member != null
                          ? member.getValue()
                          : requireNonNullElse(profile.element, NO_VALUES));
                })
                .toList();
    return new FieldConverter(
        field, new ValueSyntax(options, typeSource, notation, order), children);
  }

  private NumberNotation chooseNotation(String name, ValueProfile profile) {
    if (profile.hasJsonNumber || !options.isSniffing || delimiters.isEmpty()) {
      return NumberNotation.PLAIN;
    }
    if (options.decimalSeparator != null) {
      return options.decimalSeparator == ',' ? NumberNotation.COMMA : NumberNotation.POINT;
    }
    if (profile.provesPoint) {
      return NumberNotation.POINT;
    }
    // Between commas, "1,5" can be a list of two numbers.
    if (profile.commaProof != null ? !delimiters.contains(",") : provesComma && !provesPoint) {
      return NumberNotation.COMMA;
    }
    ValueProfile.Example doubt =
        profile.commaProof != null ? profile.commaProof : profile.ambiguousNumber;
    if (profile.commaProof == null && provesPoint && !provesComma) {
      return NumberNotation.POINT;
    }
    // Spreadsheets write semicolons where the decimal separator is a comma.
    boolean expectsComma = provesComma || delimiters.contains(";");
    if (doubt != null && (expectsComma || doubt.value().contains(","))) {
      throw new InvalidValueException(
              doubt.value(),
              "is an ambiguous number. Give --decimal-separator . or --decimal-separator , or make the column text with --type.")
          .atLocation(doubt.location() + ", column " + name);
    }
    return expectsComma ? NumberNotation.INTEGER : NumberNotation.PLAIN;
  }

  private ReadOptions.@Nullable DateOrder chooseDateOrder(String name, ValueProfile profile) {
    if (options.dateOrder != null || !options.isSniffing) {
      return options.dateOrder;
    }
    Set<ReadOptions.DateOrder> orders =
        profile.provenOrders.isEmpty() ? provenOrders : profile.provenOrders;
    if (orders.size() == 1) {
      ReadOptions.DateOrder order = orders.iterator().next();
      if (profile.ambiguousDate != null) {
        notes.accept(
            "Column %s has the %s first, as other dates show."
                .formatted(name, order == ReadOptions.DateOrder.DMY ? "day" : "month"));
      }
      return order;
    }
    if (profile.ambiguousDate != null) {
      throw createDateOrderError(profile.ambiguousDate.value(), options)
          .atLocation(profile.ambiguousDate.location() + ", column " + name);
    }
    return null;
  }
}
