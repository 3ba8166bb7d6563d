package dev.outrider.memory;

/** Why memory or a request slot is wanted. */
public enum Priority {
  /** A reader is blocked on it. */
  DEMAND,
  /** A reader is expected to need it. */
  PREFETCH
}
