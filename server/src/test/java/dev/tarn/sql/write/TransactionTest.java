package dev.tarn.sql.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Sets;
import dev.tarn.server.Http;
import dev.tarn.server.TestServer;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.apache.iceberg.Snapshot;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Transactions make the order of a statement's reading, another commit and its own commit exact.
 */
class TransactionTest extends WriteTestBase {
  private Connection beginTransaction(String credential, String... statements) throws SQLException {
    String[] parts = credential.split(":", 2);
    Connection connection =
        DriverManager.getConnection(
            "jdbc:postgresql://127.0.0.1:" + tarn.server().getSqlPort().orElseThrow() + "/lake",
            parts[0],
            parts[1]);
    connection.setAutoCommit(false);
    for (String statement : statements) {
      connection.createStatement().execute(statement);
    }
    return connection;
  }

  private static String queryValue(Connection connection, String query) throws SQLException {
    try (ResultSet rows = connection.createStatement().executeQuery(query)) {
      assertThat(rows.next()).isTrue();
      return rows.getString(1);
    }
  }

  @Test
  void writesToSeveralTablesAppearTogetherAndSeeEachOther() throws SQLException {
    runStatements(
        "CREATE TABLE db.stock"
            + formatProperties(3, "merge-on-read")
            + " AS SELECT range AS id FROM range(4)",
        "CREATE TABLE db.renewed AS SELECT 1 AS old");
    UUID oldId = loadTable("renewed").uuid();
    try (Connection connection =
            beginTransaction(
                TestServer.ADMIN,
                "DROP TABLE db.renewed",
                "CREATE TABLE db.Renewed (id BIGINT, price NUMERIC(9,2), bytes BYTEA, ratio FLOAT)");
        PreparedStatement insert =
            connection.prepareStatement("INSERT INTO db.renewed (id, price) VALUES (?, ?)")) {
      for (int id = 0; id < 3; id++) {
        insert.setInt(1, id);
        insert.setBigDecimal(2, new BigDecimal("1.25"));
        insert.addBatch();
      }
      assertThat(insert.executeBatch()).containsExactly(1, 1, 1);
      connection
          .createStatement()
          .execute(
              "DELETE FROM db.stock WHERE id = 0; DELETE FROM db.stock WHERE id IN (SELECT id FROM db.renewed)");
      connection
          .createStatement()
          .execute("UPDATE db.renewed SET bytes = '\\x00ff', ratio = 0.1 WHERE id = 0");
      assertThat(queryValue(connection, "SELECT count(*) FROM db.stock")).isEqualTo("1");
      assertThat(readRows("stock")).hasSize(4);
      assertThat(readRows("renewed")).containsExactly("1");
      connection.commit();
    }
    assertThat(readRows("stock")).containsExactly("3");
    assertThat(sql.rows("SELECT id, price, hex(bytes), ratio FROM db.renewed ORDER BY id"))
        .containsExactly("[0,1.25,'00FF',0.1]", "[1,1.25,null,null]", "[2,1.25,null,null]");
    assertThat(loadTable("renewed").snapshots())
        .extracting(Snapshot::operation)
        .containsExactly("append", "overwrite");
    assertThat(loadTable("renewed").uuid()).isNotEqualTo(oldId);
  }

  @Test
  void rollbackAndRevocationLeaveNoFile() throws SQLException {
    runStatements("CREATE TABLE db.kept AS SELECT range AS id FROM range(2)");
    String user = tarn.principal("user");
    tarn.grant("editor", "lake.db.kept", "user");
    Set<Path> before = listFiles();
    try (Connection connection =
        beginTransaction(
            TestServer.ADMIN,
            "DELETE FROM db.kept WHERE id = 0",
            "CREATE TABLE db.never AS FROM db.kept",
            "DROP TABLE db.kept")) {
      assertThatThrownBy(() -> queryValue(connection, "FROM db.kept"))
          .hasMessageContaining("does not exist");
      connection.rollback();
    }
    try (Connection connection = beginTransaction(user, "INSERT INTO db.kept VALUES (5)")) {
      tarn.revoke("write", "lake.db.kept", "user");
      assertThatThrownBy(connection::commit).hasMessageContaining("lacks write");
    }
    assertThat(listFiles()).isEqualTo(before);
    assertThat(readRows("kept")).containsExactly("0", "1");
  }

  @Test
  void whatCannotBeAtomicIsRefused() throws SQLException {
    runStatements("CREATE TABLE db.plain (id INT)");
    try (Connection connection =
        beginTransaction(TestServer.ADMIN, "INSERT INTO db.plain VALUES (1)")) {
      assertThatThrownBy(() -> connection.createStatement().execute("CREATE SCHEMA late"))
          .hasMessageContaining("cannot be atomic");
    }
    try (Connection connection =
        beginTransaction(TestServer.ADMIN, "ALTER TABLE db.plain RENAME TO moved")) {
      assertThatThrownBy(() -> queryValue(connection, "FROM db.plain"))
          .hasMessageContaining("must be the last statement");
    }
    assertThat(readRows("plain")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"copy-on-write", "merge-on-read"})
  void concurrentCommitConflictsAsTheIsolationLevelSays(String mode) throws SQLException {
    String table = "db.isolated_" + mode.charAt(0);
    runStatements(
        "CREATE TABLE "
            + table
            + " PARTITIONED BY (p)"
            + formatProperties(3, mode)
            + " AS SELECT range AS id, range % 2 AS p, 0 AS n FROM range(6)");
    String update = "UPDATE " + table + " SET n = n + 1 WHERE p = 0 AND id <> 4";
    assertThat(commitsAfter(update, "INSERT INTO " + table + " VALUES (7, 1, 0)")).isTrue();
    assertThat(commitsAfter(update, "DELETE FROM " + table + " WHERE id = 1")).isTrue();
    assertThat(commitsAfter(update, "INSERT INTO " + table + " VALUES (8, 0, 0)")).isFalse();
    runStatements("ALTER TABLE " + table + " SET ('write.update.isolation-level' = 'snapshot')");
    assertThat(commitsAfter(update, "INSERT INTO " + table + " VALUES (10, 0, 0)")).isTrue();
    assertThat(commitsAfter(update, "DELETE FROM " + table + " WHERE id = 2")).isFalse();
    assertThat(
            commitsAfter(
                "INSERT INTO " + table + " VALUES (12, 0, 0)",
                "DELETE FROM " + table + " WHERE p = 1"))
        .isTrue();
    assertThat(readRows(table.substring(3)))
        .containsExactlyInAnyOrder("0|0|3", "4|0|0", "8|0|1", "10|0|0", "12|0|0");
  }

  /**
   * Whether {@code statement} commits if {@code concurrent} commits after it has run. If not, it
   * must leave no file.
   */
  private boolean commitsAfter(String statement, String concurrent) throws SQLException {
    Set<Path> before = listFiles();
    Set<Path> written = new HashSet<>();
    try (Connection connection = beginTransaction(TestServer.ADMIN, statement)) {
      written.addAll(Sets.difference(listFiles(), before));
      runStatements(concurrent);
      connection.commit();
      return true;
    } catch (SQLException e) {
      assertThat(e.getSQLState()).isEqualTo("40001");
      assertThat(written).isNotEmpty().noneMatch(Files::exists);
      return false;
    }
  }

  @Test
  void cancelledStatementLeavesNoFile() {
    runStatements(
        "CREATE TABLE db.endless (id BIGINT) WITH ('write.target-file-size-bytes' = 100000)");
    Set<Path> before = listFiles();
    CompletableFuture<Http.Response> response =
        CompletableFuture.supplyAsync(
            () ->
                tarn.admin()
                    .send(
                        "POST",
                        "/api/v1/query",
                        "{\"id\": \"endless\", \"sql\": \"INSERT INTO db.endless FROM range(1000000000000) WHERE range < 1000000 OR hash(range) = 1\"}"),
            Thread::startVirtualThread);
    await().atMost(Duration.ofSeconds(60)).until(() -> !listFiles().equals(before));
    tarn.cli("queries", "cancel", "endless").ok();
    response.join().refused(422, "cancelled");
    assertThat(listFiles()).isEqualTo(before);
  }
}
