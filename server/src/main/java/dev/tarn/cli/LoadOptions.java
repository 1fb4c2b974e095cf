package dev.tarn.cli;

import dev.tarn.cli.client.HttpTransport;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of tarn load that the server interprets. */
final class LoadOptions {
  @Option(names = "--replace", description = "Replace the table's rows instead of appending.")
  boolean replace;

  @Option(
      names = "--property",
      paramLabel = "KEY=VALUE",
      description = "A property of a new table, such as format-version=3.")
  Map<String, String> properties = new LinkedHashMap<>();

  @Option(
      names = "--type",
      paramLabel = "COLUMN=TYPE",
      description = "A column's type instead of the inferred one, such as zip=string.")
  Map<String, String> types = new LinkedHashMap<>();

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      description = "csv, json or parquet. Default: detected")
  @Nullable String format;

  @Option(
      names = "--encoding",
      paramLabel = "NAME",
      description = "Such as windows-1252. Default: UTF-8, or what a byte-order mark says")
  @Nullable String encoding;

  @Option(
      names = "--delimiter",
      paramLabel = "TEXT",
      description = "Between CSV fields; tab for a tab. Default: detected")
  @Nullable String delimiter;

  @Option(
      names = "--quote",
      paramLabel = "CHAR",
      description = "Around CSV fields; '' for none. Default: \"")
  @Nullable String quote;

  @Option(
      names = "--escape",
      paramLabel = "CHAR",
      description = "Before a quote inside quotes. Default: the quote")
  @Nullable String escape;

  @Option(
      names = "--header",
      negatable = true,
      description =
          "Whether the first row names the columns. Default: yes, unless it looks like data")
  @Nullable Boolean header;

  @Option(
      names = "--skip-rows",
      paramLabel = "N",
      description = "Rows above the header, empty ones included. Default: detected")
  @Nullable Integer skipRows;

  @Option(
      names = "--footer-rows",
      paramLabel = "N",
      description = "Non-empty rows to skip at the end, such as a total.")
  @Nullable Integer footerRows;

  @Option(
      names = "--null",
      paramLabel = "TEXT",
      description = "The unquoted CSV field that means null. Default: the empty one")
  @Nullable String nullMarker;

  @Option(
      names = "--date-order",
      paramLabel = "ORDER",
      description = "dmy or mdy, for dates such as 01/02/2024.")
  @Nullable String dateOrder;

  @Option(
      names = "--decimal-separator",
      paramLabel = "CHAR",
      description = "A point or a comma, for numbers such as 1,234.")
  @Nullable String decimalSeparator;

  @Option(
      names = "--time-zone",
      paramLabel = "ZONE",
      description = "The zone of times that have none, such as Europe/Berlin.")
  @Nullable String timeZone;

  @Option(names = "--allow-missing-fields", description = "Fill short CSV rows with nulls.")
  boolean allowMissingFields;

  @Option(
      names = "--ignore-unknown-columns",
      description = "Leave out the columns that the table lacks.")
  boolean ignoreUnknownColumns;

  @Option(
      names = "--round",
      description = "Round the numbers and times that have more digits than their column.")
  boolean round;

  String encodeQuery(String fileName, long byteCount) {
    StringJoiner query =
        new StringJoiner("&")
            .add(
                HttpTransport.encodeForm(
                    "name",
                    fileName,
                    "size",
                    byteCount,
                    "replace",
                    replace,
                    "format",
                    format,
                    "encoding",
                    encoding,
                    "delimiter",
                    delimiter,
                    "quote",
                    quote,
                    "escape",
                    escape,
                    "header",
                    header,
                    "skip-rows",
                    skipRows,
                    "footer-rows",
                    footerRows,
                    "null",
                    nullMarker,
                    "date-order",
                    dateOrder,
                    "decimal-separator",
                    decimalSeparator,
                    "time-zone",
                    timeZone,
                    "allow-missing-fields",
                    allowMissingFields,
                    "ignore-unknown-columns",
                    ignoreUnknownColumns,
                    "round",
                    round));
    types.forEach((column, type) -> query.add(HttpTransport.encodeForm("type." + column, type)));
    properties.forEach(
        (key, value) -> query.add(HttpTransport.encodeForm("property." + key, value)));
    return query.toString();
  }
}
