/**
 * Queries and loads that outlive their request, with their results and uploads. Any node can
 * report, page or cancel a job, and only its owner can. The state is in the database, and all that
 * can hold a row's values is in the blob store.
 */
@NullMarked
package dev.tarn.sql.stored;

import org.jspecify.annotations.NullMarked;
