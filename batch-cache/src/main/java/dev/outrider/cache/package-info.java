/**
 * Runs of whole, verified batches in off-heap memory, shared by every reader.
 *
 * <p>The runs of a segment never overlap. A reader takes a lease of its own on what it sends, so
 * evicting a run never pulls memory from under a socket. The memory broker, not the cache, decides
 * when to evict. It all runs on the event loop.
 */
@NullMarked
package dev.outrider.cache;

import org.jspecify.annotations.NullMarked;
