package dev.tarn.sql.googlesql.syntax;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import com.google.common.primitives.Ints;
import dev.tarn.error.TarnException;
import dev.tarn.sql.googlesql.syntax.Token.Kind;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Splits GoogleSQL into tokens. {@code >>} is two tokens, because it also closes two type names.
 */
public final class Lexer {
  /** BigQuery's limit on the characters of a statement. */
  public static final int MAX_LENGTH = 1 << 20;

  private static final Pattern NUMBER =
      Pattern.compile(
          "0[xX]\\p{XDigit}++|(?:\\d++(?:\\.(?![a-zA-Z_`])\\d*+|\\.(?=[eE][+-]?\\d))?|\\.\\d++)(?:[eE][+-]?\\d++)?");
  private static final Pattern QUOTE = Pattern.compile("(?i)(rb|br|r|b|)('{3}|\"{3}|'|\")|()(`)");
  private static final List<String> LONG_SYMBOLS =
      List.of("<=", ">=", "<>", "!=", "<<", "||", "=>", "->", "|>", "@@");
  private static final String SIMPLE_ESCAPES = "abfnrtv\\?\"'`";
  private static final String SIMPLE_ESCAPE_VALUES = "\007\b\f\n\r\t\013\\?\"'`";

  private final SourceText source;
  private final String text;
  private final Matcher number;
  private final Matcher quote;
  private @Nullable Token previous;
  private boolean isFieldName;
  private int offset;

  private Lexer(String text) {
    this.source = new SourceText(text);
    this.text = text;
    this.number = NUMBER.matcher(text);
    this.quote = QUOTE.matcher(text);
  }

  /** The tokens of {@code sql}, without comments. The last has the kind {@code END}. */
  public static List<Token> listTokens(String sql) {
    if (sql.length() > MAX_LENGTH) {
      throw new TarnException(
          INVALID_INPUT,
          "Cannot run the query: it has %d characters, and the limit is %d.",
          sql.length(),
          MAX_LENGTH);
    }
    Lexer lexer = new Lexer(sql);
    List<Token> tokens = new ArrayList<>();
    do {
      tokens.add(lexer.readToken());
    } while (tokens.getLast().kind() != Kind.END);
    return tokens;
  }

  /**
   * The statements of a script, without their semicolons. From a lexical error on, the rest is one
   * statement, which reports the error when it runs.
   */
  public static List<String> splitScript(String script) {
    return List.copyOf(splitStatements(script).values());
  }

  /** The statements of {@link #splitScript}, by their offsets in {@code script}. */
  public static NavigableMap<Integer, String> splitStatements(String script) {
    Lexer lexer = new Lexer(script);
    NavigableMap<Integer, String> statements = new TreeMap<>();
    int start = 0;
    boolean hasTokens = false;
    try {
      while (true) {
        Token token = lexer.readToken();
        if (token.kind() != Kind.END && !token.matches(";")) {
          hasTokens = true;
          continue;
        }
        if (hasTokens) {
          addStatement(statements, start, script.substring(start, token.start()));
        }
        if (token.kind() == Kind.END) {
          return statements;
        }
        start = token.end();
        hasTokens = false;
      }
    } catch (TarnException _) {
      addStatement(statements, start, script.substring(start));
      return statements;
    }
  }

  /**
   * Whether a shell can run {@code script}: it ends with a semicolon outside strings and comments.
   */
  public static boolean isComplete(String script) {
    Lexer lexer = new Lexer(script);
    try {
      boolean endsWithSemicolon = false;
      for (Token token = lexer.readToken(); token.kind() != Kind.END; token = lexer.readToken()) {
        endsWithSemicolon = token.matches(";");
      }
      return endsWithSemicolon;
    } catch (TarnException _) {
      // Only a triple-quoted string or a comment continues on the next line.
      return lexer.offset < script.length() && script.strip().endsWith(";");
    }
  }

  /** {@code sql} without comments, and with a question mark for each literal. */
  public static String redactLiterals(String sql) {
    StringBuilder redacted = new StringBuilder();
    int end = 0;
    for (Token token : listTokens(sql)) {
      redacted
          .append(token.start() > end ? " " : "")
          .append(token.isLiteral() ? "?" : token.text());
      end = token.end();
    }
    return redacted.toString().strip();
  }

  /** {@code name} as a quoted identifier. */
  public static String quoteIdentifier(String name) {
    return "`"
        + name.replace("\\", "\\\\").replace("`", "\\`").replace("\n", "\\n").replace("\r", "\\r")
        + "`";
  }

  private Token readToken() {
    skipSpace();
    Token token = scanToken();
    isFieldName = token.matches(".") && endsOperand();
    previous = token;
    return token;
  }

  private boolean endsOperand() {
    return previous != null
        && (previous.isIdentifier() || previous.matches(")") || previous.matches("]"));
  }

  private Token scanToken() {
    int start = offset;
    if (start == text.length()) {
      return new Token(Kind.END, "", "", start);
    }
    char first = text.charAt(start);
    if (quote.region(start, text.length()).lookingAt()) {
      return scanQuoted();
    }
    if (!isFieldName
        && !(first == '.' && endsOperand() && requireNonNull(previous).end() == start)
        && number.region(start, text.length()).lookingAt()) {
      offset = number.end();
      if (offset < text.length()
          && isWordPart(text.charAt(offset))
          && (start == 0 || text.charAt(start - 1) != '-')) {
        throw source.createError(
            offset, "Syntax error: Missing whitespace between literal and alias");
      }
      return createToken(
          number.group().matches("0[xX].*|\\d+") ? Kind.INTEGER : Kind.FLOAT,
          start,
          number.group());
    }
    if (isWordPart(first)) {
      return createToken(Kind.WORD, start, scanWord());
    }
    if (first == '@'
        && start + 1 < text.length()
        && (isWordPart(text.charAt(start + 1)) || text.charAt(start + 1) == '`')) {
      offset++;
      return createToken(
          Kind.PARAMETER, start, text.charAt(offset) == '`' ? scanToken().value() : scanWord());
    }
    if (first == '?') {
      offset++;
      return createToken(Kind.PARAMETER, start, "");
    }
    if ("()[]{}<>=+-*/%~&|^,.;:@!".indexOf(first) < 0) {
      throw source.createError(
          start, "Syntax error: Illegal input character U+%04X", text.codePointAt(start));
    }
    offset += LONG_SYMBOLS.stream().anyMatch(symbol -> text.startsWith(symbol, start)) ? 2 : 1;
    return createToken(Kind.SYMBOL, start, text.substring(start, offset));
  }

  private Token createToken(Kind kind, int start, String value) {
    return new Token(kind, text.substring(start, offset), value, start);
  }

  private static boolean isWordPart(char character) {
    return character == '_' || (character < 128 && Character.isLetterOrDigit(character));
  }

  private String scanWord() {
    int start = offset;
    while (offset < text.length() && isWordPart(text.charAt(offset))) {
      offset++;
    }
    return text.substring(start, offset);
  }

  private void skipSpace() {
    while (offset < text.length()) {
      char character = text.charAt(offset);
      if (Character.isWhitespace(character)
          || Character.isSpaceChar(character)
          || character == '\b'
          || character == '\uFEFF') {
        offset++;
      } else if (character == '#' || text.startsWith("--", offset)) {
        while (offset < text.length()
            && text.charAt(offset) != '\n'
            && text.charAt(offset) != '\r') {
          offset++;
        }
      } else if (text.startsWith("/*", offset)) {
        int start = offset;
        int end = text.indexOf("*/", start + 2);
        offset = end < 0 ? text.length() : end + 2;
        if (end < 0) {
          throw source.createError(start, "Syntax error: Unclosed comment");
        }
      } else {
        return;
      }
    }
  }

  private Token scanQuoted() {
    int start = offset;
    boolean isIdentifier = text.charAt(start) == '`';
    String prefix = isIdentifier ? "" : Ascii.toLowerCase(quote.group(1));
    String delimiter = isIdentifier ? "`" : quote.group(2);
    Kind kind =
        isIdentifier ? Kind.QUOTED_IDENTIFIER : prefix.contains("b") ? Kind.BYTES : Kind.STRING;
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    offset = quote.end();
    while (!text.startsWith(delimiter, offset)) {
      if (offset == text.length()
          || (delimiter.length() == 1
              && (text.charAt(offset) == '\n' || text.charAt(offset) == '\r'))) {
        throw source.createError(
            start, "Syntax error: Unclosed %s", isIdentifier ? "identifier" : "string literal");
      }
      if (text.charAt(offset) == '\r') {
        offset += text.startsWith("\r\n", offset) ? 2 : 1;
        bytes.write('\n');
      } else if (text.charAt(offset) != '\\' || offset + 1 == text.length()) {
        copyCodePoint(bytes);
      } else if (prefix.contains("r")) {
        copyCodePoint(bytes);
        copyCodePoint(bytes);
      } else {
        decodeEscape(kind, bytes);
      }
    }
    offset += delimiter.length();
    if (isIdentifier && bytes.size() == 0) {
      throw source.createError(start, "Syntax error: Invalid empty identifier");
    }
    return createToken(kind, start, bytes.toString(kind == Kind.BYTES ? ISO_8859_1 : UTF_8));
  }

  private void copyCodePoint(ByteArrayOutputStream bytes) {
    int codePoint = text.codePointAt(offset);
    if (codePoint < 128) {
      bytes.write(codePoint);
    } else {
      bytes.writeBytes(Character.toString(codePoint).getBytes(UTF_8));
    }
    offset += Character.charCount(codePoint);
  }

  private void decodeEscape(Kind kind, ByteArrayOutputStream bytes) {
    char letter = text.charAt(offset + 1);
    if (SIMPLE_ESCAPES.indexOf(letter) >= 0) {
      bytes.write(SIMPLE_ESCAPE_VALUES.charAt(SIMPLE_ESCAPES.indexOf(letter)));
      offset += 2;
      return;
    }
    boolean isOctal = letter >= '0' && letter <= '3';
    int digitCount =
        switch (letter) {
          case 'x', 'X' -> 2;
          case 'u' -> kind == Kind.BYTES ? 0 : 4;
          case 'U' -> kind == Kind.BYTES ? 0 : 8;
          default -> isOctal ? 3 : 0;
        };
    int digitsStart = offset + (isOctal ? 1 : 2);
    String digits = text.substring(digitsStart, Math.min(text.length(), digitsStart + digitCount));
    Integer value =
        digits.length() < digitCount || digits.startsWith("-")
            ? null
            : Ints.tryParse(digits, isOctal ? 8 : 16);
    if (value == null
        || !Character.isValidCodePoint(value)
        || (value >= 0xD800 && value <= 0xDFFF)) {
      throw source.createError(offset, "Syntax error: Illegal escape sequence \\%c", letter);
    }
    bytes.writeBytes(Character.toString(value).getBytes(kind == Kind.BYTES ? ISO_8859_1 : UTF_8));
    offset = digitsStart + digitCount;
  }

  private static void addStatement(Map<Integer, String> statements, int offset, String text) {
    statements.put(offset + text.length() - text.stripLeading().length(), text.strip());
  }
}
