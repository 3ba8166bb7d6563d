package dev.outrider.testkit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The LocalStack at {@code LOCALSTACK_ENDPOINT}, or else one that {@code testkit/localstack.sh}
 * runs.
 */
public final class LocalStack implements AutoCloseable {
  private final URI endpoint;
  private final @Nullable Process script;

  /** Returns once it answers. The first start also installs it, which can take minutes. */
  public LocalStack(Path log) throws IOException, InterruptedException {
    String given = System.getenv().getOrDefault("LOCALSTACK_ENDPOINT", "");
    if (!given.isEmpty()) {
      endpoint = URI.create(given);
      script = null;
      return;
    }
    int port = FreePorts.next();
    endpoint = URI.create("http://127.0.0.1:" + port);
    script =
        new ProcessBuilder(
                Checkout.resolve("testkit/localstack.sh").toString(), Integer.toString(port))
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    while (!Files.readString(log, ISO_8859_1).contains("Ready.")) {
      if (script.waitFor(200, TimeUnit.MILLISECONDS)) {
        throw new IOException("LocalStack did not start:\n" + Files.readString(log, ISO_8859_1));
      }
    }
  }

  public URI endpoint() {
    return endpoint;
  }

  @Override
  public void close() throws IOException {
    if (script != null) {
      script.getOutputStream().close();
      script.onExit().join();
    }
  }
}
