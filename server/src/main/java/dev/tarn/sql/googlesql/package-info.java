/**
 * Translates a GoogleSQL query to the engine's SQL: it resolves names, derives types and builds the
 * text in one pass over the syntax tree. A construct has BigQuery's meaning, or is refused by name
 * with its position.
 */
@NullMarked
package dev.tarn.sql.googlesql;

import org.jspecify.annotations.NullMarked;
