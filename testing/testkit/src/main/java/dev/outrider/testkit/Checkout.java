package dev.outrider.testkit;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Finds files in the source tree, whose root is the system property {@code outrider.home}. */
public final class Checkout {
  private Checkout() {}

  public static Path resolve(String relative) {
    String home = System.getProperty("outrider.home");
    if (home == null) {
      throw new IllegalStateException("set -Doutrider.home to the root of the checkout");
    }
    return Path.of(home).resolve(relative);
  }

  /** Returns the class path of a packaged module, with its libraries. */
  public static String classPath(String module) throws IOException {
    return resolve(module + "/target/classes")
        + File.pathSeparator
        + Files.readString(resolve(module + "/target/runtime.classpath")).strip();
  }
}
