package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Emulator;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** On the LocalStack at {@code LOCALSTACK_ENDPOINT}, or else on one that it starts. */
@Tag("stores")
@Tag("localstack")
class LocalStackContractIT extends S3Contract {
  @TempDir static Path root;
  static Emulator localStack;
  static URI endpoint;

  private String bucket;

  @BeforeAll
  static void start() throws Exception {
    String given = System.getenv().getOrDefault("LOCALSTACK_ENDPOINT", "");
    localStack =
        given.isEmpty() ? new Emulator("localstack.sh", "Ready.", root.resolve("log")) : null;
    endpoint = given.isEmpty() ? localStack.endpoint() : URI.create(given);
  }

  @AfterAll
  static void stop() throws IOException {
    if (localStack != null) {
      localStack.close();
    }
  }

  @Override
  URI endpoint() {
    return endpoint;
  }

  @Override
  void createBucket(String name) throws Exception {
    bucket = name;
    assertThat(send("PUT")).isEqualTo(200);
  }

  /** A server that was not started here keeps nothing either. */
  @AfterEach
  void deleteBucket() throws Exception {
    keys("", "").parallelStream().forEach(key -> writer.delete(key).join());
    assertThat(send("DELETE")).isEqualTo(204);
  }

  private int send(String method) throws Exception {
    HttpRequest request =
        HttpRequest.newBuilder(endpoint.resolve("/" + bucket))
            .version(HttpClient.Version.HTTP_1_1)
            .method(method, HttpRequest.BodyPublishers.noBody())
            .build();
    return HttpClient.newHttpClient()
        .send(request, HttpResponse.BodyHandlers.discarding())
        .statusCode();
  }
}
