/**
 * The read path of both hosts, behind {@link dev.outrider.engine.ReadEngine}.
 *
 * <p><b>The way of a read.</b> A {@code Reader} answers one request by a deadline. It gets the
 * segment's manifest from the metastore, and finds a batch boundary at or before its target: in the
 * cache, among the landmarks of a stream, or in the thinned offset index. From there it walks over
 * cached runs. Where one is missing it waits on a {@code Demand}, which reserves memory and starts
 * a {@code Transfer}. That downloads the bytes or, for a compressed or encrypted segment, decodes
 * them from {@code StoredPieces}. The {@code Verifier} turns what has landed into runs, once {@code
 * Placement} has shown that each response lies where it should, and the reader takes a lease on
 * those. An index is not cached: it passes through {@code Indexes}.
 *
 * <p><b>Reading ahead.</b> {@code FetchStreams} matches each read to a {@code FetchStream}. A
 * stream's {@code Place} is what it must keep between two reads to download nothing twice, and its
 * {@code Pacer} says how large a window its reader needs. {@code Shares} divides the budget: places
 * first, then windows, which go round by the {@code Rota} if there are too few for all. A {@code
 * Window} finds the next chunk along the stream's {@code Route}, and the {@code Scheduler} lets the
 * streams take turns. {@code IndexWalks} does the like for a broker that reads indexes and no
 * records.
 *
 * <p><b>Memory.</b> The {@code WorkingSet} owns all pages. What is downloaded belongs to its extent
 * ({@code ExtentLoad}), not to whoever asked, so readers and streams share it. They only lay {@code
 * Claim}s on ranges. A blocked reader either waits for memory and claims nothing, or claims its
 * batch and waits for work that is under way, and a stream's claims can be taken back. That is why
 * nothing can deadlock.
 *
 * <p><b>Damage.</b> Where a batch is damaged in two downloads, {@code Damages} has one {@code
 * DamageSearch} find the next sound batch, and remembers it. A reader whose target lies there or
 * later walks on from it. Any other fails, with the offsets that are lost.
 *
 * <p>Every class here runs on the event loop and takes its clock from it. The facade checks that.
 */
@NullMarked
package dev.outrider.engine;

import org.jspecify.annotations.NullMarked;
