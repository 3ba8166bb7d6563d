/**
 * Kafka's tiered-storage plugin. It writes straight to the store. It reads through the sidecar
 * while that answers pings ({@code SidecarSource}), and otherwise through the same engine inside
 * the broker ({@code EngineSource}).
 *
 * <p>The engine has a loop of its own, and throws if any other thread calls it. {@code
 * HostedEngine} is the only way there, and hands back copies on the heap, never a lease.
 *
 * <p>The broker takes an early end of stream for the end of the segment, and a missing transaction
 * index for "nothing aborted", so every doubt here becomes an exception instead. The broker's
 * threads call in concurrently and are not interrupted when it gives up, so each wait has a
 * deadline.
 *
 * <p>{@code PluginStats} gathers the metrics. The store and the sources are counted by wrappers, and
 * the engine reports once a second, so a scrape waits for no loop and no store.
 */
@NullMarked
package dev.outrider.kafka;

import org.jspecify.annotations.NullMarked;
