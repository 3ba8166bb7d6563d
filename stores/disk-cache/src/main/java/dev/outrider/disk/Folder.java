package dev.outrider.disk;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import dev.outrider.setup.Modes;
import dev.outrider.store.RangeSink;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The cache's own folder inside the path that it is given. It takes only files whose names it could
 * have made for its own, and leaves everything else alone. Every method blocks.
 */
public final class Folder {
  /** A disk that Kafka shares is left this much, or a twentieth if that is less. */
  private static final long SPARE_BYTES = 1 << 30;

  private static final int SPARE_DIVISOR = 20;

  private final Path root;
  private @Nullable FileChannel lock;
  private @Nullable FileLock held;
  private @Nullable FileStore disk;

  Folder(Path path) {
    this.root = rootIn(path);
  }

  public static Path rootIn(Path path) {
    return path.toAbsolutePath().resolve("outrider-cache");
  }

  /** Throws if others could have put blocks there, since a checksum shows only accidents. */
  public static void checkPrivate(Path root) throws IOException {
    if (hasUsers(root)) {
      checkPrivate(root, Files.readAttributes(root, PosixFileAttributes.class));
    }
  }

  private static boolean hasUsers(Path root) {
    return root.getFileSystem().supportedFileAttributeViews().contains("unix");
  }

  private static void checkPrivate(Path root, PosixFileAttributes folder) throws IOException {
    if (!folder.owner().equals(Modes.ownUser())
        || folder.permissions().contains(PosixFilePermission.OTHERS_WRITE)) {
      throw new IOException(root + " belongs to another user, or every user may write to it");
    }
  }

  /**
   * Opens a block in the very folder that has been checked. The path around it may be open to all,
   * as a pod's empty volume is, and there the folder could be swapped at any time.
   */
  private FileChannel open(Block block) throws IOException {
    try (DirectoryStream<Path> folder = Files.newDirectoryStream(root)) {
      if (hasUsers(root) && folder instanceof SecureDirectoryStream<Path> held) {
        checkPrivate(
            root, held.getFileAttributeView(PosixFileAttributeView.class).readAttributes());
        return (FileChannel)
            held.newByteChannel(root.relativize(pathOf(block)), Set.of(StandardOpenOption.READ));
      }
      checkPrivate(root);
      return FileChannel.open(pathOf(block));
    }
  }

  /**
   * Returns whether this process owns the folder now. One thread at a time calls the writing
   * methods.
   */
  boolean tryToOwn() throws IOException {
    Files.createDirectories(root, Modes.of(root, "rwx------"));
    checkPrivate(root);
    // Kubernetes opens a volume's files to the pod's group at each start.
    Modes.set(root, "rwx------");
    disk = Files.getFileStore(root);
    Path file = root.resolve("lock");
    if (lock != null && Files.notExists(file)) {
      // Somebody has emptied the folder, and others can no longer see this lock.
      release();
    }
    if (lock == null) {
      lock =
          FileChannel.open(
              file,
              Set.of(StandardOpenOption.CREATE, StandardOpenOption.WRITE),
              Modes.of(file, "rw-------"));
    }
    try {
      held = held == null ? lock.tryLock() : held;
      return held != null;
    } catch (OverlappingFileLockException heldInThisProcess) {
      return false;
    }
  }

  void release() throws IOException {
    FileChannel closing = lock;
    lock = null;
    held = null;
    if (closing != null) {
      closing.close();
    }
  }

  /** Returns all blocks, and removes the folders of segments that have none. */
  List<Block> scan() throws IOException {
    List<Block> blocks = new ArrayList<>();
    for (String name : namesIn(root)) {
      SegmentName segment = SegmentName.parse(name);
      if (segment != null && !blocks.addAll(list(segment, block -> true))) {
        removeIfEmpty(root.resolve(name));
      }
    }
    return blocks;
  }

  /** Returns those blocks of a segment that {@code isWanted} picks by their names. */
  List<Block> list(SegmentName segment, Predicate<Block> isWanted) throws IOException {
    Path folder = root.resolve(segment.toString());
    List<Block> blocks = new ArrayList<>();
    for (String name :
        Files.isDirectory(folder, NOFOLLOW_LINKS) ? namesIn(folder) : List.<String>of()) {
      Block named = Block.parse(segment, name, 0, 0);
      try {
        if (named != null && isWanted.test(named)) {
          BasicFileAttributes file =
              Files.readAttributes(folder.resolve(name), BasicFileAttributes.class, NOFOLLOW_LINKS);
          if (file.isRegularFile()) {
            blocks.add(
                requireNonNull(
                    Block.parse(segment, name, file.size(), file.lastModifiedTime().toMillis())));
          }
        }
      } catch (NoSuchFileException evicted) {
        // Its owner has deleted it meanwhile.
      }
    }
    return blocks;
  }

  private static List<String> namesIn(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.map(file -> file.getFileName().toString()).sorted().toList();
    } catch (NoSuchFileException | NotDirectoryException gone) {
      return List.of();
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
  }

  /** As {@link BlockFile#read}. A file that is gone counts as damaged. */
  boolean read(String object, Block block, long position, RangeSink sink) throws IOException {
    try (FileChannel file = open(block)) {
      return BlockFile.read(file, object, block, position, sink);
    } catch (NoSuchFileException e) {
      return false;
    }
  }

  /** A file's time is that of its last use, so that the next process knows it. */
  void touch(Block block, long nowMillis) {
    try {
      Files.setLastModifiedTime(pathOf(block), FileTime.fromMillis(nowMillis));
    } catch (IOException e) {
      // It only goes sooner.
    }
  }

  void write(String object, Block block, List<ByteBuffer> bytes, long nowMillis)
      throws IOException {
    FileStore space = requireNonNull(disk);
    if (space.getUsableSpace() - block.costBytes
        < Math.min(SPARE_BYTES, space.getTotalSpace() / SPARE_DIVISOR)) {
      throw new IOException(
          "the disk is nearly full; free some space, or lower prefetch.disk.budget");
    }
    Path path = pathOf(block);
    Path folder = requireNonNull(path.getParent());
    if (!Files.isDirectory(folder, NOFOLLOW_LINKS)) {
      Files.createDirectory(folder, Modes.of(folder, "rwx------"));
    }
    FileChannel file =
        FileChannel.open(
            path,
            Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE),
            Modes.of(path, "rw-------"));
    try (file) {
      BlockFile.write(file, object, block, bytes);
    } catch (IOException e) {
      Files.deleteIfExists(path);
      throw e;
    }
    touch(block, nowMillis);
  }

  void delete(Block block) throws IOException {
    Path path = pathOf(block);
    Files.deleteIfExists(path);
    removeIfEmpty(requireNonNull(path.getParent()));
  }

  private static void removeIfEmpty(Path folder) throws IOException {
    try {
      if (Files.isDirectory(folder, NOFOLLOW_LINKS)) {
        Files.deleteIfExists(folder);
      }
    } catch (DirectoryNotEmptyException e) {
      // It goes with its last block.
    }
  }

  private Path pathOf(Block block) {
    return root.resolve(block.source.segment().toString()).resolve(block.fileName());
  }

  @Override
  public String toString() {
    return root.toString();
  }
}
