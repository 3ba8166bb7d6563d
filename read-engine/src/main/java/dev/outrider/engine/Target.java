package dev.outrider.engine;

import dev.outrider.format.Boundary;
import dev.outrider.format.OffsetIndex;

/** The place in an extent that a reader wants: an offset or a byte position. */
sealed interface Target {
  boolean isAtOrAfter(Boundary boundary);

  /** Returns whether reading on from this boundary is cheaper than asking the offset index. */
  boolean isCloseTo(Boundary boundary);

  Boundary lookUp(OffsetIndex index);

  /** Returns the position of the target, as well as can be told from a boundary before it. */
  long positionAfter(Boundary boundary);

  record AtOffset(long offset) implements Target {
    @Override
    public boolean isAtOrAfter(Boundary boundary) {
      return boundary.nextOffset() <= offset;
    }

    @Override
    public boolean isCloseTo(Boundary boundary) {
      return boundary.nextOffset() == offset;
    }

    @Override
    public Boundary lookUp(OffsetIndex index) {
      return index.beforeOffset(offset);
    }

    @Override
    public long positionAfter(Boundary boundary) {
      return boundary.position();
    }
  }

  record AtPosition(long position) implements Target {
    /** Far less than can be downloaded in the time of one more round trip. */
    private static final int CLOSE_BYTES = 64 << 10;

    @Override
    public boolean isAtOrAfter(Boundary boundary) {
      return boundary.position() <= position;
    }

    @Override
    public boolean isCloseTo(Boundary boundary) {
      return position - boundary.position() <= CLOSE_BYTES;
    }

    @Override
    public Boundary lookUp(OffsetIndex index) {
      return index.beforePosition(position);
    }

    @Override
    public long positionAfter(Boundary boundary) {
      return position;
    }
  }
}
