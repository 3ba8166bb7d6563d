package dev.outrider.engine.ahead;

import dev.outrider.format.Manifest;
import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import dev.outrider.metastore.Metastore;
import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Reads ahead for a broker that loads the indexes of one segment after another, and none of their
 * records. Kafka 3.9 does so for a {@code read_committed} consumer, looking for aborted
 * transactions up to the end of the log before it answers the first fetch.
 */
public final class IndexWalks {
  /**
   * Most walks stop at the first aborted transaction, so this depth is reached only by long ones.
   */
  private static final int MAX_SEGMENTS_AHEAD = 32;

  /** A walk gives no sign of its end. Its loads are called off after this long without a step. */
  private static final Duration LIFETIME = Duration.ofSeconds(5);

  /** Where the next segment of a walk begins. */
  private record Next(PartitionId partition, long offset) {
    static Next after(Manifest manifest) {
      return new Next(manifest.key().partition(), manifest.info().endOffset() + 1);
    }
  }

  private final class Walk {
    final Route route;
    int steps;
    long nanos = parts.loop().nanoTime();

    Walk(Manifest first) {
      route = new Route(parts, first, this::readAhead);
    }

    void readAhead() {
      int depth = Math.min(MAX_SEGMENTS_AHEAD, 4 * steps);
      // Manifests are small, and an index cannot be asked for before its manifest is in.
      route.lookAhead(new Metastore.Reach(Math.min(MAX_SEGMENTS_AHEAD, 4 * depth), 0, false));
      route.expectIndexes(
          0, route.manifests().stream().limit(depth).mapToLong(Manifest::segmentBytes).sum() + 1);
    }
  }

  private final EngineParts parts;
  private final Predicate<SegmentKey> isBeingRead;
  private final Map<Next, Walk> walks = new LinkedHashMap<>();

  /** {@code isBeingRead} says whether a stream is in a segment. */
  public IndexWalks(EngineParts parts, Predicate<SegmentKey> isBeingRead) {
    this.parts = parts;
    this.isBeingRead = isBeingRead;
  }

  /** Notes that an index of a segment has been asked for. */
  public void reached(Manifest manifest) {
    if (!parts.options().enabled() || walks.containsKey(Next.after(manifest))) {
      return;
    }
    Walk walk = walks.remove(new Next(manifest.key().partition(), manifest.info().startOffset()));
    if (walk != null
        && !isBeingRead.test(walk.route.current().key())
        && !isBeingRead.test(manifest.key())) {
      walk.route.enter(manifest);
      walk.steps++;
      walk.nanos = parts.loop().nanoTime();
      walks.put(Next.after(manifest), walk);
      walk.readAhead();
      return;
    }
    if (walk != null) {
      walk.route.close();
    }
    if (walks.size() < parts.options().maxStreams()) {
      walks.put(Next.after(manifest), new Walk(manifest));
    }
  }

  public void expire() {
    closeIf(walk -> parts.loop().nanoTime() - walk.nanos > LIFETIME.toNanos());
  }

  public void close() {
    closeIf(walk -> true);
  }

  private void closeIf(Predicate<Walk> ended) {
    for (Iterator<Walk> all = walks.values().iterator(); all.hasNext(); ) {
      Walk walk = all.next();
      if (ended.test(walk)) {
        all.remove();
        walk.route.close();
      }
    }
  }
}
