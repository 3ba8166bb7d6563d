package dev.outrider.store.gcs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.store.Store;
import dev.outrider.store.Stores;
import dev.outrider.testkit.KeyFiles;
import dev.outrider.testkit.ScriptedServer;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The chain reads the environment, so each case has a JVM of its own. Its only metadata server is
 * the mock.
 */
@Tag("slow")
class DefaultChainTest extends GcsFixture {
  @TempDir Path folder;
  @AutoClose ScriptedServer metadata;

  @BeforeEach
  void startMetadataServer() throws IOException {
    metadata = new ScriptedServer();
    metadata.always(issue("workload", 3600));
  }

  /** Opens a store with no credentials setting, and reads the keys that follow its endpoint. */
  public static void main(String[] arguments) {
    try (Store store = Stores.open(settings(URI.create(arguments[0])))) {
      for (String key : List.of(arguments).subList(1, arguments.length)) {
        System.out.println(
            store.readAll(key, 1).handle((ok, e) -> e == null ? "read" : e.getMessage()).join());
      }
    }
  }

  private String run(Map<String, String> environment, String... keys) throws Exception {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(
        List.of("-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path")));
    command.addAll(List.of(DefaultChainTest.class.getName(), server.endpoint().toString()));
    command.addAll(List.of(keys));
    Path log = folder.resolve("log");
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile());
    builder.environment().clear();
    builder.environment().put("GCE_METADATA_HOST", metadata.endpoint().getAuthority());
    builder.environment().put("CLOUDSDK_CONFIG", folder.toString());
    builder.environment().putAll(environment);
    Process process = builder.start();
    try {
      assertThat(process.waitFor()).as(Files.readString(log)).isZero();
      return Files.readString(log);
    } finally {
      process.destroyForcibly();
    }
  }

  @Test
  void theMetadataServerIsAskedByTheFirstRequestAndNotByOpen() throws Exception {
    run(Map.of());
    assertThat(metadata.received()).isEmpty();
    assertThat(run(Map.of(), "key")).endsWith("read\n");
    assertThat(last().headers()).containsEntry("Authorization", "Bearer workload");
  }

  @Test
  void aChainThatFindsNothingSaysWhatToSet() throws Exception {
    assertThat(run(Map.of("NO_GCE_CHECK", "true"), "key"))
        .contains("key: found no Google credentials; set GOOGLE_APPLICATION_CREDENTIALS");
    assertThat(server.received()).isEmpty();
  }

  @Test
  void aFederatedIdentityInTheVariablesFileIsExchangedForAToken() throws Exception {
    KeyFiles certificate = KeyFiles.certificate(folder, "sts");
    try (ScriptedServer sts = new ScriptedServer(certificate.listenWithTls())) {
      sts.always(issue("federated", 3600));
      String json =
          """
          {"type":"external_account","audience":"pool","token_url":"https://127.0.0.1:%d/token",
           "subject_token_type":"urn:ietf:params:oauth:token-type:jwt",
           "credential_source":{"file":"%s"}}"""
              .formatted(
                  sts.endpoint().getPort(), Files.writeString(folder.resolve("jwt"), "the-pod"));
      Map<String, String> environment =
          Map.of(
              "GOOGLE_APPLICATION_CREDENTIALS",
              Files.writeString(folder.resolve("federation.json"), json).toString(),
              "JAVA_TOOL_OPTIONS",
              "-Djavax.net.ssl.trustStorePassword=trust -Djavax.net.ssl.trustStore="
                  + trusting(certificate));
      assertThat(run(environment, "key")).endsWith("read\n");
      assertThat(formOf(sts.received().get(0))).contains("subject_token=the-pod");
      assertThat(last().headers()).containsEntry("Authorization", "Bearer federated");
      assertThat(metadata.received()).isEmpty();
    }
  }

  private Path trusting(KeyFiles certificate) throws Exception {
    Path file = folder.resolve("trust.p12");
    KeyStore trust = KeyStore.getInstance("PKCS12");
    trust.load(null, null);
    try (InputStream in = Files.newInputStream(certificate.publicPart());
        OutputStream out = Files.newOutputStream(file)) {
      trust.setCertificateEntry(
          "sts", CertificateFactory.getInstance("X.509").generateCertificate(in));
      trust.store(out, "trust".toCharArray());
    }
    return file;
  }
}
