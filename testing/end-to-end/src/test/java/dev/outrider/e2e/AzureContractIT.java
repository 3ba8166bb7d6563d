package dev.outrider.e2e;

import static dev.outrider.store.Stores.failsAs;
import static dev.outrider.store.Stores.part;
import static dev.outrider.store.Stores.whole;
import static org.assertj.core.api.Assertions.assertThat;

import com.azure.core.util.DateTimeRfc1123;
import com.azure.storage.blob.BlobContainerClientBuilder;
import com.azure.storage.blob.sas.BlobContainerSasPermission;
import com.azure.storage.blob.sas.BlobServiceSasSignatureValues;
import com.azure.storage.common.StorageSharedKeyCredential;
import dev.outrider.store.ObjectWriter;
import dev.outrider.store.Store;
import dev.outrider.store.StoreException.Kind;
import dev.outrider.store.Stores;
import dev.outrider.testkit.Emulator;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Mono;

/** On Azurite, Microsoft's emulator. */
@Tag("stores")
class AzureContractIT extends StoreContract {
  private static final String ACCOUNT = "outrider";
  private static final String KEY = "ZHVtbXk=";
  private static final StorageSharedKeyCredential SIGNER =
      new StorageSharedKeyCredential(ACCOUNT, KEY);

  @TempDir static Path root;
  static Emulator azurite;
  static String endpoint;
  private String container;

  @BeforeAll
  static void start() throws Exception {
    azurite = new Emulator("azurite.sh", "successfully listens", root.resolve("log"));
    endpoint = azurite.endpoint() + "/" + ACCOUNT;
  }

  @AfterAll
  static void stop() throws IOException {
    if (azurite != null) {
      azurite.close();
    }
  }

  @Override
  void createBucket(String name) throws Exception {
    container = name;
    assertThat(put("?restype=container", Map.of())).isEqualTo(201);
  }

  /** Sends what the product never does, and returns the status. */
  private int put(String afterContainer, Map<String, String> more) throws Exception {
    URI uri = URI.create(endpoint + "/" + container + afterContainer);
    Map<String, String> headers = new HashMap<>(more);
    headers.put("x-ms-date", DateTimeRfc1123.toRfc1123String(OffsetDateTime.now(ZoneOffset.UTC)));
    headers.put("x-ms-version", "2026-02-06");
    HttpRequest.Builder request =
        HttpRequest.newBuilder(uri)
            .version(HttpClient.Version.HTTP_1_1)
            .PUT(HttpRequest.BodyPublishers.noBody());
    headers.forEach(request::header);
    headers.put("Content-Length", "0");
    request.header(
        "Authorization", SIGNER.generateAuthorizationHeader(uri.toURL(), "PUT", headers));
    return HttpClient.newHttpClient()
        .send(request.build(), HttpResponse.BodyHandlers.discarding())
        .statusCode();
  }

  @Override
  boolean showsUploads() {
    return false;
  }

  @Override
  Address addressOf(String bucket) {
    return new Address(
        Map.of(
            "storage.backend.class", "io.aiven.kafka.tieredstorage.storage.azure.AzureBlobStorage",
            "storage.azure.container.name", bucket,
            "storage.azure.account.name", ACCOUNT,
            "storage.azure.account.key", KEY,
            "storage.azure.endpoint.url", endpoint,
            "storage.azure.upload.block.size", "1048576"),
        Map.of(
            "store.type",
            "azure",
            "azure.container",
            bucket,
            "azure.connection.string",
            "AccountName=%s;AccountKey=%s;BlobEndpoint=%s".formatted(ACCOUNT, KEY, endpoint)));
  }

  private Store openWith(String name, String value) {
    Map<String, String> settings = new HashMap<>(address.plugin());
    settings.remove("storage.azure.account.key");
    settings.put(name, value);
    return Stores.open(settings);
  }

  private Store openWithSas(String permissions) {
    String token =
        new BlobContainerClientBuilder()
            .httpClient(request -> Mono.error(new AssertionError("signing needs no request")))
            .endpoint(endpoint)
            .containerName(container)
            .credential(SIGNER)
            .buildClient()
            .generateSas(
                new BlobServiceSasSignatureValues(
                    OffsetDateTime.now(ZoneOffset.UTC).plusHours(1),
                    BlobContainerSasPermission.parse(permissions)));
    return openWith("storage.azure.sas.token", token);
  }

  @Test
  void theSasPermissionsInTheManualAreEnough() {
    byte[] object = random(writer.partBytes() + 1);
    try (Store plugin = openWithSas("rwdl");
        Store sidecar = openWithSas("rl")) {
      ObjectWriter.Upload upload = plugin.writer().begin("a/object").join();
      upload.send(part(object, 1, writer.partBytes())).join();
      upload.commit(part(object, 2, writer.partBytes())).join();
      assertThat(sidecar.readAll("a/object", object.length).join()).isEqualTo(object);
      assertThat(sidecar.list("a/", "a/o", null).join().objects()).hasSize(1);
      assertThat(failsAs(Kind.REFUSED, sidecar.writer().delete("a/object")))
          .contains("lack the right");
      plugin.writer().put("a/object", whole(new byte[1])).join();
      plugin.writer().delete("a/object").join();
    }
    assertThat(keys("", "")).isEmpty();
  }

  @Test
  void aWrongKeyIsRefused() {
    try (Store stranger = openWith("storage.azure.account.key", "d3Jvbmc=")) {
      assertThat(failsAs(Kind.REFUSED, stranger.readAll("absent", 1))).contains("credentials");
    }
  }

  @Test
  void anArchivedBlobIsNamedAsSuch() throws Exception {
    put("object", random(10));
    assertThat(put("/object?comp=tier", Map.of("x-ms-access-tier", "Archive"))).isEqualTo(200);
    assertThat(failsAs(Kind.REFUSED, store.readAll("object", 10))).contains("is archived");
  }

  @Test
  void uploadsOfOneKeyNeverMixAndAnAbortKeepsTheBlob() {
    int partBytes = writer.partBytes();
    byte[] object = random(partBytes + 1);
    byte[] other = random(partBytes + 2);
    ObjectWriter.Upload winner = writer.begin("object").join();
    ObjectWriter.Upload loser = writer.begin("object").join();
    winner.send(part(object, 1, partBytes)).join();
    loser.send(part(other, 1, partBytes)).join();
    winner.commit(part(object, 2, partBytes)).join();
    // As after an answer that was lost.
    winner.commit(part(object, 2, partBytes)).join();
    failsAs(Kind.REFUSED, loser.commit(part(other, 2, partBytes)));
    loser.abort().join();
    assertThat(store.readAll("object", other.length).join()).isEqualTo(object);
  }

  @Test
  void aBlobIsDeletedWithItsSnapshots() throws Exception {
    writer.put("object", whole(new byte[1])).join();
    assertThat(put("/object?comp=snapshot", Map.of())).isEqualTo(201);
    writer.delete("object").join();
    failsAs(Kind.NOT_FOUND, store.readAll("object", 1));
  }
}
