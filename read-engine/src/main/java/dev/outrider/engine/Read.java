package dev.outrider.engine;

import dev.outrider.format.ByteRange;
import dev.outrider.format.Manifest;

/**
 * Bytes that a reader has just been given, out of the {@code askedBytes} that it would have taken.
 */
record Read(Manifest extent, ByteRange range, long askedBytes, Kind kind) {
  enum Kind {
    BY_OFFSET,
    BY_POSITION,
    /** By position, and no sign of a sequential reader even if it follows another. */
    LONE
  }
}
