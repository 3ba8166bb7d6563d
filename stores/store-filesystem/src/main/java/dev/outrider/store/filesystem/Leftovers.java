package dev.outrider.store.filesystem;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** Removes empty folders, and the drafts of writers that crashed. */
final class Leftovers {
  /** Far more than any pause between two parts, or any difference between two hosts' clocks. */
  private static final Duration ABANDONED_AFTER = Duration.ofDays(1);

  private Leftovers() {}

  /** Clears a folder in which a write or delete has ended, and those above it, except the root. */
  static void clear(Root root, Path folder) {
    Path uploads = folder.resolve(Root.UPLOADS);
    try {
      if (root.hasFolder(uploads)) {
        removeAbandoned(uploads);
      }
      List<Path> steps = root.stepsTo(uploads);
      for (int i = steps.size() - 1; i >= 0; i--) {
        if (root.hasFolder(steps.get(i))) {
          Files.deleteIfExists(steps.get(i));
        }
      }
    } catch (IOException | DirectoryIteratorException e) {
      // Usually a folder is not empty. No object depends on this, and the next call tries again.
    }
  }

  private static void removeAbandoned(Path uploads) throws IOException {
    Instant limit = Instant.now().minus(ABANDONED_AFTER);
    try (DirectoryStream<Path> drafts = Files.newDirectoryStream(uploads)) {
      for (Path draft : drafts) {
        if (Files.getLastModifiedTime(draft).toInstant().isBefore(limit)) {
          Files.deleteIfExists(draft);
        }
      }
    }
  }
}
