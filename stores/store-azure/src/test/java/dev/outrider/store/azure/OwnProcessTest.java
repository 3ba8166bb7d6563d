package dev.outrider.store.azure;

import static dev.outrider.testkit.ScriptedServer.answer;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.store.Part;
import dev.outrider.store.Store;
import dev.outrider.store.StoreException;
import dev.outrider.testkit.ScriptedServer;
import java.net.URL;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What only a new JVM shows: the environment's identity, the first class loading, and the end. */
class OwnProcessTest {
  /** Uses a store from a thread whose context class loader is somebody else's, as in a broker. */
  static final class Main {
    public static void main(String[] endpoint) {
      Thread.currentThread()
          .setContextClassLoader(
              new ClassLoader(null) {
                @Override
                protected Class<?> findClass(String name) throws ClassNotFoundException {
                  System.out.println("looked in the wrong loader for " + name);
                  throw new ClassNotFoundException(name);
                }

                @Override
                protected Enumeration<URL> findResources(String name) {
                  System.out.println("looked in the wrong loader for " + name);
                  return Collections.emptyEnumeration();
                }
              });
      try (Store store =
          Azure.settings("azure.account.name=acme", "azure.endpoint.url=" + endpoint[0]).open()) {
        Part part = new Part(1, 0, List.of(ByteBuffer.allocate(1)));
        store.writer().begin("blob").join().commit(part).join();
        store.writer().delete("missing").join();
        System.out.println("listed " + store.list("", "", null).join().objects().size());
        System.out.println(
            "missing "
                + store
                    .readAll("missing", 1)
                    .handle((bytes, failure) -> StoreException.isNotFound(failure))
                    .join());
      }
    }
  }

  @Test
  void usesAManagedIdentityLogsNoWarningAndLetsTheJvmEnd(@TempDir Path folder) throws Exception {
    try (ScriptedServer blobs = new ScriptedServer();
        ScriptedServer metadata = new ScriptedServer()) {
      blobs.script(
          request ->
              request.target().endsWith("/missing")
                  ? answer(404, Azure.error("BlobNotFound", ""))
                  : Azure.success(request));
      metadata.always(
          answer(
              200,
              "{\"access_token\":\"hunter2\",\"token_type\":\"Bearer\",\"expires_on\":\"%d\"}"
                  .formatted(Instant.now().getEpochSecond() + 3600)));
      Path log = folder.resolve("log");
      ProcessBuilder builder =
          new ProcessBuilder(
                  Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                  "-XX:TieredStopAtLevel=1",
                  "-XX:+UseSerialGC",
                  "-Dorg.slf4j.simpleLogger.log.com=trace",
                  "-cp",
                  System.getProperty("java.class.path"),
                  Main.class.getName(),
                  blobs.endpoint() + "/acme")
              .redirectErrorStream(true)
              .redirectOutput(log.toFile());
      // This variable replaces the metadata service's address, for the probe and for the token.
      builder.environment().clear();
      builder
          .environment()
          .put("AZURE_POD_IDENTITY_AUTHORITY_HOST", metadata.endpoint().toString());
      Process process = builder.start();
      try {
        assertThat(process.waitFor(90, TimeUnit.SECONDS)).as(Files.readString(log)).isTrue();
      } finally {
        process.destroyForcibly();
      }

      assertThat(log)
          .content()
          .contains("listed 1", "missing true")
          .doesNotContain("] ERROR ", "] WARN ", "hunter2", "wrong loader");
      assertThat(metadata.received())
          .singleElement()
          .satisfies(get -> assertThat(get.target()).contains("storage.azure.com"));
      assertThat(blobs.received())
          .hasSize(5)
          .allSatisfy(
              request ->
                  assertThat(request.headers()).containsEntry("Authorization", "Bearer hunter2"));
    }
  }
}
