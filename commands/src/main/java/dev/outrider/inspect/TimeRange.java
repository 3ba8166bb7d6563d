package dev.outrider.inspect;

import dev.outrider.engine.FetchRequest;
import dev.outrider.format.CorruptException;
import dev.outrider.format.LeaderEpochs;
import dev.outrider.format.UnsupportedSegmentException;
import dev.outrider.metastore.History;
import dev.outrider.metastore.Location;
import dev.outrider.metastore.OverloadedException;
import dev.outrider.metastore.TooLargeException;
import dev.outrider.store.Retries;
import dev.outrider.store.StoreException;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.DefaultRecordBatch;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.jspecify.annotations.Nullable;

/** The timestamps at which tiered records begin and end. Each is null if it is not known. */
public record TimeRange(@Nullable Long firstMs, @Nullable Long lastMs) {
  public static final TimeRange UNKNOWN = new TimeRange(null, null);

  /**
   * Returns the timestamp of a partition's first record, and the largest in its last segment. A
   * manifest has only the latter, so the first batch is downloaded.
   *
   * @param unreadable hears why an end is not known
   */
  public static TimeRange of(BucketReader bucket, History history, Consumer<String> unreadable) {
    List<Location.Held> timeline =
        history.timeline().stream().filter(held -> held.segment().segmentBytes() > 0).toList();
    if (timeline.isEmpty()) {
      return UNKNOWN;
    }
    FetchRequest first =
        new FetchRequest(
            history.partition(), timeline.get(0).firstOffset(), 1, LeaderEpochs.NONE, true);
    Location.Held last = timeline.get(timeline.size() - 1);
    return new TimeRange(
        known(() -> firstTimestamp(bucket.fetch(first)), unreadable),
        known(() -> bucket.manifest(last.segment().key()).info().maxTimestampMs(), unreadable));
  }

  /** From the header alone, so that nothing has to be decompressed. */
  private static long firstTimestamp(BucketReader.Fetched fetched) {
    RecordBatch batch = MemoryRecords.readableRecords(fetched.batches()).firstBatch();
    if (batch == null) {
      return RecordBatch.NO_TIMESTAMP;
    }
    // Compaction can clear the header's first timestamp, or put a time of its own there.
    return batch instanceof DefaultRecordBatch header
            && header.timestampType() == TimestampType.CREATE_TIME
            && header.deleteHorizonMs().isEmpty()
            && header.baseTimestamp() >= 0
        ? header.baseTimestamp()
        : batch.maxTimestamp();
  }

  private static @Nullable Long known(LongSupplier read, Consumer<String> unreadable) {
    try {
      long timestampMs = read.getAsLong();
      return timestampMs < 0 ? null : timestampMs;
    } catch (StoreException
        | CorruptException
        | UnsupportedSegmentException
        | TooLargeException
        | OverloadedException e) {
      if (Retries.mayHelp(e)) {
        // The command's patience has run out, and would again for each further partition.
        throw e;
      }
      unreadable.accept(String.valueOf(e.getMessage()));
      return null;
    }
  }

  /** Returns the range that covers what is known of both. */
  public TimeRange with(TimeRange other) {
    return new TimeRange(
        either(firstMs, other.firstMs, Math::min), either(lastMs, other.lastMs, Math::max));
  }

  private static @Nullable Long either(
      @Nullable Long one, @Nullable Long other, BinaryOperator<Long> choose) {
    if (one == null || other == null) {
      return one == null ? other : one;
    }
    return choose.apply(one, other);
  }
}
