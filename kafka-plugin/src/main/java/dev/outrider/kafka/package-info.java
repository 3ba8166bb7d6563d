/**
 * Kafka's tiered-storage plugin: the class that the broker loads, and its settings. The work is
 * done in {@code upload}, {@code read} and {@code metrics}.
 *
 * <p>The broker takes an early end of stream for the end of the segment, and a missing transaction
 * index for "nothing aborted", so every doubt here becomes an exception instead. The broker's
 * threads call in concurrently and are not interrupted when it gives up, so each wait has a
 * deadline.
 */
@NullMarked
package dev.outrider.kafka;

import org.jspecify.annotations.NullMarked;
