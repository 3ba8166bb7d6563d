package dev.outrider.engine;

import dev.outrider.format.SegmentKey;
import java.time.Duration;

/**
 * A fetch stream at one moment.
 *
 * @param position where in the segment its reader is
 * @param windowBytes 0 until it has been read twice in sequence, or if memory is too short for one
 * @param consumedBytes how much its reader has moved over
 * @param readyBytes how much of the window is cached
 * @param inFlightBytes how much of the window is on its way
 */
public record StreamStatus(
    SegmentKey segment,
    long position,
    long windowBytes,
    long consumedBytes,
    long readyBytes,
    long inFlightBytes,
    long drainBytesPerSecond,
    Duration idle) {}
