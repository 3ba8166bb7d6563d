package dev.outrider.inspect;

import dev.outrider.format.LeaderEpochs;
import dev.outrider.format.PartitionId;
import dev.outrider.metastore.History;
import dev.outrider.metastore.Location;
import java.io.IOException;
import java.util.List;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.record.internal.ControlRecordType;
import org.apache.kafka.common.record.internal.Record;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.utils.Utils;

/**
 * The records of a partition that a consumer would see.
 *
 * @param fromTimestampMs they begin with the first whose timestamp is this or later
 * @param lastOffset inclusive
 * @param toTimestampMs they end before the first after that whose timestamp is later than this
 */
public record RecordScan(
    PartitionId partition,
    long firstOffset,
    long fromTimestampMs,
    long lastOffset,
    long toTimestampMs,
    boolean readCommitted) {
  /** Why a scan has ended. */
  public sealed interface End {
    /** It has reached the last offset, or the end of what is tiered. */
    record LastOffset() implements End {}

    /** This record is later than the scan reaches. */
    record LaterRecord(long offset, long timestampMs) implements End {}

    /** A transaction begins here whose end is not tiered. */
    record OpenTransaction(long offset) implements End {}
  }

  /** Takes the records, and hears how far the scan is. */
  public interface Sink {
    void accept(Record record) throws IOException;

    void reached(long offset);
  }

  /** Returns an offset at or before the first record with this timestamp or a later one. */
  public static long offsetBefore(BucketReader bucket, History history, long timestampMs) {
    long offset = history.startOffset().orElse(0);
    for (Location.Held held : history.timeline()) {
      if (held.firstOffset() > offset) {
        // The record may be in this hole, which the scan will report.
        return offset;
      }
      if (bucket.manifest(held.segment().key()).info().maxTimestampMs() >= timestampMs) {
        long indexed =
            bucket
                .footer(held.segment().key())
                .offsetBefore(
                    timestampMs, at -> maxTimestampAt(bucket, history.partition(), held, at));
        return Math.max(offset, indexed);
      }
      offset = held.lastOffset() + 1;
    }
    return offset;
  }

  /**
   * Another segment answers for offsets outside {@code held}, and says nothing about this one's.
   */
  private static long maxTimestampAt(
      BucketReader bucket, PartitionId partition, Location.Held held, long offset) {
    RecordBatch batch =
        offset < held.firstOffset() || offset > held.lastOffset()
            ? null
            : new BatchCursor(bucket, partition, offset, LeaderEpochs.NONE).next();
    return batch == null ? Long.MAX_VALUE : batch.maxTimestamp();
  }

  public End run(BucketReader bucket, Sink sink) throws IOException {
    BatchCursor cursor = new BatchCursor(bucket, partition, firstOffset, LeaderEpochs.NONE);
    Transactions transactions = new Transactions(bucket, partition);
    boolean begun = false;
    while (cursor.nextOffset() <= lastOffset) {
      RecordBatch batch = cursor.next();
      if (batch == null || batch.baseOffset() > lastOffset) {
        break;
      }
      List<Record> records = batch.isControlBatch() ? List.of() : decode(batch);
      ControlRecordType outcome =
          readCommitted && batch.isTransactional() ? null : ControlRecordType.COMMIT;
      for (Record record : records) {
        begun = begun || (record.offset() >= firstOffset && record.timestamp() >= fromTimestampMs);
        if (begun && record.timestamp() > toTimestampMs) {
          return new End.LaterRecord(record.offset(), record.timestamp());
        }
        // Only now, because it reads ahead, where damage past the scan's end may lie.
        outcome = outcome == null ? transactions.of(batch) : outcome;
        if (outcome == ControlRecordType.UNKNOWN) {
          return new End.OpenTransaction(batch.baseOffset());
        }
        if (begun && record.offset() <= lastOffset && outcome == ControlRecordType.COMMIT) {
          sink.accept(record);
        }
      }
      sink.reached(batch.nextOffset());
    }
    return new End.LastOffset();
  }

  private static List<Record> decode(RecordBatch batch) {
    try {
      return Utils.toList(batch);
    } catch (KafkaException e) {
      throw new ReadException(
          "the batch that ends at offset "
              + batch.lastOffset()
              + " cannot be decoded: "
              + e.getMessage());
    }
  }
}
