package dev.outrider.e2e;

import static dev.outrider.testkit.ScriptedServer.answer;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.Checkout;
import dev.outrider.testkit.Folders;
import dev.outrider.testkit.ScriptedServer;
import java.io.IOException;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.server.log.remote.storage.RemoteStorageException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageManager;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The packaged plugin, in a class loader of its own as in a broker. */
class BackendLoadingIT {
  private static final Map<String, String> LIBRARIES =
      Map.of("s3", "software.amazon.", "gcs", "com.google.", "azure", "com.azure.");

  @TempDir Path folder;
  private final Set<String> loaded = ConcurrentHashMap.newKeySet();

  /** Every store here refuses, which takes a request all the way there and its failure back. */
  @ParameterizedTest
  @CsvSource({"s3, S3 answered 403", "gcs, GCS answered 403", "filesystem, does not exist"})
  void aPluginLoadsOnlyTheLibraryOfItsOwnStore(String type, String refusal) throws Exception {
    ClassLoader ours = Thread.currentThread().getContextClassLoader();
    // Never closed, because the plugin's last threads may still load classes as they end.
    ClassLoader loader = pluginLoader();
    Thread.currentThread().setContextClassLoader(loader);
    try (ScriptedServer server = new ScriptedServer();
        RemoteStorageManager plugin =
            loader
                .loadClass("dev.outrider.kafka.OutriderRemoteStorageManager")
                .asSubclass(RemoteStorageManager.class)
                .getConstructor()
                .newInstance()) {
      server.always(answer(403, ""));
      plugin.configure(settings(type, server.endpoint()));
      PluginFixture.Segment segment = PluginFixture.fixture(0, 221);
      assertThatThrownBy(() -> PluginFixture.copy(plugin, segment))
          .isInstanceOf(RemoteStorageException.class)
          .hasStackTraceContaining(refusal);
      assertThatThrownBy(() -> plugin.fetchLogSegment(segment.metadata(), 0).read())
          .hasStackTraceContaining(refusal);
    } finally {
      Thread.currentThread().setContextClassLoader(ours);
    }
    LIBRARIES.forEach(
        (owner, prefix) ->
            assertThat(loaded.stream().filter(name -> name.startsWith(prefix)).limit(5).toList())
                .as("classes of the library for " + owner)
                .matches(names -> names.isEmpty() != owner.equals(type)));
  }

  private Map<String, String> settings(String type, URI endpoint) {
    return switch (type) {
      case "s3" -> new Bucket("bucket", folder, endpoint).pluginSettings();
      case "gcs" -> GcsContractIT.addressOf("bucket", endpoint).plugin();
      case "filesystem" -> FolderContractIT.addressOf(folder.resolve("absent")).plugin();
      default -> throw new IllegalArgumentException(type);
    };
  }

  private ClassLoader pluginLoader() throws IOException {
    Path plugin = Checkout.resolve("kafka-plugin/target/plugin");
    List<URL> jars = new ArrayList<>();
    for (String jar : Folders.files(plugin)) {
      jars.add(plugin.resolve(jar).toUri().toURL());
    }
    return new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader()) {
      @Override
      protected Class<?> findClass(String name) throws ClassNotFoundException {
        if (name.matches("org\\.(apache\\.kafka|slf4j)\\..*")) {
          return BackendLoadingIT.class.getClassLoader().loadClass(name);
        }
        Class<?> found = super.findClass(name);
        loaded.add(name);
        return found;
      }
    };
  }
}
