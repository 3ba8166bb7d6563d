package dev.outrider.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.MemoryRecordsBuilder;
import org.apache.kafka.common.record.internal.Record;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.utils.Utils;

/** Makes and decodes record batches with Kafka's own classes. */
public final class KafkaBatches {
  private KafkaBatches() {}

  /** Returns a batch whose content follows from its offsets and epoch alone. */
  public static byte[] batch(long baseOffset, int records, int valueBytes, int epoch) {
    return batch(RecordBatch.MAGIC_VALUE_V2, false, baseOffset, records, valueBytes, epoch);
  }

  /** Returns records in any message format; uncompressed, the older ones frame each apart. */
  public static byte[] batch(
      int magic, boolean gzip, long baseOffset, int records, int valueBytes, int epoch) {
    MemoryRecordsBuilder builder =
        MemoryRecords.builder(
            ByteBuffer.allocate(records * (valueBytes + 64) + 128),
            (byte) magic,
            gzip ? Compression.gzip().build() : Compression.NONE,
            TimestampType.CREATE_TIME,
            baseOffset,
            RecordBatch.NO_TIMESTAMP,
            epoch);
    for (long offset = baseOffset; offset < baseOffset + records; offset++) {
      byte[] value = new byte[valueBytes];
      new SplittableRandom(offset * 31 + epoch).nextBytes(value);
      builder.append(timestampOf(offset), ("key-" + offset).getBytes(UTF_8), value);
    }
    return Utils.toArray(builder.build().buffer());
  }

  /** Returns the timestamp that {@link #batch} gives the record at an offset. */
  public static long timestampOf(long offset) {
    return 1_700_000_000_000L + offset * 1000;
  }

  /** Checks the batches, and returns their data records as {@link Rows}. */
  public static List<String> rows(int partition, byte[] batches) {
    MemoryRecords records = MemoryRecords.readableRecords(ByteBuffer.wrap(batches));
    if (records.validBytes() != batches.length) {
      throw new IllegalArgumentException("the last batch is not whole");
    }
    List<String> rows = new ArrayList<>();
    for (RecordBatch batch : records.batches()) {
      batch.ensureValid();
      if (!batch.isControlBatch()) {
        for (Record record : batch) {
          rows.add(
              Rows.of(
                  partition,
                  record.offset(),
                  Utils.toNullableArray(record.key()),
                  Utils.toNullableArray(record.value())));
        }
      }
    }
    return rows;
  }
}
