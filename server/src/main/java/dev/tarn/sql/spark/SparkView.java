package dev.tarn.sql.spark;

import static dev.tarn.error.ErrorCode.UNSUPPORTED;

import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import dev.tarn.engine.DuckSql;
import dev.tarn.error.TarnException;
import dev.tarn.model.QualifiedName;
import dev.tarn.sql.googlesql.syntax.SourceText;
import dev.tarn.sql.googlesql.type.Fragment;
import dev.tarn.sql.spark.Scope.Column;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.view.ViewMetadata;

/** A view with its {@code sql} of the dialect {@code spark}. */
public record SparkView(QualifiedName name, ViewMetadata metadata, String sql) {
  /** The names of the query's columns when the view was created, with commas between them. */
  private static final String QUERY_COLUMN_NAMES = "spark.query-column-names";

  /** A table or a view. {@code name} starts with its catalog. */
  public record Source(List<String> name, Schema schema) {}

  /** Resolves and authorizes the names in the view's FROM clauses. */
  public interface Catalog {
    Source resolveSource(List<String> parts);
  }

  /**
   * A query in the engine's SQL whose columns are those of the view's schema, in order.
   *
   * @param zone the time zone of the reader's session, which Spark uses too
   * @throws TarnException if a construct has no exact translation, or the schema is out of date
   */
  public String translateQuery(Catalog catalog, ZoneId zone) {
    try {
      SparkLexer lexer = new SparkLexer(sql);
      QueryTranslator queries =
          new QueryTranslator(lexer, new Casts(zone), catalog, new AtomicInteger(), Map.of());
      return UnsupportedConstructException.locateErrors(
          0,
          () -> {
            QueryTranslator.Relation result =
                queries.deriveTable(queries.translateQuery(lexer.parseQuery(), null), List.of());
            return Fragment.format(
                    "SELECT {} FROM {}",
                    SelectTranslator.formatItems(selectColumns(result.columns())),
                    result.sql())
                .toString();
          });
    } catch (UnsupportedConstructException e) {
      throw new TarnException(
          UNSUPPORTED,
          "Cannot read view %s: %s %s of its Spark SQL has no exact translation. Query the view in Spark, or give it SQL of the dialect duckdb.",
          name,
          e.getMessage(),
          new SourceText(sql).findPosition(e.getOffset()));
    }
  }

  /**
   * As Iceberg's extension of Spark does, takes the columns by index and only widens their types.
   */
  private List<Term> selectColumns(List<Column> outputs) {
    List<Types.NestedField> fields = metadata.schema().columns();
    if (outputs.size() < fields.size()) {
      throw createStaleError(
          "its query has %s columns, and its schema %s".formatted(outputs.size(), fields.size()));
    }
    checkNames(Lists.transform(outputs, Column::name));
    List<Term> terms = new ArrayList<>();
    for (Types.NestedField field : fields) {
      Term term = outputs.get(terms.size()).term();
      boolean isWider =
          field.type().isPrimitiveType()
              && TypeUtil.isPromotionAllowed(term.type(), field.type().asPrimitiveType());
      if (!isWider
          && !term.isNullType()
          && !DuckSql.formatType(term.type()).equals(DuckSql.formatType(field.type()))) {
        throw createStaleError(
            "its query gives column %s the type %s, and its schema has %s"
                .formatted(field.name(), term.type(), field.type()));
      }
      terms.add(term.isNullType() ? Term.createNull(field.type()) : term);
    }
    return terms;
  }

  /**
   * Detects a {@code *} that expands to other columns now. A generated name is empty, and matches
   * any.
   */
  private void checkNames(List<String> actual) {
    List<String> stored =
        Splitter.on(',')
            .omitEmptyStrings()
            .splitToList(metadata.properties().getOrDefault(QUERY_COLUMN_NAMES, ""));
    List<String> declared = Lists.transform(metadata.schema().columns(), Types.NestedField::name);
    // A name with a comma in it makes the property unusable.
    boolean usesStored = stored.size() == declared.size();
    List<String> expected = usesStored ? stored : declared;
    for (int index = 0; index < expected.size(); index++) {
      String column = expected.get(index);
      boolean isMatch = actual.get(index).isEmpty() || actual.get(index).equalsIgnoreCase(column);
      if (!isMatch
          && (usesStored
              || actual.size() != expected.size()
              || actual.stream().anyMatch(column::equalsIgnoreCase))) {
        throw createStaleError(
            "column %s of its query was %s, and is now %s"
                .formatted(index + 1, column, actual.get(index)));
      }
    }
    if (!expected.isEmpty()
        && actual.stream().skip(expected.size()).anyMatch(expected.getLast()::equalsIgnoreCase)) {
      throw createStaleError("its query has a further column called " + expected.getLast());
    }
  }

  private TarnException createStaleError(String reason) {
    return new TarnException(
        UNSUPPORTED,
        "Cannot read view %s: %s. Recreate it in Spark with CREATE OR REPLACE VIEW.",
        name,
        reason);
  }
}
