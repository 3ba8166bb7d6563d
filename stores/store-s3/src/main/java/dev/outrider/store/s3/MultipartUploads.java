package dev.outrider.store.s3;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.loop.Futures;
import dev.outrider.store.Attempt;
import dev.outrider.store.ListedUpload;
import dev.outrider.store.StoreException;
import dev.outrider.store.StoreException.Kind;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.s3.S3AsyncClient;
import software.amazon.awssdk.services.s3.model.AbortMultipartUploadResponse;
import software.amazon.awssdk.services.s3.model.ListMultipartUploadsRequest;
import software.amazon.awssdk.services.s3.model.ListMultipartUploadsResponse;
import software.amazon.awssdk.services.s3.model.ListPartsRequest;
import software.amazon.awssdk.services.s3.model.ListPartsResponse;
import software.amazon.awssdk.services.s3.model.MultipartUpload;
import software.amazon.awssdk.services.s3.model.NoSuchUploadException;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** Lists a bucket's incomplete multipart uploads, and adds up their parts. */
record MultipartUploads(S3AsyncClient client, String bucket, Executor preparing) {
  /** S3 allows no more parts in an upload. */
  private static final int MAX_PARTS = 10_000;

  /** A token is S3's key marker, a line end, and its upload id marker. */
  CompletableFuture<ListedUpload.Page> page(String prefix, @Nullable String token) {
    // A directory bucket takes only whole folders.
    String asked =
        DirectoryListing.isDirectoryBucket(bucket)
            ? prefix.substring(0, prefix.lastIndexOf('/') + 1)
            : prefix;
    ListMultipartUploadsRequest.Builder request =
        ListMultipartUploadsRequest.builder().bucket(bucket).prefix(nullIfEmpty(asked));
    if (token != null) {
      int cut = token.lastIndexOf('\n');
      request
          .keyMarker(token.substring(0, cut))
          .uploadIdMarker(nullIfEmpty(token.substring(cut + 1)));
    }
    return Attempt.of(
        "listing the uploads in " + bucket + "/" + prefix,
        preparing,
        () -> client.listMultipartUploads(request.build()),
        response -> pageOf(response, prefix),
        failure -> classify(failure, "s3:ListBucketMultipartUploads"));
  }

  private static @Nullable String nullIfEmpty(String text) {
    return text.isEmpty() ? null : text;
  }

  /** The SDK takes any XML, such as a listing of objects, for a listing without uploads. */
  private ListedUpload.Page pageOf(ListMultipartUploadsResponse response, String prefix) {
    boolean truncated = Boolean.TRUE.equals(response.isTruncated());
    if ((response.bucket() == null && response.uploads().isEmpty())
        || (truncated && requireNonNullElse(response.nextKeyMarker(), "").isEmpty())
        || response.uploads().stream().anyMatch(it -> it.key() == null || it.uploadId() == null)) {
      throw new StoreException(Kind.UNAVAILABLE, S3Failures.NOT_S3);
    }
    return new ListedUpload.Page(
        response.uploads().stream()
            .filter(it -> it.key().startsWith(prefix))
            .map(
                it ->
                    new ListedUpload(
                        it.key(),
                        it.uploadId(),
                        it.initiated(),
                        () -> bytesAfter(it, 0),
                        () -> abort(it)))
            .toList(),
        truncated
            ? response.nextKeyMarker()
                + "\n"
                + requireNonNullElse(response.nextUploadIdMarker(), "")
            : null);
  }

  private CompletableFuture<Long> bytesAfter(MultipartUpload upload, int partNumber) {
    ListPartsRequest request =
        ListPartsRequest.builder()
            .bucket(bucket)
            .key(upload.key())
            .uploadId(upload.uploadId())
            .partNumberMarker(partNumber == 0 ? null : partNumber)
            .build();
    return Attempt.then(
        Attempt.of(
            "listing the parts of " + upload.key(),
            preparing,
            () -> client.listParts(request),
            response -> checked(response, partNumber),
            failure -> classify(failure, "s3:ListMultipartUploadParts")),
        response -> {
          long bytes = response.parts().stream().mapToLong(part -> part.size()).sum();
          return Boolean.TRUE.equals(response.isTruncated())
              ? Attempt.map(
                  bytesAfter(upload, response.nextPartNumberMarker()), rest -> bytes + rest)
              : completedFuture(bytes);
        });
  }

  private CompletableFuture<Void> abort(MultipartUpload upload) {
    return Attempt.unlessGone(
        Attempt.<AbortMultipartUploadResponse, Void>of(
            "aborting the upload of " + upload.key(),
            preparing,
            () ->
                client.abortMultipartUpload(
                    abort -> abort.bucket(bucket).key(upload.key()).uploadId(upload.uploadId())),
            aborted -> null,
            failure -> classify(failure, "s3:AbortMultipartUpload")));
  }

  private static ListPartsResponse checked(ListPartsResponse response, int after) {
    int next = requireNonNullElse(response.nextPartNumberMarker(), 0);
    if ((response.uploadId() == null && response.parts().isEmpty())
        || (Boolean.TRUE.equals(response.isTruncated()) && (next <= after || next > MAX_PARTS))
        || response.parts().stream().anyMatch(part -> part.size() == null)) {
      throw new StoreException(Kind.UNAVAILABLE, S3Failures.NOT_S3);
    }
    return response;
  }

  private static StoreException classify(Throwable failure, String right) {
    Throwable cause = Futures.cause(failure);
    StoreException known = S3Failures.classify(failure);
    if (cause instanceof NoSuchUploadException) {
      return new StoreException(Kind.NOT_FOUND, "the upload has ended");
    }
    return cause instanceof S3Exception s3 && s3.statusCode() == 403
        ? new StoreException(known.kind(), known.getMessage() + "; it needs " + right)
        : known;
  }
}
