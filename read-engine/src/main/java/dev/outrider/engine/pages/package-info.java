/**
 * Owns the memory. Only the {@code WorkingSet} decides what leaves it.
 *
 * <p>What is downloaded belongs to its segment ({@code SegmentLoad}) and not to whoever asked, so
 * readers and streams share it. They only lay {@code Claim}s on ranges. A {@code Transfer}
 * downloads a range or, for a compressed or encrypted segment, decodes it from {@code
 * StoredChunks}. An index is not cached: it passes through {@code Indexes}.
 *
 * <p>A blocked reader's {@code Demand} either waits for memory and claims nothing, or claims its
 * batch and waits for work that is under way. A stream's claims can be taken back. That is why
 * nothing can deadlock.
 *
 * <p>Where a batch is damaged in two downloads, {@code Damages} has one {@code DamageSearch} find
 * where reading can go on, and remembers that.
 */
@NullMarked
package dev.outrider.engine.pages;

import org.jspecify.annotations.NullMarked;
