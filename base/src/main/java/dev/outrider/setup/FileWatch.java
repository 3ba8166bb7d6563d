package dev.outrider.setup;

import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;

/**
 * Notices when files that belong together have changed, such as a certificate and its key.
 *
 * <p>It compares contents, so it makes no difference whether a file is rewritten, renamed over, or
 * behind a link that Kubernetes swaps. A change counts once two looks in a row have found the same,
 * because the start of a token or of a list of authorities can pass for the whole.
 */
public final class FileWatch {
  /** How often to {@link #poll}. */
  public static final Duration INTERVAL = Duration.ofSeconds(1);

  private final List<Path> files;
  private List<String> seen;
  private List<String> reported;

  /** Make the watch before the files are first read, so that no change falls in between. */
  public FileWatch(List<Path> files) {
    this.files = List.copyOf(files);
    seen = look();
    reported = seen;
  }

  /**
   * Returns true once for each change, so that files which turn out to be bad are complained of
   * once. It reads the files, so keep it off an event loop.
   */
  public synchronized boolean poll() {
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
      byte[] content = SmallFiles.bytes(file);
      return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(content));
    } catch (IllegalArgumentException unreadable) {
      return "";
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JVM has SHA-256", e);
    }
  }
}
