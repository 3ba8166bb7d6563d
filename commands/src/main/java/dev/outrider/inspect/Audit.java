package dev.outrider.inspect;

import dev.outrider.format.ByteRange;
import dev.outrider.format.CorruptException;
import dev.outrider.format.Footer;
import dev.outrider.format.LogId;
import dev.outrider.format.SegmentKey;
import dev.outrider.format.UnsupportedSegmentException;
import dev.outrider.inspect.Finding.Kind;
import dev.outrider.metastore.Extent;
import dev.outrider.metastore.History;
import dev.outrider.metastore.Location;
import dev.outrider.metastore.OffsetRange;
import dev.outrider.store.StoreException;
import java.io.InterruptedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Checks logs segment by segment. A store that fails stops it; damage is only a finding. */
public final class Audit {
  private final BucketReader bucket;
  private final boolean deep;
  private final Consumer<Finding> report;
  private final Map<LogId, OffsetRange> tiered;
  private final Map<LogId, List<OffsetRange>> lacking = new LinkedHashMap<>();
  private long segments;

  /**
   * With {@code deep}, it downloads every segment and checks every batch. {@code tiered} are the
   * offsets that a cluster, asked before this begins, takes to be in the bucket.
   */
  public Audit(
      BucketReader bucket, Map<LogId, OffsetRange> tiered, boolean deep, Consumer<Finding> report) {
    this.bucket = bucket;
    this.deep = deep;
    this.tiered = tiered;
    this.report = report;
  }

  /** Returns how many segments have been looked at. */
  public long segments() {
    return segments;
  }

  /** Checks logs, and tells {@code progress} what fraction is done. */
  public void check(List<LogId> logs, Consumer<Double> progress) {
    AtomicInteger done = new AtomicInteger();
    bucket.histories(
        logs,
        (log, history) -> {
          int before = done.getAndIncrement();
          attempt(
              log,
              null,
              () -> check(history.get(), part -> progress.accept((before + part) / logs.size())));
        });
  }

  private void check(History history, Consumer<Double> progress) {
    for (OffsetRange hole : history.holes()) {
      report.accept(
          new Finding(
              Kind.HOLE, history.log(), null, "no readable segment holds the offsets " + hole));
    }
    checkEnds(history);
    checkOrder(history);
    List<Extent> withManifest =
        history.extents().stream()
            .filter(
                extent -> extent.isUnreadable() || extent.condition() == Extent.Condition.COMPLETE)
            .toList();
    AtomicInteger done = new AtomicInteger();
    bucket.footers(
        withManifest,
        (extent, footer) -> {
          Kind failed =
              attempt(history.log(), extent.key(), () -> checkContent(extent, footer.get()));
          // Damaged indexes, or an object of the wrong size, leave records that can be read.
          if (deep && !extent.isUnreadable() && (failed == null || failed == Kind.CORRUPT)) {
            attempt(history.log(), extent.key(), () -> DeepCheck.run(bucket, extent.key(), report));
          }
          progress.accept((double) done.incrementAndGet() / withManifest.size());
        });
  }

  /** The bucket alone cannot tell a lost end from retention, or from records not yet tiered. */
  private void checkEnds(History history) {
    OffsetRange expected = tiered.get(history.log());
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
      lacking.put(history.log(), ends);
    }
  }

  /**
   * Reports the ends that the bucket lacks, unless the cluster's retention has passed them since.
   */
  public void reportMissing(Cluster cluster) throws InterruptedIOException {
    Map<LogId, Long> earliest = lacking.isEmpty() ? Map.of() : cluster.earliest(lacking.keySet());
    lacking.forEach(
        (log, ends) -> {
          for (OffsetRange end : ends) {
            long first = Math.max(end.first(), earliest.getOrDefault(log, 0L));
            if (first <= end.last()) {
              report.accept(
                  new Finding(
                      Kind.MISSING,
                      log,
                      null,
                      "the cluster has tiered the offsets "
                          + new OffsetRange(first, end.last())
                          + ", but no segment under this prefix holds them"));
            }
          }
        });
  }

  private void checkOrder(History history) {
    long covered = -1;
    for (Extent extent : history.extents()) {
      segments++;
      long last = history.lastOffsetOf(extent);
      if (extent.condition() == Extent.Condition.UNFINISHED) {
        found(
            Kind.UNFINISHED,
            extent,
            "it has no manifest, so it is no segment: an upload or deletion has not finished");
      } else if (extent.condition() == Extent.Condition.HALF_DELETED) {
        found(
            Kind.HALF_DELETED,
            extent,
            "it has a manifest, but its .log or .indexes object is gone");
      } else if (extent.condition() == Extent.Condition.COMPLETE) {
        if (last < extent.endOffset()) {
          found(
              Kind.SUPERSEDED,
              extent,
              "a newer leader's history replaces the offsets "
                  + new OffsetRange(last + 1, extent.endOffset()));
        }
        if (Math.min(covered, last) >= extent.startOffset()) {
          found(
              Kind.OVERLAPPING,
              extent,
              "another segment also holds the offsets "
                  + new OffsetRange(extent.startOffset(), Math.min(covered, last)));
        }
        covered = last >= extent.startOffset() ? Math.max(covered, last) : covered;
      }
    }
  }

  private void checkContent(Extent extent, Footer footer) {
    int size = footer.manifest().segmentBytes();
    long expected = footer.manifest().pieces().stored(new ByteRange(0, size)).to();
    if (size > 0 && extent.logBytes() != expected) {
      found(
          Kind.CORRUPT,
          extent,
          "its .log object has " + extent.logBytes() + " bytes, expected " + expected);
      return;
    }
    String damage = footer.indexDamage();
    if (damage != null) {
      found(Kind.DAMAGED_INDEX, extent, damage);
    }
    var unused = footer.leaderEpochs();
  }

  /** Returns what it has reported, if the check failed. */
  private @Nullable Kind attempt(LogId log, @Nullable SegmentKey segment, Runnable check) {
    try {
      check.run();
      return null;
    } catch (CorruptException | UnsupportedSegmentException | StoreException e) {
      report.accept(new Finding(kindOf(e), log, segment, String.valueOf(e.getMessage())));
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

  private void found(Kind kind, Extent extent, String detail) {
    report.accept(new Finding(kind, extent.key().log(), extent.key(), detail));
  }
}
