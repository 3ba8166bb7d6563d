/**
 * Looks into a bucket with no broker: finds logs, decodes records and checks segments. It reads
 * through the same path as the sidecar, from the calling thread.
 */
@NullMarked
package dev.outrider.inspect;

import org.jspecify.annotations.NullMarked;
