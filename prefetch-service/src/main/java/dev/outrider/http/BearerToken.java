package dev.outrider.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.outrider.buffers.Sha256;
import dev.outrider.setup.TokenProof;
import java.security.MessageDigest;
import org.jspecify.annotations.Nullable;

/** The token that callers of the data port must present. */
public final class BearerToken {
  private static final String SCHEME = "Bearer ";

  private volatile byte[] digest;
  private volatile TokenProof proof;

  public BearerToken(String token) {
    this.digest = digestOf(token);
    this.proof = new TokenProof(token);
  }

  /** May be called on any thread. */
  public void replace(String token) {
    digest = digestOf(token);
    proof = new TokenProof(token);
  }

  TokenProof proof() {
    return proof;
  }

  boolean admits(@Nullable String authorization) {
    return authorization != null
        && authorization.regionMatches(true, 0, SCHEME, 0, SCHEME.length())
        && is(authorization.substring(SCHEME.length()).strip());
  }

  /**
   * Compares digests, so that the time taken shows neither the token's length nor a matching
   * prefix.
   */
  public boolean is(String candidate) {
    return MessageDigest.isEqual(digest, digestOf(candidate));
  }

  private static byte[] digestOf(String token) {
    return Sha256.hex(token.getBytes(UTF_8)).getBytes(UTF_8);
  }
}
