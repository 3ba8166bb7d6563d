package dev.outrider.engine;

import dev.outrider.cache.Run;
import dev.outrider.format.ByteRange;
import dev.outrider.format.Manifest;
import dev.outrider.format.SegmentKey;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/** The load of each extent that is claimed or has bytes on their way. */
final class ExtentLoads {
  private final Parts parts;
  private final Map<SegmentKey, ExtentLoad> loads = new LinkedHashMap<>();

  ExtentLoads(Parts parts) {
    this.parts = parts;
  }

  /** Returns an extent's load. Keep it beyond this turn of the loop only by a claim. */
  ExtentLoad of(Manifest manifest) {
    return loads.computeIfAbsent(manifest.key(), key -> new ExtentLoad(parts, manifest));
  }

  long inFlightBytes() {
    ByteRange everything = new ByteRange(0, Integer.MAX_VALUE);
    return loads.values().stream().mapToLong(load -> load.inFlightBytes(everything)).sum();
  }

  boolean isUnclaimed(Run run) {
    ExtentLoad load = loads.get(run.segment());
    return load == null || !load.isClaimed(run.start().position(), run.end().position());
  }

  /** Frees what no one claims, the least recently read runs first. */
  void reclaim(BooleanSupplier enough) {
    parts.cache().reclaim(this::isUnclaimed, enough);
    for (ExtentLoad load : loads.values()) {
      if (enough.getAsBoolean()) {
        return;
      }
      load.dropUnclaimed();
    }
  }

  /** Drops the unclaimed runs of a segment that {@code filter} picks, and its unclaimed bytes. */
  void drop(SegmentKey segment, Predicate<Run> filter) {
    parts.cache().evictIf(segment, filter.and(this::isUnclaimed));
    ExtentLoad load = loads.get(segment);
    if (load != null) {
      load.dropUnclaimed();
    }
  }

  /** Drops what has been left lying for as long as a stream may be idle. */
  void expire() {
    parts.cache().expire(this::isUnclaimed);
    for (ExtentLoad load : loads.values()) {
      if (load.unusedNanos() > parts.options().streamIdleTimeout().toNanos()) {
        load.dropUnclaimed();
      }
    }
    loads.values().removeIf(ExtentLoad::isEmpty);
  }
}
