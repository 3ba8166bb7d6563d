package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Checkout;
import dev.outrider.testkit.EmbeddedS3;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StartUpIT {
  @TempDir Path folder;

  @Test
  void theSidecarRunsOnABrokersFileAndSaysWhetherItIsReady() throws Exception {
    try (EmbeddedS3 s3 = new EmbeddedS3(Files.createDirectory(folder.resolve("s3")))) {
      Map<String, String> plugin = s3.newBucket().pluginSettings();
      plugin.put("storage.s3.bucket.name", "absent");
      Path file =
          Files.write(
              folder.resolve("server.properties"),
              plugin.entrySet().stream().map(setting -> "rsm.config." + setting).toList());
      try (ForkedJvm sidecar =
          new ForkedJvm(
              folder.resolve("sidecar.log"),
              List.of("-XX:TieredStopAtLevel=1", "-XX:MaxDirectMemorySize=512m"),
              Checkout.classPath("prefetch-service"),
              List.of(
                  "dev.outrider.cli.Main",
                  "serve",
                  "--broker-config=" + file,
                  "--set=http.port=0",
                  "--set=admin.port=0"))) {
        sidecar.awaitLog(Pattern.compile("Outrider is serving data on \\S+, admin on \\S+\n"));
        assertThat(sidecar.awaitLog(Pattern.compile("(?m)^Outrider is (not )?ready.*\n")).group())
            .contains("not ready", "the bucket does not exist");
        Files.createDirectory(folder.resolve("s3/absent"));
        assertThat(sidecar.awaitLog(Pattern.compile("Outrider is ready.*\n")).group())
            .contains("the bucket has no segment");
      }
    }
  }
}
