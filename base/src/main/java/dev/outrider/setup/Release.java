package dev.outrider.setup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** Which release this is. */
public final class Release {
  private Release() {}

  /** Returns the version that the build wrote into the jar. */
  public static String version() {
    try (InputStream file = Release.class.getResourceAsStream("version.txt")) {
      return new String(requireNonNull(file).readAllBytes(), UTF_8).strip();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
