package dev.tarn.sql;

import dev.tarn.error.TarnException;
import dev.tarn.sql.dialect.ColumnNames;
import dev.tarn.sql.dialect.Dialect;
import dev.tarn.sql.dialect.RewriteContext;
import dev.tarn.sql.dialect.StatementRewriter;
import dev.tarn.sql.googlesql.GoogleSqlTranslator;
import dev.tarn.sql.googlesql.QueryEnvironment;
import dev.tarn.sql.googlesql.syntax.Lexer;
import dev.tarn.sql.parser.SqlText;
import dev.tarn.sql.parser.SqlTokens;
import dev.tarn.sql.result.ResultColumn;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Translates a statement or a view from its dialect to the engine's SQL. */
final class StatementTranslator {
  private record NativeTranslation(
      SqlTokens tokens, Dialect dialect, StatementRewriter.Result rewritten)
      implements Translation {
    @Override
    public SqlText getText() {
      return rewritten.text();
    }

    @Override
    public boolean isExplain() {
      return rewritten.isExplain();
    }

    @Override
    public String redactLiterals() {
      return tokens.redactLiterals();
    }

    @Override
    public List<ResultColumn> adaptColumns(
        List<ResultColumn> columns, List<Optional<String>> aliases) {
      return ColumnNames.renameColumns(columns, tokens, aliases, dialect);
    }

    @Override
    public TarnException adaptError(TarnException error) {
      return error;
    }
  }

  private record GoogleSqlTranslation(String sql, SqlText text) implements Translation {
    @Override
    public SqlText getText() {
      return text;
    }

    @Override
    public boolean isExplain() {
      return false;
    }

    @Override
    public String redactLiterals() {
      return Lexer.redactLiterals(sql);
    }

    @Override
    public List<ResultColumn> adaptColumns(
        List<ResultColumn> columns, List<Optional<String>> aliases) {
      return columns;
    }

    @Override
    public TarnException adaptError(TarnException error) {
      return GoogleSqlTranslator.adaptError(error);
    }
  }

  private StatementTranslator() {}

  /**
   * Translates the query of {@code request}.
   *
   * @param describeQuery binds and authorizes a query in the engine's SQL, and returns its columns
   */
  static Translation translateStatement(
      QueryRequest request,
      RewriteContext context,
      Function<SqlText, List<ResultColumn>> describeQuery) {
    if (context.dialect() == Dialect.GOOGLESQL) {
      List<QueryEnvironment.Argument> arguments =
          request.parameters.stream()
              .map(parameter ->
                  new QueryEnvironment.Argument(
                      parameter.name(), parameter.type(), parameter.text()))
              .toList();
      return new GoogleSqlTranslation(
          request.sql,
          GoogleSqlTranslator.translateQuery(
              request.sql,
              new QueryEnvironment(context, request.session.timeZone(), arguments, describeQuery)));
    }
    SqlTokens tokens = new SqlTokens(request.sql);
    return new NativeTranslation(
        tokens, context.dialect(), StatementRewriter.rewriteStatement(tokens, context));
  }
}
