package dev.outrider.format;

import static java.util.Objects.requireNonNull;

import dev.outrider.buffers.Cursor;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/** A segment's manifest with the content of its indexes object. */
public final class Footer {
  private final Manifest manifest;
  private final ByteBuffer object;
  private final IndexFiles files;

  /** Takes ownership of {@code object}, decrypts it if need be, and checks the indexes in it. */
  public Footer(Manifest manifest, byte[] object) {
    if (object.length != manifest.indexesBytes()) {
      throw new CorruptException(
          "it has " + object.length + " bytes, expected " + manifest.indexesBytes());
    }
    this.manifest = manifest;
    this.object = ByteBuffer.wrap(object);
    this.files = IndexFiles.open(manifest, new ByteRange(0, object.length), List.of(this.object));
  }

  public Manifest manifest() {
    return manifest;
  }

  public OffsetIndex offsetIndex() {
    return requireNonNull(files.offsetIndex());
  }

  /**
   * Returns what is wrong with the offset or time index, as far as that shows without the records.
   */
  public @Nullable String indexDamage() {
    return files.damage();
  }

  /**
   * Returns an offset at or before the segment's first record with this timestamp or a later one.
   *
   * @param maxTimestampAt gives the largest timestamp of the batch that holds an offset. The time
   *     index is believed only if that agrees with it.
   */
  public long offsetBefore(long timestampMs, LongUnaryOperator maxTimestampAt) {
    TimeIndex.Entry entry = entryBefore(timestampMs);
    return entry != null && maxTimestampAt.applyAsLong(entry.offset()) == entry.timestampMs()
        ? entry.offset()
        : manifest.info().startOffset();
  }

  /** Returns the time index's last entry before a timestamp, if any. It may be false. */
  public TimeIndex.@Nullable Entry entryBefore(long timestampMs) {
    Cursor index = new Cursor(List.of(requireNonNull(index(IndexKind.TIMESTAMP))));
    return TimeIndex.entryBefore(manifest, index, timestampMs);
  }

  /** Returns the partition's leader epochs up to the end of this segment. */
  public LeaderEpochs leaderEpochs() {
    try {
      return LeaderEpochs.parse(requireNonNull(index(IndexKind.LEADER_EPOCH)));
    } catch (CorruptException e) {
      throw e.in(manifest.key() + ObjectKind.INDEXES.suffix);
    }
  }

  /** Returns a read-only view of an index, or null if the manifest says that there is none. */
  public @Nullable ByteBuffer index(IndexKind kind) {
    return files.ranges().containsKey(kind) ? files.view(kind, object) : null;
  }
}
