package dev.tarn.interop.process;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tarn.bench.workload.Operation;
import dev.tarn.bench.workload.Site;
import dev.tarn.bench.workload.Target;
import dev.tarn.bench.workload.Workload;
import dev.tarn.interop.Tarn;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each workload checks its answers, so a moment of it shows that it and the server still agree. */
class BenchTest {
  private static Tarn tarn;
  private static Site site;

  @BeforeAll
  static void start(@TempDir Path folder) {
    tarn = Tarn.start(folder);
    site =
        new Site(
            Target.parse(
                "tarn=" + tarn.uri() + ",restart=true,credential=" + tarn.adminCredential()),
            Map.of(),
            Map.of());
  }

  @AfterAll
  static void stop() {
    tarn.close();
  }

  @ParameterizedTest
  @EnumSource
  void getsRightAnswers(Operation operation) {
    Workload workload =
        Workload.parse(
            operation.label() + ":connections=4,tables=8,snapshots=3,principals=20,encoding=gzip",
            Map.of());

    assertThat(site.prepare(workload).run(Duration.ofMillis(200)).rate()).isPositive();
  }
}
