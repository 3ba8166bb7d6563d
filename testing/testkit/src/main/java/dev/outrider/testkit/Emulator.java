package dev.outrider.testkit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;

/** A store that a script in {@code testkit} runs on a loopback port until its input closes. */
public final class Emulator implements AutoCloseable {
  private final int port = FreePorts.next();
  private final Process process;

  /** Returns once the log says {@code ready}. The first start installs it, which takes minutes. */
  public Emulator(String script, String ready, Path log) throws IOException, InterruptedException {
    process =
        new ProcessBuilder(
                Checkout.resolve("testing/testkit/" + script).toString(), Integer.toString(port))
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    while (!Files.readString(log, ISO_8859_1).contains(ready)) {
      if (process.waitFor(200, TimeUnit.MILLISECONDS)) {
        throw new IOException(script + " did not start:\n" + Files.readString(log, ISO_8859_1));
      }
    }
    if (System.getProperty("os.name").equals("Linux")) {
      try {
        new ServerSocket(port, 1, InetAddress.getAllByName("127.0.0.2")[0]).close();
      } catch (IOException e) {
        close();
        throw new IOException(script + " listens on every interface", e);
      }
    }
  }

  public URI endpoint() {
    return URI.create("http://127.0.0.1:" + port);
  }

  @Override
  public void close() throws IOException {
    process.getOutputStream().close();
    process.onExit().join();
  }
}
