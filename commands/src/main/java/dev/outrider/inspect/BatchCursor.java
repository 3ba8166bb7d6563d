package dev.outrider.inspect;

import dev.outrider.engine.FetchOutcome;
import dev.outrider.engine.FetchRequest;
import dev.outrider.format.PartitionId;
import java.util.Collections;
import java.util.Iterator;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.jspecify.annotations.Nullable;

/**
 * Walks a partition's batches in order, exactly: anything that would lose or mix records is an
 * error.
 */
final class BatchCursor {
  private static final int FETCH_BYTES = 1 << 20;

  private final BucketReader bucket;
  private final PartitionId partition;
  private Iterator<? extends RecordBatch> fetched = Collections.emptyIterator();
  private long nextOffset;
  private int lastEpoch;

  /** {@code lastEpoch} is that of the batch before {@code offset}, if the caller has read it. */
  BatchCursor(BucketReader bucket, PartitionId partition, long offset, int lastEpoch) {
    this.bucket = bucket;
    this.partition = partition;
    this.nextOffset = offset;
    this.lastEpoch = lastEpoch;
  }

  /** Returns the offset after the last batch that was returned. */
  long nextOffset() {
    return nextOffset;
  }

  /** Returns null where the tiered part of the log ends. */
  @Nullable RecordBatch next() {
    if (!fetched.hasNext()) {
      BucketReader.Fetched answer =
          bucket.fetch(new FetchRequest(partition, nextOffset, FETCH_BYTES, lastEpoch, false));
      refuseLoss(answer.outcome());
      fetched = MemoryRecords.readableRecords(answer.batches()).batches().iterator();
    }
    if (!fetched.hasNext()) {
      return null;
    }
    RecordBatch batch = fetched.next();
    nextOffset = batch.nextOffset();
    lastEpoch = batch.partitionLeaderEpoch();
    return batch;
  }

  private void refuseLoss(FetchOutcome outcome) {
    if (outcome instanceof FetchOutcome.Purged purged) {
      throw new ReadException(
          "offset "
              + nextOffset
              + " has been purged; the log now starts at --from "
              + purged.startOffset());
    }
    if (outcome instanceof FetchOutcome.MissingSegment missing) {
      throw new ReadException(
          "the offsets "
              + missing.hole()
              + " are missing from the bucket; the log goes on at --from "
              + (missing.hole().last() + 1));
    }
    if (outcome instanceof FetchOutcome.Diverged diverged) {
      throw new ReadException(
          "a new leader has replaced the log from offset "
              + diverged.divergence().endOffset()
              + "; read again from there");
    }
  }
}
