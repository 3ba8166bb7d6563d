package dev.outrider.store.gcs;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.auth.oauth2.AccessToken;
import com.google.auth.oauth2.GoogleCredentials;
import dev.outrider.store.StoreException;
import dev.outrider.store.http.HttpTransport;
import dev.outrider.store.http.Renewed;
import java.io.IOException;
import java.net.URI;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The token for each request, which never waits for a new one while the last is valid. */
final class Tokens {
  /** The headers that authorize a request. */
  record Token(Map<String, List<String>> headers, Instant expiry) {
    static final Token NONE = new Token(Map.of(), Instant.MAX);

    @Override
    public String toString() {
      return "a token until " + expiry;
    }
  }

  private final URI endpoint;
  private final @Nullable Renewed<Token> current;
  private volatile @Nullable Token rejected;

  /** With null {@code credentials}, requests are anonymous. */
  Tokens(@Nullable Supplier<GoogleCredentials> credentials, URI endpoint, HttpTransport transport) {
    this.endpoint = endpoint;
    this.current =
        credentials == null
            ? null
            : transport.renewed(
                () -> renew(credentials.get()), old -> Instant.now().isBefore(old.expiry()));
  }

  CompletableFuture<Token> get() {
    return current == null ? completedFuture(Token.NONE) : current.get();
  }

  /** Has a token replaced that the store takes for expired, whatever this machine's clock says. */
  void reject(Token token) {
    rejected = token;
  }

  private Token renew(GoogleCredentials credentials) {
    try {
      Token token = tokenOf(credentials);
      // A token that was given as such has no expiry, and no way to get another.
      if (token.equals(rejected) && !token.expiry().equals(Instant.MAX)) {
        credentials.refresh();
        rejected = null;
        return tokenOf(credentials);
      }
      return token;
    } catch (IOException | RuntimeException e) {
      throw e instanceof StoreException known ? known : GcsFailures.ofRenewal(e);
    }
  }

  /** The library keeps a token, and fetches the next a few minutes before that expires. */
  private Token tokenOf(GoogleCredentials credentials) throws IOException {
    Map<String, List<String>> headers = credentials.getRequestMetadata(endpoint);
    if (!headers.values().stream().flatMap(List::stream).allMatch(it -> it.matches("[ -~]+"))) {
      throw new StoreException(
          StoreException.Kind.UNAVAILABLE, "the token that was issued does not fit in a header");
    }
    AccessToken token = credentials.getAccessToken();
    Date expiry = token == null ? null : token.getExpirationTime();
    return new Token(headers, expiry == null ? Instant.MAX : expiry.toInstant());
  }
}
