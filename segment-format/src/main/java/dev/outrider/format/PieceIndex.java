package dev.outrider.format;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The manifest's {@code chunkIndex}: where each piece of the segment lies in the log object. They
 * are called pieces here because a chunk is the bytes of one GET.
 */
public final class PieceIndex {
  /**
   * Of a compressed or encrypted piece, which takes as much memory to decode. The usual size is 4
   * MiB.
   */
  public static final int MAX_PIECE_BYTES = 64 << 20;

  /** Of a compressed segment, whose index lists each. It allows 4 KiB pieces in a 1 GiB segment. */
  static final int MAX_PIECES = 1 << 18;

  private final int pieceBytes;
  private final int segmentBytes;

  /** Each piece's position in the object, and then the object's size; null unless compressed. */
  private final long @Nullable [] storedPositions;

  /** What encryption adds to each piece that is not compressed. */
  private final int overheadBytes;

  private PieceIndex(
      int pieceBytes, int segmentBytes, long @Nullable [] storedPositions, int overheadBytes) {
    this.pieceBytes = pieceBytes;
    this.segmentBytes = segmentBytes;
    this.storedPositions = storedPositions;
    this.overheadBytes = overheadBytes;
  }

  /** Describes a log object that is the segment itself, or its pieces encrypted. */
  static PieceIndex fixed(int pieceBytes, int segmentBytes, boolean encrypted) {
    return new PieceIndex(
        pieceBytes, segmentBytes, null, encrypted ? SegmentCipher.OVERHEAD_BYTES : 0);
  }

  /** Describes a log object of zstd frames with these sizes. */
  static PieceIndex compressed(int pieceBytes, int segmentBytes, int[] storedSizes) {
    int expected = pieceCount(pieceBytes, segmentBytes);
    if (storedSizes.length != expected) {
      throw new CorruptException(
          "the chunk index lists " + storedSizes.length + " chunks, expected " + expected);
    }
    long[] positions = new long[expected + 1];
    // Well above what zstd and encryption add to bytes that do not compress.
    long largest = Math.min(pieceBytes, segmentBytes) * 9L / 8 + 1024;
    for (int i = 0; i < expected; i++) {
      if (storedSizes[i] <= 0 || storedSizes[i] > largest) {
        throw new CorruptException("chunk " + i + " has the size " + storedSizes[i]);
      }
      positions[i + 1] = positions[i] + storedSizes[i];
    }
    return new PieceIndex(pieceBytes, segmentBytes, positions, 0);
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

  /** Returns whether the log object has to be decoded, a whole piece at a time. */
  public boolean isTransformed() {
    return isCompressed() || overheadBytes > 0;
  }

  /** Returns the stored size of a piece of this size that is not compressed. */
  int storedBytes(int originalBytes) {
    return originalBytes == 0 ? 0 : originalBytes + overheadBytes;
  }

  public boolean isCompressed() {
    return storedPositions != null;
  }

  /** Returns how far the segment can be read from the bytes that reading up to {@code to} takes. */
  public long endOfPiece(long to) {
    return isTransformed() ? Math.min(segmentBytes, ceilingPiece(to) * (long) pieceBytes) : to;
  }

  /** Returns where the piece that holds a position begins. */
  public long startOfPiece(long position) {
    return isTransformed() ? position - position % pieceBytes : position;
  }

  /** Returns the stored size of the piece that holds a position. */
  public int storedPieceBytes(long position) {
    return stored(new ByteRange(position, position + 1)).length();
  }

  /** Returns the part of the log object that holds this part of the segment. */
  public ByteRange stored(ByteRange original) {
    return isTransformed()
        ? new ByteRange(
            storedPosition((int) (original.from() / pieceBytes)),
            storedPosition(ceilingPiece(original.to())))
        : original;
  }

  private long storedPosition(int piece) {
    return storedPositions != null
        ? storedPositions[piece]
        : Math.min(segmentBytes, (long) piece * pieceBytes) + (long) piece * overheadBytes;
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
