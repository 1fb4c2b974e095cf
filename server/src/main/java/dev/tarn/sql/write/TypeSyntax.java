package dev.tarn.sql.write;

import com.google.common.base.Ascii;
import dev.tarn.sql.dialect.Dialect;
import java.util.List;
import java.util.function.Supplier;

/**
 * A type as a statement or the engine spells it.
 *
 * @param name in upper case. A list is {@code ARRAY}, and a time zone is part of the name, as in
 *     {@code TIMESTAMPTZ}
 * @param children the element of a list, the key and value of a map, or the fields of a struct
 */
record TypeSyntax(String name, List<Integer> modifiers, List<Child> children) {
  /** {@code name} is empty unless it is that of a struct's field. */
  record Child(String name, TypeSyntax type, boolean isRequired) {}

  private static final int MAX_DEPTH = 100;

  static TypeSyntax parseEngineType(String text) {
    return readType(new StatementCursor(new StatementTokens(text, Dialect.DUCKDB)));
  }

  static TypeSyntax createList(TypeSyntax element) {
    return new TypeSyntax("ARRAY", List.of(), List.of(new Child("", element, false)));
  }

  static TypeSyntax readType(StatementCursor cursor) {
    return readType(cursor, 0);
  }

  private static TypeSyntax readType(StatementCursor cursor, int depth) {
    checkDepth(cursor, depth);
    String name = Ascii.toUpperCase(cursor.readIdentifier());
    TypeSyntax type =
        switch (name) {
          case "STRUCT", "ROW" ->
              new TypeSyntax(
                  "STRUCT",
                  List.of(),
                  readChildren(
                      cursor,
                      () -> {
                        String field = cursor.readIdentifier();
                        cursor.skipKeywords(":");
                        return readChild(cursor, field, depth);
                      }));
          case "ARRAY", "MAP", "TUPLE" ->
              new TypeSyntax(
                  name, List.of(), readChildren(cursor, () -> readChild(cursor, "", depth)));
          case "ENUM", "UNION", "GEOMETRY" -> {
            cursor.moveTo(
                cursor.isAt("(")
                    ? cursor.getTokens().findInside(cursor.getIndex()).end() + 1
                    : cursor.getIndex());
            yield new TypeSyntax(name, List.of(), List.of());
          }
          default -> readScalarType(cursor, name);
        };
    if ((name.equals("ARRAY") && type.children().size() != 1)
        || (name.equals("MAP") && type.children().size() != 2)) {
      throw cursor.createSyntaxError("one type for an ARRAY, or two for a MAP,");
    }
    for (int level = depth; cursor.acceptKeywords("["); level++) {
      checkDepth(cursor, level);
      if (!cursor.isAt("]")) {
        int _ = cursor.readInteger();
      }
      cursor.expectKeywords("]");
      type = createList(type);
    }
    return type;
  }

  private static void checkDepth(StatementCursor cursor, int depth) {
    if (depth > MAX_DEPTH) {
      throw cursor.createUnsupportedError("A type with more than " + MAX_DEPTH + " levels", "");
    }
  }

  private static List<Child> readChildren(StatementCursor cursor, Supplier<Child> readChild) {
    if (!cursor.acceptKeywords("<")) {
      return cursor.readEnclosedList(readChild);
    }
    List<Child> children = cursor.readList(readChild);
    cursor.expectKeywords(">");
    return children;
  }

  private static Child readChild(StatementCursor cursor, String name, int depth) {
    return new Child(name, readType(cursor, depth + 1), cursor.acceptKeywords("NOT", "NULL"));
  }

  private static TypeSyntax readScalarType(StatementCursor cursor, String name) {
    cursor.skipKeywords("PRECISION");
    cursor.skipKeywords("VARYING");
    List<Integer> modifiers =
        cursor.isAt("(") ? cursor.readEnclosedList(cursor::readInteger) : List.of();
    cursor.skipKeywords("WITHOUT", "TIME", "ZONE");
    return new TypeSyntax(
        cursor.acceptKeywords("WITH", "TIME", "ZONE") ? name.replaceFirst("(_NS)?$", "TZ$1") : name,
        modifiers,
        List.of());
  }

  TypeSyntax getChildType(int index) {
    return children.get(index).type();
  }
}
