package dev.outrider.e2e;

import static dev.outrider.store.Stores.failsAs;
import static dev.outrider.store.Stores.read;
import static dev.outrider.store.Stores.whole;
import static dev.outrider.testkit.ScriptedServer.answer;
import static dev.outrider.testkit.ScriptedServer.chunked;
import static dev.outrider.testkit.ScriptedServer.endless;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.outrider.store.Store;
import dev.outrider.store.StoreException;
import dev.outrider.store.StoreException.Kind;
import dev.outrider.store.Stores;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.ScriptedServer;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The part of the contract that no emulator shows: each back end on HTTP, given bad answers. */
@ParameterizedClass
@ValueSource(strings = {"s3", "gcs", "azure"})
class MisbehavingStoreIT {
  @Parameter String type;
  @AutoClose ScriptedServer server;
  @AutoClose Store store;

  private static Map<String, String> settings(String type, URI endpoint) {
    return switch (type) {
      case "azure" ->
          Map.of(
              "storage.backend.class", "AzureBlobStorage",
              "storage.azure.container.name", "bucket",
              "storage.azure.endpoint.url", endpoint + "/account?sig=hunter2");
      case "s3" -> new Bucket("bucket", Path.of(""), endpoint).pluginSettings();
      case "gcs" -> GcsContractIT.addressOf("bucket", endpoint).plugin();
      default -> throw new IllegalArgumentException(type);
    };
  }

  @BeforeEach
  void open() throws IOException {
    server = new ScriptedServer();
    store = Stores.open(settings(type, server.endpoint()));
  }

  private List<CompletableFuture<?>> everyRequest() {
    return List.of(
        read(store, "object", 3, 4),
        store.readAll("object", 1 << 20),
        store.list("", "", null),
        store.writer().put("object", whole(new byte[10])),
        store.writer().delete("object"));
  }

  @ParameterizedTest
  @CsvSource({
    "429,THROTTLED",
    "503,THROTTLED",
    "500,UNAVAILABLE",
    "502,UNAVAILABLE",
    "403,REFUSED",
    "404,REFUSED",
    "302,REFUSED"
  })
  void sortsAProxysErrorsAndSendsEachRequestOnce(int status, Kind kind) {
    server.always(answer(status, "<html><body>hunter2", "Location: " + server.endpoint()));
    everyRequest()
        .forEach(
            request ->
                assertThat(failsAs(kind, request))
                    .contains(Integer.toString(status))
                    .doesNotContain("hunter2"));
    assertThat(server.received()).hasSize(5);
  }

  @ParameterizedTest
  @ValueSource(strings = {"<html><body>Sign in</body></html>", "\n<!DOCTYPE html><p>Sign in"})
  void aWebPageIsNoAnswer(String page) {
    server.always(answer(200, page, "Content-Type: text/html", "ETag: \"1\""));
    everyRequest().forEach(request -> failsAs(Kind.UNAVAILABLE, request));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "OK", "{}", "{\"status\":\"ok\"}", "<?xml version=\"1.0\"?><Ok/>"})
  void aBareSuccessIsNeitherAListingNorAnUpload(String body) {
    server.always(answer(200, body));
    failsAs(Kind.UNAVAILABLE, store.list("", "", null));
    failsAs(Kind.UNAVAILABLE, store.writer().put("object", whole(new byte[10])));
  }

  @Test
  void anErrorThatNeverEndsIsCutOff() {
    server.always(endless(500, "<Error><Message>", "more "));
    everyRequest().forEach(request -> failsAs(Kind.UNAVAILABLE, request));
  }

  @Test
  void aSuccessThatNeverEndsIsCutOff() {
    server.always(endless(200, "<ListBucketResult>", "<Contents/>"));
    failsAs(Kind.UNAVAILABLE, store.list("", "", null));
    failsAs(Kind.UNAVAILABLE, read(store, "object", 0, 4));
    failsAs(Kind.WRONG_SIZE, store.readAll("object", 1 << 20));
    failsAs(Kind.UNAVAILABLE, store.writer().put("object", whole(new byte[10])));
  }

  @ParameterizedTest
  @CsvSource({"<a/>,900000", "<a>,100000", "[,100000"})
  void aListingThatIsCostlyToParseIsRefused(String node, int count) {
    server.always(answer(200, node.repeat(count)));
    failsAs(Kind.UNAVAILABLE, store.list("", "", null));
  }

  @Test
  void readsAnAnswerWithoutContentLength() {
    server.always(chunked(206, "3456", "Content-Range: bytes 3-6/10"));
    assertThat(read(store, "object", 3, 4).join()).asString(UTF_8).isEqualTo("3456");
    server.always(chunked(200, "0123456789"));
    assertThat(store.readAll("object", 10).join()).asString(UTF_8).isEqualTo("0123456789");
  }

  @Test
  void anEndpointThatIsNotThereIsNamedInPlainWords() throws IOException {
    server.close();
    everyRequest()
        .forEach(
            request ->
                assertThat(failsAs(Kind.UNAVAILABLE, request))
                    .contains("the endpoint cannot be reached"));
  }

  @Test
  void passesOnHowLongTheStoreWantsToBeLeftAlone() {
    String inAnHour =
        DateTimeFormatter.RFC_1123_DATE_TIME.format(
            Instant.now().plusSeconds(3600).atZone(ZoneOffset.UTC));
    Map.of("7", 7, inAnHour, 3600, "soon", 0, "-1", 0, "Thu, 01 Jan 1970 00:00:00 GMT", 0)
        .forEach(
            (header, seconds) -> {
              server.always(answer(503, "", "Retry-After: " + header));
              for (CompletableFuture<?> request : everyRequest()) {
                StoreException failure = (StoreException) catchThrowable(request::join).getCause();
                assertThat(failure.retryAfter().toSeconds())
                    .as(header)
                    .isBetween(seconds * 9L / 10, (long) seconds);
              }
            });
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void findsOutWhetherADeleteLeavesAVersion(boolean versioned) {
    String azure =
        "<EnumerationResults><Blobs>%s</Blobs></EnumerationResults>"
            .formatted(
                versioned
                    ? "<Blob><Name>object</Name><Properties><Content-Length>1</Content-Length></Properties></Blob>"
                    : "");
    String gcs =
        "{\"kind\":\"storage#objects\",\"items\":[%s]}"
            .formatted(versioned ? "{\"name\":\"object\",\"size\":\"1\"}" : "");
    server.script(
        request ->
            request.method().equals("DELETE")
                ? answer(
                    type.equals("azure") ? 202 : 204,
                    "",
                    "x-ms-request-id: 1",
                    "x-amz-delete-marker: " + versioned)
                : answer(
                    request.target().contains("versions") ? 200 : 400,
                    type.equals("azure") ? azure : gcs));
    assertThat(store.deleteLeavesAVersion("object").join()).isEqualTo(versioned);
  }
}
