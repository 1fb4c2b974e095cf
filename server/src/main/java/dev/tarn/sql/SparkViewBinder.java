package dev.tarn.sql;

import dev.tarn.catalog.metadata.MetadataStore;
import dev.tarn.catalog.metadata.TableFormat;
import dev.tarn.catalog.metadata.ViewFormat;
import dev.tarn.model.ObjectType;
import dev.tarn.model.QualifiedName;
import dev.tarn.sql.googlesql.type.AnalysisException;
import dev.tarn.sql.spark.SparkView;
import org.apache.iceberg.view.ViewMetadata;

/**
 * Translates a view of the dialect {@code spark} against the relations that the caller can read.
 */
record SparkViewBinder(TableResolver tableResolver, MetadataStore metadataStore, Session session) {
  static final String DIALECT = "spark";

  /** The engine's SQL for {@code sql}, the text of {@code view}. */
  String translateView(
      QualifiedName name, ViewMetadata view, String sql, TableResolver.Defaults defaults) {
    return new SparkView(name, view, sql)
        .translateQuery(
            parts -> {
              TableResolver.ResolvedRelation found = tableResolver.resolveName(parts, defaults);
              if (found.derived() != null) {
                throw AnalysisException.createUnsupported("The metadata table %s", found.derived());
              }
              return new SparkView.Source(
                  tableResolver.getQualifiedName(found.entry()).parts(),
                  found.entry().kind() == ObjectType.TABLE
                      ? metadataStore.getMetadata(TableFormat.INSTANCE, found.entry()).schema()
                      : metadataStore.getMetadata(ViewFormat.INSTANCE, found.entry()).schema());
            },
            session.timeZone());
  }
}
