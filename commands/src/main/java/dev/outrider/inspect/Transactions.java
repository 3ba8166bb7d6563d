package dev.outrider.inspect;

import static org.apache.kafka.common.record.internal.ControlRecordType.ABORT;
import static org.apache.kafka.common.record.internal.ControlRecordType.COMMIT;
import static org.apache.kafka.common.record.internal.ControlRecordType.UNKNOWN;

import dev.outrider.format.PartitionId;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Iterator;
import org.apache.kafka.common.record.internal.ControlRecordType;
import org.apache.kafka.common.record.internal.Record;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.jspecify.annotations.Nullable;

/**
 * Finds how transactions ended by reading ahead to their markers. Unlike the transaction indexes,
 * markers have a CRC, and they also show which transactions the bucket does not see end at all.
 */
public final class Transactions {
  private record Marker(long producerId, long offset, ControlRecordType outcome) {}

  private final BucketReader bucket;
  private final PartitionId partition;
  private final ArrayDeque<Marker> markers = new ArrayDeque<>();
  private @Nullable BatchCursor scout;

  Transactions(BucketReader bucket, PartitionId partition) {
    this.bucket = bucket;
    this.partition = partition;
  }

  /** Returns how the transaction of a batch ended. Batches must be asked about in order. */
  ControlRecordType of(RecordBatch batch) {
    while (!markers.isEmpty() && markers.getFirst().offset() < batch.lastOffset()) {
      markers.removeFirst();
    }
    for (Marker marker : markers) {
      if (marker.producerId() == batch.producerId()) {
        return marker.outcome();
      }
    }
    if (scout == null || scout.nextOffset() < batch.nextOffset()) {
      scout = new BatchCursor(bucket, partition, batch.nextOffset(), batch.partitionLeaderEpoch());
    }
    for (RecordBatch ahead = scout.next(); ahead != null; ahead = scout.next()) {
      ControlRecordType outcome = markedBy(ahead);
      if (outcome != UNKNOWN) {
        markers.add(new Marker(ahead.producerId(), ahead.lastOffset(), outcome));
        if (ahead.producerId() == batch.producerId()) {
          return outcome;
        }
      }
    }
    return UNKNOWN;
  }

  /** Returns COMMIT or ABORT for a transaction's marker, and UNKNOWN for any other batch. */
  public static ControlRecordType markedBy(RecordBatch batch) {
    // Compaction can leave a control batch without its record.
    Iterator<Record> records =
        batch.isControlBatch() ? batch.iterator() : Collections.emptyIterator();
    ControlRecordType type =
        records.hasNext() ? ControlRecordType.parse(records.next().key()) : UNKNOWN;
    return type == COMMIT || type == ABORT ? type : UNKNOWN;
  }
}
