/**
 * Gets bytes out of an object store: concurrent ranged GETs with deadlines, retries and hedges, and
 * their reassembly in order.
 *
 * <p>A download succeeds only with every byte that was asked for, and once it has ended or been
 * cancelled nothing writes to its memory. Everything runs on the {@link
 * dev.outrider.loop.EventLoop} except an {@link dev.outrider.store.ObjectStore}, which fills a
 * {@link dev.outrider.store.RangeSink} from threads of its own.
 */
@NullMarked
package dev.outrider.download;

import org.jspecify.annotations.NullMarked;
