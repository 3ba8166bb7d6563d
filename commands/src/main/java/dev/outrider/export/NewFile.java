package dev.outrider.export;

import dev.outrider.setup.Modes;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A file that did not exist before, written from front to back. */
final class NewFile implements Closeable {
  private static final int BUFFER_BYTES = 64 << 10;

  final DataOutputStream out;

  // Not a channel, whose copies would come out of the direct memory that the budget has taken.
  private final FileOutputStream file;

  NewFile(Path path) throws IOException {
    file = new FileOutputStream(Files.createFile(path, Modes.of(path, "rw-------")).toFile());
    out = new DataOutputStream(new BufferedOutputStream(file, BUFFER_BYTES));
  }

  static void write(Path path, byte[] content) throws IOException {
    try (NewFile file = new NewFile(path)) {
      file.out.write(content);
      file.sync();
    }
  }

  void sync() throws IOException {
    out.flush();
    file.getFD().sync();
  }

  /** Drops what has not been synced. */
  @Override
  public void close() throws IOException {
    file.close();
  }
}
