package dev.outrider.store.s3;

import static java.util.Objects.requireNonNullElse;

import dev.outrider.store.Attempt;
import dev.outrider.store.ListedUpload;
import dev.outrider.store.ObjectWriter;
import dev.outrider.store.RangeSink;
import dev.outrider.store.Store;
import dev.outrider.store.StoreException;
import dev.outrider.store.StoreSettings;
import dev.outrider.store.http.Expected;
import dev.outrider.store.http.HttpTransport;
import dev.outrider.store.http.Proxies;
import java.net.URI;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.core.client.config.SdkAdvancedAsyncClientOption;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.regions.providers.DefaultAwsRegionProviderChain;
import software.amazon.awssdk.services.s3.S3AsyncClient;
import software.amazon.awssdk.services.s3.S3AsyncClientBuilder;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Request;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Response;

/** An S3 bucket. */
final class S3Store implements Store {
  private final String bucket;
  private final HttpTransport transport;
  private final S3Credentials credentials;
  private final S3AsyncClient client;
  private final Gets gets;
  private final S3Writer writer;

  S3Store(StoreSettings settings) {
    S3Writer.Options options = S3Writer.Options.of(settings);
    Region region = regionOf(settings);
    AwsCredentialsProvider provider = S3Credentials.providerOf(settings);
    bucket = settings.bucket();
    boolean pathStyle = settings.get(S3Backend.PATH_STYLE);
    URI endpoint = settings.find(S3Backend.ENDPOINT);
    transport = new HttpTransport(Proxies::ofThisProcess);
    credentials = new S3Credentials(provider, transport);
    S3AsyncClientBuilder builder =
        S3AsyncClient.builder()
            .httpClient(new SdkTransport(transport))
            .credentialsProvider(credentials)
            .region(region)
            .forcePathStyle(pathStyle)
            .asyncConfiguration(
                async ->
                    async.advancedOption(
                        SdkAdvancedAsyncClientOption.FUTURE_COMPLETION_EXECUTOR, Runnable::run))
            .overrideConfiguration(config -> config.retryStrategy(AwsRetryStrategy.doNotRetry()))
            // Trailing checksums and aws-chunked bodies break some compatible stores.
            .serviceConfiguration(s3 -> s3.chunkedEncodingEnabled(false))
            .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
            .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED);
    client = (endpoint == null ? builder : builder.endpointOverride(endpoint)).build();
    gets = new Gets(client, bucket, credentials, transport);
    writer = new S3Writer(client, bucket, options);
  }

  private static Region regionOf(StoreSettings settings) {
    String region = settings.find(S3Backend.REGION);
    try {
      return region == null ? new DefaultAwsRegionProviderChain().getRegion() : Region.of(region);
    } catch (SdkException e) {
      throw settings.invalid(
          S3Backend.REGION,
          "is not set, and the AWS defaults name none; set it to the bucket's region, such as us-east-1");
    }
  }

  @Override
  public CompletableFuture<RangeSink> read(String key, long position, RangeSink sink) {
    Expected.Range range = new Expected.Range(position, sink);
    return get(key, range.header(), range, empty -> sink);
  }

  @Override
  public CompletableFuture<byte[]> readAll(String key, int maxBytes) {
    return get(key, null, new Expected.WholeObject(maxBytes), bytes -> bytes);
  }

  private <T> CompletableFuture<T> get(
      String key, @Nullable String range, Expected expected, Function<byte[], T> convert) {
    return Attempt.of(
        key,
        transport.preparing(),
        () -> gets.send(key, range, expected),
        convert,
        S3Failures::classify);
  }

  @Override
  public CompletableFuture<Page> list(String prefix, String startAfter, @Nullable String token) {
    if (DirectoryListing.isDirectoryBucket(bucket)) {
      return new DirectoryListing(
              (folder, next) -> page(folder, next, request -> request.delimiter("/")),
              prefix,
              requireNonNullElse(token, startAfter))
          .page();
    }
    String after = token == null && !startAfter.isEmpty() ? startAfter : null;
    return page(prefix, token, request -> request.startAfter(after));
  }

  private CompletableFuture<Page> page(
      String prefix, @Nullable String token, UnaryOperator<ListObjectsV2Request.Builder> more) {
    ListObjectsV2Request.Builder request =
        more.apply(
            ListObjectsV2Request.builder().bucket(bucket).prefix(prefix).continuationToken(token));
    return Attempt.of(
        "listing " + bucket + "/" + prefix,
        transport.preparing(),
        () -> client.listObjectsV2(request.build()),
        S3Store::pageOf,
        S3Failures::classify);
  }

  /** The SDK takes any XML, or none, for a listing with nothing in it. */
  private static Page pageOf(ListObjectsV2Response response) {
    boolean truncated = Boolean.TRUE.equals(response.isTruncated());
    String next = truncated ? response.nextContinuationToken() : null;
    if ((response.isTruncated() == null && response.name() == null)
        || (truncated && (next == null || next.isEmpty()))
        || response.contents().stream().anyMatch(it -> it.key() == null || it.size() == null)) {
      throw new StoreException(StoreException.Kind.UNAVAILABLE, S3Failures.NOT_S3);
    }
    return new Page(
        Stream.concat(
                response.contents().stream()
                    .map(it -> new ListedObject(it.key(), it.size(), it.lastModified())),
                response.commonPrefixes().stream().map(it -> new ListedObject(it.prefix(), 0)))
            .toList(),
        next);
  }

  @Override
  public CompletableFuture<ListedUpload.Page> listUploads(String prefix, @Nullable String token) {
    return new MultipartUploads(client, bucket, transport.preparing()).page(prefix, token);
  }

  @Override
  public CompletableFuture<Boolean> deleteLeavesAVersion(String key) {
    return Attempt.of(
        key,
        Runnable::run,
        () -> client.deleteObject(delete -> delete.bucket(bucket).key(key)),
        // While versioning is suspended, the marker replaces the object and has no id.
        answer -> Boolean.TRUE.equals(answer.deleteMarker()) && !"null".equals(answer.versionId()),
        S3Failures::classify);
  }

  @Override
  public ObjectWriter writer() {
    return writer;
  }

  @Override
  public void close() {
    try (transport;
        credentials) {
      client.close();
    }
  }
}
