package dev.outrider.format;

/**
 * A stretch of a segment that cannot be read, and where reading can go on. An offset past the
 * segment's end is the next segment's to answer.
 *
 * @param bytes from the first damaged batch up to the next sound one, or the segment's end
 * @param firstOffset the first that is lost
 * @param nextOffset the first after the damage that a read by offset gets
 * @param consumerOffset the first that a Kafka consumer gets. A broker walks forward from an entry
 *     of the offset index, so it needs an entry that lies past the damage.
 * @param certain false if the search met one of its limits, so that it may have missed batches
 */
public record Damage(
    ByteRange bytes, long firstOffset, long nextOffset, long consumerOffset, boolean certain) {
  /** Returns the last offset that is lost. */
  public long lastOffset() {
    return nextOffset - 1;
  }

  /** Returns the boundary at which the damage ends. */
  public Boundary end() {
    return new Boundary(bytes.to(), nextOffset, false);
  }

  /** Returns what is lost if another segment answers for the offsets after {@code lastOffset}. */
  public Damage upTo(long lastOffset) {
    long limit = lastOffset + 1;
    return new Damage(
        bytes, firstOffset, Math.min(nextOffset, limit), Math.min(consumerOffset, limit), certain);
  }

  /** Tells an operator what is lost, and where to go on. */
  public String describe() {
    String lost =
        nextOffset <= firstOffset
            ? "no offset is lost"
            : "the offsets %s-%s %s lost"
                .formatted(firstOffset, lastOffset(), certain ? "are" : "may be");
    String next = lost + "; reading can go on at offset " + consumerOffset;
    return consumerOffset == nextOffset
        ? next
        : next + " with a Kafka consumer, and at " + nextOffset + " with outrider cat";
  }
}
