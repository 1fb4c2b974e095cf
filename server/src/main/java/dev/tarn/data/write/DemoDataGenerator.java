package dev.tarn.data.write;

import static java.util.stream.Collectors.joining;
import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;

import dev.tarn.access.AccessControl;
import dev.tarn.access.ObjectResolver;
import dev.tarn.access.Operation;
import dev.tarn.access.ReadAccess;
import dev.tarn.catalog.NamespaceService;
import dev.tarn.catalog.commit.CreateService;
import dev.tarn.data.read.TableReader;
import dev.tarn.engine.DuckSql;
import dev.tarn.engine.Sandbox;
import dev.tarn.engine.WorkerPool;
import dev.tarn.identity.Caller;
import dev.tarn.model.CatalogObject;
import dev.tarn.model.ObjectType;
import dev.tarn.model.QualifiedName;
import dev.tarn.objects.CatalogObjectStore;
import dev.tarn.scan.IcebergTableFactory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.Deletes;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.rest.requests.CreateTableRequest;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.DateTimeUtil;
import org.apache.iceberg.util.JsonUtil;

/** Writes a fictional shop in two V3 tables. The rows are the same every time. */
public final class DemoDataGenerator {
  private static final String MARK = "tarn.demo";
  private static final Duration TIMEOUT = Duration.ofMinutes(5);
  private static final int CUSTOMERS = 500;
  private static final int ORDERS_PER_MONTH = 4000;
  private static final List<String> CITIES =
      List.of(
          "Lisbon/PT",
          "Porto/PT",
          "Berlin/DE",
          "Hamburg/DE",
          "Munich/DE",
          "Lyon/FR",
          "Paris/FR",
          "Osaka/JP",
          "Austin/US",
          "Denver/US",
          "Toronto/CA");
  private static final List<String> PRODUCTS =
      List.of(
          "tent/289.00",
          "sleeping bag/149.50",
          "stove/64.90",
          "boots/179.00",
          "map/12.95",
          "headlamp/39.90",
          "water filter/44.00",
          "rain jacket/129.00");
  private static final Schema CUSTOMER =
      new Schema(
          required(1, "customer_id", Types.LongType.get()),
          optional(2, "email", Types.StringType.get()),
          optional(
              3,
              "address",
              Types.StructType.of(
                  optional(5, "city", Types.StringType.get()),
                  optional(6, "country", Types.StringType.get()))),
          optional(4, "joined", Types.DateType.get(), "The day of the first visit"));
  private static final Schema ORDER =
      new Schema(
          required(1, "order_id", Types.LongType.get()),
          required(2, "customer_id", Types.LongType.get()),
          required(3, "ordered_at", Types.TimestampType.withZone()),
          optional(4, "product", Types.StringType.get()),
          optional(5, "quantity", Types.IntegerType.get()),
          optional(6, "amount", Types.DecimalType.of(10, 2), "In euros, for the whole quantity"));

  private record AppendedFile(DataFile file, WrittenFile localCopy) {}

  private final CatalogObjectStore objectStore;
  private final AccessControl accessControl;
  private final ObjectResolver objectResolver;
  private final NamespaceService namespaceService;
  private final CreateService createService;
  private final IcebergTableFactory tableFactory;
  private final WorkerPool workerPool;

  public DemoDataGenerator(
      CatalogObjectStore objectStore,
      AccessControl accessControl,
      ObjectResolver objectResolver,
      NamespaceService namespaceService,
      CreateService createService,
      IcebergTableFactory tableFactory,
      WorkerPool workerPool) {
    this.objectStore = objectStore;
    this.accessControl = accessControl;
    this.objectResolver = objectResolver;
    this.namespaceService = namespaceService;
    this.createService = createService;
    this.tableFactory = tableFactory;
    this.workerPool = workerPool;
  }

  /**
   * Makes the sample in a namespace, and says whether it had to. It replaces nothing. Calls run one
   * at a time, because each takes a worker.
   */
  public synchronized boolean createTables(Caller caller, QualifiedName namespace) {
    Optional<CatalogObject> existing =
        objectStore
            .findByName(namespace, ObjectType.NAMESPACE)
            .filter(entry -> accessControl.isVisible(caller, entry));
    if (existing.isEmpty()) {
      namespaceService.createNamespace(
          caller, namespace, Map.of("comment", "A sample made by tarn demo"));
    }
    if (objectStore
        .findByName(namespace.resolveChild("orders"), ObjectType.TABLE)
        .filter(table ->
            accessControl
                .findReadAccess(caller, table)
                .filter(access -> tableFactory.openTable(access).properties().containsKey(MARK))
                .isPresent())
        .isPresent()) {
      return false;
    }
    for (String name : List.of("customers", "orders")) {
      if (objectStore.findByName(namespace.resolveChild(name), ObjectType.TABLE).isPresent()) {
        objectResolver.authorizeObject(caller, namespace, ObjectType.NAMESPACE, Operation.CREATE);
        throw new AlreadyExistsException(
            "Table %s exists, and is no finished sample. Name another namespace: tarn demo CATALOG.NAME",
            namespace.resolveChild(name));
      }
    }
    try (Sandbox sandbox = workerPool.openSandbox(TIMEOUT)) {
      sandbox.restrictFileAccess(List.of());
      Random random = new Random(1);
      fillCustomers(
          createTable(
              caller, namespace.resolveChild("customers"), PartitionSpec.unpartitioned(), CUSTOMER),
          sandbox,
          random);
      fillOrders(
          createTable(
              caller,
              namespace.resolveChild("orders"),
              PartitionSpec.builderFor(ORDER).month("ordered_at").build(),
              ORDER),
          sandbox,
          random);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return true;
  }

  private Table createTable(Caller caller, QualifiedName name, PartitionSpec spec, Schema schema) {
    CreateTableRequest.Builder request =
        CreateTableRequest.builder()
            .withName(name.getLastPart())
            .withSchema(schema)
            .withPartitionSpec(spec)
            .setProperty(TableProperties.FORMAT_VERSION, "3");
    List.of(TableProperties.DELETE_MODE, TableProperties.UPDATE_MODE, TableProperties.MERGE_MODE)
        .forEach(mode -> request.setProperty(mode, "merge-on-read"));
    CatalogObject table = createService.createTable(caller, name, request.build(), _ -> {}).entry();
    return tableFactory.openTable(
        accessControl.authorizeRead(caller, table, ReadAccess.Level.METADATA));
  }

  private static void fillCustomers(Table table, Sandbox sandbox, Random random)
      throws IOException {
    List<List<Object>> rows = new ArrayList<>();
    for (long id = 1; id <= CUSTOMERS; id++) {
      String[] address = CITIES.get(random.nextInt(CITIES.size())).split("/");
      rows.add(
          List.of(
              id,
              "customer" + id + "@example.com",
              Map.of("city", address[0], "country", address[1]),
              LocalDate.of(2024, 1, 1).plusDays(random.nextInt(700)).toString()));
    }
    deleteRows(
        table,
        List.of(
            appendRows(table, sandbox, rows, GenericRecord.create(table.spec().partitionType()))),
        "customer_id = 42");
  }

  private static void fillOrders(Table table, Sandbox sandbox, Random random) throws IOException {
    List<AppendedFile> files = new ArrayList<>();
    List<List<Object>> orders = new ArrayList<>();
    for (int month = 1; month <= 3; month++) {
      OffsetDateTime start = OffsetDateTime.of(2026, month, 1, 0, 0, 0, 0, ZoneOffset.UTC);
      for (int i = 0; i < ORDERS_PER_MONTH; i++) {
        String[] product = PRODUCTS.get(random.nextInt(PRODUCTS.size())).split("/");
        int quantity = 1 + random.nextInt(1 + random.nextInt(4));
        orders.add(
            List.of(
                orders.size() + 1L,
                1L + random.nextInt(CUSTOMERS),
                start.plusSeconds(600L * i + random.nextInt(600)).toInstant().toString(),
                product[0],
                quantity,
                new BigDecimal(product[1]).multiply(BigDecimal.valueOf(quantity)).toString()));
      }
      Record partition = GenericRecord.create(table.spec().partitionType());
      partition.set(0, DateTimeUtil.microsToMonths(DateTimeUtil.microsFromTimestamptz(start)));
      files.add(
          appendRows(
              table,
              sandbox,
              orders.subList(orders.size() - ORDERS_PER_MONTH, orders.size()),
              partition));
    }
    table.manageSnapshots().createTag("loaded", table.currentSnapshot().snapshotId()).commit();
    // Deletes the cancelled orders, and those of the customer who asked for erasure.
    String deletedIds =
        orders.stream()
            .filter(order -> order.get(1).equals(42L) || random.nextInt(50) == 0)
            .map(order -> order.getFirst().toString())
            .collect(joining(", "));
    deleteRows(table, files, "order_id IN (" + deletedIds + ")");
    table
        .updateSchema()
        .addColumn(
            "channel", Types.StringType.get(), "Added later, with a default", Literal.of("web"))
        .commit();
    table.updateProperties().set(MARK, "true").commit();
  }

  /** Each of {@code rows} has the JSON values of the table's columns, in order. */
  private static AppendedFile appendRows(
      Table table, Sandbox sandbox, List<List<Object>> rows, StructLike partition)
      throws IOException {
    String input = sandbox.createLinkName("rows");
    JsonUtil.mapper().writeValue(sandbox.resolvePath(input).toFile(), rows);
    String columns =
        TableReader.formatColumnList(
            table.schema(),
            field ->
                "(json %s %d)::%s"
                    .formatted(
                        field.type().isStructType() ? "->" : "->>",
                        table.schema().columns().indexOf(field),
                        DuckSql.formatType(field.type())));
    TableWriter writer = TableWriter.create(table, TableWriter.Lineage.INHERIT);
    WrittenFile written =
        writer.writeRows(
            sandbox,
            "SELECT %s FROM read_json_objects(%s, format = 'array')"
                .formatted(columns, DuckSql.quoteLiteral(input)));
    DataFile file = writer.uploadFile(written, table.spec(), partition);
    table.newAppend().appendFile(file).commit();
    return new AppendedFile(file, written);
  }

  private static void deleteRows(Table table, List<AppendedFile> files, String condition) {
    List<DeleteFileWriter.FileDeletes> positions =
        files.stream()
            .map(appended ->
                new DeleteFileWriter.FileDeletes(
                    appended.file(),
                    Deletes.toPositionIndex(
                        CloseableIterable.withNoopClose(
                            appended.localCopy().findPositions(condition)))))
            .filter(deletes -> !deletes.positions().isEmpty())
            .toList();
    RowDelta delta = table.newRowDelta().validateFromSnapshot(table.currentSnapshot().snapshotId());
    new DeleteFileWriter(table).writeFiles(positions).forEach(delta::addDeletes);
    delta.commit();
  }
}
