package dev.outrider.metastore;

import dev.outrider.format.BucketLayout;
import dev.outrider.format.ObjectKind;
import dev.outrider.format.SegmentKey;

/** What a listing shows of one segment. */
record Listed(
    SegmentKey key, boolean hasLog, boolean hasIndexes, boolean hasManifest, long storedBytes) {
  static Listed of(BucketLayout.SegmentObject object, long sizeBytes) {
    ObjectKind kind = object.kind();
    return new Listed(
        object.segment(),
        kind == ObjectKind.LOG,
        kind == ObjectKind.INDEXES,
        kind == ObjectKind.MANIFEST,
        sizeBytes);
  }

  Listed with(Listed other) {
    return new Listed(
        key,
        hasLog || other.hasLog,
        hasIndexes || other.hasIndexes,
        hasManifest || other.hasManifest,
        storedBytes + other.storedBytes);
  }

  long startOffset() {
    return key.startOffset();
  }
}
