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

  /** The bytes of one response. If one of them is where it belongs in the object, all are. */
  public static final class Body {
    /** Set and read by whoever checks the bytes. */
    public boolean isInPlace;
  }

  private record Part(Lease bytes, Body body) {
    Part slice(long from, long to) {
      return new Part(bytes.slice((int) from, (int) to), body);
    }
  }

  private final TreeMap<Long, Part> landed = new TreeMap<>();

  public boolean isEmpty() {
    return landed.isEmpty();
  }

  /** Returns how many bytes have landed from {@code from} up to {@code to}. */
  public long bytesWithin(long from, long to) {
    long bytes = 0;
    for (Map.Entry<Long, Part> piece : overlapping(from, to).entrySet()) {
      bytes += Math.min(to, endOf(piece)) - Math.max(from, piece.getKey());
    }
    return bytes;
  }

  /** Takes over the bytes of one response, in place of any that were at their position. */
  public void land(long position, Lease bytes) {
    discard(position, position + bytes.length());
    landed.put(position, new Part(bytes, new Body()));
  }

  /** Returns the bodies that a range has landed from, each by where its part begins. */
  public NavigableMap<Long, Body> bodies(long from, long to) {
    NavigableMap<Long, Body> bodies = new TreeMap<>();
    overlapping(from, to).forEach((start, part) -> bodies.put(start, part.body()));
    return bodies;
  }

  /** Returns the first position at or after {@code from} that has not landed. */
  public long contiguousEnd(long from) {
    long end = from;
    for (Map.Entry<Long, Part> piece : from(from).entrySet()) {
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
            (start, part) ->
                parts.add(
                    part.bytes()
                        .slice(
                            (int) Math.max(from - start, 0),
                            (int) Math.min(to - start, part.bytes().length()))));
    return Lease.join(parts);
  }

  /** Drops whatever has landed in a range. */
  public void discard(long from, long to) {
    overlapping(from, to)
        .forEach(
            (start, part) -> {
              landed.remove(start);
              if (start < from) {
                landed.put(start, part.slice(0, from - start));
              }
              if (start + part.bytes().length() > to) {
                landed.put(to, part.slice(to - start, part.bytes().length()));
              }
              part.bytes().close();
            });
  }

  /** Drops the pieces that the filter picks, and returns how many bytes they held. */
  public long discardIf(RangeFilter filter) {
    long discarded = 0;
    for (var pieces = landed.entrySet().iterator(); pieces.hasNext(); ) {
      Map.Entry<Long, Part> piece = pieces.next();
      if (filter.test(piece.getKey(), endOf(piece))) {
        discarded += piece.getValue().bytes().length();
        piece.getValue().bytes().close();
        pieces.remove();
      }
    }
    return discarded;
  }

  private NavigableMap<Long, Part> from(long position) {
    Map.Entry<Long, Part> floor = landed.floorEntry(position);
    return landed.tailMap(
        floor != null && endOf(floor) > position ? floor.getKey() : position, true);
  }

  private Map<Long, Part> overlapping(long from, long to) {
    return from < to && !landed.isEmpty() ? new TreeMap<>(from(from).headMap(to, false)) : Map.of();
  }

  private static long endOf(Map.Entry<Long, Part> piece) {
    return piece.getKey() + piece.getValue().bytes().length();
  }
}
