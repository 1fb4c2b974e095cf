package dev.tarn.sql.write;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;

import com.google.common.base.Ascii;
import dev.tarn.engine.DuckSql;
import dev.tarn.error.ErrorCode;
import dev.tarn.error.TarnException;
import dev.tarn.sql.dialect.Dialect;
import dev.tarn.sql.googlesql.syntax.Lexer;
import dev.tarn.sql.googlesql.syntax.SourceText;
import dev.tarn.sql.parser.SqlTokens;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** The tokens of a statement in any dialect. An index outside them reads as an END token. */
final class StatementTokens {
  /** An {@code OTHER_LITERAL} is one whose value is not decoded here. */
  enum Kind {
    WORD,
    QUOTED_IDENTIFIER,
    STRING,
    NUMBER,
    OTHER_LITERAL,
    PARAMETER,
    SYMBOL,
    END
  }

  /**
   * @param value an identifier or a string as it is meant. For a parameter, its number from 1, or
   *     its name
   */
  record Item(Kind kind, String text, String value, int start) {}

  /** The tokens from {@code first} to before {@code end}. */
  record Span(int first, int end) {
    boolean isEmpty() {
      return first >= end;
    }

    int size() {
      return end - first;
    }
  }

  private final String source;
  private final Dialect dialect;
  private final List<Item> items = new ArrayList<>();
  private final IntFunction<TarnException.Position> positionByOffset;
  private final Supplier<String> redactedText;

  StatementTokens(String source, Dialect dialect) {
    this.source = source;
    this.dialect = dialect;
    if (dialect == Dialect.GOOGLESQL) {
      readGoogleTokens();
      positionByOffset = new SourceText(source)::findPosition;
      redactedText = () -> Lexer.redactLiterals(source);
    } else {
      SqlTokens tokens = new SqlTokens(source);
      readTokens(tokens);
      positionByOffset = tokens::findPosition;
      redactedText = tokens::redactLiterals;
    }
    while (matches(size() - 1, ";")) {
      items.removeLast();
    }
  }

  private void readGoogleTokens() {
    int placeholderCount = 0;
    for (dev.tarn.sql.googlesql.syntax.Token token : Lexer.listTokens(source)) {
      Kind kind =
          switch (token.kind()) {
            case WORD -> Kind.WORD;
            case QUOTED_IDENTIFIER -> Kind.QUOTED_IDENTIFIER;
            case STRING -> Kind.STRING;
            case BYTES -> Kind.OTHER_LITERAL;
            case INTEGER, FLOAT -> Kind.NUMBER;
            case PARAMETER -> Kind.PARAMETER;
            case SYMBOL -> Kind.SYMBOL;
            case END -> Kind.END;
          };
      if (kind != Kind.END) {
        items.add(
            new Item(
                kind,
                token.text(),
                token.text().equals("?") ? Integer.toString(++placeholderCount) : token.value(),
                token.start()));
      }
    }
  }

  private void readTokens(SqlTokens tokens) {
    int placeholderCount = 0;
    for (int index = 0; index < tokens.size(); index++) {
      String text = tokens.getText(index);
      int start = tokens.getStart(index);
      if (tokens.isLiteral(index)) {
        items.add(
            tokens
                .findString(index)
                .map(value -> new Item(Kind.STRING, text, value, start))
                .orElseGet(() ->
                    new Item(
                        text.charAt(0) == '.' || Character.isDigit(text.charAt(0))
                            ? Kind.NUMBER
                            : Kind.OTHER_LITERAL,
                        text,
                        text,
                        start)));
      } else if (tokens.getParameterNumber(index) > 0) {
        items.add(
            new Item(
                Kind.PARAMETER, text, Integer.toString(tokens.getParameterNumber(index)), start));
      } else if (text.equals("?") && dialect == Dialect.DUCKDB) {
        items.add(new Item(Kind.PARAMETER, text, Integer.toString(++placeholderCount), start));
      } else if (text.startsWith("\"") || text.startsWith("`")) {
        items.add(new Item(Kind.QUOTED_IDENTIFIER, text, tokens.getIdentifier(index), start));
      } else {
        items.add(
            new Item(
                tokens.isName(index) ? Kind.WORD : Kind.SYMBOL,
                text,
                dialect == Dialect.POSTGRES ? Ascii.toLowerCase(text) : text,
                start));
      }
    }
    if (placeholderCount > 0 && tokens.countParameters() > 0) {
      throw new TarnException(
          INVALID_INPUT, "A statement can have parameters as ? or as $1, but not both.");
    }
  }

  Dialect getDialect() {
    return dialect;
  }

  boolean isGoogleSql() {
    return dialect == Dialect.GOOGLESQL;
  }

  int size() {
    return items.size();
  }

  Item getItem(int index) {
    return index >= 0 && index < items.size()
        ? items.get(index)
        : new Item(Kind.END, "", "", source.length());
  }

  int getEnd(int index) {
    return getItem(index).start() + getItem(index).text().length();
  }

  /** As written, with its comments. */
  String getText(Span span) {
    return span.isEmpty()
        ? ""
        : source.substring(getItem(span.first()).start(), getEnd(span.end() - 1));
  }

  String redactLiterals() {
    return redactedText.get();
  }

  /** A symbol, or a word in upper case. Empty for any other token, and for a word after a dot. */
  String getKeyword(int index) {
    Item item = getItem(index);
    return item.kind() == Kind.SYMBOL
        ? item.text()
        : item.kind() == Kind.WORD && !getItem(index - 1).text().equals(".")
            ? Ascii.toUpperCase(item.text())
            : "";
  }

  /** Whether the tokens from {@code first} on are these keywords or symbols. */
  boolean matches(int first, String... keywords) {
    return IntStream.range(0, keywords.length)
        .allMatch(offset -> getKeyword(first + offset).equals(keywords[offset]));
  }

  boolean isIdentifier(int index) {
    return getItem(index).kind() == Kind.WORD || getItem(index).kind() == Kind.QUOTED_IDENTIFIER;
  }

  /**
   * The first token of {@code span} that is outside all brackets, CASE expressions and type names
   * that open in it, and satisfies {@code isMatch}; or its end.
   */
  int findTopLevel(Span span, IntPredicate isMatch) {
    Deque<String> closers = new ArrayDeque<>();
    for (int index = span.first(); index < span.end(); index++) {
      String keyword = getKeyword(index);
      if (closers.isEmpty() && isMatch.test(index)) {
        return index;
      }
      String closer =
          switch (keyword) {
            case "(" -> ")";
            case "[" -> "]";
            case "{" -> "}";
            case "CASE" -> closers.isEmpty() || "END".equals(closers.peek()) ? "END" : "";
            case "<" ->
                isGoogleSql() && (matches(index - 1, "STRUCT") || matches(index - 1, "ARRAY"))
                    ? ">"
                    : "";
            default -> "";
          };
      if (!closer.isEmpty()) {
        closers.push(closer);
      } else if (keyword.equals(closers.peek())) {
        closers.pop();
      } else if (keyword.equals(")") || keyword.equals("]") || keyword.equals("}")) {
        throw createError(INVALID_INPUT, index, "The bracket", "closes nothing that is open.");
      }
    }
    if (!closers.isEmpty()) {
      throw createError(
          INVALID_INPUT, span.end(), "The statement", "lacks a closing " + closers.peek() + ".");
    }
    return span.end();
  }

  /** The tokens between the parenthesis at {@code opening} and the one that closes it. */
  Span findInside(int opening) {
    return new Span(
        opening + 1, findTopLevel(new Span(opening + 1, size()), index -> matches(index, ")")));
  }

  TarnException.Position findPosition(int offset) {
    return positionByOffset.apply(offset);
  }

  /**
   * An error that reads: {@code subject}, the position of the token {@code index}, {@code
   * predicate}.
   */
  TarnException createError(ErrorCode code, int index, String subject, String predicate) {
    TarnException.Position position =
        findPosition(index < size() ? getItem(index).start() : getEnd(size() - 1));
    return new TarnException(code, "%s %s %s", subject, position, predicate).withPosition(position);
  }

  String quoteIdentifier(String name) {
    return isGoogleSql() ? Lexer.quoteIdentifier(name) : DuckSql.quoteIdentifier(name);
  }
}
