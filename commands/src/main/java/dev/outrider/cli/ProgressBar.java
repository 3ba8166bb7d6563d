package dev.outrider.cli;

/** A bar on standard error, shown only if that is a terminal. */
final class ProgressBar implements AutoCloseable {
  private static final int WIDTH = 30;
  static final String ERASE_LINE = "\r\033[K";

  private final Console console;
  private int shownPercent = -1;

  ProgressBar(Console console) {
    this.console = console;
  }

  void at(double fraction) {
    int percent = (int) (100 * Math.max(0, Math.min(1, fraction)));
    if (console.errIsTerminal() && percent != shownPercent) {
      shownPercent = percent;
      int filled = WIDTH * percent / 100;
      console
          .err()
          .print("\r[" + "#".repeat(filled) + "-".repeat(WIDTH - filled) + "] " + percent + "%");
      console.err().flush();
    }
  }

  /** Makes way for other output on the terminal, until the next update. */
  void erase() {
    if (shownPercent >= 0) {
      shownPercent = -1;
      console.err().print(ERASE_LINE);
      console.err().flush();
    }
  }

  @Override
  public void close() {
    erase();
  }
}
