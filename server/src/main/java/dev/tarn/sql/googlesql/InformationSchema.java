package dev.tarn.sql.googlesql;

import com.google.common.base.Ascii;
import dev.tarn.engine.DuckSql;
import dev.tarn.model.QualifiedName;
import dev.tarn.sql.dialect.RewriteContext;
import dev.tarn.sql.googlesql.type.AnalysisException;
import dev.tarn.sql.googlesql.type.DataType.Scalar;
import dev.tarn.sql.googlesql.type.Fragment;
import dev.tarn.sql.googlesql.type.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;

/** BigQuery's INFORMATION_SCHEMA views, as queries of Tarn's own. */
final class InformationSchema {
  private static final int MAX_TYPE_DEPTH = 32;

  /** Regular expressions and replacements from the engine's scalar types to GoogleSQL's. */
  private static final List<List<String>> SCALAR_NAMES =
      List.of(
          List.of("TIMESTAMP", "DATETIME"),
          List.of("TIMESTAMPTZ|TIMESTAMP WITH TIME ZONE", "TIMESTAMP"),
          List.of("BOOLEAN", "BOOL"),
          List.of("INTEGER|BIGINT", "INT64"),
          List.of("FLOAT|DOUBLE", "FLOAT64"),
          List.of("VARCHAR|UUID", "STRING"),
          List.of("BLOB", "BYTES"));

  private InformationSchema() {}

  /** {@code qualifier} is what precedes INFORMATION_SCHEMA: a dataset, a project or a region. */
  static Relation createView(
      List<String> qualifier, String viewName, RewriteContext session, int offset) {
    String view = Ascii.toLowerCase(viewName);
    List<Column> columns = new ArrayList<>();
    switch (view) {
      case "schemata" ->
          Stream.of("catalog_name", "schema_name")
              .forEach(name -> columns.add(createColumn(name, name)));
      case "tables" ->
          Stream.of("table_catalog", "table_schema", "table_name", "table_type")
              .forEach(name -> columns.add(createColumn(name, name)));
      case "columns" -> {
        Stream.of("table_catalog", "table_schema", "table_name", "column_name")
            .forEach(name -> columns.add(createColumn(name, name)));
        columns.add(
            new Column(
                "ordinal_position",
                new Value(Fragment.createText("CAST(ordinal_position AS BIGINT)"), Scalar.INT64)));
        columns.add(
            createColumn(
                "is_nullable",
                "CASE WHEN data_type LIKE '%]' OR data_type LIKE 'MAP(%' THEN 'NO' ELSE is_nullable END"));
        columns.add(createColumn("data_type", formatTypeName()));
      }
      default -> throw AnalysisException.createUnsupported("INFORMATION_SCHEMA.%s", viewName);
    }
    boolean isRegion =
        !qualifier.isEmpty() && Ascii.toLowerCase(qualifier.getLast()).startsWith("region-");
    List<String> container = isRegion ? qualifier.subList(0, qualifier.size() - 1) : qualifier;
    if (container.isEmpty()) {
      container =
          isRegion || view.equals("schemata")
              ? List.of(session.catalog().get())
              : Stream.concat(
                      Stream.of(session.catalog().get()), session.searchPath().stream().limit(1))
                  .toList();
    }
    QualifiedName name = resolveContainer(container, session);
    String filter =
        name.parts().size() == 1
            ? "NOT IN ('information_schema', 'pg_catalog')"
            : "= " + DuckSql.quoteLiteral(name.toNamespace().toString());
    Fragment table =
        Fragment.createTable(
            DuckSql.quoteIdentifier(name.getCatalog()) + ".information_schema." + view, offset);
    return new Relation(
        Fragment.format(
            "SELECT {} FROM {} WHERE {} {}",
            Relation.formatSelectList(Column.listValues(columns)),
            table,
            view.equals("schemata") ? "schema_name" : "table_schema",
            filter),
        columns,
        false);
  }

  /** As in a table's name, a leading project that is no catalog is ignored. */
  private static QualifiedName resolveContainer(List<String> parts, RewriteContext session) {
    try {
      return session.names().resolveContainer(parts);
    } catch (NoSuchNamespaceException e) {
      if (parts.size() == 1) {
        throw e;
      }
      return session.names().resolveContainer(parts.subList(1, parts.size()));
    }
  }

  private static Column createColumn(String name, String sql) {
    return new Column(name, new Value(Fragment.createText(sql), Scalar.STRING));
  }

  /** The SQL that rewrites the engine's name of a type, from the innermost type outwards. */
  private static String formatTypeName() {
    String sql = replaceAll("data_type", "(?i)DECIMAL\\((\\d+), ?(\\d+)\\)", "NUMERIC{\\1;\\2}");
    sql = replaceAll(sql, "NUMERIC\\{38;9}", "NUMERIC");
    sql =
        replaceAll(
            sql,
            "NUMERIC(\\{(?:\\d+;\\d\\d|3[0-8];0|3[1-8];1|3[2-8];2|3[3-8];3|3[4-8];4|3[5-8];5|3[6-8];6|3[78];7|38;8)})",
            "BIGNUMERIC\\1");
    for (List<String> names : SCALAR_NAMES) {
      sql = replaceAll(sql, "\\b(?:" + names.getFirst() + ")($|[,)\\[])", names.getLast() + "\\1");
    }
    // A decimal's digits stay in braces until the end, so that parentheses belong to nested types
    // only.
    String step = replaceAll("text", "STRUCT\\(([^()\\[]*)\\)", "STRUCT<\\1>");
    step =
        replaceAll(step, "MAP\\(([^(),\\[]*), ([^()\\[]*)\\)", "ARRAY<STRUCT<key \\1, value \\2>>");
    step = replaceAll(step, "(\\w+(?:\\{[\\d;]+})?(?:" + nestBrackets(8) + ")?)\\[]", "ARRAY<\\1>");
    sql =
        "list_reduce(list_resize(["
            + sql
            + "], "
            + MAX_TYPE_DEPTH
            + "), lambda text, unused: "
            + step
            + ")";
    return "replace("
        + replaceAll(
            replaceAll(sql, "\\{(\\d+);(\\d+)}", "(\\1, \\2)"), "\"([a-zA-Z_]\\w*)\"", "\\1")
        + ", '\"', '`')";
  }

  /** Matches balanced angle brackets up to {@code depth} levels. */
  private static String nestBrackets(int depth) {
    return depth == 0 ? "<[^<>]*>" : "<(?:[^<>]|" + nestBrackets(depth - 1) + ")*>";
  }

  private static String replaceAll(String sql, String pattern, String replacement) {
    return "regexp_replace("
        + sql
        + ", "
        + DuckSql.quoteLiteral(pattern)
        + ", "
        + DuckSql.quoteLiteral(replacement)
        + ", 'g')";
  }
}
