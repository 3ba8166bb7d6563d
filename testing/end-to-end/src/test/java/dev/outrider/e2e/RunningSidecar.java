package dev.outrider.e2e;

import dev.outrider.config.Settings;
import dev.outrider.config.Sources;
import dev.outrider.sidecar.Sidecar;
import dev.outrider.testkit.Await;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.S3Model;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** For each test, a sidecar in this process, on a bucket behind the model. */
abstract class RunningSidecar {
  static final String LOG = "orders-" + "A".repeat(22) + "/0";

  @TempDir Path folder;
  EmbeddedS3 s3;
  S3Model model;
  Bucket bucket;
  Sidecar sidecar;

  @BeforeEach
  void start() throws Exception {
    s3 = new EmbeddedS3(Files.createDirectory(folder.resolve("s3")));
    model = new S3Model(s3);
    bucket = s3.newBucket().behind(model);
    sidecar =
        Sidecar.start(Settings.load(new Sources(null, null, Map.of(), bucket.sidecarSettings())));
    Await.until(
        "it is ready", () -> Http.get(sidecar.adminUrl().resolve("/readyz")).statusCode() == 200);
  }

  @AfterEach
  void stop() throws IOException {
    if (sidecar != null) {
      sidecar.close();
    }
    model.close();
    s3.close();
  }
}
