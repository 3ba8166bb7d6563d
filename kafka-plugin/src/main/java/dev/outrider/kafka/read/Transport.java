package dev.outrider.kafka.read;

import dev.outrider.engine.RangeRequest;
import dev.outrider.format.IndexKind;
import dev.outrider.kafka.StoredSegment;
import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;

/**
 * Where bytes come from: the sidecar, or the engine inside the broker. Asking does not wait, so
 * that {@link SegmentReads} can ask before the broker does.
 */
public interface Transport {
  /** Verified bytes of a segment whose whole size is {@code segmentBytes}. */
  record Range(BuffersStream bytes, int segmentBytes) {}

  /** An answer that may still be on its way. */
  interface Asked<T> {
    /** Waits for it. A range may be awaited any number of times, and an index once. */
    T await() throws IOException;

    /** Hears, once at most, that nobody will read the answer any more. */
    void release();
  }

  Asked<Range> range(StoredSegment segment, RangeRequest request);

  /** The answer is empty only if the segment's manifest says that it has no such index. */
  Asked<Optional<InputStream>> index(StoredSegment segment, IndexKind kind);

  /** Hears that a segment has been uploaded or, if not {@code exists}, deleted. */
  void notice(StoredSegment segment, boolean exists);
}
