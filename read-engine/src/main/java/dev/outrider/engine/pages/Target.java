package dev.outrider.engine.pages;

import dev.outrider.format.Boundary;
import dev.outrider.format.OffsetIndex;

/** The place in a segment that a reader wants: an offset or a byte position. */
public sealed interface Target {
  boolean isAtOrAfter(Boundary boundary);

  /** Returns whether the target is known to lie at most so far after a boundary. */
  boolean isWithin(long bytes, Boundary boundary);

  Boundary lookUp(OffsetIndex index);

  /** Returns the position of the target, as well as can be told from a boundary before it. */
  long positionAfter(Boundary boundary);

  record AtOffset(long offset) implements Target {
    @Override
    public boolean isAtOrAfter(Boundary boundary) {
      return boundary.nextOffset() <= offset;
    }

    @Override
    public boolean isWithin(long bytes, Boundary boundary) {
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

    @Override
    public boolean isAtOrAfter(Boundary boundary) {
      return boundary.position() <= position;
    }

    @Override
    public boolean isWithin(long bytes, Boundary boundary) {
      return position - boundary.position() <= bytes;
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
