package dev.outrider.cli;

import dev.outrider.config.Settings;
import dev.outrider.config.SidecarSettings;
import dev.outrider.store.Patience;
import dev.outrider.store.StoreException;
import java.time.Duration;

/** A command's patience with the store, which says on standard error what it is waiting for. */
final class Waiting implements Patience {
  /** A hiccup is not worth a line. */
  private static final Duration SILENT_FOR = Duration.ofSeconds(1);

  private static final Duration INTERVAL = Duration.ofSeconds(15);

  private final Console console;
  private final Duration limit;
  private long nextLineNanos = System.nanoTime();

  Waiting(Console console, Settings settings) {
    this.console = console;
    this.limit = settings.get(SidecarSettings.RETRY_TIMEOUT);
  }

  @Override
  public synchronized boolean keepsWaiting(StoreException failure, Duration waited) {
    if (waited.compareTo(limit) >= 0) {
      return false;
    }
    if (waited.compareTo(SILENT_FOR) >= 0 && System.nanoTime() - nextLineNanos >= 0) {
      nextLineNanos = System.nanoTime() + INTERVAL.toNanos();
      console
          .err()
          .println(
              (console.errIsTerminal() ? ProgressBar.ERASE_LINE : "")
                  + Escapes.line(
                      "outrider: waiting for the store, for up to %d s more (%s): %s"
                          .formatted(
                              limit.minus(waited).toSeconds(),
                              SidecarSettings.RETRY_TIMEOUT.name(),
                              failure.getMessage())));
    }
    return true;
  }
}
