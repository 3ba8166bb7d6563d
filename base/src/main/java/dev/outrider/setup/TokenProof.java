package dev.outrider.setup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.HexFormat;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * Lets a client find out whether a server has the token, before it sends that or trusts an answer.
 * Without TLS, anybody may be listening on a port while the sidecar is down. Neither side learns
 * the token from this, and a stranger cannot make the server compute anything to guess against.
 */
public final class TokenProof {
  public static final String ROUTE = "/v1/proof";

  /** Of the challenge, and of the answer. */
  public static final String HEADER = "Outrider-Proof";

  private static final SecureRandom RANDOM = new SecureRandom();
  private static final int NONCE_BYTES = 16;

  private final SecretKeySpec key;

  public TokenProof(String token) {
    key = new SecretKeySpec(token.getBytes(UTF_8), "HmacSHA256");
  }

  /** Returns a challenge that has never been sent before. */
  public String challenge() {
    byte[] nonce = new byte[NONCE_BYTES];
    RANDOM.nextBytes(nonce);
    return challengeOf(HexFormat.of().formatHex(nonce));
  }

  /** Returns the answer, or null if the challenge was not made with this token. */
  public @Nullable String answer(@Nullable String challenge) {
    String nonce = String.valueOf(challenge).split(" ", 2)[0];
    return same(challengeOf(nonce), challenge) ? mac("answer " + nonce) : null;
  }

  public boolean accepts(String challenge, @Nullable String answer) {
    return same(requireNonNull(answer(challenge)), answer);
  }

  private String challengeOf(String nonce) {
    return nonce + " " + mac("challenge " + nonce);
  }

  private static boolean same(String expected, @Nullable String given) {
    return given != null && MessageDigest.isEqual(expected.getBytes(UTF_8), given.getBytes(UTF_8));
  }

  private String mac(String text) {
    try {
      Mac mac = Mac.getInstance(key.getAlgorithm());
      mac.init(key);
      return HexFormat.of().formatHex(mac.doFinal(text.getBytes(UTF_8)));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("every JVM has HmacSHA256", e);
    }
  }
}
