package dev.outrider.kafka;

import static java.util.Objects.requireNonNull;

import dev.outrider.format.ByteRange;
import dev.outrider.format.CorruptException;
import io.github.bucket4j.BlockingBucket;
import io.github.bucket4j.Bucket;
import java.io.EOFException;
import java.io.IOException;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.awscore.AwsRequestOverrideConfiguration;
import software.amazon.awssdk.core.exception.RetryableException;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.GetObjectRequest;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;

/** Blocking access to the bucket, each call with a deadline. It throws the SDK's exceptions. */
final class S3Bucket implements AutoCloseable {
  private final S3Client client;
  private final String name;
  private final int partBytes;
  private final @Nullable String storageClass;
  private final AwsRequestOverrideConfiguration readDeadlines;
  private final AwsRequestOverrideConfiguration writeDeadlines;
  private final @Nullable BlockingBucket uploadRate;

  S3Bucket(PluginSettings settings) {
    name = requireNonNull(settings.text(PluginSettings.BUCKET));
    partBytes = settings.number(PluginSettings.PART_SIZE);
    storageClass = settings.text(PluginSettings.STORAGE_CLASS);
    // A read holds one of the broker's few reader threads; an upload only has to get done.
    readDeadlines = deadlines(settings, Duration.ofSeconds(30), Duration.ofSeconds(10));
    writeDeadlines = deadlines(settings, Duration.ofMinutes(5), Duration.ofMinutes(1));
    uploadRate =
        settings.isSet(PluginSettings.UPLOAD_RATE)
            ? rateOf(settings.number(PluginSettings.UPLOAD_RATE))
            : null;
    client = S3Clients.create(settings);
  }

  /**
   * One for all uploads, with a burst of one second. The library takes no more than a byte per
   * nanosecond.
   */
  private static BlockingBucket rateOf(int bytesPerSecond) {
    int rate = Math.min(bytesPerSecond, 1_000_000_000);
    return Bucket.builder()
        .withNanosecondPrecision()
        .addLimit(limit -> limit.capacity(rate).refillGreedy(rate, Duration.ofSeconds(1)))
        .build()
        .asBlocking();
  }

  private static AwsRequestOverrideConfiguration deadlines(
      PluginSettings settings, Duration call, Duration attempt) {
    return AwsRequestOverrideConfiguration.builder()
        .apiCallTimeout(settings.millis(PluginSettings.CALL_TIMEOUT, call))
        .apiCallAttemptTimeout(settings.millis(PluginSettings.ATTEMPT_TIMEOUT, attempt))
        .build();
  }

  /** Returns a whole object, which is corrupt if it has more than {@code maxBytes}. */
  byte[] readAll(String key, long maxBytes) {
    return get(
        request(key).build(),
        response -> {
          if (response.contentLength() > maxBytes) {
            throw new CorruptException(
                "it has " + response.contentLength() + " bytes, expected at most " + maxBytes);
          }
        });
  }

  /** Returns exactly the bytes of a range. */
  byte[] read(String key, ByteRange range) {
    String wanted = range.from() + "-" + (range.to() - 1);
    return get(
        request(key).range("bytes=" + wanted).build(),
        response -> {
          String sent = response.contentRange();
          boolean startsRight =
              sent == null ? range.from() == 0 : sent.startsWith("bytes " + range.from() + "-");
          if (!startsRight || response.contentLength() != range.length()) {
            throw RetryableException.create(
                "asked for the bytes "
                    + wanted
                    + ", got "
                    + (sent == null ? "the whole object" : sent));
          }
        });
  }

  private GetObjectRequest.Builder request(String key) {
    return GetObjectRequest.builder().bucket(name).key(key).overrideConfiguration(readDeadlines);
  }

  /** Reads the body inside the SDK's call, so that its deadlines and retries cover the body too. */
  private byte[] get(GetObjectRequest request, Consumer<GetObjectResponse> check) {
    return client.getObject(
        request,
        (response, body) -> {
          try {
            check.accept(response);
            byte[] bytes = new byte[Math.toIntExact(response.contentLength())];
            if (body.readNBytes(bytes, 0, bytes.length) < bytes.length) {
              throw new EOFException();
            }
            return bytes;
          } catch (IOException e) {
            throw RetryableException.create("the body was cut short", e);
          } catch (RuntimeException e) {
            // Or closing the stream would download all the rest.
            body.abort();
            throw e;
          }
        });
  }

  /** Starts an object, which replaces any other of that key once it is completed. */
  Upload upload(String key) {
    return new Upload(
        client, new Upload.Target(name, key, storageClass, writeDeadlines), partBytes, uploadRate);
  }

  /** Deletes an object, if there is one. */
  void delete(String key) {
    try {
      client.deleteObject(
          delete -> delete.bucket(name).key(key).overrideConfiguration(readDeadlines));
    } catch (NoSuchKeyException absent) {
      // S3 answers 204 for this, but some compatible stores answer 404.
    }
  }

  @Override
  public void close() {
    client.close();
  }
}
