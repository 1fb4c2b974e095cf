package dev.tarn.bigquery;

import dev.tarn.http.Json;
import dev.tarn.http.Request;
import java.math.BigDecimal;

/** How a client asks for {@code TIMESTAMP} values. */
enum TimestampFormat {
  FLOAT64,
  INT64,
  ISO8601_STRING;

  static TimestampFormat parseOptions(JsonFields options) {
    return options
        .findText("timestampOutputFormat")
        .filter(name -> !name.endsWith("UNSPECIFIED"))
        .map(name -> Json.parseEnum(TimestampFormat.class, name, "timestampOutputFormat"))
        .orElse(options.isTrue("useInt64Timestamp") ? INT64 : FLOAT64);
  }

  static TimestampFormat parseQuery(Request request) {
    return parseOptions(
        new JsonFields(
            JsonFields.createObject()
                .put(
                    "timestampOutputFormat",
                    request.getQueryParameter("formatOptions.timestampOutputFormat"))
                .put(
                    "useInt64Timestamp",
                    request.getQueryParameter("formatOptions.useInt64Timestamp"))));
  }

  String formatMicros(long micros) {
    return switch (this) {
      case FLOAT64 -> BigDecimal.valueOf(micros, 6).toPlainString();
      case INT64 -> Long.toString(micros);
      case ISO8601_STRING -> RowPage.formatDateTime(micros) + "Z";
    };
  }
}
