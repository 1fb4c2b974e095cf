package dev.tarn.maintenance.compaction;

import static dev.tarn.maintenance.TestTableWriter.ids;
import static dev.tarn.maintenance.TestTableWriter.row;
import static dev.tarn.maintenance.TestTableWriter.rows;
import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tarn.maintenance.MaintenanceTestBase;
import dev.tarn.maintenance.TestTableWriter;
import dev.tarn.server.TestServer;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.LongStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.variants.ShreddedObject;
import org.apache.iceberg.variants.ValueArray;
import org.apache.iceberg.variants.Variant;
import org.apache.iceberg.variants.VariantMetadata;
import org.apache.iceberg.variants.VariantValue;
import org.apache.iceberg.variants.Variants;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CompactionTest extends MaintenanceTestBase {
  private static final Schema ALL_TYPES =
      new Schema(
          required(1, "id", Types.LongType.get()),
          optional(2, "it's \"odd\"", Types.BooleanType.get()),
          optional(3, "i", Types.IntegerType.get()),
          optional(4, "f", Types.FloatType.get()),
          optional(5, "d", Types.DoubleType.get()),
          optional(6, "small", Types.DecimalType.of(4, 1)),
          optional(7, "wide", Types.DecimalType.of(20, 2)),
          optional(8, "day", Types.DateType.get()),
          optional(9, "time", Types.TimeType.get()),
          optional(10, "local", Types.TimestampType.withoutZone()),
          optional(11, "zoned", Types.TimestampType.withZone()),
          optional(12, "nanos", Types.TimestampNanoType.withZone()),
          optional(13, "text", Types.StringType.get()),
          optional(14, "uuid", Types.UUIDType.get()),
          optional(15, "bytes", Types.BinaryType.get()),
          optional(16, "s", Types.StructType.of(required(20, "x", Types.DoubleType.get()))),
          optional(17, "list", Types.ListType.ofOptional(21, Types.DoubleType.get())),
          optional(
              18,
              "map",
              Types.MapType.ofRequired(22, 23, Types.StringType.get(), Types.IntegerType.get())));

  private static Record everyType(Schema schema, long id) {
    Record row = GenericRecord.create(schema).copy("id", id);
    if (id % 7 == 0) {
      return row;
    }
    double number =
        new double[] {-0.0, 0.0, Double.NaN, 0.1, -1e30, Double.POSITIVE_INFINITY}[(int) id % 6];
    OffsetDateTime time = OffsetDateTime.parse("1969-12-31T23:59:59.123456Z").plusDays(id - 20);
    Object[] values = {
      id,
      id % 2 == 0,
      (int) -id,
      (float) number,
      number,
      BigDecimal.valueOf(id, 1),
      BigDecimal.valueOf(-id * 1_000_000_007L, 2),
      LocalDate.ofEpochDay(-id * 9000),
      LocalTime.ofNanoOfDay(id * 1000),
      time.toLocalDateTime(),
      time,
      time.plusNanos(789),
      id == 31 ? "\u00e9".repeat(400) : "text\0" + id,
      new UUID(id, -id),
      ByteBuffer.wrap(new byte[] {(byte) (id * 9), 0}),
      GenericRecord.create(schema.findType("s").asStructType()).copy("x", number),
      id % 3 == 0 ? List.of() : Arrays.asList(number, null),
      Map.of("k", (int) id)
    };
    for (int i = 0; i < values.length; i++) {
      row.set(i, values[i]);
    }
    return row;
  }

  private TestServer.Ran compact(TestTableWriter writer) {
    return run("maintain", writer, "--only", "compact");
  }

  private static List<Record> sorted(List<Record> rows) {
    return rows.stream().sorted(Comparator.comparing(row -> (Long) row.get(0))).toList();
  }

  /** Without the positions that Iceberg's reader adds where there are deletes. */
  private static List<Record> plain(TestTableWriter writer) {
    return sorted(writer.read()).stream()
        .map(it -> row((Long) it.get(0), (String) it.get(1), (String) it.get(2)))
        .toList();
  }

  @Test
  void keepsEveryValueAndTheStatisticsThatIcebergWouldWrite() {
    TestTableWriter writer = create(ALL_TYPES, spec -> spec, 3);
    List<Record> rows =
        LongStream.range(0, 40).mapToObj(id -> everyType(writer.table().schema(), id)).toList();
    writer.append(rows.subList(0, 20));
    writer.append(rows.subList(20, 40));

    compact(writer).ok();

    assertThat(sorted(writer.read())).isEqualTo(rows);
    assertThat(writer.tasks()).hasSize(1);
    DataFile ours = writer.tasks().get(0).file();
    DataFile theirs = writer.write(rows).get(0);
    assertThat(ours.lowerBounds()).containsAllEntriesOf(theirs.lowerBounds());
    assertThat(ours.upperBounds()).containsAllEntriesOf(theirs.upperBounds());
    assertThat(ours.valueCounts()).containsAllEntriesOf(theirs.valueCounts());
    assertThat(ours.nanValueCounts()).containsAllEntriesOf(theirs.nanValueCounts());
    assertThat(ours.nullValueCounts()).containsEntry(13, 6L).containsEntry(5, 6L);
    var wide = Expressions.equal("wide", rows.get(5).getField("wide"));
    assertThat(ids(TestTableWriter.drain(IcebergGenerics.read(writer.table()).where(wide).build())))
        .containsExactly(5L);
  }

  @Test
  void boundsCoverARowGroupWhoseFooterHasNone() {
    TestTableWriter writer = create(2);
    writer.append(rows(0, 30_000));
    writer.append(List.of(row(-1, "p", "z".repeat(5000))));
    writer.table().updateProperties().set("write.parquet.row-group-size-bytes", "10000").commit();

    compact(writer).ok();

    assertThat(writer.tasks().get(0).file().splitOffsets()).hasSizeGreaterThan(1);
    var last = Expressions.greaterThan("name", "y");
    assertThat(ids(TestTableWriter.drain(IcebergGenerics.read(writer.table()).where(last).build())))
        .containsExactly(-1L);
  }

  @Test
  void keepsVariants() {
    Schema schema =
        new Schema(
            required(1, "id", Types.LongType.get()), optional(2, "v", Types.VariantType.get()));
    TestTableWriter writer = create(schema, spec -> spec, 3);
    VariantMetadata names = Variants.metadata("a", "A", "b");
    ShreddedObject object = Variants.object(names);
    ValueArray array = Variants.array();
    array.add(Variants.ofNull());
    array.add(Variants.of("x"));
    object.put("a", array);
    object.put("A", Variants.of(1.5f));
    object.put("b", Variants.ofNull());
    List<VariantValue> values =
        List.of(
            object,
            Variants.of((byte) 1),
            Variants.of(1L),
            Variants.of(new BigDecimal("1.50")),
            Variants.ofIsoTimestamptz("2020-01-01T00:00:00.123456+00:00"),
            Variants.ofIsoTimestampntz("2020-01-01T00:00:00"),
            Variants.ofUUID(new UUID(1, 2)),
            Variants.of(ByteBuffer.wrap(new byte[] {1})),
            Variants.object(names),
            Variants.of(-0.0));
    List<Record> rows = new ArrayList<>();
    values.forEach(value ->
        rows.add(
            GenericRecord.create(schema)
                .copy("id", (long) rows.size(), "v", Variant.of(names, value))));
    writer.append(rows);
    writer.append(List.of(GenericRecord.create(schema).copy("id", 99L)));
    List<String> before = variants(writer);

    compact(writer).ok();

    assertThat(writer.tasks()).hasSize(1);
    assertThat(variants(writer)).isEqualTo(before);

    Variant jsonNull = Variant.of(names, Variants.ofNull());
    writer.append(List.of(GenericRecord.create(schema).copy("id", 100L, "v", jsonNull)));
    assertThat(compact(writer).out()).contains("Skipped", "cannot keep the JSON nulls in column v");
  }

  private static List<String> variants(TestTableWriter writer) {
    return sorted(writer.read()).stream()
        .map(row -> row.get(1) instanceof Variant v ? v.value().toString() : "SQL null")
        .toList();
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void foldsInEveryKindOfDeleteAndKeepsPartitionsAndOrder(int format) {
    TestTableWriter writer = create(TestTableWriter.SCHEMA, spec -> spec.identity("part"), format);
    writer
        .table()
        .replaceSortOrder()
        .asc("part")
        .desc(Expressions.truncate("id", 10))
        .asc("name")
        .commit();
    writer.append(rows(0, 20));
    writer.append(rows(20, 40));
    writer.upsert(rows(5, 8), List.of(row(5, "p1", "again")));
    writer.delete(row -> (Long) row.get(0) % 10 == 3);
    List<Record> before = plain(writer);
    List<Path> files = files(writer);

    assertThat(run("maintain", writer, "--dry-run").ok().out())
        .contains("Would rewrite 5 data files");
    assertThat(files(writer)).isEqualTo(files);
    assertThat(compact(writer).ok().out()).contains("Rewrote 5 data files");

    assertThat(plain(writer)).isEqualTo(before);
    assertThat(writer.total("delete-files")).isZero();
    assertThat(writer.tasks())
        .hasSize(2)
        .allSatisfy(task -> {
          assertThat(task.file().location())
              .contains("/part=" + task.partition().get(0, String.class) + "/");
          assertThat(task.file().sortOrderId()).isEqualTo(1);
        });
    assertThat(writer.read().stream().filter(row -> row.get(1).equals("p1")).toList())
        .isSortedAccordingTo(
            Comparator.<Record>comparingLong(row -> -((Long) row.get(0) / 10))
                .thenComparing(row -> (String) row.get(2)));
    assertThat(compact(writer).ok().out()).contains("Rewrote nothing");
  }

  @Test
  void followsChangesOfSchemaPartitioningAndFormat() {
    TestTableWriter writer = create(1);
    writer.append(rows(0, 4));
    writer.append(rows(4, 8));
    run("maintain", writer).ok();
    writer.append(rows(8, 10));
    writer.table().updateSpec().addField("part").commit();
    writer.append(rows(10, 14));
    writer.append(rows(14, 18));
    assertThat(run("maintain", writer, "--only", "manifests").ok().out())
        .contains("Merged 4 manifests");
    writer.table().updateProperties().set("format-version", "3").commit();
    writer
        .table()
        .updateSchema()
        .renameColumn("name", "label")
        .addColumn("n", Types.IntegerType.get(), null, Literal.of(7))
        .commit();
    List<Record> before = sorted(writer.read());

    run("maintain", writer).ok();

    assertThat(sorted(writer.read()))
        .isEqualTo(before)
        .allMatch(row -> row.getField("n").equals(7));
    assertThat(writer.tasks())
        .extracting(task -> task.file().specId())
        .containsExactlyInAnyOrder(0, 1, 1);
    assertThat(writer.read(writer.table().currentSnapshot().snapshotId(), MetadataColumns.ROW_ID))
        .extracting(row -> row.getField("_row_id"))
        .doesNotContainNull()
        .doesNotHaveDuplicates();
  }

  /** Iceberg's own rewrite drops the first of these deletes as too old to matter. */
  @Test
  void equalityDeletesThatArriveMeanwhileStayInForce() {
    TestTableWriter writer = create(2);
    writer.append(rows(0, 5));
    writer.append(rows(5, 10));
    Runnable stream =
        () -> {
          writer.upsert(rows(1, 2), List.of());
          writer.upsert(rows(2, 3), rows(2, 3));
        };

    String report =
        new Compaction(work(writer, once("Compacting", stream)), CompactionStrategy.EVERYTHING)
            .run();

    assertThat(report).startsWith("Rewrote 2 data files");
    assertThat(ids(writer.read())).containsExactly(0L, 2L, 3L, 4L, 5L, 6L, 7L, 8L, 9L);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void givesWayToAPositionDeleteAndRemovesWhatItWroteInVain(int format) {
    TestTableWriter writer =
        create(TestTableWriter.SCHEMA, spec -> spec.identity("part"), format, NO_HISTORY, "0");
    writer.append(rows(0, 4));
    writer.append(rows(4, 8));

    new Compaction(
            work(writer, once("Committing", () -> writer.delete(row -> row.get(0).equals(3L)))),
            CompactionStrategy.EVERYTHING)
        .run();

    assertThat(ids(writer.read())).containsExactly(0L, 1L, 2L, 4L, 5L, 6L, 7L);
    assertThat(writer.tasks()).hasSize(2).allMatch(task -> task.deletes().isEmpty());
    run("maintain", writer, "--reader-grace", "0").ok();
    assertThat(files(writer)).filteredOn(file -> file.toString().contains("/data/part")).hasSize(2);
  }

  @Test
  void keepsADeleteThatARollbackHasMadeNecessaryAgain() {
    TestTableWriter writer = create(2);
    writer.append(rows(0, 4));
    writer.upsert(rows(1, 2), List.of());
    long deleted = writer.table().currentSnapshot().snapshotId();
    writer.table().newDelete().deleteFile(writer.tasks().get(0).file()).commit();
    Runnable rollback = () -> writer.table().manageSnapshots().rollbackTo(deleted).commit();

    new Compaction(work(writer, once("Committing", rollback)), CompactionStrategy.EVERYTHING).run();

    assertThat(ids(writer.read())).containsExactly(0L, 2L, 3L);
  }

  @Test
  void skipsWhatItCannotKeepAndSaysWhy() {

    TestTableWriter fixed = create(2);
    TestTableWriter doubled = create(2);
    for (TestTableWriter writer : List.of(fixed, doubled)) {
      writer.append(rows(0, 2));
      writer.append(rows(2, 4));
    }
    fixed.table().updateSchema().addColumn("hash", Types.FixedType.ofLength(4)).commit();
    doubled.table().newFastAppend().appendFile(doubled.tasks().get(0).file()).commit();

    Map.of(fixed, "hash of type fixed[4]", doubled, "data file twice")
        .forEach((writer, reason) -> {
          List<FileScanTask> before = writer.tasks();
          assertThat(run("maintain", writer, "--dry-run").ok().out()).contains(reason);
          TestServer.Ran ran = compact(writer);
          assertThat(ran.exit()).isEqualTo(1);
          assertThat(ran.out()).contains("Skipped", reason);
          assertThat(writer.tasks()).hasSameSizeAs(before);
        });
  }
}
