package dev.tarn.sql.googlesql.syntax;

import com.google.common.collect.Lists;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Parses a FROM clause. */
final class FromParser {
  private final TokenCursor cursor;
  private final ExpressionParser expressions;
  private final Supplier<Query> subqueries;

  FromParser(TokenCursor cursor, ExpressionParser expressions, Supplier<Query> subqueries) {
    this.cursor = cursor;
    this.expressions = expressions;
    this.subqueries = subqueries;
  }

  static boolean isAtSetOperator(TokenCursor cursor) {
    int distance = cursor.isAt("INNER") || cursor.isAt("LEFT") || cursor.isAt("FULL") ? 1 : 0;
    Token operator =
        cursor.peekToken(cursor.peekToken(distance).matches("OUTER") ? distance + 1 : distance);
    return operator.matches("UNION") || operator.matches("INTERSECT") || operator.matches("EXCEPT");
  }

  FromItem readJoins() {
    int depth = cursor.increaseDepth();
    FromItem joins = readJoinsAfter(readItem());
    cursor.restoreDepth(depth);
    return joins;
  }

  FromItem readJoinsAfter(FromItem first) {
    FromItem left = first;
    while (!isAtSetOperator(cursor)) {
      int offset = cursor.getOffset();
      cursor.refuseWords("NATURAL JOIN", "NATURAL");
      String kind =
          cursor.isAt("JOIN")
              ? "INNER"
              : cursor.acceptChoice(",", "CROSS", "INNER", "LEFT", "RIGHT", "FULL");
      if (kind.isEmpty()) {
        break;
      }
      if (kind.matches("LEFT|RIGHT|FULL")) {
        cursor.acceptWords("OUTER");
      }
      if (!kind.equals(",")) {
        cursor.refuseWords("A join hint", "HASH");
        cursor.expectWords("JOIN");
      }
      cursor.increaseDepth();
      FromItem right = readItem();
      boolean isCross = kind.matches(",|CROSS");
      Expression condition = isCross ? null : expressions.readClause("ON");
      List<String> using =
          !isCross && condition == null && cursor.acceptWords("USING")
              ? cursor.readParenthesizedList(cursor::readIdentifier)
              : List.of();
      left = new FromItem.Join(offset, kind, left, right, condition, using);
    }
    cursor.refuseWords("A second ON clause for a join without parentheses", "ON");
    return left;
  }

  private FromItem readItem() {
    return readPivots(readPrimary());
  }

  FromItem readPivots(FromItem input) {
    FromItem item = input;
    if (cursor.isAt("PIVOT", "(")) {
      item = readPivot(item);
    } else if (isAtUnpivot()) {
      item = readUnpivot(item);
    }
    cursor.refuseWords("TABLESAMPLE", "TABLESAMPLE");
    cursor.refuseWords("MATCH_RECOGNIZE", "MATCH_RECOGNIZE");
    return item;
  }

  private FromItem readPrimary() {
    int offset = cursor.getOffset();
    cursor.refuseWords("LATERAL", "LATERAL");
    if (cursor.isAtSubquery()) {
      return new FromItem.Derived(offset, subqueries.get(), readAlias());
    }
    if (cursor.acceptWords("(")) {
      FromItem join = readJoins();
      cursor.expectWords(")");
      return join;
    }
    if (cursor.acceptWords("UNNEST", "(")) {
      Expression array = expressions.readExpression();
      cursor.refuseWords("UNNEST of several arrays", ",");
      cursor.expectWords(")");
      return new FromItem.Unnest(offset, array, readAlias(), readOffsetAlias());
    }
    List<String> path = Lists.newArrayList(readDashedName(cursor.readIdentifier()));
    while (cursor.acceptWords(".")) {
      path.add(readDashedName(cursor.readFieldName()));
    }
    cursor.refuseWords("The table function " + String.join(".", path), "(");
    cursor.refuseWords("A wildcard table", "*");
    String alias = readAlias();
    Expression systemTime = null;
    if (cursor.acceptWords("FOR", "SYSTEM_TIME") || cursor.acceptWords("FOR", "SYSTEM", "TIME")) {
      cursor.expectWords("AS", "OF");
      systemTime = expressions.readExpression();
      alias = alias.isEmpty() ? readAlias() : alias;
    }
    return new FromItem.Table(offset, List.copyOf(path), alias, systemTime, readOffsetAlias());
  }

  /** Continues a name such as {@code my-project-1}, which needs no quotes here. */
  private String readDashedName(String first) {
    StringBuilder name = new StringBuilder(first);
    while (cursor.peekToken(-1).end() == cursor.getOffset()
        && (cursor.isAt("-")
            || cursor.peekToken(0).kind() == Token.Kind.WORD
            || cursor.peekToken(0).kind() == Token.Kind.INTEGER)) {
      name.append(cursor.readToken().text());
    }
    return name.toString();
  }

  private boolean isAtUnpivot() {
    return cursor.isAt("UNPIVOT", "(")
        || cursor.isAt("UNPIVOT", "INCLUDE")
        || cursor.isAt("UNPIVOT", "EXCLUDE");
  }

  private String readAlias() {
    return cursor.isAt("PIVOT", "(") || isAtUnpivot() || cursor.isAt("MATCH_RECOGNIZE", "(")
        ? ""
        : cursor.readAlias();
  }

  private @Nullable String readOffsetAlias() {
    return cursor.acceptWords("WITH", "OFFSET") ? readAlias() : null;
  }

  private FromItem readPivot(FromItem input) {
    int offset = cursor.getOffset();
    cursor.expectWords("PIVOT", "(");
    List<Query.Item> aggregates = cursor.readList(expressions::readItem);
    cursor.expectWords("FOR");
    Expression key = expressions.readComparisonOperand();
    cursor.expectWords("IN");
    List<Query.Item> values = cursor.readParenthesizedList(expressions::readItem);
    cursor.expectWords(")");
    return new FromItem.Pivot(offset, input, aggregates, key, values, readAlias());
  }

  private FromItem readUnpivot(FromItem input) {
    int offset = cursor.getOffset();
    cursor.expectWords("UNPIVOT");
    boolean includesNulls = cursor.acceptWords("INCLUDE", "NULLS");
    if (!includesNulls) {
      cursor.acceptWords("EXCLUDE", "NULLS");
    }
    cursor.expectWords("(");
    List<String> valueNames = readNames();
    cursor.expectWords("FOR");
    String labelName = cursor.readIdentifier();
    cursor.expectWords("IN");
    List<FromItem.UnpivotGroup> groups =
        cursor.readParenthesizedList(() ->
            new FromItem.UnpivotGroup(
                readNames(),
                cursor.acceptWords("AS") || cursor.peekToken(0).isLiteral()
                    ? expressions.readExpression()
                    : null));
    cursor.expectWords(")");
    return new FromItem.Unpivot(
        offset, input, includesNulls, valueNames, labelName, groups, readAlias());
  }

  private List<String> readNames() {
    return cursor.isAt("(")
        ? cursor.readParenthesizedList(cursor::readIdentifier)
        : List.of(cursor.readIdentifier());
  }
}
