package dev.tarn.postgres;

import static java.util.Objects.requireNonNull;

import dev.tarn.sql.Cursor;
import dev.tarn.sql.Parameter;
import dev.tarn.sql.QueryRequest;
import dev.tarn.sql.QueryService;
import dev.tarn.sql.WriteResult;
import dev.tarn.sql.parser.SqlTokens;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Describes and runs the statements of one connection, on one thread at a time. */
final class CommandRunner implements AutoCloseable {
  /** The flow of messages that a statement came in. */
  enum Flow {
    SIMPLE,
    EXTENDED
  }

  private record Suspension(Portal portal, long rowLimit) {}

  private final PostgresServer server;
  private final QueryService queryService;
  private final ConnectionState state;
  private final MessageWriter out;
  private final Runnable checkCredential;
  private volatile @Nullable QueryRequest activeRequest;
  private volatile @Nullable CopyReceiver copyReceiver;
  private volatile boolean isAbandoned;
  private @Nullable Suspension suspension;

  /** The text into which errors point, and the offset of the current statement in it. */
  String errorText = "";

  int errorOffset;

  CommandRunner(
      PostgresServer server, ConnectionState state, MessageWriter out, Runnable checkCredential) {
    this.server = server;
    this.queryService = server.queryService;
    this.state = state;
    this.out = out;
    this.checkCredential = checkCredential;
  }

  ClientCommand parseCommand(SqlTokens tokens) {
    return ClientCommand.parseStatement(
        tokens, sql -> queryService.isWrite(state.getSession(), sql));
  }

  /** Forgets the statement of the message that was just answered. */
  void endMessage() {
    activeRequest = null;
    errorText = "";
    errorOffset = 0;
  }

  QueryRequest createRequest(ClientCommand.Query query, List<Parameter> parameters) {
    if (errorText.isEmpty()) {
      errorText = " ".repeat(query.offset()) + query.sql();
    }
    errorOffset += query.offset();
    QueryRequest request = new QueryRequest(state.getSession(), query.sql(), parameters);
    state.findTransaction().ifPresent(request::withTransaction);
    return activateRequest(request);
  }

  private QueryRequest activateRequest(QueryRequest request) {
    state.checkUsable();
    checkCredential.run();
    activeRequest = request;
    if (isAbandoned) {
      request.cancelQuery();
    }
    return request;
  }

  List<ValueEncoder> describeCommand(ClientCommand command, List<Parameter> parameters) {
    return switch (command) {
      case ClientCommand.Query query when query.copy() == null ->
          ValueEncoder.createEncoders(
              queryService.describeColumns(createRequest(query, parameters)),
              state.getSession().timeZone());
      case ClientCommand.Fetch fetch -> state.getPortal(fetch.name()).getColumns();
      default -> List.of();
    };
  }

  void executePortal(Portal portal, int requestedRows, Flow flow, ConnectionState.Continuation next)
      throws IOException {
    boolean isSimple = flow == Flow.SIMPLE;
    long rowLimit = requestedRows > 0 ? requestedRows : Long.MAX_VALUE;
    switch (portal.command) {
      case ClientCommand.Utility(String sql) -> {
        SqlTokens tokens = new SqlTokens(sql);
        if (tokens.size() == 0) {
          out.sendEmpty('I');
        } else {
          out.sendCompletion(state.runUtility(tokens));
        }
      }
      case ClientCommand.Declare declare -> {
        Portal cursor = new Portal(declare.query(), portal.parameters, List.of(declare.isBinary()));
        cursor.isHeld = declare.isHeld();
        state.addPortal(declare.name(), cursor);
        resumePortal(cursor);
        out.sendCompletion("DECLARE CURSOR");
      }
      case ClientCommand.Fetch fetch -> {
        Portal cursor = state.getPortal(fetch.name());
        List<Boolean> formats = isSimple ? cursor.formats : portal.formats;
        resumePortal(cursor);
        if (isSimple) {
          out.sendDescription(cursor.getColumns(), formats);
        }
        out.sendCompletion("FETCH " + cursor.sendRows(fetch.rowLimit(), formats, null, out));
      }
      case ClientCommand.Query query -> sendResult(portal, query.copy(), rowLimit, flow);
      case ClientCommand.Write write -> runWrite(portal, write.query(), next);
      case ClientCommand.CopyIn copy -> beginCopy(copy, next);
    }
  }

  private void resumePortal(Portal portal) {
    QueryRequest request = portal.getRequest();
    if (request != null) {
      activateRequest(request);
    } else if (portal.command instanceof ClientCommand.Query query) {
      portal.startQuery(
          queryService,
          createRequest(query, portal.parameters).withoutWrites(),
          state.getSession().timeZone());
    }
  }

  private void sendResult(Portal portal, @Nullable CopyFormat copy, long rowLimit, Flow flow)
      throws IOException {
    resumePortal(portal);
    if (copy != null) {
      copy.sendStart(portal.getColumns(), out);
      long rowCount = portal.sendRows(Long.MAX_VALUE, List.of(), copy, out);
      copy.sendEnd(rowCount == 0, out);
      out.sendCompletion("COPY " + rowCount);
      return;
    }
    if (flow == Flow.SIMPLE) {
      out.sendDescription(portal.getColumns(), List.of());
    }
    long rowCount = portal.sendRows(rowLimit, portal.formats, null, out);
    if (rowCount == rowLimit) {
      out.sendEmpty('s');
      suspension = new Suspension(portal, rowLimit);
    } else {
      out.sendCompletion("SELECT " + rowCount);
    }
  }

  /** Any thread may call it. */
  void cancelQuery() {
    Optional.ofNullable(activeRequest).ifPresent(QueryRequest::cancelQuery);
    Optional.ofNullable(copyReceiver).ifPresent(CopyReceiver::cancelLoad);
  }

  /** Cancels the running query and all later ones. Any thread may call it. */
  void abandonQueries() {
    isAbandoned = true;
    cancelQuery();
  }

  private void runWrite(
      Portal portal, ClientCommand.Query statement, ConnectionState.Continuation next)
      throws IOException {
    if (portal.hasWritten) {
      throw new PostgresException("55000", "The portal's statement has already run.");
    }
    portal.hasWritten = true;
    QueryRequest request = createRequest(statement, portal.parameters);
    state.beginWrite(next).ifPresent(request::withTransaction);
    try (Cursor cursor = queryService.openCursor(request)) {
      WriteResult result = cursor.getWriteResult().orElseThrow();
      out.sendCompletion(
          switch (result.command()) {
            case "INSERT" -> "INSERT 0 " + result.countAffectedRows();
            case "UPDATE", "DELETE", "MERGE" -> result.command() + " " + result.countAffectedRows();
            case "CREATE TABLE AS" -> "SELECT " + result.countAffectedRows();
            case "TRUNCATE" -> "TRUNCATE TABLE";
            default -> result.command();
          });
    }
  }

  private void beginCopy(ClientCommand.CopyIn command, ConnectionState.Continuation next)
      throws IOException {
    state.checkUsable();
    checkCredential.run();
    CopyReceiver receiver =
        new CopyReceiver(server, state.getSession(), command, state.beginWrite(next));
    copyReceiver = receiver;
    receiver.sendStart(out);
  }

  boolean isCopying() {
    return copyReceiver != null;
  }

  void continueCopy(FrontendMessage message) throws IOException {
    if (requireNonNull(copyReceiver).handleMessage(message, out)) {
      close();
    }
  }

  /** Call it once the client has the replies up to a Sync. */
  void prepareNextFetch() throws IOException {
    Suspension last = suspension;
    suspension = null;
    if (last != null) {
      activeRequest = last.portal().getRequest();
      last.portal().encodeAhead(last.rowLimit());
      activeRequest = null;
    }
  }

  /** Ends a COPY FROM STDIN, if one is in progress. */
  @Override
  public void close() {
    try (CopyReceiver _ = copyReceiver) {
      copyReceiver = null;
    }
  }
}
