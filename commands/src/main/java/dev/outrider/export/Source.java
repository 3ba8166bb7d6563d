package dev.outrider.export;

import static java.util.Objects.requireNonNullElse;

import dev.outrider.engine.FailureKind;
import dev.outrider.engine.FetchOutcome;
import dev.outrider.engine.FetchRequest;
import dev.outrider.format.CorruptException;
import dev.outrider.format.Damage;
import dev.outrider.format.LeaderEpochs;
import dev.outrider.format.PartitionId;
import dev.outrider.inspect.BucketReader;
import dev.outrider.inspect.RecordScan;
import dev.outrider.metastore.History;
import dev.outrider.metastore.Location;
import dev.outrider.metastore.Segment;
import java.nio.ByteBuffer;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.jspecify.annotations.Nullable;

/** Reads a log by offset, and finds out how far a loss reaches. */
final class Source {
  private static final int FETCH_BYTES = 1 << 20;

  /** Each has the engine's own retries in it, and finds the download further along. */
  private static final int ATTEMPTS = 3;

  /** What lies at an offset, according to a history. */
  sealed interface Step {
    History history();
  }

  /** Whole, verified batches of one segment, which the receiver may change. */
  record Batches(History history, ByteBuffer bytes) implements Step {}

  /** Compaction has left no record before {@code nextOffset}. */
  record Compacted(History history, long nextOffset) implements Step {}

  /**
   * Nothing can be read before {@code nextOffset}, which is the largest long if nothing follows.
   */
  record Lost(History history, long nextOffset, String reason) implements Step {}

  private final BucketReader bucket;
  private final PartitionId partition;

  Source(BucketReader bucket, PartitionId partition) {
    this.bucket = bucket;
    this.partition = partition;
  }

  History history() {
    return bucket.history(partition);
  }

  /**
   * Throws if a segment needs a key or a format that is not to be had. Even where other segments
   * hold its offsets, it may be the one that shows a newer leader to have replaced them.
   */
  void refuseUnsupported(History history) {
    for (Segment segment : history.segments()) {
      if (segment.condition() == Segment.Condition.UNSUPPORTED) {
        bucket.manifest(segment.key());
      }
    }
  }

  /**
   * Returns the first offset of an export, which is where a batch or the bucket's log begins or
   * ends.
   */
  long offsetOf(Start start, History history, long ifEmpty) throws Stop {
    long first = history.startOffset().orElse(ifEmpty);
    long end = history.reconciledOffset().orElse(first - 1) + 1;
    if (start instanceof Start.AtOffset at && at.offset() > end) {
      throw new Stop(
          "--from %d is beyond the bucket, which ends before offset %d; --from end starts there"
              .formatted(at.offset(), end));
    } else if (start instanceof Start.AtOffset at) {
      return firstBatch(Math.max(first, at.offset()), first, end, batch -> true);
    } else if (start instanceof Start.AtTime at) {
      long before = RecordScan.offsetBefore(bucket, history, at.timestampMs());
      return firstBatch(before, first, end, batch -> batch.maxTimestamp() >= at.timestampMs());
    }
    return start instanceof Start.End ? end : first;
  }

  /** A loss on the way is where the export begins, so that it is reported as any other is. */
  private long firstBatch(long from, long first, long end, Predicate<RecordBatch> isWanted) {
    long offset = from;
    while (offset < end) {
      Step step = at(offset);
      if (step instanceof Batches batches) {
        for (RecordBatch batch : MemoryRecords.readableRecords(batches.bytes()).batches()) {
          if (isWanted.test(batch)) {
            return Math.max(first, batch.baseOffset());
          }
          offset = batch.nextOffset();
        }
      } else if (step instanceof Compacted compacted) {
        offset = compacted.nextOffset();
      } else {
        return offset;
      }
    }
    return end;
  }

  /** A failure of the store, or a missing key, is no loss: it is thrown. */
  Step at(long offset) {
    BucketReader.Fetched fetched;
    try {
      fetched = fetch(offset);
    } catch (RuntimeException e) {
      if (FailureKind.of(e) != FailureKind.CORRUPT) {
        throw e;
      }
      return damaged(offset, e);
    }
    FetchOutcome outcome = fetched.outcome();
    if (outcome instanceof FetchOutcome.Batches batches) {
      return new Batches(batches.history(), fetched.batches());
    } else if (outcome instanceof FetchOutcome.Purged purged) {
      return new Lost(history(), purged.startOffset(), "retention has deleted them");
    } else if (outcome instanceof FetchOutcome.Cede cede) {
      return absent(cede.history(), offset, cede.nextOffset());
    } else if (outcome instanceof FetchOutcome.MissingSegment missing) {
      return absent(history(), offset, missing.hole().first());
    }
    throw new IllegalStateException("a fetch without an epoch was answered with " + outcome);
  }

  private static Step absent(History history, long offset, long firstAbsent) {
    if (firstAbsent > offset) {
      return new Compacted(history, firstAbsent);
    }
    // The history may be newer than the answer, and then the next fetch has the records.
    return history.locate(offset) instanceof Location.Held
        ? new Compacted(history, offset)
        : new Lost(history, nextSegment(history, offset), "no segment in the bucket holds them");
  }

  private Step damaged(long offset, RuntimeException failure) {
    History history = history();
    Damage damage = damageOf(failure);
    if (damage != null && damage.nextOffset() > offset) {
      // The cause has the fault alone, without the advice for consumers.
      String fault = requireNonNullElse(failure.getCause(), failure).getMessage();
      return new Lost(
          history,
          damage.nextOffset(),
          fault + (damage.certain() ? "" : " (sound batches may lie within the damage)"));
    }
    String fault = failure.getMessage();
    if (history.locate(offset) instanceof Location.Held held) {
      return new Lost(
          history,
          held.lastOffset() + 1,
          fault + " (no end of the damage was found in the segment)");
    }
    long next = nextSegment(history, offset);
    return new Lost(
        history,
        next,
        fault + (next == Long.MAX_VALUE ? " (how many more offsets it held is unknown)" : ""));
  }

  /** Unreadable segments count, so that one that only lacks its key is not passed with a hole. */
  private static long nextSegment(History history, long offset) {
    return LongStream.concat(
            history.timeline().stream().mapToLong(Location.Held::firstOffset),
            history.segments().stream()
                .filter(Segment::isUnreadable)
                .mapToLong(Segment::startOffset))
        .filter(start -> start > offset)
        .min()
        .orElse(Long.MAX_VALUE);
  }

  /** Damage that the engine could not find again may have happened on the way, so it is retried. */
  private BucketReader.Fetched fetch(long offset) {
    for (int attempt = 1; ; attempt++) {
      try {
        return bucket.fetch(
            new FetchRequest(partition, offset, FETCH_BYTES, LeaderEpochs.NONE, false));
      } catch (RuntimeException e) {
        boolean mayPass =
            switch (FailureKind.of(e)) {
              case OVERLOADED -> true;
              case CORRUPT -> damageOf(e) == null;
              default -> false;
            };
        if (attempt == ATTEMPTS || !mayPass) {
          throw e;
        }
      }
    }
  }

  private static @Nullable Damage damageOf(RuntimeException failure) {
    return failure instanceof CorruptException corrupt ? corrupt.damage() : null;
  }
}
