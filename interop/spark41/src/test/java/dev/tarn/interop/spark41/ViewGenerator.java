package dev.tarn.interop.spark41;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Generates queries in Spark's SQL from {@code view-grammar.txt}. */
final class ViewGenerator {
  private static final Pattern SYMBOL = Pattern.compile("\\{(\\w+)}");
  private static final List<String> TYPES =
      List.of(
          "int", "long", "decimal", "double", "string", "date", "timestamp", "local", "boolean");
  private static final int EXPRESSIONS_PER_VIEW = 6;

  private final Map<String, List<String>> alternatives = new HashMap<>();
  private final Random random;

  ViewGenerator(long seed) throws IOException {
    random = new Random(seed);
    try (InputStream grammar = getClass().getResourceAsStream("/view-grammar.txt")) {
      List<String> current = null;
      for (String line : new String(grammar.readAllBytes(), UTF_8).lines().toList()) {
        if (line.startsWith("[")) {
          current =
              alternatives.computeIfAbsent(
                  line.substring(1, line.length() - 1), _ -> new ArrayList<>());
        } else if (!line.isEmpty() && !line.startsWith("#")) {
          current.add(line);
        }
      }
    }
  }

  /**
   * Queries that use each form of a query and of an expression, with operands {@code depth} deep.
   */
  List<String> generateQueries(int depth) {
    List<String> expressions =
        new ArrayList<>(TYPES.stream().flatMap(type -> alternatives.get(type).stream()).toList());
    Collections.shuffle(expressions, random);
    List<String> projections = new ArrayList<>();
    for (int start = 0; start < expressions.size(); start += EXPRESSIONS_PER_VIEW) {
      StringBuilder query = new StringBuilder("SELECT id");
      for (int index = start;
          index < Math.min(expressions.size(), start + EXPRESSIONS_PER_VIEW);
          index++) {
        query.append(", ").append(expressions.get(index)).append(" AS x").append(index - start);
      }
      // One value that raises an error hides the other rows, so some views read a single row.
      projections.add(
          query
              + switch (random.nextInt(4)) {
                case 0 -> " FROM extreme";
                case 1 -> " FROM extreme WHERE id = " + random.nextInt(1, 7);
                default -> " FROM ordinary";
              });
    }
    return Stream.concat(projections.stream(), alternatives.get("query").stream())
        .map(query -> expandSymbols(query, depth))
        .toList();
  }

  private String expandSymbols(String text, int depth) {
    return SYMBOL
        .matcher(text)
        .replaceAll(match -> Matcher.quoteReplacement(expandSymbol(match.group(1), depth)));
  }

  private String expandSymbol(String symbol, int depth) {
    boolean isType = TYPES.contains(symbol);
    List<String> choices =
        alternatives.get(symbol).stream()
            .filter(choice -> !isType || depth > 0 || !choice.contains("{"))
            .toList();
    String expanded =
        expandSymbols(choices.get(random.nextInt(choices.size())), isType ? depth - 1 : depth);
    return isType && expanded.contains(" ") ? "(" + expanded + ")" : expanded;
  }
}
