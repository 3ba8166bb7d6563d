package dev.outrider.format;

import static dev.outrider.format.BatchBytes.PREFIX_BYTES;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds the whole, sound batches at the front of some bytes of a segment.
 *
 * <p>Kafka's CRC leaves out a batch's offset, and a wrong offset would repeat or skip records. So a
 * batch that does not begin exactly where its predecessor ended (after compaction, or on a seek) is
 * accepted only once the next batch's offset, or the segment's end, agrees with it.
 */
public final class BatchVerifier {
  /** The smallest batch of each message format. */
  private static final int[] MIN_BYTES_BY_MAGIC = {BatchBytes.MIN_BYTES, 34, 61};

  /**
   * The outcome of one step of {@link #verifyInSteps}.
   *
   * @param end follows the last sound batch; it is the given start if there was none
   * @param damage what is wrong with the batch at {@code end}, if anything
   */
  public record Verified(Boundary end, int largestBatchBytes, @Nullable CorruptException damage) {}

  /** Whether a sound batch is the one that the segment has at its position. */
  public enum Verdict {
    IN_PLACE,
    IN_DOUBT,
    DISPLACED
  }

  /** Knows where the bytes came from, which a batch's own checks cannot show. */
  public interface Judge {
    /** Is asked about sound batches in order: here the one at {@code start} and {@code at}. */
    Verdict judge(Boundary start, BatchBytes bytes, int at);
  }

  /** For bytes that cannot have been displaced. */
  public static final Judge TRUSTING = (start, bytes, at) -> Verdict.IN_PLACE;

  private BatchVerifier() {}

  /**
   * Returns how many bytes from {@code start} on it takes to judge the batch there, as far as the
   * first of them, in {@code front}, tell.
   */
  public static int bytesNeeded(Manifest manifest, Boundary start, BatchBytes front) {
    return bytesNeeded(manifest, start, front, 0);
  }

  static int bytesNeeded(Manifest manifest, Boundary start, BatchBytes bytes, int at) {
    long left = manifest.segmentBytes() - start.position();
    if (bytes.length() - at < PREFIX_BYTES) {
      return (int) Math.min(BatchBytes.HEAD_BYTES, left);
    }
    if (prefixFault(manifest, start, bytes, at) != null) {
      return (int) Math.min(PREFIX_BYTES, left);
    }
    return (int) Math.min(bytes.size(at) + (continues(start, bytes, at) ? 0 : PREFIX_BYTES), left);
  }

  /**
   * Verifies the batches that begin at {@code start}, which is the first of {@code bytes}, and
   * before the position {@code until}. There is an outcome for about every {@code stepBytes}, and
   * the last may be empty. It stops before a batch that the judge doubts.
   */
  public static List<Verified> verifyInSteps(
      Manifest manifest, Boundary start, BatchBytes bytes, long until, int stepBytes, Judge judge) {
    List<Verified> steps = new ArrayList<>();
    Boundary from = start;
    while (true) {
      int at = (int) (from.position() - start.position());
      Verified step =
          verify(manifest, from, bytes, at, Math.min(until, from.position() + stepBytes), judge);
      steps.add(step);
      if (step.damage() != null || step.end().equals(from)) {
        return steps;
      }
      from = step.end();
    }
  }

  /** Judges the one batch at {@code at}, all of whose needed bytes must be there. */
  static boolean isSound(Manifest manifest, Boundary start, BatchBytes bytes, int at) {
    return fault(manifest, start, bytes, at) == null;
  }

  private static Verified verify(
      Manifest manifest, Boundary start, BatchBytes bytes, int from, long until, Judge judge) {
    Boundary end = start;
    int largest = 0;
    int at = from;
    while (end.position() < Math.min(until, manifest.segmentBytes())
        && bytes.length() - at >= bytesNeeded(manifest, end, bytes, at)) {
      String fault = fault(manifest, end, bytes, at);
      if (fault == null) {
        Verdict verdict = judge.judge(end, bytes, at);
        if (verdict == Verdict.IN_DOUBT) {
          break;
        } else if (verdict == Verdict.DISPLACED) {
          fault = "belongs elsewhere: the store sent other bytes than those asked for";
        }
      }
      if (fault != null) {
        return new Verified(
            end,
            largest,
            new CorruptException("the batch at position " + end.position() + " " + fault));
      }
      int size = (int) bytes.size(at);
      end = new Boundary(end.position() + size, bytes.lastOffset(at) + 1, false);
      largest = Math.max(largest, size);
      at += size;
    }
    return new Verified(end, largest, null);
  }

  private static @Nullable String fault(
      Manifest manifest, Boundary start, BatchBytes bytes, int at) {
    String fault = prefixFault(manifest, start, bytes, at);
    fault = fault != null ? fault : framingFault(manifest, bytes, at);
    return fault != null ? fault : offsetFault(manifest, start, bytes, at);
  }

  /** What shows before the rest of the batch, whose length may be false, is downloaded. */
  private static @Nullable String prefixFault(
      Manifest manifest, Boundary start, BatchBytes bytes, int at) {
    long left = manifest.segmentBytes() - start.position();
    if (left < PREFIX_BYTES || !fits(bytes.size(at), left)) {
      return "has a length that does not fit the segment";
    }
    long first = bytes.offsetField(at);
    if (start.indexed() && (first < manifest.info().startOffset() || first > start.nextOffset())) {
      return "begins at offset " + first + ", but the offset index says " + start.nextOffset();
    }
    return null;
  }

  private static @Nullable String framingFault(Manifest manifest, BatchBytes bytes, int at) {
    int magic = bytes.magic(at);
    if (magic < 0
        || magic > BatchBytes.CURRENT_MAGIC
        || bytes.size(at) < MIN_BYTES_BY_MAGIC[magic]) {
      return "is in no known message format";
    }
    if (!bytes.crcMatches(at)) {
      return "fails its CRC";
    }
    int epoch = bytes.leaderEpoch(at);
    int latest = manifest.info().leaderEpochs().latestEpoch();
    if (epoch < LeaderEpochs.NONE || (latest != LeaderEpochs.NONE && epoch > latest)) {
      return "has leader epoch " + epoch + ", but the segment's latest is " + latest;
    }
    return null;
  }

  private static @Nullable String offsetFault(
      Manifest manifest, Boundary start, BatchBytes bytes, int at) {
    long first = bytes.offsetField(at);
    long last = bytes.lastOffset(at);
    long min = start.indexed() ? manifest.info().startOffset() : start.nextOffset();
    long max = start.indexed() ? start.nextOffset() : manifest.info().maxOffset();
    if (first < min || last < first || last > max) {
      return "has offsets " + first + "-" + last + ", expected within " + min + "-" + max;
    }
    if (continues(start, bytes, at)) {
      return null;
    }
    int next = at + (int) bytes.size(at);
    boolean isLast = manifest.segmentBytes() - start.position() - bytes.size(at) < PREFIX_BYTES;
    long following = isLast ? manifest.info().maxOffset() + 1 : bytes.offsetField(next);
    if (following <= last) {
      return "ends at offset " + last + ", but the next begins at " + following;
    }
    if (start.indexed() && last < start.nextOffset() && following > start.nextOffset()) {
      return "ends at offset " + last + ", but the offset index says " + start.nextOffset();
    }
    return null;
  }

  private static boolean continues(Boundary start, BatchBytes bytes, int at) {
    return !start.indexed() && bytes.offsetField(at) == start.nextOffset();
  }

  private static boolean fits(long size, long left) {
    return size >= BatchBytes.MIN_BYTES && size <= left;
  }
}
