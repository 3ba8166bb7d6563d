package dev.outrider.engine;

import static java.util.Objects.requireNonNull;

import dev.outrider.loop.EventLoop;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Lets streams take turns at the memory and GET slots that demand leaves, by deficit round-robin
 * over bytes. Demand never passes through here, so it is always first.
 */
final class Scheduler {
  /** What a stream earns per round: a stream of small chunks gets as many bytes as one of large. */
  private static final int QUANTUM_BYTES = 1 << 20;

  private static final class Turn {
    long deficitBytes;
    long wantedBytes;
  }

  private final EventLoop loop;
  private final WorkingSet workingSet;
  private final Map<FetchStream, Turn> round = new LinkedHashMap<>();
  private final Runnable resume = this::resume;
  private boolean scheduled;

  Scheduler(EventLoop loop, WorkingSet workingSet) {
    this.loop = loop;
    this.workingSet = workingSet;
  }

  /** Says that a stream may want a chunk, because its reader, share or downloads have moved. */
  void wake(FetchStream stream) {
    round.computeIfAbsent(stream, waiting -> new Turn());
    resume();
  }

  void remove(FetchStream stream) {
    round.remove(stream);
  }

  private void resume() {
    if (!scheduled && !round.isEmpty()) {
      scheduled = true;
      loop.execute(
          () -> {
            scheduled = false;
            while (!round.isEmpty() && serveFirst()) {}
          });
    }
  }

  /** Gives the first stream of the round one step of its turn; false if it must wait for room. */
  private boolean serveFirst() {
    FetchStream stream = round.keySet().iterator().next();
    Turn turn = requireNonNull(round.get(stream));
    if (turn.deficitBytes < turn.wantedBytes) {
      turn.deficitBytes += QUANTUM_BYTES;
      round.put(stream, requireNonNull(round.remove(stream)));
      return true;
    }
    Want want = stream.nextWant();
    if (want == null) {
      round.remove(stream);
      return true;
    }
    turn.wantedBytes = want.range().length();
    if (turn.deficitBytes < turn.wantedBytes) {
      return true;
    }
    stream.reachFor(want);
    if (!workingSet.prefetch(want, resume)) {
      return false;
    }
    turn.deficitBytes -= turn.wantedBytes;
    return true;
  }
}
