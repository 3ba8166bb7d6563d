package dev.outrider.download;

import dev.outrider.memory.Lease;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Bytes of one object that have landed in any order, to be taken out in order. */
public final class Reassembly {
  /** Says whether a range, its end excluded, should go. */
  public interface RangeFilter {
    boolean test(long from, long to);
  }

  private final TreeMap<Long, Lease> landed = new TreeMap<>();

  public boolean isEmpty() {
    return landed.isEmpty();
  }

  /** Returns how many bytes have landed from {@code from} up to {@code to}. */
  public long bytesWithin(long from, long to) {
    return overlapping(from, to).entrySet().stream()
        .mapToLong(piece -> Math.min(to, endOf(piece)) - Math.max(from, piece.getKey()))
        .sum();
  }

  /** Takes over bytes that have landed, in place of any that were at their position. */
  public void land(long position, Lease bytes) {
    discard(position, position + bytes.length());
    landed.put(position, bytes);
  }

  /** Returns the first position at or after {@code from} that has not landed. */
  public long contiguousEnd(long from) {
    long end = from;
    for (Map.Entry<Long, Lease> piece : from(from).entrySet()) {
      if (piece.getKey() > end) {
        break;
      }
      end = Math.max(end, endOf(piece));
    }
    return end;
  }

  /** Returns the first position after {@code position} at which a piece begins, if any. */
  public long nextStart(long position) {
    Long start = landed.higherKey(position);
    return start == null ? Long.MAX_VALUE : start;
  }

  /** Returns a lease on a range, all of which must have landed. */
  public Lease slice(long from, long to) {
    if (contiguousEnd(from) < to) {
      throw new IllegalArgumentException("bytes " + from + " to " + to + " have not all landed");
    }
    List<Lease> parts = new ArrayList<>();
    overlapping(from, to)
        .forEach(
            (start, bytes) ->
                parts.add(
                    bytes.slice(
                        (int) Math.max(from - start, 0),
                        (int) Math.min(to - start, bytes.length()))));
    return Lease.join(parts);
  }

  /** Drops whatever has landed in a range. */
  public void discard(long from, long to) {
    overlapping(from, to)
        .forEach(
            (start, bytes) -> {
              landed.remove(start);
              if (start < from) {
                landed.put(start, bytes.slice(0, (int) (from - start)));
              }
              if (start + bytes.length() > to) {
                landed.put(to, bytes.slice((int) (to - start), bytes.length()));
              }
              bytes.close();
            });
  }

  /** Drops the pieces that the filter picks, and returns how many bytes they held. */
  public long discardIf(RangeFilter filter) {
    long discarded = 0;
    for (var pieces = landed.entrySet().iterator(); pieces.hasNext(); ) {
      Map.Entry<Long, Lease> piece = pieces.next();
      if (filter.test(piece.getKey(), endOf(piece))) {
        discarded += piece.getValue().length();
        piece.getValue().close();
        pieces.remove();
      }
    }
    return discarded;
  }

  private NavigableMap<Long, Lease> from(long position) {
    Map.Entry<Long, Lease> floor = landed.floorEntry(position);
    return landed.tailMap(
        floor != null && endOf(floor) > position ? floor.getKey() : position, true);
  }

  private Map<Long, Lease> overlapping(long from, long to) {
    return from < to ? new TreeMap<>(from(from).headMap(to, false)) : Map.of();
  }

  private static long endOf(Map.Entry<Long, Lease> piece) {
    return piece.getKey() + piece.getValue().length();
  }
}
