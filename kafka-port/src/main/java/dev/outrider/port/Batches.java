package dev.outrider.port;

import dev.outrider.buffers.Cursor;
import dev.outrider.memory.Lease;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.BaseRecords;
import org.apache.kafka.common.record.internal.DefaultRecordBatch;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.record.internal.RecordsSend;

/** Whole record batches for a response, which stay where they are until this is closed. */
record Batches(List<ByteBuffer> views, int sizeInBytes, Runnable onClose)
    implements BaseRecords, AutoCloseable {
  /** Takes over a lease, for its first so many bytes. */
  static Batches of(Lease lease, int bytes) {
    return new Batches(new Cursor(lease.views()).views(bytes), bytes, lease::close);
  }

  /**
   * Returns a batch without records, such as Kafka's cleaner leaves. It moves a client past offsets
   * that compaction has removed, where no record follows that would.
   */
  static Batches empty(long firstOffset, long lastOffset) {
    ByteBuffer header = ByteBuffer.allocate(DefaultRecordBatch.RECORD_BATCH_OVERHEAD);
    DefaultRecordBatch.writeEmptyHeader(
        header,
        RecordBatch.MAGIC_VALUE_V2,
        RecordBatch.NO_PRODUCER_ID,
        RecordBatch.NO_PRODUCER_EPOCH,
        RecordBatch.NO_SEQUENCE,
        firstOffset,
        lastOffset,
        RecordBatch.NO_PARTITION_LEADER_EPOCH,
        TimestampType.CREATE_TIME,
        RecordBatch.NO_TIMESTAMP,
        false,
        false);
    return new Batches(List.of(header.clear()), header.capacity(), () -> {});
  }

  @Override
  public RecordsSend<? extends BaseRecords> toSend() {
    throw new UnsupportedOperationException("only an Answer writes these");
  }

  @Override
  public void close() {
    onClose.run();
  }
}
