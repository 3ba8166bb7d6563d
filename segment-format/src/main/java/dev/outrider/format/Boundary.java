package dev.outrider.format;

/**
 * A position in a segment at which a batch begins, or the segment ends.
 *
 * @param nextOffset every record before the position has a lower offset than this
 * @param indexed whether it is only an offset-index entry, which may be false. If it is true,
 *     {@code nextOffset} is the last offset of the batch at the position or, where Kafka appended
 *     several at once, of one soon after it. Otherwise no batch after the position ends below
 *     {@code nextOffset}.
 */
public record Boundary(long position, long nextOffset, boolean indexed) {}
