package dev.tarn.faults;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/** Stands between the nodes and PostgreSQL. It can lose the answer to a COMMIT, and alter SQL. */
final class PostgresFaultProxy implements AutoCloseable {
  private static final Pattern SQL_TABLE_POINTER =
      Pattern.compile("/sql_\\d[^\0]*\\.metadata\\.json");

  final AtomicInteger cuts = new AtomicInteger();
  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final Semaphore armed = new Semaphore(0);
  private final Semaphore armedForSql = new Semaphore(0);
  private volatile UnaryOperator<String> edit = UnaryOperator.identity();

  PostgresFaultProxy(int postgresPort) throws IOException {
    background(() -> {
      while (true) {
        Socket node = listener.accept();
        background(() -> relay(node, postgresPort));
      }
    });
  }

  /** Statements are sent as text each time, so that they can be recognised. */
  String url(String database) {
    return "jdbc:postgresql://127.0.0.1:%d/%s?user=tarn&sslmode=disable&prepareThreshold=0"
        .formatted(listener.getLocalPort(), database);
  }

  void cutAfterNextCommits(int count) {
    armed.release(count);
  }

  /**
   * Counts only transactions that commit to a table of {@link SqlWorkload}, which are a small
   * share.
   */
  void cutAfterNextSqlCommits(int count) {
    armedForSql.release(count);
  }

  /** The two texts have the same length, so the protocol's framing holds. */
  void replace(String sql, String with) {
    edit = text -> text.replace(sql, with);
  }

  private void relay(Socket node, int postgresPort) throws IOException {
    try (node;
        Socket postgres = new Socket(InetAddress.getLoopbackAddress(), postgresPort)) {
      node.setTcpNoDelay(true);
      postgres.setTcpNoDelay(true);
      background(() -> {
        try (node) {
          postgres.getInputStream().transferTo(node.getOutputStream());
        }
      });
      byte[] buffer = new byte[1 << 16];
      boolean isSqlCommit = false;
      for (int length; (length = node.getInputStream().read(buffer)) > 0; ) {
        String text = edit.apply(new String(buffer, 0, length, ISO_8859_1));
        isSqlCommit |= text.contains("UPDATE") && SQL_TABLE_POINTER.matcher(text).find();
        if (text.contains("COMMIT\0")) {
          if (armed.tryAcquire() || (isSqlCommit && armedForSql.tryAcquire())) {
            cuts.incrementAndGet();
            node.shutdownOutput();
          }
          isSqlCommit = false;
        }
        postgres.getOutputStream().write(text.getBytes(ISO_8859_1));
      }
    }
  }

  private interface Task {
    void run() throws IOException;
  }

  private static void background(Task task) {
    Thread thread =
        new Thread(() -> {
          try {
            task.run();
          } catch (IOException _) {
            // One side hung up, which ends the other too.
          }
        });
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }
}
