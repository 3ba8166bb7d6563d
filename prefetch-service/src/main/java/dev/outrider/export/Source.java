package dev.outrider.export;

import dev.outrider.engine.FailureKind;
import dev.outrider.engine.FetchOutcome;
import dev.outrider.engine.FetchRequest;
import dev.outrider.format.LeaderEpochs;
import dev.outrider.format.LogId;
import dev.outrider.metastore.Extent;
import dev.outrider.metastore.History;
import dev.outrider.metastore.Location;
import dev.outrider.sidecar.BucketReader;
import java.nio.ByteBuffer;
import java.util.stream.LongStream;

/** Reads a log by offset, and finds out how far a loss reaches. */
final class Source {
  private static final int FETCH_BYTES = 1 << 20;

  /** Each has the engine's own retries in it, and finds the download further along. */
  private static final int ATTEMPTS = 3;

  /** What lies at an offset, according to a history. */
  sealed interface Step {
    History history();
  }

  /** Whole, verified batches of one extent, which the receiver may change. */
  record Batches(History history, ByteBuffer bytes) implements Step {}

  /** Compaction has left no record before {@code nextOffset}. */
  record Compacted(History history, long nextOffset) implements Step {}

  /** Nothing can be read before {@code nextOffset}, which is the largest long if nothing follows. */
  record Lost(History history, long nextOffset, String reason) implements Step {}

  private final BucketReader bucket;
  private final LogId log;

  Source(BucketReader bucket, LogId log) {
    this.bucket = bucket;
    this.log = log;
  }

  History history() {
    return bucket.history(log);
  }

  /** A failure of the store, or a missing key, is no loss: it is thrown. */
  Step at(long offset) {
    BucketReader.Fetched fetched;
    try {
      fetched = fetch(offset, FETCH_BYTES);
    } catch (RuntimeException e) {
      if (FailureKind.of(e) != FailureKind.CORRUPT) {
        throw e;
      }
      return damaged(offset, String.valueOf(e.getMessage()));
    }
    FetchOutcome outcome = fetched.outcome();
    if (outcome instanceof FetchOutcome.Batches batches) {
      return new Batches(batches.history(), fetched.batches());
    } else if (outcome instanceof FetchOutcome.Purged purged) {
      return new Lost(history(), purged.startOffset(), "retention has deleted them");
    } else if (outcome instanceof FetchOutcome.Cede cede) {
      return absent(cede.history(), offset, cede.nextOffset());
    } else if (outcome instanceof FetchOutcome.MissingExtent missing) {
      return absent(history(), offset, missing.hole().first());
    }
    throw new IllegalStateException("a fetch without an epoch was answered with " + outcome);
  }

  private static Step absent(History history, long offset, long firstAbsent) {
    if (firstAbsent > offset) {
      return new Compacted(history, firstAbsent);
    }
    // The history may be newer than the answer, and then the next fetch has the records.
    return history.locate(offset) instanceof Location.Held
        ? new Compacted(history, offset)
        : new Lost(history, nextExtent(history, offset), "no segment in the bucket holds them");
  }

  private Step damaged(long offset, String damage) {
    History history = history();
    if (history.locate(offset) instanceof Location.Held held) {
      return new Lost(history, firstReadable(offset, held.lastOffset() + 1), damage);
    }
    long next = nextExtent(history, offset);
    return new Lost(
        history,
        next,
        next == Long.MAX_VALUE ? damage + " (how many more offsets it held is unknown)" : damage);
  }

  /** Unreadable extents count, so that one that only lacks its key is not passed with a hole. */
  private static long nextExtent(History history, long offset) {
    return LongStream.concat(
            history.timeline().stream().mapToLong(Location.Held::firstOffset),
            history.extents().stream().filter(Extent::isUnreadable).mapToLong(Extent::startOffset))
        .filter(start -> start > offset)
        .min()
        .orElse(Long.MAX_VALUE);
  }

  /** Takes ever longer steps and then halves the last, since each failed try costs downloads. */
  private long firstReadable(long damagedOffset, long limit) {
    long bad = damagedOffset;
    long good = limit;
    for (long step = 1; step < good - bad; step *= 2) {
      if (isDamaged(bad + step)) {
        bad += step;
      } else {
        good = bad + step;
      }
    }
    while (good - bad > 1) {
      long middle = bad + (good - bad) / 2;
      if (isDamaged(middle)) {
        bad = middle;
      } else {
        good = middle;
      }
    }
    return good;
  }

  private boolean isDamaged(long offset) {
    try {
      fetch(offset, 1);
      return false;
    } catch (RuntimeException e) {
      if (FailureKind.of(e) != FailureKind.CORRUPT) {
        throw e;
      }
      return true;
    }
  }

  private BucketReader.Fetched fetch(long offset, int maxBytes) {
    for (int attempt = 1; ; attempt++) {
      try {
        return bucket.fetch(new FetchRequest(log, offset, maxBytes, LeaderEpochs.NONE, false));
      } catch (RuntimeException e) {
        FailureKind kind = FailureKind.of(e);
        if (attempt == ATTEMPTS
            || (kind != FailureKind.UNAVAILABLE && kind != FailureKind.OVERLOADED)) {
          throw e;
        }
      }
    }
  }
}
