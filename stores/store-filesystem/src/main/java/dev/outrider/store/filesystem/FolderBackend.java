package dev.outrider.store.filesystem;

import dev.outrider.setup.Setting;
import dev.outrider.setup.Values;
import dev.outrider.store.Backend;
import dev.outrider.store.Store;
import dev.outrider.store.StoreSettings;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The settings of a folder. */
public final class FolderBackend implements Backend {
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
  public FolderBackend() {}

  private static String root(String text) {
    Values.require(!text.matches("\\w+://.*"), "a folder's path, not a URL");
    try {
      return Values.path(text).normalize().toString();
    } catch (InvalidPathException e) {
      throw new IllegalArgumentException("a folder's path that this locale can encode", e);
    }
  }

  @Override
  public String type() {
    return "filesystem";
  }

  @Override
  public String brokerClassName() {
    return "io.aiven.kafka.tieredstorage.storage.filesystem.FileSystemStorage";
  }

  @Override
  public Setting<String> bucket() {
    return ROOT;
  }

  @Override
  public @Nullable Setting<Integer> partBytes() {
    return null;
  }

  @Override
  public List<Setting<?>> settings() {
    return List.of(ROOT, OVERWRITE);
  }

  @Override
  public Store open(StoreSettings settings) {
    return new FolderStore(new Root(Path.of(settings.bucket())));
  }
}
