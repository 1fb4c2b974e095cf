package dev.tarn.sql.googlesql.syntax;

import com.google.common.base.Ascii;
import java.util.Set;

/**
 * One token of a {@link SourceText}.
 *
 * @param text as written
 * @param value an identifier or string without its quotes and escapes, a bytes literal with one
 *     character for each byte, or a parameter's name, which is empty for {@code ?}
 * @param start the offset of its first character
 */
public record Token(Kind kind, String text, String value, int start) {
  /** A {@code WORD} is a keyword or an identifier without quotes. */
  public enum Kind {
    WORD,
    QUOTED_IDENTIFIER,
    STRING,
    BYTES,
    INTEGER,
    FLOAT,
    PARAMETER,
    SYMBOL,
    END
  }

  private static final Set<String> RESERVED_WORDS =
      Set.of(
          """
          ALL AND ANY ARRAY AS ASC ASSERT_ROWS_MODIFIED AT BETWEEN BY CASE CAST COLLATE CONTAINS CREATE \
          CROSS CUBE CURRENT DEFAULT DEFINE DESC DISTINCT ELSE END ENUM ESCAPE EXCEPT EXCLUDE EXISTS \
          EXTRACT FALSE FETCH FOLLOWING FOR FROM FULL GROUP GROUPING GROUPS HASH HAVING IF IGNORE IN \
          INNER INTERSECT INTERVAL INTO IS JOIN LATERAL LEFT LIKE LIMIT LOOKUP MERGE NATURAL NEW NO NOT \
          NULL NULLS OF ON OR ORDER OUTER OVER PARTITION PRECEDING PROTO QUALIFY RANGE RECURSIVE \
          RESPECT RIGHT ROLLUP ROWS SELECT SET SOME STRUCT TABLESAMPLE THEN TO TREAT TRUE UNBOUNDED \
          UNION UNNEST USING WHEN WHERE WINDOW WITH WITHIN\
          """
              .split(" "));

  /** The offset after its last character. */
  public int end() {
    return start + text.length();
  }

  /** Whether it is this keyword, in any letter case, or this symbol. */
  public boolean matches(String keywordOrSymbol) {
    return (kind == Kind.WORD || kind == Kind.SYMBOL)
        && Ascii.equalsIgnoreCase(text, keywordOrSymbol);
  }

  /** A word in upper case, a symbol, or the empty string for any other token. */
  public String getKeyword() {
    return kind == Kind.WORD || kind == Kind.SYMBOL ? Ascii.toUpperCase(text) : "";
  }

  /** Whether it is a quoted identifier, or a word that is not reserved. */
  public boolean isIdentifier() {
    return kind == Kind.QUOTED_IDENTIFIER
        || (kind == Kind.WORD && !RESERVED_WORDS.contains(getKeyword()));
  }

  public boolean isLiteral() {
    return kind == Kind.STRING || kind == Kind.BYTES || kind == Kind.INTEGER || kind == Kind.FLOAT;
  }
}
