package dev.outrider.check;

import dev.outrider.disk.DiskCache;
import dev.outrider.disk.Folder;
import dev.outrider.probe.Step;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Looks at the disk cache's place. It makes no folder, which might then be the wrong user's. */
public final class DiskProbe {
  private static final String STEP = "disk";

  private DiskProbe() {}

  public static Step run(DiskCache.Options cache) {
    Path root = Folder.rootIn(cache.path());
    Path existing = root;
    while (!Files.exists(existing) && existing.getParent() != null) {
      existing = existing.getParent();
    }
    try {
      if (!Files.isDirectory(existing) || !Files.isWritable(existing)) {
        throw new IOException(existing + " is not a folder that this user can write to");
      }
      long usedBytes = 0;
      if (existing.equals(root)) {
        Folder.checkPrivate(root);
        try (Stream<Path> files = Files.walk(root)) {
          usedBytes = files.mapToLong(file -> file.toFile().length()).sum();
        } catch (UncheckedIOException evicted) {
          usedBytes = cache.budgetBytes();
        }
      }
      long roomBytes = Files.getFileStore(existing).getUsableSpace() + usedBytes;
      return roomBytes < cache.budgetBytes()
          ? Step.failed(
              STEP,
              "prefetch.disk.budget is %d MiB, but %s has room for %d"
                  .formatted(cache.budgetBytes() >> 20, root, roomBytes >> 20),
              "Lower it, or choose a larger disk")
          : Step.ok(
              STEP,
              "%s has room for the %d MiB of the cache".formatted(root, cache.budgetBytes() >> 20));
    } catch (IOException e) {
      return Step.failed(
          STEP, e.getMessage(), "Run this as the user that reads, or correct prefetch.disk.path");
    }
  }
}
