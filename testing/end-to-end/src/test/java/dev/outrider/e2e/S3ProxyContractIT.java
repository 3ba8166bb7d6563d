package dev.outrider.e2e;

import dev.outrider.testkit.EmbeddedS3;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

class S3ProxyContractIT extends S3Contract {
  @TempDir static Path root;
  @AutoClose static EmbeddedS3 s3;

  @BeforeAll
  static void start() {
    s3 = new EmbeddedS3(root);
  }

  @Override
  URI endpoint() {
    return s3.endpoint();
  }

  @Override
  void createBucket(String name) throws IOException {
    Files.createDirectory(root.resolve(name));
  }
}
