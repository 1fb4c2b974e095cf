package dev.tarn.sql.googlesql.function;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.io.Resources;
import dev.tarn.sql.googlesql.type.AnalysisException;
import dev.tarn.sql.googlesql.type.DataType;
import dev.tarn.sql.googlesql.type.DataType.Scalar;
import dev.tarn.sql.googlesql.type.Fragment;
import dev.tarn.sql.googlesql.type.Value;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** The functions and operators of {@code functions.txt}, and the choice among their signatures. */
public final class FunctionTable {
  private static final Pattern DECLARATION =
      Pattern.compile(
          "(?:<(?<types>[\\w|]+)> )?(?<names>[^ (]+)\\((?<parameters>.*?)\\) (?<result>\\S+) = (?<body>.+)");
  private static final FunctionTable INSTANCE = new FunctionTable();

  /** How a function uses rows. */
  public enum Kind {
    SCALAR,
    AGGREGATE,
    WINDOW
  }

  private final ListMultimap<String, Signature> signatures = ArrayListMultimap.create();
  private final Map<String, String> sectionByName = new LinkedHashMap<>();
  private final Map<String, Template> macros = new HashMap<>();

  private FunctionTable() {
    String section = "";
    for (String line : readLines()) {
      if (line.startsWith("[")) {
        section = line.substring(1, line.length() - 1);
      } else if (line.startsWith("#")) {
        macros.put(
            line.substring(1, line.indexOf(' ')),
            new Template(line.substring(line.indexOf(" = ") + 3)));
      } else {
        addDeclaration(line, section);
      }
    }
  }

  private static List<String> readLines() {
    try {
      return Resources.toString(Resources.getResource(FunctionTable.class, "functions.txt"), UTF_8)
          .replaceAll("\n +", " ")
          .lines()
          .filter(line -> !line.isBlank() && !line.startsWith("--"))
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void addDeclaration(String line, String section) {
    Matcher declaration = DECLARATION.matcher(line);
    checkState(declaration.matches(), "Cannot parse the line of functions.txt: %s", line);
    for (String type :
        Splitter.on('|').split(requireNonNullElse(declaration.group("types"), "X"))) {
      String list = declaration.group("parameters");
      List<Signature.Parameter> parameters =
          Splitter.on(", ")
              .omitEmptyStrings()
              .splitToStream(list.replace("...", "").replaceAll("\\bX\\b", type))
              .map(text ->
                  new Signature.Parameter(
                      text.replaceFirst("=.*", ""), text.replaceFirst("[^=]*=?", "")))
              .toList();
      String result = declaration.group("result").replaceAll("\\bX\\b", type);
      Signature signature =
          new Signature(
              parameters,
              list.endsWith("..."),
              createImplementation(
                  declaration.group("body"),
                  result,
                  parameters.stream().anyMatch(parameter -> parameter.typeName().equals("BYTES"))));
      for (String name : Splitter.on(',').split(declaration.group("names"))) {
        signatures.put(name, signature);
        sectionByName.putIfAbsent(name, section);
      }
    }
  }

  private static Signature.Implementation createImplementation(
      String body, String result, boolean isForBytes) {
    if (body.startsWith("&")) {
      return (arguments, _, context) ->
          TypedFunctions.translateCall(body.substring(1), arguments, context);
    }
    boolean convertsBytes = isForBytes && body.startsWith("LATIN1 ");
    Template template = new Template(body.replaceFirst("^LATIN1 ", ""));
    return (arguments, genericType, context) -> {
      DataType type = Signature.parseType(result, genericType);
      Fragment sql =
          template.expandTemplate(
              arguments.stream()
                  .map(argument ->
                      convertsBytes && argument.type() == Scalar.BYTES
                          ? context.expandMacro("latin1", argument.sql())
                          : argument.sql())
                  .toList(),
              context);
      if (convertsBytes && result.contains("BYTES")) {
        return new Value(
            type == Scalar.BYTES
                ? context.expandMacro("fromLatin1", sql)
                : sql.transformElements(element -> context.expandMacro("fromLatin1", element)),
            type);
      }
      // A result that is one of the arguments must not pass for a constant of another type.
      return new Value(
          sql.getKind() == Fragment.Kind.CONSTANT ? Fragment.format("({})", sql) : sql, type);
    };
  }

  static Optional<Template> findMacro(String name) {
    return Optional.ofNullable(INSTANCE.macros.get(name));
  }

  /** The names of the functions in alphabetical order, by the title of their section. */
  public static Map<String, SortedSet<String>> listFunctions() {
    Map<String, SortedSet<String>> sections = new LinkedHashMap<>();
    INSTANCE.sectionByName.forEach(
        (name, section) -> sections.computeIfAbsent(section, _ -> new TreeSet<>()).add(name));
    sections.remove("Operators");
    return sections;
  }

  public static Kind getKind(String name) {
    return switch (INSTANCE.sectionByName.get(name)) {
      case null ->
          throw AnalysisException.createUnsupported(
              Character.isLetter(name.charAt(0)) || name.length() > 2
                  ? "The function %s"
                  : "The operator %s",
              name);
      case "Aggregates" -> Kind.AGGREGATE;
      case "Window functions" -> Kind.WINDOW;
      default -> Kind.SCALAR;
    };
  }

  /** Whether the argument at {@code index} is a word such as MONTH rather than an expression. */
  public static boolean takesDatePart(String name, int index) {
    return INSTANCE.signatures.get(name).stream()
        .anyMatch(signature ->
            index < signature.parameters().size()
                && signature.parameters().get(index).isDatePart());
  }

  public static Value translateCall(String name, List<Value> arguments, CallContext context) {
    Signature.Match match = selectSignature(name, arguments, context);
    return match
        .signature()
        .implementation()
        .translateCall(coerceArguments(match, context), match.genericType(), context);
  }

  /**
   * A call with the prefix SAFE. An error of the function gives NULL, and one of an argument does
   * not.
   */
  public static Value translateSafeCall(String name, List<Value> arguments, CallContext context) {
    Signature.Match match = selectSignature(name, arguments, context);
    return suppressErrors(
        coerceArguments(match, context),
        bound ->
            match.signature().implementation().translateCall(bound, match.genericType(), context));
  }

  /** {@code body} of {@code arguments}, or NULL if it raises an error. */
  static Value suppressErrors(List<Value> arguments, Function<List<Value>, Value> body) {
    AtomicReference<DataType> type = new AtomicReference<>();
    Fragment sql =
        Fragment.evaluateOnce(
            Value.listFragments(arguments),
            bound -> {
              Value result =
                  body.apply(
                      IntStream.range(0, bound.size())
                          .mapToObj(
                              index -> new Value(bound.get(index), arguments.get(index).type()))
                          .toList());
              type.set(result.type());
              return Fragment.format(
                  result.sql().contains(Fragment.Kind.VOLATILE) ? "({})" : "TRY({})", result);
            });
    return new Value(sql, requireNonNull(type.get()));
  }

  private static List<Value> coerceArguments(Signature.Match match, CallContext context) {
    return IntStream.range(0, match.types().size())
        .mapToObj(index ->
            context.coercion().coerceValue(match.arguments().get(index), match.types().get(index)))
        .toList();
  }

  private static Signature.Match selectSignature(
      String name, List<Value> arguments, CallContext context) {
    getKind(name);
    Optional<Signature.Match> best =
        INSTANCE.signatures.get(name).stream()
            .flatMap(signature -> signature.matchArguments(arguments, context).stream())
            .min(Comparator.comparingLong(Signature.Match::cost));
    // BigQuery would choose a signature of BIGNUMERIC, not the one of FLOAT64.
    boolean losesDigits =
        best.isPresent()
            && arguments.stream()
                .anyMatch(argument ->
                    argument.type() instanceof DataType.Decimal decimal && decimal.isBig())
            && best.get().types().contains(Scalar.FLOAT64)
            && arguments.stream()
                .noneMatch(argument ->
                    argument.type() == Scalar.FLOAT64 && argument.form() != Value.Form.LITERAL);
    if (best.isEmpty() || losesDigits) {
      throw AnalysisException.createUnsupported(
          "%s with the argument types (%s)",
          Character.isLetter(name.charAt(0)) ? name : "The operator " + name,
          Ascii.truncate(
              arguments.stream()
                  .map(argument ->
                      DatePart.isPart(argument)
                          ? String.valueOf(argument.getConstant())
                          : argument.type().toString())
                  .collect(joining(", ")),
              300,
              "..."));
    }
    return best.get();
  }
}
