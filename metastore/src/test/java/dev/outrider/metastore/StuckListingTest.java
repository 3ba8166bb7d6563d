package dev.outrider.metastore;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.download.RetryingStore;
import dev.outrider.download.SimulatedLoop;
import dev.outrider.download.SimulatedStore;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.KeyRing;
import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import dev.outrider.store.ObjectStore;
import dev.outrider.store.Patience;
import dev.outrider.store.RangeSink;
import dev.outrider.store.StoreException;
import dev.outrider.testkit.SyntheticSegment;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Every way to list ends, whatever the store does with tokens and the key to start after. */
class StuckListingTest implements ObjectStore {
  private static final PartitionId PARTITION = new PartitionId("t", "A".repeat(22), 0);
  private static final PartitionId OTHER = new PartitionId("t", "A".repeat(22), 1);

  private interface Pages {
    CompletableFuture<Page> list(String prefix, String startAfter, String token);
  }

  enum Stuck {
    SAME_TOKEN,
    CYCLING_TOKENS,
    EMPTY_PAGES,
    SAME_KEYS
  }

  private final SimulatedLoop loop = new SimulatedLoop();
  private final SimulatedStore store = new SimulatedStore(loop);
  private final Metastore metastore =
      new Metastore(
          new RetryingStore(this, loop, new Random(1), Duration.ofSeconds(10), Patience.NONE),
          new BucketLayout(""),
          KeyRing.EMPTY,
          loop,
          new Metastore.Options(8 << 20, 10, Duration.ofSeconds(10)),
          history -> {});
  private final SegmentKey first;
  private Pages pages;
  private int requests;

  StuckListingTest() {
    for (int i = 0; i < 10; i++) {
      PartitionId partition = i < 5 ? PARTITION : OTHER;
      store.objects.putAll(
          new SyntheticSegment(partition.toString(), i, 0).append(1, 1, 1).objects());
    }
    first = new BucketLayout("").parse(store.objects.firstKey()).segment();
    store.pageKeys = 3;
  }

  @Override
  public CompletableFuture<RangeSink> read(String key, long position, RangeSink sink) {
    return store.read(key, position, sink);
  }

  @Override
  public CompletableFuture<byte[]> readAll(String key, int maxBytes) {
    return store.readAll(key, maxBytes);
  }

  @Override
  public CompletableFuture<Page> list(String prefix, String startAfter, String token) {
    // Not a StoreException, so that a listing that would go on for ever fails the test.
    return ++requests > 2000
        ? CompletableFuture.failedFuture(new IllegalStateException("it never ends"))
        : pages.list(prefix, startAfter, token);
  }

  @ParameterizedTest
  @EnumSource
  void aStoreThatDoesNotAdvanceIsUnavailable(Stuck stuck) {
    pages =
        (prefix, startAfter, token) ->
            switch (stuck) {
              case SAME_TOKEN -> completedFuture(new Page(List.of(), "t"));
              case CYCLING_TOKENS -> completedFuture(new Page(List.of(), "t" + requests % 3));
              case EMPTY_PAGES -> completedFuture(new Page(List.of(), "t" + requests));
              case SAME_KEYS ->
                  store
                      .list(prefix, "", null)
                      .thenApply(p -> new Page(p.objects(), "t" + requests));
            };
    List<Supplier<CompletableFuture<?>>> listings =
        List.of(
            () -> metastore.logs(""),
            () -> metastore.history(PARTITION, Metastore.Freshness.WHOLE),
            () ->
                metastore.lookahead(
                    loop.await(metastore.manifest(first)),
                    new Metastore.Reach(2, 0, false),
                    () -> true));
    for (Supplier<CompletableFuture<?>> listing : listings) {
      requests = 0;
      assertThatThrownBy(() -> loop.await(listing.get()))
          .isInstanceOfSatisfying(
              StoreException.class,
              e -> assertThat(e.kind()).isEqualTo(StoreException.Kind.UNAVAILABLE))
          .hasMessageContaining("does not advance");
      boolean repeatsTokens = stuck == Stuck.SAME_TOKEN || stuck == Stuck.CYCLING_TOKENS;
      assertThat(requests).isLessThan(repeatsTokens ? 5 : 1010);
    }
  }

  @Test
  void aStoreThatIgnoresWhereToStartIsFollowedByItsTokens() {
    pages = (prefix, startAfter, token) -> store.list(prefix, "", token);
    assertThat(loop.await(metastore.logs("")).partitions()).containsExactly(PARTITION, OTHER);
  }

  @Test
  void hundredsOfEmptyPagesBeforeEachFullOneAreNoFault() {
    store.pageKeys = 6;
    pages =
        (prefix, startAfter, token) -> {
          String after = token == null ? startAfter : token.substring(token.indexOf(' ') + 1);
          return requests % 600 == 0
              ? store.list(prefix, after, null)
              : completedFuture(new Page(List.of(), requests + " " + after));
        };
    assertThat(loop.await(metastore.history(PARTITION, Metastore.Freshness.WHOLE)).segments())
        .hasSize(5);
  }

  @Test
  void aPageThatComesTwiceCountsOnce() {
    store.pageKeys = 6;
    pages =
        (prefix, startAfter, token) -> store.list(prefix, startAfter, requests == 2 ? null : token);
    assertThat(loop.await(metastore.history(PARTITION, Metastore.Freshness.WHOLE)).segments())
        .hasSize(5);
  }

  @Test
  void nothingFromAKeyEndsNoListing() {
    pages =
        (prefix, startAfter, token) ->
            token == null && !startAfter.isEmpty()
                ? completedFuture(new Page(List.of(), null))
                : store.list(prefix, startAfter, token);
    assertThat(loop.await(metastore.logs("")).partitions()).containsExactly(PARTITION, OTHER);
    assertThat(loop.await(metastore.topics("")).partitions()).containsExactly(PARTITION, OTHER);

    // Long enough that its end is listed from a key.
    store.pageKeys = 1000;
    for (int i = 5; i < 700; i++) {
      store.objects.putAll(
          new SyntheticSegment(PARTITION.toString(), i, 0).append(1, 1, 1).objects());
    }
    loop.await(metastore.history(PARTITION, Metastore.Freshness.RECENT));
    store.objects.putAll(
        new SyntheticSegment(PARTITION.toString(), 700, 0).append(1, 1, 1).objects());
    loop.runFor(Duration.ofSeconds(2));
    History history = loop.await(metastore.history(PARTITION, Metastore.Freshness.END));
    assertThat(history.reconciledOffset()).hasValue(700);
    assertThat(history.segments()).hasSize(701);
  }
}
