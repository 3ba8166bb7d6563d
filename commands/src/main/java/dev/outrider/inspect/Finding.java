package dev.outrider.inspect;

import dev.outrider.format.Damage;
import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Something about a partition that an operator should know.
 *
 * @param segment null if it is about the partition as a whole
 * @param damage null unless it is about damaged batches whose offsets are known
 */
public record Finding(
    Kind kind,
    PartitionId partition,
    @Nullable SegmentKey segment,
    String detail,
    @Nullable Damage damage) {
  public Finding(Kind kind, PartitionId partition, @Nullable SegmentKey segment, String detail) {
    this(kind, partition, segment, detail, null);
  }

  public enum Kind {
    UNFINISHED(false),
    OVERLAPPING(false),
    SUPERSEDED(false),
    DAMAGED_INDEX(false),
    HALF_DELETED(true),
    UNSUPPORTED(true),
    CORRUPT(true),
    HOLE(true),
    MISSING(true),
    NOT_COPIED(true);

    private final boolean unreadable;

    Kind(boolean unreadable) {
      this.unreadable = unreadable;
    }

    /** Returns whether a read of the affected offsets or segment would fail. */
    public boolean isUnreadable() {
      return unreadable;
    }

    public String label() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }
}
