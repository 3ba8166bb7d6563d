/**
 * One hard byte budget, and the off-heap pages that it stands for.
 *
 * <p>Every page is free, reserved or referenced by some {@link dev.outrider.memory.Lease}, and the
 * pool never holds more pages than the budget, so the limit cannot be overrun by fragmentation.
 * Nothing here is thread-safe: it all runs on the event loop. Another thread may touch the views of
 * a lease for as long as the loop keeps that lease open.
 */
@NullMarked
package dev.outrider.memory;

import org.jspecify.annotations.NullMarked;
