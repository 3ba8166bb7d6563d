package dev.outrider.store.filesystem;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import dev.outrider.setup.Modes;
import dev.outrider.store.StoreException;
import dev.outrider.store.StoreException.Kind;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CodingErrorAction;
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

  /**
   * Ends a folder's name that goes on, without a slash, in the names of its entries. File systems
   * take 255 bytes for a name, and a topic's name with its id can have 272.
   */
  static final String CONTINUED = ".outrider-continued";

  private static final int MAX_NAME_BYTES = 255;
  private static final int CONTINUED_BYTES = 200;

  /** The umask takes more away. The group is for a sidecar or a broker that is another user. */
  private static final String FOLDER_MODE = "rwxrwx---";

  private static final String FILE_MODE = "rw-rw----";

  static boolean isHidden(String name) {
    return HIDDEN.matcher(name).matches();
  }

  /** Refuses a key that a listing would not give back as it is. It does not look at the disk. */
  Path fileOf(String key) {
    Path file = path;
    for (String name : key.split("/", -1)) {
      if (name.matches("(?s)\\.{0,2}|.*\0.*") || isHidden(name) || name.endsWith(CONTINUED)) {
        throw notAPath();
      }
      CharBuffer rest = CharBuffer.wrap(name);
      while (rest.toString().getBytes(UTF_8).length > MAX_NAME_BYTES) {
        ByteBuffer front = ByteBuffer.allocate(CONTINUED_BYTES);
        UTF_8.newEncoder().onMalformedInput(CodingErrorAction.REPLACE).encode(rest, front, true);
        file = entryOf(file, UTF_8.decode(front.flip()) + CONTINUED);
      }
      file = entryOf(file, rest.toString());
    }
    return file;
  }

  private static Path entryOf(Path folder, String name) {
    Path entry = isAscii(name) ? folder.resolve(name) : folder.resolve(inUtf8(name));
    // Windows has separators and drives of its own.
    if (!folder.equals(entry.getParent())) {
      throw notAPath();
    }
    return entry;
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

  boolean hasFolder(Path folder) throws IOException {
    BasicFileAttributes found = find(folder);
    return found != null && found.isDirectory();
  }

  boolean hasFile(Path file) throws IOException {
    BasicFileAttributes found = find(file);
    return found != null && found.isRegularFile();
  }

  /** Returns what is at a path, or null if the root is there and has nothing at it. */
  private @Nullable BasicFileAttributes find(Path file) throws IOException {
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

  /** Returns what an entry of a folder is, or null if it has gone. A link is refused. */
  static @Nullable BasicFileAttributes examine(Path entry) throws IOException {
    BasicFileAttributes found = attributesOf(entry);
    if (found != null && found.isSymbolicLink()) {
      throw new StoreException(
          Kind.REFUSED, entry + " is a symbolic link; below the root, use a mount instead");
    }
    return found;
  }

  /** Returns what an entry itself is, or null if it has gone. */
  static @Nullable BasicFileAttributes attributesOf(Path entry) throws IOException {
    try {
      return Files.readAttributes(entry, BasicFileAttributes.class, NOFOLLOW_LINKS);
    } catch (NoSuchFileException e) {
      return null;
    }
  }

  /**
   * Makes an empty file, and the folders above it.
   *
   * @throws NoSuchFileException if one of them was removed meanwhile
   */
  void makeFile(Path file) throws IOException {
    check();
    for (Path step : stepsTo(requireNonNull(file.getParent()))) {
      BasicFileAttributes found = examine(step);
      if (found == null) {
        try {
          Files.createDirectory(step, Modes.of(step, FOLDER_MODE));
        } catch (FileAlreadyExistsException e) {
          // Another writer was quicker.
        }
      } else if (!found.isDirectory()) {
        throw new StoreException(Kind.REFUSED, step + " is a file, where a folder is needed");
      }
    }
    Files.createFile(file, Modes.of(file, FILE_MODE));
  }
}
