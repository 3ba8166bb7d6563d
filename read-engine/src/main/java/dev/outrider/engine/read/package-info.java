/**
 * Answers requests. A {@code Reader} waits for one thing at a time, until it has its answer or its
 * deadline comes.
 *
 * <p>A reader of records gets the segment's manifest from the metastore. It then finds a batch
 * boundary at or before its target: in the cache, among the landmarks of a stream, or in the
 * thinned offset index. From there it walks over cached runs, and waits on a {@code Demand}
 * wherever one is missing. It ends by taking a lease on the runs, and telling its stream.
 *
 * <p>A reader that meets damage goes on after it if its target lies there. Any other fails, with
 * the offsets that are lost.
 */
@NullMarked
package dev.outrider.engine.read;

import org.jspecify.annotations.NullMarked;
