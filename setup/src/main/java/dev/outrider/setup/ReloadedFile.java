package dev.outrider.setup;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A value from a file, which is read again whenever it has changed. A bad one keeps the old. */
public final class ReloadedFile<T> {
  private static final Logger LOG = LoggerFactory.getLogger(ReloadedFile.class);

  private final Path file;
  private final Function<Path, T> read;
  private String version;
  private T value;

  /** {@code read} refuses a file with an {@link IllegalArgumentException}, which this passes on. */
  public ReloadedFile(Path file, Function<Path, T> read) {
    this.file = file;
    this.read = read;
    this.version = versionOf(file);
    this.value = read.apply(file);
  }

  /** Looks at the file, so it may block. */
  public synchronized T get() {
    String now = versionOf(file);
    if (!now.equals(version)) {
      version = now;
      try {
        value = read.apply(file);
      } catch (IllegalArgumentException e) {
        LOG.warn("Keeping what was last read from {}, because it {}", file, e.getMessage());
      }
    }
    return value;
  }

  /** With the file's identity, because Kubernetes replaces a file by swapping a link. */
  private static String versionOf(Path file) {
    try {
      BasicFileAttributes now = Files.readAttributes(file, BasicFileAttributes.class);
      return now.fileKey() + " " + now.lastModifiedTime() + " " + now.size();
    } catch (IOException e) {
      return "unreadable";
    }
  }
}
