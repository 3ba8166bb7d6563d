package dev.outrider.setup;

import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A value from a file, which is read again whenever it has changed. A bad one keeps the old. */
public final class ReloadedFile<T> {
  private static final Logger LOG = LoggerFactory.getLogger(ReloadedFile.class);

  private final Path file;
  private final Function<Path, T> read;
  private final FileWatch watch;
  private T value;

  /** {@code read} refuses a file with an {@link IllegalArgumentException}, which this passes on. */
  public ReloadedFile(Path file, Function<Path, T> read) {
    this.file = file;
    this.read = read;
    this.watch = new FileWatch(List.of(file));
    this.value = read.apply(file);
  }

  /** Looks at the file, so it may block. */
  public synchronized T get() {
    // A change takes two looks, and the next call may be hours away.
    boolean seenBefore = watch.poll();
    if (seenBefore || watch.poll()) {
      try {
        value = read.apply(file);
      } catch (IllegalArgumentException e) {
        LOG.warn("Keeping what was last read from {}, because it {}", file, e.getMessage());
      }
    }
    return value;
  }
}
