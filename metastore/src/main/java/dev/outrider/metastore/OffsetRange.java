package dev.outrider.metastore;

import org.jspecify.annotations.Nullable;

/** The offsets from {@code first} to {@code last}, both included. */
public record OffsetRange(long first, long last) {
  static final OffsetRange ALL = new OffsetRange(0, Long.MAX_VALUE);

  OffsetRange span(@Nullable OffsetRange other) {
    return other == null
        ? this
        : new OffsetRange(Math.min(first, other.first), Math.max(last, other.last));
  }

  @Override
  public String toString() {
    return first + "-" + last;
  }
}
