package dev.outrider.engine.pages;

import dev.outrider.download.Reassembly;
import dev.outrider.format.ByteRange;
import dev.outrider.format.Sorted;
import dev.outrider.loop.Futures;
import dev.outrider.memory.Lease;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of one segment that are not verified yet: those in transfers, and those that have
 * landed.
 */
final class Arrivals {
  final Reassembly landed = new Reassembly();
  private final List<Transfer> transfers = new ArrayList<>();

  /** {@code onEnded} gets the failure, or null once the bytes have landed. */
  void add(Transfer transfer, BiConsumer<ByteRange, @Nullable Throwable> onEnded) {
    ByteRange range = transfer.range;
    transfers.add(
        Sorted.countWhile(transfers.size(), i -> transfers.get(i).range.from() < range.from()),
        transfer);
    Futures.then(
        transfer.landed,
        bytes -> {
          transfers.remove(transfer);
          land(range, bytes, transfer.bodyStarts());
          onEnded.accept(range, null);
        },
        failure -> {
          transfers.remove(transfer);
          onEnded.accept(range, failure);
        });
  }

  private void land(ByteRange range, Lease bytes, List<Long> bodyStarts) {
    try (bytes) {
      for (int i = 0; i < bodyStarts.size(); i++) {
        long from = bodyStarts.get(i);
        long to = i + 1 < bodyStarts.size() ? bodyStarts.get(i + 1) : range.to();
        landed.land(from, bytes.slice((int) (from - range.from()), (int) (to - range.from())));
      }
    }
  }

  /** Returns the first position from {@code from} on that has neither landed nor been asked for. */
  long requestedEnd(long from) {
    long end = landed.contiguousEnd(from);
    for (Transfer transfer : transfers) {
      // The transfers are sorted, so one pass follows those that adjoin.
      if (transfer.range.from() <= end && end < transfer.range.to()) {
        end = landed.contiguousEnd(transfer.range.to());
      }
    }
    return end;
  }

  /** Returns where the next bytes after a position begin, or the largest long. */
  long nextStart(long position) {
    long start = landed.nextStart(position);
    for (Transfer transfer : transfers) {
      start = transfer.range.from() > position ? Math.min(start, transfer.range.from()) : start;
    }
    return start;
  }

  boolean isTransferring(ByteRange range) {
    return transfers.stream().anyMatch(transfer -> transfer.range.overlaps(range));
  }

  void promote(ByteRange range) {
    List.copyOf(transfers).stream()
        .filter(transfer -> transfer.range.overlaps(range))
        .forEach(Transfer::promote);
  }

  void cancel(Predicate<ByteRange> mayGo, boolean evenDemand) {
    // Back to front, so that a freed slot does not start a transfer that is about to be cancelled.
    for (int i = transfers.size() - 1; i >= 0; i--) {
      if (mayGo.test(transfers.get(i).range) && transfers.get(i).tryCancel(evenDemand)) {
        transfers.remove(i);
      }
    }
  }

  long bytesWithin(ByteRange range) {
    long bytes = landed.bytesWithin(range.from(), range.to());
    for (Transfer transfer : transfers) {
      bytes += transfer.range.overlapBytes(range);
    }
    return bytes;
  }

  boolean isEmpty() {
    return transfers.isEmpty() && landed.isEmpty();
  }
}
