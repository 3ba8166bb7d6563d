package dev.outrider.format;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The manifest's {@code chunkIndex}: where each piece of the segment lies in the log object. They
 * are called pieces here because a chunk is the bytes of one GET.
 */
public final class PieceIndex {
  private final int pieceBytes;
  private final int segmentBytes;

  /** Each piece's position in the object, and then the object's size; null if stored as is. */
  private final long @Nullable [] storedPositions;

  private PieceIndex(int pieceBytes, int segmentBytes, long @Nullable [] storedPositions) {
    this.pieceBytes = pieceBytes;
    this.segmentBytes = segmentBytes;
    this.storedPositions = storedPositions;
  }

  /** Describes a log object that is the segment itself. */
  public static PieceIndex plain(int pieceBytes, int segmentBytes) {
    return new PieceIndex(pieceBytes, segmentBytes, null);
  }

  /** Describes a log object of zstd frames with these sizes. */
  public static PieceIndex compressed(int pieceBytes, int segmentBytes, int[] storedSizes) {
    int expected = pieceCount(pieceBytes, segmentBytes);
    if (storedSizes.length != expected) {
      throw new CorruptException(
          "the chunk index lists " + storedSizes.length + " chunks, expected " + expected);
    }
    long[] positions = new long[expected + 1];
    for (int i = 0; i < expected; i++) {
      if (storedSizes[i] <= 0) {
        throw new CorruptException("chunk " + i + " has the size " + storedSizes[i]);
      }
      positions[i + 1] = positions[i] + storedSizes[i];
    }
    return new PieceIndex(pieceBytes, segmentBytes, positions);
  }

  static int pieceCount(int pieceBytes, int segmentBytes) {
    return (int) (((long) segmentBytes + pieceBytes - 1) / pieceBytes);
  }

  public int pieceBytes() {
    return pieceBytes;
  }

  /** Returns the size of the original segment. */
  public int segmentBytes() {
    return segmentBytes;
  }

  public boolean isCompressed() {
    return storedPositions != null;
  }

  /** Returns how far the segment can be read from the bytes that reading up to {@code to} takes. */
  public long endOfPiece(long to) {
    return isCompressed() ? Math.min(segmentBytes, ceilingPiece(to) * (long) pieceBytes) : to;
  }

  /** Returns the part of the log object that holds this part of the segment. */
  public ByteRange stored(ByteRange original) {
    if (storedPositions == null) {
      return original;
    }
    return new ByteRange(
        storedPositions[(int) (original.from() / pieceBytes)],
        storedPositions[ceilingPiece(original.to())]);
  }

  int[] storedSizes() {
    long[] positions = requireNonNull(storedPositions);
    int[] sizes = new int[positions.length - 1];
    Arrays.setAll(sizes, i -> (int) (positions[i + 1] - positions[i]));
    return sizes;
  }

  int heapBytes() {
    return storedPositions == null ? 0 : storedPositions.length * Long.BYTES;
  }

  private int ceilingPiece(long position) {
    return (int) ((position + pieceBytes - 1) / pieceBytes);
  }
}
