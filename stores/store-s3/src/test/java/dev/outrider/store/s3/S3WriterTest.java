package dev.outrider.store.s3;

import static dev.outrider.testkit.ScriptedServer.answer;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.store.ObjectWriter;
import dev.outrider.store.Part;
import dev.outrider.store.StoreException;
import dev.outrider.store.Stores;
import dev.outrider.testkit.ScriptedServer;
import dev.outrider.testkit.ScriptedServer.Received;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class S3WriterTest extends S3Fixture {
  private static final byte[] BYTES = "123456789".getBytes(UTF_8);
  private static final String MD5 = "JfnnlDI7RTiF9RgfG2JNCw==";
  private static final String CRC32 = "y/Q5Jg==";

  private static ScriptedServer.Answer accept(Received request) {
    if (request.method().equals("PUT")) {
      return answer(200, "", "ETag: \"1\"");
    }
    return answer(
        200,
        request.target().contains("uploads")
            ? "<InitiateMultipartUploadResult><UploadId>7</UploadId></InitiateMultipartUploadResult>"
            : "<CompleteMultipartUploadResult><Key>key</Key></CompleteMultipartUploadResult>");
  }

  private ObjectWriter.Upload begin() {
    server.script(S3WriterTest::accept);
    return store.writer().begin("key").join();
  }

  @ParameterizedTest
  @CsvSource({
    "false,false,true,false",
    "true,false,true,false",
    "false,true,false,true",
    "true,true,true,true"
  })
  void everyPutIsPlainBytesWithADigest(String legacy, String checksums, boolean md5, boolean crc) {
    open(
        Map.of(
            "storage.s3.legacy.md5.plugin.enabled", legacy,
            "storage.aws.checksum.check.enabled", checksums));
    ObjectWriter.Upload upload = begin();
    upload.send(Stores.part(BYTES, 1, 9)).join();
    upload.commit(new Part(2, 9, List.of(ByteBuffer.wrap(BYTES)))).join();
    store.writer().put("key", Stores.whole(BYTES)).join();

    assertThat(server.received())
        .filteredOn(request -> request.method().equals("PUT"))
        .hasSize(3)
        .allSatisfy(
            put -> {
              assertThat(put.body()).isEqualTo(BYTES);
              assertThat(put.headers().get("Content-MD5")).isEqualTo(md5 ? MD5 : null);
              assertThat(put.headers().get("x-amz-checksum-crc32")).isEqualTo(crc ? CRC32 : null);
              assertThat(put.headers().toString()).doesNotContain("aws-chunked", "STREAMING");
            });
    assertThat(server.received().get(0).headers().get("x-amz-checksum-algorithm"))
        .isEqualTo(crc ? "CRC32" : null);
    String completion = new String(server.received().get(3).body(), UTF_8);
    assertThat(completion.split("<ChecksumCRC32>" + CRC32, -1)).hasSize(crc ? 3 : 1);
  }

  @Test
  void aCompletionThatFailsAfterIts200IsRepeatedWithoutItsPart() {
    ObjectWriter.Upload upload = begin();
    server.script(
        request -> request.method().equals("POST") ? error(200, "InternalError") : accept(request));
    Stores.failsAs(StoreException.Kind.UNAVAILABLE, upload.commit(Stores.whole(BYTES)));
    server.script(S3WriterTest::accept);
    upload.commit(Stores.whole(BYTES)).join();
    assertThat(server.received())
        .map(Received::method)
        .containsExactly("POST", "PUT", "POST", "POST");
  }

  @Test
  void anAbortNamesItsUpload() {
    ObjectWriter.Upload upload = begin();
    server.always(answer(204, ""));
    upload.abort().join();
    assertThat(server.received().get(1))
        .extracting(Received::method, Received::target)
        .containsExactly("DELETE", "/bucket/key?uploadId=7");
  }

  @ParameterizedTest
  @ValueSource(strings = {"GLACIER", "DEEP_ARCHIVE"})
  void refusesAStorageClassThatNeedsARestore(String name) {
    assertThatThrownBy(() -> open(Map.of("storage.s3.storage.class", name)))
        .hasMessageContainingAll("storage.s3.storage.class", "restore");
  }

  @Test
  void sendsAStorageClassThatCanBeReadAtOnce() {
    open(Map.of("storage.s3.storage.class", "GLACIER_IR"));
    begin();
    assertThat(lastHeader("x-amz-storage-class")).isEqualTo("GLACIER_IR");
  }
}
