package dev.tarn.bigquery;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Lists;
import dev.tarn.server.Http;
import dev.tarn.sql.QueryTestBase;
import dev.tarn.sql.TestTable;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.JsonUtil;
import org.junit.jupiter.api.BeforeAll;

/** The tables that the tests of BigQuery's protocol read, and its real clients. */
abstract class BigQueryTestBase extends QueryTestBase {
  static final String PROJECT = "/bigquery/v2/projects/lake";
  static final String ENDLESS_QUERY =
      "SELECT COUNT(*) FROM db.numbers a, db.numbers b, db.numbers c, db.numbers d WHERE SIN(a.id + b.id + c.id + d.id) = 0.5";

  private static final Schema EVERY_TYPE =
      new Schema(
          NestedField.required(1, "id", Types.IntegerType.get(), "the key"),
          NestedField.optional(2, "flag", Types.BooleanType.get()),
          NestedField.optional(3, "ratio", Types.FloatType.get()),
          NestedField.optional(4, "amount", Types.DecimalType.of(32, 2)),
          NestedField.optional(5, "day", Types.DateType.get()),
          NestedField.optional(6, "clock", Types.TimeType.get()),
          NestedField.optional(7, "local", Types.TimestampType.withoutZone()),
          NestedField.optional(8, "instant", Types.TimestampType.withZone()),
          NestedField.optional(9, "label", Types.StringType.get()),
          NestedField.optional(10, "content", Types.BinaryType.get()),
          NestedField.optional(
              11,
              "grid",
              Types.ListType.ofOptional(20, Types.ListType.ofOptional(21, Types.LongType.get()))),
          NestedField.optional(
              12,
              "point",
              Types.StructType.of(NestedField.optional(22, "x", Types.TimeType.get()))),
          NestedField.optional(
              13,
              "counts",
              Types.MapType.ofOptional(23, 24, Types.StringType.get(), Types.LongType.get())));

  @BeforeAll
  final void createTables() {
    TestTable every = create("every", EVERY_TYPE);
    LocalDateTime time = LocalDateTime.parse("1969-12-31T23:59:58.120");
    every.append(
        every.row(
            1,
            true,
            0.5f,
            new BigDecimal("-12.50"),
            time.toLocalDate(),
            time.toLocalTime(),
            time,
            time.atOffset(ZoneOffset.UTC),
            "it's \"é\"",
            ByteBuffer.wrap(new byte[] {0, -1}),
            List.of(List.of(1L, 2L), List.of()),
            TestTable.record(EVERY_TYPE.findType("point").asStructType(), LocalTime.NOON),
            Map.of("k", 1L)),
        every.row(2));
    TestTable numbers = create("numbers", SIMPLE);
    for (int file = 0; file < 4; file++) {
      numbers.append(
          LongStream.range(file * 500L, file * 500L + 500)
              .mapToObj(id -> numbers.row(id, "row " + id))
              .toList());
    }
    numbers.deleteAt((_, position) -> position == 499);
  }

  /** Posts to {@code jobs.query}. Each of {@code fields} is a JSON field with single quotes. */
  static Http.Response sendQuery(Http client, String sql, String... fields) {
    ObjectNode body =
        (ObjectNode)
            JsonUtil.parse(("{" + String.join(",", fields) + "}").replace('\'', '"'), node -> node);
    return client.send("POST", PROJECT + "/queries", body.put("query", sql).toString());
  }

  static Http.Response insertJob(Http client, String jobId, String sql) {
    return client.post(
        PROJECT + "/jobs",
        "{'jobReference':{'jobId':'%s'},'configuration':{'query':{'query':'%s'}}}",
        jobId,
        sql);
  }

  static List<String> readFirstColumn(Http.Response page) {
    return page.ok()
        .json()
        .path("rows")
        .valueStream()
        .map(row -> row.at("/f/0/v").asText())
        .toList();
  }

  static void assertError(Http.Response response, int status, String reason, String words) {
    assertThat(response.status()).as(response.body()).isEqualTo(status);
    assertThat(response.getText("error/errors/0/reason")).as(response.body()).isEqualTo(reason);
    assertThat(response.getText("error/message")).contains(words);
  }

  /**
   * Runs {@code command} with an empty home, and with the directory in {@code variable} first on
   * the PATH.
   */
  final String runClient(String variable, Map<String, String> environment, String... command)
      throws IOException {
    String bin =
        requireNonNull(System.getenv(variable), "Run a script of scripts/ that sets " + variable);
    Path home = Files.createDirectories(directory.resolveSibling("home"));
    ProcessBuilder builder =
        new ProcessBuilder(Lists.asList("/usr/bin/env", command))
            .redirectErrorStream(true)
            .directory(home.toFile());
    builder.environment().clear();
    builder
        .environment()
        .putAll(
            Map.of(
                "PATH",
                bin + ":/usr/bin:/bin",
                "HOME",
                home.toString(),
                "LC_ALL",
                "C.UTF-8",
                "NO_GCE_CHECK",
                "true"));
    builder.environment().putAll(environment);
    Process process = builder.start();
    process.getOutputStream().close();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.onExit().join().exitValue()).as(output).isZero();
    return output;
  }

  /**
   * The table of deletion vectors from the BigLake guide: 100,000 rows, of which one is deleted and
   * one updated.
   */
  final void createAddresses() {
    sql.send(
            "CREATE TABLE db.addresses WITH ('format-version' = '3', 'write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read')"
                + " AS SELECT range AS id, 'city ' || range AS city, 'CA' AS state FROM range(100000)")
        .ok();
    sql.send("DELETE FROM db.addresses WHERE id = 7").ok();
    sql.send("UPDATE db.addresses SET state = 'NY' WHERE id = 8").ok();
  }
}
