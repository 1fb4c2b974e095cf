package dev.tarn.sql.googlesql.function;

import dev.tarn.sql.googlesql.type.Fragment;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * The engine's SQL for a function or a macro, in the notation that {@code functions.txt} describes.
 */
final class Template {
  private static final Pattern TOKEN =
      Pattern.compile(
          "'(?:[^']|'')*+'|\\$[\\d*]|(?:#|@@?)[\\w.%]+\\(|[()\\[\\],]|[^'$#@()\\[\\],]++");

  private sealed interface Node {}

  private record Text(String sql) implements Node {}

  /** The index -1 stands for all arguments. */
  private record Argument(int index) implements Node {}

  private record Call(String name, List<List<Node>> arguments) implements Node {}

  private final List<Node> nodes;
  private final boolean needsBinding;
  private final boolean isStrict;
  private final boolean isVolatile;

  Template(String definition) {
    this.isStrict = definition.startsWith("STRICT ");
    this.isVolatile = definition.startsWith("VOLATILE ");
    List<String> tokens =
        TOKEN
            .matcher(definition.replaceFirst("^(STRICT|VOLATILE) ", ""))
            .results()
            .map(MatchResult::group)
            .toList();
    List<String> references = tokens.stream().filter(token -> token.startsWith("$")).toList();
    // An aggregate cannot be in a lambda, so it repeats its arguments.
    this.needsBinding =
        tokens.stream().noneMatch(token -> token.startsWith("@"))
            && (isStrict
                || Set.copyOf(references).size() < references.size()
                || definition.contains("lambda ")
                || definition.contains("TRY("));
    this.nodes = parseArguments(tokens.iterator()).getFirst();
  }

  /** Parses up to the parenthesis that closes a call, or to the end. */
  private static List<List<Node>> parseArguments(Iterator<String> tokens) {
    List<List<Node>> arguments = new ArrayList<>(List.of(new ArrayList<>()));
    for (int depth = 0; tokens.hasNext(); ) {
      String token = tokens.next();
      depth +=
          token.equals("(") || token.equals("[")
              ? 1
              : token.equals(")") || token.equals("]") ? -1 : 0;
      List<Node> nodes = arguments.getLast();
      if (depth < 0) {
        break;
      }
      if (depth == 0 && token.equals(",")) {
        arguments.add(new ArrayList<>());
      } else if (token.startsWith("$")) {
        nodes.add(new Argument(token.equals("$*") ? -1 : token.charAt(1) - '0'));
      } else if (token.startsWith("#") || token.startsWith("@")) {
        nodes.add(new Call(token.substring(0, token.length() - 1), parseArguments(tokens)));
      } else if (!nodes.isEmpty() && nodes.getLast() instanceof Text(String previous)) {
        nodes.set(nodes.size() - 1, new Text(previous + token));
      } else if (!nodes.isEmpty() || !token.isBlank()) {
        nodes.add(new Text(nodes.isEmpty() ? token.stripLeading() : token));
      }
    }
    return arguments.size() == 1 && arguments.getFirst().isEmpty() ? List.of() : arguments;
  }

  Fragment expandTemplate(List<Fragment> arguments, CallContext context) {
    return needsBinding
        ? Fragment.evaluateOnce(arguments, bound -> expandBody(bound, context))
        : expandBody(arguments, context);
  }

  private Fragment expandBody(List<Fragment> arguments, CallContext context) {
    Fragment body = expandNodes(nodes, arguments, context);
    List<Fragment> checks =
        arguments.stream()
            .filter(argument ->
                isStrict
                    && (argument.getKind() != Fragment.Kind.CONSTANT
                        || argument.getAttribute() == null))
            .map(argument -> Fragment.format("{} IS NOT NULL", argument))
            .toList();
    if (!checks.isEmpty()) {
      return Fragment.format("CASE WHEN {} THEN {} END", Fragment.join(" AND ", checks), body);
    }
    return isVolatile ? body.markAs(Fragment.Kind.VOLATILE) : body;
  }

  /** The result needs no parentheses. */
  private static Fragment expandNodes(
      List<Node> nodes, List<Fragment> arguments, CallContext context) {
    if (nodes.size() == 1
        && nodes.getFirst() instanceof Text(String sql)
        && sql.matches("\\d+|'[^']*'")) {
      return Fragment.createConstant(
          sql, sql.startsWith("'") ? sql.substring(1, sql.length() - 1) : Long.valueOf(sql));
    }
    List<Fragment> parts = new ArrayList<>();
    for (Node node : nodes) {
      parts.add(
          switch (node) {
            case Text text -> Fragment.createText(text.sql());
            case Argument argument ->
                argument.index() < 0
                    ? Fragment.join(", ", arguments)
                    : arguments.get(argument.index());
            case Call call -> {
              List<Fragment> inner = new ArrayList<>();
              for (List<Node> argument : call.arguments()) {
                inner.add(expandNodes(argument, arguments, context));
              }
              yield call.name().startsWith("#")
                  ? Macros.expandMacro(call.name().substring(1), inner, context)
                  : context.clauses().applyClauses(call.name().substring(1), inner);
            }
          });
    }
    return parts.size() == 1 && !(nodes.getFirst() instanceof Text)
        ? parts.getFirst()
        : Fragment.format("({})", Fragment.join("", parts));
  }
}
