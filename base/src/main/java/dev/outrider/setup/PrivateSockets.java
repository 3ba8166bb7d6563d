package dev.outrider.setup;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import com.sun.security.auth.module.UnixSystem;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Unix sockets that no stranger can reach or replace. The folders decide: whoever owns one on the
 * way, or is in its group, was given that by somebody who was entitled to.
 */
public final class PrivateSockets {
  private static final int STICKY = 01000;
  private static final int OTHERS_WRITE = 02;
  private static final int OTHERS_ENTER = 01;

  private PrivateSockets() {}

  /** Returns the socket of a sidecar that has been given no address. */
  public static Path usual() {
    return Path.of(System.getProperty("java.io.tmpdir"), "outrider-" + ownUserId(), "data.sock")
        .toAbsolutePath();
  }

  /** Makes the folders for a socket, and checks them. */
  public static void prepare(Path socket) throws IOException {
    Path folder = requireNonNull(socket.getParent());
    if (!Files.isDirectory(folder)) {
      Files.createDirectories(folder, Modes.of(folder, "rwx------"));
    }
    check(socket);
  }

  /**
   * Opens a new socket to its user and, only in a folder that is closed to others, to its group.
   */
  public static void restrict(Path socket) throws IOException {
    boolean closed = (modeOf(requireNonNull(socket.getParent())) & OTHERS_ENTER) == 0;
    Modes.set(socket, closed ? "rw-rw----" : "rw-------");
  }

  /** Throws, with the reason, if a stranger could have put a socket at this absolute path. */
  public static void check(Path path) throws IOException {
    Path folder = path.getParent();
    if (folder == null) {
      return;
    }
    check(folder);
    int mode = modeOf(folder);
    if ((mode & OTHERS_WRITE) != 0) {
      if ((mode & STICKY) == 0) {
        throw new IOException("every user may write to " + folder);
      }
      // In a folder such as /tmp anybody can make an entry, which then only its owner can remove.
      if (Files.exists(path, NOFOLLOW_LINKS)
          && ownerOf(path) != 0
          && ownerOf(path) != ownUserId()) {
        throw new IOException(path + " belongs to another user, in a folder that is open to all");
      }
    }
    if (Files.isSymbolicLink(path)) {
      // This fails for links that go round in a circle.
      var unused = path.toRealPath();
      check(folder.resolve(Files.readSymbolicLink(path)));
    }
  }

  private static int modeOf(Path path) throws IOException {
    return (Integer) Files.getAttribute(path, "unix:mode");
  }

  private static long ownerOf(Path path) throws IOException {
    return Integer.toUnsignedLong((Integer) Files.getAttribute(path, "unix:uid", NOFOLLOW_LINKS));
  }

  /** Java 17 itself takes a user who has no name, as in most containers, for root. */
  private static long ownUserId() {
    try {
      return ownerOf(Path.of("/proc/self").toRealPath());
    } catch (IOException notLinux) {
      return new UnixSystem().getUid();
    }
  }
}
