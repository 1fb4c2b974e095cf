/**
 * GoogleSQL's functions, operators and casts as the engine's SQL. Most are signatures and templates
 * in {@code functions.txt}; those that depend on a type's structure or on a constant argument are
 * code.
 */
@NullMarked
package dev.tarn.sql.googlesql.function;

import org.jspecify.annotations.NullMarked;
