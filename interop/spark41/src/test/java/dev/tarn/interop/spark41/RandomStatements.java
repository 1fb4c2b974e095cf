package dev.tarn.interop.spark41;

import static java.util.stream.Collectors.joining;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * Seeded statements for one table, in the dialects of Tarn and Spark. The column {@code id} is
 * unique and never updated, so it identifies a row independently of lineage.
 */
final class RandomStatements {
  private static final String TABLE = "@table";
  private static final String ALTERNATIVES = "«(.*?)¦(.*?)»";

  /** SQL for both engines. */
  record Statement(String template) {
    String toTarnSql(String table) {
      return template.replaceAll(ALTERNATIVES, "$1").replace(TABLE, table);
    }

    String toSparkSql(String table) {
      return template.replaceAll(ALTERNATIVES, "$2").replace(TABLE, table);
    }
  }

  /** A change that Spark has no statement for, and the equivalent call of Iceberg's library. */
  record LibraryChange(Statement statement, Consumer<Table> change) {}

  private record Default(String columnName, String sql, Type type, Literal<?> literal) {}

  private static final List<Default> DEFAULTS =
      List.of(
          new Default("i", "9", Types.IntegerType.get(), Literal.of(9)),
          new Default("s", "'ab'", Types.StringType.get(), Literal.of("ab")),
          new Default(
              "small", "14.20", Types.DecimalType.of(9, 2), Literal.of(new BigDecimal("14.20"))),
          new Default("b", "true", Types.BooleanType.get(), Literal.of(true)));

  private final Random random;
  private final List<RandomColumn> columns = new ArrayList<>(RandomColumn.listColumns());

  /** Columns that a partition spec or sort order has used, which are not dropped or renamed. */
  private final Set<String> layoutColumns = new HashSet<>();

  private long nextId;
  private int nextColumnNumber;

  RandomStatements(Random random) {
    this.random = random;
  }

  static String spellByEngine(String tarnSql, String sparkSql) {
    return "«" + tarnSql + "¦" + sparkSql + "»";
  }

  /** Only Tarn's table is sorted: the order of rows in files changes no result. */
  Statement createTable(int formatVersion, String mode) {
    RandomColumn sortColumn = pickColumn(RandomColumn::isComparable);
    layoutColumns.add(sortColumn.name());
    String sortOrder =
        "SORTED BY (%s %s)"
            .formatted(sortColumn.name(), pickItem(List.of("ASC NULLS FIRST", "DESC NULLS LAST")));
    return new Statement(
        """
        CREATE TABLE @table (id BIGINT NOT NULL, %s) USING iceberg PARTITIONED BY (%s) %s TBLPROPERTIES \
        ('format-version' = '%d', 'write.delete.mode' = '%5$s', 'write.update.mode' = '%5$s', 'write.merge.mode' = '%5$s')\
        """
            .formatted(
                joinColumns(columns, column -> column.name() + " " + column.type()),
                createPartitioning(),
                spellByEngine(random.nextBoolean() ? sortOrder : "", ""),
                formatVersion,
                mode));
  }

  private String createPartitioning() {
    return joinColumns(
        pickColumns(1 + random.nextInt(2), column -> !column.transforms().isEmpty()),
        column -> {
          layoutColumns.add(column.name());
          return pickItem(column.transforms()).formatted(column.name());
        });
  }

  /** For Tarn alone, as partitioning changes no result. */
  Statement createRepartitioning() {
    return new Statement(
        random.nextInt(4) == 0
            ? "ALTER TABLE @table RESET PARTITIONED BY"
            : "ALTER TABLE @table SET PARTITIONED BY (" + createPartitioning() + ")");
  }

  Statement createSchemaChange() {
    Predicate<RandomColumn> isUnused = column -> !layoutColumns.contains(column.name());
    List<RandomColumn> promotable =
        pickColumns(1, column -> RandomColumn.PROMOTIONS.containsKey(column.type()));
    List<RandomColumn> unused = pickColumns(1, isUnused);
    int choice = random.nextInt(4);
    if (choice == 0 && !promotable.isEmpty()) {
      RandomColumn column = promotable.getFirst();
      String type = RandomColumn.PROMOTIONS.get(column.type());
      columns.set(columns.indexOf(column), column.withType(type));
      return new Statement(
          "ALTER TABLE @table ALTER COLUMN %s TYPE %s".formatted(column.name(), type));
    } else if (choice == 1 && !unused.isEmpty()) {
      RandomColumn renamed = unused.getFirst().withName("c" + nextColumnNumber++);
      columns.set(columns.indexOf(unused.getFirst()), renamed);
      return new Statement(
          "ALTER TABLE @table RENAME COLUMN %s TO %s"
              .formatted(unused.getFirst().name(), renamed.name()));
    } else if (choice == 2 && !unused.isEmpty() && columns.size() > 12) {
      columns.remove(unused.getFirst());
      return new Statement("ALTER TABLE @table DROP COLUMN " + unused.getFirst().name());
    }
    RandomColumn template = pickItem(RandomColumn.listColumns());
    // A dropped column's name comes back with a new field id, and must not show the old values.
    boolean isNameTaken =
        columns.stream().anyMatch(column -> column.name().equals(template.name()));
    RandomColumn added = isNameTaken ? template.withName("c" + nextColumnNumber++) : template;
    columns.add(added);
    return new Statement(
        "ALTER TABLE @table ADD COLUMN %s %s".formatted(added.name(), added.type()));
  }

  LibraryChange createColumnWithDefault() {
    Default value = pickItem(DEFAULTS);
    RandomColumn added =
        RandomColumn.listColumns().stream()
            .filter(column -> column.name().equals(value.columnName()))
            .findFirst()
            .orElseThrow()
            .withName("c" + nextColumnNumber++)
            .withDefault(value.sql());
    columns.add(added);
    return new LibraryChange(
        new Statement(
            "ALTER TABLE @table ADD COLUMN %s %s DEFAULT %s"
                .formatted(added.name(), added.type(), value.sql())),
        table ->
            table.updateSchema().addColumn(added.name(), value.type(), value.literal()).commit());
  }

  /** One of INSERT, DELETE, UPDATE, MERGE and TRUNCATE, on a table that holds {@code liveIds}. */
  Statement createWrite(Set<Long> liveIds) {
    if (liveIds.size() < 15) {
      return createInsert(30);
    }
    int choice = random.nextInt(40);
    if (choice < 4) {
      return createInsert(1 + random.nextInt(10));
    } else if (choice < 7 && nextId < 1L << 50) {
      long offset = nextId;
      nextId *= 2;
      return new Statement(
          "INSERT INTO @table SELECT id + %d, %s FROM @table WHERE %s AND id %% 2 = 0"
              .formatted(offset, joinColumns(columns, RandomColumn::name), createCondition("")));
    } else if (choice < 15) {
      return new Statement("DELETE FROM @table WHERE " + createCondition(""));
    } else if (choice < 17) {
      return new Statement(
          "DELETE FROM @table WHERE id IN (SELECT o.id + 1 FROM @table o WHERE "
              + createCondition("o.")
              + ")");
    } else if (choice < 27) {
      return new Statement(
          "UPDATE @table SET " + createAssignments("") + " WHERE " + createCondition(""));
    } else if (choice < 39) {
      return createMerge(liveIds);
    }
    return new Statement("TRUNCATE TABLE @table");
  }

  /** Tarn's statement omits some columns, and Spark's gives their defaults as values. */
  Statement createInsert(int rowCount) {
    List<RandomColumn> omitted = pickColumns(random.nextInt(3), _ -> true);
    if (random.nextBoolean()) {
      columns.stream()
          .filter(column -> !column.defaultValue().equals("NULL") && !omitted.contains(column))
          .forEach(omitted::add);
    }
    List<RandomColumn> listed = pickColumns(columns.size(), column -> !omitted.contains(column));
    String names =
        spellByEngine("", omitted.stream().map(column -> ", " + column.name()).collect(joining()));
    String defaults =
        spellByEngine(
            "", omitted.stream().map(column -> ", " + column.defaultValue()).collect(joining()));
    return new Statement(
        "INSERT INTO @table (id, %s%s) VALUES %s"
            .formatted(
                joinColumns(listed, RandomColumn::name),
                names,
                IntStream.range(0, rowCount)
                    .mapToObj(_ ->
                        "(%d, %s%s)"
                            .formatted(nextId++, joinColumns(listed, this::createValue), defaults))
                    .collect(joining(", "))));
  }

  private Statement createMerge(Set<Long> liveIds) {
    List<Long> ids = new ArrayList<>(liveIds.stream().sorted().toList());
    Collections.shuffle(ids, random);
    // The first row has no null, and so gives each column of the source its type.
    String rows =
        Stream.concat(
                Stream.of(
                    "(%d, %s)"
                        .formatted(
                            nextId++, joinColumns(columns, column -> pickItem(column.values())))),
                Stream.concat(ids.stream().limit(8), LongStream.range(0, 3).mapToObj(_ -> nextId++))
                    .map(id -> "(%d, %s)".formatted(id, joinColumns(columns, this::createValue))))
            .collect(joining(", "));
    List<String> clauses = new ArrayList<>();
    if (random.nextBoolean()) {
      clauses.add(
          "WHEN MATCHED AND " + createCondition(pickItem(List.of("t.", "u."))) + " THEN DELETE");
    }
    clauses.add(
        switch (random.nextInt(4)) {
          case 0 -> "WHEN MATCHED THEN UPDATE SET *";
          case 1 ->
              "WHEN MATCHED AND "
                  + createCondition("t.")
                  + " THEN UPDATE SET "
                  + createAssignments("t.");
          case 2 ->
              "WHEN MATCHED THEN UPDATE SET "
                  + joinColumns(
                      pickColumns(3, _ -> true), column -> column.name() + " = u." + column.name());
          default -> "";
        });
    if (random.nextInt(4) > 0 || String.join("", clauses).isEmpty()) {
      clauses.add(
          "WHEN NOT MATCHED "
              + (random.nextBoolean() ? "" : "AND " + createCondition("u."))
              + " THEN INSERT *");
    }
    if (random.nextInt(3) == 0) {
      clauses.add(
          "WHEN NOT MATCHED BY SOURCE AND "
              + createCondition("t.")
              + " THEN "
              + (random.nextBoolean() ? "DELETE" : "UPDATE SET " + createAssignments("t.")));
    }
    return new Statement(
        "MERGE INTO @table t USING (SELECT * FROM (VALUES %s) v(id, %s)) u ON t.id = u.id %s"
            .formatted(rows, joinColumns(columns, RandomColumn::name), String.join(" ", clauses)));
  }

  private String createAssignments(String qualifier) {
    return joinColumns(
        pickColumns(1 + random.nextInt(3), _ -> true),
        column -> {
          String name = column.name();
          return switch (random.nextInt(5)) {
            case 0 ->
                "%s = coalesce(%s%1$s, %s)".formatted(name, qualifier, pickItem(column.values()));
            case 1 -> name + " = " + spellByEngine("DEFAULT", column.defaultValue());
            case 2 ->
                "%s = CASE WHEN %sid %% 2 = 0 THEN %s ELSE %2$s%1$s END"
                    .formatted(name, qualifier, pickItem(column.values()));
            default -> name + " = " + createValue(column);
          };
        });
  }

  /** A condition that prefers partition columns, so that some deletes cover whole files. */
  String createCondition(String qualifier) {
    return switch (random.nextInt(6)) {
      case 0 -> "(" + createComparison(qualifier) + " AND " + createComparison(qualifier) + ")";
      case 1 -> "(" + createComparison(qualifier) + " OR " + createComparison(qualifier) + ")";
      case 2 -> "%sid %% 5 = %d".formatted(qualifier, random.nextInt(5));
      default -> createComparison(qualifier);
    };
  }

  private String createComparison(String qualifier) {
    RandomColumn column =
        pickColumn(
            random.nextBoolean()
                ? RandomColumn::isComparable
                : candidate -> layoutColumns.contains(candidate.name()));
    String name = qualifier + column.name();
    String value = pickItem(column.values());
    return switch (random.nextInt(8)) {
      case 0 -> name + " IS NULL";
      case 1 -> "%s IN (%s, %s)".formatted(name, value, pickItem(column.values()));
      // Without the second condition, Spark's metadata delete also removes a partition of nulls.
      case 2 ->
          "(%s <> %s%s)".formatted(name, value, spellByEngine("", " AND " + name + " IS NOT NULL"));
      case 3, 4 -> name + " = " + value;
      default -> name + pickItem(List.of(" < ", " <= ", " > ", " >= ")) + value;
    };
  }

  private String createValue(RandomColumn column) {
    return random.nextInt(6) == 0 ? "NULL" : pickItem(column.values());
  }

  private static String joinColumns(
      List<RandomColumn> selected, Function<RandomColumn, String> toSql) {
    return selected.stream().map(toSql).collect(joining(", "));
  }

  private RandomColumn pickColumn(Predicate<RandomColumn> filter) {
    return pickColumns(1, filter).getFirst();
  }

  private List<RandomColumn> pickColumns(int count, Predicate<RandomColumn> filter) {
    List<RandomColumn> candidates = new ArrayList<>(columns.stream().filter(filter).toList());
    Collections.shuffle(candidates, random);
    return new ArrayList<>(candidates.subList(0, Math.min(count, candidates.size())));
  }

  private <T> T pickItem(List<T> items) {
    return items.get(random.nextInt(items.size()));
  }
}
