/**
 * Translates the SQL of a view that Spark created to the engine's SQL. It is an allow-list: a
 * construct gets the meaning that Spark gives it both with and without ANSI mode, or is refused
 * with its position. The parser and the syntax tree are those of GoogleSQL.
 */
@NullMarked
package dev.tarn.sql.spark;

import org.jspecify.annotations.NullMarked;
