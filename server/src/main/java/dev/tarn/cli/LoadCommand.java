package dev.tarn.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.tarn.cli.client.ApiClient;
import dev.tarn.cli.client.CliContext;
import dev.tarn.cli.client.CliException;
import dev.tarn.cli.client.Output;
import dev.tarn.maintenance.context.ReportFormatter;
import dev.tarn.model.QualifiedName;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** tarn load. */
@Command(
    name = "load",
    description = "Load CSV, JSON lines or Parquet files into a new or existing table.",
    customSynopsis = "tarn load [OPTIONS] FILE... CATALOG.NAMESPACE.TABLE",
    footer = {
      "",
      "Examples:",
      "  tarn load orders.csv lake.default.orders --dry-run",
      "  tarn load 2026-*.jsonl.gz lake.raw.events",
      "  tarn load export.csv lake.crm.people --encoding windows-1252 --date-order dmy"
    })
final class LoadCommand implements Runnable {
  private static final String STANDARD_INPUT = "-";
  private static final int BUFFER_BYTES = 256 << 10;
  private static final long PROGRESS_NANOS = Duration.ofSeconds(1).toNanos();

  @Parameters(
      paramLabel = "FILE... TABLE",
      arity = "2..*",
      hideParamSyntax = true,
      description =
          "Files on this machine, plain or gzipped, or - for standard input. Then the table.")
  List<String> arguments = new ArrayList<>();

  @Option(
      names = "--dry-run",
      description = "Check every row and show the column types, and change nothing.")
  boolean dryRun;

  @Mixin LoadOptions options = new LoadOptions();

  private final CliContext context;
  private long totalBytes;
  private long sentBytes;
  private long lastReportNanos;

  LoadCommand(CliContext context) {
    this.context = context;
  }

  @Override
  public void run() {
    List<String> files = arguments.subList(0, arguments.size() - 1);
    QualifiedName table = QualifiedName.parse(arguments.getLast());
    if (table.parts().size() < 3
        || arguments.getLast().contains("/")
        || (arguments.getLast().matches("(?i).*\\.(csv|tsv|jsonl?|parquet|gz)")
            && Files.exists(context.resolvePath(arguments.getLast())))) {
      throw new CliException.Usage(
          "The last argument must be the table's whole name, as in lake.default.orders");
    }
    totalBytes = files.stream().mapToLong(file -> measureFile(file, files.size())).sum();
    String path = ApiClient.createApiPath("tables", table.toString(), "load");
    String query =
        "?"
            + options.encodeQuery(
                files.getFirst().equals(STANDARD_INPUT) ? "standard input" : files.getFirst(),
                totalBytes);
    // A rejection that needs no bytes comes before the upload.
    context.getClient().get(path + query);
    lastReportNanos = System.nanoTime();
    JsonNode result =
        context
            .getClient()
            .upload(
                path + (dryRun ? "/preview" : "") + query,
                files.size() == 1 ? "application/octet-stream" : "application/x-tar",
                out -> sendFiles(files, out));
    Output output = context.createOutput();
    output.printResult(result, () -> printResult(output, result));
  }

  /** The size of a regular file, or 0 for a pipe. */
  private long measureFile(String file, int fileCount) {
    Path path = context.resolvePath(file);
    if (!file.equals(STANDARD_INPUT) && (!Files.isReadable(path) || Files.isDirectory(path))) {
      throw new CliException(
          Files.isDirectory(path)
              ? "Cannot load %s: it is a directory. Name its files, as in %s"
                  .formatted(file, Path.of(file, "*"))
              : "Cannot load " + file + ": there is no such readable file.");
    }
    if (fileCount > 1 && !Files.isRegularFile(path)) {
      throw new CliException.Usage("Cannot load " + file + ": a pipe must be the only file.");
    }
    return path.toFile().length();
  }

  private void sendFiles(List<String> files, OutputStream out) throws IOException {
    if (files.size() == 1) {
      sendFile(files.getFirst(), out);
    } else {
      TarArchiveOutputStream archive = new TarArchiveOutputStream(out, UTF_8.name());
      archive.setLongFileMode(TarArchiveOutputStream.LONGFILE_POSIX);
      archive.setBigNumberMode(TarArchiveOutputStream.BIGNUMBER_POSIX);
      for (String file : files) {
        TarArchiveEntry entry = new TarArchiveEntry(file, /* preserveAbsolutePath= */ true);
        entry.setSize(Files.size(context.resolvePath(file)));
        archive.putArchiveEntry(entry);
        sendFile(file, archive);
        archive.closeArchiveEntry();
      }
      archive.finish();
    }
    if (sentBytes >= 1 << 20) {
      JobsCommand.printNote(
          context,
          "Sent %s. %s the rows."
              .formatted(ReportFormatter.formatBytes(sentBytes), dryRun ? "Checking" : "Writing"));
    }
  }

  private void sendFile(String file, OutputStream out) throws IOException {
    try (InputStream in =
        file.equals(STANDARD_INPUT)
            ? context.getIn()
            : Files.newInputStream(context.resolvePath(file))) {
      byte[] buffer = new byte[BUFFER_BYTES];
      for (int count = readChunk(file, in, buffer);
          count >= 0;
          count = readChunk(file, in, buffer)) {
        out.write(buffer, 0, count);
        sentBytes += count;
        reportProgress();
      }
    }
  }

  private static int readChunk(String file, InputStream in, byte[] buffer) {
    try {
      return in.read(buffer);
    } catch (IOException e) {
      throw new CliException("Cannot read " + file + ": " + e.getMessage(), e);
    }
  }

  private void reportProgress() {
    if (System.nanoTime() - lastReportNanos >= PROGRESS_NANOS) {
      lastReportNanos = System.nanoTime();
      String total =
          totalBytes == 0
              ? ""
              : " of %s (%d%%)"
                  .formatted(ReportFormatter.formatBytes(totalBytes), 100 * sentBytes / totalBytes);
      JobsCommand.printNote(context, "Sent " + ReportFormatter.formatBytes(sentBytes) + total);
    }
  }

  private void printResult(Output output, JsonNode result) {
    boolean isCreated = result.get("created").asBoolean();
    if (dryRun || isCreated) {
      output.printTable(result.get("columns"), "", "name", "type");
    }
    result.get("notes").forEach(note -> output.printLine(note.asText()));
    String rows = ReportFormatter.formatCount(result.get("rows").asLong(), "row");
    String table = result.get("table").asText();
    if (isCreated) {
      output.printLine(
          "%s %s with %s.".formatted(dryRun ? "Would create" : "Created", table, rows));
    } else if (options.replace) {
      output.printLine(
          "%s the rows of %s with %s."
              .formatted(dryRun ? "Would replace" : "Replaced", table, rows));
    } else {
      output.printLine("%s %s to %s.".formatted(dryRun ? "Would append" : "Appended", rows, table));
    }
  }
}
