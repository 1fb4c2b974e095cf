package dev.tarn.postgres;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import dev.tarn.sql.parser.SqlTokens;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.apache.arrow.vector.FieldVector;

/** The options of {@code COPY}, and rows in PostgreSQL's text, CSV or binary format. */
record CopyFormat(String format, String delimiter, String nullText, boolean hasHeader) {
  private static final byte[] BINARY_HEADER = {
    'P', 'G', 'C', 'O', 'P', 'Y', '\n', (byte) 0xFF, '\r', '\n', 0, 0, 0, 0, 0, 0, 0, 0, 0
  };

  static ClientCommand parseStatement(SqlTokens tokens) {
    List<Integer> targets =
        tokens.findOutsideBrackets(
            1,
            tokens.size(),
            token ->
                tokens.matches(token, "to", "stdout") || tokens.matches(token, "from", "stdin"));
    if (targets.isEmpty()) {
      throw new PostgresException(
          PostgresException.NOT_SUPPORTED,
          "COPY works only with TO STDOUT and FROM STDIN. In psql, use \\copy for a file.");
    }
    int target = targets.getFirst();
    CopyFormat format = parseOptions(tokens, target + 2);
    if (tokens.matches(1, "(") && tokens.matches(target, "to")) {
      return new ClientCommand.Query(tokens.getText(2, target - 1), tokens.getStart(2), format);
    }
    int bracket =
        IntStream.range(1, target)
            .filter(token -> tokens.matches(token, "("))
            .findFirst()
            .orElse(target);
    if (tokens.matches(target, "from")) {
      return parseCopyIn(tokens, bracket, target, format);
    }
    return new ClientCommand.Query(
        "SELECT "
            + (bracket == target ? "*" : tokens.getText(bracket + 1, target - 1))
            + " FROM "
            + tokens.getText(1, bracket),
        0,
        format);
  }

  /** The list of columns is between {@code bracket} and {@code end}, if those differ. */
  private static ClientCommand parseCopyIn(
      SqlTokens tokens, int bracket, int end, CopyFormat format) {
    List<String> table = tokens.parseName(1, bracket);
    List<String> columns =
        IntStream.iterate(bracket + 1, token -> token < end, token -> token + 2)
            .mapToObj(tokens::getIdentifier)
            .toList();
    if (table.isEmpty()
        || (bracket < end && tokens.splitList(bracket + 1, end - 1).size() != columns.size() + 1)) {
      throw new PostgresException(
          PostgresException.SYNTAX_ERROR,
          "Write COPY table [(column, …)] FROM STDIN [WITH (option, …)].");
    }
    if (format.isBinary()) {
      throw new PostgresException(
          PostgresException.NOT_SUPPORTED,
          "COPY FROM STDIN takes the FORMAT text or csv, not binary.");
    }
    return new ClientCommand.CopyIn(table, columns, format);
  }

  /** Reads both the list in brackets and the older form without them. */
  private static CopyFormat parseOptions(SqlTokens tokens, int first) {
    Map<String, String> options = new HashMap<>(Map.of("format", "text"));
    for (int token = first; token < tokens.size(); token++) {
      String word = tokens.getKeyword(token);
      switch (word) {
        case "with", "(", ")", "," -> {}
        case "csv", "binary" -> options.put("format", word);
        case "header" ->
            options.put(
                word,
                tokens.getKeyword(token + 1).matches("'?(true|false|on|off|[01])'?")
                    ? tokens.getKeyword(++token)
                    : "true");
        case "format", "delimiter", "null", "encoding" -> {
          token += tokens.matches(token + 1, "as") ? 2 : 1;
          options.put(
              word,
              tokens.getKeyword(token).equals("e'\\t'")
                  ? "\t"
                  : tokens.findString(token).orElse(tokens.getKeyword(token)));
        }
        default ->
            throw new PostgresException(
                PostgresException.NOT_SUPPORTED,
                "COPY has the options FORMAT, HEADER, DELIMITER and NULL, not %s.".formatted(word));
      }
    }
    String format = Ascii.toLowerCase(options.getOrDefault("format", ""));
    String delimiter = options.getOrDefault("delimiter", format.equals("csv") ? "," : "\t");
    if (!format.matches("text|csv|binary")
        || !delimiter.matches("[\\p{Punct} \\t&&[^\\\\\".]]")
        || !options.getOrDefault("encoding", "utf8").matches("(?i)utf-?8")) {
      throw new PostgresException(
          "22023",
          "COPY needs the FORMAT text, csv or binary, the ENCODING UTF8, and a tab or one punctuation mark as DELIMITER.");
    }
    return new CopyFormat(
        format,
        delimiter,
        options.getOrDefault("null", format.equals("csv") ? "" : "\\N"),
        options.getOrDefault("header", "").matches("'?(true|on|1)'?"));
  }

  boolean isBinary() {
    return format.equals("binary");
  }

  void sendStart(List<ValueEncoder> columns, MessageWriter out) throws IOException {
    out.beginMessage('H').writeByte(isBinary() ? 1 : 0).writeShort(columns.size());
    columns.forEach(_ -> out.writeShort(isBinary() ? 1 : 0));
    out.endMessage();
    if (hasHeader && !isBinary()) {
      out.beginMessage('d')
          .writeText(
              columns.stream()
                  .map(column -> escapeText(column.name()))
                  .collect(joining(delimiter, "", "\n")))
          .endMessage();
    }
  }

  /** Clients expect the binary header in the message of the first row, or of the trailer. */
  MessageWriter beginRow(boolean isFirst, MessageWriter out) {
    out.beginMessage('d');
    return isFirst && isBinary() ? out.writeBytes(BINARY_HEADER) : out;
  }

  String formatRow(List<ValueEncoder> columns, List<FieldVector> vectors, int row)
      throws IOException {
    StringJoiner line = new StringJoiner(delimiter, "", "\n");
    for (int index = 0; index < columns.size(); index++) {
      line.add(
          vectors.get(index).isNull(row)
              ? nullText
              : escapeText(columns.get(index).formatText(vectors.get(index), row)));
    }
    return line.toString();
  }

  private String escapeText(String text) {
    if (format.equals("csv")) {
      boolean needsQuotes =
          text.equals(nullText)
              || text.equals("\\.")
              || text.contains(delimiter)
              || text.contains("\"")
              || text.contains("\n")
              || text.contains("\r");
      return needsQuotes ? '"' + text.replace("\"", "\"\"") + '"' : text;
    }
    return text.replace("\\", "\\\\")
        .replace("\n", "\\n")
        .replace("\r", "\\r")
        .replace("\t", "\\t")
        .replace(delimiter, "\\" + delimiter);
  }

  void sendEnd(boolean isEmpty, MessageWriter out) throws IOException {
    if (isBinary()) {
      beginRow(isEmpty, out).writeShort(-1).endMessage();
    }
    out.sendEmpty('c');
  }
}
