package dev.tarn.postgres;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tarn.server.TestServer;
import java.io.IOException;
import java.io.StringReader;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;

/** Statements that write, through the SQL port. */
class WriteTransactionsTest extends PostgresTestBase {
  private static final List<String> STATEMENTS =
      List.of(
          "CREATE TABLE items (id int NOT NULL, label text)",
          "CREATE TABLE items (id int)",
          "INSERT INTO items VALUES (1, 'a'), (2, 'b'), (3, NULL)",
          "INSERT INTO items VALUES (NULL, 'x')",
          "UPDATE items SET label = label || '!' WHERE id < 3",
          "DELETE FROM items WHERE id = 2",
          "MERGE INTO items t USING (VALUES (1, 'm'), (9, 'n')) s(id, label) ON t.id = s.id WHEN MATCHED THEN UPDATE SET label = s.label WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.label)",
          "MERGE INTO items t USING (VALUES (1), (1)) s(id) ON t.id = s.id WHEN MATCHED THEN DELETE",
          "SELECT * FROM items ORDER BY id",
          "BEGIN",
          "INSERT INTO items VALUES (4, 'gone')",
          "SELECT count(*) FROM items",
          "ROLLBACK",
          "BEGIN",
          "INSERT INTO items VALUES (5, 'failed')",
          "SELECT missing",
          "COMMIT",
          "BEGIN",
          "SAVEPOINT early",
          "DELETE FROM items",
          "ROLLBACK TO early",
          "INSERT INTO items VALUES (6, 'kept')",
          "RELEASE early",
          "COMMIT",
          "BEGIN READ ONLY",
          "DELETE FROM items",
          "ROLLBACK",
          "SET default_transaction_read_only = on",
          "DELETE FROM items",
          "SET SESSION CHARACTERISTICS AS TRANSACTION READ WRITE",
          "INSERT INTO items VALUES (7, 'first'); INSERT INTO items VALUES (NULL, 'second')",
          "INSERT INTO items VALUES (8, 'first'); INSERT INTO items VALUES (10, 'second')",
          "CREATE TABLE copied AS SELECT * FROM items",
          "SELECT * FROM copied ORDER BY id",
          "TRUNCATE items",
          "SELECT count(*) FROM items",
          "DROP TABLE copied");

  private static final List<List<String>> COPIES =
      List.of(
          List.of("COPY items FROM STDIN", "1\ta\\tb\\\\c\\n\n2\t\\N\n3\t\n"),
          List.of(
              "COPY items (label, id) FROM STDIN (FORMAT csv, HEADER)",
              "x,y\r\n\"two\nlines, \"\"é\"\"\",4\r\n,5\r\n\"\",6\r\n"),
          List.of("COPY items (id) FROM STDIN WITH CSV DELIMITER ';' NULL 'none'", "7\n"),
          List.of("COPY items FROM STDIN", ""),
          List.of("COPY items FROM STDIN CSV", "8,lost\nnine,x\n"),
          List.of("COPY absent FROM STDIN", "1\n"));

  private static List<String> runCalls(Connection connection, String schema)
      throws SQLException, IOException {
    List<String> replies = new ArrayList<>();
    Statement statement = connection.createStatement();
    statement.execute("CREATE SCHEMA " + schema);
    statement.execute("SET search_path = " + schema);
    for (String sql : STATEMENTS) {
      try {
        replies.add(
            sql
                + ": "
                + (statement.execute(sql)
                    ? readRows(statement.getResultSet())
                    : statement.getUpdateCount()));
      } catch (SQLException e) {
        replies.add(sql + ": " + e.getSQLState());
      }
    }
    for (List<String> copy : COPIES) {
      try {
        replies.add(
            copy
                + ": "
                + connection
                    .unwrap(PGConnection.class)
                    .getCopyAPI()
                    .copyIn(copy.getFirst(), new StringReader(copy.getLast())));
      } catch (SQLException e) {
        replies.add(copy + ": class " + e.getSQLState().substring(0, 2));
      }
    }
    replies.addAll(queryRows(connection, "SELECT * FROM items ORDER BY id"));
    return replies;
  }

  @ParameterizedTest
  @ValueSource(strings = {"simple", "extended"})
  void repliesEqualThoseOfPostgres(String mode) throws SQLException, IOException {
    String schema = "writes_" + UUID.randomUUID().toString().replace("-", "");
    try (Connection postgres =
            DriverManager.getConnection(
                requireNonNull(System.getenv("TARN_TEST_POSTGRES")) + "&preferQueryMode=" + mode);
        Connection ours = connect(TestServer.ADMIN, "preferQueryMode=" + mode)) {
      List<String> expected = runCalls(postgres, schema);
      postgres.createStatement().execute("DROP SCHEMA " + schema + " CASCADE");
      assertThat(runCalls(ours, schema)).containsExactlyElementsOf(expected);
    }
  }

  @Test
  void batchIsInvisibleUntilItsCommit() throws SQLException {
    simple("batched");
    try (Connection writer = connect(TestServer.ADMIN, "");
        Connection reader = connect(TestServer.ADMIN, "")) {
      writer.setAutoCommit(false);
      PreparedStatement insert = writer.prepareStatement("INSERT INTO db.batched VALUES (?, ?)");
      for (long id = 0; id < 10; id++) {
        insert.setLong(1, id);
        insert.setString(2, "'); DROP TABLE t; --");
        insert.addBatch();
      }
      assertThat(insert.executeBatch()).hasSize(10).containsOnly(1);
      assertThat(queryRows(reader, "SELECT count(*) FROM db.batched")).containsExactly("0");
      writer.commit();
      assertThat(queryRows(reader, "SELECT count(*), min(data) FROM db.batched"))
          .containsExactly("10|'); DROP TABLE t; --");
    }
  }

  @Test
  void transactionThatCannotCompleteLeavesNoRow() throws SQLException {
    simple("partial");
    String credential = tarn.principal("clerk");
    tarn.grant("reader", "lake.db.every", "clerk");
    tarn.grant("editor", "lake.db.partial", "clerk");
    try (Connection connection = connect(credential, "")) {
      connection.setAutoCommit(false);
      Statement statement = connection.createStatement();
      statement.execute("INSERT INTO db.partial VALUES (1, 'before the savepoint')");
      Savepoint savepoint = connection.setSavepoint();
      statement.execute("INSERT INTO db.partial VALUES (2, 'after it')");
      assertThatThrownBy(() -> connection.rollback(savepoint))
          .hasMessageContaining("both before and after");
      connection.rollback();

      statement.execute("INSERT INTO db.partial VALUES (3, 'revoked')");
      tarn.revoke("editor", "lake.db.partial", "clerk");
      assertThatThrownBy(connection::commit).isInstanceOf(SQLException.class);
    }
    try (Connection connection = connect(TestServer.ADMIN, "")) {
      connection.setAutoCommit(false);
      connection.createStatement().execute("INSERT INTO db.partial VALUES (4, 'disconnected')");
    }
    try (Connection connection = connect(TestServer.ADMIN, "")) {
      assertThat(queryRows(connection, "SELECT * FROM db.partial")).isEmpty();
    }
  }

  @Test
  void pandasAndPsycopgWrite() throws IOException {
    assertThat(
            runClient(
                "TARN_TEST_SQL_CLIENTS_BIN",
                "python",
                "-c",
                """
                import pandas, psycopg, sqlalchemy
                frame = pandas.DataFrame({'id': range(2500), 'label': 'é', 'price': 0.1, 'seen': pandas.Timestamp('2024-02-29 01:02:03')})
                engine = sqlalchemy.create_engine('postgresql+psycopg://')
                frame.head(5).to_sql('frame', engine, schema='db', index=False)
                frame.to_sql('frame', engine, schema='db', index=False, if_exists='replace', method='multi')
                with psycopg.connect() as connection:
                    with connection.cursor().copy('COPY db.frame (id, label) FROM STDIN') as copy:
                        copy.write_row((-1, 'tab\\there'))
                    try:
                        with psycopg.connect() as other, other.cursor().copy('COPY db.frame (id) FROM STDIN') as copy:
                            copy.write_row((-2,))
                            raise KeyError
                    except KeyError:
                        pass
                with psycopg.connect() as connection:
                    print(connection.execute('SELECT count(*), min(id), min(label), max(price), max(seen)::text FROM db.frame').fetchone())
                """))
        .isEqualTo("(2501, -1, 'tab\\there', 0.1, '2024-02-29 01:02:03')\n");
  }
}
