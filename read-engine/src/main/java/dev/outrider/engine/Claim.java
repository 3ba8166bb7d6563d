package dev.outrider.engine;

import dev.outrider.format.Boundary;
import dev.outrider.format.ByteRange;
import dev.outrider.format.Manifest;

/**
 * An interest in a range of an extent. It keeps those bytes from being reclaimed, and has what
 * lands from {@code next} on verified.
 */
record Claim(Manifest extent, ByteRange range, Boundary next) {
  /** Whoever has claims, and hears what becomes of the claimed extents. */
  interface Holder {
    /** Bytes have been downloaded, decoded or verified. */
    void arrived();

    /** Some of the claimed bytes could not be downloaded, or were damaged. */
    void failed(Throwable failure);
  }

  /** A holder that claims bytes before anyone waits for them, and so can be asked to let go. */
  interface Yielding extends Holder {
    boolean isIdle();

    /** Returns how long it will be until the far end of its window is needed; 0 without one. */
    double secondsAhead();

    /** Gives up the far half of its window. */
    void shed();

    /** Gives up all claims until its next read. */
    void letGo();
  }
}
