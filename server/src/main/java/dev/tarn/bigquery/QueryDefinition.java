package dev.tarn.bigquery;

import static dev.tarn.error.ErrorCode.UNSUPPORTED;

import dev.tarn.error.TarnException;
import dev.tarn.identity.Caller;
import dev.tarn.model.QualifiedName;
import dev.tarn.sql.Parameter;
import dev.tarn.sql.QueryRequest;
import dev.tarn.sql.Session;
import dev.tarn.sql.SessionSettings;
import dev.tarn.sql.dialect.Dialect;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** What a request for a query means to the session layer. */
record QueryDefinition(Session session, String sql, List<Parameter> parameters) {
  /** The options of any job that are applied, or that cannot change its outcome. */
  static final Set<String> JOB_OPTIONS =
      Set.of(
          "query",
          "load",
          "dryRun",
          "jobType",
          "jobTimeoutMs",
          "labels",
          "maxSlots",
          "reservation");

  private static final Set<String> QUERY_OPTIONS =
      Set.of(
          "query",
          "defaultDataset",
          "useLegacySql",
          "parameterMode",
          "queryParameters",
          "connectionProperties",
          "useQueryCache",
          "priority",
          "maximumBytesBilled",
          "maximumBillingTier",
          "preserveNulls",
          "writeIncrementalResults",
          // These concern only legacy SQL and destinationTable, which are refused.
          "flattenResults",
          "allowLargeResults",
          "createDisposition",
          "writeDisposition");

  private static final Pattern LEGACY_PREFIX = Pattern.compile("(?i)\\s*#\\s*legacySQL\\b");

  /** {@code configuration} is a job's, with the field {@code query}. */
  static QueryDefinition parseConfiguration(
      Caller caller, String project, JsonFields configuration, DatasetNames names) {
    JsonFields query = configuration.getObject("query");
    String sql = query.requireText("query");
    if (query.isTrue("useLegacySql") || LEGACY_PREFIX.matcher(sql).lookingAt()) {
      throw new TarnException(
          UNSUPPORTED,
          "Tarn does not support legacy SQL (useLegacySql). Write the query in GoogleSQL, and pass --use_legacy_sql=false to bq.");
    }
    if (query.has("destinationTable")) {
      throw new TarnException(
          UNSUPPORTED,
          "Tarn does not support the option destinationTable. Use CREATE TABLE AS or INSERT.");
    }
    query.refuseOthers(QUERY_OPTIONS);
    Session session =
        Session.create(caller, Dialect.GOOGLESQL, names.findCatalog(caller, project), Map.of());
    if (query.has("defaultDataset")) {
      JsonFields dataset = query.getObject("defaultDataset");
      QualifiedName namespace =
          names.resolveDataset(
              caller,
              dataset.findText("projectId").filter(id -> !id.isEmpty()).orElse(project),
              dataset.requireText("datasetId"));
      session =
          session.withNames(
              namespace.getCatalog(), List.of(List.of(namespace.toNamespace().levels())));
    }
    for (JsonFields property : query.listObjects("connectionProperties")) {
      session =
          switch (property.requireText("key")) {
            case "time_zone" -> session.withTimeZone(property.requireText("value"));
            case "query_label" -> session;
            case String key ->
                throw new TarnException(
                    UNSUPPORTED,
                    "Tarn does not support the connection property %s. Remove it.",
                    key);
          };
    }
    long timeoutMillis =
        Math.min(configuration.findCount("jobTimeoutMs").orElse(0L), Duration.ofDays(1).toMillis());
    return new QueryDefinition(
        SessionSettings.setValue(session, "statement_timeout", Long.toString(timeoutMillis)),
        sql,
        QueryParameters.parseParameters(query));
  }

  QueryRequest createRequest() {
    return new QueryRequest(session, sql, parameters);
  }
}
