package dev.outrider.export;

/** Ends one partition's export, and no other's. */
final class Stop extends Exception {
  Stop(String reason) {
    super(reason);
  }
}
