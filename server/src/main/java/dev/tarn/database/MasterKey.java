package dev.tarn.database;

import static dev.tarn.error.ErrorCode.INVALID_INPUT;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import com.google.common.primitives.Bytes;
import dev.tarn.error.TarnException;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.Base64;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** The key from which all others derive. Without it, a copy of the database gives up no secret. */
public final class MasterKey {
  private static final int KEY_BYTES = 32;
  private static final int NONCE_BYTES = 12;
  private static final SecureRandom RANDOM = new SecureRandom();

  private final byte[] key;

  private MasterKey(byte[] key) {
    this.key = key;
  }

  public static MasterKey parse(String base64) {
    try {
      byte[] key = Base64.getDecoder().decode(base64.strip());
      if (key.length == KEY_BYTES) {
        return new MasterKey(key);
      }
    } catch (IllegalArgumentException _) {
      // The decoder's message would quote a part of the key.
    }
    throw new TarnException(
        INVALID_INPUT,
        "The master key must be 32 bytes in base64: the content of private/master.key, or for a new server the output of openssl rand -base64 32");
  }

  public static String generateKey() {
    return Base64.getEncoder().encodeToString(generateRandomBytes(KEY_BYTES));
  }

  public static byte[] generateRandomBytes(int length) {
    byte[] bytes = new byte[length];
    RANDOM.nextBytes(bytes);
    return bytes;
  }

  /** Bytes that only a holder of this key can work out, different for each purpose. */
  public byte[] deriveKey(String purpose) {
    return Hashing.hmacSha256(key).hashString(purpose, UTF_8).asBytes();
  }

  /** {@link #deriveKey} as text that is safe in a URL or a shell. */
  public String computeDigest(String purpose) {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(deriveKey(purpose));
  }

  public String encryptSecret(String secret) {
    return Base64.getEncoder().encodeToString(encryptBytes("seal", secret.getBytes(UTF_8)));
  }

  /** Only {@link #decryptBytes} with the same {@code purpose} reads the result. */
  byte[] encryptBytes(String purpose, byte[] plain) {
    byte[] nonce = generateRandomBytes(NONCE_BYTES);
    try {
      return Bytes.concat(nonce, createCipher(Cipher.ENCRYPT_MODE, purpose, nonce).doFinal(plain));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Cannot encrypt a secret", e);
    }
  }

  public String decryptSecret(String sealed) {
    return new String(decryptBytes("seal", Base64.getDecoder().decode(sealed)), UTF_8);
  }

  byte[] decryptBytes(String purpose, byte[] sealed) {
    try {
      return createCipher(Cipher.DECRYPT_MODE, purpose, sealed)
          .doFinal(sealed, NONCE_BYTES, sealed.length - NONCE_BYTES);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Cannot decrypt a stored secret", e);
    }
  }

  private Cipher createCipher(int mode, String purpose, byte[] nonce)
      throws GeneralSecurityException {
    Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
    cipher.init(
        mode,
        new SecretKeySpec(deriveKey(purpose), "AES"),
        new GCMParameterSpec(128, nonce, 0, NONCE_BYTES));
    return cipher;
  }
}
