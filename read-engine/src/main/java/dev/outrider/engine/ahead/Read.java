package dev.outrider.engine.ahead;

import dev.outrider.engine.BrokerFetch;
import dev.outrider.format.ByteRange;
import dev.outrider.format.Manifest;
import org.jspecify.annotations.Nullable;

/**
 * Bytes that a reader has just been given, out of the {@code askedBytes} that it would have taken.
 */
public record Read(
    Manifest manifest, ByteRange range, long askedBytes, Kind kind, @Nullable BrokerFetch fetch) {
  public enum Kind {
    BY_OFFSET,
    BY_POSITION,
    /** By position, and no sign of a sequential reader even if it follows another. */
    LONE
  }

  /** Returns how much of it the plugin has asked for ahead of the broker, and may drop unread. */
  long earlyBytes() {
    return fetch == null ? 0 : Math.max(0, range.to() - fetch.end());
  }
}
