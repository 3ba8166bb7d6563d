package dev.outrider.store.filesystem;

import static java.util.Objects.requireNonNull;

import dev.outrider.store.ObjectWriter;
import dev.outrider.store.Part;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;

/** Uploads and deletes. */
record FolderWriter(Root root, DiskThreads threads) implements ObjectWriter {
  /** Each part is synced, and each running upload holds one on the heap. */
  private static final int PART_BYTES = 4 << 20;

  private interface Step {
    void run() throws IOException;
  }

  @Override
  public int partBytes() {
    return PART_BYTES;
  }

  @Override
  public CompletableFuture<Void> put(String key, Part whole) {
    return run(
        key,
        () -> {
          try (Draft draft = new Draft(root, root.fileOf(key))) {
            draft.publish(whole);
          }
        });
  }

  @Override
  public CompletableFuture<Upload> begin(String key) {
    return threads.run(
        key,
        () -> {
          root.check();
          return inParts(key, new Draft(root, root.fileOf(key)));
        });
  }

  private Upload inParts(String key, Draft draft) {
    return new Upload() {
      @Override
      public CompletableFuture<Void> send(Part part) {
        return run(key, () -> draft.write(part));
      }

      @Override
      public CompletableFuture<Void> commit(Part last) {
        return run(
            key,
            () -> {
              draft.publish(last);
              draft.close();
            });
      }

      @Override
      public CompletableFuture<Void> abort() {
        return run(key, draft::close);
      }
    };
  }

  /** Deletes a draft that a listing has shown. */
  CompletableFuture<Void> discard(String draft) {
    return run(draft, () -> Files.deleteIfExists(root.path().resolve(draft)));
  }

  @Override
  public CompletableFuture<Void> delete(String key) {
    return run(
        key,
        () -> {
          Path file = root.fileOf(key);
          if (root.hasFile(file)) {
            Files.deleteIfExists(file);
          }
          Leftovers.clear(root, requireNonNull(file.getParent()));
        });
  }

  private CompletableFuture<Void> run(String key, Step step) {
    return threads.run(
        key,
        () -> {
          step.run();
          return null;
        });
  }
}
