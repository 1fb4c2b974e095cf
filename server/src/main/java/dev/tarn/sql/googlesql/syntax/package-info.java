/**
 * GoogleSQL's lexer, parser and syntax tree. The tree keeps what was written, and knows nothing of
 * types or tables.
 */
@NullMarked
package dev.tarn.sql.googlesql.syntax;

import org.jspecify.annotations.NullMarked;
