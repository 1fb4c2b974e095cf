package dev.tarn.sql.write;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static dev.tarn.error.ErrorCode.UNSUPPORTED;

import dev.tarn.error.TarnException;
import dev.tarn.sql.write.StatementTokens.Kind;
import dev.tarn.sql.write.StatementTokens.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.function.Supplier;

/** A position in a statement's tokens, with the steps that all its parsers share. */
final class StatementCursor {
  private final StatementTokens tokens;
  private int index;

  StatementCursor(StatementTokens tokens) {
    this.tokens = tokens;
  }

  StatementTokens getTokens() {
    return tokens;
  }

  int getIndex() {
    return index;
  }

  void moveTo(int next) {
    index = next;
  }

  String peekKeyword() {
    return tokens.getKeyword(index);
  }

  boolean isAtEnd() {
    return index >= tokens.size();
  }

  boolean isAt(String... keywords) {
    return tokens.matches(index, keywords);
  }

  boolean acceptKeywords(String... keywords) {
    boolean isMatch = isAt(keywords);
    index += isMatch ? keywords.length : 0;
    return isMatch;
  }

  /** Skips optional keywords. */
  void skipKeywords(String... keywords) {
    boolean _ = acceptKeywords(keywords);
  }

  void expectKeywords(String... keywords) {
    if (!acceptKeywords(keywords)) {
      throw createSyntaxError(String.join(" ", keywords));
    }
  }

  void expectEnd() {
    if (!isAtEnd()) {
      throw createSyntaxError("the end of the statement");
    }
  }

  /** It quotes no token, which could be a value. */
  TarnException createSyntaxError(String expected) {
    return tokens.createError(
        INVALID_INPUT, index, "Syntax error", "where " + expected + " is expected.");
  }

  TarnException createUnsupportedError(String construct, String remedy) {
    return tokens.createError(
        UNSUPPORTED, index, construct, ("is not supported. " + remedy).strip());
  }

  private String readValue(boolean isValid, String expected) {
    if (!isValid) {
      throw createSyntaxError(expected);
    }
    return tokens.getItem(index++).value();
  }

  String readIdentifier() {
    return readValue(
        tokens.isIdentifier(index) && !tokens.getItem(index).value().isEmpty(), "a name");
  }

  String readString() {
    return readValue(tokens.getItem(index).kind() == Kind.STRING, "a string literal");
  }

  int readInteger() {
    return Integer.parseInt(
        readValue(
            tokens.getItem(index).kind() == Kind.NUMBER
                && tokens.getItem(index).value().matches("\\d{1,9}"),
            "an integer"));
  }

  /** Identifiers with dots between them. */
  List<String> readPath() {
    List<String> parts = new ArrayList<>();
    do {
      parts.add(readIdentifier());
    } while (acceptKeywords("."));
    return parts;
  }

  /** In GoogleSQL, a part can have hyphens without quotes, as a project's name does. */
  ObjectName readName() {
    int first = index;
    List<String> parts = new ArrayList<>();
    do {
      int start = index;
      String part = readIdentifier();
      while (tokens.isGoogleSql()
          && isAt("-")
          && tokens.getEnd(index - 1) == tokens.getItem(index).start()) {
        index += 2;
        part = tokens.getText(new Span(start, index));
      }
      // The lexer takes the dot after a project such as p-1 for part of a number.
      parts.add(part.endsWith(".") && index > start + 1 ? part + readIdentifier() : part);
    } while (acceptKeywords("."));
    return new ObjectName(
        parts,
        tokens.isGoogleSql() || tokens.getItem(first).text().startsWith("`"),
        new Span(first, index));
  }

  <T> List<T> readList(Supplier<T> readItem) {
    List<T> values = new ArrayList<>();
    do {
      values.add(readItem.get());
    } while (acceptKeywords(",") && !isAt(")"));
    return values;
  }

  /** A list in parentheses, which may be empty. */
  <T> List<T> readEnclosedList(Supplier<T> readItem) {
    expectKeywords("(");
    List<T> values = isAt(")") ? List.of() : readList(readItem);
    expectKeywords(")");
    return values;
  }

  /**
   * At least one token, up to the end, a closing parenthesis, or a top-level token that {@code
   * isEnd}.
   */
  Span readSpan(String expected, IntPredicate isEnd) {
    Span span =
        new Span(
            index,
            tokens.findTopLevel(
                new Span(index, tokens.size()),
                next -> tokens.matches(next, ")") || isEnd.test(next)));
    if (span.isEmpty()) {
      throw createSyntaxError(expected);
    }
    index = span.end();
    return span;
  }

  Span readSpan(String expected, String... endKeywords) {
    List<String> keywords = List.of(endKeywords);
    return readSpan(
        expected,
        next ->
            keywords.contains(tokens.getKeyword(next))
                && !tokens.matches(next - 1, "DISTINCT", "FROM"));
  }
}
