package dev.outrider.setup;

import dev.outrider.buffers.Sha256;
import dev.outrider.loop.EventLoop;
import dev.outrider.loop.Futures;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Notices when files that belong together have changed, such as a certificate and its key.
 *
 * <p>It compares contents, so it makes no difference whether a file is rewritten, renamed over, or
 * behind a link that Kubernetes swaps. A change counts once two looks in a row have found the same,
 * because the start of a token or of a list of authorities can pass for the whole.
 */
public final class FileWatch {
  private static final Logger LOG = LoggerFactory.getLogger(FileWatch.class);

  private static final Duration INTERVAL = Duration.ofSeconds(1);

  private final List<Path> files;
  private List<String> seen;
  private List<String> reported;

  /** Make the watch before the files are first read, so that no change falls in between. */
  public FileWatch(List<Path> files) {
    this.files = List.copyOf(files);
    seen = look();
    reported = seen;
  }

  /** Watches those files that are named. */
  public static FileWatch of(GivenSettings settings, List<Setting<Path>> files) {
    return new FileWatch(files.stream().filter(settings::isSet).map(settings::get).toList());
  }

  /**
   * Has each change loaded, until the loop closes. The next look waits for this one, so that a disk
   * that hangs takes one worker and no more.
   */
  public void follow(EventLoop loop, String what, Supplier<CompletableFuture<?>> reload) {
    Runnable again = () -> follow(loop, what, reload);
    Runnable look =
        () ->
            Futures.then(
                loop.offload(this::poll)
                    .thenCompose(
                        changed ->
                            changed
                                ? reload.get().thenRun(() -> LOG.info("Using the new " + what))
                                : CompletableFuture.completedFuture(null)),
                done -> again.run(),
                failure -> {
                  // The log limits repeats by format, so each kind of file has its own.
                  LOG.warn("Keeping the old " + what + ": {}", failure.getMessage());
                  again.run();
                });
    if (!files.isEmpty()) {
      loop.schedule(INTERVAL, look);
    }
  }

  /**
   * Returns true once for each change, so that files which turn out to be bad are complained of
   * once. It reads the files, so keep it off an event loop.
   */
  synchronized boolean poll() {
    List<String> before = seen;
    seen = look();
    if (!seen.equals(before) || seen.equals(reported)) {
      return false;
    }
    reported = seen;
    return true;
  }

  private List<String> look() {
    return files.stream().map(FileWatch::digestOf).toList();
  }

  private static String digestOf(Path file) {
    try {
      return Sha256.hex(SmallFiles.bytes(file));
    } catch (IllegalArgumentException unreadable) {
      return "";
    }
  }
}
