package dev.outrider.inspect;

import static java.util.Objects.requireNonNull;

import dev.outrider.format.CorruptException;
import dev.outrider.format.LeaderEpochs;
import dev.outrider.format.PartitionId;
import dev.outrider.format.UnsupportedSegmentException;
import dev.outrider.metastore.History;
import dev.outrider.metastore.Location;
import dev.outrider.metastore.OffsetRange;
import dev.outrider.metastore.Segment;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.kafka.common.record.internal.Record;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.jspecify.annotations.Nullable;

/** Finds out whether one topic holds every record of another, at the same offsets. */
public final class Comparison {
  private final BucketReader bucket;
  private final Consumer<Finding> report;
  private long records;

  public Comparison(BucketReader bucket, Consumer<Finding> report) {
    this.bucket = bucket;
    this.report = report;
  }

  /**
   * Reports the first record of each partition that has no copy, and returns how many have one.
   *
   * @param ofCopy any partition of the topic that is to have them
   */
  public long run(List<PartitionId> originals, PartitionId ofCopy) {
    long findings = 0;
    for (PartitionId original : originals) {
      PartitionId copy = new PartitionId(ofCopy.topic(), ofCopy.topicId(), original.number());
      String lack;
      try {
        lack = firstLack(bucket.history(original), copy);
      } catch (ReadException | CorruptException | UnsupportedSegmentException e) {
        lack = "it cannot be compared with " + original + ": " + e.getMessage();
      }
      if (lack != null) {
        findings++;
        report.accept(new Finding(Finding.Kind.NOT_COPIED, copy, null, lack));
      }
    }
    if (records == 0 && findings == 0) {
      report.accept(
          new Finding(
              Finding.Kind.NOT_COPIED,
              ofCopy,
              null,
              "nothing was compared, since the other topic has no readable record"));
    }
    return records;
  }

  private @Nullable String firstLack(History original, PartitionId copy) {
    for (Segment segment : original.segments()) {
      // Its objects may have records that no reader gets today, but that could be recovered.
      if (segment.isUnreadable()) {
        return "the manifest of " + segment.key() + " cannot be read, so its records are not known";
      }
    }
    History copied = bucket.history(copy);
    long last = original.reconciledOffset().orElse(-1);
    long end = copied.reconciledOffset().orElse(-1) + 1;
    if (last >= end) {
      return "%s has offsets up to %d, and this has none from %d on"
          .formatted(original.partition(), last, end);
    }
    long from = original.startOffset().orElse(0);
    for (OffsetRange hole : original.holes()) {
      String lack = firstLack(original.partition(), copied, from, hole.first() - 1);
      if (lack != null) {
        return lack;
      }
      from = hole.last() + 1;
    }
    return last < 0 ? null : firstLack(original.partition(), copied, from, last);
  }

  private @Nullable String firstLack(PartitionId original, History copied, long first, long last) {
    Records ours = new Records(original, first, last);
    Records theirs = null;
    for (Found expected = ours.next(); expected != null; expected = ours.next()) {
      long offset = expected.record().offset();
      if (theirs == null && copied.locate(offset) instanceof Location.Held) {
        theirs = new Records(copied.partition(), offset, Long.MAX_VALUE);
      }
      Found found = theirs == null ? null : theirs.next();
      while (found != null && found.record().offset() < offset) {
        found = requireNonNull(theirs).next();
      }
      if (found == null || !expected.isSameAs(found)) {
        return "it %s offset %d of %s"
            .formatted(
                found != null && found.record().offset() == offset
                    ? "has another record at"
                    : "lacks",
                offset,
                original);
      }
      records += expected.isMarker() ? 0 : 1;
    }
    return null;
  }

  /** An export changes epochs and producers' ids, so those are left out. */
  private record Found(Record record, boolean isTransactional, boolean isMarker) {
    boolean isSameAs(Found other) {
      // A marker's key says whether it commits.
      return record.offset() == other.record.offset()
          && isTransactional == other.isTransactional
          && isMarker == other.isMarker
          && Objects.equals(record.key(), other.record.key())
          && (isMarker
              || (record.timestamp() == other.record.timestamp()
                  && Objects.equals(record.value(), other.record.value())
                  && Arrays.equals(record.headers(), other.record.headers())));
    }
  }

  /** The records of some offsets, one by one. */
  private final class Records {
    private final BatchCursor batches;
    private final long first;
    private final long last;
    private Iterator<Record> rest = Collections.emptyIterator();
    private boolean isTransactional;
    private boolean isMarker;

    Records(PartitionId partition, long first, long last) {
      this.batches = new BatchCursor(bucket, partition, first, LeaderEpochs.NONE);
      this.first = first;
      this.last = last;
    }

    @Nullable Found next() {
      while (true) {
        while (rest.hasNext()) {
          Record record = rest.next();
          if (record.offset() >= first) {
            return new Found(record, isTransactional, isMarker);
          }
        }
        RecordBatch batch = batches.nextOffset() > last ? null : batches.next();
        if (batch == null) {
          return null;
        }
        rest = batch.iterator();
        isTransactional = batch.isTransactional();
        isMarker = batch.isControlBatch();
      }
    }
  }
}
