package dev.outrider.store.gcs;

import static dev.outrider.store.Stores.failsAs;
import static dev.outrider.store.Stores.part;
import static dev.outrider.store.Stores.whole;
import static dev.outrider.testkit.ScriptedServer.answer;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.store.ObjectWriter;
import dev.outrider.store.Part;
import dev.outrider.store.StoreException.Kind;
import dev.outrider.testkit.ScriptedServer;
import dev.outrider.testkit.ScriptedServer.Answer;
import dev.outrider.testkit.ScriptedServer.Received;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Against a session that keeps bytes as Google documents it, which no emulator does. */
class GcsUploadsTest extends GcsFixture {
  private static final int QUANTUM = GcsBackend.QUANTUM_BYTES;
  private static final int PART = 3 * QUANTUM;
  private static final Pattern RANGE = Pattern.compile("bytes (\\d+)-(\\d+)/(\\d+|\\*)");

  private final byte[] object = new byte[PART + 2 * QUANTUM + 5];
  private final ByteArrayOutputStream kept = new ByteArrayOutputStream();
  private volatile int keepsAtMost = Integer.MAX_VALUE;
  private volatile boolean losesAnswers;
  private volatile boolean finished;

  @BeforeEach
  void open() {
    new Random(1).nextBytes(object);
    open(Map.of("storage.gcs.resumable.upload.chunk.size", Integer.toString(PART)));
  }

  private ObjectWriter.Upload begin() {
    server.always(answer(200, "", "Location: " + server.endpoint() + "/up?upload_id=hunter2"));
    ObjectWriter.Upload upload = store.writer().begin("key").join();
    server.script(
        request -> {
          Answer answer = session(request);
          return losesAnswers ? OutputStream::close : answer;
        });
    return upload;
  }

  private Answer session(Received request) {
    Matcher range = RANGE.matcher(request.headers().get("Content-Range"));
    if (range.matches() && !finished) {
      int from = Integer.parseInt(range.group(1));
      int length = request.body().length;
      if (from > kept.size()
          || from + length - 1 != Integer.parseInt(range.group(2))
          || (range.group(3).equals("*") && length % QUANTUM != 0)) {
        return error(400, "invalid", "");
      }
      int known = Math.min(length, kept.size() - from);
      kept.write(request.body(), known, Math.min(keepsAtMost, length - known));
      if (range.group(3).equals(Integer.toString(kept.size()))) {
        finished =
            ("crc32c=" + crc32c(kept.toByteArray())).equals(request.headers().get("X-Goog-Hash"));
        if (!finished) {
          return error(400, "invalid", "doesn't match calculated CRC32C");
        }
      }
    }
    if (finished) {
      return receipt("key", kept.size(), crc32c(kept.toByteArray()));
    }
    return kept.size() == 0
        ? answer(308, "")
        : answer(308, "", "Range: bytes=0-" + (kept.size() - 1));
  }

  private static String crc32c(byte[] bytes) {
    return Base64.getEncoder().encodeToString(whole(bytes).checksum(new CRC32C()));
  }

  private static Answer receipt(String key, int size, String crc32c) {
    return answer(
        200, "{\"name\":\"%s\",\"size\":\"%d\",\"crc32c\":\"%s\"}".formatted(key, size, crc32c));
  }

  private List<String> ranges() {
    return server.received().stream().skip(1).map(it -> it.headers().get("Content-Range")).toList();
  }

  private void assertStored() {
    assertThat(finished).isTrue();
    assertThat(kept.toByteArray()).isEqualTo(object);
  }

  @Test
  void aRepeatedPartIsNeitherSentNorDigestedTwice() {
    ObjectWriter.Upload upload = begin();
    upload.send(part(object, 1, PART)).join();
    upload.send(part(object, 1, PART)).join();
    upload.commit(part(object, 2, PART)).join();
    assertStored();
    assertThat(ranges()).containsExactly("bytes 0-786431/*", "bytes 786432-1310724/1310725");
  }

  @ParameterizedTest
  @ValueSource(ints = {QUANTUM, QUANTUM + 7, PART - 1})
  void whatTheStoreDidNotKeepIsSentAgain(int bytes) {
    keepsAtMost = bytes;
    ObjectWriter.Upload upload = begin();
    upload.send(part(object, 1, PART)).join();
    assertThat(kept.size()).isEqualTo(PART);
    upload.commit(part(object, 2, PART)).join();
    assertStored();
  }

  @Test
  void afterALostAnswerItAsksAndGoesOnFromThere() {
    ObjectWriter.Upload upload = begin();
    keepsAtMost = 2 * QUANTUM;
    losesAnswers = true;
    failsAs(Kind.UNAVAILABLE, upload.send(part(object, 1, PART)));
    losesAnswers = false;
    upload.send(part(object, 1, PART)).join();

    keepsAtMost = PART;
    losesAnswers = true;
    failsAs(Kind.UNAVAILABLE, upload.commit(part(object, 2, PART)));
    losesAnswers = false;
    upload.commit(part(object, 2, PART)).join();
    assertStored();
    assertThat(ranges())
        .containsExactly(
            "bytes 0-786431/*",
            "bytes */*",
            "bytes 524288-786431/*",
            "bytes 786432-1310724/1310725",
            "bytes */*");
  }

  @Test
  void anAttemptThatGainsNothingEnds() {
    ObjectWriter.Upload upload = begin();
    keepsAtMost = 0;
    assertThat(failsAs(Kind.UNAVAILABLE, upload.send(part(object, 1, PART)))).contains("progress");
    assertThat(ranges()).hasSize(1);
    keepsAtMost = PART;
    upload.send(part(object, 1, PART)).join();
    upload.commit(part(object, 2, PART)).join();
    assertStored();
  }

  @ParameterizedTest
  @CsvSource({
    "308, Range: bytes=0-99, REFUSED",
    "308, Range: bytes=0-9999999, REFUSED",
    "308, Range: hunter2, UNAVAILABLE",
    "200, Range: bytes=0-1310724, UNAVAILABLE",
    "404, A: b, REFUSED",
    "410, A: b, REFUSED",
    "503, A: b, THROTTLED"
  })
  void aSessionThatDisagreesFailsWithoutShowingItsUrl(int status, String header, Kind kind) {
    ObjectWriter.Upload upload = begin();
    upload.send(part(object, 1, PART)).join();
    server.always(answer(status, "upload_id=hunter2", header));
    assertThat(failsAs(kind, upload.commit(part(object, 2, PART)))).doesNotContain("hunter2");
  }

  @Test
  void aPartThatEndsTheObjectTooSoonIsNoSuccess() {
    ObjectWriter.Upload upload = begin();
    server.always(receipt("key", PART, crc32c(Arrays.copyOf(object, PART))));
    failsAs(Kind.UNAVAILABLE, upload.send(part(object, 1, PART)));
  }

  @Test
  void abortCancelsTheSession() {
    ObjectWriter.Upload upload = begin();
    server.always(answer(500, ""));
    failsAs(Kind.UNAVAILABLE, upload.abort());
    for (int status : new int[] {499, 404}) {
      server.always(answer(status, ""));
      upload.abort().join();
      assertThat(last().method() + " " + last().target()).isEqualTo("DELETE /up?upload_id=hunter2");
      assertThat(last().headers()).containsEntry("Content-Length", "0");
    }
  }

  @Test
  void aSessionMustBeOnTheEndpoint() throws IOException {
    try (ScriptedServer other = new ScriptedServer()) {
      int port = server.endpoint().getPort();
      for (String origin :
          List.of(
              other.endpoint().toString(),
              "https://127.0.0.1:" + port,
              "http://localhost:" + port)) {
        server.always(answer(200, "", "Location: " + origin + "/up?upload_id=hunter2"));
        assertThat(failsAs(Kind.REFUSED, store.writer().begin("key"))).doesNotContain("hunter2");
      }
    }
    server.always(answer(200, "", "Location: not a URL hunter2"));
    assertThat(failsAs(Kind.UNAVAILABLE, store.writer().begin("key"))).doesNotContain("hunter2");
    server.always(answer(200, ""));
    failsAs(Kind.UNAVAILABLE, store.writer().begin("key"));
  }

  @Test
  void aSmallObjectCarriesItsDigestAndNeedsAReceiptThatMatches() {
    Part digits = whole("123456789".getBytes(UTF_8));
    // CRC-32C's published check value, E3069283.
    String check = "4waSgw==";
    server.always(receipt("key", 9, check));
    store.writer().put("key", digits).join();
    assertThat(last().body())
        .asString(UTF_8)
        .contains("\"crc32c\":\"" + check + "\"", "\"name\":\"key\"", "\r\n\r\n123456789\r\n--");
    for (Answer wrong :
        List.of(
            receipt("other", 9, check), receipt("key", 8, check), receipt("key", 9, "AAAAAA=="))) {
      server.always(wrong);
      failsAs(Kind.UNAVAILABLE, store.writer().put("key", digits));
    }
  }
}
