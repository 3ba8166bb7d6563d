package dev.outrider.metastore;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;

/** The offsets from {@code first} to {@code last}, both included. */
public record OffsetRange(long first, long last) {
  static final OffsetRange ALL = new OffsetRange(0, Long.MAX_VALUE);

  /**
   * Returns at most {@code max} ranges in order that cover these, joining the closest if need be.
   */
  static List<OffsetRange> merged(List<OffsetRange> ranges, int max) {
    List<OffsetRange> merged = new ArrayList<>(ranges);
    merged.sort(Comparator.comparingLong(OffsetRange::first));
    while (merged.size() > 1) {
      IntToLongFunction gapAfter = i -> merged.get(i + 1).first - merged.get(i).last;
      int closest =
          IntStream.range(0, merged.size() - 1)
              .boxed()
              .min(Comparator.comparingLong(gapAfter::applyAsLong))
              .orElseThrow();
      if (merged.size() <= max && gapAfter.applyAsLong(closest) > 1) {
        break;
      }
      OffsetRange next = merged.remove(closest + 1);
      merged.set(
          closest,
          new OffsetRange(
              merged.get(closest).first, Math.max(merged.get(closest).last, next.last)));
    }
    return merged;
  }

  @Override
  public String toString() {
    return first + "-" + last;
  }
}
