package dev.outrider.kafka.read;

import static java.util.Objects.requireNonNull;

import dev.outrider.format.IndexKind;
import dev.outrider.format.SegmentKey;
import dev.outrider.kafka.StoredSegment;
import java.io.InputStream;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.LongSupplier;

/**
 * On entering a segment the broker reads three indexes, one after another. Asking for all with the
 * first makes that one round trip.
 */
final class EarlyIndexes {
  /** The broker takes them at once, or has failed and will start again with the first. */
  static final Duration LIFETIME = Duration.ofSeconds(5);

  private record Key(SegmentKey segment, IndexKind kind) {}

  private record Early(Transport.Asked<Optional<InputStream>> index, long askedNanos) {}

  private final Transport transport;
  private final LongSupplier nanoTime;
  private final Map<Key, Early> asked = new HashMap<>();

  EarlyIndexes(Transport transport, LongSupplier nanoTime) {
    this.transport = transport;
    this.nanoTime = nanoTime;
  }

  synchronized Transport.Asked<Optional<InputStream>> ask(StoredSegment segment, IndexKind kind) {
    Early early = asked.remove(new Key(segment.key(), kind));
    Transport.Asked<Optional<InputStream>> index =
        early == null ? transport.index(segment, kind) : early.index();
    if (kind == IndexKind.OFFSET) {
      forget(segment.key());
      for (IndexKind next : List.of(IndexKind.TIMESTAMP, IndexKind.TRANSACTION)) {
        asked.put(
            new Key(segment.key(), next),
            new Early(transport.index(segment, next), nanoTime.getAsLong()));
      }
    }
    return index;
  }

  void forget(SegmentKey segment) {
    drop((key, early) -> key.segment().equals(segment));
  }

  void expire() {
    drop((key, early) -> nanoTime.getAsLong() - early.askedNanos() > LIFETIME.toNanos());
  }

  private synchronized void drop(BiPredicate<Key, Early> filter) {
    for (Key key : List.copyOf(asked.keySet())) {
      if (filter.test(key, requireNonNull(asked.get(key)))) {
        requireNonNull(asked.remove(key)).index().release();
      }
    }
  }
}
