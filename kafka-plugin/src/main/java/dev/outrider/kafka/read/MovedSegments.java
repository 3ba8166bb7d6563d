package dev.outrider.kafka.read;

import dev.outrider.collections.LruMap;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.SegmentKey;
import dev.outrider.kafka.StoredSegment;
import dev.outrider.store.ObjectStore;
import dev.outrider.store.RangeSink;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Shows the engine, which knows one layout, the segments that custom metadata places under other
 * keys. Listings do not show them, so each is read ahead only up to its own end. It runs on the
 * engine's loop.
 */
final class MovedSegments implements ObjectStore {
  /** Each read names its segment again, so only those being read at once have to be known. */
  private static final int MAX_SEGMENTS = 8192;

  private final ObjectStore store;
  private final BucketLayout layout;
  private final Map<SegmentKey, StoredSegment> moved = new LruMap<>(MAX_SEGMENTS);

  MovedSegments(ObjectStore store, BucketLayout layout) {
    this.store = store;
    this.layout = layout;
  }

  /** Learns where a segment is, before the engine is asked for it. */
  void locate(StoredSegment segment) {
    if (segment.isIn(layout)) {
      moved.remove(segment.key());
    } else {
      moved.put(segment.key(), segment);
    }
  }

  private String storedKey(String key) {
    BucketLayout.SegmentObject object = moved.isEmpty() ? null : layout.parse(key);
    if (object == null) {
      return key;
    }
    StoredSegment segment = moved.get(object.segment());
    return segment == null ? key : segment.objectKey(object.kind());
  }

  @Override
  public CompletableFuture<RangeSink> read(String key, long position, RangeSink sink) {
    return store.read(storedKey(key), position, sink);
  }

  @Override
  public CompletableFuture<byte[]> readAll(String key, int maxBytes) {
    return store.readAll(storedKey(key), maxBytes);
  }

  @Override
  public CompletableFuture<Page> list(String prefix, String startAfter, @Nullable String token) {
    return store.list(prefix, startAfter, token);
  }
}
