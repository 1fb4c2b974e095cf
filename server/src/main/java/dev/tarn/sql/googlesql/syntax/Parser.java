package dev.tarn.sql.googlesql.syntax;

import com.google.common.collect.Lists;
import dev.tarn.sql.googlesql.syntax.Query.Item;
import dev.tarn.sql.googlesql.syntax.QueryBody.SetOperation;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Parses a query by recursive descent. It refuses by name the syntax that the tree cannot hold. */
public final class Parser {
  /** The limit on the depth of the tree, which bounds the recursion of every pass over it. */
  public static final int MAX_DEPTH = 200;

  private static final Pattern OTHER_STATEMENTS =
      Pattern.compile(
          "INSERT|UPDATE|DELETE|MERGE|TRUNCATE|CREATE|ALTER|DROP|UNDROP|GRANT|REVOKE|DECLARE|SET|BEGIN|COMMIT|ROLLBACK|CALL|EXECUTE|EXPORT|LOAD|ASSERT|IF|LOOP|WHILE|REPEAT|FOR|RAISE|GRAPH|TABLE");

  private final TokenCursor cursor;
  final ExpressionParser expressions;
  final FromParser fromItems;

  private Parser(String sql, List<Token> tokens) {
    this.cursor = new TokenCursor(sql, tokens);
    this.expressions = new ExpressionParser(cursor, this::readParenthesizedQuery);
    this.fromItems = new FromParser(cursor, expressions, this::readParenthesizedQuery);
  }

  /** Parses one query, which semicolons can follow. */
  public static Query parseQuery(String sql) {
    return parseQuery(sql, Lexer.listTokens(sql));
  }

  /** Parses the {@code tokens} that another dialect's lexer made of {@code sql}. */
  public static Query parseQuery(String sql, List<Token> tokens) {
    Parser parser = new Parser(sql, tokens);
    TokenCursor cursor = parser.cursor;
    if (OTHER_STATEMENTS.matcher(cursor.peekToken(0).getKeyword()).matches()) {
      throw cursor.createUnsupportedError("The statement " + cursor.peekToken(0).getKeyword());
    }
    Query query = parser.readQuery();
    boolean hasSemicolon = false;
    while (cursor.acceptWords(";")) {
      hasSemicolon = true;
    }
    if (cursor.peekToken(0).kind() != Token.Kind.END) {
      throw hasSemicolon
          ? cursor.createUnsupportedError("A second statement in one request")
          : cursor.createSyntaxError("the end of the statement");
    }
    return query;
  }

  Query readParenthesizedQuery() {
    cursor.expectWords("(");
    Query query = readQuery();
    cursor.expectWords(")");
    return query;
  }

  private Query readQuery() {
    int depth = cursor.increaseDepth();
    int offset = cursor.getOffset();
    boolean isRecursive = cursor.acceptWords("WITH", "RECURSIVE");
    List<Query.Definition> with =
        isRecursive || cursor.acceptWords("WITH")
            ? cursor.readList(this::readDefinition)
            : List.of();
    if (cursor.acceptWords("FROM")) {
      Query piped = new PipeParser(cursor, this, fromItems.readJoins()).readOperators();
      cursor.restoreDepth(depth);
      return new Query(offset, isRecursive, with, piped, List.of(), null, null);
    }
    QueryBody body = readSetOperation();
    List<Query.OrderItem> orderBy = expressions.readOrderBy();
    Expression limit = expressions.readClause("LIMIT");
    Expression skip = limit == null ? null : expressions.readClause("OFFSET");
    if (cursor.isAt("|>")) {
      Query input = new Query(offset, false, List.of(), body, orderBy, limit, skip);
      Query piped =
          new PipeParser(cursor, this, new FromItem.Derived(offset, input, "")).readOperators();
      cursor.restoreDepth(depth);
      return new Query(offset, isRecursive, with, piped, List.of(), null, null);
    }
    cursor.restoreDepth(depth);
    return new Query(offset, isRecursive, with, body, orderBy, limit, skip);
  }

  private Query.Definition readDefinition() {
    int offset = cursor.getOffset();
    String name = cursor.readIdentifier();
    cursor.expectWords("AS");
    return new Query.Definition(offset, name, readParenthesizedQuery());
  }

  private QueryBody readSetOperation() {
    List<QueryBody> operands = Lists.newArrayList(readOperand());
    SetOperation first = null;
    while (FromParser.isAtSetOperator(cursor)) {
      SetOperation next = readSetOperator();
      if (first != null
          && !(first.operator().equals(next.operator())
              && first.quantifier().equals(next.quantifier())
              && first.byName().equals(next.byName())
              && first.columnNames().equals(next.columnNames()))) {
        throw cursor.createError(
            "Different set operations cannot be used in the same query without parentheses");
      }
      first = first == null ? next : first;
      operands.add(readOperand());
    }
    return first == null
        ? operands.getFirst()
        : new SetOperation(
            first.offset(),
            first.operator(),
            first.quantifier(),
            first.byName(),
            first.columnNames(),
            List.copyOf(operands));
  }

  SetOperation readSetOperator() {
    int offset = cursor.getOffset();
    String mode = cursor.acceptChoice("INNER", "LEFT", "FULL");
    mode = cursor.acceptWords("OUTER") && mode.isEmpty() ? "FULL" : mode;
    String operator = cursor.readToken().getKeyword();
    String quantifier = cursor.acceptChoice("ALL", "DISTINCT");
    String defaultMode =
        cursor.acceptWords("BY", "NAME") || cursor.acceptWords("STRICT", "CORRESPONDING")
            ? "STRICT"
            : cursor.acceptWords("CORRESPONDING") ? "INNER" : "";
    if (defaultMode.isEmpty() && !mode.isEmpty()) {
      throw cursor.createSyntaxError("BY NAME");
    }
    List<String> columnNames =
        defaultMode.isEmpty() || cursor.acceptChoice("ON", "BY").isEmpty()
            ? List.of()
            : cursor.readParenthesizedList(cursor::readIdentifier);
    return new SetOperation(
        offset, operator, quantifier, mode.isEmpty() ? defaultMode : mode, columnNames, List.of());
  }

  private QueryBody readOperand() {
    if (cursor.isAt("(")) {
      return readParenthesizedQuery();
    }

    int offset = cursor.getOffset();
    cursor.expectWords("SELECT");
    cursor.refuseWords("A privacy clause (SELECT WITH)", "WITH");
    boolean isDistinct = cursor.acceptChoice("ALL", "DISTINCT").equals("DISTINCT");
    String valueKind =
        cursor.acceptWords("AS", "STRUCT")
            ? "STRUCT"
            : cursor.acceptWords("AS", "VALUE") ? "VALUE" : "";
    cursor.refuseWords("SELECT AS with a type's name", "AS");
    List<Query.SelectItem> items = readSelectList();
    FromItem from = cursor.acceptWords("FROM") ? fromItems.readJoins() : null;
    Expression where = expressions.readClause("WHERE");
    QueryBody.GroupBy groupBy = cursor.acceptWords("GROUP", "BY") ? readGroupBy() : null;
    Expression having = expressions.readClause("HAVING");
    List<QueryBody.NamedWindow> windows = readWindows();
    Expression qualify = expressions.readClause("QUALIFY");
    return new QueryBody.Select(
        offset,
        isDistinct,
        valueKind,
        items,
        from,
        where,
        groupBy,
        having,
        qualify,
        windows.isEmpty() ? readWindows() : windows);
  }

  List<Query.SelectItem> readSelectList() {
    List<Query.SelectItem> items = new ArrayList<>();
    do {
      items.add(readSelectItem());
    } while (cursor.acceptWords(",") && !isAtSelectListEnd());
    return List.copyOf(items);
  }

  private boolean isAtSelectListEnd() {
    return cursor.peekToken(0).kind() == Token.Kind.END
        || cursor
            .peekToken(0)
            .getKeyword()
            .matches("FROM|\\)|;|UNION|INTERSECT|EXCEPT|ORDER|LIMIT|\\|>");
  }

  private Query.SelectItem readSelectItem() {
    int offset = cursor.getOffset();
    Expression operand = cursor.acceptWords("*") ? null : expressions.readExpression();
    if (operand != null && !cursor.acceptWords(".", "*")) {
      return new Item(operand, cursor.readAlias());
    }
    List<String> except =
        cursor.isAt("EXCEPT", "(") && cursor.acceptWords("EXCEPT")
            ? cursor.readParenthesizedList(cursor::readIdentifier)
            : List.of();
    List<Item> replace =
        cursor.acceptWords("REPLACE")
            ? cursor.readParenthesizedList(expressions::readItem)
            : List.of();
    return new Query.Wildcard(offset, operand, except, replace);
  }

  private QueryBody.GroupBy readGroupBy() {
    int offset = cursor.getOffset();
    String kind =
        cursor.acceptWords("GROUPING", "SETS")
            ? "GROUPING SETS"
            : cursor.acceptChoice("ALL", "ROLLUP", "CUBE");
    List<Expression> items =
        switch (kind) {
          case "ALL" -> List.of();
          case "" -> cursor.readList(this::readGroupingItem);
          default -> cursor.readParenthesizedList(this::readGroupingItem);
        };
    cursor.refuseWords("A grouping key after " + kind, ",");
    return new QueryBody.GroupBy(offset, kind, items);
  }

  private Expression readGroupingItem() {
    int offset = cursor.getOffset();
    if (cursor.isAt("ROLLUP") || cursor.isAt("CUBE") || cursor.isAt("GROUPING", "SETS")) {
      throw cursor.createUnsupportedError(
          "ROLLUP, CUBE or GROUPING SETS among other grouping keys");
    }
    return cursor.acceptWords("(", ")")
        ? new Expression.Tuple(offset, List.of())
        : expressions.readExpression();
  }

  private List<QueryBody.NamedWindow> readWindows() {
    return cursor.acceptWords("WINDOW")
        ? cursor.readList(() -> {
          String name = cursor.readIdentifier();
          cursor.expectWords("AS");
          return new QueryBody.NamedWindow(name, expressions.readWindow());
        })
        : List.of();
  }
}
