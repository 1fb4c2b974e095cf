/**
 * The adapter for BigQuery's REST protocol, version 2. It maps datasets to namespaces and jobs to
 * stored jobs, and encodes schemas, rows and errors as Google's clients read them.
 */
@NullMarked
package dev.tarn.bigquery;

import org.jspecify.annotations.NullMarked;
