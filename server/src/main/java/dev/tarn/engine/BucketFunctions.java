package dev.tarn.engine;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HexFormat;
import org.apache.iceberg.util.BucketUtil;
import org.duckdb.DuckDBColumnType;
import org.duckdb.DuckDBFunctions;
import org.duckdb.DuckDBReadableVector;
import org.duckdb.DuckDBScalarFunctionBuilder;

/** SQL functions for the hash of Iceberg's bucket transform. */
public final class BucketFunctions {
  public static final String HASH_LONG = "tarn_hash_long";
  public static final String HASH_TEXT = "tarn_hash_text";

  /** Takes the hexadecimal digits of the bytes, because the driver cannot read a BLOB. */
  public static final String HASH_HEX = "tarn_hash_hex";

  /** Takes the text of the number, with all digits of its scale. */
  public static final String HASH_DECIMAL = "tarn_hash_decimal";

  private interface RowHasher {
    int hashValue(DuckDBReadableVector values, long row);
  }

  private BucketFunctions() {}

  static void registerFunctions(Connection database) throws SQLException {
    registerFunction(
        database,
        HASH_LONG,
        DuckDBColumnType.BIGINT,
        (values, row) -> BucketUtil.hash(values.getLong(row)));
    registerFunction(
        database,
        HASH_TEXT,
        DuckDBColumnType.VARCHAR,
        (values, row) -> BucketUtil.hash(values.getString(row)));
    registerFunction(
        database,
        HASH_HEX,
        DuckDBColumnType.VARCHAR,
        (values, row) ->
            BucketUtil.hash(ByteBuffer.wrap(HexFormat.of().parseHex(values.getString(row)))));
    registerFunction(
        database,
        HASH_DECIMAL,
        DuckDBColumnType.VARCHAR,
        (values, row) -> BucketUtil.hash(new BigDecimal(values.getString(row))));
  }

  private static void registerFunction(
      Connection database, String name, DuckDBColumnType parameter, RowHasher hasher)
      throws SQLException {
    try (DuckDBScalarFunctionBuilder function = DuckDBFunctions.scalarFunction()) {
      function
          .withName(name)
          .withParameter(parameter)
          .withReturnType(DuckDBColumnType.INTEGER)
          .withVectorizedFunction((input, output) -> {
            DuckDBReadableVector values = input.vector(0);
            for (long row = 0, count = input.rowCount(); row < count; row++) {
              if (!values.isNull(row)) {
                output.setInt(row, hasher.hashValue(values, row));
              }
            }
          })
          .register(database);
    }
  }
}
