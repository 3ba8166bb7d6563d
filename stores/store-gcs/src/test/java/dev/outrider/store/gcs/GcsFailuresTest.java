package dev.outrider.store.gcs;

import static dev.outrider.store.Stores.failsAs;
import static dev.outrider.store.Stores.read;
import static dev.outrider.store.Stores.whole;
import static dev.outrider.testkit.ScriptedServer.answer;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.store.ObjectStore;
import dev.outrider.store.StoreException.Kind;
import dev.outrider.testkit.ScriptedServer.Answer;
import dev.outrider.testkit.ScriptedServer.Received;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class GcsFailuresTest extends GcsFixture {
  @BeforeEach
  void open() {
    open(Map.of());
  }

  @ParameterizedTest
  @CsvSource({
    "400, invalid, hunter2, REFUSED, 400 invalid",
    "400, invalid, Provided CRC32C hunter2 doesn't match calculated CRC32C, UNAVAILABLE, damaged",
    "400, required, Bucket is a requester pays bucket hunter2, REFUSED, quota project",
    "401, authError, hunter2, UNAVAILABLE, expired",
    "403, forbidden, hunter2, REFUSED, IAM",
    "403, a hunter2, hunter2, REFUSED, IAM",
    "403, retentionPolicyNotMet, hunter2, REFUSED, retention",
    "403, userRateLimitExceeded, hunter2, THROTTLED, 403",
    "404, notFound, hunter2, REFUSED, the bucket does not exist",
    "408, timeout, hunter2, UNAVAILABLE, 408",
    "429, rateLimitExceeded, hunter2, THROTTLED, 429",
    "500, backendError, hunter2, UNAVAILABLE, 500",
    "503, backendError, hunter2, THROTTLED, 503",
  })
  void sortsAnErrorWithoutQuotingIt(
      int status, String reason, String message, Kind kind, String words) {
    server.always(error(status, reason, message));
    for (CompletableFuture<?> request :
        List.of(
            read(store, "key", 0, 1),
            store.list("", "", null),
            store.writer().put("key", whole(new byte[1])),
            store.writer().begin("key"),
            store.writer().delete("key"))) {
      assertThat(failsAs(kind, request)).contains(words).doesNotContain("hunter2");
    }
  }

  private void answerListings(Answer listing, Answer other) {
    server.script(request -> request.target().contains("/o?") ? listing : other);
  }

  @ParameterizedTest
  @ValueSource(strings = {"No such object: bucket/key", "Not Found\n"})
  void anObjectIsMissingOnlyIfItsBucketCanBeListedWithoutIt(String text) {
    answerListings(answer(200, EMPTY_LISTING), answer(404, text));
    failsAs(Kind.NOT_FOUND, store.readAll("key", 1));
    store.writer().delete("key").join();
    assertThat(last().target()).contains("prefix=key", "maxResults=1&");

    answerListings(error(404, "notFound", ""), answer(404, text));
    failsAs(Kind.REFUSED, store.readAll("key", 1));
    failsAs(Kind.REFUSED, store.writer().delete("key"));

    answerListings(answer(200, listing("", "key")), answer(404, text));
    failsAs(Kind.UNAVAILABLE, store.readAll("key", 1));
    answerListings(answer(503, ""), answer(404, text));
    failsAs(Kind.THROTTLED, store.readAll("key", 1));
  }

  @Test
  void withoutTheRightToListOnlyTheStoresOwnWordsWillDo() {
    answerListings(error(403, "forbidden", ""), error(404, "notFound", "No such object: b/key"));
    failsAs(Kind.NOT_FOUND, store.readAll("key", 1));
    answerListings(error(403, "forbidden", ""), answer(404, "Not Found"));
    failsAs(Kind.REFUSED, store.readAll("key", 1));
  }

  private static String listing(String next, String... keys) {
    return Stream.of(keys)
        .map("{\"name\":\"%s\",\"size\":\"3\"}"::formatted)
        .collect(
            Collectors.joining(
                ",",
                "{\"kind\":\"storage#objects\",\"nextPageToken\":\"" + next + "\",\"items\":[",
                "]}"));
  }

  @Test
  void aListingAsksWhenEachObjectWasWritten() {
    String dated = "\"timeCreated\":\"2026-03-01T13:00:00.250999+01:00\",\"size\"";
    server.always(answer(200, listing("", "a").replace("\"size\"", dated)));
    assertThat(store.list("", "", null).join().objects().get(0).written())
        .isEqualTo(Instant.parse("2026-03-01T12:00:00.250Z"));
    assertThat(last().target()).contains("timeCreated");
  }

  @Test
  void aListingLeavesOutTheKeyThatItStartsAfter() {
    server.always(answer(200, listing("more", "a+;/1")));
    assertThat(store.list("a+;/", "a+;/1", null).join())
        .isEqualTo(new ObjectStore.Page(List.of(), "more"));
    server.always(answer(200, listing("", "a+;/2")));
    assertThat(store.list("a+;/", "a+;/1", "more").join())
        .isEqualTo(new ObjectStore.Page(List.of(new ObjectStore.ListedObject("a+;/2", 3)), null));
    assertThat(last().target())
        .contains("prefix=a%2B%3B/", "startOffset=a%2B%3B/1", "pageToken=more", "maxResults=1000");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"[{\"name\":\"a\"}]", "[{\"size\":\"1\"}]", "[null]", "\"hunter2\"", "[{\"name\""})
  void aDamagedListingIsNoListing(String items) {
    server.always(answer(200, "{\"kind\":\"storage#objects\",\"items\":" + items + "}"));
    assertThat(failsAs(Kind.UNAVAILABLE, store.list("", "", null)))
        .contains("not Google Cloud Storage's")
        .doesNotContain("hunter2");
  }

  @Test
  void anEndpointKeepsItsPath() {
    store.close();
    open(Map.of("storage.gcs.endpoint.url", server.endpoint() + "/gateway/"));
    server.always(answer(403, ""));
    failsAs(Kind.REFUSED, store.readAll("a b/c+d", 1));
    failsAs(Kind.REFUSED, store.writer().begin("key"));
    assertThat(server.received())
        .map(Received::target)
        .containsExactly(
            "/gateway/download/storage/v1/b/bucket/o/a%20b%2Fc%2Bd?alt=media",
            "/gateway/upload/storage/v1/b/bucket/o?uploadType=resumable");
  }
}
