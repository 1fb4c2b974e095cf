/**
 * Loads uploaded files into a table as one commit, for every protocol. It also bounds the uploads,
 * and removes them.
 */
@NullMarked
package dev.tarn.sql.load;

import org.jspecify.annotations.NullMarked;
