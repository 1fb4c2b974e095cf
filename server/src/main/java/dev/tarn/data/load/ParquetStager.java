package dev.tarn.data.load;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tarn.engine.DuckSql;
import dev.tarn.engine.EngineException;
import dev.tarn.engine.Sandbox;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * Stages Parquet files, which the engine reads as they are. A value must survive the cast to its
 * column's type and back.
 */
final class ParquetStager {
  private static final int MAX_DECIMAL_PRECISION = 38;

  private record Source(UploadedFile file, String link, long rowCount) {}

  /** A column of a file, with the engine's name of its type. */
  private record FileColumn(String name, String engineType) {}

  private final Sandbox sandbox;
  private final ReadOptions options;
  private final LoadTarget target;
  private final ColumnIndex columns;
  private final Map<List<FileColumn>, List<Source>> sourcesByColumns = new LinkedHashMap<>();

  ParquetStager(Sandbox sandbox, ReadOptions options, LoadTarget target) {
    this.sandbox = sandbox;
    this.options = options;
    this.target = target;
    this.columns = new ColumnIndex(target.listNames());
  }

  /** {@code link} is the sandbox's name for the file's uncompressed content. */
  void addFile(UploadedFile file, String link) {
    String literal = DuckSql.quoteLiteral(link);
    try {
      // The engine would read these as doubles.
      for (JsonNode name :
          sandbox.queryJson(
              "SELECT to_json(name) FROM parquet_schema(%s) WHERE precision > %s"
                  .formatted(literal, MAX_DECIMAL_PRECISION))) {
        throw new LoadException(
            file.name() + ", column " + name.asText(),
            "its decimals are past the limit of %d digits.".formatted(MAX_DECIMAL_PRECISION));
      }
      long rowCount =
          sandbox
              .queryJson("SELECT count(*) FROM read_parquet(%s)".formatted(literal))
              .getFirst()
              .asLong();
      Source source = new Source(file, link, rowCount);
      List<FileColumn> fileColumns = describeColumns(formatScan(List.of(source)));
      columns.resolveColumns(
          fileColumns.stream().map(FileColumn::name).toList(), options, file.name());
      sourcesByColumns.computeIfAbsent(fileColumns, _ -> new ArrayList<>()).add(source);
    } catch (EngineException e) {
      throw new LoadException(file.name(), "it is not a readable Parquet file. " + e.getMessage());
    }
  }

  private static String formatScan(List<Source> sources) {
    return "read_parquet(%s, hive_partitioning = false)"
        .formatted(
            DuckSql.formatList(
                sources.stream().map(source -> DuckSql.quoteLiteral(source.link())).toList()));
  }

  private List<FileColumn> describeColumns(String relation) {
    return sandbox
        .queryJson(
            "SELECT to_json([column_name, column_type]) FROM (DESCRIBE FROM " + relation + ")")
        .stream()
        .map(row -> new FileColumn(row.get(0).asText(), row.get(1).asText()))
        .toList();
  }

  private Optional<FileColumn> findSourceColumn(List<FileColumn> fileColumns, int index) {
    return fileColumns.stream()
        .filter(column -> columns.findColumn(column.name()).equals(OptionalInt.of(index)))
        .findFirst();
  }

  StagedRows stageRows() {
    Map<Integer, Type> overrides = LoadTypes.resolveOverrides(options, columns);
    List<String> names = columns.getNames();
    Schema schema =
        target.createSchema(
            IntStream.range(0, names.size())
                .mapToObj(index ->
                    target
                        .findField(index, names.get(index), overrides.get(index))
                        .orElseGet(
                            () -> target.createField(index, names.get(index), inferType(index))))
                .toList());
    StringJoiner select = new StringJoiner(" UNION ALL ");
    sourcesByColumns.forEach((fileColumns, sources) -> {
      StringJoiner values = new StringJoiner(", ");
      for (int index = 0; index < names.size(); index++) {
        Types.NestedField field = schema.columns().get(index);
        String value =
            findSourceColumn(fileColumns, index)
                .map(column -> convertColumn(sources, column, field))
                .orElseGet(() -> formatDefault(sources.getFirst(), field));
        values.add(
            "("
                + value
                + ")::"
                + DuckSql.formatType(field.type())
                + " AS "
                + DuckSql.quoteIdentifier(field.name()));
      }
      select.add("SELECT " + values + " FROM " + formatScan(sources));
    });
    long rowCount =
        sourcesByColumns.values().stream().flatMap(List::stream).mapToLong(Source::rowCount).sum();
    return new StagedRows(select.toString(), schema, rowCount, List.of());
  }

  /**
   * The common type of the column in all files. Nanoseconds, which pandas writes by default and
   * Spark cannot read, stay only if they are used.
   */
  private Type inferType(int index) {
    StringJoiner union =
        new StringJoiner(" UNION ALL ", "(", ")").setEmptyValue("(SELECT NULL::VARCHAR AS v)");
    sourcesByColumns.forEach((fileColumns, sources) ->
        findSourceColumn(fileColumns, index)
            .ifPresent(column ->
                union.add(
                    "SELECT "
                        + DuckSql.quoteIdentifier(column.name())
                        + " AS v FROM "
                        + formatScan(sources))));
    Type type =
        target.typeParser().apply(describeColumns(union.toString()).getFirst().engineType());
    if (type instanceof Types.TimestampNanoType nano
        && sandbox
            .queryJson("SELECT 1 FROM " + union + " WHERE epoch_ns(v) % 1000 <> 0 LIMIT 1")
            .isEmpty()) {
      return nano.shouldAdjustToUTC()
          ? Types.TimestampType.withZone()
          : Types.TimestampType.withoutZone();
    }
    return type;
  }

  private static String formatDefault(Source source, Types.NestedField field) {
    if (field.isRequired() && field.writeDefault() == null) {
      throw new LoadException(
          source.file().name(), "it lacks the required column " + field.name() + ".");
    }
    return DuckSql.formatValue(field.type(), field.writeDefault());
  }

  /**
   * Checks the values of {@code column}, and returns the expression to cast to the type of {@code
   * field}.
   */
  private String convertColumn(List<Source> sources, FileColumn column, Types.NestedField field) {
    String value = DuckSql.quoteIdentifier(column.name());
    String location = sources.getFirst().file().name() + ", column " + column.name();
    if (field.isRequired()) {
      checkRows(sources, column, "v IS NULL", "is null, and the column is required.");
    }
    Type sourceType = target.typeParser().apply(column.engineType());
    String targetType = DuckSql.formatType(field.type());
    if (DuckSql.formatType(sourceType).equals(targetType)
        || sourceType.typeId() == Type.TypeID.UNKNOWN) {
      return value;
    }
    ZoneId zone = options.timeZone;
    if (zone != null
        && sourceType.typeId() != Type.TypeID.DATE
        && LoadTypes.isLocalTime(sourceType)
        && field.type().equals(Types.TimestampType.withZone())) {
      checkRoundTrip(sources, column, "TIMESTAMP", field);
      return "timezone(%s, %s::TIMESTAMP)"
          .formatted(
              DuckSql.quoteLiteral(
                  zone.getId().replaceFirst("^Z$", "UTC").replaceFirst("^(UTC?)?(?=[+-])", "GMT")),
              value);
    }
    if (LoadTypes.differInZone(sourceType, field.type())) {
      throw new LoadException(
          location,
          "its type is %s and the table's is %s, and only one has a time zone."
                  .formatted(sourceType, field.type())
              + options.formatRemedy("For times without one, give --time-zone."));
    }
    try {
      checkRoundTrip(sources, column, targetType, field);
    } catch (EngineException _) {
      throw new LoadException(
          location, "its type %s cannot be converted to %s.".formatted(sourceType, field.type()));
    }
    return value;
  }

  private void checkRoundTrip(
      List<Source> sources, FileColumn column, String targetType, Types.NestedField field) {
    boolean mayRound =
        options.tolerates(ReadOptions.Tolerance.ROUNDING)
            && column.engineType().matches("FLOAT|DOUBLE|DECIMAL\\([\\d, ]+\\)|TIMESTAMP.*")
            && targetType.matches("(?i)FLOAT|DOUBLE|DECIMAL.*|TIMESTAMP.*");
    String condition =
        mayRound
            ? "v IS NOT NULL AND try_cast(v AS %s) IS NULL".formatted(targetType)
            : "try_cast(try_cast(v AS %s) AS %s) IS DISTINCT FROM v"
                .formatted(targetType, column.engineType());
    checkRows(sources, column, condition, "does not fit type " + field.type() + " exactly.");
  }

  /** Throws for the first row whose value {@code v} meets {@code condition}. */
  private void checkRows(List<Source> sources, FileColumn column, String condition, String reason) {
    String name = DuckSql.quoteIdentifier(column.name());
    if (sandbox
        .queryJson(
            "SELECT 1 FROM (SELECT %s AS v FROM %s) WHERE %s LIMIT 1"
                .formatted(name, formatScan(sources), condition))
        .isEmpty()) {
      return;
    }
    for (Source source : sources) {
      for (JsonNode row :
          sandbox.queryJson(
              "SELECT to_json([n::VARCHAR, coalesce(left(v::VARCHAR, 100), 'NULL')]) FROM (SELECT row_number() OVER () AS n, %s AS v FROM %s) WHERE %s LIMIT 1"
                  .formatted(name, formatScan(List.of(source)), condition))) {
        throw new LoadException(
            "%s, row %s, column %s"
                .formatted(source.file().name(), row.get(0).asText(), column.name()),
            reason,
            row.get(1).asText());
      }
    }
  }
}
