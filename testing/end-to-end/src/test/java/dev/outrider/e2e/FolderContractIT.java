package dev.outrider.e2e;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;

class FolderContractIT extends StoreContract {
  @TempDir static Path roots;

  @Override
  void createBucket(String name) throws IOException {
    Files.createDirectory(roots.resolve(name));
  }

  @Override
  Address addressOf(String bucket) {
    return addressOf(roots.resolve(bucket));
  }

  static Address addressOf(Path root) {
    return new Address(
        Map.of(
            "storage.backend.class",
            "io.aiven.kafka.tieredstorage.storage.filesystem.FileSystemStorage",
            "storage.root",
            root.toString(),
            "storage.overwrite.enabled",
            "false"),
        Map.of("store.type", "filesystem", "filesystem.root", root.toString()));
  }
}
