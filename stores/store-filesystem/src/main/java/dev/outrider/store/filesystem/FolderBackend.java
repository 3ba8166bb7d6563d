package dev.outrider.store.filesystem;

import dev.outrider.setup.Setting;
import dev.outrider.setup.Values;
import dev.outrider.store.Backend;
import dev.outrider.store.Store;
import dev.outrider.store.StoreSettings;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;

/** The settings of a folder. */
public final class FolderBackend extends Backend {
  private static final Setting<String> ROOT =
      Setting.of(
          "filesystem.root",
          "storage.root",
          null,
          FolderBackend::root,
          "The folder that holds the objects. It must exist.");

  /** Has no effect, as in Aiven's plugin: Kafka requires that a repeated copy succeeds. */
  private static final Setting<Boolean> OVERWRITE =
      Setting.brokerOnly("storage.overwrite.enabled", "false", Values::bool);

  /** For {@link java.util.ServiceLoader}. */
  public FolderBackend() {
    super(
        "filesystem",
        "io.aiven.kafka.tieredstorage.storage.filesystem.FileSystemStorage",
        ROOT,
        /* partBytes= */ null,
        List.of(ROOT, OVERWRITE));
  }

  private static String root(String text) {
    Values.require(!text.matches("\\w+://.*"), "a folder's path, not a URL");
    try {
      return Values.path(text).normalize().toString();
    } catch (InvalidPathException e) {
      throw new IllegalArgumentException("a folder's path that this locale can encode", e);
    }
  }

  @Override
  public Store open(StoreSettings settings) {
    return new FolderStore(new Root(Path.of(settings.bucket())));
  }
}
