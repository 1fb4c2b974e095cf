package dev.tarn.interop.engines;

import static dev.tarn.interop.engines.Lakehouse.TARN;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.flink.api.common.JobStatus;
import org.junit.jupiter.api.Test;

class FlinkTest {
  @Test
  void streamsEachRowOnceEvenIfTarnIsKilled() {
    try (Guide guide = new Guide("docs/engines/flink.md");
        Flink flink = new Flink()) {
      guide.run();
      flink.sql(Lakehouse.read(Lakehouse.FOLDER.resolve("tarn.sql")));
      flink.sql(guide.next("sql"));
      assertThat(flink.sql("SHOW TABLES")).containsExactly("orders");
      assertThat(String.join("\n", flink.sql("DESCRIBE orders")))
          .contains(
              "id,BIGINT",
              "price,DECIMAL(32, 2)",
              "buyer,ROW<`first_name` STRING, `last_name` STRING>",
              "placed_at,TIMESTAMP(");

      String job = flink.sql(guide.next("sql")).get(0);
      Flink.Rows follower = flink.stream(guide.next("sql"));
      int seen = follower.await(20).size();
      String newest = guide.next("sh");
      assertThat(Lakehouse.shell(newest.strip() + " --format csv").succeed().lines()).hasSize(21);
      assertThat(committed())
          .as("The analyst sees what Flink has read")
          .isGreaterThanOrEqualTo(seen);
      assertBigQueryClientFollowsCheckpoints();

      TARN.server().process().destroyForcibly();
      Flink.awaitState(job, JobStatus.RESTARTING);
      TARN.restart();
      int before = committed();
      List<String> followed = follower.await(before + 20);
      flink.sql("STOP JOB '" + job + "'");
      Flink.awaitState(job, JobStatus.CANCELED);

      assertThat(committed()).isGreaterThanOrEqualTo(before + 20);
      assertThat(followed.stream().map(row -> row.split(",")[0])).doesNotHaveDuplicates();
    }
  }

  /** Google's Python client asks for the 20 newest rows until a later checkpoint shows. */
  private static void assertBigQueryClientFollowsCheckpoints() {
    String script =
        """
        def read_newest_ids():
            rows = list(client.query_and_wait('SELECT * FROM `shop.orders` ORDER BY placed_at DESC LIMIT 20'))
            assert len(rows) == 20 and set(rows[0].buyer) == {'first_name', 'last_name'}, rows
            return [row.id for row in rows]
        first_id = max(read_newest_ids())
        while max(read_newest_ids()) <= first_id:
            pass
        """;
    Lakehouse.shell(
            "\"$BIN/python\" -c \"$(tarn connect bigquery)$SCRIPT\"",
            Map.of(
                "BIN",
                Lakehouse.variable("TARN_TEST_BIGQUERY_CLIENT_BIN"),
                "SCRIPT",
                "\n" + script))
        .succeed();
  }

  /** How many rows there are, once it is clear that they are the ids from 1 on, each once. */
  private static int committed() {
    List<Long> ids =
        Lakehouse.sql("SELECT id FROM `shop.orders` ORDER BY id").stream()
            .map(Long::valueOf)
            .toList();
    assertThat(ids).isEqualTo(LongStream.rangeClosed(1, ids.size()).boxed().toList());
    return ids.size();
  }

  @Test
  void upsertStreamReadsTheSameEverywhere() {
    try (Flink flink = new Flink()) {
      flink.sql(TARN.cli("connect", "flink", "--catalog", "sales"));
      // Each key changes six times over several checkpoints. The last changes delete a fifth of
      // them.
      String job =
          flink
              .sql(
                  """
                  CREATE DATABASE cdc;
                  CREATE TABLE cdc.accounts (id BIGINT, balance BIGINT, PRIMARY KEY (id) NOT ENFORCED)
                    WITH ('format-version' = '3', 'write.upsert.enabled' = 'true');
                  CREATE TEMPORARY TABLE changes (n BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '40',
                    'fields.n.kind' = 'sequence', 'fields.n.start' = '0', 'fields.n.end' = '149');
                  SET 'execution.checkpointing.interval' = '500ms';
                  INSERT INTO cdc.accounts SELECT id, latest
                    FROM (SELECT n % 25 AS id, max(n) AS latest FROM changes GROUP BY n % 25)
                    WHERE NOT EXISTS (SELECT 1 FROM changes WHERE n >= 145 AND n % 25 = id);
                  """)
              .get(0);
      Flink.awaitState(job, JobStatus.FINISHED);
    }

    List<String> expected = LongStream.range(0, 20).mapToObj(id -> id + "," + (125 + id)).toList();
    String query = "SELECT id, balance FROM sales.cdc.accounts ORDER BY id";
    assertThat(Thrift.SPARK.sql(query)).isEqualTo(expected);
    assertThat(Trino.TRINO.sql(query)).isEqualTo(expected);
    assertThat(Lakehouse.sql(query)).isEqualTo(expected);
    assertThat(Thrift.SPARK.sql("SELECT content FROM cdc.accounts.delete_files"))
        .as("Equality deletes")
        .contains("2");
  }
}
