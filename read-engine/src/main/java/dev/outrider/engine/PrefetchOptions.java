package dev.outrider.engine;

import java.time.Duration;

/** How far, and in what steps, streams read ahead. */
public record PrefetchOptions(
    boolean enabled,
    long minWindowBytes,
    long maxWindowBytes,
    int minRangeBytes,
    int maxRangeBytes,
    int lookaheadSegments,
    int maxStreams,
    Duration streamIdleTimeout,
    Duration readTimeout) {
  public PrefetchOptions withReadTimeout(Duration timeout) {
    return new PrefetchOptions(
        enabled,
        minWindowBytes,
        maxWindowBytes,
        minRangeBytes,
        maxRangeBytes,
        lookaheadSegments,
        maxStreams,
        streamIdleTimeout,
        timeout);
  }
}
