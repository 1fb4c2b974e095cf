package dev.tarn.identity;

import com.github.benmanes.caffeine.cache.Cache;
import com.nimbusds.jose.JOSEException;
import com.nimbusds.jwt.SignedJWT;
import dev.tarn.cache.BlockingGuard;
import dev.tarn.cache.CacheFactory;
import dev.tarn.database.RequestContext;
import dev.tarn.database.ServerState;
import java.text.ParseException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.exceptions.NotAuthorizedException;

/**
 * Turns what a request shows into a {@link Caller}. Only a token's signature check is remembered;
 * its key, principal and roles are looked at again for every request.
 */
public final class Authenticator {
  private static final String GOOGLE_TOKEN_PREFIX = "ya29.";

  private record Verified(Authentication authentication, long expiresAtMillis) {}

  private final PrincipalService principalService;
  private final KeyService keyService;
  private final IdentityProviderService providerService;
  private final TokenService tokenService;
  private final SigV4Verifier sigV4Verifier;
  private final OidcVerifier oidcVerifier;
  private final ServerState state;
  private final Cache<String, Verified> verified;
  private final SignInThrottle throttle = new SignInThrottle();

  public Authenticator(
      PrincipalService principalService,
      KeyService keyService,
      IdentityProviderService providerService,
      TokenService tokenService,
      SigV4Verifier sigV4Verifier,
      OidcVerifier oidcVerifier,
      ServerState state,
      CacheFactory cacheFactory) {
    this.principalService = principalService;
    this.keyService = keyService;
    this.providerService = providerService;
    this.tokenService = tokenService;
    this.sigV4Verifier = sigV4Verifier;
    this.oidcVerifier = oidcVerifier;
    this.state = state;
    this.verified = cacheFactory.createCache("tokens", 1, (token, _) -> 200 + 2 * token.length());
  }

  public Caller authenticateSecret(String name, String secret, RequestContext from) {
    throttle.checkAttempt(from.address(), name, secret);
    Optional<Principal> named = principalService.findByName(name);
    Optional<Key> key = named.flatMap(found -> keyService.findMatchingKey(found, secret));
    if (key.isEmpty()) {
      throttle.recordFailure(from.address());
      throw new WrongSecretException(named.map(Principal::name).orElse(""));
    }
    throttle.recordSuccess(from.address(), name);
    return resolveCaller(
        new Authentication.ByKey(key.get().id(), getGeneration(key.get().id())), from);
  }

  public Caller authenticateToken(String token, RequestContext from) {
    Verified known = verified.getIfPresent(token);
    if (known == null) {
      BlockingGuard.checkBlockingAllowed();
      known = verifyToken(token, from);
      verified.put(token, known);
    }
    if (known.expiresAtMillis() <= System.currentTimeMillis()) {
      throw new NotAuthorizedException("The token has expired.");
    }
    return resolveCaller(known.authentication(), from);
  }

  public Caller authenticateSignature(
      String authorization, SigV4Verifier.Message message, RequestContext from) {
    long keyId = sigV4Verifier.verifySignature(authorization, message);
    return resolveCaller(new Authentication.BySignature(keyId, getGeneration(keyId)), from);
  }

  /** By the assertion that Google's libraries sign with a service account's private key. */
  public Caller authenticateAssertion(String assertion, String tokenUri, RequestContext from) {
    try {
      SignedJWT signed = SignedJWT.parse(assertion);
      Authentication authentication = verifyServiceAccount(signed);
      ServiceAccount.checkAudience(signed, tokenUri);
      return resolveCaller(authentication, from);
    } catch (ParseException | JOSEException e) {
      throw new NotAuthorizedException(e, "The assertion is not a signed JWT.");
    }
  }

  private Authentication verifyServiceAccount(SignedJWT signed)
      throws ParseException, JOSEException {
    Key key =
        keyService
            .findKey(Key.parseLabel(String.valueOf(signed.getHeader().getKeyID())))
            .filter(found -> found.type() == Key.Type.GOOGLE)
            .orElseThrow(() -> new NotAuthorizedException("The service account is not known."));
    ServiceAccount.verifyAssertion(signed, key);
    return new Authentication.ByKey(key.id(), getGeneration(key.id()));
  }

  private Verified verifyToken(String token, RequestContext from) {
    try {
      SignedJWT signed = SignedJWT.parse(token);
      boolean ours = TokenService.ISSUER.equals(signed.getJWTClaimsSet().getIssuer());
      Authentication authentication =
          ours
              ? tokenService.verifyToken(signed)
              : ServiceAccount.isSelfSignedToken(signed)
                  ? verifyServiceAccount(signed)
                  : oidcVerifier.verifyToken(signed, from);
      return new Verified(
          authentication, signed.getJWTClaimsSet().getExpirationTime().toInstant().toEpochMilli());
    } catch (ParseException | JOSEException e) {
      throw new NotAuthorizedException(
          e,
          "The token is not a signed JWT.%s",
          token.startsWith(GOOGLE_TOKEN_PREFIX)
              ? " It is from Google's default credentials, which only Google can verify. Run tarn key create PRINCIPAL --type google --output FILE, and set gcp.auth.credentials-path to that file."
              : "");
    }
  }

  /** The caller that a proof stands for right now. */
  public Caller resolveCaller(Authentication authentication, RequestContext from) {
    return switch (authentication) {
      case Authentication.ByKey(long keyId, long generation) ->
          resolveKeyCaller(keyId, generation, authentication, from);
      case Authentication.BySignature(long keyId, long generation) ->
          resolveKeyCaller(keyId, generation, authentication, from);
      case Authentication.ByProvider byProvider -> {
        Principal principal = requireEnabled(byProvider.principalId());
        checkGeneration(byProvider.generation(), principal.generation());
        yield createCaller(principal, withGroups(principal, byProvider), authentication, from);
      }
      case Authentication.Internal _ ->
          throw new NotAuthorizedException("An internal proof identifies no principal.");
    };
  }

  private long getGeneration(long keyId) {
    return keyService
        .findKey(keyId)
        .flatMap(key ->
            principalService
                .findById(key.principalId())
                .map(owner -> key.generation() + owner.generation()))
        .orElse(0L);
  }

  private static void checkGeneration(long atSignIn, long current) {
    if (atSignIn != current) {
      throw new NotAuthorizedException(
          "The principal or its key was disabled after this sign-in. Sign in again.");
    }
  }

  private Caller resolveKeyCaller(
      long keyId, long generation, Authentication authentication, RequestContext from) {
    Key key =
        keyService
            .findKey(keyId)
            .filter(Key::isUsable)
            .orElseThrow(() ->
                new NotAuthorizedException(
                    "Key %s has expired, or was disabled or deleted.", Key.formatLabel(keyId)));
    Principal principal = requireEnabled(key.principalId());
    checkGeneration(generation, key.generation() + principal.generation());
    keyService.recordUse(key);
    return createCaller(principal, principal.grantees(), authentication, from);
  }

  private Caller createCaller(
      Principal principal,
      List<Long> grantees,
      Authentication authentication,
      RequestContext from) {
    // A restore undoes revocations, which an administrator must repeat first.
    if (!grantees.contains(PrincipalService.ADMINISTRATORS)) {
      state.checkNotPaused("serve a principal that is not an administrator");
    }
    return new Caller(
        principal.id(),
        grantees,
        authentication,
        new RequestContext(principal.name(), from.address(), from.client(), null));
  }

  private Principal requireEnabled(long id) {
    return principalService
        .findById(id)
        .filter(principal -> !principal.disabled())
        .orElseThrow(() -> new NotAuthorizedException("The principal was disabled or deleted."));
  }

  private List<Long> withGroups(Principal principal, Authentication.ByProvider proof) {
    IdentityProvider provider =
        providerService.getProviders().stream()
            .filter(listed -> listed.id() == proof.providerId())
            .findFirst()
            .orElseThrow(() -> new NotAuthorizedException("The token's provider was removed."));
    List<Long> grantees = new ArrayList<>(principal.grantees());
    for (String group : proof.groups()) {
      for (long role : provider.roles().getOrDefault(group, List.of())) {
        if (!grantees.contains(role) && principalService.findById(role).isPresent()) {
          grantees.add(role);
        }
      }
    }
    return grantees;
  }
}
