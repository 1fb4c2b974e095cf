package dev.tarn.sql.googlesql;

import dev.tarn.sql.googlesql.type.DataType;
import dev.tarn.sql.googlesql.type.Value;
import java.util.List;
import java.util.stream.IntStream;

/** A value with a name, which is empty if it is anonymous. */
record Column(String name, Value value) {
  boolean hasName(String other) {
    return name.equalsIgnoreCase(other);
  }

  static List<Value> listValues(List<Column> columns) {
    return columns.stream().map(Column::value).toList();
  }

  static Value createStruct(List<Column> columns) {
    return Value.createStruct(columns.stream().map(Column::name).toList(), listValues(columns));
  }

  static List<Column> listFields(Value struct) {
    List<DataType.StructField> fields = ((DataType.Struct) struct.type()).listFields();
    return IntStream.range(0, fields.size())
        .mapToObj(index -> new Column(fields.get(index).name(), struct.getField(index)))
        .toList();
  }
}
