package dev.outrider.kafka;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Objects;

/**
 * A part of a segment, read in bounded ranges. It holds no connection between reads, so a broker
 * that fails to close it leaks nothing, and it can change source at any byte.
 */
final class SegmentStream extends InputStream {
  /** A default fetch of 1 MiB, and the batches before it that the broker reads and skips. */
  static final int RANGE_BYTES = (1 << 20) + (128 << 10);

  private static final int MAX_RANGE_BYTES = 8 << 20;

  private final SegmentSource source;
  private final StoredSegment segment;
  private final int expectedSegmentBytes;
  private BuffersStream range = new BuffersStream(List.of());
  private long position;
  private long end;

  /**
   * Opens the bytes from {@code position} up to {@code end} or the segment's end, and reads the
   * first range, so that a missing segment fails at once.
   */
  SegmentStream(
      SegmentSource source,
      StoredSegment segment,
      int expectedSegmentBytes,
      long position,
      long end)
      throws IOException {
    this.source = source;
    this.segment = segment;
    this.expectedSegmentBytes = expectedSegmentBytes;
    this.position = position;
    this.end = end;
    nextRange(RANGE_BYTES);
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
  }

  @Override
  public int read(byte[] into, int offset, int length) throws IOException {
    Objects.checkFromIndexSize(offset, length, into.length);
    if (length == 0) {
      return 0;
    }
    if (position >= end) {
      return -1;
    }
    if (range.available() == 0) {
      try {
        nextRange(Math.max(RANGE_BYTES, Math.min(length, MAX_RANGE_BYTES)));
      } catch (IOException | RuntimeException e) {
        throw RetryPause.before(
            new IOException(
                "cannot read " + segment + " at position " + position + ": " + e.getMessage(), e));
      }
    }
    int count = range.read(into, offset, (int) Math.min(length, end - position));
    position += count;
    return count;
  }

  private void nextRange(int wantedBytes) throws IOException {
    SegmentSource.Range next =
        source.read(segment, position, (int) Math.min(wantedBytes, end - position));
    if (next.segmentBytes() < expectedSegmentBytes) {
      throw new IOException(
          "corrupt: the bucket has "
              + next.segmentBytes()
              + " bytes of "
              + segment
              + ", and the broker tiered "
              + expectedSegmentBytes);
    }
    range = next.bytes();
    end = Math.min(end, next.segmentBytes());
  }
}
