package dev.outrider.download.s3;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.download.ObjectStore;
import dev.outrider.download.RangeSink;
import dev.outrider.download.StoreException;
import dev.outrider.download.StoreException.Kind;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.S3Fault;
import dev.outrider.testkit.S3Model;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The real SDK against S3Proxy, with the model in front of it for faults. */
class S3ObjectStoreTest {
  private static final byte[] OBJECT = new byte[300_000];
  @TempDir static Path root;
  @AutoClose static EmbeddedS3 s3;
  @AutoClose static S3Model model;
  @AutoClose static S3ObjectStore direct;
  @AutoClose static S3ObjectStore modelled;
  static Bucket bucket;

  @BeforeAll
  static void start() throws IOException {
    s3 = new EmbeddedS3(root);
    model = new S3Model(s3);
    bucket = s3.newBucket();
    new Random(1).nextBytes(OBJECT);
    Files.write(bucket.folder().resolve("object"), OBJECT);
    direct = open(bucket.name(), s3.endpoint());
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
  void readsRangesAndWholeObjects() {
    assertThat(read(direct, "object", 5, 200_000).join())
        .isEqualTo(Arrays.copyOfRange(OBJECT, 5, 200_005));
    assertThat(direct.readAll("object", OBJECT.length).join()).isEqualTo(OBJECT);
  }

  @Test
  void anObjectOfTheWrongSizeIsNeverAShortRead() {
    failsAs(Kind.WRONG_SIZE, read(direct, "object", OBJECT.length - 5, 6));
    failsAs(Kind.WRONG_SIZE, read(direct, "object", OBJECT.length, 1));
    failsAs(Kind.WRONG_SIZE, direct.readAll("object", OBJECT.length - 1));
  }

  @Test
  void aMissingBucketIsNotAMissingObject() {
    failsAs(Kind.NOT_FOUND, read(direct, "absent", 0, 1));
    try (S3ObjectStore elsewhere = open("absent", s3.endpoint())) {
      failsAs(Kind.REFUSED, read(elsewhere, "object", 0, 1));
    }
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
  void listsInPagesFromAKey() throws IOException {
    Path folder = Files.createDirectory(bucket.folder().resolve("log"));
    List<String> keys = IntStream.range(0, 1100).mapToObj("log/%04d"::formatted).toList();
    for (String key : keys) {
      Files.createFile(folder.resolveSibling(key));
    }
    ObjectStore.Page first = direct.list("log/", "log/0049", null).join();
    ObjectStore.Page second = direct.list("log/", "log/0049", first.nextToken()).join();
    assertThat(Stream.concat(first.objects().stream(), second.objects().stream()))
        .map(ObjectStore.ListedObject::key)
        .isEqualTo(keys.subList(50, 1100));
    assertThat(second.nextToken()).isNull();
  }
}
