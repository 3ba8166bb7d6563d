package dev.outrider.store.azure;

import com.azure.core.credential.AccessToken;
import com.azure.core.http.HttpHeaderName;
import com.azure.core.http.HttpPipelineCallContext;
import com.azure.core.http.HttpPipelineNextPolicy;
import com.azure.core.http.HttpResponse;
import com.azure.core.http.policy.HttpPipelinePolicy;
import dev.outrider.store.http.HttpTransport;
import dev.outrider.store.http.Renewed;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Gives each request an identity's token, which it never waits for while there is a valid one. */
final class Tokens implements HttpPipelinePolicy {
  /** The library hands out the old token until then. */
  private static final Duration RENEW_AHEAD = Duration.ofMinutes(5);

  /** Between renewals that fail or bring nothing newer, while the old token is valid. */
  private static final Duration PAUSE = Duration.ofSeconds(30);

  private final Supplier<AccessToken> source;
  private final Renewed<AccessToken> current;
  private volatile @Nullable AccessToken last;
  private volatile Instant notBefore = Instant.MIN;
  private volatile boolean refused;

  /** {@code source} may block. */
  Tokens(Supplier<AccessToken> source, HttpTransport transport) {
    this.source = source;
    this.current = transport.renewed(this::renew, token -> !token.isExpired());
  }

  @Override
  public Mono<HttpResponse> process(HttpPipelineCallContext call, HttpPipelineNextPolicy next) {
    return Mono.fromFuture(current::get)
        .flatMap(
            token -> {
              call.getHttpRequest()
                  .setHeader(HttpHeaderName.AUTHORIZATION, "Bearer " + token.getToken());
              return next.process();
            })
        .doOnError(AzureFailures::isExpiredToken, failure -> refused = true);
  }

  /** The library has a cache too, but logs each look into it. */
  private AccessToken renew() {
    AccessToken token = last;
    if (token == null || token.isExpired() || refused || isDue(token)) {
      refused = false;
      if (token != null) {
        notBefore = Instant.now().plus(PAUSE);
      }
      token = source.get();
      last = token;
    }
    return token;
  }

  private boolean isDue(AccessToken token) {
    Instant now = Instant.now();
    return now.isAfter(notBefore)
        && (now.plus(RENEW_AHEAD).isAfter(token.getExpiresAt().toInstant())
            || (token.getRefreshAt() != null && now.isAfter(token.getRefreshAt().toInstant())));
  }
}
