package dev.outrider.export;

/**
 * A transaction that the export ended as it was told, because the bucket does not show how it did.
 *
 * @param producerId as in the bucket
 * @param markerOffset where the export put its marker
 */
public record Undecided(long producerId, long firstOffset, long markerOffset, Decision outcome) {}
