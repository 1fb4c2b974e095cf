package dev.tarn.sql.googlesql;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tarn.error.TarnException;
import dev.tarn.server.Http;
import dev.tarn.sql.QueryTestBase;
import dev.tarn.sql.dialect.Dialect;
import dev.tarn.sql.dialect.RewriteContext;
import dev.tarn.sql.googlesql.syntax.Lexer;
import dev.tarn.sql.googlesql.syntax.Token;
import java.io.IOException;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Mutated, deep and huge queries. Each is translated or refused, and none fails in another way. */
class GoogleSqlFuzzTest extends QueryTestBase {
  private static final long SEED = Long.getLong("seed", 1);
  private static final int MUTATION_COUNT = Integer.getInteger("mutations", 20_000);
  private static final QueryEnvironment ENVIRONMENT =
      new QueryEnvironment(
          new RewriteContext(Dialect.GOOGLESQL, "admin", () -> "lake", List.of(), Map.of(), null),
          ZoneOffset.UTC,
          List.of(),
          _ -> {
            throw new TarnException(INVALID_INPUT, "No table exists.");
          });

  @Test
  void translatesOrRefusesMutatedQueries() throws IOException {
    List<List<Token>> queries =
        GoogleSqlSemanticsTest.listCases().stream()
            .filter(line -> line.contains(" ==> "))
            .map(line -> Lexer.listTokens(line.substring(0, line.indexOf(" ==> "))))
            .toList();
    List<Token> allTokens = queries.stream().flatMap(List::stream).toList();
    List<Token> literals =
        allTokens.stream().filter(token -> token.isLiteral() || token.matches("NULL")).toList();
    Random random = new Random(SEED);
    GoogleSql google = new GoogleSql(tarn.admin());
    int translatedCount = 0;
    for (int round = 0; round < MUTATION_COUNT; round++) {
      List<Token> tokens = new ArrayList<>(queries.get(random.nextInt(queries.size())));
      for (int edit = random.nextInt(2); edit >= 0; edit--) {
        int index = random.nextInt(tokens.size());
        List<Token> pool = tokens.get(index).isLiteral() ? literals : allTokens;
        switch (random.nextInt(4)) {
          case 0 -> tokens.remove(index);
          case 1 -> tokens.add(index, pool.get(random.nextInt(pool.size())));
          default -> tokens.set(index, pool.get(random.nextInt(pool.size())));
        }
      }
      String query = tokens.stream().map(Token::text).collect(joining(" "));
      if (isTranslated(query) && ++translatedCount % 30 == 0) {
        // The engine may reject a value, but must understand the translation.
        Http.Response response = google.sendQuery(query);
        assertThat(response.status()).as(query).isIn(200, 400);
        assertThat(response.body())
            .as(query)
            .doesNotContain(
                "syntax error at", "No function matches", "INTERNAL", "Referenced ", "t$", "v$");
      }
    }
    assertThat(translatedCount).isGreaterThan(MUTATION_COUNT / 50);
  }

  private static boolean isTranslated(String query) {
    try {
      GoogleSqlTranslator.translateQuery(query, ENVIRONMENT);
      return true;
    } catch (TarnException _) {
      return false;
    } catch (RuntimeException e) {
      throw new AssertionError(query, e);
    }
  }

  private static Stream<String> listExcessiveQueries() {
    int count = 20_000;
    return Stream.of(
        "SELECT " + "(".repeat(count) + "1" + ")".repeat(count),
        "SELECT " + "NOT ".repeat(count) + "TRUE",
        "SELECT 1" + " + 1".repeat(count),
        "SELECT x" + ".y".repeat(count),
        "SELECT CAST(NULL AS " + "ARRAY<".repeat(count),
        "SELECT * FROM (".repeat(count) + "SELECT 1" + ")".repeat(count),
        "SELECT 1 FROM UNNEST([1])" + ", UNNEST([1])".repeat(count),
        "SELECT 1 x" + " |> EXTEND 1".repeat(count),
        "SELECT " + "CASE ".repeat(60) + "1" + " WHEN 1 THEN 1 WHEN 2 THEN 2 END".repeat(60),
        "WITH t0 AS (SELECT 1 x)"
            + IntStream.range(0, 60)
                .mapToObj(level ->
                    ", t%d AS (SELECT STRUCT(x AS a, x AS b) x FROM t%d)"
                        .formatted(level + 1, level))
                .collect(joining())
            + " SELECT * FROM t60",
        "WITH t0 AS (SELECT 1 x)"
            + IntStream.range(0, 5000)
                .mapToObj(
                    level -> ", t%d AS (SELECT STRUCT(x) x FROM t%d)".formatted(level + 1, level))
                .collect(joining())
            + " SELECT * FROM t5000",
        "SELECT [" + "1/1,".repeat(200_000) + "1]",
        "WITH t AS (SELECT 1"
            + ", 1".repeat(9000)
            + ")"
            + IntStream.range(0, count)
                .mapToObj(", t%d AS (SELECT * FROM t)"::formatted)
                .collect(joining())
            + " SELECT 1",
        "SELECT STRUCT(RANK() OVER w, RANK() OVER w, 1 AS c).c FROM UNNEST([1]) WINDOW w AS (ORDER BY ("
                .repeat(40)
            + "SELECT 1"
            + "))".repeat(40),
        "SELECT '" + "x".repeat(Lexer.MAX_LENGTH) + "'");
  }

  @Test
  void refusesDeepAndHugeQueries() {
    GoogleSql google = new GoogleSql(tarn.admin());
    listExcessiveQueries().forEach(query -> assertThat(google.fetchError(query)).contains("limit"));
  }

  @Test
  void runsQueriesBelowTheLimits() {
    GoogleSql google = new GoogleSql(tarn.admin());
    assertThat(google.fetchRows("SELECT " + "ABS(".repeat(190) + "1" + ")".repeat(190)))
        .isEqualTo("[1]");
    assertThat(google.fetchRows("SELECT x" + " / 1".repeat(20) + " FROM UNNEST([2]) x"))
        .isEqualTo("[2.0]");
    assertThat(google.fetchRows("SELECT * FROM (".repeat(90) + "SELECT 1" + ")".repeat(90)))
        .isEqualTo("[1]");
    assertThat(
            google.fetchRows(
                "SELECT x IN (0"
                    + ", 1".repeat(1000)
                    + ") AND (x = 0"
                    + " OR x = 1".repeat(300)
                    + ") FROM UNNEST([1]) x"))
        .isEqualTo("[true]");
  }
}
