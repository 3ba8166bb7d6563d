package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Folders;
import dev.outrider.testkit.KeyFiles;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.server.log.remote.storage.RemoteStorageManager;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Each of Outrider and Aiven's plugin reads what the other wrote. It needs {@code
 * -Dpeer.classpath=...}.
 */
@EnabledIfSystemProperty(named = "peer.classpath", matches = ".+")
class PeerIT extends PluginFixture {
  @ParameterizedTest
  @CsvSource({"false,false", "true,false", "false,true", "true,true"})
  void eachReadsAndDeletesWhatTheOtherWrote(boolean compress, boolean encrypt) throws Exception {
    KeyFiles keys = KeyFiles.rsa(folder, "k1");
    Map<String, String> shared = encrypt ? keys.pluginSettings("k1") : new HashMap<>();
    shared.putAll(bucket.pluginSettings());
    shared.putAll(
        Map.of(
            "storage.backend.class",
            "io.aiven.kafka.tieredstorage.storage.s3.S3Storage",
            "chunk.size",
            "10000",
            "key.prefix",
            "shared/",
            "compression.enabled",
            Boolean.toString(compress),
            "custom.metadata.fields.include",
            "REMOTE_SIZE,OBJECT_PREFIX,OBJECT_KEY",
            "storage.s3.legacy.md5.plugin.enabled",
            "true"));
    sidecarSettings.putAll(
        Map.of("store.prefix", "shared/", "encryption.private.keys", "k1=" + keys.privateKey()));

    ClassLoader ours = Thread.currentThread().getContextClassLoader();
    // Never closed: a failure of the peer could then not load the classes that it takes to report
    // it.
    ClassLoader loader = peerLoader();
    try {
      configure(false, shared);
      Thread.currentThread().setContextClassLoader(loader);
      try (RemoteStorageManager peer =
          loader
              .loadClass("io.aiven.kafka.tieredstorage.RemoteStorageManager")
              .asSubclass(RemoteStorageManager.class)
              .getConstructor()
              .newInstance()) {
        peer.configure(shared);
        List<Segment> theirs = List.of(copy(peer, fixture(0, 221)), copy(peer, fixture(221, 435)));
        List<Segment> own = List.of(copy(fixture(435, 673)), copy(fixture(673, 899)));
        assertThat(stored(".rsm-manifest"))
            .content()
            .contains("\"compression\":" + compress)
            .matches(json -> json.contains("dataKey") == encrypt);
        for (Segment segment : own) {
          assertReadsBack(peer, segment);
          peer.deleteLogSegmentData(segment.metadata());
        }

        Thread.currentThread().setContextClassLoader(ours);
        for (boolean withSidecar : List.of(false, true)) {
          configure(withSidecar, shared);
          for (Segment segment : theirs) {
            assertReadsBack(plugin, segment);
          }
          assertThat(jmx(withSidecar ? "DirectReads" : "SidecarReads")).isZero();
        }
        // Under another prefix, only the peer's custom metadata says where its segments are.
        configure(false, Map.of("key.prefix", "other/"));
        for (Segment segment : theirs) {
          plugin.deleteLogSegmentData(segment.metadata());
        }
        assertThat(Folders.files(bucket.folder())).isEmpty();
      }
    } finally {
      Thread.currentThread().setContextClassLoader(ours);
    }
  }

  /** The peer shares only Kafka and slf4j with this test, as it would with a broker. */
  private static URLClassLoader peerLoader() throws IOException {
    List<URL> urls = new ArrayList<>();
    for (String entry : System.getProperty("peer.classpath").split(File.pathSeparator)) {
      Path path = Path.of(entry.replaceFirst("\\*$", ""));
      for (String file : entry.endsWith("*") ? Folders.files(path) : List.of("")) {
        urls.add(path.resolve(file).toUri().toURL());
      }
    }
    ClassLoader broker =
        new ClassLoader(ClassLoader.getPlatformClassLoader()) {
          @Override
          protected Class<?> findClass(String name) throws ClassNotFoundException {
            return name.matches("org\\.(apache\\.kafka|slf4j)\\..*")
                ? PeerIT.class.getClassLoader().loadClass(name)
                : super.findClass(name);
          }
        };
    return new URLClassLoader(urls.toArray(URL[]::new), broker);
  }
}
