package dev.outrider.engine;

import dev.outrider.format.ByteRange;

/** An interest in a range of an extent, which keeps its bytes from being reclaimed. */
final class Claim implements AutoCloseable {
  /** Hears what becomes of the claimed extent. */
  interface Listener {
    /** Bytes have landed or been verified. */
    void progressed();

    /** Some of the claimed bytes could not be downloaded, or were damaged. */
    void failed(Throwable failure);
  }

  final ExtentLoad load;
  final ByteRange range;
  final Listener listener;

  Claim(ExtentLoad load, ByteRange range, Listener listener) {
    this.load = load;
    this.range = range;
    this.listener = listener;
  }

  boolean overlaps(long from, long to) {
    return range.from() < to && from < range.to();
  }

  @Override
  public void close() {
    load.release(this);
  }
}
