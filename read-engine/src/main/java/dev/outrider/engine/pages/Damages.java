package dev.outrider.engine.pages;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.collections.LruMap;
import dev.outrider.download.Slots;
import dev.outrider.format.Boundary;
import dev.outrider.format.Damage;
import dev.outrider.format.Manifest;
import dev.outrider.format.SegmentKey;
import dev.outrider.loop.Futures;
import dev.outrider.memory.MemoryBroker;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Remembers how far each damage reaches, because a consumer retries a failed read for ever. That
 * only words an error and leads other readers round it: a read of the lost offsets still asks the
 * store, so an object that has been restored is readable at once.
 */
public final class Damages {
  /** This many damages take about half a MiB of heap. */
  private static final int MAX_KEPT = 1024;

  /** How long it is remembered that a search could name nothing. */
  private static final Duration NOTHING_FOUND_FOR = Duration.ofSeconds(10);

  private record Key(SegmentKey segment, long position) {}

  private final MemoryBroker memory;
  private final Load.Source source;
  private final Indexes indexes;
  private final Map<Key, CompletableFuture<Optional<Damage>>> leastRecentFirst =
      new LruMap<>(MAX_KEPT);

  /** One search at a time leaves most of the budget, and of the GETs, to sound segments. */
  private final Slots turns = new Slots(1);

  private @Nullable DamageSearch running;

  Damages(MemoryBroker memory, Load.Source source, Indexes indexes) {
    this.memory = memory;
    this.source = source;
    this.indexes = indexes;
  }

  /** Returns the damage that is known to begin at a boundary. */
  public @Nullable Damage known(Manifest manifest, Boundary at) {
    CompletableFuture<Optional<Damage>> search =
        leastRecentFirst.get(new Key(manifest.key(), at.position()));
    return search == null ? null : search.getNow(Optional.empty()).orElse(null);
  }

  /** Finds the damage at a boundary where a read has failed. The search outlives its readers. */
  public CompletableFuture<Optional<Damage>> find(Manifest manifest, Boundary at) {
    Key key = new Key(manifest.key(), at.position());
    CompletableFuture<Optional<Damage>> known = leastRecentFirst.get(key);
    if (known != null) {
      return known;
    }
    CompletableFuture<Optional<Damage>> result = new CompletableFuture<>();
    leastRecentFirst.put(key, result);
    Futures.then(
        turns.inTurn(
            1,
            () ->
                leastRecentFirst.containsKey(key)
                    ? search(manifest, at)
                    : completedFuture(Optional.<Damage>empty())),
        damage -> {
          if (damage.isEmpty()) {
            source.loop().schedule(NOTHING_FOUND_FOR, () -> leastRecentFirst.remove(key, result));
          }
          result.complete(damage);
        },
        failure -> {
          leastRecentFirst.remove(key, result);
          result.completeExceptionally(failure);
        });
    return result;
  }

  private CompletableFuture<Optional<Damage>> search(Manifest manifest, Boundary at) {
    DamageSearch search = new DamageSearch(memory, source, manifest, at);
    running = search;
    return search.start(indexes).whenComplete((damage, failure) -> running = null);
  }

  /** Hears that the batch at a boundary could be read after all. */
  public void mended(Manifest manifest, Boundary at) {
    leastRecentFirst.remove(new Key(manifest.key(), at.position()));
  }

  public void forget(SegmentKey segment) {
    leastRecentFirst.keySet().removeIf(key -> key.segment().equals(segment));
  }

  void close() {
    leastRecentFirst.clear();
    if (running != null) {
      running.cancel();
    }
  }
}
