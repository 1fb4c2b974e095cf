package dev.tarn.server;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;

import com.google.common.io.Closer;
import com.google.common.net.HostAndPort;
import dev.tarn.catalog.location.MountChecker;
import dev.tarn.database.Database;
import dev.tarn.database.MasterKey;
import dev.tarn.database.RequestContext;
import dev.tarn.database.ServerState;
import dev.tarn.error.TarnException;
import dev.tarn.http.Dispatcher;
import dev.tarn.http.Endpoint;
import dev.tarn.http.Route;
import dev.tarn.http.WebServer;
import dev.tarn.identity.Caller;
import dev.tarn.postgres.PostgresServer;
import dev.tarn.postgres.SqlEndpoint;
import dev.tarn.storage.Location;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One running node. */
public final class Server implements AutoCloseable {
  private static final String FIRST_CATALOG = "lake";

  private final Closer parts;
  private final ServerSettings settings;
  private final ServerComponents components;
  private final List<Route> routes;
  private final boolean firstRun;
  private final String uri;
  private final @Nullable PostgresServer sqlServer;
  private final ConnectionFile connectionFile;

  public static Server start(ServerSettings settings) {
    Closer parts = Closer.create();
    try {
      return new Server(settings, parts);
    } catch (RuntimeException e) {
      close(parts);
      throw e;
    }
  }

  private Server(ServerSettings settings, Closer parts) {
    this.parts = parts;
    this.settings = settings;
    DataDirectory dataDirectory = new DataDirectory(settings.data());
    parts.register(dataDirectory::close);
    Database database = dataDirectory.openDatabase(settings.database());
    parts.register(database::close);
    MasterKey masterKey = loadMasterKey(dataDirectory, database);
    PrometheusMeterRegistry metrics = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    new JvmMemoryMetrics().bindTo(metrics);
    ServerComponents wired =
        new ServerComponents(settings, dataDirectory, database, masterKey, metrics);
    parts.register(wired::close);
    components = wired;

    firstRun = wired.state.findValue(ServerState.MASTER_KEY_CHECK).isEmpty();
    if (firstRun) {
      MountChecker.checkNotLinkedToCatalog(dataDirectory.getRoot().resolve(FIRST_CATALOG));
      initializeDatabase(wired, settings, dataDirectory, masterKey);
    }
    wired.log.awaitReadBarrier();
    if (!wired
        .state
        .findValue(ServerState.MASTER_KEY_CHECK)
        .orElseThrow()
        .equals(masterKey.computeDigest(ServerState.MASTER_KEY_CHECK))) {
      throw createWrongKeyError(dataDirectory);
    }

    CopyDetector.checkDatabase(wired, dataDirectory, database);

    wired.storedJobs.failInterruptedJobs();
    routes = RouteTable.listRoutes(wired, settings, metrics);
    WebServer web =
        new WebServer(
            settings.endpoint(),
            routes,
            new Dispatcher(wired.requestAuthenticator, metrics),
            wired.cacheFactory);
    parts.register(web::close);
    // The CLI must find the server from the moment that it says it is ready.
    connectionFile = new ConnectionFile(settings, wired.identity.administrator);
    connectionFile.writeFile(formatLocalUri(settings.endpoint(), settings.endpoint().port()));
    connectionFile.refreshCredential();
    wired.identity.keyService.onKeyChange(connectionFile::refreshCredential);
    SqlEndpoint sql = settings.sql();
    sqlServer =
        sql == null
            ? null
            : new PostgresServer(
                settings.endpoint().host(),
                sql,
                web.createSslContext(),
                wired.requestAuthenticator,
                wired.data.queryService,
                wired.maintenance.loadService);
    if (sqlServer != null) {
      parts.register(sqlServer::close);
    }
    uri = formatLocalUri(settings.endpoint(), web.start());
    connectionFile.writeFile(uri);
    wired.maintenance.periodicTasks.schedulePeriodically(
        Duration.ofSeconds(2), connectionFile::refreshCredential);
    wired.startBackgroundWork(settings);
  }

  private MasterKey loadMasterKey(DataDirectory dataDirectory, Database database) {
    MasterKey key = dataDirectory.findMasterKey(settings.masterKey());
    if (key == null && database.isInUse()) {
      throw createWrongKeyError(dataDirectory);
    }
    return key != null ? key : dataDirectory.generateMasterKey();
  }

  private static TarnException createWrongKeyError(DataDirectory dataDirectory) {
    return new TarnException(
        INVALID_INPUT,
        "The master key is missing, or is not the one that this database was made with. Give the"
            + " right one in TARN_MASTER_KEY, or put it in %s.",
        dataDirectory.getMasterKeyFile());
  }

  /** Nodes that start together all come here; the transaction lets only the first one act. */
  private static void initializeDatabase(
      ServerComponents components,
      ServerSettings settings,
      DataDirectory dataDirectory,
      MasterKey masterKey) {
    components.log.write(
        RequestContext.SYSTEM,
        transaction -> {
          if (ServerState.readAll(transaction.sql()).isEmpty()) {
            components.state.setValue(
                transaction,
                ServerState.MASTER_KEY_CHECK,
                masterKey.computeDigest(ServerState.MASTER_KEY_CHECK));
            components.identity.administrator.resetKeys(transaction, settings.adminSecret());
            components.catalog.catalogService.createFirst(
                transaction,
                FIRST_CATALOG,
                Location.of(dataDirectory.getRoot().resolve(FIRST_CATALOG)));
          }
        });
  }

  private static String formatLocalUri(Endpoint endpoint, int port) {
    String host = Set.of("0.0.0.0", "::").contains(endpoint.host()) ? "localhost" : endpoint.host();
    return endpoint.getScheme() + "://" + HostAndPort.fromParts(host, port);
  }

  /**
   * Replaces admin's keys, for someone who has the data directory or the database but no secret.
   */
  public void resetAdministrator() {
    components.log.write(
        RequestContext.SYSTEM,
        transaction ->
            components.identity.administrator.resetKeys(transaction, settings.adminSecret()));
    connectionFile.writeFile(uri);
  }

  /** A one-time link that signs admin in to the console. */
  public String createConsoleLink() {
    String[] credential = components.identity.administrator.getLocalCredential().split(":", 2);
    Caller admin =
        components.identity.authenticator.authenticateSecret(
            credential[0], credential[1], RequestContext.SYSTEM);
    return components.identity.sessionService.createLink(
        admin, Objects.requireNonNullElse(settings.endpoint().publicUrl(), uri));
  }

  public String getUri() {
    return uri;
  }

  public OptionalInt getSqlPort() {
    return sqlServer == null ? OptionalInt.empty() : OptionalInt.of(sqlServer.getPort());
  }

  public boolean isFirstRun() {
    return firstRun;
  }

  public boolean isPaused() {
    return components.jobContext.recoveryService.isPaused();
  }

  public List<Route> listRoutes() {
    return routes;
  }

  ServerComponents getComponents() {
    return components;
  }

  /** Stops listening, lets the requests in flight finish, and lets go of the data directory. */
  @Override
  public void close() {
    close(parts);
  }

  private static void close(Closer parts) {
    try {
      parts.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
