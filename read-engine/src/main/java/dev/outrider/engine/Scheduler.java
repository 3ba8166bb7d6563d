package dev.outrider.engine;

import static java.util.Objects.requireNonNull;

import dev.outrider.memory.Reservation;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Admits prefetch into the memory and GET slots that demand leaves, and shares it between streams
 * by deficit round-robin over bytes. Demand never passes through here, so it is always first.
 */
final class Scheduler {
  /** What a stream earns per round: a stream of small chunks gets as many bytes as one of large. */
  private static final int QUANTUM_BYTES = 1 << 20;

  /** The rest of the budget is for demand, step-backs and responses being written. */
  private static final double WINDOWS_SHARE = 0.75;

  private static final class Turn {
    long deficitBytes;
    long wantedBytes;
  }

  private final Parts parts;
  private final Set<FetchStream> sharing = new HashSet<>();
  private final Set<FetchStream> woken = new LinkedHashSet<>();
  private final Map<FetchStream, Turn> round = new LinkedHashMap<>();
  private final Runnable resume = this::resume;
  private boolean scheduled;

  Scheduler(Parts parts) {
    this.parts = parts;
  }

  /** Counts a stream among those that share the memory for windows. */
  void share(FetchStream stream) {
    sharing.add(stream);
  }

  void unshare(FetchStream stream) {
    sharing.remove(stream);
    round.remove(stream);
  }

  /** Returns the largest window that a stream may have now. */
  long shareBytes() {
    return (long) (parts.memory().capacityBytes() * WINDOWS_SHARE / Math.max(1, sharing.size()));
  }

  /** Says that a stream's reader or downloads have moved. */
  void wake(FetchStream stream) {
    woken.add(stream);
    resume();
  }

  /** Says that memory or a GET slot may have come free. */
  void resume() {
    if (!scheduled && !(woken.isEmpty() && round.isEmpty())) {
      scheduled = true;
      parts.loop().execute(this::run);
    }
  }

  private void run() {
    scheduled = false;
    List<FetchStream> streams = List.copyOf(woken);
    woken.clear();
    for (FetchStream stream : streams) {
      FetchStream.Want want = stream.plan(shareBytes());
      if (want != null) {
        round.computeIfAbsent(stream, waiting -> new Turn()).wantedBytes = want.range().length();
      }
    }
    while (!round.isEmpty() && parts.downloader().hasRoomForPrefetch() && serveFirst()) {}
    parts.downloader().whenRoom(resume);
  }

  /** Gives the first stream of the round one step of its turn; false if memory is short. */
  private boolean serveFirst() {
    FetchStream stream = round.keySet().iterator().next();
    Turn turn = requireNonNull(round.get(stream));
    if (turn.deficitBytes < turn.wantedBytes) {
      turn.deficitBytes += QUANTUM_BYTES;
      round.put(stream, requireNonNull(round.remove(stream)));
      return true;
    }
    FetchStream.Want want = stream.plan(shareBytes());
    long cost = want == null ? 0 : Transfer.cost(parts.memory(), want.manifest(), want.range());
    if (want == null || cost > parts.memory().capacityBytes() * WINDOWS_SHARE) {
      round.remove(stream);
      return true;
    }
    turn.wantedBytes = want.range().length();
    if (turn.deficitBytes < turn.wantedBytes) {
      return true;
    }
    try (Reservation reservation = parts.memory().tryReserveForPrefetch(cost)) {
      if (reservation == null) {
        return false;
      }
      turn.deficitBytes -= turn.wantedBytes;
      stream.download(want, reservation);
      return true;
    }
  }
}
