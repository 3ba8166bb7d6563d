/**
 * Tries whether the bucket can be read, for the sidecar's readiness and for {@code outrider check}.
 *
 * <p>A step that had nothing to try is skipped, never passed. Each sends a bounded number of
 * requests, whatever the bucket holds, and blocks the calling thread, which must be no event loop.
 */
@NullMarked
package dev.outrider.probe;

import org.jspecify.annotations.NullMarked;
