package dev.tarn.sql.googlesql;

import static java.util.stream.Collectors.joining;

import dev.tarn.server.Http;
import java.util.Map;
import org.apache.iceberg.util.JsonUtil;

/** GoogleSQL queries through the API. */
record GoogleSql(Http http) {
  Http.Response sendQuery(String sql, Map<?, ?>... parameters) {
    return http.send(
        "POST",
        "/api/v1/query",
        JsonUtil.mapper()
            .valueToTree(Map.of("sql", sql, "dialect", "googlesql", "parameters", parameters))
            .toString());
  }

  /** The rows as JSON, with single quotes for double ones and a space between rows. */
  String fetchRows(String sql, Map<?, ?>... parameters) {
    return formatRows(sendQuery(sql, parameters).ok());
  }

  static String formatRows(Http.Response response) {
    return response
        .body()
        .lines()
        .filter(line -> line.startsWith("["))
        .map(line -> line.replaceFirst(",$", "").replace('"', '\''))
        .collect(joining(" "));
  }

  String fetchError(String sql) {
    return sendQuery(sql).refused(400, "").getText("error/message");
  }

  int countFilesRead(String sql, Map<?, ?>... parameters) {
    return Integer.parseInt(sendQuery(sql, parameters).ok().getText("summary/files"));
  }
}
