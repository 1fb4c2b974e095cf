package dev.tarn.data.load;

import java.util.List;
import org.apache.iceberg.Schema;

/**
 * The rows of a load, checked and ready in a sandbox.
 *
 * @param select returns the columns of {@code schema}, in its order and with its types
 * @param notes what was detected or left out
 */
public record StagedRows(String select, Schema schema, long rowCount, List<String> notes) {}
