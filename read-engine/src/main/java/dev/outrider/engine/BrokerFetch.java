package dev.outrider.engine;

/**
 * The fetch of a broker that a range is read for.
 *
 * @param reader the same for all fetches that follow each other
 * @param start the position in the segment at which the fetch began
 * @param end how far it is expected to read
 */
public record BrokerFetch(long reader, long start, long end) {}
