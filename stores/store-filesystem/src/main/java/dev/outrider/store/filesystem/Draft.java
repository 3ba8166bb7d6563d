package dev.outrider.store.filesystem;

import static java.util.Objects.requireNonNull;

import dev.outrider.store.Part;
import dev.outrider.store.StoreException;
import dev.outrider.store.StoreException.Kind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.UUID;

/**
 * The hidden file that becomes an object. It lies below the object's folder, which therefore no
 * delete can remove. Each step may be repeated, and waits for an attempt that was given up.
 */
final class Draft implements AutoCloseable {
  /** Each further try needs another process or thread to remove a folder within microseconds. */
  private static final int TRIES = 100;

  private final Root root;
  private final Path target;
  private final Path folder;

  private final Path file;
  private boolean created;
  private boolean renamed;
  private boolean closed;

  Draft(Root root, Path target) {
    this.root = root;
    this.target = target;
    this.folder = requireNonNull(target.getParent());
    this.file = folder.resolve(Root.UPLOADS).resolve(UUID.randomUUID().toString());
  }

  /**
   * Syncs each part, because a system may drop the bytes of a failed sync and report success the
   * next time. Only the current part could be written again.
   */
  synchronized void write(Part part) throws IOException {
    if (closed) {
      throw new StoreException(Kind.REFUSED, "the upload has ended");
    }
    create();
    try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
      if (channel.size() < part.position()) {
        throw lost();
      }
      channel.position(part.position());
      for (ByteBuffer buffer : part.buffers()) {
        while (buffer.hasRemaining()) {
          channel.write(buffer);
        }
      }
      channel.force(true);
    } catch (NoSuchFileException e) {
      root.check();
      throw lost();
    }
  }

  private static StoreException lost() {
    return new StoreException(Kind.REFUSED, "the upload's earlier parts have gone from the folder");
  }

  /** Not as a temporary file of the JDK's, which only its owner could read. */
  private void create() throws IOException {
    for (int tries = 1; !created; tries++) {
      try {
        root.makeFile(file);
        created = true;
      } catch (NoSuchFileException e) {
        if (tries == TRIES) {
          throw e;
        }
      }
    }
  }

  /** Writes the last part and makes the object appear, so that it survives a loss of power. */
  synchronized void publish(Part last) throws IOException {
    if (!renamed) {
      write(last);
      Files.move(file, target, StandardCopyOption.ATOMIC_MOVE);
      renamed = true;
    }
    // Any of them may be new, and whoever made it may not have synced it yet.
    for (Path step : root.stepsTo(target)) {
      sync(requireNonNull(step.getParent()));
    }
  }

  /** Windows cannot sync a folder, and nor can some network file systems, which do it unasked. */
  private static void sync(Path folder) throws IOException {
    if (folder.getFileSystem().supportedFileAttributeViews().contains("posix")) {
      try (FileChannel channel = FileChannel.open(folder)) {
        channel.force(true);
      } catch (IOException e) {
        if (!String.valueOf(e.getMessage()).matches("Invalid argument|.*not supported")) {
          throw e;
        }
      }
    }
  }

  /** Discards the file, unless it has become the object. */
  @Override
  public synchronized void close() throws IOException {
    closed = true;
    if (created && !renamed) {
      Files.deleteIfExists(file);
    }
    Leftovers.clear(root, folder);
  }
}
