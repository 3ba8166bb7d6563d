package dev.outrider.setup;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;

/** Modes for files and folders that hold records, which must never be open even for a moment. */
public final class Modes {
  private Modes() {}

  /** Returns what creates a path with at most a mode such as "rw-------", where there are modes. */
  public static FileAttribute<?>[] of(Path path, String mode) {
    return exist(path)
        ? new FileAttribute<?>[] {
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(mode))
        }
        : new FileAttribute<?>[0];
  }

  /** Sets the mode of a path that exists, where there are modes. */
  public static void set(Path path, String mode) throws IOException {
    if (exist(path)) {
      Files.setPosixFilePermissions(path, PosixFilePermissions.fromString(mode));
    }
  }

  /** Returns the user that this process runs as, also if that has no name. */
  public static UserPrincipal ownUser() throws IOException {
    Path self = Path.of("/proc/self");
    return Files.exists(self)
        ? Files.getOwner(self.toRealPath())
        : self.getFileSystem()
            .getUserPrincipalLookupService()
            .lookupPrincipalByName(System.getProperty("user.name"));
  }

  private static boolean exist(Path path) {
    return path.getFileSystem().supportedFileAttributeViews().contains("posix");
  }
}
