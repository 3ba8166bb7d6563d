package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Emulator;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/**
 * On fake-gcs-server, which checks no credentials and cannot resume an upload. The tests of {@code
 * store-gcs} cover both.
 */
@Tag("stores")
class GcsContractIT extends StoreContract {
  @TempDir static Path root;
  @AutoClose static Emulator emulator;

  @BeforeAll
  static void start() throws Exception {
    emulator = new Emulator("fake-gcs-server.sh", "server started at", root.resolve("log"));
  }

  @Override
  void createBucket(String name) throws Exception {
    HttpRequest request =
        HttpRequest.newBuilder(emulator.endpoint().resolve("/storage/v1/b"))
            .version(HttpClient.Version.HTTP_1_1)
            .POST(HttpRequest.BodyPublishers.ofString("{\"name\":\"" + name + "\"}"))
            .build();
    HttpResponse<String> response =
        HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
    assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
  }

  @Override
  boolean showsUploads() {
    return false;
  }

  @Override
  Address addressOf(String bucket) {
    return addressOf(bucket, emulator.endpoint());
  }

  static Address addressOf(String bucket, URI endpoint) {
    String credentials = "{\"access_token\":\"outrider-test\"}";
    return new Address(
        Map.of(
            "storage.backend.class",
            "io.aiven.kafka.tieredstorage.storage.gcs.GcsStorage",
            "storage.gcs.bucket.name",
            bucket,
            "storage.gcs.endpoint.url",
            endpoint.toString(),
            "storage.gcs.credentials.json",
            credentials,
            "storage.gcs.resumable.upload.chunk.size",
            Integer.toString(1 << 20)),
        Map.of(
            "store.type",
            "gcs",
            "gcs.bucket",
            bucket,
            "gcs.endpoint",
            endpoint.toString(),
            "gcs.credentials.json",
            credentials));
  }
}
