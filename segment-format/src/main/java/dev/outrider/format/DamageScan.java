package dev.outrider.format;

import static dev.outrider.format.BatchBytes.OFFSETS_BYTES;

import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Finds where damage ends, in bytes that it is given from the damaged batch on.
 *
 * <p>A record can hold a batch as its value, so bytes that look like a sound batch prove nothing.
 * The scan looks only where the damaged batch's own length or an entry of the offset index points,
 * and follows the chain of batches from there. Either pointer may be damaged too, and a CRC leaves
 * out the offset. So a chain counts once it is <i>anchored</i>, by going on with the offsets after
 * the damaged batch's, or by agreeing with an entry. And its first batch counts once something
 * <i>vouches</i> for its offset: the damaged batch before it, the batch after it, an entry, or the
 * segment's last offset.
 */
public final class DamageScan {
  private static final long NONE = -1;

  /** Sound batches in a row. */
  private static final class Chain {
    Boundary start;
    long nextOffset;
    boolean anchored;
    boolean vouched;

    /** The offset of the last index entry that pointed at one of them. */
    long entryOffset = NONE;

    Chain(Boundary start) {
      this.start = start;
      this.nextOffset = start.nextOffset();
    }
  }

  private final Manifest manifest;
  private final Boundary damaged;
  private final EntryPoints entries;
  private long position;
  private int neededBytes = OFFSETS_BYTES;

  /** Where the next batch begins, and with which offset, if the damaged headers are right. */
  private Boundary framed;

  private @Nullable Chain chain;
  private @Nullable Boundary end;
  private long consumerOffset = NONE;

  private boolean undamaged;
  private boolean certain = true;
  private boolean stopped;

  public DamageScan(Manifest manifest, Boundary damaged, EntryPoints entries) {
    this.manifest = manifest;
    this.damaged = damaged;
    this.entries = entries;
    this.position = damaged.position();
    this.framed = damaged;
  }

  /** Returns the least that it needs next, or null once it is done. */
  public @Nullable ByteRange needed() {
    return isDone()
        ? null
        : new ByteRange(position, Math.min(position + neededBytes, manifest.segmentBytes()));
  }

  /** Goes on through bytes that begin with those {@link #needed}. */
  public void scan(BatchBytes bytes) {
    long origin = position;
    neededBytes = OFFSETS_BYTES;
    while (!isDone() && position + neededBytes <= origin + bytes.length()) {
      step(bytes, (int) (position - origin));
    }
  }

  /** Says that the object ends before the bytes that are needed do. */
  public void objectEnds() {
    if (neededBytes == OFFSETS_BYTES) {
      stopped = true;
    } else {
      passOver();
    }
  }

  /** Says that the bytes that are needed do not fit in memory. */
  public void tooLarge() {
    if (neededBytes > OFFSETS_BYTES
        && entries.anyWithin(position + 1, position + neededBytes - BatchBytes.PREFIX_BYTES)) {
      // Batches begin inside it, so its length is false.
      passOver();
    } else {
      undamaged = position == damaged.position();
      giveUp();
    }
  }

  /** Ends the scan with what it has found so far. */
  public void giveUp() {
    certain = end != null;
    stopped = true;
  }

  /** Returns null if these bytes do not show the first batch to be damaged, or where that ends. */
  public @Nullable Damage result() {
    long nextSegment = manifest.info().maxOffset() + 1;
    Boundary next = end == null ? new Boundary(manifest.segmentBytes(), nextSegment, false) : end;
    return undamaged || (!manifest.info().isKnown() && (end == null || consumerOffset == NONE))
        ? null
        : new Damage(
            new ByteRange(damaged.position(), next.position()),
            damaged.nextOffset(),
            next.nextOffset(),
            consumerOffset == NONE ? nextSegment : consumerOffset,
            certain);
  }

  private boolean isDone() {
    boolean awaitsEntry =
        (chain != null && chain.entryOffset >= chain.nextOffset)
            || (end != null && entries.anyWithin(position, manifest.segmentBytes()));
    return stopped
        || position + OFFSETS_BYTES > manifest.segmentBytes()
        || (end != null && (consumerOffset != NONE || !awaitsEntry));
  }

  private void step(BatchBytes bytes, int at) {
    long first = bytes.offsetField(at);
    boolean isFirst = position == damaged.position();
    // Every batch after the damaged one begins above that one's first offset.
    long lowest = chain != null ? chain.nextOffset : damaged.nextOffset() + (isFirst ? 0 : 1);
    if (first < lowest || first > manifest.info().maxOffset()) {
      unsound(bytes, at);
      return;
    }
    boolean isFramed = position == framed.position();
    boolean isExpected =
        (isFramed && first == framed.nextOffset())
            || (chain != null && first == chain.nextOffset)
            || (!isFirst && entries.at(position).orElse(NONE) == bytes.lastOffset(at));
    // Any other offset has to agree with that of the batch after it.
    Boundary start = new Boundary(position, isExpected ? first : first - 1, false);
    int batchBytes = BatchVerifier.bytesNeeded(manifest, start, bytes, at);
    if (at + (long) batchBytes > bytes.length()) {
      neededBytes = Math.max(batchBytes, OFFSETS_BYTES);
    } else if (!BatchVerifier.isSound(manifest, start, bytes, at)) {

      unsound(bytes, at);

    } else if (isFirst) {
      undamaged = true;
      stopped = true;
    } else {
      sound(first, bytes.lastOffset(at), bytes.size(at), isFramed);
    }
  }

  private void unsound(BatchBytes bytes, int at) {
    if (position == framed.position()) {
      long offsets = bytes.lastOffset(at) - bytes.offsetField(at) + 1;
      framed = new Boundary(position + bytes.size(at), framed.nextOffset() + offsets, false);
    }
    passOver();
  }

  private void passOver() {
    // After a chain, the same place is tried again: the chain's offsets may have been the false
    // ones.
    if (chain == null) {
      long entry = entries.after(position).orElse(manifest.segmentBytes());
      position = framed.position() > position ? Math.min(entry, framed.position()) : entry;
    }
    chain = null;
    neededBytes = OFFSETS_BYTES;
  }

  private void sound(long first, long last, long size, boolean isFramed) {
    Boundary start = new Boundary(position, first, false);
    boolean followsDamage = isFramed && first >= framed.nextOffset();
    // What was found before the end of the damaged batches lay inside them.
    Chain found = chain == null || followsDamage ? new Chain(start) : chain;
    if (!found.vouched && first != found.nextOffset) {
      found.start = start;
    }
    OptionalLong entry = entries.at(position);
    found.entryOffset = entry.orElse(found.entryOffset);
    found.nextOffset = last + 1;
    found.vouched |=
        followsDamage
            || entry.isPresent()
            || found.start.position() < position
            || last == manifest.info().maxOffset();
    position += size;

    found.anchored |= followsDamage || last == found.entryOffset;
    if (end == null && found.anchored && found.vouched) {
      end = found.start;
    }
    if (last == found.entryOffset) {
      consumerOffset = last;
    }
    chain = found;
  }
}
