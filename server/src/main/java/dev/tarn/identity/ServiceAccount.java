package dev.tarn.identity;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.crypto.RSASSAVerifier;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.jwk.gen.RSAKeyGenerator;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import java.text.ParseException;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.iceberg.exceptions.NotAuthorizedException;

/** A key in the form of a Google service account, for clients that sign in the way Google's do. */
record ServiceAccount(Map<String, String> file, String publicKey) {
  /** Google's libraries name this audience whatever the file's token_uri says. */
  private static final String GOOGLE_AUDIENCE = "https://oauth2.googleapis.com/token";

  /** Google's libraries ask for an hour; the rest allows for clocks that differ. */
  private static final Duration MAX_LIFETIME = Duration.ofMinutes(65);

  private static final String EMAIL_SUFFIX = "@tarn.invalid";

  static ServiceAccount generateAccount(long keyId, String tokenUri) {
    try {
      RSAKey pair = new RSAKeyGenerator(2048).generate();
      String pem =
          Base64.getMimeEncoder(64, new byte[] {'\n'})
              .encodeToString(pair.toPrivateKey().getEncoded());
      Map<String, String> file = new LinkedHashMap<>();
      file.put("type", "service_account");
      file.put("project_id", "tarn");
      file.put("private_key_id", Key.formatLabel(keyId));
      file.put(
          "private_key", "-----BEGIN PRIVATE KEY-----\n" + pem + "\n-----END PRIVATE KEY-----\n");
      file.put("client_email", formatEmail(keyId));
      file.put("client_id", Long.toString(keyId));
      file.put("token_uri", tokenUri);
      return new ServiceAccount(file, pair.toPublicJWK().toJSONString());
    } catch (JOSEException e) {
      throw new IllegalStateException("Cannot generate an RSA key", e);
    }
  }

  private static String formatEmail(long keyId) {
    return Key.formatLabel(keyId).toLowerCase(Locale.ROOT) + EMAIL_SUFFIX;
  }

  static void verifyAssertion(SignedJWT assertion, Key key) throws ParseException, JOSEException {
    JWTClaimsSet claims = assertion.getJWTClaimsSet();
    if (!assertion.getHeader().getAlgorithm().equals(JWSAlgorithm.RS256)
        || !assertion.verify(new RSASSAVerifier(RSAKey.parse(key.material())))
        || !formatEmail(key.id()).equals(claims.getIssuer())) {
      throw new NotAuthorizedException("The assertion was not signed by that service account.");
    }

    Instant now = Instant.now();
    Instant expiry =
        claims.getExpirationTime() == null ? now : claims.getExpirationTime().toInstant();
    if (!expiry.isAfter(now) || expiry.isAfter(now.plus(MAX_LIFETIME))) {
      throw new NotAuthorizedException("The assertion must expire within the next hour.");
    }
  }

  static void checkAudience(SignedJWT assertion, String tokenUri) throws ParseException {
    List<String> audience = assertion.getJWTClaimsSet().getAudience();
    if (!audience.contains(GOOGLE_AUDIENCE) && !audience.contains(tokenUri)) {
      throw new NotAuthorizedException("The assertion is meant for another audience.");
    }
  }

  /**
   * Whether it claims to be what Google's API clients sign and send in place of an access token: a
   * scope, and no audience.
   */
  static boolean isSelfSignedToken(SignedJWT token) throws ParseException {
    JWTClaimsSet claims = token.getJWTClaimsSet();
    return String.valueOf(claims.getIssuer()).endsWith(EMAIL_SUFFIX)
        && claims.getAudience().isEmpty()
        && claims.getClaim("scope") != null;
  }
}
