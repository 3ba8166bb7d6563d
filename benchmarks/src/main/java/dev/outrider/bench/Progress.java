package dev.outrider.bench;

import java.time.Duration;
import java.util.Locale;

/** Shows how far one step is: a bar on a terminal, and otherwise a line now and then. */
final class Progress implements AutoCloseable {
  private static final int BAR_WIDTH = 24;

  private final boolean terminal = Boolean.getBoolean("outrider.stdout.terminal");
  private final String label;
  private final long total;
  private final long startedNanos = System.nanoTime();
  private long shownNanos = startedNanos;

  Progress(String label, long total) {
    this.label = label;
    this.total = total;
    System.out.print(terminal ? label + " " : label + "\n");
    System.out.flush();
  }

  void at(long done) {
    long now = System.nanoTime();
    if (now - shownNanos < Duration.ofMillis(terminal ? 100 : 5000).toNanos()) {
      return;
    }
    shownNanos = now;
    int filled = (int) (BAR_WIDTH * done / total);
    String bar = "#".repeat(filled) + "-".repeat(BAR_WIDTH - filled);
    long percent = 100 * done / total;
    System.out.print(
        terminal ? "\r%s [%s] %3d%%".formatted(label, bar, percent) : "  " + percent + "%\n");
    System.out.flush();
  }

  @Override
  public void close() {
    if (terminal && !Rig.isInterrupted()) {
      System.out.printf(
          Locale.ROOT, "\r\033[K%s (%.1f s)%n", label, (System.nanoTime() - startedNanos) / 1e9);
    }
  }
}
