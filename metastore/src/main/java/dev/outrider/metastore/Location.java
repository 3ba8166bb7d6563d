package dev.outrider.metastore;

/** Where a history has an offset, or why it does not. */
public sealed interface Location {
  /** The segment answers for these offsets, including any that were compacted away. */
  record Held(Segment segment, long firstOffset, long lastOffset) implements Location {}

  /** Retention has removed it. */
  record Purged(long startOffset) implements Location {}

  /** It was tiered, and the bucket no longer has it although it has older data. */
  record Missing(OffsetRange hole) implements Location {}

  /** It can only be in this segment, whose manifest cannot be read. */
  record Unreadable(Segment segment) implements Location {}

  /** It has not been tiered yet. */
  record Beyond() implements Location {}
}
