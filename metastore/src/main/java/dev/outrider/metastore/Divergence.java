package dev.outrider.metastore;

/**
 * The last epoch that a caller shares with the partition, and the offset at which that epoch ended.
 */
public record Divergence(int epoch, long endOffset) {}
