package dev.tarn.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import dev.tarn.server.TestServer;
import dev.tarn.sql.TestTable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.variants.Variant;
import org.apache.iceberg.variants.Variants;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ClientsTest extends PostgresTestBase {
  private static final String FIRST_ROW =
      "1|t|-9223372036854775808|0.1|1e+100|-123456789012345.00120|1969-12-31|23:59:58.123456|2024-02-29 23:59:58.123456|2024-02-29 23:59:58.123456+00|it's \"é\"|"
          + UUID_TEXT
          + "|\\x00ff|{\"a b\",NULL,\"NULL\"}|{\"x\":7}|{\"k\":1}|2024-02-29 23:59:58.123456789";

  private String runPsql(String command) throws IOException {
    return runClient(
        "TARN_TEST_POSTGRES_BIN", "psql", "-XAt", "-v", "ON_ERROR_STOP=1", "-c", command);
  }

  @Test
  void psqlReadsEveryType() throws IOException {
    assertThat(runPsql("SELECT * FROM db.every ORDER BY id").lines())
        .containsExactly(FIRST_ROW, "2" + "|".repeat(16));
    assertThat(
            runPsql(
                "SET TIME ZONE 'Asia/Kolkata'; SELECT tz, ts, tz::date FROM db.every WHERE id = 1"))
        .contains("2024-03-01 05:29:58.123456+05:30|2024-02-29 23:59:58.123456|2024-03-01");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        "\\dt db.*; db|every|table",
        "\\d db.every; amount|numeric(20,5)",
        "\\d+ db.every; the key",
        "\\dn; db|",
        "\\l; lake|",
        "\\dt+ *.*; db|every"
      })
  void psqlDescribesObjects(String command, String expected) throws IOException {
    assertThat(runPsql(command)).contains(expected);
  }

  @Test
  void jdbcListsTablesAndColumns() throws SQLException {
    try (Connection connection = connect(TestServer.ADMIN, "")) {
      DatabaseMetaData metadata = connection.getMetaData();
      assertThat(readRows(metadata.getCatalogs())).containsExactly("lake");
      assertThat(readRows(metadata.getSchemas(), "TABLE_SCHEM")).contains("db");
      assertThat(
              readRows(
                  metadata.getTables(null, "db", "%", new String[] {"TABLE"}),
                  "TABLE_SCHEM",
                  "TABLE_NAME"))
          .containsExactly("db|every");
      assertThat(
              readRows(
                  metadata.getColumns(null, "db", "every", "%"),
                  "COLUMN_NAME",
                  "TYPE_NAME",
                  "IS_NULLABLE",
                  "REMARKS"))
          .hasSize(17)
          .contains("id|int4|NO|the key", "tz|timestamptz|YES|null", "tags|_text|YES|null");
      assertThat(readRows(metadata.getPrimaryKeys(null, "db", "every"))).isEmpty();
      assertThat(readRows(metadata.getImportedKeys(null, "db", "every"))).isEmpty();
      assertThat(readRows(metadata.getIndexInfo(null, "db", "every", false, true))).isEmpty();
      assertThat(readRows(metadata.getTypeInfo(), "TYPE_NAME")).contains("int8");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"prepareThreshold=0", "prepareThreshold=-1"})
  void jdbcReadsWhatIcebergReads(String options) throws SQLException {
    Record expected =
        Iterables.find(
            IcebergGenerics.read(catalog.loadTable(TableIdentifier.of("db", "every"))).build(),
            row -> row.get(0).equals(1));
    try (Connection connection = connect(TestServer.ADMIN, options);
        PreparedStatement statement =
            connection.prepareStatement("SELECT * FROM db.every WHERE id = ?")) {
      statement.setInt(1, 1);
      ResultSet row = statement.executeQuery();
      assertThat(row.next()).isTrue();
      for (int index = 0; index < 12; index++) {
        assertThat((Object) row.getObject(index + 1, expected.get(index).getClass()))
            .isEqualTo(expected.get(index));
      }
      assertThat(ByteBuffer.wrap(row.getBytes("bytes"))).isEqualTo(expected.getField("bytes"));
      assertThat(Arrays.asList((Object[]) row.getArray("tags").getArray()))
          .isEqualTo(expected.getField("tags"));
      assertThat(row.getString("point") + row.getString("counts")).isEqualTo("{\"x\":7}{\"k\":1}");
      assertThat(row.getString("nanos").replace(' ', 'T'))
          .isEqualTo(expected.getField("nanos").toString());
    }
  }

  @Test
  void psycopgReadsAndBindsEveryType() throws IOException {
    assertThat(
            runClient(
                "TARN_TEST_SQL_CLIENTS_BIN",
                "python",
                "-c",
                """
                import datetime as dt, decimal, uuid, psycopg
                time = dt.datetime(2024, 2, 29, 23, 59, 58, 123456)
                expected = [1, True, -2**63, 0.1, 1e100, decimal.Decimal('-123456789012345.00120'), dt.date(1969, 12, 31), time.time(), time,
                    time.replace(tzinfo=dt.UTC), 'it\\'s "é"', uuid.UUID('f79c3e09-677c-4bbd-a479-3f349cb785e7'), b'\\0\\xff',
                    ['a b', None, 'NULL'], {'x': 7}, {'k': 1}, '2024-02-29 23:59:58.123456789']
                with psycopg.connect() as connection:
                    for binary in (False, True):
                        cursor = connection.execute('SELECT * FROM db.every ORDER BY id', binary=binary)
                        first, second = map(list, cursor.fetchall())
                        first[3] = round(first[3], 6)
                        assert first == expected and second == [2] + [None] * 16, (first, second)
                        for column, value in list(zip(cursor.description, expected))[4:14]:
                            query = f'SELECT id FROM db.every WHERE {column.name} = %{"b" if binary else "t"}'
                            assert connection.execute(query, [value]).fetchall() == [(1,)], query
                        assert connection.execute('SELECT %s', [dt.timedelta(-3, 5, 7)], binary=binary).fetchone() == (dt.timedelta(-3, 5, 7),)
                    with connection.cursor('named') as cursor:
                        cursor.execute('SELECT * FROM range(%s)', [5000])
                        assert len(cursor.fetchmany(10)) == 10 and len(cursor.fetchall()) == 4990
                    with connection.cursor().copy('COPY (SELECT id, label FROM db.every ORDER BY id) TO STDOUT (FORMAT binary)') as copy:
                        copy.set_types(['int4', 'text'])
                        assert list(copy.rows()) == [(1, expected[10]), (2, None)]
                    print(connection.execute("SELECT table_name FROM information_schema.tables WHERE table_schema = %s", ['db']).fetchall())
                """))
        .isEqualTo("[('every',)]\n");
  }

  @Test
  void sqlAlchemyReflectsAndPandasReads() throws IOException {
    assertThat(
            runClient(
                    "TARN_TEST_SQL_CLIENTS_BIN",
                    "python",
                    "-c",
                    """
                    import pandas, sqlalchemy
                    engine = sqlalchemy.create_engine('postgresql+psycopg://')
                    inspector = sqlalchemy.inspect(engine)
                    print('db' in inspector.get_schema_names(), inspector.get_table_names('db'), inspector.get_view_names('db'), inspector.has_table('every', 'db'))
                    table = sqlalchemy.Table('every', sqlalchemy.MetaData(), schema='db', autoload_with=engine)
                    print(table.c.amount.type, table.c.id.comment, table.c.id.nullable, table.c.tz.type.timezone, len(table.c))
                    frame = pandas.read_sql_table('every', engine, schema='db').sort_values('id')
                    print(frame.shape, frame.tz[0], frame.tags[0], frame.point[0])
                    """)
                .lines())
        .containsExactly(
            "True ['every'] [] True",
            "NUMERIC(20, 5) the key False True 17",
            "(2, 17) 2024-02-29 23:59:58.123456+00:00 ['a b', None, 'NULL'] {'x': 7}");
  }

  /** From its second run on, a query of a small table reads a copy in the worker's memory. */
  @Test
  void repeatedQueryGivesTheSameValues() throws IOException {
    assertThat(
            runPsql(
                    "SELECT id, flag, big, f, d, amount, day, clock, ts, tz, label, u FROM db.every WHERE id = 1;"
                        .repeat(3))
                .lines())
        .hasSize(3)
        .allMatch(FIRST_ROW::startsWith);
  }

  @Test
  void clientsReadTheRareTypes() throws IOException, SQLException {
    Schema schema =
        new Schema(
            NestedField.optional(1, "digest", Types.FixedType.ofLength(2)),
            NestedField.optional(2, "nanos", Types.TimestampNanoType.withZone()),
            NestedField.optional(3, "document", Types.VariantType.get()),
            NestedField.optional(4, "shape", Types.GeometryType.crs84()),
            NestedField.optional(5, "nothing", Types.UnknownType.get()));
    TestTable table =
        new TestTable(
            catalog.createTable(
                TableIdentifier.of("default", "rare"),
                schema,
                null,
                Map.of("format-version", "3")));
    ByteBuffer point =
        ByteBuffer.allocate(21).put((byte) 0).putInt(1).putDouble(1.5).putDouble(-2).flip();
    table.append(
        table.row(
            new byte[] {1, -1},
            OffsetDateTime.parse("2024-02-29T23:59:58.123456789Z"),
            Variant.of(Variants.emptyMetadata(), Variants.of(7)),
            point,
            null));
    String query = "SELECT * FROM \"default\".rare";
    String expected = "\\x01ff|2024-02-29 23:59:58.123456789+00|7|POINT (1.5 -2)|";

    assertThat(runPsql(query).strip()).isEqualTo(expected);
    try (Connection connection = connect(TestServer.ADMIN, "options=-c%20TimeZone=UTC")) {
      assertThat(queryRows(connection, query)).containsExactly(expected + "null");
    }
    assertThat(
            runClient(
                    "TARN_TEST_SQL_CLIENTS_BIN",
                    "python",
                    "-c",
                    "import psycopg, sys; print(psycopg.connect().execute(sys.argv[1], binary=True).fetchone())",
                    query)
                .strip())
        .isEqualTo(
            "(b'\\x01\\xff', '2024-02-29 23:59:58.123456789+00', 7, 'POINT (1.5 -2)', None)");
  }
}
