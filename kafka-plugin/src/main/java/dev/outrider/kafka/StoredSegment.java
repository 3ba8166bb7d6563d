package dev.outrider.kafka;

import static java.util.Objects.requireNonNullElse;

import dev.outrider.format.BucketLayout;
import dev.outrider.format.CustomFields;
import dev.outrider.format.ObjectKind;
import dev.outrider.format.SegmentKey;

/** A segment, and the keys of its objects up to their suffixes. */
public record StoredSegment(SegmentKey key, String stem) {
  /**
   * What the broker kept from the upload overrides the layout, whose prefix may have changed since.
   */
  public static StoredSegment of(SegmentKey key, BucketLayout layout, CustomFields kept) {
    return new StoredSegment(
        key,
        requireNonNullElse(kept.prefix(), layout.prefix())
            + requireNonNullElse(kept.key(), key.toString()));
  }

  public String objectKey(ObjectKind kind) {
    return stem + kind.suffix();
  }

  public boolean isIn(BucketLayout layout) {
    return objectKey(ObjectKind.LOG).equals(layout.key(key, ObjectKind.LOG));
  }

  @Override
  public String toString() {
    return key.toString();
  }
}
