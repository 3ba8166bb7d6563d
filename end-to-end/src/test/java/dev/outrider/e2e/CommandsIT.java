package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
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
