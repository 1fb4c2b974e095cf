package dev.tarn.faults;

import static org.awaitility.Awaitility.await;

import dev.tarn.server.Http;
import dev.tarn.server.TestServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Tarn as a process of its own. */
final class Node implements AutoCloseable {
  final Http http = new Http("http://127.0.0.1:" + Programs.freePort(), Map.of());
  private final ProcessBuilder builder;
  private Process process;

  /** The wrapper is a command that ends by executing its arguments. */
  Node(Path data, String database, String... wrapper) {
    List<String> command = new ArrayList<>(List.of(wrapper));
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(
        List.of(
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-Xmx512m",
            "--add-opens=java.base/java.nio=ALL-UNNAMED",
            "-cp",
            System.getProperty("java.class.path")));
    command.addAll(
        List.of(
            "dev.tarn.cli.Main",
            "serve",
            "--data",
            data.toString(),
            "--port",
            http.uri().replaceAll(".*:", "")));
    builder =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(Path.of(data + ".log").toFile()));
    builder
        .environment()
        .putAll(
            Map.of(
                "TARN_DATABASE",
                database,
                "TARN_MASTER_KEY",
                TestServer.MASTER_KEY,
                "TARN_ADMIN_SECRET",
                TestServer.SECRET));
    start();
  }

  void start() {
    try {
      process = builder.start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Node awaitReady() {
    await()
        .atMost(Duration.ofSeconds(90))
        .ignoreExceptions()
        .until(() -> http.get("/health/ready").status() == 200);
    return this;
  }

  Http admin() {
    return http.bearer(http.token(TestServer.ADMIN).ok().getText("access_token"));
  }

  long pid() {
    return process.pid();
  }

  void signal(String name) {
    Programs.run("sh", "-c", "kill -" + name + " " + pid());
  }

  /** The most bytes that it and its workers may write to a file, or "unlimited". */
  void limitFiles(String bytes) {
    Programs.run("prlimit", "--pid", Long.toString(pid()), "--fsize=" + bytes + ":");
    // Workers write the data files, and a new one inherits the limit. One may exit at any time.
    process
        .descendants()
        .forEach(worker ->
            Programs.run(
                "sh",
                "-c",
                "prlimit --pid %d --fsize=%s: || ! kill -0 %1$d".formatted(worker.pid(), bytes)));
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
