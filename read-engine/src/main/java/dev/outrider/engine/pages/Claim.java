package dev.outrider.engine.pages;

import dev.outrider.format.Boundary;
import dev.outrider.format.ByteRange;
import dev.outrider.format.Manifest;
import org.jspecify.annotations.Nullable;

/**
 * An interest in a range of a segment. It keeps those bytes from being reclaimed, and has what
 * lands from {@code next} on verified.
 */
public record Claim(Manifest manifest, ByteRange range, Boundary next) {
  /** Whoever has claims, and hears what becomes of the claimed segments. */
  interface Holder {
    /** Bytes have been downloaded, decoded or verified. */
    void arrived();

    /** Some of the claimed bytes could not be downloaded, or were damaged. */
    void failed(Throwable failure);
  }

  /** A holder that claims bytes before anyone waits for them, and so can be asked to let go. */
  public interface Yielding extends Holder {
    /** Returns whether its reader has been away for so long that anyone may have its memory. */
    boolean isIdle();

    /** Returns when the last of its bytes is needed, on the read clock; -1 if it has none. */
    long lastUse();

    /** Gives up the far half of its window or, if it has no window, its place. */
    void giveUpLast();

    /** Returns the holder of the bytes that are needed last. */
    static <Y extends Yielding> @Nullable Y neededLast(Iterable<Y> holders) {
      Y last = null;
      long latest = 0;
      for (Y holder : holders) {
        long use = holder.lastUse();
        if (use >= latest) {
          last = holder;
          latest = use;
        }
      }
      return last;
    }

    /** Gives up all claims until its next read. */
    void letGo();
  }
}
