package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.ForkedSidecar;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CommandsIT {
  private static final String SIDECAR = "dev.outrider.cli.Main";
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({
    "serve, s3.bucket is not set",
    "serve --set s3.bucket=b --set http.prot=1, did you mean http.port",
    "serve --set s3.bucket=b --set http.port=x, a whole number",
    "serve --config absent.properties, 'absent.properties, which does not exist'",
    "serve --set s3.bucket, KEY=VALUE",
    "ls --broker-config absent.properties, 'absent.properties, which does not exist'",
    "surf, --help",
  })
  void wrongUsageStopsWithOneLine(String arguments, String message) throws Exception {
    Program run = Launcher.run(folder, SIDECAR, arguments.split(" "));
    assertThat(run.err()).contains(message).hasLineCount(1);
    assertThat(run.status()).isEqualTo(2);
  }

  @Test
  void theSidecarSaysWhereItListensAndThenWhetherItIsReady() throws Exception {
    Path log = folder.resolve("sidecar.log");
    try (EmbeddedS3 s3 = new EmbeddedS3(Files.createDirectory(folder.resolve("s3")))) {
      Bucket absent = new Bucket("absent", folder.resolve("s3/absent"), s3.endpoint());
      try (ForkedSidecar sidecar = new ForkedSidecar(folder, absent.sidecarSettings())) {
        assertThat(log)
            .content()
            .containsSubsequence(
                ", admin on " + sidecar.adminUrl() + "\n", "Outrider is not ready: ")
            .contains("the bucket does not exist");
        Files.createDirectory(absent.folder());
        Await.until(
            "it says that it is ready",
            () -> Files.readString(log).contains("Outrider is ready: the bucket has no segment"));
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"http.port", "admin.port"})
  void aTakenPortStopsWithOneLine(String setting) throws Exception {
    Path file =
        Files.writeString(
            folder.resolve("settings"),
            "s3.bucket=b\ns3.region=us-east-1\ns3.endpoint=http://127.0.0.1:1\nhttp.port=0\nadmin.port=0\n");
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      Program run =
          Launcher.run(
              folder,
              SIDECAR,
              "serve",
              "--config",
              file.toString(),
              "--set",
              setting + "=" + taken.getLocalPort());
      assertThat(run.err())
          .contains(":" + taken.getLocalPort(), "change " + setting)
          .hasLineCount(1);
      assertThat(run.status()).isEqualTo(1);
    }
  }
}
