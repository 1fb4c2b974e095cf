package dev.tarn.postgres;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.primitives.Bytes;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.tarn.engine.QueryLimits;
import dev.tarn.http.Endpoint;
import dev.tarn.server.ServerSettings;
import dev.tarn.server.TestServer;
import dev.tarn.sql.system.PostgresType;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConnectionTest extends PostgresTestBase {
  private static final String ENDLESS =
      "SELECT count(*) FROM range(1000000000000000) WHERE hash(range) = 1";

  private static void assertState(String sqlState, ThrowingCallable call) {
    assertThatThrownBy(call)
        .isInstanceOfSatisfying(
            SQLException.class,
            error -> assertThat(error.getSQLState()).as(error.getMessage()).isEqualTo(sqlState));
  }

  @Test
  void signInTakesSecretOrTokenOfTheUser() throws SQLException {
    String token = tarn.anonymous().token(TestServer.ADMIN).ok().getText("access_token");
    try (Connection connection = connect("admin:" + token, "currentSchema=db")) {
      assertThat(
              queryRows(connection, "SELECT current_user, current_database(), count(*) FROM every"))
          .containsExactly("admin|lake|2");
      connection.setAutoCommit(false);
      connection.setReadOnly(true);
      assertState("25006", () -> queryRows(connection, "DELETE FROM every"));
    }
    assertState("28P01", () -> connect("admin:a-wrong-secret-of-some-length", ""));
    assertState("28P01", () -> connect("other:" + token, ""));
    assertState("3D000", () -> connect(tarn.principal("stranger"), ""));
    assertThat(tarn.cli("audit", "--json").ok().out()).contains("sign-in", "postgres");
  }

  @Test
  void hiddenNamesAppearNowhereAndRevocationReachesOpenConnection() throws SQLException {
    simple("payroll", "secret");
    String credential = tarn.principal("analyst");
    tarn.grant("reader", "lake.db.every", "analyst");
    try (Connection admin = connect(TestServer.ADMIN, "");
        Connection analyst = connect(credential, "")) {
      String oid =
          queryRows(admin, "SELECT oid FROM pg_class WHERE relname = 'payroll'").getFirst();
      assertThat(queryRows(admin, "SELECT data FROM db.payroll")).containsExactly("secret");
      for (String view :
          List.of(
              "pg_class",
              "pg_tables",
              "pg_attribute",
              "pg_description",
              "information_schema.tables",
              "information_schema.columns")) {
        assertThat(queryRows(analyst, "SELECT * FROM " + view))
            .isNotEmpty()
            .noneMatch(row -> row.contains("payroll") || row.startsWith(oid + "|"));
      }
      assertThat(queryRows(analyst, "SELECT * FROM pg_attribute WHERE attrelid = " + oid))
          .isEmpty();
      assertState("42P01", () -> queryRows(analyst, "EXPLAIN SELECT * FROM db.payroll"));
      assertThatThrownBy(() -> queryRows(analyst, "SELECT * FROM db.payrol"))
          .hasMessageNotContaining("payroll");
      assertThat(tarn.as(credential).get("/api/v1/search?text=data").ok().body())
          .doesNotContain("payroll");
      analyst.setAutoCommit(false);
      Statement open = analyst.createStatement();
      open.setFetchSize(1);
      ResultSet rows = open.executeQuery("SELECT id FROM db.every");
      assertThat(rows.next()).isTrue();
      tarn.revoke("reader", "lake.db.every", "analyst");
      assertState("42501", rows::next);
      analyst.rollback();
      assertState("3D000", () -> queryRows(analyst, "SELECT id FROM db.every"));
    }
  }

  @Test
  void cancelRequestAndStatementTimeoutEndOnlyTheQuery() throws SQLException {
    try (Connection connection = connect(TestServer.ADMIN, "");
        Statement statement = connection.createStatement()) {
      statement.setQueryTimeout(1);
      assertState("57014", () -> statement.execute(ENDLESS));
      connection.createStatement().execute("SET statement_timeout = '200ms'");
      assertState("57014", () -> queryRows(connection, ENDLESS));
      connection.createStatement().execute("RESET statement_timeout");
      assertThat(queryRows(connection, "SELECT 1")).containsExactly("1");
    }
  }

  @Test
  void suspendedPortalsHoldNoWorker() throws SQLException {
    try (Connection connection = connect(TestServer.ADMIN, "defaultRowFetchSize=10000")) {
      connection.setAutoCommit(false);
      List<ResultSet> results = new ArrayList<>();
      for (int count = 0; count <= QueryLimits.DEFAULT.concurrency(); count++) {
        results.add(connection.createStatement().executeQuery("SELECT * FROM range(200000)"));
      }
      for (ResultSet result : results) {
        assertThat(readRows(result))
            .isEqualTo(IntStream.range(0, 200_000).mapToObj(Integer::toString).toList());
      }
    }
  }

  @Test
  void vanishedClientLosesItsQuery() throws IOException {
    try (Socket socket = openSocket()) {
      socket.getOutputStream().write(encodeMessage('Q', ENDLESS + "\0"));
      waitForRunningQueries(true);
    }
    waitForRunningQueries(false);
  }

  private void waitForRunningQueries(boolean expected) {
    Instant deadline = Instant.now().plusSeconds(30);
    while (tarn.admin().get("/api/v1/queries").ok().body().contains("\"running\"") != expected) {
      assertThat(Instant.now()).isBefore(deadline);
      Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(20));
    }
  }

  private static byte[] encodeMessage(char type, String body) {
    return ByteBuffer.allocate(5 + body.length())
        .put((byte) type)
        .putInt(4 + body.length())
        .put(body.getBytes(StandardCharsets.ISO_8859_1))
        .array();
  }

  private Socket openSocket() throws IOException {
    Socket socket = new Socket(InetAddress.getLoopbackAddress(), getPort());
    socket.setSoTimeout(30_000);
    byte[] startup = encodeMessage(' ', "\0\3\0\0user\0admin\0database\0lake\0\0");
    socket.getOutputStream().write(startup, 1, startup.length - 1);
    socket.getOutputStream().write(encodeMessage('p', TestServer.SECRET + "\0"));
    return socket;
  }

  private String exchangeBytes(byte[] request) throws IOException {
    ByteArrayOutputStream reply = new ByteArrayOutputStream();
    try (Socket socket = openSocket()) {
      socket.getOutputStream().write(request);
      socket.shutdownOutput();
      socket.getInputStream().transferTo(reply);
    } catch (SocketException _) {
      // The server closed with bytes unread.
    }
    return reply.toString(StandardCharsets.ISO_8859_1);
  }

  @Test
  void malformedMessagesEndOnlyTheirConnection() throws IOException, SQLException {
    assertThat(exchangeBytes(new byte[] {'Q', 127, 0, 0, 0})).contains("FATAL", "08P01");
    Random random = new Random(1);
    List<Integer> oids =
        Arrays.stream(PostgresType.values())
            .flatMap(type -> Stream.of(type.getOid(), type.getArrayOid()))
            .toList();
    for (int round = 0; round < 600; round++) {
      int oid = oids.get(random.nextInt(oids.size()));
      String value =
          random
              .ints(random.nextInt(25), 0, 256)
              .mapToObj(code -> Character.toString(code % 3 == 0 ? code : code % 3 - 1))
              .collect(joining());
      byte[] request =
          Bytes.concat(
              encodeMessage('P', "\0BEGIN\0\0\1\0\0" + (char) (oid >> 8) + (char) (oid & 255)),
              encodeMessage(
                  'B',
                  "\0\0\0\1\0"
                      + (char) random.nextInt(2)
                      + "\0\1\0\0\0"
                      + (char) value.length()
                      + value
                      + "\0\0"),
              encodeMessage('D', "P\0"),
              encodeMessage('E', "\0\0\0\0\0"),
              encodeMessage('C', "S\0"),
              encodeMessage('S', ""),
              encodeMessage('X', ""));
      for (int mutation = random.nextInt(3); mutation > 0; mutation--) {
        request[random.nextInt(request.length)] = (byte) random.nextInt(256);
      }
      assertThat(exchangeBytes(request))
          .as("round %d", round)
          .doesNotContain(PostgresException.INTERNAL_ERROR);
    }
    try (Connection connection = connect(TestServer.ADMIN, "")) {
      assertThat(queryRows(connection, "SELECT 1")).containsExactly("1");
    }
  }

  @Test
  void tlsUsesTheServersCertificate(@TempDir Path temporary) throws IOException, SQLException {
    Path certificate = temporary.resolve("cert.pem");
    Path key = temporary.resolve("key.pem");
    runClient(
        "TARN_TEST_SQL_CLIENTS_BIN",
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=localhost",
        "-addext",
        "subjectAltName=IP:127.0.0.1",
        "-keyout",
        key.toString(),
        "-out",
        certificate.toString());
    Endpoint endpoint =
        new Endpoint("127.0.0.1", 0, new Endpoint.Tls(certificate, key), null, Set.of());
    try (TestServer secure =
            new TestServer(
                TestServer.settings(temporary.resolve("data"), null, endpoint)
                    .withSqlEndpoint(new SqlEndpoint(0, false)));
        Connection connection =
            DriverManager.getConnection(
                "jdbc:postgresql://127.0.0.1:"
                    + secure.server().getSqlPort().orElseThrow()
                    + "/lake?sslmode=verify-full&sslrootcert="
                    + certificate,
                "admin",
                TestServer.SECRET)) {
      assertThat(queryRows(connection, "SELECT 1")).containsExactly("1");
    }
    TestServer.Ran refused =
        TestServer.cli(
            Map.of("TARN_DATA", temporary.resolve("other").toString()),
            "",
            "serve",
            "--host",
            "0.0.0.0",
            "--allow-plain-http",
            "--sql-port",
            "0");
    assertThat(refused.err()).contains("--allow-plain-sql");
  }

  @Test
  void rowsEncodedAheadKeepTheirOrderAndPrecedeAnError() throws SQLException {
    try (Connection connection = connect(TestServer.ADMIN, "defaultRowFetchSize=3000")) {
      connection.setAutoCommit(false);
      ResultSet rows = connection.createStatement().executeQuery("SELECT * FROM range(30000)");
      int rowCount = 0;
      for (Random random = new Random(1); rows.next(); rowCount++) {
        assertThat(rows.getInt(1)).isEqualTo(rowCount);
        rows.setFetchSize(1 + random.nextInt(3000));
      }
      assertThat(rowCount).isEqualTo(30_000);
      ResultSet failing =
          connection
              .createStatement()
              .executeQuery(
                  "SELECT CAST(if(range < 200000, '1', 'x') AS int), repeat(range::text, 40) FROM range(210000)");
      assertState("22P02", () -> readRows(failing));
    }
  }

  @Test
  void passwordWithoutTlsIsTakenFromLoopbackOnly() throws IOException {
    InetAddress remote = InetAddress.ofLiteral("192.0.2.1");
    assertThat(new SqlEndpoint(0, false).allowsPlainText(InetAddress.getLoopbackAddress()))
        .isTrue();
    assertThat(new SqlEndpoint(0, false).allowsPlainText(remote)).isFalse();
    assertThat(new SqlEndpoint(0, true).allowsPlainText(remote)).isTrue();
  }

  @Test
  void erasureEndsACursorThatHoldsRows() throws SQLException {
    simple("erased", "kept", "deleted");
    try (Connection reader = connect(TestServer.ADMIN, "defaultRowFetchSize=1000");
        Connection writer = connect(TestServer.ADMIN, "")) {
      reader.setAutoCommit(false);
      ResultSet rows =
          reader.createStatement().executeQuery("SELECT data FROM db.erased, range(20000)");
      for (int row = 0; row < 2000; row++) {
        assertThat(rows.next()).isTrue();
      }
      writer.createStatement().execute("DELETE FROM db.erased WHERE id = 2");
      tarn.cli("erase", "lake.db.erased", "--yes").ok();
      assertThatThrownBy(rows::next).hasMessageContaining("erased");
    }
  }

  @Test
  void rowsThatWaitForASlowClientAreBounded(@TempDir Path temporary) throws SQLException {
    ServerSettings usual =
        TestServer.settings(temporary, null, new Endpoint("127.0.0.1", 0, null, null, Set.of()));
    ServerSettings settings =
        new ServerSettings(
            usual.data(),
            null,
            usual.masterKey(),
            usual.adminSecret(),
            usual.endpoint(),
            usual.tokenLifetime(),
            usual.auditRetention(),
            new QueryLimits(Duration.ofMinutes(1), 1 << 30, 1, 8 << 20),
            new SqlEndpoint(0, false));
    try (TestServer small = new TestServer(settings);
        Connection connection =
            DriverManager.getConnection(
                "jdbc:postgresql://127.0.0.1:"
                    + small.server().getSqlPort().orElseThrow()
                    + "/lake?defaultRowFetchSize=1",
                "admin",
                TestServer.SECRET)) {
      connection.setAutoCommit(false);
      ResultSet rows = connection.createStatement().executeQuery("SELECT * FROM range(100000000)");
      // The one worker is free for this query only after the first has ended.
      small.cli("sql", "SELECT 1").ok();
      assertThatThrownBy(() -> readRows(rows)).hasMessageContaining("--query-disk");
    }
  }
}
