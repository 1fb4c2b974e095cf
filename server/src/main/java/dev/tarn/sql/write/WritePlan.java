package dev.tarn.sql.write;

import dev.tarn.engine.EngineException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.iceberg.exceptions.ServiceUnavailableException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * A statement that is checked, and has changed nothing yet.
 *
 * @param parameterTypes by number, the engine's type of each parameter that is all of a column's
 *     value
 * @param execution writes the files, and adds the statement to its {@link PendingWrites}
 */
public record WritePlan(
    @Nullable BoundQuery query,
    Map<Integer, String> parameterTypes,
    Supplier<RowCounts> execution) {
  private static final Pattern WRITE_FAILURE =
      Pattern.compile(
          "(?i)not (write|create|fsync|truncate)|write failed|failed to create|no space|quota");

  static WritePlan ofAction(Runnable action) {
    return new WritePlan(
        null,
        Map.of(),
        () -> {
          action.run();
          return RowCounts.NONE;
        });
  }

  /** The engine's type for each parameter of {@code numbers}. */
  public List<String> inferParameterTypes(List<Integer> numbers) {
    List<Integer> others =
        numbers.stream().filter(number -> !parameterTypes.containsKey(number)).toList();
    Iterator<String> inferred =
        (query == null || others.isEmpty()
                ? Collections.nCopies(others.size(), "VARCHAR")
                : query.inferParameterTypes(others))
            .iterator();
    List<String> types = new ArrayList<>();
    numbers.forEach(number ->
        types.add(
            parameterTypes.containsKey(number) ? parameterTypes.get(number) : inferred.next()));
    return types;
  }

  public RowCounts execute() {
    try {
      return execution.get();
    } catch (EngineException e) {
      if (e.getKind().equals("IO")
          && WRITE_FAILURE.matcher(String.valueOf(e.getMessage())).find()) {
        // The engine's message can name a partition, so the log does not get it.
        LoggerFactory.getLogger(WritePlan.class)
            .warn("A statement could not write to the data directory.");
        throw new ServiceUnavailableException(
            "Cannot write a file in the server's data directory, whose disk may be full. Nothing was changed.");
      }
      throw ValueConversion.findValueError(e)
          .orElseGet(() -> query == null ? e : query.adaptError(e));
    }
  }
}
