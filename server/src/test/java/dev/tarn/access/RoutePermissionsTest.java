package dev.tarn.access;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tarn.access.RoutePermissionFixture.Expectation;
import dev.tarn.access.RoutePermissionFixture.Level;
import dev.tarn.http.Route;
import dev.tarn.server.Http;
import dev.tarn.storage.TestBucket;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import no.nav.security.mock.oauth2.MockOAuth2Server;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tries every route as every kind of caller, against the expectations in routes.txt. */
class RoutePermissionsTest {
  private static final String NEEDS_BUCKET = "$SIGNING_CATALOG";

  @TempDir Path directory;

  @AutoClose("shutdown")
  private final MockOAuth2Server provider = new MockOAuth2Server();

  private final SoftAssertions softly = new SoftAssertions();
  private RoutePermissionFixture fixture;

  @BeforeEach
  void startServers() throws IOException {
    provider.start(InetAddress.getLoopbackAddress(), 0);
    fixture = new RoutePermissionFixture(directory);
  }

  @AfterEach
  void stopServer() {
    fixture.tarn.close();
  }

  @Test
  void enforcesRequiredPrivilegeOnEveryRoute() throws IOException {
    assertThat(fixture.tarn.listRoutes().stream().map(Route::name))
        .as("Each route needs one line in routes.txt")
        .containsExactlyInAnyOrderElementsOf(RoutePermissionFixture.expectations().keySet());

    checkRoutes(expected -> !expected.uses(NEEDS_BUCKET));
  }

  @Test
  @Tag("external")
  void signingRoutesLetThroughExactlyWhoTheyShould() throws IOException {
    try (TestBucket bucket = new TestBucket()) {
      fixture.addSigningCatalog(bucket);

      checkRoutes(expected -> expected.uses(NEEDS_BUCKET));
    }
  }

  private void checkRoutes(Predicate<Expectation> filter) throws IOException {
    Map<String, Expectation> expectations = RoutePermissionFixture.expectations();
    List<Route> routes =
        fixture.tarn.listRoutes().stream()
            .filter(route -> filter.test(expectations.get(route.name())))
            .toList();
    assertThat(routes).isNotEmpty();
    for (Route route : routes) {
      for (Level caller : Level.values()) {
        checkRoute(route, expectations.get(route.name()), caller);
      }
    }
    softly.assertAll();
  }

  private void checkRoute(Route route, Expectation expected, Level caller) throws IOException {
    Http client = fixture.caller(caller, route);
    if (expected.uses("$PLAN")) {
      fixture.planAs(caller);
    }
    if (expected.uses("$OWN_")) {
      fixture.createBigQueryJobs(caller);
    }
    if (expected.uses("$PROVIDER")) {
      client = fixture.beginProviderSignIn(client, provider.issuerUrl("corp").toString());
    }
    Http.Response response =
        client.send(route.method(), fixture.fill(expected.path()), fixture.fill(expected.body()));
    String what = "%s as %s: %s".formatted(route, caller, response.body());
    if (caller.compareTo(expected.level()) < 0) {
      softly
          .assertThat(status(route, response))
          .as(what)
          .isEqualTo(
              expected.uses("$OWN_UPLOAD") && caller != Level.OPEN
                  ? 404
                  : refusal(caller, expected.level()));
      return;
    }
    softly.assertThat(status(route, response)).as(what).isBetween(200, 303);
    if (route.effect() == Route.Effect.CHANGES) {
      fixture.tarn.close();
      fixture = new RoutePermissionFixture(directory);
    }
  }

  /** The console's way of saying 401 to a reader is to send them to the sign-in page. */
  private static int status(Route route, Http.Response response) {
    boolean sentAway = String.valueOf(response.header("location")).startsWith("/sign-in");
    return sentAway && route.method().equals("GET") ? 401 : response.status();
  }

  private static int refusal(Level caller, Level needed) {
    if (caller == Level.OPEN) {
      return 401;
    }
    return caller == Level.SIGNED_IN && needed != Level.SERVER ? 404 : 403;
  }
}
