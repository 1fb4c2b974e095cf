/**
 * Statements that change tables, views and namespaces. Only their skeleton is parsed here; their
 * expressions go back to the ordinary binder as one query in the same dialect.
 */
@NullMarked
package dev.tarn.sql.write;

import org.jspecify.annotations.NullMarked;
