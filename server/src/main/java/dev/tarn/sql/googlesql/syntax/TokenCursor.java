package dev.tarn.sql.googlesql.syntax;

import com.google.common.base.Ascii;
import dev.tarn.error.TarnException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Supplier;

/** The position of the parsers in a statement's tokens, and the depth of the tree at it. */
final class TokenCursor {
  private final SourceText source;
  private final List<Token> tokens;
  private final int[] closingIndexes;
  private int index;
  private int depth;

  TokenCursor(String sql, List<Token> tokens) {
    this.source = new SourceText(sql);
    this.tokens = tokens;
    this.closingIndexes = new int[tokens.size()];
    Deque<Integer> opened = new ArrayDeque<>();
    for (int token = 0; token < tokens.size(); token++) {
      closingIndexes[token] = tokens.size() - 1;
      if (tokens.get(token).matches("(")) {
        opened.push(token);
      } else if (tokens.get(token).matches(")") && !opened.isEmpty()) {
        closingIndexes[opened.pop()] = token;
      }
    }
  }

  Token peekToken(int distance) {
    return tokens.get(Math.clamp((long) index + distance, 0, tokens.size() - 1));
  }

  int getOffset() {
    return peekToken(0).start();
  }

  Token readToken() {
    Token token = peekToken(0);
    index++;
    return token;
  }

  boolean isAt(String... words) {
    for (int distance = 0; distance < words.length; distance++) {
      if (!peekToken(distance).matches(words[distance])) {
        return false;
      }
    }
    return true;
  }

  boolean acceptWords(String... words) {
    boolean matches = isAt(words);
    index += matches ? words.length : 0;
    return matches;
  }

  /** Reads one of {@code choices}, and returns it or the empty string. */
  String acceptChoice(String... choices) {
    for (String choice : choices) {
      if (acceptWords(choice)) {
        return choice;
      }
    }
    return "";
  }

  void expectWords(String... words) {
    for (String word : words) {
      if (!acceptWords(word)) {
        throw createSyntaxError("\"" + word + "\"");
      }
    }
  }

  String readIdentifier() {
    if (!peekToken(0).isIdentifier()) {
      throw createSyntaxError("an identifier");
    }
    return readToken().value();
  }

  /** After a dot, a reserved word is an identifier too. */
  String readFieldName() {
    return peekToken(0).kind() == Token.Kind.WORD ? readToken().value() : readIdentifier();
  }

  String readAlias() {
    return acceptWords("AS") || peekToken(0).isIdentifier() ? readIdentifier() : "";
  }

  <T> List<T> readList(Supplier<T> item) {
    List<T> items = new ArrayList<>();
    do {
      items.add(item.get());
    } while (acceptWords(","));
    return List.copyOf(items);
  }

  <T> List<T> readParenthesizedList(Supplier<T> item) {
    expectWords("(");
    List<T> items = readList(item);
    expectWords(")");
    return items;
  }

  /**
   * Whether the parenthesis at the cursor encloses a query, rather than an expression or a join.
   */
  boolean isAtSubquery() {
    for (int distance = 1; isAt("(") && distance <= Parser.MAX_DEPTH; distance++) {
      Token token = peekToken(distance);
      if (!token.matches("(")) {
        return token.matches("SELECT")
            || token.matches("FROM")
            || (token.matches("WITH") && !peekToken(distance + 1).matches("("));
      }
      String following = peekToken(closingIndexes[index + distance] + 1 - index).getKeyword();
      if (!following.equals(")")) {
        return following.matches("UNION|INTERSECT|EXCEPT|ORDER|LIMIT|\\|>");
      }
    }
    return false;
  }

  /** Adds a level to the tree, and returns the depth to restore after it. */
  int increaseDepth() {
    if (depth >= Parser.MAX_DEPTH) {
      throw source.createError(
          getOffset(), "The query is nested deeper than the limit of %d levels", Parser.MAX_DEPTH);
    }
    return depth++;
  }

  void restoreDepth(int previous) {
    depth = previous;
  }

  /** Refuses {@code construct} if the next tokens are {@code words}. */
  void refuseWords(String construct, String... words) {
    if (isAt(words)) {
      throw createUnsupportedError(construct);
    }
  }

  TarnException createUnsupportedError(String construct) {
    return source.createUnsupportedError(getOffset(), construct);
  }

  TarnException createError(String message) {
    return source.createError(getOffset(), "Syntax error: %s", message);
  }

  TarnException createSyntaxError(String expected) {
    if (isAt("@", "{") || isAt("@@")) {
      return createUnsupportedError(isAt("@@") ? "A system variable" : "A hint");
    }
    Token token = peekToken(0);
    return createError(
        "Expected "
            + expected
            + " but got "
            + (token.kind() == Token.Kind.END
                ? "the end of the statement"
                : token.isLiteral()
                    ? "a literal"
                    : "\"" + Ascii.truncate(token.text(), 60, "...") + "\""));
  }
}
