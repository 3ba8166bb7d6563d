package dev.outrider.engine;

import dev.outrider.format.PartitionId;

/**
 * A read by offset.
 *
 * @param lastFetchedEpoch the leader epoch of the caller's last batch, or {@link LeaderEpochs#NONE}
 * @param skipPurged whether to go on from the start offset if {@code offset} has been purged
 */
public record FetchRequest(
    PartitionId partition, long offset, long maxBytes, int lastFetchedEpoch, boolean skipPurged) {}
