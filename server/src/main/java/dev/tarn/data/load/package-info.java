/**
 * Stages uploaded CSV, JSON lines and Parquet files in a sandbox, and infers their column types.
 * Text is parsed here and rewritten in one canonical form, because the engine's readers know no
 * line numbers, round JSON numbers, and lose fields in their lenient mode.
 */
@NullMarked
package dev.tarn.data.load;

import org.jspecify.annotations.NullMarked;
