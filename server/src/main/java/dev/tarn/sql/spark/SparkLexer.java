package dev.tarn.sql.spark;

import com.google.common.base.Ascii;
import com.google.common.collect.Lists;
import dev.tarn.error.TarnException;
import dev.tarn.sql.googlesql.syntax.Lexer;
import dev.tarn.sql.googlesql.syntax.Parser;
import dev.tarn.sql.googlesql.syntax.Query;
import dev.tarn.sql.googlesql.syntax.SourceText;
import dev.tarn.sql.googlesql.syntax.Token;
import dev.tarn.sql.googlesql.syntax.Token.Kind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Splits Spark's SQL into tokens for the parser of GoogleSQL. An operator that the parser lacks
 * becomes one with the same precedence, and {@link #getSpelling} tells the two apart.
 */
final class SparkLexer {
  private static final Pattern TOKEN =
      Pattern.compile(
          """
          (?<space>[\\x20\\t\\r\\n]++|--[^\\r\\n]*+)
          |(?<string>[rR]?['"]) | (?<quoted>`)
          |(?<number>(?:\\d++\\.?+\\d*+|\\.\\d++)(?:[eE][+-]?\\d++)?+\\w*+)
          |(?<word>[a-zA-Z_]\\w*+)
          |/\\*|<=>|<=|>=|<>|!=|==|\\|\\||::|->|[-+*/%=<>(),.;\\[\\]]\
          """,
          Pattern.COMMENTS);
  private static final Pattern UNICODE_ESCAPE =
      Pattern.compile("u(?![dD][89a-fA-F])(\\p{XDigit}{4})");
  private static final Pattern REFUSED_SYNTAX =
      Pattern.compile(
          "(LATERAL VIEW|(?:DISTRIBUTE|CLUSTER|SORT) BY|WITHIN GROUP|AS OF|GROUPING SETS|WITH (?:ROLLUP|CUBE|RECURSIVE)"
              + "|(?:IGNORE|RESPECT) NULLS|FILTER(?= \\()|(?:UN)?PIVOT(?= \\()|VALUES(?= \\()|TABLESAMPLE|NATURAL|QUALIFY|::|->)( .*)?");
  private static final Map<String, String> SYNONYMS = Map.of("==", "=", "<=>", "=", "||", "+");

  /** GoogleSQL reserves these words, and Spark takes them for names. */
  private static final Set<String> NAMES =
      Set.of(
          "AT",
          "CONTAINS",
          "DEFAULT",
          "DEFINE",
          "ENUM",
          "EXCLUDE",
          "GROUPS",
          "HASH",
          "LOOKUP",
          "MERGE",
          "NEW",
          "NO",
          "OF",
          "PROTO",
          "SET",
          "TO",
          "TREAT");

  private final String sql;
  private final List<Token> tokens = new ArrayList<>();
  private final Map<Integer, String> spellings = new HashMap<>();
  private int offset;

  SparkLexer(String sql) {
    this.sql = sql;
  }

  Query parseQuery() {
    if (sql.length() > Lexer.MAX_LENGTH) {
      throw new UnsupportedConstructException(
          Lexer.MAX_LENGTH, "Text past the limit of " + Lexer.MAX_LENGTH + " characters");
    }
    if (sql.contains("${")) {
      throw new UnsupportedConstructException(sql.indexOf("${"), "A variable reference");
    }
    Matcher matcher = TOKEN.matcher(sql);
    while (offset < sql.length()) {
      scanToken(matcher);
    }
    tokens.add(new Token(Kind.END, "", "", offset));
    List<Token> adapted = adaptTokens();
    try {
      return Parser.parseQuery(sql, adapted);
    } catch (TarnException e) {
      throw restateSyntaxError(e);
    }
  }

  /** Spark's operator at {@code operatorOffset}, which the tree has as {@code parsed}. */
  String getSpelling(int operatorOffset, String parsed) {
    return spellings.getOrDefault(operatorOffset, parsed);
  }

  /** The parser's own message speaks of GoogleSQL. */
  private UnsupportedConstructException restateSyntaxError(TarnException error) {
    SourceText source = new SourceText(sql);
    Comparator<TarnException.Position> order =
        Comparator.comparingInt(TarnException.Position::line)
            .thenComparingInt(TarnException.Position::column);
    int found =
        Collections.binarySearch(
            Lists.transform(tokens, token -> source.findPosition(token.start())),
            error.getPosition().orElseThrow(() -> error),
            order);
    Token token = tokens.get(Math.clamp(found < 0 ? -found - 2 : found, 0, tokens.size() - 1));
    if (String.valueOf(error.getMessage()).contains("nested deeper")) {
      return new UnsupportedConstructException(
          token.start(), "Nesting past the limit of " + Parser.MAX_DEPTH + " levels");
    }
    return new UnsupportedConstructException(
        token.start(),
        token.kind() == Kind.END
            ? "The end of the text"
            : token.isLiteral()
                ? "The syntax of the literal"
                : "The syntax of \"" + Ascii.truncate(token.text(), 60, "...") + "\"");
  }

  private void scanToken(Matcher matcher) {
    int start = offset;
    if (!matcher.region(start, sql.length()).lookingAt()) {
      throw new UnsupportedConstructException(
          start, "The character " + Character.toString(sql.codePointAt(start)));
    }
    offset = matcher.end();
    String text = matcher.group();
    if (text.equals("/*")) {
      skipComment(start);
    } else if (matcher.group("string") != null || matcher.group("quoted") != null) {
      String value = scanQuoted(start, text);
      tokens.add(
          new Token(
              text.equals("`") ? Kind.QUOTED_IDENTIFIER : Kind.STRING,
              sql.substring(start, offset),
              value,
              start));
    } else if (matcher.group("space") == null) {
      tokens.add(
          new Token(
              matcher.group("number") != null
                  ? Kind.FLOAT
                  : matcher.group("word") != null ? Kind.WORD : Kind.SYMBOL,
              text,
              text,
              start));
    } else if (text.endsWith("\\")) {
      throw new UnsupportedConstructException(
          offset - 1, "A comment that continues on the next line");
    }
  }

  /** Comments nest. A hint changes no result, so it is a comment too. */
  private void skipComment(int start) {
    for (int depth = 1; depth > 0; ) {
      if (offset >= sql.length()) {
        throw new UnsupportedConstructException(start, "An unclosed comment");
      }
      int change =
          sql.startsWith("*/", offset)
              ? -1
              : sql.startsWith("/*", offset) && !sql.startsWith("/*+", offset) ? 1 : 0;
      depth += change;
      offset += change == 0 ? 1 : 2;
    }
  }

  private String scanQuoted(int start, String opening) {
    char quote = opening.charAt(opening.length() - 1);
    StringBuilder value = new StringBuilder();
    while (offset < sql.length()) {
      char character = sql.charAt(offset++);
      if (character == '\\' && opening.length() == 1 && quote != '`' && offset < sql.length()) {
        value.append(scanEscape());
      } else if (character != quote) {
        value.append(character);
      } else if (offset == sql.length() || sql.charAt(offset) != quote) {
        return value.toString();
      } else if (quote == '`') {
        value.append(sql.charAt(offset++));
      } else {
        // Spark 3.5 reads two adjacent strings, and Spark 4.1 one string with a quote in it.
        throw new UnsupportedConstructException(offset - 1, "A doubled quote in a string");
      }
    }
    throw new UnsupportedConstructException(start, "An unclosed quote");
  }

  private String scanEscape() {
    Matcher unicode = UNICODE_ESCAPE.matcher(sql).region(offset, sql.length());
    if (unicode.lookingAt()) {
      offset = unicode.end();
      return Character.toString(Integer.parseInt(unicode.group(1), 16));
    }
    char letter = sql.charAt(offset++);
    return switch (letter) {
      case 'b' -> "\b";
      case 'n' -> "\n";
      case 'r' -> "\r";
      case 't' -> "\t";
      case 'Z' -> "\032";
      case '%', '_' -> "\\" + letter;
      case 'u', 'U', '0', '1', '2', '3' ->
          throw new UnsupportedConstructException(offset - 2, "This escape with \\" + letter);
      default -> String.valueOf(letter);
    };
  }

  private String getKeyword(int index) {
    return index < 0 || index >= tokens.size() ? "" : tokens.get(index).getKeyword();
  }

  private List<Token> adaptTokens() {
    List<Token> adapted = new ArrayList<>();
    for (int index = 0; index < tokens.size(); index++) {
      Token token = tokens.get(index);
      String keyword = token.getKeyword();
      Matcher refused = REFUSED_SYNTAX.matcher(keyword + " " + getKeyword(index + 1));
      if (refused.matches()) {
        throw new UnsupportedConstructException(
            token.start(), (token.kind() == Kind.SYMBOL ? "The operator " : "") + refused.group(1));
      }
      String substitute = findSubstitute(index);
      if (substitute == null) {
        adapted.add(
            NAMES.contains(keyword)
                ? new Token(Kind.QUOTED_IDENTIFIER, token.text(), token.value(), token.start())
                : token);
      } else {
        // The tree has the offset of the first word of LEFT SEMI JOIN and of NOT RLIKE.
        boolean isSecondWord =
            getKeyword(index - 1).equals(substitute.equals("LEFT") ? "LEFT" : "NOT");
        spellings.put(isSecondWord ? adapted.getLast().start() : token.start(), keyword);
        if (!(isSecondWord && substitute.equals("LEFT"))) {
          adapted.add(new Token(token.kind(), substitute, substitute, token.start()));
        }
      }
    }
    return adapted;
  }

  private @Nullable String findSubstitute(int index) {
    Token previous = tokens.get(Math.max(0, index - 1));
    Token next = tokens.get(Math.min(tokens.size() - 1, index + 1));
    boolean isInfix =
        (previous.isIdentifier()
                || previous.isLiteral()
                || previous.getKeyword().matches("[)\\]]|END"))
            && (next.isIdentifier()
                || next.isLiteral()
                || next.matches("(")
                || next.matches("-")
                || next.matches("CAST")
                || next.matches("CASE"));
    return switch (previous.matches(".") ? "" : getKeyword(index)) {
      case "SEMI", "ANTI" -> next.matches("JOIN") ? "LEFT" : null;
      case "MINUS" -> next.getKeyword().matches("SELECT|ALL|DISTINCT|\\(") ? "EXCEPT" : null;
      case "DIV" -> isInfix ? "/" : null;
      case "ILIKE", "RLIKE", "REGEXP" -> next.kind() == Kind.STRING ? "LIKE" : null;
      case "TRY_CAST" -> next.matches("(") ? "SAFE_CAST" : null;
      case "TIMESTAMP_NTZ" -> next.kind() == Kind.STRING ? "DATETIME" : null;
      default -> SYNONYMS.get(getKeyword(index));
    };
  }
}
