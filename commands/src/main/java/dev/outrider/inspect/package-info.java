/**
 * Looks into a bucket with no broker: finds logs, decodes records and checks segments. It reads
 * through the same path as the sidecar, from the calling thread. The search for leftovers lists the
 * store itself, because the read path skips all that is no segment, and only {@code Cluster} talks
 * to Kafka. Nothing here writes to the bucket.
 */
@NullMarked
package dev.outrider.inspect;

import org.jspecify.annotations.NullMarked;
