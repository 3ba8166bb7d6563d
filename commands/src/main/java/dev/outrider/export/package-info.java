/**
 * Writes a topic's tiered records as the partition folders of a Kafka broker, from the calling
 * thread.
 *
 * <p>{@link dev.outrider.export.TopicExport} claims a folder for each partition and then fills one
 * after another. {@code PartitionExport} reads by offset and decides what to do about lost offsets
 * and changes of leader. {@code LogWriter} turns the batches into segments, with all the files that
 * a broker would have put beside them, because after a clean shutdown a broker trusts those.
 *
 * <p>What always holds:
 *
 * <ul>
 *   <li>A folder has its final name only while it is complete. A broker refuses to start on the
 *       name that it has until then.
 *   <li>The journal on disk names an offset below which all files are whole and synced. Whatever
 *       lies above it is deleted before the export goes on, so it may be killed at any moment.
 *   <li>The transaction indexes follow from the batches alone, so a broker that rebuilds them, and
 *       a follower that replicates the batches, hide the same records.
 *   <li>Nothing is deleted or changed in a folder that the journal does not account for.
 * </ul>
 */
@NullMarked
package dev.outrider.export;

import org.jspecify.annotations.NullMarked;
