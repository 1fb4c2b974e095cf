package dev.tarn.interop.engines;

import static dev.tarn.interop.engines.Lakehouse.FOLDER;
import static dev.tarn.interop.engines.Lakehouse.TARN;
import static dev.tarn.interop.engines.Lakehouse.shell;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.tarn.interop.Command;
import dev.tarn.interop.Tarn;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The README, and the pages that are about no one engine. Each engine's test follows its own page.
 */
class GuidesTest {
  @TempDir Path folder;

  @Test
  void readmeRunsOnSpark35WithDiscoveredJava() throws IOException {
    runReadme(Map.of(), "");
  }

  @Test
  void readmeRunsOnSpark41WithJava25() throws IOException {
    Map<String, String> environment =
        Map.of(
            "PATH",
            Lakehouse.variable("TARN_TEST_PYSPARK41_BIN") + ":" + System.getenv("PATH"),
            "TARN_SPARK_JAVA_HOME",
            System.getProperty("java.home"));
    runReadme(
        environment,
        """
        ./tarn connect spark > tarn.conf
        grep -q iceberg-spark-runtime-4.1_2.13 tarn.conf
        """);
  }

  private void runReadme(Map<String, String> environment, String furtherScript) throws IOException {
    Files.createSymbolicLink(folder.resolve("tarn"), Lakehouse.CHECKOUT.resolve("tarn"));
    Map<String, String> fresh = new HashMap<>(environment);
    fresh.putAll(
        Map.of("TARN_DATA", folder + "/data", "TARN_PORT", Integer.toString(Tarn.freePort())));
    String enter = "cd '" + folder + "'\n";
    try (Guide guide = new Guide("README.md")) {
      Command server = shell(enter + guide.next("sh"), fresh).awaitOutput("Tarn is serving");
      try {
        assertThat(shell(enter + guide.next("sh"), fresh).succeed())
            .contains("Lima", "Kyoto")
            .doesNotContain("Oslo");
        assertThat(guide.runRest(script -> shell(enter + script, fresh)))
            .contains("2\tCusco", "3\tKyoto")
            .doesNotContain("1\tOslo", "2\tLima");
        String deleteFiles =
            "./tarn sql --format csv 'SELECT file_format, record_count FROM default.cities.files WHERE content = 1'";
        assertThat(shell(enter + furtherScript + deleteFiles, fresh).succeed())
            .contains("PUFFIN,2");
      } finally {
        server.kill();
      }
      assertThat(folder.resolve("metastore_db")).doesNotExist();
    }
  }

  @Test
  void runsEngineOverviewExamples() {
    try (Guide guide = new Guide("docs/engines/README.md")) {
      assertThat(guide.runRest(Lakehouse::shell)).contains("'credential' = 'etl:");
    }
  }

  @Test
  void runsHttpApiExamples() {
    Map<String, String> variables =
        Map.of("TARN_URI", TARN.uri().toString(), "TARN_CREDENTIAL", TARN.adminCredential());
    try (Guide guide = new Guide("docs/api.md")) {
      assertThat(guide.runRest(script -> shell(script, variables)))
          .contains("\"name\":\"admin\"", "[42]", "NoSuchTableException");
    }
  }

  /** A second Tarn stands in for the old catalog, as it takes the same three ways to sign in. */
  @Test
  void runsImportGuideExamples() throws IOException {
    try (Tarn old = Tarn.start(folder)) {
      // It outlives this test, because a table in unavailable storage blocks every deletion.
      String storage = FOLDER.resolve("archive").toString();
      old.cli("catalog", "create", "warehouse", "--location", storage);
      TARN.cli("catalog", "create", "archive", "--location", storage);
      old.cli("key", "create", "admin", "--type", "google", "--output", FOLDER + "/google.json");
      JsonObject key = old.json("key", "create", "admin", "--type", "sigv4").getAsJsonObject();
      Map<String, String> variables =
          Map.of(
              "OLD_URI", old.uri().toString(),
              "OLD_WAREHOUSE", "warehouse",
              "OLD_CREDENTIAL", old.adminCredential(),
              "DLF_KEY_ID", key.get("access-key-id").getAsString(),
              "DLF_KEY_SECRET", key.get("secret-access-key").getAsString());

      for (String page : new String[] {"biglake", "dlf"}) {
        createTable(old, page);
        try (Guide guide = new Guide("docs/engines/" + page + ".md")) {
          assertThat(guide.runRest(script -> shell(script, variables))).contains("1 imported");
        }
      }
      createTable(old, "orders");
      Files.writeString(
          FOLDER.resolve("tables.csv"),
          "name,metadata_location\ndefault.listed," + createTable(old, "listed"));
      try (Guide guide = new Guide("docs/engines/moving-in.md")) {
        assertThat(guide.runRest(script -> shell(script, variables)))
            .contains("2 imported", "4 adopted");
      }
    }
  }

  private static String createTable(Tarn server, String name) {
    String body =
        "{'name':'%s','schema':{'type':'struct','fields':[]}}".formatted(name).replace('\'', '"');
    return JsonParser.parseString(
            server.post("/v1/warehouse/namespaces/default/tables", body).body())
        .getAsJsonObject()
        .get("metadata-location")
        .getAsString();
  }
}
