package dev.tarn.sql.spark;

import static dev.tarn.sql.googlesql.type.AnalysisException.createUnsupported;
import static dev.tarn.sql.spark.Term.BOOLEAN;
import static dev.tarn.sql.spark.Term.DATE;
import static dev.tarn.sql.spark.Term.NULL_TYPE;
import static dev.tarn.sql.spark.Term.STRING;
import static dev.tarn.sql.spark.Term.TIMESTAMP;
import static dev.tarn.sql.spark.Term.TIMESTAMP_NTZ;
import static dev.tarn.sql.spark.Term.expandTemplate;

import com.google.common.base.Ascii;
import com.google.common.collect.Lists;
import dev.tarn.sql.googlesql.syntax.Expression;
import dev.tarn.sql.googlesql.syntax.Query;
import dev.tarn.sql.googlesql.syntax.Token;
import dev.tarn.sql.googlesql.type.Fragment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** Translates the expressions of one clause. */
record ExpressionTranslator(QueryTranslator queries, Scope scope) {
  /** Spark looks up a longer list in a hash set, where -0.0 is not 0.0. */
  private static final int MAX_FLOATING_LIST_SIZE = 10;

  static Expression removeParentheses(Expression expression) {
    return expression instanceof Expression.Parenthesized parenthesized
        ? removeParentheses(parenthesized.operand())
        : expression;
  }

  /** The parts of a dotted name, or none for any other expression. */
  static List<String> listPath(Expression expression) {
    if (expression instanceof Expression.Field field) {
      List<String> prefix = listPath(field.operand());
      return prefix.isEmpty()
          ? prefix
          : Stream.concat(prefix.stream(), Stream.of(field.name())).toList();
    }
    return expression instanceof Expression.Name name ? List.of(name.name()) : List.of();
  }

  private Casts getCasts() {
    return queries.casts();
  }

  private ScalarFunctions getFunctions() {
    return new ScalarFunctions(getCasts());
  }

  List<Term> translateAll(List<Expression> expressions) {
    return expressions.stream().map(this::translateExpression).toList();
  }

  /**
   * A condition of WHERE, HAVING or ON. Only among its conjuncts does Spark give IN with a subquery
   * its standard meaning; elsewhere it can return FALSE in place of NULL.
   */
  Term translateFilter(Expression condition) {
    return UnsupportedConstructException.locateErrors(
        condition.offset(),
        () ->
            switch (removeParentheses(condition)) {
              case Expression.Logical and when and.operator().equals("AND") ->
                  Term.joinTerms(
                      BOOLEAN,
                      "({})",
                      " AND ",
                      Lists.transform(and.operands(), this::translateFilter));
              case Expression.InQuery in -> translateMembership(in);
              default -> translateCondition(condition);
            });
  }

  private Term translateCondition(Expression condition) {
    return getFunctions().requireCondition(translateExpression(condition));
  }

  Term translateExpression(Expression expression) {
    return UnsupportedConstructException.locateErrors(
        expression.offset(),
        () ->
            switch (expression) {
              case Expression.Literal literal -> translateLiteral(literal.token());
              case Expression.TypedLiteral literal ->
                  getCasts()
                      .parseTime(
                          literal.token().value(),
                          switch (literal.typeName()) {
                            case "DATE" -> DATE;
                            case "TIMESTAMP" -> TIMESTAMP;
                            case "DATETIME" -> TIMESTAMP_NTZ;
                            default -> throw createUnsupported("A %s literal", literal.typeName());
                          });
              case Expression.Parenthesized parenthesized ->
                  translateExpression(parenthesized.operand());
              case Expression.Field field when listPath(field).isEmpty() ->
                  translateExpression(field.operand()).getField(field.name());
              case Expression.Name _, Expression.Field _ -> resolveName(listPath(expression));
              case Expression.Subscript subscript ->
                  getFunctions()
                      .readElement(
                          translateExpression(subscript.operand()),
                          translateExpression(subscript.index()));
              case Expression.Unary unary -> translateUnary(unary);
              case Expression.Binary binary -> translateBinary(binary);
              case Expression.Logical logical ->
                  Term.joinTerms(
                      BOOLEAN,
                      "({})",
                      " " + logical.operator() + " ",
                      Lists.transform(logical.operands(), this::translateCondition));
              case Expression.Between between -> {
                Term operand = translateExpression(between.operand());
                yield expandTemplate(
                    BOOLEAN,
                    (between.isNegated() ? "NOT " : "") + "($0 AND $1)",
                    getCasts().compareTerms(">=", operand, translateExpression(between.low())),
                    getCasts().compareTerms("<=", operand, translateExpression(between.high())));
              }
              case Expression.InList in -> translateList(in);
              case Expression.Case choice -> translateCase(choice);
              case Expression.Cast cast when cast.isSafe() -> throw createUnsupported("TRY_CAST");
              // The result of a cast is no literal, even if its operand is.
              case Expression.Cast cast ->
                  hideLiteral(
                      getCasts()
                          .castTerm(
                              translateExpression(cast.operand()), Casts.parseType(cast.type())));
              case Expression.Extract extract -> translateExtract(extract);
              case Expression.Call call -> translateCall(call);
              case Expression.Subquery subquery -> translateSubquery(subquery);
              case Expression.InQuery _ ->
                  throw createUnsupported(
                      "IN with a subquery outside the AND conditions of a filter");
              case Expression.Interval _ ->
                  throw createUnsupported(
                      "An INTERVAL that is not added to or subtracted from a time");
              case Expression.Tuple _, Expression.StructLiteral _ ->
                  throw createUnsupported("A STRUCT constructor");
              default -> throw createUnsupported("This kind of expression");
            });
  }

  static Term hideLiteral(Term term) {
    return term.getLiteral() == null ? term : expandTemplate(term.type(), "$0", term);
  }

  private static Term translateLiteral(Token token) {
    if (token.kind() == Token.Kind.WORD) {
      return token.matches("NULL")
          ? Term.createNull(NULL_TYPE)
          : Term.createLiteral(BOOLEAN, token.matches("TRUE"));
    }
    return token.kind() == Token.Kind.STRING
        ? Term.createLiteral(STRING, token.value())
        : Term.parseNumber(token.text());
  }

  private Term resolveName(List<String> path) {
    String name = String.join(".", path);
    return scope
        .findName(path)
        .orElseGet(() -> {
          if (!name.matches("(?i)current_(date|timestamp)")) {
            throw createUnsupported("The name %s, which matches no column,", name);
          }
          return getFunctions().translateCall(Ascii.toUpperCase(name), List.of());
        });
  }

  private Term translateUnary(Expression.Unary unary) {
    String operator = unary.operator();
    if (operator.equals("-")
        && unary.operand() instanceof Expression.Literal literal
        && literal.token().kind() == Token.Kind.FLOAT) {
      return Term.parseNumber("-" + literal.token().text());
    }
    return switch (operator) {
      case "-", "+" -> Arithmetic.applyUnary(operator, translateExpression(unary.operand()));
      case "NOT" -> expandTemplate(BOOLEAN, "NOT $0", translateCondition(unary.operand()));
      case "IS NULL", "IS NOT NULL" ->
          expandTemplate(BOOLEAN, "$0 " + operator, translateExpression(unary.operand()));
      default ->
          expandTemplate(
              BOOLEAN,
              "$0 " + operator.replace("UNKNOWN", "NULL"),
              translateCondition(unary.operand()));
    };
  }

  private Term translateBinary(Expression.Binary binary) {
    String operator =
        queries.lexer().getSpelling(binary.offset(), binary.operator().replace("NOT LIKE", "LIKE"));
    Term left = translateExpression(binary.left());
    if (binary.right() instanceof Expression.Interval interval && operator.matches("[+-]")) {
      Object count = translateExpression(interval.value()).getLiteral();
      if (!(count instanceof Long || count instanceof String)
          || !count.toString().matches("-?\\d{1,9}")) {
        throw createUnsupported("An INTERVAL that is not an integer literal");
      }
      return new TimeFunctions(getCasts())
          .addInterval(
              left,
              Long.parseLong(count.toString()) * (operator.equals("-") ? -1 : 1),
              interval.unit());
    }
    Term right = translateExpression(binary.right());
    return switch (operator) {
      case "+", "-", "*", "/", "%", "DIV" ->
          new Arithmetic(getCasts()).applyOperator(operator, left, right);
      case "||" -> getFunctions().translateCall("CONCAT", List.of(left, right));
      case "=",
          "==",
          "!=",
          "<>",
          "<",
          "<=",
          ">",
          ">=",
          "IS DISTINCT FROM",
          "IS NOT DISTINCT FROM" ->
          getCasts().compareTerms(operator, left, right);
      case "<=>" -> getCasts().compareTerms("IS NOT DISTINCT FROM", left, right);
      case "LIKE", "ILIKE" ->
          expandTemplate(
              BOOLEAN,
              binary.operator().startsWith("NOT") ? "NOT $0" : "$0",
              getFunctions().matchPattern(operator, left, right));
      default -> throw createUnsupported("The operator %s", operator);
    };
  }

  private Term translateList(Expression.InList in) {
    if (!in.operator().equals("IN")) {
      throw createUnsupported("%s", in.operator());
    }
    Term operand = translateExpression(in.operand()).requireComparable();
    List<Term> terms = Lists.newArrayList(operand);
    List<Term> items = translateAll(in.items());
    // Outside ANSI mode a string in the list makes it compare as strings, so all must be canonical.
    boolean isCanonical =
        items.stream()
            .allMatch(item ->
                item.getLiteral() instanceof String text
                    && (operand.isIntegral()
                        || (operand.type().equals(DATE) && text.length() == 10)));
    items.forEach(item -> terms.add(isCanonical ? getCasts().adaptLiteral(item, operand) : item));
    List<Term> unified = getCasts().unifyTerms("IN", terms);
    if (unified.getFirst().isFloating() && items.size() > MAX_FLOATING_LIST_SIZE) {
      throw createUnsupported("IN with more than %d floating-point values", MAX_FLOATING_LIST_SIZE);
    }
    return expandTemplate(
        BOOLEAN,
        in.isNegated() ? "$0 NOT IN $1" : "$0 IN $1",
        unified.getFirst(),
        Term.joinTerms(BOOLEAN, "({})", ", ", unified.subList(1, unified.size())));
  }

  private Term translateMembership(Expression.InQuery in) {
    QueryTranslator.Relation values = translateSingleColumn(in.query());
    List<Term> unified =
        getCasts()
            .unifyTerms(
                "IN",
                List.of(
                    translateExpression(in.operand()).requireComparable(),
                    values.columns().getFirst().term()));
    return new Term(
        Fragment.format(
            "({} {} (SELECT {} FROM {}))",
            unified.getFirst().sql(),
            in.isNegated() ? "NOT IN" : "IN",
            unified.getLast().sql(),
            values.sql()),
        BOOLEAN);
  }

  private Term translateSubquery(Expression.Subquery subquery) {
    if (subquery.keyword().equals("ARRAY")) {
      throw createUnsupported("The function ARRAY");
    }
    if (subquery.keyword().equals("EXISTS")) {
      return new Term(
          Fragment.format(
                  "(EXISTS ({}))",
                  queries.translateQuery(subquery.query(), scope.enterSubquery()).sql())
              .markAs(Fragment.Kind.QUERY),
          BOOLEAN);
    }
    QueryTranslator.Relation values = translateSingleColumn(subquery.query());
    Term value = values.columns().getFirst().term();
    return new Term(
        Fragment.format("(SELECT {} FROM {})", value.sql(), values.sql())
            .markAs(Fragment.Kind.QUERY),
        value.type());
  }

  private QueryTranslator.Relation translateSingleColumn(Query query) {
    QueryTranslator.Relation result = queries.translateQuery(query, scope.enterSubquery());
    if (result.columns().size() != 1) {
      throw createUnsupported("A subquery of %d columns in place of one", result.columns().size());
    }
    return queries.deriveTable(result, List.of());
  }

  private Term translateCase(Expression.Case choice) {
    Term operand = choice.operand() == null ? null : translateExpression(choice.operand());
    List<Term> conditions = new ArrayList<>();
    List<Term> results = new ArrayList<>();
    for (Expression.When branch : choice.branches()) {
      Term condition = translateExpression(branch.condition());
      conditions.add(
          operand == null ? condition : getCasts().compareTerms("=", operand, condition));
      results.add(translateExpression(branch.result()));
    }
    results.add(
        choice.otherwise() == null
            ? Term.createNull(NULL_TYPE)
            : translateExpression(choice.otherwise()));
    return getFunctions().translateCase(conditions, results);
  }

  private Term translateExtract(Expression.Extract extract) {
    String field = Ascii.toUpperCase(String.join(".", listPath(extract.part())));
    String function =
        switch (field) {
          case "YEAR", "QUARTER", "MONTH", "DAY", "HOUR", "MINUTE", "DAYOFWEEK" -> field;
          case "WEEK" -> "WEEKOFYEAR";
          case "DOW" -> "DAYOFWEEK";
          case "DOY" -> "DAYOFYEAR";
          default -> throw createUnsupported("EXTRACT of %s", field);
        };
    return getFunctions().translateCall(function, List.of(translateExpression(extract.operand())));
  }

  private Term translateCall(Expression.Call call) {
    Expression.Modifiers modifiers = call.modifiers();
    boolean isAggregate = AggregateFunctions.isAggregate(call.name());
    if (!modifiers.equals(
        new Expression.Modifiers(
            modifiers.isDistinct() && isAggregate, "", null, List.of(), null))) {
      throw createUnsupported("The function %s with a clause in its arguments", call.name());
    }
    if (!isAggregate && call.window() == null) {
      return getFunctions().translateCall(call.name(), translateAll(call.arguments()));
    }
    boolean countsRows =
        call.name().equals("COUNT")
            && !modifiers.isDistinct()
            && call.arguments().size() == 1
            && call.arguments().getFirst() instanceof Expression.Star;
    List<Term> arguments =
        countsRows
            ? List.of(Term.parseNumber("1"))
            : new ExpressionTranslator(
                    queries, call.window() == null ? scope.enterAggregate() : scope)
                .translateAll(call.arguments());
    return new AggregateFunctions(
            getCasts(),
            modifiers.isDistinct() ? "DISTINCT" : "",
            call.window() == null ? null : translateWindow(call.window()))
        .translateCall(call.name(), arguments);
  }

  private Fragment translateWindow(Expression.Window window) {
    if (!window.baseName().isEmpty()) {
      throw createUnsupported("The named window %s", window.baseName());
    }
    Expression.Frame frame = window.frame();
    return Fragment.format(
        "{}{}{}",
        formatClause(
            "PARTITION BY",
            Term.listFragments(
                Lists.transform(translateAll(window.partitionBy()), Term::requireComparable))),
        translateOrder(window.orderBy(), this::translateExpression),
        frame == null
            ? ""
            : " %s BETWEEN %s AND %s"
                .formatted(
                    frame.unit(),
                    formatBound(frame, frame.start()),
                    formatBound(frame, frame.end())));
  }

  private String formatBound(Expression.Frame frame, Expression.Bound bound) {
    if (bound.distance() == null) {
      return bound.direction().equals("CURRENT ROW")
          ? bound.direction()
          : "UNBOUNDED " + bound.direction();
    }
    if (!frame.unit().equals("ROWS")
        || !(translateExpression(bound.distance()).getLiteral() instanceof Long count)
        || count < 0) {
      throw createUnsupported("A window frame with a distance other than a number of ROWS");
    }
    return count + " " + bound.direction();
  }

  /** NULL sorts before every value, unless the item says otherwise. */
  static Fragment translateOrder(
      List<Query.OrderItem> items, Function<Expression, Term> translateKey) {
    return formatClause(
        "ORDER BY",
        items.stream()
            .map(item ->
                Fragment.format(
                    "{} {} NULLS {}",
                    translateKey.apply(item.expression()).requireComparable().sql(),
                    item.isDescending() ? "DESC" : "ASC",
                    !item.nulls().isEmpty()
                        ? item.nulls()
                        : item.isDescending() ? "LAST" : "FIRST"))
            .toList());
  }

  static Fragment formatClause(String keywords, List<Fragment> items) {
    return items.isEmpty()
        ? Fragment.createText("")
        : Fragment.format(" {} {}", keywords, Fragment.join(", ", items));
  }
}
