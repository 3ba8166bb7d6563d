/**
 * Lets the benchmark empty the plugin's caches without restarting the broker, whose compiled code
 * would go with them. It runs inside a broker: on that broker's threads, and on one of its own that
 * waits for the benchmark's signal.
 */
@NullMarked
package dev.outrider.bench.reopen;

import org.jspecify.annotations.NullMarked;
