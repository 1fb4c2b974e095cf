package dev.tarn.bigquery;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Test;

/**
 * The real bq, with the settings that tarn connect prints. scripts/test-bq runs it; the tests leave
 * it out by its name.
 */
class BqScenario extends BigQueryTestBase {
  private static final Map<String, String> OFFLINE =
      Map.of(
          "CLOUDSDK_CORE_CHECK_GCE_METADATA",
          "false",
          "CLOUDSDK_CORE_DISABLE_USAGE_REPORTING",
          "true",
          "CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK",
          "true");

  private String runShell(String script) throws IOException {
    return runClient(
        "TARN_TEST_BQ_BIN", OFFLINE, "bash", "-ec", tarn.cli("connect", "bq").ok().out() + script);
  }

  @Test
  void listsShowsAndReads() throws IOException {
    assertThat(runShell("bq ls")).contains("db", "default");
    assertThat(runShell("bq ls db")).containsPattern("every +TABLE");
    assertThat(runShell("bq show lake.db.numbers")).contains("id: integer", "1996");
    assertThat(runShell("bq head -n 1 db.every"))
        .contains("1969-12-31 23:59:58", "-12.5", "[{\"key\":\"k\",\"value\":\"1\"}]");
    assertThat(runShell("! bq show db.absent")).contains("does not exist");
  }

  @Test
  void queriesAndCancels() throws IOException {
    createAddresses();
    assertThat(
            runShell(
                "bq query --nouse_legacy_sql --format=csv --parameter=state::CA 'SELECT COUNT(*) AS n, COUNTIF(state != @state) AS moved FROM `my-project.lake.db.addresses`'"))
        .contains("n,moved", "99999,1");
    assertThat(runShell("bq query --dry_run 'SELECT * FROM `db.addresses`'"))
        .contains("successfully validated");
    assertThat(runShell("! bq query --use_legacy_sql 'SELECT 1'")).contains("legacy SQL");
    assertThat(
            runShell(
                "bq --nosync --job_id=endless query '"
                    + ENDLESS_QUERY
                    + "'; bq cancel endless; bq ls -j"))
        .contains("cancelled successfully")
        .containsPattern("endless +query +FAILURE");
  }

  @Test
  void loadsAndWrites() throws IOException {
    assertThat(
            runShell(
                """
                printf 'id,city\\n1,Oslo\\n2,Lima\\n' > cities.csv
                bq mk loaded
                bq load --autodetect loaded.cities cities.csv
                bq --noenable_resumable_uploads load --skip_leading_rows=1 loaded.cities cities.csv id:INTEGER,city:STRING
                bq query 'DELETE FROM loaded.cities WHERE city = "Oslo"'
                bq query 'CREATE TABLE loaded.copy AS SELECT * FROM loaded.cities'
                bq rm -f loaded.cities
                """))
        .contains("Number of affected rows: 2");
    assertThat(sql.rows("SELECT * FROM loaded.copy")).containsExactly("[2,'Lima']", "[2,'Lima']");
  }
}
