package dev.tarn.bigquery;

import static dev.tarn.error.ErrorCode.UNSUPPORTED;
import static java.util.stream.Collectors.joining;

import com.google.common.primitives.Ints;
import dev.tarn.data.load.LoadFormat;
import dev.tarn.data.load.ReadOptions;
import dev.tarn.engine.DuckSql;
import dev.tarn.error.TarnException;
import dev.tarn.identity.Caller;
import dev.tarn.model.QualifiedName;
import dev.tarn.sql.Session;
import dev.tarn.sql.dialect.Dialect;
import dev.tarn.sql.load.LoadRequest;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Converts the configuration of a load job. */
final class LoadDefinition {
  private static final Set<String> OPTIONS =
      Set.of(
          "destinationTable",
          "createDisposition",
          "writeDisposition",
          "sourceFormat",
          "schema",
          "autodetect",
          "encoding",
          "fieldDelimiter",
          "quote",
          "nullMarker",
          "skipLeadingRows",
          "allowJaggedRows",
          "ignoreUnknownValues",
          "maxBadRecords",
          "timeZone",
          "parquetOptions",
          // Tarn's reader takes line ends in quotes and control characters either way.
          "allowQuotedNewlines",
          "preserveAsciiControlCharacters");

  private LoadDefinition() {}

  static QualifiedName resolveTable(Caller caller, JsonFields configuration, DatasetNames names) {
    JsonFields table = configuration.getObject("load").getObject("destinationTable");
    String name = table.requireText("tableId");
    if (name.contains("$")) {
      throw new TarnException(
          UNSUPPORTED,
          "Tarn does not support the partition decorator in %s. Load into the table itself.",
          name);
    }
    return names
        .resolveDataset(caller, table.requireText("projectId"), table.requireText("datasetId"))
        .resolveChild(name);
  }

  static LoadRequest parseConfiguration(
      Caller caller, JsonFields configuration, DatasetNames names) {
    configuration.refuseOthers(
        Set.of("load", "jobType", "jobTimeoutMs", "labels", "maxSlots", "reservation"));
    JsonFields load = configuration.getObject("load");
    load.refuseOthers(OPTIONS);
    load.getObject("parquetOptions").refuseOthers(Set.of("enableListInference", "enumAsString"));
    if (load.findCount("maxBadRecords").orElse(0L) > 0) {
      throw new TarnException(
          UNSUPPORTED,
          "Tarn does not support the option maxBadRecords: a load commits all rows or none. Remove it.");
    }
    LoadRequest.IfMissing ifMissing =
        switch (load.findText("createDisposition").orElse("CREATE_IF_NEEDED")) {
          case "CREATE_IF_NEEDED" -> LoadRequest.IfMissing.CREATE;
          case "CREATE_NEVER" -> LoadRequest.IfMissing.FAIL;
          case String other -> throw createValueError("createDisposition", other);
        };
    LoadRequest.IfExists ifExists =
        switch (load.findText("writeDisposition").orElse("WRITE_APPEND")) {
          case "WRITE_APPEND" -> LoadRequest.IfExists.APPEND;
          case "WRITE_TRUNCATE", "WRITE_TRUNCATE_DATA" -> LoadRequest.IfExists.REPLACE_ROWS;
          case "WRITE_EMPTY" -> LoadRequest.IfExists.REQUIRE_EMPTY;
          case String other -> throw createValueError("writeDisposition", other);
        };
    Session session =
        Session.create(caller, Dialect.GOOGLESQL, null, Map.of())
            .withTimeZone(load.findText("timeZone").orElse("UTC"));
    return new LoadRequest(
            session, resolveTable(caller, configuration, names), parseReadOptions(load))
        .withDispositions(ifMissing, ifExists);
  }

  private static ReadOptions parseReadOptions(JsonFields load) {
    LoadFormat format =
        switch (load.findText("sourceFormat").orElse("CSV")) {
          case "CSV" -> LoadFormat.CSV;
          case "NEWLINE_DELIMITED_JSON" -> LoadFormat.JSON_LINES;
          case "PARQUET" -> LoadFormat.PARQUET;
          case String other -> throw createValueError("sourceFormat", other);
        };
    List<ReadOptions.Column> columns =
        load.getObject("schema").listObjects("fields").stream()
            .map(field ->
                new ReadOptions.Column(
                    field.requireText("name"),
                    formatEngineType(field),
                    field.findText("mode").filter("REQUIRED"::equalsIgnoreCase).isPresent()))
            .toList();
    boolean isDetecting = load.isTrue("autodetect") && columns.isEmpty();
    ReadOptions options =
        (isDetecting
                ? ReadOptions.createSniffing().withFormat(format)
                : ReadOptions.createExplicit(format))
            .withColumns(columns)
            .withTolerance(ReadOptions.Tolerance.ROUNDING);
    if (load.isTrue("allowJaggedRows")) {
      options.withTolerance(ReadOptions.Tolerance.MISSING_FIELDS);
    }
    if (load.isTrue("ignoreUnknownValues")) {
      options.withTolerance(ReadOptions.Tolerance.UNKNOWN_FIELDS);
    }
    load.findText("encoding")
        .ifPresent(name -> {
          if (!name.matches("(?i)UTF-8|ISO-8859-1|UTF-(16|32)[BL]E")) {
            throw createValueError("encoding", name);
          }
          options.withEncoding(Charset.forName(name));
        });
    if (format == LoadFormat.CSV) {
      load.findText("fieldDelimiter")
          .map(text -> text.matches("\\\\t|tab") ? "\t" : text)
          .ifPresent(options::withDelimiter);
      load.findText("quote").ifPresent(options::withQuote);
      load.findText("nullMarker").ifPresent(options::withNullMarker);
      load.findCount("skipLeadingRows")
          .map(Ints::saturatedCast)
          .ifPresent(count -> {
            // When BigQuery detects the schema, the last of these rows is the header.
            boolean hasHeader = isDetecting && count > 0;
            options
                .withSkippedRows(hasHeader ? count - 1 : count)
                .withHeader(hasHeader ? ReadOptions.Header.PRESENT : ReadOptions.Header.ABSENT);
          });
    }
    return options;
  }

  private static String formatEngineType(JsonFields field) {
    field.refuseOthers(
        Set.of("name", "type", "mode", "fields", "description", "precision", "scale"));
    String typeName = QueryParameters.normalizeTypeName(field.findText("type").orElse("STRING"));
    String type;
    if (typeName.equals("STRUCT")) {
      type =
          field.listObjects("fields").stream()
              .map(child ->
                  DuckSql.quoteIdentifier(child.requireText("name"))
                      + " "
                      + formatEngineType(child))
              .collect(joining(", ", "STRUCT(", ")"));
    } else if (typeName.endsWith("NUMERIC") && field.has("precision")) {
      type =
          "DECIMAL("
              + field.findCount("precision").orElseThrow()
              + ","
              + field.findCount("scale").orElse(0L)
              + ")";
    } else {
      type =
          QueryParameters.findEngineType(typeName)
              .orElseThrow(() ->
                  new TarnException(
                      UNSUPPORTED,
                      "Tarn cannot load the column %s as %s.%s",
                      field.requireText("name"),
                      typeName,
                      typeName.equals("BIGNUMERIC") ? " Give it a precision of at most 38." : ""));
    }
    return field.findText("mode").filter("REPEATED"::equalsIgnoreCase).isPresent()
        ? type + "[]"
        : type;
  }

  private static TarnException createValueError(String option, String value) {
    return new TarnException(
        UNSUPPORTED, "Tarn does not support the value %s of the option %s.", value, option);
  }
}
