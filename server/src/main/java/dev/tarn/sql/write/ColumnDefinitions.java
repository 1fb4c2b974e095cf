package dev.tarn.sql.write;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static dev.tarn.error.ErrorCode.UNSUPPORTED;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tarn.catalog.metadata.TableFormat;
import dev.tarn.data.write.InternalValues;
import dev.tarn.error.TarnException;
import dev.tarn.sql.result.ResultColumn;
import dev.tarn.sql.write.StatementTokens.Span;
import dev.tarn.sql.write.WriteStatement.Column;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Turns the column definitions of one statement into Iceberg's fields. */
final class ColumnDefinitions {
  private final StatementTokens tokens;
  private final StatementContext context;
  private final ColumnTypes types;

  ColumnDefinitions(StatementTokens tokens, StatementContext context) {
    this.tokens = tokens;
    this.context = context;
    this.types = ColumnTypes.forDefinitions(tokens.getDialect());
  }

  Type convertType(String column, TypeSyntax type) {
    return types.createField(column, type).type();
  }

  NestedField createField(Column column) {
    TypeSyntax type = column.type();
    if (type == null) {
      throw new TarnException(INVALID_INPUT, "Column %s needs a type.", column.path().getLast());
    }
    NestedField field =
        NestedField.from(types.createField(column.path().getLast(), type))
            .isOptional(!column.isRequired())
            .withDoc(column.comment())
            .build();
    return NestedField.from(field)
        .withWriteDefault(evaluateDefault(field, column.defaultValue()))
        .build();
  }

  /** The columns of a new table or view. {@code result} is null if it has no query. */
  Schema createSchema(List<Column> columns, @Nullable List<ResultColumn> result) {
    if (result != null && !columns.isEmpty() && columns.size() != result.size()) {
      throw new TarnException(
          INVALID_INPUT, "The query has %d values for %d columns.", result.size(), columns.size());
    }
    if (columns.stream().anyMatch(column -> column.path().size() > 1)) {
      throw new TarnException(INVALID_INPUT, "A column's name needs quotes if it has a dot.");
    }
    List<NestedField> fields = new ArrayList<>();
    for (int index = 0; index < (result == null ? columns.size() : result.size()); index++) {
      Column column = columns.isEmpty() ? null : columns.get(index);
      if (column != null && (result == null || column.type() != null)) {
        fields.add(createField(column));
      } else {
        ResultColumn source = requireNonNull(result).get(index);
        NestedField field =
            ColumnTypes.forResults()
                .createField(
                    column == null ? source.name() : column.path().getFirst(),
                    TypeSyntax.parseEngineType(source.typeName()));
        fields.add(
            NestedField.from(field).withDoc(column == null ? null : column.comment()).build());
      }
    }
    ColumnTypes.checkNames(fields);
    AtomicInteger lastId = new AtomicInteger();
    return new Schema(
        TypeUtil.assignFreshIds(Types.StructType.of(fields), lastId::incrementAndGet)
            .asStructType()
            .fields());
  }

  /** Null for NULL, and if {@code value} is. */
  @Nullable Literal<?> evaluateDefault(NestedField field, @Nullable Span value) {
    if (value == null || (value.size() == 1 && tokens.matches(value.first(), "NULL"))) {
      return null;
    }
    Type type = field.type();
    if (!type.isPrimitiveType()) {
      throw tokens.createError(
          UNSUPPORTED,
          value.first(),
          "The default",
          "must be NULL, as Iceberg has no other for a nested or variant column.");
    }
    BoundQuery query =
        new ComposedQuery(tokens).append("SELECT ").appendValue(value, type).bind(context);
    String converted =
        new ValueConversion(new Schema(field), tokens.getDialect())
            .convertValue(
                field,
                TypeSyntax.parseEngineType(query.getEngineColumns().getFirst().typeName()),
                "c0");
    String select =
        "SELECT to_json(CAST(%s AS VARCHAR)) FROM (SELECT %s AS converted FROM (%s))"
            .formatted(
                InternalValues.formatSql(type, "converted"), converted, query.createSelectSql());
    JsonNode text = context.prepareSandbox().queryJson(select).getFirst();
    if (text.isNull()) {
      return null;
    }
    Object internal = InternalValues.parseValue(type, text.asText());
    return type.typeId() == Type.TypeID.TIMESTAMP_NANO
        ? Expressions.nanos((Long) internal)
        : TableFormat.translateValidationErrors(() -> Expressions.lit(internal).to(type));
  }

  /** The reason why {@code schema} needs format 3, if it does. */
  static Optional<String> findV3Feature(Schema schema) {
    return TypeUtil.indexById(schema.asStruct()).values().stream()
        .filter(field ->
            field.writeDefault() != null
                || field.type().isVariantType()
                || field.type().typeId() == Type.TypeID.TIMESTAMP_NANO)
        .map(field ->
            "column %s has %s"
                .formatted(
                    schema.findColumnName(field.fieldId()),
                    field.writeDefault() != null ? "a default" : "the type " + field.type()))
        .findFirst();
  }
}
