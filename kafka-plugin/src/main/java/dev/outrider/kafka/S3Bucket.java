package dev.outrider.kafka;

import static java.util.Objects.requireNonNull;

import dev.outrider.download.s3.S3ObjectStore;
import io.github.bucket4j.BlockingBucket;
import io.github.bucket4j.Bucket;
import java.net.URI;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.awscore.AwsRequestOverrideConfiguration;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;

/** Blocking uploads and deletes, each with a deadline. It throws the SDK's exceptions. */
final class S3Bucket implements AutoCloseable {
  /** The default for a read or a delete. An upload gets longer, as it only has to get done. */
  static final Duration CALL_TIMEOUT = Duration.ofSeconds(30);

  static final Duration ATTEMPT_TIMEOUT = Duration.ofSeconds(10);

  private final AwsCredentialsProvider credentials;
  private final @Nullable URI endpoint;
  private final boolean pathStyle;
  private final S3Client client;
  private final String name;
  private final int partBytes;
  private final @Nullable String storageClass;
  private final AwsRequestOverrideConfiguration deleteDeadlines;
  private final AwsRequestOverrideConfiguration writeDeadlines;
  private final @Nullable BlockingBucket uploadRate;

  S3Bucket(PluginSettings settings) {
    name = requireNonNull(settings.text(PluginSettings.BUCKET));
    partBytes = settings.number(PluginSettings.PART_SIZE);
    storageClass = settings.text(PluginSettings.STORAGE_CLASS);
    deleteDeadlines = deadlines(settings, CALL_TIMEOUT, ATTEMPT_TIMEOUT);
    writeDeadlines = deadlines(settings, Duration.ofMinutes(5), Duration.ofMinutes(1));
    uploadRate =
        settings.isSet(PluginSettings.UPLOAD_RATE)
            ? rateOf(settings.number(PluginSettings.UPLOAD_RATE))
            : null;
    endpoint = S3Clients.endpoint(settings);
    pathStyle = settings.flag(PluginSettings.PATH_STYLE);
    credentials = S3Clients.credentials(settings);
    client = S3Clients.create(settings, credentials);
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

  /** Opens a client of its own for an engine, with the same address and credentials. */
  @SuppressWarnings("UnnecessaryMethodReference") // It hides close().
  S3ObjectStore openForReading(int maxConnections) {
    return new S3ObjectStore(
        new S3ObjectStore.Options(
            name,
            client.serviceClientConfiguration().region().id(),
            endpoint,
            pathStyle,
            maxConnections),
        // Not the provider itself, which would be closed with that client while uploads need it.
        credentials::resolveCredentials);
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
          delete -> delete.bucket(name).key(key).overrideConfiguration(deleteDeadlines));
    } catch (NoSuchKeyException absent) {
      // S3 answers 204 for this, but some compatible stores answer 404.
    }
  }

  @Override
  public void close() {
    client.close();
  }
}
