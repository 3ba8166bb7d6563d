package dev.outrider.export;

/** Where the export of each partition begins. */
public sealed interface Start {
  /** At the first offset that the bucket has. */
  record Beginning() implements Start {}

  /** After its last, which makes an empty log. */
  record End() implements Start {}

  /** At the batch that has this offset. */
  record AtOffset(long offset) implements Start {}

  /** At the first batch with a record that is stamped this late, or else at the end. */
  record AtTime(long timestampMs) implements Start {}
}
