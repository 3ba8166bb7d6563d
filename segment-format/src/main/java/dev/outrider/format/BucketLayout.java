package dev.outrider.format;

import org.jspecify.annotations.Nullable;

/** Turns segments into object keys and back. No slash is added after the prefix. */
public record BucketLayout(String prefix) {
  /** What an object key stands for. */
  public record SegmentObject(SegmentKey segment, ObjectKind kind) {}

  public String folder(PartitionId partition) {
    return prefix + partition + "/";
  }

  public String key(SegmentKey segment, ObjectKind kind) {
    return prefix + segment + kind.suffix;
  }

  /**
   * Returns a prefix that ends in a slash, or is empty, under which the key is part of the layout.
   */
  public static @Nullable String prefixOf(String key) {
    int folder = key.lastIndexOf('/', key.lastIndexOf('/', key.lastIndexOf('/') - 1) - 1);
    String prefix = key.substring(0, folder + 1);
    return new BucketLayout(prefix).parse(key) == null ? null : prefix;
  }

  /** Returns null if the key is no part of the layout. */
  public @Nullable SegmentObject parse(String key) {
    int slash = key.lastIndexOf('/');
    if (!key.startsWith(prefix) || slash < prefix.length()) {
      return null;
    }
    PartitionId partition = PartitionId.parse(key.substring(prefix.length(), slash));
    for (ObjectKind kind : ObjectKind.values()) {
      if (partition != null && key.endsWith(kind.suffix)) {
        SegmentKey segment =
            SegmentKey.parse(
                partition, key.substring(slash + 1, key.length() - kind.suffix.length()));
        return segment == null ? null : new SegmentObject(segment, kind);
      }
    }
    return null;
  }
}
