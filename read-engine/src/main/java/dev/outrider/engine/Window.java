package dev.outrider.engine;

import dev.outrider.format.Boundary;
import dev.outrider.format.ByteRange;
import dev.outrider.format.Manifest;
import dev.outrider.format.PieceIndex;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * One stream's window at one moment, which finds what to prefetch next. It changes nothing.
 *
 * <p>A plain extent is downloaded in chunks until the window is full. Of a compressed or encrypted
 * one, whole pieces are downloaded and wait in their stored form, and only a little is decoded
 * ahead of the reader: whole pieces if there is room, and otherwise what the next read needs.
 *
 * @param extents the route, with the reader in the first
 * @param next the first boundary at or after the reader, from which all distances count
 * @param memoryBytes what the window may take from the budget, beside the stream's place
 * @param horizonBytes how far ahead to download, if that fits
 * @param neededBytes how much of that the reader's rate needs; the rest is to spare
 * @param leastBytes with less than this ahead, the next read would wait
 * @param pieceBytes what the place has for a stored piece
 */
record Window(
    WorkingSet workingSet,
    PrefetchOptions options,
    List<Manifest> extents,
    Boundary next,
    long memoryBytes,
    long horizonBytes,
    long neededBytes,
    long leastBytes,
    long pieceBytes) {
  /** With four chunks to a window, three are on their way while one is read. */
  private static final int CHUNKS_PER_WINDOW = 4;

  /** A position on the route: in which of its extents, where in that, and how far ahead. */
  private record Point(int index, long position, long aheadBytes) {}

  /**
   * Returns how little may be ahead before more is asked for. A reader that can be back before a
   * GET has ended must find its next read there when that GET is sent.
   */
  private long reorderBytes() {
    return neededBytes < leastBytes ? leastBytes : Math.max(neededBytes, 2 * leastBytes);
  }

  /** Returns the chunk size for a window: no less than a read takes, or each would be cut short. */
  private long chunkBytes(long windowBytes) {
    // Each GET costs CPU and money, so what the window has to spare goes into larger ones.
    long wished = Math.max(windowBytes / CHUNKS_PER_WINDOW, windowBytes - reorderBytes());
    // A chunk as large as the window would find no room in it until the reader had run dry.
    long chunk = Math.min(windowBytes / 2, Math.max(leastBytes, wished));
    return Math.min(
        options.maxChunkBytes(),
        Math.max(chunk, Math.min(options.minChunkBytes(), windowBytes / 2)));
  }

  @Nullable Want nextWant() {
    long aheadBytes = 0;
    for (int i = 0; i < extents.size() && aheadBytes < horizonBytes; i++) {
      Manifest extent = extents.get(i);
      Boundary start = i == 0 ? next : extent.start();
      OptionalLong end = workingSet.load(extent).frontier(start);
      if (end.isEmpty()) {
        return null;
      }
      aheadBytes += end.getAsLong() - start.position();
      if (end.getAsLong() < extent.segmentBytes()) {
        Point frontier = new Point(i, end.getAsLong(), aheadBytes);
        return extent.pieces().isTransformed() ? ofPieces(frontier) : chunk(frontier);
      }
    }
    return null;
  }

  private @Nullable Want chunk(Point frontier) {
    long windowBytes = Math.min(memoryBytes, horizonBytes);
    long roomBytes = windowBytes - frontier.aheadBytes();
    long chunkBytes = chunkBytes(windowBytes);
    if (windowBytes < 3 * leastBytes) {
      // Room for a read or two: what a read has taken is asked for in one GET, once it is needed.
      return frontier.aheadBytes() < reorderBytes()
              && roomBytes >= Math.min(chunkBytes, leastBytes * 3 / 4)
          ? transfer(frontier, Math.min(roomBytes, options.maxChunkBytes()))
          : null;
    }
    long bytes = Math.min(chunkBytes, extentAt(frontier).segmentBytes() - frontier.position());
    return bytes <= roomBytes ? transfer(frontier, bytes) : null;
  }

  private @Nullable Want ofPieces(Point decoded) {
    Point stored = decoded;
    long storedBytes = 0;
    while (true) {
      ExtentLoad load = workingSet.load(extentAt(stored));
      long end = load.storedEnd(stored.position());
      // From the reader on, so that pieces count until their decoding has ended.
      storedBytes +=
          load.storedBytes(new ByteRange(stored.index() == 0 ? next.position() : 0, end));
      stored = new Point(stored.index(), end, stored.aheadBytes() + end - stored.position());
      if (end < extentAt(stored).segmentBytes() || stored.index() == extents.size() - 1) {
        break;
      }
      stored = new Point(stored.index() + 1, 0, stored.aheadBytes());
    }
    long roomBytes = memoryBytes + pieceBytes - decoded.aheadBytes() - storedBytes;
    long chunkBytes = Math.max(leastBytes, chunkBytes(Math.min(memoryBytes, horizonBytes)));
    Want decode =
        decode(decoded, stored.aheadBytes() - decoded.aheadBytes(), chunkBytes, roomBytes);
    if (decode != null) {
      return decode;
    }
    // Stored pieces leave room to decode them, except for the one that is needed first.
    long decodingBytes =
        Math.min(memoryBytes / 2, 2 * chunkBytes + extentAt(decoded).pieces().pieceBytes());
    long keptFreeBytes = storedBytes == 0 ? 0 : Math.max(0, decodingBytes - decoded.aheadBytes());
    return download(stored, chunkBytes, roomBytes - keptFreeBytes);
  }

  private @Nullable Want decode(Point from, long availableBytes, long chunkBytes, long roomBytes) {
    Manifest extent = extentAt(from);
    long end =
        extent.pieces().endOfPiece(Math.min(from.position() + chunkBytes, extent.segmentBytes()));
    long bytes = Math.min(availableBytes, end - from.position());
    if (bytes == 0 || from.aheadBytes() >= 2 * chunkBytes) {
      return null;
    }
    if (bytes <= roomBytes) {
      return transfer(from, bytes);
    }
    // Each part of a piece is decompressed from the piece's start, so this waits until it must.
    return from.aheadBytes() < leastBytes && roomBytes > leastBytes / 2
        ? transfer(from, roomBytes)
        : null;
  }

  private @Nullable Want download(Point from, long chunkBytes, long roomBytes) {
    Manifest extent = extentAt(from);
    PieceIndex pieces = extent.pieces();
    if (!pieces.isTransformed()
        || from.position() == extent.segmentBytes()
        || from.aheadBytes() >= horizonBytes) {
      return null;
    }
    for (long bytes = chunkBytes; bytes > 0; bytes /= 2) {
      ByteRange range =
          new ByteRange(
              from.position(),
              pieces.endOfPiece(Math.min(from.position() + bytes, extent.segmentBytes())));
      if (pieces.stored(range).length() <= roomBytes) {
        return new Want(extent, range, true, from.aheadBytes() + range.length());
      }
      if (bytes <= Math.max(leastBytes, pieces.pieceBytes()) / 2) {
        break;
      }
    }
    return null;
  }

  private Want transfer(Point from, long bytes) {
    ByteRange range = workingSet.load(extentAt(from)).gap(from.position(), from.position() + bytes);
    return new Want(extentAt(from), range, false, from.aheadBytes() + range.length());
  }

  private Manifest extentAt(Point point) {
    return extents.get(point.index());
  }
}
