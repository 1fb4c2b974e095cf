package dev.tarn.postgres;

import com.google.common.collect.Lists;
import dev.tarn.sql.Parameter;
import dev.tarn.sql.QueryService;
import dev.tarn.sql.Session;
import dev.tarn.sql.parser.SqlTokens;
import dev.tarn.sql.system.PostgresType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.jspecify.annotations.Nullable;

/** Answers the messages of the simple and the extended query flow, on one thread at a time. */
final class MessageHandler implements AutoCloseable {
  private static final List<String> REPORTED_SETTINGS =
      List.of(
          "application_name",
          "client_encoding",
          "DateStyle",
          "default_transaction_read_only",
          "in_hot_standby",
          "integer_datetimes",
          "IntervalStyle",
          "is_superuser",
          "server_encoding",
          "server_version",
          "standard_conforming_strings",
          "TimeZone");
  private static final Set<Integer> UNSPECIFIED_OIDS = Set.of(0, 705);

  private final QueryService queryService;
  private final ConnectionState state;
  private final MessageWriter out;
  final CommandRunner runner;

  private final Map<String, String> reportedValues = new HashMap<>();
  private @Nullable Session reportedSession;
  private boolean skipsUntilSync;

  /** Whether the statement in progress, which can be a COPY FROM STDIN, came in a simple query. */
  private boolean isSimpleQuery;

  /** {@code checkCredential} throws once the client's token has expired. */
  MessageHandler(
      PostgresServer server, Session session, MessageWriter out, Runnable checkCredential) {
    this.queryService = server.queryService;
    this.state = new ConnectionState(queryService, session);
    this.out = out;
    this.runner = new CommandRunner(server, state, out, checkCredential);
  }

  /**
   * Throws a {@link PostgresException} if the connection must end. {@code next} is NONE if a Sync
   * is known to follow.
   */
  void handleMessage(FrontendMessage message, ConnectionState.Continuation next)
      throws IOException {
    if (skipsUntilSync && message.type() != 'S') {
      return;
    }
    boolean wasCopying = runner.isCopying();
    isSimpleQuery = wasCopying ? isSimpleQuery : message.type() == 'Q';
    boolean endsFlow = isSimpleQuery || (message.type() == 'S' && !wasCopying);
    try {
      if (wasCopying) {
        runner.continueCopy(message);
      } else {
        dispatchMessage(message, next);
      }
      if (endsFlow && !runner.isCopying()) {
        state.commitImplicitTransaction();
      }
    } catch (RuntimeException | StackOverflowError e) {
      PostgresException error =
          PostgresException.translateError(e, runner.errorText, runner.errorOffset);
      if (error.sqlState.equals(PostgresException.PROTOCOL_VIOLATION)
          || e instanceof NotAuthorizedException) {
        throw error;
      }
      runner.close();
      state.markFailed();
      out.sendError("ERROR", error);
      out.flush();
      skipsUntilSync = true;
    } finally {
      runner.endMessage();
    }
    if (endsFlow && !runner.isCopying()) {
      skipsUntilSync = false;
      sendReady();
      runner.prepareNextFetch();
    }
  }

  void sendReady() throws IOException {
    state.endImplicitTransaction();
    if (!state.getSession().equals(reportedSession)) {
      reportedSession = state.getSession();
      Map<String, String> settings = reportedSession.listSettings();
      for (String name : REPORTED_SETTINGS) {
        String value = settings.getOrDefault(name, "");
        if (!value.equals(reportedValues.put(name, value))) {
          // PostgreSQL reports an offset in POSIX notation, in which the sign is reversed.
          out.beginMessage('S')
              .writeString(name)
              .writeString(
                  name.equals("TimeZone") && value.matches("[+-].*")
                      ? "GMT" + (value.startsWith("+") ? "-" : "+") + value.substring(1)
                      : value)
              .endMessage();
        }
      }
    }
    out.beginMessage('Z').writeByte(state.getStatus()).endMessage();
    out.flush();
  }

  private void dispatchMessage(FrontendMessage message, ConnectionState.Continuation next)
      throws IOException {
    switch (message.type()) {
      case 'Q' -> runSimpleQuery(message.readString());
      case 'P' ->
          parseStatement(
              message.readString(), message.readString(), message.readList(message.body()::getInt));
      case 'B' -> bindPortal(message);
      case 'D' -> describeObject(isStatement(message), message.readString());
      case 'E' ->
          runner.executePortal(
              state.getPortal(message.readString()),
              message.body().getInt(),
              CommandRunner.Flow.EXTENDED,
              next);
      case 'C' -> {
        Consumer<String> close = isStatement(message) ? state::closeStatement : state::closePortal;
        close.accept(message.readString());
        out.sendEmpty('3');
      }
      case 'H' -> out.flush();
      // Sync, and what a client may still send after a refused COPY FROM.
      case 'S', 'd', 'c', 'f' -> {}
      default ->
          throw new PostgresException(
              PostgresException.PROTOCOL_VIOLATION,
              "The message type %d is not supported.".formatted((int) message.type()));
    }
  }

  private static boolean isStatement(FrontendMessage message) {
    byte kind = message.body().get();
    if (kind != 'S' && kind != 'P') {
      throw new PostgresException(
          PostgresException.PROTOCOL_VIOLATION, "Describe and Close need the kind S or P.");
    }
    return kind == 'S';
  }

  private void runSimpleQuery(String text) throws IOException {
    runner.errorText = text;
    List<SqlTokens.Statement> statements = new SqlTokens(text).splitStatements();
    if (statements.isEmpty()) {
      out.sendEmpty('I');
    }
    for (SqlTokens.Statement statement : statements) {
      runner.errorOffset = statement.offset();
      boolean isLast = statement.equals(statements.getLast());
      try (Portal portal =
          new Portal(runner.parseCommand(new SqlTokens(statement.text())), List.of(), List.of())) {
        if (portal.command instanceof ClientCommand.CopyIn && !isLast) {
          throw new PostgresException(
              PostgresException.NOT_SUPPORTED,
              "COPY FROM STDIN must be the last statement of a query.");
        }
        runner.executePortal(
            portal,
            0,
            CommandRunner.Flow.SIMPLE,
            isLast ? ConnectionState.Continuation.NONE : ConnectionState.Continuation.POSSIBLE);
      }
    }
  }

  private static Optional<ClientCommand.Query> findQuery(ClientCommand command) {
    return switch (command) {
      case ClientCommand.Query query -> Optional.of(query);
      case ClientCommand.Declare declare -> Optional.of(declare.query());
      case ClientCommand.Write write -> Optional.of(write.query());
      default -> Optional.empty();
    };
  }

  private void parseStatement(String name, String sql, List<Integer> oids) throws IOException {
    runner.errorText = sql;
    SqlTokens tokens = new SqlTokens(sql);
    if (tokens.splitStatements().size() > 1) {
      throw new PostgresException(
          PostgresException.SYNTAX_ERROR, "A prepared statement can hold only one statement.");
    }
    ClientCommand command = runner.parseCommand(tokens);
    List<PostgresType.Usage> types = new ArrayList<>();
    List<Integer> unspecified = new ArrayList<>();
    for (int count = Math.max(oids.size(), tokens.countParameters()); types.size() < count; ) {
      int oid = types.size() < oids.size() ? oids.get(types.size()) : 0;
      if (UNSPECIFIED_OIDS.contains(oid)) {
        unspecified.add(types.size() + 1);
      }
      types.add(
          PostgresType.findByOid(UNSPECIFIED_OIDS.contains(oid) ? PostgresType.TEXT.getOid() : oid)
              .orElseThrow(() ->
                  new PostgresException(
                      PostgresException.NOT_SUPPORTED,
                      "A parameter cannot have the type with the OID " + oid + ".")));
    }
    Optional<ClientCommand.Query> query = findQuery(command);
    if (query.isPresent() && !unspecified.isEmpty()) {
      List<String> inferred =
          queryService.inferParameterTypes(
              runner.createRequest(
                  query.get(), types.stream().map(ParameterDecoder::createNull).toList()),
              unspecified);
      for (int index = 0; index < unspecified.size(); index++) {
        types.set(unspecified.get(index) - 1, PostgresType.fromEngineType(inferred.get(index)));
      }
    }
    state.addStatement(
        name, new ConnectionState.Prepared(sql, command, types, new AtomicReference<>(List.of())));
    out.sendEmpty('1');
  }

  private void bindPortal(FrontendMessage message) throws IOException {
    String name = message.readString();
    ConnectionState.Prepared statement = state.getStatement(message.readString());
    List<Boolean> formats = message.readFormats();
    List<Optional<ByteBuffer>> values =
        message.readList(() -> FrontendMessage.readValue(message.body()));
    if (values.size() != statement.types().size()) {
      throw new PostgresException(
          "07001",
          "The statement has %d parameters, and Bind has %d values."
              .formatted(statement.types().size(), values.size()));
    }
    List<Boolean> isBinary = FrontendMessage.expandFormats(formats, values.size());
    List<Parameter> parameters =
        IntStream.range(0, values.size())
            .mapToObj(index -> {
              PostgresType.Usage type = statement.types().get(index);
              return values
                  .get(index)
                  .map(value -> ParameterDecoder.decodeParameter(type, value, isBinary.get(index)))
                  .orElseGet(() -> ParameterDecoder.createNull(type));
            })
            .toList();
    Portal portal =
        new Portal(statement.command(), parameters, message.readFormats(), statement.described());

    state.addPortal(name, portal);
    out.sendEmpty('2');
  }

  private void describeObject(boolean isStatement, String name) throws IOException {
    if (isStatement) {
      ConnectionState.Prepared statement = state.getStatement(name);
      List<ValueEncoder> columns =
          runner.describeCommand(
              statement.command(),
              statement.types().stream().map(ParameterDecoder::createNull).toList());
      statement.described().set(columns);
      out.beginMessage('t').writeShort(statement.types().size());
      statement.types().forEach(type -> out.writeInt(type.getOid()));
      out.endMessage();
      // A numeric's scale can depend on the parameters' values, and clients round to the one
      // described.
      out.sendDescription(
          statement.types().isEmpty()
              ? columns
              : Lists.transform(columns, ValueEncoder::removeModifier),
          List.of());
    } else {
      Portal portal = state.getPortal(name);
      List<ValueEncoder> columns =
          portal.getRequest() != null
              ? portal.getColumns()
              : runner.describeCommand(portal.command, portal.parameters);
      portal.described.set(columns);
      out.sendDescription(columns, portal.formats);
    }
  }

  @Override
  public void close() {
    try (state) {
      runner.close();
    }
  }
}
