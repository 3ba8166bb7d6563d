package dev.outrider.engine.ahead;

import dev.outrider.engine.pages.SegmentLoad;
import dev.outrider.engine.pages.Want;
import dev.outrider.engine.pages.WorkingSet;
import dev.outrider.format.Boundary;
import dev.outrider.format.ByteRange;
import dev.outrider.format.ChunkIndex;
import dev.outrider.format.Manifest;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * What is in memory or on its way ahead of one reader, at one moment, and what would follow it.
 *
 * <p>Of a compressed or encrypted segment, whole chunks are downloaded and wait in their stored
 * form, which is smaller. Only a little is decoded ahead of the reader. So a window has two ends,
 * which are the same for a plain segment.
 */
final class Window {
  /**
   * A position on the route.
   *
   * @param index of the segment in the route
   * @param aheadBytes its distance from the reader
   */
  private record Point(int index, long position, long aheadBytes) {}

  private final WorkingSet workingSet;
  private final List<Manifest> manifests;
  private final Point decoded;
  private final Point stored;
  private final boolean endsAtDamage;
  private long storedBytes;

  /**
   * @param manifests the route, with the reader in the first
   * @param next the first boundary at or after the reader, from which all distances count
   */
  Window(WorkingSet workingSet, List<Manifest> manifests, Boundary next) {
    this.workingSet = workingSet;
    this.manifests = manifests;
    Point end = new Point(0, next.position(), 0);
    OptionalLong frontier = workingSet.load(manifests.get(0)).frontier(next);
    while (frontier.isPresent()) {
      end = moved(end, frontier.getAsLong());
      if (!leadsOn(end)) {
        break;
      }
      end = new Point(end.index() + 1, 0, end.aheadBytes());
      frontier = workingSet.load(segmentAt(end)).frontier(segmentAt(end).start());
    }
    endsAtDamage = frontier.isEmpty();
    decoded = end;
    while (segmentAt(end).chunks().isTransformed()) {
      SegmentLoad load = workingSet.load(segmentAt(end));
      end = moved(end, load.storedEnd(end.position()));
      // Stored chunks are counted from the reader on, because they stay until their decoding has
      // ended.
      storedBytes +=
          load.storedBytes(new ByteRange(end.index() == 0 ? next.position() : 0, end.position()));
      if (!leadsOn(end)) {
        break;
      }
      end = new Point(end.index() + 1, 0, end.aheadBytes());
    }
    stored = end;
  }

  private static Point moved(Point from, long position) {
    return new Point(from.index(), position, from.aheadBytes() + position - from.position());
  }

  private boolean leadsOn(Point point) {
    return isAtEnd(point) && point.index() < manifests.size() - 1;
  }

  private boolean isAtEnd(Point point) {
    return point.position() >= segmentAt(point).segmentBytes();
  }

  /** Returns how far ahead of the reader it ends. */
  long aheadBytes() {
    return stored.aheadBytes();
  }

  /** Returns about what its first {@code aheadBytes} take from the budget. */
  long costBytes(long aheadBytes) {
    return Math.min(aheadBytes, decoded.aheadBytes()) + Math.min(aheadBytes, storedBytes);
  }

  /**
   * Returns the next step, or null if there is none within {@code mostBytes} of the reader.
   *
   * @param rangeBytes the size of a download
   * @param decodeBytes how much to keep decoded
   * @param wholeChunkBytes up to this size, a chunk is decoded in one step. Each part of a larger
   *     one is decompressed from the chunk's start, which costs CPU but saves memory.
   */
  @Nullable Want next(long mostBytes, long rangeBytes, long decodeBytes, long wholeChunkBytes) {
    if (endsAtDamage) {
      return null;
    }
    if (decoded.aheadBytes() < Math.min(stored.aheadBytes(), Math.min(decodeBytes, mostBytes))) {
      ChunkIndex chunks = segmentAt(decoded).chunks();
      long end = Math.min(decoded.position() + decodeBytes, chunks.segmentBytes());
      end = chunks.endOfChunk(end) - end <= wholeChunkBytes ? chunks.endOfChunk(end) : end;
      long availableEnd = decoded.position() + stored.aheadBytes() - decoded.aheadBytes();
      return transfer(decoded, Math.min(end, availableEnd), Want.Step.DECODE);
    }
    Manifest manifest = segmentAt(stored);
    long end = Math.min(stored.position() + rangeBytes, manifest.segmentBytes());
    if (isAtEnd(stored) || moved(stored, end).aheadBytes() > mostBytes) {
      return null;
    }
    if (!manifest.chunks().isTransformed()) {
      // A plain segment that follows a compressed or encrypted one waits until that has been
      // decoded.
      return stored.equals(decoded) ? transfer(stored, end, Want.Step.DOWNLOAD) : null;
    }
    ByteRange range = new ByteRange(stored.position(), manifest.chunks().endOfChunk(end));
    long costBytes = manifest.chunks().stored(range).length();
    return new Want(manifest, range, Want.Step.DOWNLOAD_CHUNKS, stored.aheadBytes(), costBytes);
  }

  private Want transfer(Point from, long to, Want.Step step) {
    ByteRange range = workingSet.load(segmentAt(from)).gap(from.position(), to);
    return new Want(segmentAt(from), range, step, from.aheadBytes(), range.length());
  }

  private Manifest segmentAt(Point point) {
    return manifests.get(point.index());
  }
}
