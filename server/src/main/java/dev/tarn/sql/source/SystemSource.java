package dev.tarn.sql.source;

import static java.util.stream.Collectors.joining;

import com.google.common.hash.Hashing;
import dev.tarn.data.read.TableReader;
import dev.tarn.engine.DuckSql;
import dev.tarn.engine.Sandbox;
import dev.tarn.engine.WorkerPool;
import dev.tarn.sql.system.SystemTable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.JsonUtil;

/** The rows of a system table, which DuckDB reads from a file so that no name becomes SQL text. */
record SystemSource(SystemTable table, Supplier<Stream<Map<String, Object>>> listRows)
    implements RelationSource {
  private static final long MAX_PARTIAL_ROWS = 100_000;
  private static final int GROWTH = 16;

  @Override
  public Schema getSchema() {
    return table.schema();
  }

  @Override
  public List<Rows> planRows(Demand demand) {
    if (demand.rowLimit() == 0) {
      byte[] json = serializeRows(Integer.MAX_VALUE);
      return List.of(
          new Rows(
              List.of(table, Hashing.sha256().hashBytes(json)),
              0,
              Long.MAX_VALUE,
              sandbox -> createSelectSql(sandbox, json)));
    }
    // Any rows will do, so try ever more of the first ones.
    return LongStream.concat(
            LongStream.iterate(
                demand.rowLimit(), count -> count <= MAX_PARTIAL_ROWS, count -> count * GROWTH),
            LongStream.of(Integer.MAX_VALUE))
        .mapToObj(count ->
            Rows.createUncached(0, sandbox -> createSelectSql(sandbox, serializeRows((int) count))))
        .toList();
  }

  private byte[] serializeRows(int rowLimit) {
    try {
      return JsonUtil.mapper().writeValueAsBytes(listRows.get().limit(rowLimit).toList());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private String createSelectSql(Sandbox sandbox, byte[] json) {
    String file = sandbox.createLinkName(table.name());
    try {
      sandbox.addStagedBytes(json.length);
      Files.write(sandbox.resolvePath(file), json);
    } catch (IOException e) {
      throw WorkerPool.createDiskError(e);
    }
    String types =
        table.schema().columns().stream()
            .map(field ->
                DuckSql.quoteLiteral(field.name())
                    + ": "
                    + DuckSql.quoteLiteral(DuckSql.formatType(field.type())))
            .collect(joining(", "));
    return "SELECT "
        + TableReader.formatColumnList(table.schema(), this::formatValue)
        + " FROM read_json("
        + DuckSql.quoteLiteral(file)
        + ", format = 'array', columns = {"
        + types
        + "})";
  }

  private String formatValue(NestedField field) {
    String fallback = table.defaults().get(field.name());
    String column = DuckSql.quoteIdentifier(field.name());
    return fallback == null
        ? column
        : "coalesce(%s, CAST(%s AS %s))"
            .formatted(column, DuckSql.quoteLiteral(fallback), DuckSql.formatType(field.type()));
  }
}
