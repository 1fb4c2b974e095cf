package dev.tarn.cli;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Strings;
import dev.tarn.cli.client.ApiClient;
import dev.tarn.cli.client.CliContext;
import dev.tarn.cli.client.CliException;
import dev.tarn.sql.dialect.Dialect;
import dev.tarn.sql.googlesql.syntax.Lexer;
import dev.tarn.sql.googlesql.type.DataType;
import dev.tarn.sql.parser.SqlTokens;
import dev.tarn.sql.result.ValueFormatter;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Runs statements on the server and prints their rows. It keeps the session that USE and SET
 * change.
 */
final class SqlClient {
  private static final Pattern TYPED_PARAMETER =
      Pattern.compile(
          "(?si)(\\w*):(|INT64|FLOAT64|NUMERIC|BOOL|STRING|DATE|TIME|DATETIME|TIMESTAMP|JSON):(.*)");

  private final CliContext context;
  private final Dialect dialect;
  private final RowPrinter.Format format;
  private final ObjectNode session = JsonNodeFactory.instance.objectNode();
  private volatile String queryId = "";

  SqlClient(
      CliContext context,
      RowPrinter.Format format,
      @Nullable String catalog,
      @Nullable String timeZone,
      Dialect dialect) {
    this.dialect = dialect;
    this.context = context;
    this.format = format;
    session.put("catalog", catalog).put("time-zone", timeZone);
  }

  /** Stops at the first statement that fails. An error's position is that in {@code script}. */
  void runScript(String script, List<String> parameters) {
    List<SqlTokens.Statement> statements = script.contains(";") ? splitScript(script) : List.of();
    if (statements.size() < 2) {
      runStatement(script, parameters);
      return;
    }
    for (SqlTokens.Statement statement : statements) {
      String before = script.substring(0, statement.offset());
      int lineStart = before.lastIndexOf('\n') + 1;
      runStatement(
          "\n".repeat(CharMatcher.is('\n').countIn(before))
              + " ".repeat(before.codePointCount(lineStart, before.length()))
              + statement.text(),
          parameters);
    }
  }

  private List<SqlTokens.Statement> splitScript(String script) {
    if (dialect != Dialect.GOOGLESQL) {
      return new SqlTokens(script).splitStatements();
    }
    return Lexer.splitStatements(script).entrySet().stream()
        .map(statement -> new SqlTokens.Statement(statement.getValue(), statement.getKey()))
        .toList();
  }

  /** Whether {@code script} ends with the semicolon of a statement. */
  boolean isComplete(String script) {
    return dialect == Dialect.GOOGLESQL
        ? Lexer.isComplete(script)
        : script.stripTrailing().endsWith(";");
  }

  private JsonNode parseParameter(String text) {
    Matcher typed = TYPED_PARAMETER.matcher(text);
    if (dialect != Dialect.GOOGLESQL || !typed.matches()) {
      return session.textNode(text);
    }
    String typeName = typed.group(2).isEmpty() ? "STRING" : Ascii.toUpperCase(typed.group(2));
    DataType type =
        typeName.equals("NUMERIC") ? DataType.Decimal.NUMERIC : DataType.Scalar.valueOf(typeName);
    return session
        .objectNode()
        .put("name", Strings.emptyToNull(typed.group(1)))
        .put("type", type.getEngineName())
        .put("value", typed.group(3).equals("NULL") ? null : typed.group(3));
  }

  /** Runs a statement of DuckDB's dialect. */
  JsonNode fetchRows(String sql) {
    return context
        .getClient()
        .post(ApiClient.createApiPath("query"), session.deepCopy().put("sql", sql))
        .path("rows");
  }

  /** Cancels the running statement, from another thread. */
  void cancelStatement() {
    try {
      context
          .getClient()
          .post(ApiClient.createApiPath("queries", queryId, "cancel"), session.objectNode());
    } catch (CliException _) {
      // The statement reports that the server is unreachable.
    }
  }

  private void runStatement(String sql, List<String> parameters) {
    queryId = Long.toHexString(ThreadLocalRandom.current().nextLong());
    ObjectNode request = session.deepCopy().put("sql", sql).put("id", queryId);
    request.put("dialect", Ascii.toLowerCase(dialect.name()));
    request.putArray("parameters").addAll(parameters.stream().map(this::parseParameter).toList());
    RowPrinter printer = new RowPrinter(context, format);
    try (InputStream reply =
            context.getClient().openStream("POST", ApiClient.createApiPath("query"), request);
        JsonParser json = ValueFormatter.EXACT.createParser(reply)) {
      json.nextToken();
      for (String field = json.nextFieldName(); field != null; field = json.nextFieldName()) {
        json.nextToken();
        switch (field) {
          case "columns" -> printer.printColumns(json.readValueAsTree());
          case "session" -> {
            session.setAll(json.<ObjectNode>readValueAsTree());
            return;
          }
          case "rows" -> {
            while (json.nextToken() == JsonToken.START_ARRAY) {
              if (!printer.printRow(ValueFormatter.readRow(json))) {
                return;
              }
            }
          }
          case "summary" -> {
            printer.printSummary(json.readValueAsTree());
            return;
          }
          case "error" ->
              throw new CliException(
                  "The rows are incomplete. "
                      + json.<JsonNode>readValueAsTree().path("message").asText());
          default -> json.skipChildren();
        }
      }
      throw new EOFException();
    } catch (IOException e) {
      throw new CliException("The rows are incomplete: the reply was cut short.", e);
    }
  }
}
