/**
 * Serves the broker's reads. A {@code SegmentStream} asks {@code SegmentReads} for one range after
 * another, which keeps some ranges and indexes ahead of the broker. Those come from a {@code
 * Transport}: the sidecar while that answers pings ({@code SidecarSource}), and otherwise the same
 * engine inside the broker ({@code EngineSource}).
 *
 * <p>That engine has a loop of its own, and throws if any other thread calls it. {@code
 * HostedEngine} is the only way there, and the broker's threads get copies on the heap, never a
 * lease.
 */
@NullMarked
package dev.outrider.kafka.read;

import org.jspecify.annotations.NullMarked;
