/**
 * GoogleSQL's types, their coercions, and typed values as fragments of the engine's SQL. Nothing
 * here knows a position in the query.
 */
@NullMarked
package dev.tarn.sql.googlesql.type;

import org.jspecify.annotations.NullMarked;
