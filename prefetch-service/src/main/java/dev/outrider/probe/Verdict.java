package dev.outrider.probe;

/**
 * Whether a sidecar can read its bucket.
 *
 * @param detail one line: why not, or else a notice, or else empty
 */
public record Verdict(boolean ready, String detail) {
  @Override
  public String toString() {
    return (ready ? "ready" : "not ready") + (detail.isEmpty() ? "" : ": " + detail);
  }
}
