package dev.outrider.kafka;

import io.github.bucket4j.BlockingBucket;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.awscore.AwsRequestOverrideConfiguration;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.CompletedPart;
import software.amazon.awssdk.services.s3.model.UploadPartResponse;

/**
 * Streams one object to S3 with at most one part on the heap: as a single PUT if it is small, and
 * otherwise in parts. Closing it before {@link #complete} discards what was sent.
 */
final class Upload extends OutputStream {
  private static final Logger LOG = LoggerFactory.getLogger(Upload.class);

  record Target(
      String bucket,
      String key,
      @Nullable String storageClass,
      AwsRequestOverrideConfiguration deadlines) {}

  private final S3Client client;
  private final Target target;
  private final int partBytes;
  private final @Nullable BlockingBucket rate;
  private final List<CompletedPart> parts = new ArrayList<>();
  private byte[] buffer = new byte[0];
  private int buffered;
  private @Nullable String uploadId;
  private long writtenBytes;

  Upload(S3Client client, Target target, int partBytes, @Nullable BlockingBucket rate) {
    this.rate = rate;
    this.client = client;
    this.target = target;
    this.partBytes = partBytes;
  }

  @Override
  public void write(int b) throws IOException {
    write(new byte[] {(byte) b}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    pace(length);
    writtenBytes += length;
    for (int at = offset; at < offset + length; ) {
      if (buffered == partBytes) {
        sendPart();
      }
      int count = Math.min(offset + length - at, partBytes - buffered);
      if (buffered + count > buffer.length) {
        buffer = Arrays.copyOf(buffer, (int) Math.min(partBytes, 4L * (buffered + count)));
      }
      System.arraycopy(bytes, at, buffer, buffered, count);
      buffered += count;
      at += count;
    }
  }

  private void pace(int length) throws InterruptedIOException {
    try {
      if (rate != null && length > 0) {
        rate.consume(length);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted while waiting for the upload rate limit");
    }
  }

  long writtenBytes() {
    return writtenBytes;
  }

  void complete() {
    if (uploadId == null) {
      client.putObject(
          put ->
              put.bucket(target.bucket())
                  .key(target.key())
                  .storageClass(target.storageClass())
                  .overrideConfiguration(target.deadlines()),
          body());
      return;
    }
    sendPart();
    client.completeMultipartUpload(
        complete ->
            complete
                .bucket(target.bucket())
                .key(target.key())
                .uploadId(uploadId)
                .multipartUpload(upload -> upload.parts(parts))
                .overrideConfiguration(target.deadlines()));
    uploadId = null;
  }

  private void sendPart() {
    if (uploadId == null) {
      uploadId =
          client
              .createMultipartUpload(
                  create ->
                      create
                          .bucket(target.bucket())
                          .key(target.key())
                          .storageClass(target.storageClass())
                          .overrideConfiguration(target.deadlines()))
              .uploadId();
    }
    int number = parts.size() + 1;
    UploadPartResponse sent =
        client.uploadPart(
            part ->
                part.bucket(target.bucket())
                    .key(target.key())
                    .uploadId(uploadId)
                    .partNumber(number)
                    .overrideConfiguration(target.deadlines()),
            body());
    parts.add(CompletedPart.builder().partNumber(number).eTag(sent.eTag()).build());
    buffered = 0;
  }

  private RequestBody body() {
    return RequestBody.fromContentProvider(
        () -> new ByteArrayInputStream(buffer, 0, buffered), buffered, "application/octet-stream");
  }

  @Override
  public void close() {
    if (uploadId == null) {
      return;
    }
    // An interrupt is a usual reason to be here, and the SDK sends nothing while one is pending.
    boolean interrupted = Thread.interrupted();
    try {
      client.abortMultipartUpload(
          abort ->
              abort
                  .bucket(target.bucket())
                  .key(target.key())
                  .uploadId(uploadId)
                  .overrideConfiguration(target.deadlines()));
    } catch (SdkException e) {
      LOG.warn(
          "Could not discard the parts of {}; S3 keeps them until a lifecycle rule removes them: {}",
          target.key(),
          new S3Failure("abort", e).getMessage());
    } finally {
      uploadId = null;
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
