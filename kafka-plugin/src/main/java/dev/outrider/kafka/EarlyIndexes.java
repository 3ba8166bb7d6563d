package dev.outrider.kafka;

import dev.outrider.format.IndexKind;
import dev.outrider.format.SegmentKey;
import dev.outrider.loop.EventLoop;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/**
 * On entering a segment the broker reads three indexes, one after another. Asking for all with the
 * first makes that one round trip.
 *
 * @param <T> an answer
 */
final class EarlyIndexes<T> {
  /** The broker takes them at once, or has failed and will start again with the first. */
  private static final Duration LIFETIME = Duration.ofSeconds(5);

  private record Key(SegmentKey segment, IndexKind kind) {}

  private final Map<Key, CompletableFuture<T>> asked = new ConcurrentHashMap<>();

  EarlyIndexes(EventLoop loop) {
    Periodic.run(loop, LIFETIME, asked::clear);
  }

  CompletableFuture<T> request(
      SegmentKey segment, IndexKind kind, Function<IndexKind, CompletableFuture<T>> send) {
    CompletableFuture<T> early = asked.remove(new Key(segment, kind));
    if (early != null && !early.isCompletedExceptionally()) {
      return early;
    }
    CompletableFuture<T> answer = send.apply(kind);
    if (kind == IndexKind.OFFSET) {
      for (IndexKind next : List.of(IndexKind.TIMESTAMP, IndexKind.TRANSACTION)) {
        asked.put(new Key(segment, next), send.apply(next));
      }
    }
    return answer;
  }

  void forget(SegmentKey segment) {
    asked.keySet().removeIf(key -> key.segment().equals(segment));
  }
}
