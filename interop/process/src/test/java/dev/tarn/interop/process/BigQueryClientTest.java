package dev.tarn.interop.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.auth.oauth2.AccessToken;
import com.google.auth.oauth2.GoogleCredentials;
import com.google.auth.oauth2.ServiceAccountCredentials;
import com.google.cloud.bigquery.BigQuery;
import com.google.cloud.bigquery.BigQueryException;
import com.google.cloud.bigquery.BigQueryOptions;
import com.google.cloud.bigquery.Dataset;
import com.google.cloud.bigquery.FieldValueList;
import com.google.cloud.bigquery.FormatOptions;
import com.google.cloud.bigquery.Job;
import com.google.cloud.bigquery.JobId;
import com.google.cloud.bigquery.JobInfo;
import com.google.cloud.bigquery.JobStatistics;
import com.google.cloud.bigquery.QueryJobConfiguration;
import com.google.cloud.bigquery.QueryParameterValue;
import com.google.cloud.bigquery.TableDataWriteChannel;
import com.google.cloud.bigquery.TableId;
import com.google.cloud.bigquery.WriteChannelConfiguration;
import dev.tarn.interop.Tarn;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Google's Java client for BigQuery. */
class BigQueryClientTest {
  private static final String UNIVERSE = "tarn.invalid";

  @TempDir static Path directory;
  private static Tarn tarn;
  private static BigQuery client;

  @BeforeAll
  static void startServer() throws InterruptedException {
    tarn = Tarn.start(directory);
    client =
        createClient(
            GoogleCredentials.create(UNIVERSE, new AccessToken(tarn.cli("token").strip(), null)));
    tarn.cli(
        "sql",
        "CREATE TABLE default.addresses WITH ('format-version' = '3', 'write.delete.mode' = 'merge-on-read')"
            + " AS SELECT range AS id, 'CA' AS state FROM range(100000)");
    client.query(QueryJobConfiguration.of("DELETE FROM `default.addresses` WHERE id = 7"));
  }

  @AfterAll
  static void stopServer() {
    tarn.close();
  }

  private static BigQuery createClient(GoogleCredentials credentials) {
    return BigQueryOptions.newBuilder()
        .setHost(tarn.uri().toString())
        .setProjectId("lake")
        .setUniverseDomain(UNIVERSE)
        .setCredentials(credentials)
        .build()
        .getService();
  }

  @Test
  void pagesThroughResultsAndTables() throws InterruptedException {
    QueryJobConfiguration query =
        QueryJobConfiguration.newBuilder(
                "SELECT id FROM `my-project.lake.default.addresses` ORDER BY id")
            .setMaxResults(30_000L)
            .build();
    long[] expected = LongStream.range(0, 100_000).filter(id -> id != 7).toArray();
    assertThat(
            client
                .query(query)
                .streamAll()
                .mapToLong(row -> row.get("id").getLongValue())
                .toArray())
        .isEqualTo(expected);
    assertThat(
            client
                .create(JobInfo.of(query))
                .getQueryResults()
                .streamAll()
                .mapToLong(row -> row.get("id").getLongValue())
                .toArray())
        .isEqualTo(expected);
    assertThat(
            client
                .listTableData(
                    "default", "addresses", BigQuery.TableDataListOption.pageSize(30_000))
                .streamAll()
                .mapToLong(row -> row.get(0).getLongValue())
                .sorted()
                .toArray())
        .isEqualTo(expected);
    assertThat(client.getTable("default", "addresses").getNumRows()).isEqualTo(99_999);
    assertThat(client.listDatasets().streamAll().map(Dataset::getGeneratedId))
        .containsExactly("lake:default");
  }

  @Test
  void bindsParametersAndReadsNestedValues() throws InterruptedException {
    FieldValueList row =
        client
            .query(
                QueryJobConfiguration.newBuilder(
                        "SELECT @instant AS instant, STRUCT(@ids AS ids) AS nested")
                    .addNamedParameter(
                        "instant", QueryParameterValue.timestamp(1_700_000_000_123_456L))
                    .addNamedParameter(
                        "ids", QueryParameterValue.array(new Long[] {1L, 2L}, Long.class))
                    .build())
            .getValues()
            .iterator()
            .next();
    assertThat(row.get("instant").getTimestampInstant())
        .isEqualTo(Instant.parse("2023-11-14T22:13:20.123456Z"));
    assertThat(
            row.get("nested")
                .getRecordValue()
                .get("ids")
                .getRepeatedValue()
                .getLast()
                .getLongValue())
        .isEqualTo(2);
  }

  @Test
  void cancelsJob() {
    Job job =
        client.create(
            JobInfo.of(
                QueryJobConfiguration.of(
                    "SELECT COUNT(*) FROM `default.addresses` a, `default.addresses` b WHERE SIN(a.id + b.id) = 0.5")));
    assertThat(job.cancel()).isTrue();
    assertThatThrownBy(job::getQueryResults).hasMessageContaining("cancelled");
    assertThat(client.listJobs().streamAll().map(Job::getJobId)).contains(job.getJobId());
  }

  @Test
  void loadsThroughResumableUpload() throws IOException, InterruptedException {
    JobId jobId = JobId.of("load");
    try (TableDataWriteChannel channel =
        client.writer(
            jobId,
            WriteChannelConfiguration.newBuilder(TableId.of("default", "loaded"))
                .setFormatOptions(FormatOptions.json())
                .setAutodetect(true)
                .build())) {
      channel.setChunkSize(256 << 10);
      for (int part = 0; part < 5; part++) {
        channel.write(ByteBuffer.wrap("{\"id\": 1}\n".repeat(20_000).getBytes(UTF_8)));
      }
    }
    assertThat(
            client
                .getJob(jobId)
                .waitFor()
                .<JobStatistics.LoadStatistics>getStatistics()
                .getOutputRows())
        .isEqualTo(100_000);
  }

  @Test
  void hiddenTableIsNotFoundForServiceAccount() throws IOException {
    Path keyFile = directory.resolve("analyst.json");
    tarn.cli("principal", "create", "analyst");
    tarn.cli("key", "create", "analyst", "--type", "google", "--output", keyFile.toString());
    try (InputStream key = Files.newInputStream(keyFile)) {
      ServiceAccountCredentials credentials =
          ServiceAccountCredentials.fromStream(key).toBuilder()
              .setHttpTransportFactory(() -> {
                throw new AssertionError("The credentials must call no server");
              })
              .setUniverseDomain(UNIVERSE)
              .build();
      BigQuery analyst = createClient(credentials);
      assertThat(analyst.getTable("default", "addresses")).isNull();
      assertThatThrownBy(
              () -> analyst.query(QueryJobConfiguration.of("SELECT * FROM `default.addresses`")))
          .isInstanceOfSatisfying(
              BigQueryException.class,
              error -> assertThat(error.getReason()).isEqualTo("notFound"));
    }
  }
}
