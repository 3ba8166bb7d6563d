package dev.outrider.export;

/**
 * A transaction that the export aborted, because the bucket does not show how it ended.
 *
 * @param producerId as in the bucket
 * @param markerOffset where the export put the abort marker
 */
public record Undecided(long producerId, long firstOffset, long markerOffset) {}
