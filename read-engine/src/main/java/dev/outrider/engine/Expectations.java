package dev.outrider.engine;

import static java.util.Objects.requireNonNull;

import dev.outrider.format.Manifest;
import dev.outrider.format.SegmentKey;
import dev.outrider.loop.Cancellable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The extents whose indexes are being loaded because one reader is expected to enter them. */
final class Expectations {
  private final Indexes indexes;
  private final Map<SegmentKey, Cancellable> loading = new LinkedHashMap<>();

  Expectations(Indexes indexes) {
    this.indexes = indexes;
  }

  /** Loads those of the extents in turn, as far as there is room, and calls off all others. */
  void set(List<Manifest> extents) {
    keepOnly(extents);
    for (Manifest extent : extents) {
      Cancellable load = has(extent) ? loading.get(extent.key()) : indexes.expect(extent);
      if (load == null) {
        return;
      }
      loading.put(extent.key(), load);
    }
  }

  void keepOnly(List<Manifest> extents) {
    Set<SegmentKey> kept = extents.stream().map(Manifest::key).collect(Collectors.toSet());
    for (SegmentKey segment : List.copyOf(loading.keySet())) {
      if (!kept.contains(segment)) {
        requireNonNull(loading.remove(segment)).cancel();
      }
    }
  }

  boolean has(Manifest extent) {
    return loading.containsKey(extent.key());
  }
}
