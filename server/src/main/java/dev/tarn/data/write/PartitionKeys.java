package dev.tarn.data.write;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.tarn.error.TarnException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * The columns by which DuckDB splits rows into directories, and the way back from a directory's
 * name to a partition. A text is in hexadecimal, as the file system may ignore letter case.
 */
final class PartitionKeys {
  private static final String NULL_DIRECTORY = "__HIVE_DEFAULT_PARTITION__";

  /** A longer text would not fit a directory's name, so its hash stands for it. */
  private static final int MAX_TEXT_BYTES = 100;

  private static final String HASH_PREFIX = "x";

  /**
   * {@code index} is that of the field in the spec, and {@code valueSql} gives its internal value.
   */
  private record Key(int index, Type type, String valueSql) {
    String getName() {
      return "_tarn_key" + index;
    }
  }

  private final Types.StructType partitionType;
  private final List<Key> keys = new ArrayList<>();

  PartitionKeys(PartitionSpec spec, Schema columns) {
    this.partitionType = spec.partitionType();
    for (int index = 0; index < spec.fields().size(); index++) {
      PartitionField field = spec.fields().get(index);
      if (field.transform().isVoid()) {
        continue;
      }
      Type source = columns.findType(field.sourceId());
      String value =
          Optional.ofNullable(source)
              .flatMap(type ->
                  TransformSql.formatTransform(
                      field.transform(), type, CopySql.formatFieldPath(columns, field.sourceId())))
              .orElseThrow(() ->
                  CopySql.createUnsupportedError(
                      "partition by " + field.transform() + " for the field " + field.name()));
      Type type =
          TransformSql.keepsType(field.transform())
              ? requireNonNull(source)
              : Types.IntegerType.get();
      keys.add(new Key(index, type, InternalValues.formatSql(type, value)));
    }
  }

  List<String> listNames() {
    return keys.stream().map(Key::getName).toList();
  }

  /** The items of a select list, each after a comma. */
  String formatColumns() {
    return keys.stream()
        .map(key -> ", " + formatKey(key) + " AS " + key.getName())
        .collect(joining());
  }

  private static String formatKey(Key key) {
    return InternalValues.isInteger(key.type())
        ? key.valueSql()
        : "CASE WHEN strlen(%1$s) > %2$d THEN '%3$s' || sha256(%1$s) ELSE hex(%1$s) END"
            .formatted(key.valueSql(), MAX_TEXT_BYTES, HASH_PREFIX);
  }

  /**
   * @param relativePath of a file, with one directory for each key
   * @param readFirstValue evaluates an expression on the file's first row
   */
  StructLike parsePartition(Path relativePath, UnaryOperator<String> readFirstValue) {
    StructLike partition = GenericRecord.create(partitionType);
    for (int depth = 0; depth < keys.size(); depth++) {
      Key key = keys.get(depth);
      String name = relativePath.getName(depth).toString().substring(key.getName().length() + 1);
      if (!name.equals(NULL_DIRECTORY)) {
        String text =
            InternalValues.isInteger(key.type())
                ? name
                : name.startsWith(HASH_PREFIX)
                    ? readFirstValue.apply(key.valueSql())
                    : new String(HexFormat.of().parseHex(name), UTF_8);
        partition.set(key.index(), parseValue(key, text));
      }
    }
    return partition;
  }

  /** A transform can take a value near the end of its type's range out of the result's range. */
  private Object parseValue(Key key, String text) {
    try {
      Object value = InternalValues.parseValue(key.type(), text);
      if (value instanceof BigDecimal number
          && number.precision() > ((Types.DecimalType) key.type()).precision()) {
        throw createRangeError(key);
      }
      return value;
    } catch (NumberFormatException _) {
      throw createRangeError(key);
    }
  }

  private TarnException createRangeError(Key key) {
    return new TarnException(
        INVALID_INPUT,
        "Cannot store a row: its value for the partition field %s does not fit the type %s.",
        partitionType.fields().get(key.index()).name(),
        key.type());
  }
}
