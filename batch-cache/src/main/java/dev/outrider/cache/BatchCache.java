package dev.outrider.cache;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.outrider.format.Boundary;
import dev.outrider.format.ByteRange;
import dev.outrider.format.SegmentKey;
import dev.outrider.format.Sorted;
import dev.outrider.memory.Lease;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds runs by position or offset, and gives up the least recently used first.
 *
 * <p>Caffeine keeps the order of use and expires what no one reads. Its size policy is left off on
 * purpose: it favours what was read often, and in a replay the valuable data has not been read yet.
 */
public final class BatchCache {
  private final Cache<Run, Run> byUse;
  private final Map<SegmentKey, List<Run>> byPosition = new HashMap<>();

  /** Expired runs wait here for {@link #expire}, so that no look-up takes one from a caller. */
  private final Set<Run> expired = new LinkedHashSet<>();

  private long cachedBytes;

  private long unreadBytes;
  private long evictedUnreadBytes;

  public BatchCache(Duration expireAfterAccess, LongSupplier nanoTime) {
    this.byUse =
        Caffeine.newBuilder()
            .expireAfterAccess(expireAfterAccess)
            .ticker(nanoTime::getAsLong)
            // Expiry then happens inside our own calls, on the loop.
            .executor(Runnable::run)
            .<Run, Run>evictionListener((run, same, cause) -> expired.add(requireNonNull(run)))
            .build();
  }

  /** Takes over a run, in place of any that it overlaps. */
  public void add(Run run) {
    evictIf(run.segment(), other -> other.range().overlaps(run.range()));
    List<Run> runs = byPosition.computeIfAbsent(run.segment(), segment -> new ArrayList<>());
    runs.add(countEndedBy(runs, end -> end.position() <= run.start().position()), run);
    byUse.put(run, run);
    cachedBytes += run.length();
    unreadBytes += run.length();
  }

  /** Makes two runs of one, so that the part before a boundary in it can be evicted alone. */
  public void split(Run run, Boundary at) {
    List<Run> halves = List.of(run.part(run.start(), at), run.part(at, run.end()));
    List<Run> runs = runsOf(run.segment());
    int index = runs.indexOf(run);
    runs.remove(index);
    runs.addAll(index, halves);
    byUse.invalidate(run);
    expired.remove(run);
    run.release();
    halves.forEach(this::renew);
  }

  /** Returns the boundary up to which runs follow each other without a gap from this one. */
  public Boundary contiguousEnd(SegmentKey segment, Boundary from) {
    List<Run> runs = runsOf(segment);
    Boundary end = from;
    for (int i = countEndedBy(runs, at -> at.position() <= from.position());
        i < runs.size() && runs.get(i).start().position() <= end.position();
        i++) {
      end = runs.get(i).end();
    }
    return end;
  }

  /** Returns the run that holds a position, or else the next one after it. */
  public @Nullable Run atOrAfter(SegmentKey segment, long position) {
    List<Run> runs = runsOf(segment);
    int index = countEndedBy(runs, end -> end.position() <= position);
    return index < runs.size() ? runs.get(index) : null;
  }

  /** Returns the run that holds a position. */
  public @Nullable Run at(SegmentKey segment, long position) {
    Run run = atOrAfter(segment, position);
    return run != null && run.start().position() <= position ? run : null;
  }

  /** Returns the last start or end of a run that is at or before some target. */
  public @Nullable Boundary closest(SegmentKey segment, Predicate<Boundary> isAtOrBefore) {
    List<Run> runs = runsOf(segment);
    int index = countEndedBy(runs, isAtOrBefore);
    if (index < runs.size() && isAtOrBefore.test(runs.get(index).start())) {
      return runs.get(index).start();
    }
    return index > 0 ? runs.get(index - 1).end() : null;
  }

  /** Returns a lease on the positions {@code from} to {@code to} of a run, and notes the use. */
  public Lease read(Run run, long from, long to) {
    if (byUse.getIfPresent(run) == null) {
      renew(run);
    }
    unreadBytes -= run.wasRead() ? 0 : run.length();
    return run.read(from, to);
  }

  /**
   * Evicts the runs that {@code mayGo}, least recently used first, until {@code enough}. The others
   * that it meets are pinned, so that the next call need not pass them again.
   */
  public void reclaim(Predicate<Run> mayGo, BooleanSupplier enough) {
    while (!enough.getAsBoolean()) {
      // In small lots, because the cache must not change while it is being walked.
      Set<Run> oldest = byUse.policy().expireAfterAccess().orElseThrow().oldest(8).keySet();
      if (oldest.isEmpty()) {
        expire(mayGo);
        return;
      }
      for (Run run : oldest) {
        if (!enough.getAsBoolean()) {
          evictOrPin(run, mayGo);
        }
      }
    }
  }

  /** Evicts the runs that have gone unread for too long, if they {@code mayGo}. */
  public void expire(Predicate<Run> mayGo) {
    byUse.cleanUp();
    List.copyOf(expired).forEach(run -> evictOrPin(run, mayGo));
  }

  /** Must be called when more runs of a segment {@code mayGo} than before. */
  public void unpin(SegmentKey segment, Predicate<Run> mayGo) {
    for (Run run : runsOf(segment)) {
      if (run.pinned && mayGo.test(run)) {
        renew(run);
      }
    }
  }

  private void evictOrPin(Run run, Predicate<Run> mayGo) {
    if (mayGo.test(run)) {
      evict(run);
    } else {
      byUse.invalidate(run);
      expired.remove(run);
      run.pinned = true;
    }
  }

  public void evictIf(SegmentKey segment, Predicate<Run> filter) {
    runsOf(segment).stream().filter(filter).toList().forEach(this::evict);
  }

  /** Returns the segments that have a run here. */
  public List<SegmentKey> segments() {
    return List.copyOf(byPosition.keySet());
  }

  public long cachedBytes() {
    return cachedBytes;
  }

  /** Returns the part of {@link #cachedBytes} in runs that no reader has touched. */
  public long unreadBytes() {
    return unreadBytes;
  }

  /** Returns how many bytes of a range of a segment are here. */
  public long cachedBytes(SegmentKey segment, ByteRange range) {
    return runsOf(segment).stream().mapToLong(run -> range.overlapBytes(run.range())).sum();
  }

  /** Returns the bytes of all runs that were evicted before any reader touched them. */
  public long evictedUnreadBytes() {
    return evictedUnreadBytes;
  }

  private void renew(Run run) {
    byUse.put(run, run);
    expired.remove(run);
    run.pinned = false;
  }

  private void evict(Run run) {
    byUse.invalidate(run);
    expired.remove(run);
    List<Run> runs = runsOf(run.segment());
    runs.remove(run);
    if (runs.isEmpty()) {
      byPosition.remove(run.segment());
    }
    cachedBytes -= run.length();
    if (!run.wasRead()) {

      unreadBytes -= run.length();
      evictedUnreadBytes += run.length();
    }
    run.release();
  }

  private List<Run> runsOf(SegmentKey segment) {
    return byPosition.getOrDefault(segment, List.of());
  }

  /** Ends rise in both position and offset, so one search serves both kinds of reader. */
  private static int countEndedBy(List<Run> runs, Predicate<Boundary> isAtOrBefore) {
    return Sorted.countWhile(runs.size(), i -> isAtOrBefore.test(runs.get(i).end()));
  }
}
