package dev.tarn.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.tarn.cli.client.ApiClient;
import dev.tarn.cli.client.CliContext;
import dev.tarn.cli.client.CliException;
import dev.tarn.cli.client.HttpTransport;
import dev.tarn.cli.client.JsonNodes;
import dev.tarn.cli.client.Output;
import dev.tarn.cli.client.TextInput;
import dev.tarn.maintenance.context.ReportFormatter;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** tarn erase and tarn receipts. */
@Command(
    name = "erase",
    description =
        "Remove deleted rows and dropped columns from storage, with the table's history. With --where, first delete the matching rows.",
    footer = {
      "",
      "Examples:",
      "  tarn erase lake.crm.people --dry-run",
      "  tarn erase lake.crm.people --reference TICKET-123",
      "  tarn erase lake --where \"email = 'name@example.org'\""
    })
final class EraseCommand implements Callable<Integer> {
  @Parameters(
      paramLabel = "OBJECT",
      description = "A table. With a condition, also a namespace or a catalog.")
  String input = "";

  @Option(
      names = "--where",
      paramLabel = "CONDITION",
      description =
          "Delete the rows that meet this SQL condition, in every table that has its columns.")
  @Nullable String where;

  @Option(
      names = "--where-file",
      paramLabel = "FILE",
      description =
          "The same from a file, or - for standard input, which keeps the values out of the shell's history.")
  @Nullable String whereFile;

  @Option(
      names = {"-y", "--yes"},
      description = "Do not ask first.")
  boolean yes;

  @Option(
      names = "--reference",
      paramLabel = "TEXT",
      description = "For the receipt, which is kept for ever. Put no personal data in it.")
  String reference = "";

  @Option(
      names = "--assume-external-deleted",
      description =
          "Declare that you deleted the removed files outside the table that Tarn cannot check. For server administrators.")
  boolean assumeExternalDeleted;

  @Mixin RunSettings settings = new RunSettings();

  private final CliContext context;

  EraseCommand(CliContext context) {
    this.context = context;
  }

  @Override
  public Integer call() {
    if (where != null && whereFile != null) {
      throw new CliException.Usage("Give either --where or --where-file.");
    }
    String condition = whereFile != null ? TextInput.readText(context, whereFile) : where;
    return condition == null ? eraseTable() : eraseMatchingRows(condition);
  }

  private ObjectNode createBody() {
    return JsonNodes.createObject(
        "reference",
        reference,
        "settings",
        settings.toJson(),
        "assume-external-deleted",
        assumeExternalDeleted ? true : null);
  }

  private int eraseMatchingRows(String condition) {
    String path = ApiClient.createApiPath("erasures");
    JsonNode body = createBody().put("object", input).put("where", condition);
    JsonNode preview = context.getClient().post(path + "/preview", body);
    if (settings.dryRun) {
      context
          .createOutput()
          .printResult(preview, () -> describeTables(preview, context.createOutput()::printLine));
      return ExitCode.OK;
    }
    describeTables(preview, line -> JobsCommand.printNote(context, line));
    if (!yes) {
      long rowCount =
          preview.get("tables").valueStream().mapToLong(table -> table.path("rows").asLong()).sum();
      requireConfirmation(
          context,
          "Delete %s in %s, and erase them with the history listed above?"
              .formatted(
                  ReportFormatter.formatCount(rowCount, "row"), preview.get("object").asText()));
    }
    return JobsCommand.followJob(context, context.getClient().post(path, body));
  }

  private static void describeTables(JsonNode preview, Consumer<String> print) {
    for (String status : List.of("pending", "not-erased", "lacks-columns")) {
      for (JsonNode table : preview.get("tables")) {
        String name = table.get("table").asText();
        if (!table.get("status").asText().equals(status)) {
          continue;
        }
        if (status.equals("pending")) {
          print.accept(
              name
                  + ": "
                  + ReportFormatter.formatCount(table.get("rows").asLong(), "matching row"));
          table.get("details").forEach(loss -> print.accept("  Lost for good: " + loss.asText()));
          table
              .get("holders")
              .forEach(holder -> print.accept("  NOT complete: " + holder.asText()));
        } else {
          print.accept(
              name
                  + (status.equals("not-erased")
                      ? ": CANNOT be processed. " + table.at("/holders/0").asText()
                      : ": left out. " + table.at("/details/0").asText()));
        }
      }
    }
    printList("Not covered:", preview.get("not-covered"), print);
  }

  private int eraseTable() {
    String path =
        ApiClient.createApiPath("tables", TableCommands.parseName(input).toString(), "erase");
    JsonNode body = createBody();
    JsonNode preview = context.getClient().post(path + "/preview", body);
    if (settings.dryRun) {
      context
          .createOutput()
          .printResult(preview, () -> describePreview(preview, context.createOutput()::printLine));
      return ExitCode.OK;
    }
    describePreview(preview, line -> JobsCommand.printNote(context, line));
    if (!yes) {
      String scope = preview.get("losses").isEmpty() ? "" : " and the history";
      requireConfirmation(
          context, "Erase the deleted rows" + scope + " of " + preview.get("table").asText() + "?");
    }
    return JobsCommand.followJob(context, context.getClient().post(path, body));
  }

  private static void describePreview(JsonNode preview, Consumer<String> print) {
    print.accept(preview.get("rewrite").asText());
    printList("Lost for good:", preview.get("losses"), print);
    printList("The erasure will NOT be complete:", preview.get("holders"), print);
    printList("Not covered:", preview.get("not-covered"), print);
  }

  private static void printList(String heading, JsonNode items, Consumer<String> print) {
    if (!items.isEmpty()) {
      print.accept(heading);
      items.forEach(item -> print.accept("  - " + item.asText()));
    }
  }

  /** Asks {@code question} on standard error, and throws unless the answer is yes. */
  static void requireConfirmation(CliContext context, String question) {
    JobsCommand.printNote(context, question + " [yes/no]");
    if (!TextInput.readLine(context).matches("(?i)y|yes")) {
      throw new CliException("Nothing was changed. To go ahead, answer yes or give --yes.");
    }
  }

  @Command(
      name = "receipts",
      description = "Show the receipts of erasures, newest first.",
      footer = {"", "Example:", "  tarn receipts lake.crm.people"})
  static final class Receipts implements Runnable {
    @Parameters(
        paramLabel = "OBJECT",
        arity = "0..1",
        description =
            "A table, namespace or catalog. Without it, a server administrator sees all, those of dropped tables too.")
    @Nullable String table;

    private final CliContext context;

    Receipts(CliContext context) {
      this.context = context;
    }

    @Override
    public void run() {
      String path =
          ApiClient.createApiPath("erasures")
              + "?"
              + (table == null ? "" : HttpTransport.encodeForm("table", table));
      ArrayNode all = JsonNodes.MAPPER.createArrayNode();
      for (JsonNode page = context.getClient().get(path).get("receipts");
          !page.isEmpty();
          page =
              context
                  .getClient()
                  .get(path + "&before=" + all.get(all.size() - 1).get("id").asText())
                  .get("receipts")) {
        page.forEach(all::add);
      }
      Output output = context.createOutput();
      output.printResult(
          all,
          () -> {
            if (all.isEmpty()) {
              output.printLine("No receipts.");
            }
            all.forEach(receipt -> printReceipt(output, receipt));
            printList("Not covered:", all.path(0).path("not-covered"), output::printLine);
          });
    }

    private static void printReceipt(Output output, JsonNode receipt) {
      output.printFields(
          receipt
              .<ObjectNode>deepCopy()
              .remove(List.of("done", "holders", "not-covered", "tables")));
      printList("Done:", receipt.get("done"), output::printLine);
      printList("Still holding deleted rows:", receipt.get("holders"), output::printLine);
      output.printLine("");
    }
  }
}
