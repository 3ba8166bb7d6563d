package dev.outrider.prefetch;

import dev.outrider.format.SegmentKey;
import java.time.Duration;

/**
 * A fetch stream at one moment.
 *
 * @param position where in the segment its reader is
 * @param windowBytes 0 until it has been read twice in sequence, or if memory is too short for one
 * @param aheadBytes how much after the position is cached or on its way
 */
public record StreamStatus(
    SegmentKey segment,
    long position,
    long windowBytes,
    long aheadBytes,
    long drainBytesPerSecond,
    Duration idle) {}
