package dev.outrider.engine.ahead;

import static java.util.Objects.requireNonNull;

import dev.outrider.cache.Run;
import dev.outrider.engine.pages.Demand;
import dev.outrider.engine.pages.Target;
import dev.outrider.engine.pages.WorkingSet;
import dev.outrider.format.Boundary;
import dev.outrider.format.ByteRange;
import dev.outrider.format.ChunkIndex;
import dev.outrider.format.Manifest;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a stream's reader is, and what must stay in memory until its next read so that nothing is
 * downloaded twice: the batches that it will step back to, the rest of the batch that it is in, and
 * the stored chunk that it is in.
 *
 * <p>A broker starts each fetch at an entry of the offset index, a batch or two before the end of
 * the last, and the plugin asks for a little more than the broker takes. How far that is in all
 * depends on batches, fetch size and the plugin's release, so it is learnt.
 */
public final class Place {
  /** Kafka's default distance between offset-index entries, by which a fetch may also step back. */
  private static final int INDEX_INTERVAL_BYTES = 4096;

  /** Smaller batches vary too much from fetch to fetch to be learnt, and one more costs little. */
  private static final int SMALL_BATCH_BYTES = 64 << 10;

  private final WorkingSet workingSet;
  private final RecentMax stepBackBytes = new RecentMax();
  private final RecentMax readBytes = new RecentMax();
  private final RecentMax strideBytes = new RecentMax();
  private final RecentMax batchBytes = new RecentMax();
  private final RecentMax keptBytes = new RecentMax();
  private Manifest manifest;
  private long position;
  private long earlyBytes;
  private long guessedBytes;

  /**
   * Whether the plugin has ever dropped what it asked for early, as it does when a reader pauses.
   */
  private boolean dropsEarlyBytes;

  private Boundary next;
  private ByteRange kept = new ByteRange(0, 0);

  /**
   * Boundaries from which the next read can be downloaded without the offset index; the last first.
   */
  private List<Boundary> landmarks = List.of();

  Place(WorkingSet workingSet, Read first) {
    this.workingSet = workingSet;
    this.manifest = first.manifest();
    this.position = first.range().from();
    this.next = manifest.start();
    if (first.kind() != Read.Kind.BY_OFFSET) {
      stepBackBytes.add(lastRun(first).largestBatchBytes());
    }
    moveTo(first, true);
  }

  /**
   * The bytes of the read must still be cached.
   *
   * @param mayStepBack false if the read overlaps the last only because the broker repeats a fetch
   */
  void moveTo(Read read, boolean mayStepBack) {
    Run last = lastRun(read);
    // Only the second read shows how much of the first the broker has left unread.
    guessedBytes = landmarks.isEmpty() ? read.range().length() / 8 : 0;
    batchBytes.add(last.largestBatchBytes());
    long steppedBack =
        mayStepBack && read.manifest().key().equals(manifest.key())
            ? Math.max(0, position - read.range().from())
            : 0;
    dropsEarlyBytes |= earlyBytes > 0 && steppedBack > Math.max(earlyBytes, read.askedBytes()) / 2;
    // A step back that is longer than the read itself says that the last read was too long, so it
    // is not learnt.
    long usualStepBack = Math.max(0, steppedBack - (dropsEarlyBytes ? earlyBytes : 0));
    stepBackBytes.add(Math.min(usualStepBack, read.askedBytes()));

    earlyBytes = read.earlyBytes();
    readBytes.add(read.range().length());
    strideBytes.add(read.askedBytes() - Math.min(steppedBack, read.askedBytes()));
    manifest = read.manifest();
    position = read.range().to();
    long smallBatch = Math.min(batchBytes.get(), SMALL_BATCH_BYTES);
    long back =
        read.kind() == Read.Kind.BY_OFFSET
            ? 0
            : (dropsEarlyBytes ? earlyBytes : 0)
                + (stepBackBytes.get() + guessedBytes) * 9 / 8
                + smallBatch
                + INDEX_INTERVAL_BYTES;
    // The next read starts on a boundary, so a batch that it could only enter midway need not stay.
    List<Boundary> far = around(position - back - 1);
    long from =
        workingSet.cutBefore(manifest, far.get(1).position() <= position ? far.get(1) : far.get(0));
    List<Boundary> near = around(position - 1);
    next = near.get(1);
    landmarks = List.of(next, near.get(0), far.get(1), far.get(0));
    // The download for this read has brought a little more than was served. That stays too, whether
    // it is verified or not.
    long to = Math.max(last.end().position() + 1, position + smallBatch + Demand.MIN_BYTES);
    kept = new ByteRange(from, manifest.chunks().endOfChunk(Math.min(to, manifest.segmentBytes())));
    keptBytes.add(Math.max(0, next.position() - from - guessedBytes) + smallBatch);
  }

  private Run lastRun(Read read) {
    return requireNonNull(workingSet.runAt(read.manifest(), read.range().to() - 1));
  }

  /**
   * Returns the boundaries around a byte before the position. If the cached runs do not reach back
   * that far, both are where those begin.
   */
  private List<Boundary> around(long target) {
    Run run = requireNonNull(workingSet.runAt(manifest, position - 1));
    while (run.start().position() > target) {
      Run before = workingSet.runAt(manifest, run.start().position() - 1);
      if (before == null) {
        return List.of(run.start(), run.start());
      }
      run = before;
    }
    return run.around(target);
  }

  Manifest manifest() {
    return manifest;
  }

  long position() {
    return position;
  }

  /** Returns the first boundary at or after the position. */
  Boundary next() {
    return next;
  }

  ByteRange kept() {
    return kept;
  }

  /** Returns how far from the position a read may begin and still be this reader's. */
  long toleranceBytes() {
    // A broker may have used any part of a read, and starts again up to two batches before that.
    return readBytes.get() + 2 * batchBytes.get() + INDEX_INTERVAL_BYTES;
  }

  @Nullable Boundary landmark(Target target) {
    return landmarks.stream()
        .filter(at -> target.isAtOrAfter(at) && target.isWithin(toleranceBytes(), at))
        .findFirst()
        .orElse(null);
  }

  public long largestBatchBytes() {
    return batchBytes.get();
  }

  /** Returns how much new data one read needs. */
  long strideBytes() {
    return Math.max(strideBytes.get(), batchBytes.get());
  }

  /** Returns the stored size of the chunk that it must keep or, if larger, of the next. */
  long chunkBytes() {
    ChunkIndex chunks = manifest.chunks();
    if (!chunks.isTransformed() || workingSet.isBackedByDisk()) {
      return 0;
    }
    long here = Math.min(position, manifest.segmentBytes() - 1L);
    return Math.max(
        chunks.storedChunkBytes(here),
        chunks.storedChunkBytes(
            Math.min(chunks.endOfChunk(here + 1), manifest.segmentBytes() - 1L)));
  }

  /** Returns what each read would download again if the place were not kept. */
  long lossBytes() {
    return keptBytes.get() + chunkBytes();
  }

  /** Returns what keeping the place takes from the budget, with its partly used pages. */
  long costBytes() {
    return lossBytes() + guessedBytes + 2L * workingSet.pageBytes();
  }
}
