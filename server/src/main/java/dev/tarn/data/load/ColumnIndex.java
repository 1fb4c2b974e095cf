package dev.tarn.data.load;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import dev.tarn.model.QualifiedName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * The columns of a load, by name in any letter case. An open index grows with the names that files
 * bring.
 */
final class ColumnIndex {
  static final int MAX_COLUMNS = 2000;
  static final int IGNORED = -1;

  private final List<String> names = new ArrayList<>();
  private final Map<String, Integer> indexByName = new HashMap<>();
  private final boolean isOpen;

  /** The index is open if {@code fixedNames} is empty. */
  ColumnIndex(List<String> fixedNames) {
    fixedNames.forEach(this::addColumn);
    this.isOpen = fixedNames.isEmpty();
  }

  private int addColumn(String name) {
    indexByName.put(name, names.size());
    indexByName.putIfAbsent(QualifiedName.foldCase(name), names.size());
    names.add(name);
    return names.size() - 1;
  }

  List<String> getNames() {
    return names;
  }

  boolean isOpen() {
    return isOpen;
  }

  /**
   * A fixed column also matches by its letters and digits alone, as "Paid At" does {@code paid_at}.
   */
  OptionalInt findColumn(String name) {
    Integer index = indexByName.get(name);
    index = index != null ? index : indexByName.get(QualifiedName.foldCase(name));
    if (index != null || isOpen) {
      return index == null ? OptionalInt.empty() : OptionalInt.of(index);
    }
    String key = removeSeparators(name);
    int[] matches =
        IntStream.range(0, names.size())
            .filter(it -> removeSeparators(names.get(it)).equals(key))
            .toArray();
    return matches.length == 1 ? OptionalInt.of(matches[0]) : OptionalInt.empty();
  }

  private static String removeSeparators(String name) {
    return CharMatcher.anyOf(" _-\u00a0").removeFrom(QualifiedName.foldCase(name));
  }

  /** The index of the column {@code name}, or {@link #IGNORED}. */
  int resolveColumn(String name, ReadOptions options, Supplier<String> location) {
    OptionalInt found = findColumn(name);
    if (found.isPresent()) {
      return found.getAsInt();
    }
    if (isOpen) {
      if (names.size() == MAX_COLUMNS) {
        throw new LoadException(
            location.get(),
            "it is past the limit of %d columns for a new table.".formatted(MAX_COLUMNS));
      }
      if (name.isBlank() || name.length() > QualifiedName.MAX_LENGTH) {
        throw new LoadException(
            location.get(),
            "is not a column name of 1 to %d characters.".formatted(QualifiedName.MAX_LENGTH),
            name);
      }
      return addColumn(name);
    }
    if (options.tolerates(ReadOptions.Tolerance.UNKNOWN_FIELDS)) {
      return IGNORED;
    }
    throw new LoadException(
        location.get(),
        "is none of the columns "
            + Ascii.truncate(String.join(", ", names), 300, "...")
            + "."
            + options.formatRemedy(
                "Add the column, or give --ignore-unknown-columns. For a file without a header, give --no-header."),
        name);
  }

  /**
   * Like {@link #resolveColumn} for each of a header's {@code headerNames}, which must be distinct.
   */
  int[] resolveColumns(List<String> headerNames, ReadOptions options, String location) {
    Set<Integer> seen = new HashSet<>();
    int[] indexes = new int[headerNames.size()];
    for (int position = 0; position < indexes.length; position++) {
      indexes[position] = resolveColumn(headerNames.get(position), options, () -> location);
      if (indexes[position] != IGNORED && !seen.add(indexes[position])) {
        throw new LoadException(
            location, "names a column for the second time. Rename one.", headerNames.get(position));
      }
    }
    return indexes;
  }
}
