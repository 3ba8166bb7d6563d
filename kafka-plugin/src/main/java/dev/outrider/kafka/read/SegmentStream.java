package dev.outrider.kafka.read;

import dev.outrider.kafka.Failures;
import dev.outrider.kafka.StoredSegment;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Objects;

/**
 * A part of a segment, read in bounded ranges. It holds no connection between reads, so a broker
 * that fails to close it leaks nothing, and it can change source at any byte.
 */
public final class SegmentStream extends InputStream {
  private final SegmentReads source;
  private final StoredSegment segment;
  private final Fetches fetches;
  private final Fetch fetch;
  private BuffersStream range = new BuffersStream(List.of());
  private long end;
  private boolean failed;

  /**
   * Opens the bytes from {@code position} up to {@code end} or the segment's end, and reads the
   * first range, so that a missing segment fails at once.
   */
  public SegmentStream(
      SegmentReads source,
      Fetches fetches,
      StoredSegment segment,
      int expectedSegmentBytes,
      long position,
      long end)
      throws IOException {
    this.source = source;
    this.segment = segment;
    this.fetches = fetches;
    this.fetch = fetches.begin(segment.key(), expectedSegmentBytes, position);
    this.end = end;
    nextRange(1);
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
    long position = fetch.end();
    if (position >= end) {
      return -1;
    }
    if (range.available() == 0) {
      try {
        nextRange(length);
      } catch (IOException | RuntimeException | Error e) {
        failed = true;
        String what = "cannot read " + segment + " at position " + position;
        throw e instanceof NotYetException notYet
            ? notYet
            : Failures.afterPause(new IOException(Failures.explain(what, e), e));
      }
    }
    int count = range.read(into, offset, (int) Math.min(length, end - position));
    if (count < 0) {
      // The broker would take an end of stream for the end of the segment.
      throw new IOException("the stream of " + segment + " was closed during a read");
    }
    fetch.reached(position + count);
    return count;
  }

  @Override
  public void close() {
    range.close();
    if (!failed) {
      fetches.ended(fetch);
    }
  }

  private void nextRange(int length) throws IOException {
    range.close();
    Transport.Range next = source.read(segment, fetch.ask(length, end));
    if (next.segmentBytes() < fetch.segmentBytes) {
      throw new IOException(
          "corrupt: the bucket has "
              + next.segmentBytes()
              + " bytes of "
              + segment
              + ", and the broker tiered "
              + fetch.segmentBytes);
    }
    range = next.bytes();
    end = Math.min(end, next.segmentBytes());
  }
}
