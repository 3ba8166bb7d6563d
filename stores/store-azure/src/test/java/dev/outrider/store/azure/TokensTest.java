package dev.outrider.store.azure;

import static dev.outrider.store.Stores.failsAs;
import static dev.outrider.testkit.ScriptedServer.answer;
import static org.assertj.core.api.Assertions.assertThat;

import com.azure.core.credential.AccessToken;
import dev.outrider.store.StoreException;
import dev.outrider.store.StoreException.Kind;
import dev.outrider.store.http.HttpTransport;
import dev.outrider.testkit.Await;
import dev.outrider.testkit.ScriptedServer;
import java.io.IOException;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class TokensTest {
  @AutoClose final HttpTransport transport = new HttpTransport(uri -> null);
  @AutoClose ScriptedServer server;
  private final AtomicInteger renewals = new AtomicInteger();
  private Requests requests;

  @BeforeEach
  void start() throws IOException {
    server = new ScriptedServer();
    server.script(request -> answer(200, "", "Seen: " + request.headers().get("Authorization")));
  }

  private void use(Supplier<AccessToken> source) {
    requests = new Requests(transport, server.endpoint(), "tiered", new Tokens(source, transport));
  }

  private CompletableFuture<String> tokenSent() {
    return requests.toContainer("test", "comp=list", reply -> reply.header("Seen"));
  }

  private static AccessToken token(String text, int minutes) {
    return new AccessToken(text, OffsetDateTime.now(ZoneOffset.UTC).plusMinutes(minutes));
  }

  @Test
  void aRenewalThatHangsHoldsUpNoRequest() throws Exception {
    CompletableFuture<AccessToken> renewal = new CompletableFuture<>();
    use(() -> renewals.incrementAndGet() == 1 ? token("old", 4) : renewal.join());
    Await.until(
        "a renewal starts",
        () -> {
          assertThat(tokenSent().join()).isEqualTo("Bearer old");
          return renewals.get() == 2;
        });
    assertThat(tokenSent().join()).isEqualTo("Bearer old");
    renewal.complete(token("new", 60));
    Await.until("the new token is sent", () -> tokenSent().join().equals("Bearer new"));
    assertThat(renewals).hasValue(2);
  }

  @Test
  void aTokenThatTheStoreCallsExpiredIsReplaced() throws Exception {
    use(() -> token("t" + renewals.incrementAndGet(), 60));
    server.script(
        request ->
            request.headers().get("Authorization").equals("Bearer t1")
                ? answer(401, Azure.error("InvalidAuthenticationInfo", "The token is expired."))
                : answer(200, "", "Seen: another"));
    assertThat(failsAs(Kind.UNAVAILABLE, tokenSent())).contains("expired");
    Await.until(
        "another is sent", () -> tokenSent().exceptionally(failure -> "").join().equals("another"));
  }

  @Test
  void withoutATokenNothingIsSent() {
    use(
        () -> {
          throw new StoreException(Kind.UNAVAILABLE, "no identity");
        });
    assertThat(failsAs(Kind.UNAVAILABLE, tokenSent())).isEqualTo("test: no identity");
    assertThat(server.received()).isEmpty();
  }
}
