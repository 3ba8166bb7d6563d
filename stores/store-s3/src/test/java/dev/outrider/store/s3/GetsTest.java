package dev.outrider.store.s3;

import static dev.outrider.store.Stores.failsAs;
import static dev.outrider.testkit.ScriptedServer.answer;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.store.StoreException.Kind;
import dev.outrider.testkit.ScriptedServer;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A GET that follows the pattern of an earlier one behaves as one from the SDK's client does. */
class GetsTest extends S3Fixture {
  /** Only the client numbers its requests. */
  private boolean lastCameFromTheClient() {
    return lastHeader("amz-sdk-invocation-id") != null;
  }

  @ParameterizedTest
  @ValueSource(strings = {"t-1/0/a.log", "a b+c%20/é&?#=~*.log", "a//b/../c", "/rooted"})
  void aKeyHasTheSameAddressEitherWay(String key) {
    server.always(answer(200, "x"));
    store.readAll(key, 1).join();
    store.readAll("another", 1).join();
    store.readAll(key, 1).join();

    List<ScriptedServer.Received> sent = server.received();
    assertThat(sent.get(2).target()).isEqualTo(sent.get(0).target());
    assertThat(lastHeader("Host")).isEqualTo(sent.get(0).headers().get("Host"));
    assertThat(lastCameFromTheClient()).isEqualTo(key.startsWith("/"));
  }

  @Test
  void itCarriesTheSessionToken() {
    open(
        Map.of(
            "storage.aws.access.key.id", "id",
            "storage.aws.secret.access.key", "secret",
            "storage.aws.session.token", "token"));
    server.always(answer(200, "x"));
    store.readAll("a", 1).join();
    store.readAll("b", 1).join();

    assertThat(lastCameFromTheClient()).isFalse();
    assertThat(lastHeader("X-Amz-Security-Token")).isEqualTo("token");
    assertThat(lastHeader("Authorization")).contains("Credential=id/", "/us-east-1/s3/");
  }

  @Test
  void itsErrorIsReadByTheClientWithoutASecondRequest() {
    server.always(answer(200, "x"));
    store.readAll("a", 1).join();
    server.always(error(404, "NoSuchKey"));

    failsAs(Kind.NOT_FOUND, store.readAll("b", 1));

    assertThat(server.received()).hasSize(2);
    assertThat(lastCameFromTheClient()).isFalse();
  }

  @Test
  void itKeepsToTheStoresClock() {
    server.always(answer(200, "x"));
    store.readAll("a", 1).join();
    server.always(error(403, "RequestTimeTooSkewed", "Date: Fri, 15 Jun 2040 12:00:00 GMT"));
    failsAs(Kind.UNAVAILABLE, store.readAll("b", 1));
    server.always(answer(200, "x"));
    store.readAll("b", 1).join();
    store.readAll("c", 1).join();

    assertThat(lastCameFromTheClient()).isFalse();
    assertThat(lastHeader("X-Amz-Date")).startsWith("20400615");
  }
}
