package dev.outrider.metastore;

import dev.outrider.format.ObjectKind;
import dev.outrider.format.SegmentKey;

/** What a listing shows of one segment. */
record Listed(
    SegmentKey key, long logBytes, boolean hasIndexes, boolean hasManifest, long storedBytes) {
  /** The {@code logBytes} of a segment without a log object. */
  static final long NO_LOG = -1;

  static Listed of(SegmentKey segment, ObjectKind kind, long sizeBytes) {
    return new Listed(
        segment,
        kind == ObjectKind.LOG ? sizeBytes : NO_LOG,
        kind == ObjectKind.INDEXES,
        kind == ObjectKind.MANIFEST,
        sizeBytes);
  }

  Listed with(Listed other) {
    return new Listed(
        key,
        Math.max(logBytes, other.logBytes),
        hasIndexes || other.hasIndexes,
        hasManifest || other.hasManifest,
        storedBytes + other.storedBytes);
  }

  long startOffset() {
    return key.startOffset();
  }
}
