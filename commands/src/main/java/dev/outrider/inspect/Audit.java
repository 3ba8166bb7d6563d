package dev.outrider.inspect;

import dev.outrider.format.ByteRange;
import dev.outrider.format.CorruptException;
import dev.outrider.format.Footer;
import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import dev.outrider.format.UnsupportedSegmentException;
import dev.outrider.inspect.Finding.Kind;
import dev.outrider.metastore.History;
import dev.outrider.metastore.Location;
import dev.outrider.metastore.OffsetRange;
import dev.outrider.metastore.Segment;
import dev.outrider.store.StoreException;
import java.io.InterruptedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Checks partitions segment by segment. A store that fails stops it; damage is only a finding. */
public final class Audit {
  private final BucketReader bucket;
  private final boolean deep;
  private final Consumer<Finding> report;
  private final Map<PartitionId, OffsetRange> tiered;
  private final Map<PartitionId, List<OffsetRange>> lacking = new LinkedHashMap<>();
  private long segments;

  public final KeyCounts keys = new KeyCounts();

  /**
   * With {@code deep}, it downloads every segment and checks every batch. {@code tiered} are the
   * offsets that a cluster, asked before this begins, takes to be in the bucket.
   */
  public Audit(
      BucketReader bucket,
      Map<PartitionId, OffsetRange> tiered,
      boolean deep,
      Consumer<Finding> report) {
    this.bucket = bucket;
    this.deep = deep;
    this.tiered = tiered;
    this.report = report;
  }

  /** Returns how many segments have been looked at. */
  public long segments() {
    return segments;
  }

  /** Checks partitions, and tells {@code progress} what fraction is done. */
  public void check(List<PartitionId> partitions, Consumer<Double> progress) {
    AtomicInteger done = new AtomicInteger();
    bucket.histories(
        partitions,
        (partition, history) -> {
          int before = done.getAndIncrement();
          attempt(
              partition,
              null,
              () ->
                  check(
                      history.get(), part -> progress.accept((before + part) / partitions.size())));
        });
  }

  private void check(History history, Consumer<Double> progress) {
    keys.add(history);
    for (OffsetRange hole : history.holes()) {
      found(Kind.HOLE, history.partition(), "no readable segment holds the offsets " + hole);
    }
    checkEnds(history);
    checkOrder(history);
    List<Segment> withManifest =
        history.segments().stream()
            .filter(
                segment ->
                    segment.isUnreadable() || segment.condition() == Segment.Condition.COMPLETE)
            .toList();
    AtomicInteger done = new AtomicInteger();
    bucket.footers(
        withManifest,
        (segment, footer) -> {
          Kind failed =
              attempt(
                  history.partition(), segment.key(), () -> checkContent(segment, footer.get()));
          // Damaged indexes, or an object of the wrong size, leave records that can be read.
          if (deep && !segment.isUnreadable() && (failed == null || failed == Kind.CORRUPT)) {
            attempt(
                history.partition(),
                segment.key(),
                () -> DeepCheck.run(bucket, segment.key(), report));
          }
          progress.accept((double) done.incrementAndGet() / withManifest.size());
        });
  }

  /** The bucket alone cannot tell a lost end from retention, or from records not yet tiered. */
  private void checkEnds(History history) {
    OffsetRange expected = tiered.get(history.partition());
    if (expected == null) {
      return;
    }
    long last = history.reconciledOffset().orElse(-1);
    long first = last < 0 ? 0 : history.startOffset().orElse(0);
    List<OffsetRange> ends =
        Stream.of(
                new OffsetRange(expected.first(), Math.min(first - 1, expected.last())),
                new OffsetRange(Math.max(last + 1, expected.first()), expected.last()))
            .filter(
                end ->
                    end.first() <= end.last()
                        && !(history.locate(end.first()) instanceof Location.Unreadable))
            .toList();
    if (!ends.isEmpty()) {
      lacking.put(history.partition(), ends);
    }
  }

  /**
   * Reports the ends that the bucket lacks, unless the cluster's retention has passed them since.
   */
  public void reportMissing(Cluster cluster) throws InterruptedIOException {
    Map<PartitionId, Long> earliest =
        lacking.isEmpty() ? Map.of() : cluster.earliest(lacking.keySet());
    lacking.forEach(
        (partition, ends) -> {
          for (OffsetRange end : ends) {
            long first = Math.max(end.first(), earliest.getOrDefault(partition, 0L));
            if (first <= end.last()) {
              found(
                  Kind.MISSING,
                  partition,
                  "the cluster has tiered the offsets "
                      + new OffsetRange(first, end.last())
                      + ", but no segment under this prefix holds them");
            }
          }
        });
  }

  private void checkOrder(History history) {
    long covered = -1;
    for (Segment segment : history.segments()) {
      segments++;
      long last = history.lastOffsetOf(segment);
      if (segment.condition() == Segment.Condition.UNFINISHED) {
        found(
            Kind.UNFINISHED,
            segment,
            "it has no manifest, so it is no segment: an upload or deletion has not finished");
      } else if (segment.condition() == Segment.Condition.HALF_DELETED) {
        found(
            Kind.HALF_DELETED,
            segment,
            "it has a manifest, but its .log or .indexes object is gone");
      } else if (segment.condition() == Segment.Condition.COMPLETE) {
        if (last < segment.endOffset()) {
          found(
              Kind.SUPERSEDED,
              segment,
              "a newer leader's history replaces the offsets "
                  + new OffsetRange(last + 1, segment.endOffset()));
        }
        if (Math.min(covered, last) >= segment.startOffset()) {
          found(
              Kind.OVERLAPPING,
              segment,
              "another segment also holds the offsets "
                  + new OffsetRange(segment.startOffset(), Math.min(covered, last)));
        }
        covered = last >= segment.startOffset() ? Math.max(covered, last) : covered;
      }
    }
  }

  private void checkContent(Segment segment, Footer footer) {
    int size = footer.manifest().segmentBytes();
    long expected = footer.manifest().chunks().stored(new ByteRange(0, size)).to();
    if (size > 0 && segment.logBytes() != expected) {
      found(
          Kind.CORRUPT,
          segment,
          "its .log object has " + segment.logBytes() + " bytes, expected " + expected);
      return;
    }
    String damage = footer.indexDamage();
    if (damage != null) {
      found(Kind.DAMAGED_INDEX, segment, damage);
    }
    var unused = footer.leaderEpochs();
  }

  /** Returns what it has reported, if the check failed. */
  private @Nullable Kind attempt(
      PartitionId partition, @Nullable SegmentKey segment, Runnable check) {
    try {
      check.run();
      return null;
    } catch (CorruptException | UnsupportedSegmentException | StoreException e) {
      report.accept(new Finding(kindOf(e), partition, segment, String.valueOf(e.getMessage())));
      return kindOf(e);
    }
  }

  private static Kind kindOf(RuntimeException failure) {
    if (failure instanceof StoreException store) {
      return switch (store.kind()) {
        case NOT_FOUND -> Kind.HALF_DELETED;
        case WRONG_SIZE -> Kind.CORRUPT;
        case REFUSED, THROTTLED, UNAVAILABLE -> throw store;
      };
    }
    return failure instanceof CorruptException ? Kind.CORRUPT : Kind.UNSUPPORTED;
  }

  private void found(Kind kind, PartitionId partition, String detail) {
    report.accept(new Finding(kind, partition, null, detail));
  }

  private void found(Kind kind, Segment segment, String detail) {
    report.accept(new Finding(kind, segment.key().partition(), segment.key(), detail));
  }
}
