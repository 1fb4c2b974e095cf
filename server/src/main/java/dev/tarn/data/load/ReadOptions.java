package dev.tarn.data.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.charset.Charset;
import java.time.ZoneId;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** How to read the files of one load. Each {@code with} method changes and returns this object. */
public final class ReadOptions {
  /**
   * A column of the files.
   *
   * @param type the engine's type for a table that the load creates, or null to infer it
   */
  public record Column(String name, @Nullable String type, boolean isRequired) {
    public Column(String name) {
      this(name, null, false);
    }
  }

  /** What the first row of a CSV file is, after the skipped rows. */
  public enum Header {
    PRESENT,
    ABSENT
  }

  /** The order of day and month in a date such as 01/02/2024. */
  public enum DateOrder {
    DMY,
    MDY
  }

  /** Irregular rows that are loaded instead of refused. */
  public enum Tolerance {
    /** Missing trailing CSV fields are null. */
    MISSING_FIELDS,
    /** Surplus trailing CSV fields, and JSON keys without a column, are dropped. */
    UNKNOWN_FIELDS,
    /** Surplus digits of a decimal or a time are rounded, as PostgreSQL and BigQuery do. */
    ROUNDING
  }

  /** PostgreSQL's COPY has its own quoting, end marker, and spelling of bytes and arrays. */
  public enum Origin {
    FILE,
    POSTGRES_COPY
  }

  final boolean isSniffing;
  @Nullable LoadFormat format;
  Charset encoding = UTF_8;
  @Nullable String delimiter;
  @Nullable String quote;
  @Nullable String escape;
  @Nullable String nullMarker;
  @Nullable Integer skippedRowCount;
  @Nullable Header header;
  @Nullable DateOrder dateOrder;
  @Nullable Character decimalSeparator;
  @Nullable ZoneId timeZone;
  @Nullable Integer footerRowCount;
  Origin origin = Origin.FILE;
  List<Column> columns = List.of();
  final Map<String, String> types = new LinkedHashMap<>();
  final Set<Tolerance> tolerances = EnumSet.noneOf(Tolerance.class);

  private ReadOptions(@Nullable LoadFormat format) {
    this.isSniffing = format == null;
    this.format = format;
  }

  /**
   * Detects whatever is not set: the format, the CSV dialect, the header and the notation of
   * values.
   */
  public static ReadOptions createSniffing() {
    return new ReadOptions(null);
  }

  /**
   * Detects nothing. CSV defaults to commas, double quotes, no header, and an unquoted empty field
   * for null; PostgreSQL's text format to tabs and {@code \\N}. Dates are ISO 8601, and times
   * without an offset are in UTC.
   */
  public static ReadOptions createExplicit(LoadFormat format) {
    return new ReadOptions(format);
  }

  public ReadOptions withFormat(LoadFormat value) {
    format = value;
    return this;
  }

  public ReadOptions withEncoding(Charset value) {
    encoding = value;
    return this;
  }

  public ReadOptions withDelimiter(String value) {
    delimiter = value;
    return this;
  }

  /** An empty {@code value} means that no field is quoted. */
  public ReadOptions withQuote(String value) {
    quote = value;
    return this;
  }

  /** The character before a quote inside quotes. By default it is the quote. */
  public ReadOptions withEscape(String value) {
    escape = value;
    return this;
  }

  /** The unquoted CSV field that means null. */
  public ReadOptions withNullMarker(String value) {
    nullMarker = value;
    return this;
  }

  /** The rows at the start of each CSV file that precede the header or the data. */
  public ReadOptions withSkippedRows(int count) {
    skippedRowCount = count;
    return this;
  }

  public ReadOptions withHeader(Header value) {
    header = value;
    return this;
  }

  public ReadOptions withDateOrder(DateOrder value) {
    dateOrder = value;
    return this;
  }

  public ReadOptions withDecimalSeparator(char value) {
    decimalSeparator = value;
    return this;
  }

  /** The zone of times without an offset, for a column with a time zone. */
  public ReadOptions withTimeZone(ZoneId value) {
    timeZone = value;
    return this;
  }

  /** The non-empty rows at the end of each CSV file that are not data. */
  public ReadOptions withFooterRows(int count) {
    footerRowCount = count;
    return this;
  }

  /** Applies a session's conventions. Its zone is a default only where nothing is detected. */
  public ReadOptions withSession(Origin sessionOrigin, ZoneId sessionZone) {
    origin = sessionOrigin;
    timeZone = timeZone != null || isSniffing ? timeZone : sessionZone;
    return this;
  }

  boolean isPostgres() {
    return origin == Origin.POSTGRES_COPY || format == LoadFormat.POSTGRES_TEXT;
  }

  boolean tolerates(Tolerance tolerance) {
    return tolerances.contains(tolerance);
  }

  /** The remedy to append to an error, unless it names options that the caller's protocol lacks. */
  String formatRemedy(String remedy) {
    return isSniffing ? " " + remedy : "";
  }

  /**
   * CSV fields are these columns by position, whatever a header says. JSON and Parquet fields match
   * them by name. Without them and without a header, CSV fields are the table's columns in order.
   */
  public ReadOptions withColumns(List<Column> value) {
    columns = List.copyOf(value);
    return this;
  }

  /**
   * Replaces the inferred type of {@code column} with an Iceberg type such as {@code decimal(9,2)}.
   */
  public ReadOptions withType(String column, String type) {
    types.put(column, type);
    return this;
  }

  public ReadOptions withTolerance(Tolerance tolerance) {
    tolerances.add(tolerance);
    return this;
  }
}
