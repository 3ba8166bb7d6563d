/**
 * Tries whether the settings work, step by step, for {@code outrider check} and for the sidecar's
 * readiness.
 *
 * <p>A step that had nothing to try is skipped, never passed. Each sends a bounded number of
 * requests, whatever the bucket holds, and blocks the calling thread, which must be no event loop.
 */
@NullMarked
package dev.outrider.check;

import org.jspecify.annotations.NullMarked;
