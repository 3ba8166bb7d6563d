package dev.outrider.store.azure;

import static dev.outrider.store.Stores.failsAs;
import static dev.outrider.store.Stores.part;
import static dev.outrider.store.Stores.read;
import static dev.outrider.store.Stores.whole;
import static dev.outrider.store.azure.Azure.KEY;
import static dev.outrider.store.azure.Azure.SAS;
import static dev.outrider.testkit.ScriptedServer.answer;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.store.ObjectWriter;
import dev.outrider.store.Store;
import dev.outrider.store.StoreException.Kind;
import dev.outrider.testkit.ScriptedServer;
import dev.outrider.testkit.ScriptedServer.Received;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URLDecoder;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What goes over the wire. */
class AzureStoreTest {
  private static final byte[] OBJECT = "0123456789".getBytes(UTF_8);

  @AutoClose ScriptedServer server;
  @AutoClose Store store;

  @BeforeEach
  void start() throws IOException {
    server = new ScriptedServer();
    server.script(Azure::success);
  }

  private void open(String settings) {
    store = Azure.settings(settings.replace("URL", server.endpoint().toString()).split(" ")).open();
  }

  private void openWithSas() {
    open("azure.endpoint.url=URL/acme azure.sas.token=" + SAS);
  }

  private static String base64(byte[] bytes) {
    return Base64.getEncoder().encodeToString(bytes);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "azure.account.name=acme azure.endpoint.url=URL azure.account.key=" + KEY,
        "azure.connection.string=AccountName=acme;BlobEndpoint=URL;AccountKey=" + KEY
      })
  void signsWithAnAccessKey(String settings) throws Exception {
    open(settings);
    assertThat(server.received()).isEmpty();
    server.always(answer(206, "3456", "Content-Range: bytes 3-6/10"));
    assertThat(read(store, "blob", 3, 4).join()).asString(UTF_8).isEqualTo("3456");
    server.script(Azure::success);
    store.list("a", "", null).join();

    assertSigned(
        server.received().get(0),
        "x-ms-range:bytes=3-6\nx-ms-version:2026-02-06\n/acme/tiered/blob");
    assertSigned(
        server.received().get(1),
        "x-ms-version:2026-02-06\n/acme/tiered\ncomp:list\nmaxresults:1000\nprefix:a\nrestype:container");
  }

  private static void assertSigned(Received get, String headersAndResource) throws Exception {
    Mac mac = Mac.getInstance("HmacSHA256");
    mac.init(new SecretKeySpec(Base64.getDecoder().decode(KEY), "HmacSHA256"));
    String signed =
        "GET\n\n\n\n\n\n" + get.headers().get("Date") + "\n\n\n\n\n\n" + headersAndResource;
    assertThat(get.headers().get("Authorization"))
        .isEqualTo("SharedKey acme:" + base64(mac.doFinal(signed.getBytes(UTF_8))));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "azure.endpoint.url=URL/acme azure.sas.token=?" + SAS,
        "azure.endpoint.url=URL/acme?" + SAS,
        "azure.connection.string=BlobEndpoint=URL/acme;SharedAccessSignature=" + SAS
      })
  void addsASasTokenToEveryRequest(String settings) {
    open(settings);
    assertThat(store.readAll("blob", 10).join()).asString(UTF_8).isEqualTo("bytes");
    assertThat(store.list("", "", null).join().objects()).hasSize(1);
    store.writer().put("blob", whole(OBJECT)).join();
    store.writer().delete("blob").join();
    assertThat(server.received())
        .hasSize(4)
        .allSatisfy(
            request -> {
              assertThat(request.target()).startsWith("/acme/tiered").containsOnlyOnce(SAS);
              assertThat(request.headers()).doesNotContainKey("Authorization");
            });
  }

  @Test
  void everyPutAndBlockCarriesItsDigest() throws Exception {
    openWithSas();
    store.writer().put("blob", part(OBJECT, 1, 10)).join();
    store.writer().put("blob", whole(new byte[0])).join();
    ObjectWriter.Upload upload = store.writer().begin("blob").join();
    upload.send(part(OBJECT, 1, 6)).join();
    upload.commit(part(OBJECT, 2, 6)).join();

    List<Received> withBytes = server.received().subList(0, 4);
    assertThat(withBytes)
        .map(put -> new String(put.body(), UTF_8))
        .containsExactly("0123456789", "", "012345", "6789");
    for (Received put : withBytes) {
      assertThat(put.headers().get("Content-MD5"))
          .isEqualTo(base64(MessageDigest.getInstance("MD5").digest(put.body())));
    }
  }

  @Test
  void eachUploadCommitsItsOwnBlocksUnderIdsAsLongAsTheLibrarys() {
    openWithSas();
    ObjectWriter.Upload abandoned = store.writer().begin("blob").join();
    ObjectWriter.Upload upload = store.writer().begin("blob").join();
    abandoned.send(part(OBJECT, 1, 6)).join();
    upload.send(part(OBJECT, 1, 6)).join();
    abandoned.abort().join();
    upload.commit(part(OBJECT, 2, 6)).join();

    assertThat(server.received()).hasSize(4);
    List<String> ids =
        server.received().subList(0, 3).stream()
            .map(
                put ->
                    URLDecoder.decode(put.target().replaceAll(".*blockid=([^&]*).*", "$1"), UTF_8))
            .toList();
    assertThat(ids)
        .doesNotHaveDuplicates()
        .allSatisfy(id -> assertThat(Base64.getDecoder().decode(id)).hasSize(36));
    assertThat(server.received().get(3).body())
        .asString(UTF_8)
        .contains(
            "<BlockList><Latest>%s</Latest><Latest>%s</Latest></BlockList>"
                .formatted(ids.get(1), ids.get(2)));
  }

  @Test
  void aLastBlockThatFailedIsNotCommitted() {
    openWithSas();
    server.always(answer(400, Azure.error("Md5Mismatch", "")));
    failsAs(Kind.UNAVAILABLE, store.writer().begin("blob").join().commit(whole(OBJECT)));
    assertThat(server.received()).hasSize(1);
  }

  @Test
  void aDeleteSucceedsOnAMissingBlobButNotOnAMissingContainer() {
    openWithSas();
    server.always(answer(404, Azure.error("BlobNotFound", "")));
    store.writer().delete("blob").join();
    server.always(answer(404, Azure.error("ContainerNotFound", "")));
    failsAs(Kind.REFUSED, store.writer().delete("blob"));
  }

  @Test
  void aDownloadThatIsCutIsNotResumed() {
    openWithSas();
    server.always(
        out -> {
          out.write(
              "HTTP/1.1 206 OK\r\nETag: \"1\"\r\nContent-Range: bytes 0-9/10\r\nContent-Length: 10\r\n\r\n012"
                  .getBytes(UTF_8));
          out.close();
        });
    failsAs(Kind.UNAVAILABLE, read(store, "blob", 0, 10));
    assertThat(server.received()).hasSize(1);
  }

  @Test
  void cancellingClosesTheConnection() throws IOException {
    try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      open("azure.endpoint.url=http://127.0.0.1:" + silent.getLocalPort() + "/acme?" + SAS);
      CompletableFuture<?> request = store.readAll("blob", 10);
      try (Socket socket = silent.accept()) {
        socket.setSoTimeout(60_000);
        BufferedReader in =
            new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
        assertThat(in.readLine()).startsWith("GET /acme/tiered/blob");
        request.cancel(false);
        assertThat(in.lines()).last().isEqualTo("");
      }
    }
  }
}
