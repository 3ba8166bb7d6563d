package dev.outrider.kafka;

import dev.outrider.format.IndexKind;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/** Somewhere to read tiered segments from. */
interface SegmentSource {
  /**
   * Verified bytes of a segment whose whole size is {@code segmentBytes}. Closing them lets their
   * memory be used again.
   */
  record Range(BuffersStream bytes, int segmentBytes) {}

  Range read(StoredSegment segment, Fetch.Ask ask) throws IOException;

  /** Returns an index; null only if the segment's manifest says that it has none. */
  @Nullable InputStream index(StoredSegment segment, IndexKind kind) throws IOException;

  /** Hears that a segment has been uploaded or, if not {@code exists}, deleted. */
  void notice(StoredSegment segment, boolean exists);
}
