package dev.tarn.rest;

import dev.tarn.access.AuditRecorder;
import dev.tarn.database.Event;
import dev.tarn.error.TarnException;
import dev.tarn.http.AuthorizationHeader;
import dev.tarn.http.Json;
import dev.tarn.http.Request;
import dev.tarn.http.Response;
import dev.tarn.http.Route;
import dev.tarn.identity.Caller;
import dev.tarn.identity.TokenService;
import dev.tarn.request.ClientCredential;
import dev.tarn.request.RequestAuthenticator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.exceptions.NotAuthorizedException;

/** The OAuth2 token endpoint. Its errors have OAuth's body, as the protocol asks. */
public final class TokenRoute {
  private static final String CLIENT_CREDENTIALS = "client_credentials";
  private static final String EXCHANGE = "urn:ietf:params:oauth:grant-type:token-exchange";
  private static final String JWT_BEARER = "urn:ietf:params:oauth:grant-type:jwt-bearer";

  private final RequestAuthenticator requestAuthenticator;
  private final TokenService tokenService;
  private final AuditRecorder auditRecorder;

  public TokenRoute(
      RequestAuthenticator requestAuthenticator,
      TokenService tokenService,
      AuditRecorder auditRecorder) {
    this.requestAuthenticator = requestAuthenticator;
    this.tokenService = tokenService;
    this.auditRecorder = auditRecorder;
  }

  public Route createRoute() {
    return Route.of("POST " + TokenService.PATH, "issue-token", this::handleIssueToken)
        .allowAnonymous()
        .markReadOnly();
  }

  private Response handleIssueToken(Request request) {
    requestAuthenticator.awaitReadBarrier();
    try {
      List<Map.Entry<String, String>> form = request.parseForm();
      // tarn token sends its credential in the header, and no form.
      String grant =
          form.isEmpty() && hasBasicAuthorization(request)
              ? CLIENT_CREDENTIALS
              : getFormField(form, "grant_type");
      if (!List.of(CLIENT_CREDENTIALS, EXCHANGE, JWT_BEARER).contains(grant)) {
        return createErrorResponse(
            400,
            "unsupported_grant_type",
            "Tarn takes client credentials, token exchange and jwt-bearer.");
      }
      Caller caller =
          requestAuthenticator.authenticateCaller(
              parseGrant(request, form, grant), request.getOrigin());
      TokenService.Token token = tokenService.issueToken(caller);
      auditRecorder.recordIssuedCredential(
          caller,
          Event.of(
              "issue-token",
              caller.id(),
              caller.getName(),
              grant.substring(grant.lastIndexOf(':') + 1)));
      return Response.createJson(
              Json.createObject(
                  "access_token",
                  token.text(),
                  "token_type",
                  "bearer",
                  "expires_in",
                  token.lifetime(),
                  "issued_token_type",
                  "urn:ietf:params:oauth:token-type:access_token"))
          .withHeader("cache-control", "no-store");
    } catch (NotAuthorizedException e) {
      requestAuthenticator.auditFailure(request.getOrigin(), request.getRoute().name(), e);
      return createErrorResponse(401, "invalid_client", String.valueOf(e.getMessage()));
    } catch (TarnException e) {
      return createErrorResponse(400, "invalid_request", String.valueOf(e.getMessage()));
    }
  }

  private static ClientCredential parseGrant(
      Request request, List<Map.Entry<String, String>> form, String grant) {
    if (grant.equals(JWT_BEARER)) {
      return new ClientCredential.Assertion(
          getFormField(form, "assertion"), request.getBaseUrl() + TokenService.PATH);
    }
    // Java renews a token that has already expired by sending its credential along with it.
    if (hasBasicAuthorization(request)) {
      return AuthorizationHeader.parseCredential(request);
    }
    if (grant.equals(EXCHANGE)) {
      return new ClientCredential.Token(getFormField(form, "subject_token"));
    }
    String name = Objects.requireNonNullElse(Request.findFirstValue(form, "client_id"), "");
    if (name.isEmpty()) {
      throw new NotAuthorizedException("The credential must have the form PRINCIPAL:SECRET.");
    }
    return new ClientCredential.Secret(name, getFormField(form, "client_secret"));
  }

  private static boolean hasBasicAuthorization(Request request) {
    return AuthorizationHeader.isBasic(
        Objects.requireNonNullElse(request.getHeader("authorization"), ""));
  }

  private static String getFormField(List<Map.Entry<String, String>> form, String name) {
    return Json.requireField(Request.findFirstValue(form, name), name).strip();
  }

  private static Response createErrorResponse(int status, String code, String description) {
    return Response.createJson(Json.createObject("error", code, "error_description", description))
        .withStatus(status);
  }
}
