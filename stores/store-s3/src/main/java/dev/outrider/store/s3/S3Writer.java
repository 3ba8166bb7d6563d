package dev.outrider.store.s3;

import dev.outrider.store.Attempt;
import dev.outrider.store.ObjectWriter;
import dev.outrider.store.Part;
import dev.outrider.store.StoreException;
import dev.outrider.store.StoreSettings;
import java.nio.ByteBuffer;
import java.security.Security;
import java.util.Base64;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.async.AsyncRequestBody;
import software.amazon.awssdk.services.s3.S3AsyncClient;
import software.amazon.awssdk.services.s3.model.ChecksumAlgorithm;
import software.amazon.awssdk.services.s3.model.CompletedPart;
import software.amazon.awssdk.services.s3.model.StorageClass;
import software.amazon.awssdk.services.s3.model.UploadPartRequest;

/** Uploads and deletes. Every part carries a digest in a header, for the store to check. */
record S3Writer(S3AsyncClient client, String bucket, Options options) implements ObjectWriter {
  /**
   * How objects are written.
   *
   * @param md5 the digest that every compatible store takes, and that satisfies Object Lock
   * @param crc32 the only one of the two that a directory bucket takes
   */
  record Options(int partBytes, @Nullable String storageClass, boolean md5, boolean crc32) {
    private static final Set<StorageClass> ARCHIVES =
        Set.of(StorageClass.GLACIER, StorageClass.DEEP_ARCHIVE);

    static Options of(StoreSettings settings) {
      String storageClass = settings.find(S3Backend.STORAGE_CLASS);
      StorageClass known = StorageClass.fromValue(storageClass);
      if (known == StorageClass.UNKNOWN_TO_SDK_VERSION) {
        throw settings.invalid(
            S3Backend.STORAGE_CLASS,
            "must be one of "
                + StorageClass.knownValues().stream()
                    .filter(it -> !ARCHIVES.contains(it))
                    .toList());
      } else if (known != null && ARCHIVES.contains(known)) {
        throw settings.invalid(
            S3Backend.STORAGE_CLASS,
            "is "
                + known
                + ", whose objects cannot be read without a restore; use GLACIER_IR or a warmer class");
      }
      boolean directory = DirectoryListing.isDirectoryBucket(settings.bucket());
      boolean crc32 = directory || settings.get(S3Backend.CHECKSUMS);
      // Some stores refuse two digests, so both are sent only if both are asked for.
      boolean md5 = !directory && (!crc32 || settings.get(S3Backend.LEGACY_MD5));
      if (md5 && Security.getProviders("MessageDigest.MD5") == null) {
        throw settings.invalid(
            S3Backend.CHECKSUMS, "must be true, and the legacy MD5 off, in a JVM that has no MD5");
      }
      return new Options(settings.get(S3Backend.PART_BYTES), storageClass, md5, crc32);
    }
  }

  @Override
  public int partBytes() {
    return options.partBytes();
  }

  @Override
  public CompletableFuture<Void> put(String key, Part whole) {
    return send(
        key,
        () ->
            client.putObject(
                put ->
                    put.bucket(bucket)
                        .key(key)
                        .storageClass(options.storageClass())
                        .contentMD5(md5(whole))
                        .checksumCRC32(crc32(whole)),
                body(whole)),
        response -> received(response.eTag()));
  }

  @Override
  public CompletableFuture<Upload> begin(String key) {
    return Attempt.of(
        key,
        Runnable::run,
        () ->
            client.createMultipartUpload(
                create ->
                    create
                        .bucket(bucket)
                        .key(key)
                        .storageClass(options.storageClass())
                        .checksumAlgorithm(options.crc32() ? ChecksumAlgorithm.CRC32 : null)),
        response -> new Multipart(key, received(response.uploadId())),
        S3Failures::classify);
  }

  @Override
  public CompletableFuture<Void> delete(String key) {
    // S3 answers 204 for an object that is gone, but some compatible stores answer 404.
    return Attempt.unlessGone(
        send(key, () -> client.deleteObject(delete -> delete.bucket(bucket).key(key)), gone -> {}));
  }

  private final class Multipart implements Upload {
    private final String key;
    private final String id;
    private final Map<Integer, CompletedPart> parts = new ConcurrentSkipListMap<>();

    Multipart(String key, String id) {
      this.key = key;
      this.id = id;
    }

    @Override
    public CompletableFuture<Void> send(Part part) {
      String crc32 = crc32(part);
      UploadPartRequest.Builder request =
          UploadPartRequest.builder()
              .bucket(bucket)
              .key(key)
              .uploadId(id)
              .partNumber(part.number())
              .checksumCRC32(crc32);
      return S3Writer.send(
          key,
          () -> client.uploadPart(request.contentMD5(md5(part)).build(), body(part)),
          response ->
              parts.put(
                  part.number(),
                  CompletedPart.builder()
                      .partNumber(part.number())
                      .eTag(received(response.eTag()))
                      .checksumCRC32(crc32)
                      .build()));
    }

    @Override
    public CompletableFuture<Void> commit(Part last) {
      // S3 repeats its answer to a completion, but takes no part after one.
      return parts.containsKey(last.number())
          ? complete()
          : Attempt.then(send(last), sent -> complete());
    }

    private CompletableFuture<Void> complete() {
      return S3Writer.send(
          key,
          () ->
              client.completeMultipartUpload(
                  complete ->
                      complete
                          .bucket(bucket)
                          .key(key)
                          .uploadId(id)
                          .multipartUpload(upload -> upload.parts(parts.values()))),
          response -> received(response.key() == null ? response.eTag() : response.key()));
    }

    @Override
    public CompletableFuture<Void> abort() {
      return S3Writer.send(
          key,
          () -> client.abortMultipartUpload(abort -> abort.bucket(bucket).key(key).uploadId(id)),
          aborted -> {});
    }
  }

  private @Nullable String md5(Part part) {
    return options.md5() ? Base64.getEncoder().encodeToString(part.md5()) : null;
  }

  private @Nullable String crc32(Part part) {
    return options.crc32() ? Base64.getEncoder().encodeToString(part.checksum(new CRC32())) : null;
  }

  private static AsyncRequestBody body(Part part) {
    return AsyncRequestBody.fromRemainingByteBuffersUnsafe(
        part.buffers().toArray(ByteBuffer[]::new));
  }

  /** The broker deletes its own copy after an upload, so a bare 200 from anybody will not do. */
  private static String received(@Nullable String receipt) {
    if (receipt == null) {
      throw new StoreException(StoreException.Kind.UNAVAILABLE, S3Failures.NOT_S3);
    }
    return receipt;
  }

  private static <R> CompletableFuture<Void> send(
      String key, Supplier<CompletableFuture<R>> request, Consumer<R> check) {
    return Attempt.of(
        key,
        Runnable::run,
        request,
        response -> {
          check.accept(response);
          return null;
        },
        S3Failures::classify);
  }
}
