package dev.outrider.port;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.outrider.setup.Modes;
import dev.outrider.setup.SettingsException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Optional;
import java.util.Set;

/**
 * The port's files, which only their user can read and only one process may use. Every method
 * blocks, and throws {@link SettingsException} if the folder will not do.
 */
public final class StateFolder implements AutoCloseable {
  private final Path folder;
  private final FileChannel lock;

  public StateFolder(Path folder) {
    this.folder = folder;
    try {
      Files.createDirectories(folder, Modes.of(folder, "rwx------"));
      lock = open(pathOf("lock"), StandardOpenOption.CREATE);
      if (!tryLock(lock)) {
        lock.close();
        throw new SettingsException(
            "another process keeps its Kafka port's state in "
                + folder
                + "; give each a kafka.state.path of its own");
      }
    } catch (IOException e) {
      throw new SettingsException(
          "cannot use "
              + folder
              + " ("
              + e
              + "); set kafka.state.path to a folder that this user can write to");
    }
  }

  private static boolean tryLock(FileChannel file) throws IOException {
    try {
      return file.tryLock() != null;
    } catch (OverlappingFileLockException heldInThisProcess) {
      return false;
    }
  }

  private static FileChannel open(Path file, StandardOpenOption creation) throws IOException {
    return FileChannel.open(
        file, Set.of(creation, StandardOpenOption.WRITE), Modes.of(file, "rw-------"));
  }

  public Path pathOf(String name) {
    return folder.resolve(name);
  }

  Optional<String> read(String name) throws IOException {
    try {
      return Optional.of(Files.readString(pathOf(name)));
    } catch (NoSuchFileException e) {
      return Optional.empty();
    }
  }

  /** Replaces a file so that a crash leaves the old or the new one, and returns its path. */
  public Path replace(String name, String text) {
    Path draft = pathOf(name + ".new");
    try {
      Files.deleteIfExists(draft);
      try (FileChannel file = open(draft, StandardOpenOption.CREATE_NEW)) {
        Channels.newOutputStream(file).write(text.getBytes(UTF_8));
        file.force(true);
      }
      Files.move(draft, pathOf(name), StandardCopyOption.ATOMIC_MOVE);
      try (FileChannel entries = FileChannel.open(folder)) {
        entries.force(true);
      }
      return pathOf(name);
    } catch (IOException e) {
      throw new SettingsException(pathOf(name) + " cannot be written (" + e + ")");
    }
  }

  @Override
  public void close() {
    try {
      lock.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
