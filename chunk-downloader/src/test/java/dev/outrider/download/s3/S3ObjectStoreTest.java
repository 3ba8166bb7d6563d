package dev.outrider.download.s3;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.store.ObjectStore;
import dev.outrider.store.RangeSink;
import dev.outrider.store.StoreException;
import dev.outrider.store.StoreException.Kind;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.FreePorts;
import dev.outrider.testkit.S3Fault;
import dev.outrider.testkit.S3Model;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The real SDK against a store that misbehaves. {@code S3ContractIT} has one that behaves. */
class S3ObjectStoreTest {
  private static final byte[] OBJECT = new byte[300_000];
  @TempDir static Path root;
  @AutoClose static EmbeddedS3 s3;
  @AutoClose static S3Model model;

  @AutoClose static S3ObjectStore modelled;
  static Bucket bucket;

  @BeforeAll
  static void start() throws IOException {
    s3 = new EmbeddedS3(root);
    model = new S3Model(s3);
    bucket = s3.newBucket();
    new Random(1).nextBytes(OBJECT);
    Files.write(bucket.folder().resolve("object"), OBJECT);

    modelled = open(bucket.name(), model.endpoint());
  }

  private static S3ObjectStore open(String name, URI endpoint) {
    return new S3ObjectStore(new S3ObjectStore.Options(name, EmbeddedS3.REGION, endpoint, true, 8));
  }

  private static CompletableFuture<byte[]> read(
      ObjectStore store, String key, int from, int length) {
    byte[] bytes = new byte[length];
    return store
        .read(key, from, new RangeSink(List.of(ByteBuffer.wrap(bytes)), 0, length))
        .thenApply(sink -> bytes);
  }

  private static void failsAs(Kind kind, CompletableFuture<?> request) {
    assertThatThrownBy(request::join)
        .cause()
        .isInstanceOfSatisfying(StoreException.class, e -> assertThat(e.kind()).isEqualTo(kind));
  }

  @Test
  void badAnswersFailAsWorthRetrying() {
    model.faults(request -> new S3Fault.CutBody());
    failsAs(Kind.UNAVAILABLE, read(modelled, "object", 0, 200_000));
    failsAs(Kind.UNAVAILABLE, modelled.readAll("object", OBJECT.length));
    model.faults(request -> new S3Fault.WholeObject());
    failsAs(Kind.UNAVAILABLE, read(modelled, "object", 0, 10));
    failsAs(Kind.UNAVAILABLE, read(modelled, "object", 10, 10));
    model.faults(request -> new S3Fault.Refuse(503, "SlowDown"));
    failsAs(Kind.THROTTLED, read(modelled, "object", 0, 10));
  }

  @Test
  void anEndpointThatIsNotThereIsNamedInPlainWords() throws IOException {
    try (S3ObjectStore nowhere =
        open("bucket", URI.create("http://127.0.0.1:" + FreePorts.next()))) {
      assertThatThrownBy(read(nowhere, "object", 0, 1)::join)
          .hasMessageContaining("the endpoint cannot be reached");
    }
  }
}
