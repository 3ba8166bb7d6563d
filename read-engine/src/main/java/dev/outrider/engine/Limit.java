package dev.outrider.engine;

/** What sets the pace of replay at one moment. */
public enum Limit {
  /** Reads wait for the store's answers. */
  STORE,

  /** Reads wait for memory, or for bytes that a larger budget would have downloaded earlier. */
  BUDGET,

  /** Reads wait while {@code prefetch.bandwidth.max} holds downloads back. */
  CAP,

  /** Records are being read, and no read waits for any of those three. */
  CONSUMERS
}
