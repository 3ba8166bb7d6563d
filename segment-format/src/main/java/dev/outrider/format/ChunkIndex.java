package dev.outrider.format;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The manifest's {@code chunkIndex}: where each chunk of the segment lies in the log object. */
public final class ChunkIndex {
  /**
   * Of a compressed or encrypted chunk, which takes as much memory to decode. The usual size is 4
   * MiB.
   */
  public static final int MAX_CHUNK_BYTES = 64 << 20;

  /** Of a compressed segment, whose index lists each. It allows 4 KiB chunks in a 1 GiB segment. */
  static final int MAX_CHUNKS = 1 << 18;

  private final int chunkBytes;
  private final int segmentBytes;

  /** Each chunk's position in the object, and then the object's size; null unless compressed. */
  private final long @Nullable [] storedPositions;

  /** What encryption adds to each chunk that is not compressed. */
  private final int overheadBytes;

  private ChunkIndex(
      int chunkBytes, int segmentBytes, long @Nullable [] storedPositions, int overheadBytes) {
    this.chunkBytes = chunkBytes;
    this.segmentBytes = segmentBytes;
    this.storedPositions = storedPositions;
    this.overheadBytes = overheadBytes;
  }

  /** Describes a log object that is the segment itself, or its chunks encrypted. */
  static ChunkIndex fixed(int chunkBytes, int segmentBytes, boolean encrypted) {
    return new ChunkIndex(
        chunkBytes, segmentBytes, null, encrypted ? SegmentCipher.OVERHEAD_BYTES : 0);
  }

  /** Describes a log object of zstd frames with these sizes. */
  static ChunkIndex compressed(int chunkBytes, int segmentBytes, int[] storedSizes) {
    int expected = chunkCount(chunkBytes, segmentBytes);
    if (storedSizes.length != expected) {
      throw new CorruptException(
          "the chunk index lists " + storedSizes.length + " chunks, expected " + expected);
    }
    long[] positions = new long[expected + 1];
    // Well above what zstd and encryption add to bytes that do not compress.
    long largest = Math.min(chunkBytes, segmentBytes) * 9L / 8 + 1024;
    for (int i = 0; i < expected; i++) {
      if (storedSizes[i] <= 0 || storedSizes[i] > largest) {
        throw new CorruptException("chunk " + i + " has the size " + storedSizes[i]);
      }
      positions[i + 1] = positions[i] + storedSizes[i];
    }
    return new ChunkIndex(chunkBytes, segmentBytes, positions, 0);
  }

  static int chunkCount(int chunkBytes, int segmentBytes) {
    return (int) (((long) segmentBytes + chunkBytes - 1) / chunkBytes);
  }

  public int chunkBytes() {
    return chunkBytes;
  }

  /** Returns the size of the original segment. */
  public int segmentBytes() {
    return segmentBytes;
  }

  /** Returns whether the log object has to be decoded, a whole chunk at a time. */
  public boolean isTransformed() {
    return isCompressed() || overheadBytes > 0;
  }

  /** Returns the stored size of a chunk of this size that is not compressed. */
  int storedBytes(int originalBytes) {
    return originalBytes == 0 ? 0 : originalBytes + overheadBytes;
  }

  public boolean isCompressed() {
    return storedPositions != null;
  }

  /** Returns how far the segment can be read from the bytes that reading up to {@code to} takes. */
  public long endOfChunk(long to) {
    return isTransformed() ? Math.min(segmentBytes, ceilingChunk(to) * (long) chunkBytes) : to;
  }

  /** Returns where the chunk that holds a position begins. */
  public long startOfChunk(long position) {
    return isTransformed() ? position - position % chunkBytes : position;
  }

  /** Returns the stored size of the chunk that holds a position. */
  public int storedChunkBytes(long position) {
    return stored(new ByteRange(position, position + 1)).length();
  }

  /** Returns the part of the log object that holds this part of the segment. */
  public ByteRange stored(ByteRange original) {
    return isTransformed()
        ? new ByteRange(
            storedPosition((int) (original.from() / chunkBytes)),
            storedPosition(ceilingChunk(original.to())))
        : original;
  }

  private long storedPosition(int chunk) {
    return storedPositions != null
        ? storedPositions[chunk]
        : Math.min(segmentBytes, (long) chunk * chunkBytes) + (long) chunk * overheadBytes;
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

  private int ceilingChunk(long position) {
    return (int) ((position + chunkBytes - 1) / chunkBytes);
  }
}
