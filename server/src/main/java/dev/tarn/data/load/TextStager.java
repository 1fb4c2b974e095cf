package dev.tarn.data.load;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.primitives.Ints;
import dev.tarn.engine.Sandbox;
import dev.tarn.engine.WorkerPool;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Stages CSV and JSON files as canonical files. Types and notations come from the first rows. If a
 * later value contradicts them, they are chosen again from all rows.
 */
final class TextStager {
  private static final int SAMPLE_ROWS = 10_000;
  private static final int ROWS_PER_CHECK = 1024;
  private static final int PART_BYTES = 8 << 20;
  private static final int MAX_PARALLEL_FILES = 256;
  private static final int THREAD_COUNT = Math.min(4, Runtime.getRuntime().availableProcessors());

  /** A file, or a part of one. {@code layout} is null for JSON. */
  private record Source(
      UploadedFile file, @Nullable CsvLayout layout, List<Integer> columnByField) {}

  private record Plan(Schema schema, List<FieldConverter> converters, Set<String> notes) {}

  private final Sandbox sandbox;
  private final ReadOptions options;
  private final LoadTarget target;
  private final Supplier<String> linkFactory;
  private final long maxBytes;
  private final ColumnIndex columns;
  private final List<Source> sources = new ArrayList<>();
  private final Set<String> delimiters = new HashSet<>();
  private final List<String> layoutNotes = new ArrayList<>();
  private boolean isPlanFinal;

  /** {@code linkFactory} names the files to write, which together take at most {@code maxBytes}. */
  TextStager(
      Sandbox sandbox,
      ReadOptions options,
      LoadTarget target,
      Supplier<String> linkFactory,
      long maxBytes) {
    this.sandbox = sandbox;
    this.options = options;
    this.target = target;
    this.linkFactory = linkFactory;
    this.maxBytes = maxBytes;
    this.columns = new ColumnIndex(target.listNames());
  }

  void addFile(UploadedFile file, LoadFormat format) {
    if (format == LoadFormat.JSON_LINES) {
      sources.add(new Source(file, null, List.of()));
      return;
    }
    try {
      CsvLayout layout =
          new CsvSniffer(sandbox, file, options, columns).detectLayout(layoutNotes::add);
      List<String> names =
          layout.names().isEmpty() ? List.copyOf(columns.getNames()) : layout.names();
      int[] columnByField =
          columns.resolveColumns(
              names, options, file.formatLocation(layout.hasHeader() ? layout.firstLine() : 1));
      delimiters.add(layout.delimiter());
      sources.add(new Source(file, layout, Ints.asList(columnByField)));
    } catch (IOException e) {
      throw file.translateError(e, options);
    }
  }

  StagedRows stageRows() {
    if (!options.isSniffing && target.hasAllTypes()) {
      isPlanFinal = true;
      return writeRows(createPlan(List.of()));
    }
    try {
      return writeRows(createPlan(profileRows(SAMPLE_ROWS)));
    } catch (LoadException.Mismatch e) {
      if (isPlanFinal) {
        throw e;
      }
      return writeRows(createPlan(profileRows(Long.MAX_VALUE)));
    }
  }

  private RowReader openReader(Source source) throws IOException {
    return source.layout() == null
        ? new JsonReader(source.file(), options, columns)
        : new CsvReader(
            source.file(),
            options,
            source.layout(),
            columns.getNames(),
            Ints.toArray(source.columnByField()));
  }

  /** Returns the number of rows that {@code action} got. */
  private long visitRows(List<Source> visited, long maxRowCount, Consumer<RowReader> action) {
    long rowCount = 0;
    for (Source source : visited) {
      try (RowReader row = openReader(source)) {
        while (row.readRow()) {
          action.accept(row);
          if (++rowCount == maxRowCount) {
            return rowCount;
          }
          if (rowCount % ROWS_PER_CHECK == 0) {
            sandbox.checkRunning();
          }
        }
        if (row.line == 0 && row instanceof JsonReader && options.isSniffing) {
          throw new LoadException(row.file.name(), "it is empty.");
        }
      } catch (IOException e) {
        throw source.file().translateError(e, options);
      }
    }
    return rowCount;
  }

  private List<ValueProfile> profileRows(long maxRowCount) {
    List<ValueProfile> profiles = new ArrayList<>();
    long rowCount =
        visitRows(
            sources,
            maxRowCount,
            row -> {
              for (int column = 0; column < row.starts.length; column++) {
                if (column == profiles.size()) {
                  profiles.add(new ValueProfile());
                }
                if (row.starts[column] >= 0) {
                  profiles.get(column).addText(row, column);
                } else if (row.starts[column] == RowReader.JSON) {
                  profiles.get(column).addJson(row, row.nodes[column]);
                }
              }
            });
    isPlanFinal = rowCount < maxRowCount;
    return profiles;
  }

  private Plan createPlan(List<ValueProfile> profiles) {
    if (columns.getNames().isEmpty()) {
      throw new LoadException.Mismatch("the files", "they have no column.", null);
    }
    Set<String> notes = new LinkedHashSet<>(layoutNotes);
    TypeInference inference = new TypeInference(options, profiles, delimiters, notes::add);
    Map<Integer, Type> overrides = LoadTypes.resolveOverrides(options, columns);
    List<Types.NestedField> fields = new ArrayList<>();
    List<FieldConverter> converters = new ArrayList<>();
    for (int index = 0; index < columns.getNames().size(); index++) {
      String name = columns.getNames().get(index);
      ValueProfile profile = index < profiles.size() ? profiles.get(index) : new ValueProfile();
      Optional<Types.NestedField> known = target.findField(index, name, overrides.get(index));
      Types.NestedField field =
          known.isPresent()
              ? known.get()
              : target.createField(index, name, inference.inferType(name, profile));
      boolean isDeclared = !options.isSniffing || overrides.containsKey(index);
      fields.add(field);
      converters.add(
          inference.createConverter(
              field,
              known.isEmpty()
                  ? ValueSyntax.TypeSource.INFERRED
                  : isDeclared ? ValueSyntax.TypeSource.DECLARED : ValueSyntax.TypeSource.TABLE,
              profile));
    }
    return new Plan(target.createSchema(fields), converters, notes);
  }

  /**
   * Large CSV files are first tried in parallel parts. A cut inside quotes leaves the part before
   * it with an open quote, so success proves the cuts right. After a failure one pass follows,
   * which also knows the line numbers.
   */
  private StagedRows writeRows(Plan plan) {
    List<Source> parts = splitSources();
    if (parts.size() > 1) {
      try {
        return writeParts(plan, parts.stream().map(List::of).toList());
      } catch (LoadException e) {
        if (e instanceof LoadException.Mismatch && !isPlanFinal) {
          throw e;
        }
      }
    }
    return writeParts(plan, List.of(sources));
  }

  /** Returns nothing for files whose rows depend on what precedes or follows them. */
  private List<Source> splitSources() {
    List<Source> parts = new ArrayList<>();
    if (THREAD_COUNT == 1
        || options.isPostgres()
        || options.footerRowCount != null
        || sources.size() > MAX_PARALLEL_FILES
        || sources.stream().anyMatch(source -> source.layout() == null)) {
      return parts;
    }
    for (Source source : sources) {
      CsvLayout layout = requireNonNull(source.layout());
      try {
        long partBytes =
            Math.max(PART_BYTES, Files.size(source.file().path()) / (2L * THREAD_COUNT));
        source
            .file()
            .splitAtLines(partBytes, options.encoding)
            .forEach(part ->
                parts.add(
                    new Source(
                        part,
                        part.start() == 0 ? layout : layout.withoutHeader(),
                        source.columnByField())));
      } catch (IOException e) {
        throw source.file().translateError(e, options);
      }
    }
    return parts;
  }

  /** Writes one file for each of {@code groups}. */
  private StagedRows writeParts(Plan plan, List<List<Source>> groups) {
    List<String> links = Stream.generate(linkFactory).limit(groups.size()).toList();
    AtomicLong byteCount = new AtomicLong();
    LongConsumer byteCounter =
        count -> {
          if (byteCount.addAndGet(count) > maxBytes) {
            throw StagingFile.createSizeError(maxBytes);
          }
        };
    try (ExecutorService threads = Executors.newFixedThreadPool(THREAD_COUNT)) {
      List<StagingFile.Summary> parts =
          IntStream.range(0, groups.size())
              .mapToObj(index ->
                  CompletableFuture.supplyAsync(
                      () -> writePart(plan, groups.get(index), links.get(index), byteCounter),
                      threads))
              .toList()
              .stream()
              .map(CompletableFuture::join)
              .toList();
      String select = StagingFile.formatSelect(links, plan.schema(), parts);
      return new StagedRows(
          select,
          plan.schema(),
          parts.stream().mapToLong(StagingFile.Summary::rowCount).sum(),
          List.copyOf(plan.notes()));
    } catch (CompletionException e) {
      links.forEach(link -> WorkerPool.deleteRecursively(sandbox.resolvePath(link)));
      Throwables.throwIfUnchecked(requireNonNull(e.getCause()));
      throw e;
    }
  }

  private StagingFile.Summary writePart(
      Plan plan, List<Source> group, String link, LongConsumer byteCounter) {
    FieldConverter[] converters = plan.converters().toArray(FieldConverter[]::new);
    try (StagingFile out =
        new StagingFile(
            Files.newOutputStream(sandbox.resolvePath(link)), byteCounter, converters.length)) {
      long rowCount = visitRows(group, Long.MAX_VALUE, row -> writeRow(row, converters, out));
      if (rowCount == 0 && group.getFirst().file().end() != Long.MAX_VALUE) {
        throw new LoadException(
            group.getFirst().file().name(), "its header can be in a later part.");
      }
      return out.finishRows(rowCount);
    } catch (IOException e) {
      throw WorkerPool.createDiskError(e);
    }
  }

  private void writeRow(RowReader row, FieldConverter[] converters, StagingFile out) {
    if (row.starts.length > converters.length) {
      throw new LoadException.Mismatch(row.formatLocation(), "the row has a new column.", null);
    }
    for (int column = 0; column < converters.length; column++) {
      if (column > 0) {
        out.appendByte(',');
      }
      try {
        converters[column].writeValue(row, column, out);
      } catch (InvalidValueException e) {
        throw e.atLocation(row.formatLocation() + ", column " + columns.getNames().get(column));
      }
    }
    out.endRow();
  }
}
