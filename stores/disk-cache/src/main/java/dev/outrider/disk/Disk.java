package dev.outrider.disk;

import dev.outrider.loop.EventLoop;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs work on the disk's threads, and keeps track of whether the disk works. */
final class Disk {
  private static final Logger LOG = LoggerFactory.getLogger(Disk.class);

  /** A failure within this time of another belongs to the same trouble. */
  private static final Duration ONE_TROUBLE = Duration.ofMinutes(10);

  /** Work that blocks. */
  interface Task<T> {
    T run() throws IOException;
  }

  final EventLoop loop;
  final Folder folder;
  private final DiskCache.Options options;
  private long failures;
  private long failedNanos;

  Disk(EventLoop loop, DiskCache.Options options) {
    this.loop = loop;
    this.options = options;
    this.folder = new Folder(options.path());
  }

  long nowMillis() {
    return options.clock().millis();
  }

  /** Returns the time before which a block's last use is too long ago. */
  long expiredMillis() {
    return nowMillis() - options.retention().toMillis();
  }

  /** Completes on the loop, or never if the disk hangs. */
  <T> CompletableFuture<T> run(Task<T> task) {
    CompletableFuture<T> result = new CompletableFuture<>();
    options
        .threads()
        .execute(
            () -> {
              Runnable report;
              try {
                T value = task.run();
                report = () -> result.complete(value);
              } catch (IOException | RuntimeException | OutOfMemoryError e) {
                report = () -> result.completeExceptionally(e);
              }
              try {
                loop.execute(report);
              } catch (RejectedExecutionException closed) {
                // The engine has gone, and nobody waits.
              }
            });
    return result;
  }

  void failed(String how) {
    if (failures++ == 0 || loop.nanoTime() - failedNanos > ONE_TROUBLE.toNanos()) {
      LOG.warn(
          "The disk cache in {} {}. Reads go on from the store, and it is tried again later",
          folder,
          how);
    }
    failedNanos = loop.nanoTime();
  }

  long failures() {
    return failures;
  }
}
