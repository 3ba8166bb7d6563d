package dev.outrider.engine.ahead;

/** The largest of the last 8 to 16 samples. */
final class RecentMax {
  private static final int SAMPLES_PER_ROUND = 8;

  private long previous;
  private long current;
  private int samples;

  void add(long sample) {
    if (samples++ == SAMPLES_PER_ROUND) {
      previous = current;
      current = 0;
      samples = 1;
    }
    current = Math.max(current, sample);
  }

  long get() {
    return Math.max(previous, current);
  }
}
