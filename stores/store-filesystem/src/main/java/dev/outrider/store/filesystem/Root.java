package dev.outrider.store.filesystem;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import dev.outrider.store.StoreException;
import dev.outrider.store.StoreException.Kind;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The store's folder, and the paths of its keys. None leads out of it, by its name or a link. */
record Root(Path path) {
  /** Holds the unfinished objects of the folder that it is in. */
  static final String UPLOADS = ".outrider-uploads";

  /** Also what file systems keep for themselves, and NFS for a deleted file that is still open. */
  private static final Pattern HIDDEN =
      Pattern.compile(Pattern.quote(UPLOADS) + "|lost\\+found|\\.snapshot|\\.nfs\\p{XDigit}{8,}");

  static boolean isHidden(String name) {
    return HIDDEN.matcher(name).matches();
  }

  /** Refuses a key that a listing would not give back as it is. It does not look at the disk. */
  Path fileOf(String key) {
    Path file = path;
    for (String name : key.split("/", -1)) {
      if (name.matches("(?s)\\.{0,2}|.*\0.*") || isHidden(name)) {
        throw notAPath();
      }
      Path next = isAscii(name) ? file.resolve(name) : file.resolve(inUtf8(name));
      // Windows has separators and drives of its own.
      if (!file.equals(next.getParent())) {
        throw notAPath();
      }
      file = next;
    }
    return file;
  }

  private static StoreException notAPath() {
    return new StoreException(
        Kind.REFUSED,
        "is not a plain path below the root folder; check the prefix for a leading or double slash,"
            + " or a name such as ..");
  }

  /** A URI names bytes, where a string would depend on the locale that each process has. */
  private static Path inUtf8(String name) {
    URI uri = URI.create("file:///" + URLEncoder.encode(name, UTF_8).replace("+", "%20"));
    return requireNonNull(Path.of(uri).getFileName());
  }

  /** Returns the part of a key that a file or folder stands for. */
  static String nameOf(Path file) {
    String name = String.valueOf(file.getFileName());
    if (isAscii(name)) {
      return name;
    }
    String[] names = file.toUri().getPath().split("/");
    return names[names.length - 1];
  }

  private static boolean isAscii(String name) {
    return name.chars().allMatch(c -> c < 0x80);
  }

  /** Returns the paths from just below the root down to {@code file}. */
  List<Path> stepsTo(Path file) {
    List<Path> steps = new ArrayList<>();
    for (Path step = file; !step.equals(path); step = requireNonNull(step.getParent())) {
      steps.add(0, step);
    }
    return steps;
  }

  /** Refuses the request unless the root is there, and returns what it is. */
  BasicFileAttributes check() throws IOException {
    try {
      BasicFileAttributes root = Files.readAttributes(path, BasicFileAttributes.class);
      if (!root.isDirectory()) {
        throw new StoreException(Kind.REFUSED, "the root " + path + " is not a folder");
      }
      return root;
    } catch (NoSuchFileException e) {
      throw new StoreException(
          Kind.REFUSED, "the folder " + path + " does not exist; create it, or mount its share");
    }
  }

  /** Returns what is at a path, or null if the root is there and has nothing at it. */
  @Nullable BasicFileAttributes find(Path file) throws IOException {
    BasicFileAttributes found = check();
    for (Path step : stepsTo(file)) {
      found = found.isDirectory() ? examine(step) : null;
      if (found == null) {
        // The share may have gone since the first look.
        check();
        return null;
      }
    }
    return found;
  }

  /** Returns what an entry of a folder is, or null if it has gone. */
  static @Nullable BasicFileAttributes examine(Path entry) throws IOException {
    try {
      BasicFileAttributes found =
          Files.readAttributes(entry, BasicFileAttributes.class, NOFOLLOW_LINKS);
      if (found.isSymbolicLink()) {
        // To pass over it would hide whatever is behind it.
        throw new StoreException(
            Kind.REFUSED, entry + " is a symbolic link; below the root, use a mount instead");
      }
      return found;
    } catch (NoSuchFileException e) {
      return null;
    }
  }

  /**
   * Makes a folder and those above it, with the modes that the umask leaves.
   *
   * @throws NoSuchFileException if one of them was removed meanwhile
   */
  void makeFolders(Path folder) throws IOException {
    check();
    for (Path step : stepsTo(folder)) {
      BasicFileAttributes found = examine(step);
      if (found == null) {
        try {
          Files.createDirectory(step);
        } catch (FileAlreadyExistsException e) {
          // Another writer was quicker.
        }
      } else if (!found.isDirectory()) {
        throw new StoreException(Kind.REFUSED, step + " is a file, where a folder is needed");
      }
    }
  }
}
