/**
 * The decisions: readers, fetch streams, the pacer and the scheduler.
 *
 * <p>What is downloaded belongs to its extent, not to whoever asked, so readers and streams share
 * it. They only lay {@code Claim}s on ranges, and memory is reclaimed from what no one claims. A
 * blocked reader either waits for memory and claims nothing, or claims its batch and waits for a
 * download or checksum that is under way. That is why nothing can deadlock.
 *
 * <p>Every class here runs on the event loop and takes its clock from it.
 */
@NullMarked
package dev.outrider.engine;

import org.jspecify.annotations.NullMarked;
