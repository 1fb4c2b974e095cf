package dev.tarn.sql.write;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;

import com.google.common.collect.Streams;
import dev.tarn.sql.write.StatementTokens.Span;
import dev.tarn.sql.write.WriteStatement.Action;
import dev.tarn.sql.write.WriteStatement.Assignment;
import dev.tarn.sql.write.WriteStatement.Clause;
import dev.tarn.sql.write.WriteStatement.Match;
import dev.tarn.sql.write.WriteStatement.Matching;
import dev.tarn.sql.write.WriteStatement.RowChange;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Parses INSERT, DELETE, UPDATE, MERGE and TRUNCATE. */
final class RowStatementParser {
  private static final Set<String> QUERY_STARTS =
      Set.of("SELECT", "WITH", "FROM", "VALUES", "TABLE", "(");
  private static final Set<String> AFTER_TARGET = Set.of("SET", "USING", "WHERE");
  private static final Set<String> QUERY_CLAUSES =
      Set.of(
          "UNION",
          "EXCEPT",
          "INTERSECT",
          "GROUP",
          "HAVING",
          "QUALIFY",
          "WINDOW",
          "ORDER",
          "LIMIT",
          "SELECT",
          "WHERE");
  private static final int MAX_CLAUSES = 100;

  private final StatementCursor cursor;
  private final StatementTokens tokens;
  private final Span with;

  /** {@code cursor} stands after the WITH clause. */
  RowStatementParser(StatementCursor cursor) {
    this.cursor = cursor;
    this.tokens = cursor.getTokens();
    this.with = new Span(0, cursor.getIndex());
  }

  WriteStatement readStatement() {
    refuseClause("RETURNING", "Query the table afterwards.");
    refuseClause("THEN RETURN", "Query the table afterwards.");
    refuseClause("ON CONFLICT", "Iceberg has no unique keys: use MERGE.");
    refuseClause("INSERT OR", "Iceberg has no unique keys: use MERGE.");
    refuseClause("ASSERT_ROWS_MODIFIED", "");
    String command = cursor.peekKeyword();
    cursor.expectKeywords(command);
    return switch (command) {
      case "INSERT" -> readInsert();
      case "DELETE" -> readDelete();
      case "UPDATE" -> readUpdate();
      case "MERGE" -> readMerge();
      default -> readTruncate();
    };
  }

  private void refuseClause(String clause, String remedy) {
    String[] keywords = clause.split(" ", -1);
    int index =
        tokens.findTopLevel(
            new Span(with.end(), tokens.size()), next -> tokens.matches(next, keywords));
    if (index < tokens.size()) {
      cursor.moveTo(index);
      throw cursor.createUnsupportedError(clause, remedy);
    }
  }

  private WriteStatement readTruncate() {
    cursor.skipKeywords("TABLE");
    return new WriteStatement.Truncate(cursor.readList(cursor::readName));
  }

  private WriteStatement readInsert() {
    boolean isOverwrite = cursor.acceptKeywords("OVERWRITE");
    cursor.skipKeywords("INTO");
    cursor.skipKeywords("TABLE");
    ObjectName table = cursor.readName();
    if (cursor.acceptKeywords("AS")) {
      String _ = cursor.readIdentifier();
    }
    boolean hasColumns =
        cursor.isAt("(")
            && !(QUERY_STARTS.contains(tokens.getKeyword(cursor.getIndex() + 1))
                && !tokens.getKeyword(cursor.getIndex() + 2).matches("[,)]"));
    List<String> columns = hasColumns ? cursor.readEnclosedList(cursor::readIdentifier) : List.of();
    cursor.skipKeywords("BY", "POSITION");
    Matching matching =
        hasColumns
            ? Matching.LISTED
            : cursor.acceptKeywords("BY", "NAME") ? Matching.BY_NAME : Matching.BY_POSITION;
    if (cursor.acceptKeywords("DEFAULT", "VALUES")) {
      return new WriteStatement.Insert(
          with, table, List.of(), Matching.LISTED, null, List.of(List.of()), isOverwrite);
    }
    int queryStart = cursor.getIndex();
    if (!QUERY_STARTS.contains(cursor.peekKeyword())) {
      throw cursor.createSyntaxError("VALUES or a query");
    }
    if (matching != Matching.BY_NAME && cursor.acceptKeywords("VALUES")) {
      List<List<Span>> values = cursor.readList(this::readValues);
      if (cursor.isAtEnd()) {
        return new WriteStatement.Insert(with, table, columns, matching, null, values, isOverwrite);
      }
    }
    cursor.moveTo(queryStart);
    return new WriteStatement.Insert(
        with, table, columns, matching, cursor.readSpan("a query"), List.of(), isOverwrite);
  }

  private List<Span> readValues() {
    cursor.expectKeywords("(");
    List<Span> values = cursor.readList(() -> cursor.readSpan("a value", ","));
    cursor.expectKeywords(")");
    return values;
  }

  private @Nullable String readAlias() {
    boolean hasAlias =
        cursor.acceptKeywords("AS")
            || (tokens.isIdentifier(cursor.getIndex())
                && !AFTER_TARGET.contains(cursor.peekKeyword()));
    return hasAlias ? cursor.readIdentifier() : null;
  }

  /** Tables are not put in brackets, so nothing that would end a FROM clause may be among them. */
  private Span readSource(IntPredicate isEnd) {
    return cursor.readSpan(
        "a table", index -> isEnd.test(index) || QUERY_CLAUSES.contains(tokens.getKeyword(index)));
  }

  private @Nullable Span readWhere() {
    if (cursor.acceptKeywords("WHERE")) {
      return cursor.readSpan("a condition", "ORDER", "LIMIT");
    }
    if (tokens.isGoogleSql()) {
      throw cursor.createSyntaxError("WHERE, or WHERE true for all rows,");
    }
    return null;
  }

  private RowChange readDelete() {
    if (!cursor.acceptKeywords("FROM") && !tokens.isGoogleSql()) {
      throw cursor.createSyntaxError("FROM");
    }
    ObjectName table = cursor.readName();
    String alias = readAlias();
    Span source = cursor.acceptKeywords("USING") ? readSource(_ -> false) : null;
    return new RowChange(
        "DELETE",
        with,
        table,
        alias,
        source,
        readWhere(),
        List.of(),
        List.of(new Clause(Match.MATCHED, null, Action.DELETE, Matching.LISTED, List.of())));
  }

  private RowChange readUpdate() {
    ObjectName table = cursor.readName();
    String alias = readAlias();
    cursor.expectKeywords("SET");
    Clause clause =
        new Clause(Match.MATCHED, null, Action.UPDATE, Matching.LISTED, readAssignments());
    Span source = cursor.acceptKeywords("FROM") ? readSource(_ -> false) : null;
    return new RowChange(
        "UPDATE", with, table, alias, source, readWhere(), List.of(), List.of(clause));
  }

  private List<Assignment> readAssignments() {
    return cursor
        .readList(() -> {
          if (cursor.isAt("(")) {
            List<List<String>> paths = cursor.readEnclosedList(cursor::readPath);
            cursor.expectKeywords("=");
            cursor.skipKeywords("ROW");
            return pairValues(paths);
          }
          List<String> path = cursor.readPath();
          cursor.expectKeywords("=");
          return List.of(
              new Assignment(path, cursor.readSpan("a value", ",", "FROM", "WHERE", "WHEN")));
        })
        .stream()
        .flatMap(List::stream)
        .toList();
  }

  private List<Assignment> pairValues(List<List<String>> paths) {
    int start = cursor.getIndex();
    if (tokens.matches(start, "(", "SELECT")) {
      throw cursor.createUnsupportedError(
          "A subquery for several columns", "Use UPDATE with FROM, or MERGE.");
    }
    List<Span> values = readValues();
    if (values.size() != paths.size()) {
      throw tokens.createError(
          INVALID_INPUT,
          start,
          "The list",
          "has %d values for %d columns.".formatted(values.size(), paths.size()));
    }
    return Streams.zip(paths.stream(), values.stream(), Assignment::new).toList();
  }

  private RowChange readMerge() {
    cursor.skipKeywords("INTO");
    ObjectName table = cursor.readName();
    String alias = readAlias();
    cursor.expectKeywords("USING");
    Span source =
        readSource(
            index -> Set.of("ON", "USING", "WHEN", "JOIN", ",").contains(tokens.getKeyword(index)));
    if (cursor.isAt("JOIN") || cursor.isAt(",")) {
      throw cursor.createUnsupportedError(
          "A join as the source of a MERGE", "Put it into a subquery.");
    }
    List<String> joinColumns =
        cursor.acceptKeywords("USING")
            ? cursor.readEnclosedList(cursor::readIdentifier)
            : List.of();
    Span condition = null;
    if (joinColumns.isEmpty()) {
      cursor.expectKeywords("ON");
      condition = cursor.readSpan("a condition", "WHEN");
    }
    List<Clause> clauses = new ArrayList<>();
    do {
      if (clauses.size() == MAX_CLAUSES) {
        throw cursor.createUnsupportedError(
            "A MERGE with more than " + MAX_CLAUSES + " clauses", "");
      }
      int start = cursor.getIndex();
      Clause clause = readClause();
      if (clauses.stream()
          .anyMatch(earlier -> earlier.match() == clause.match() && earlier.condition() == null)) {
        throw tokens.createError(
            INVALID_INPUT,
            start,
            "The clause",
            "never applies, as one without a condition precedes it.");
      }
      clauses.add(clause);
    } while (!cursor.isAtEnd());
    return new RowChange("MERGE", with, table, alias, source, condition, joinColumns, clauses);
  }

  private Clause readClause() {
    cursor.expectKeywords("WHEN");
    Match match =
        cursor.acceptKeywords("MATCHED")
            ? Match.MATCHED
            : cursor.acceptKeywords("NOT", "MATCHED", "BY", "SOURCE")
                ? Match.TARGET_ONLY
                : Match.SOURCE_ONLY;
    if (match == Match.SOURCE_ONLY) {
      cursor.expectKeywords("NOT", "MATCHED");
      cursor.skipKeywords("BY", "TARGET");
    }
    Span condition = cursor.acceptKeywords("AND") ? cursor.readSpan("a condition", "THEN") : null;
    cursor.expectKeywords("THEN");
    if (cursor.acceptKeywords("DO", "NOTHING")) {
      return new Clause(match, condition, Action.NOTHING, Matching.LISTED, List.of());
    }
    if (match == Match.SOURCE_ONLY) {
      cursor.expectKeywords("INSERT");
      return readInsertClause(condition);
    }
    if (cursor.acceptKeywords("DELETE")) {
      return new Clause(match, condition, Action.DELETE, Matching.LISTED, List.of());
    }
    cursor.expectKeywords("UPDATE");
    if (match == Match.MATCHED
        && (cursor.acceptKeywords("SET", "*") || cursor.acceptKeywords("BY", "NAME"))) {
      return new Clause(match, condition, Action.UPDATE, Matching.BY_NAME, List.of());
    }
    if (match == Match.MATCHED
        && (cursor.acceptKeywords("BY", "POSITION") || cursor.isAt("WHEN") || cursor.isAtEnd())) {
      return new Clause(match, condition, Action.UPDATE, Matching.BY_POSITION, List.of());
    }
    cursor.expectKeywords("SET");
    return new Clause(match, condition, Action.UPDATE, Matching.LISTED, readAssignments());
  }

  private Clause readInsertClause(@Nullable Span condition) {
    BiFunction<Matching, List<Assignment>, Clause> createClause =
        (matching, assignments) ->
            new Clause(Match.SOURCE_ONLY, condition, Action.INSERT, matching, assignments);
    if (cursor.acceptKeywords("*") || cursor.acceptKeywords("BY", "NAME")) {
      return createClause.apply(Matching.BY_NAME, List.of());
    }
    if (cursor.acceptKeywords("DEFAULT", "VALUES")) {
      return createClause.apply(Matching.LISTED, List.of());
    }
    if (cursor.acceptKeywords("ROW")
        || cursor.acceptKeywords("BY", "POSITION")
        || cursor.isAt("WHEN")
        || cursor.isAtEnd()) {
      return createClause.apply(Matching.BY_POSITION, List.of());
    }
    if (cursor.acceptKeywords("VALUES")) {
      return createClause.apply(
          Matching.BY_POSITION,
          readValues().stream().map(value -> new Assignment(List.of(), value)).toList());
    }
    List<List<String>> paths = cursor.readEnclosedList(cursor::readPath);
    cursor.expectKeywords("VALUES");
    return createClause.apply(Matching.LISTED, pairValues(paths));
  }
}
