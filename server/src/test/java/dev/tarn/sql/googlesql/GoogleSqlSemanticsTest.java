package dev.tarn.sql.googlesql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.io.Resources;
import dev.tarn.sql.QueryTestBase;
import dev.tarn.sql.googlesql.function.FunctionTable;
import dev.tarn.sql.googlesql.syntax.Lexer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The meaning of GoogleSQL's constructs, by the cases in {@code cases.txt}. */
class GoogleSqlSemanticsTest extends QueryTestBase {
  private static final String DOCUMENTATION_MARK =
      "<!-- Generated from functions.txt by GoogleSqlSemanticsTest with -Dgenerate. -->\n";

  static List<String> listCases() throws IOException {
    return Resources.readLines(
            Resources.getResource(GoogleSqlSemanticsTest.class, "cases.txt"), UTF_8)
        .stream()
        .filter(line -> !line.isBlank() && !line.startsWith("#"))
        .toList();
  }

  @ParameterizedTest
  @MethodSource("listCases")
  void answersAsBigQueryDoes(String line) {
    GoogleSql google = new GoogleSql(tarn.admin());
    List<String> parts = Splitter.onPattern(" (==|!!)> ").splitToList(line);
    if (line.contains(" !!> ")) {
      assertThat(google.fetchError(parts.getFirst())).contains(parts.getLast());
    } else {
      assertThat(google.fetchRows(parts.getFirst()))
          .as(parts.getFirst())
          .isEqualTo(parts.getLast());
    }
  }

  @Test
  void hasACaseForEachFunction() throws IOException {
    Set<String> words =
        Set.copyOf(Splitter.onPattern("\\W+").splitToList(String.join("\n", listCases())));
    assertThat(words)
        .containsAll(FunctionTable.listFunctions().values().stream().flatMap(Set::stream).toList());
  }

  @Test
  void documentsEachFunction() throws IOException {
    Path page = Path.of("../docs/googlesql.md");
    String text = Files.readString(page);
    StringBuilder expected =
        new StringBuilder(text.substring(0, text.indexOf(DOCUMENTATION_MARK)))
            .append(DOCUMENTATION_MARK)
            .append("\n| Kind | Functions |\n| --- | --- |\n");
    FunctionTable.listFunctions()
        .forEach((section, names) ->
            expected.append("| " + section + " | `" + String.join("`, `", names) + "` |\n"));
    if (System.getProperty("generate") != null) {
      Files.writeString(page, expected);
    }
    assertThat(Files.readString(page)).isEqualTo(expected.toString());
  }

  @Test
  void splitsAndRedactsScripts() {
    assertThat(Lexer.splitScript("SELECT 'a\\';'; # b;\nSELECT \"\"\"c;\n\"\"\";;"))
        .containsExactly("SELECT 'a\\';'", "# b;\nSELECT \"\"\"c;\n\"\"\"");
    assertThat(Lexer.isComplete("SELECT \"\"\"a;")).isFalse();
    assertThat(Lexer.isComplete("SELECT 1; -- done")).isTrue();
    assertThat(Lexer.redactLiterals("SELECT \"secret\", b'x' # note\nFROM `t` WHERE n = 4.5"))
        .isEqualTo("SELECT ?, ? FROM `t` WHERE n = ?");
  }
}
