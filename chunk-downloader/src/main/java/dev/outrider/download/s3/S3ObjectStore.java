package dev.outrider.download.s3;

import static java.util.Objects.requireNonNull;

import dev.outrider.loop.Futures;
import dev.outrider.setup.S3Trouble;
import dev.outrider.store.ObjectStore;
import dev.outrider.store.RangeSink;
import dev.outrider.store.StoreException;
import dev.outrider.store.StoreException.Kind;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider;
import software.amazon.awssdk.awscore.exception.AwsErrorDetails;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.core.client.config.SdkAdvancedAsyncClientOption;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.http.nio.netty.NettyNioAsyncHttpClient;
import software.amazon.awssdk.http.nio.netty.SdkEventLoopGroup;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3AsyncClient;
import software.amazon.awssdk.services.s3.S3AsyncClientBuilder;
import software.amazon.awssdk.services.s3.model.GetObjectRequest;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Request;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** An S3 bucket. */
public final class S3ObjectStore implements ObjectStore, AutoCloseable {
  /**
   * Where the bucket is.
   *
   * @param region null for the AWS default chain
   * @param endpoint null for AWS itself
   */
  public record Options(
      String bucket,
      @Nullable String region,
      @Nullable URI endpoint,
      boolean pathStyle,
      int maxConnections) {}

  private final String bucket;
  private final S3AsyncClient client;

  /** Ours rather than the SDK's, whose own takes two idle seconds to close. */
  private final SdkEventLoopGroup sockets =
      SdkEventLoopGroup.builder()
          .numberOfThreads(Math.max(1, Math.min(4, Runtime.getRuntime().availableProcessors() / 2)))
          .build();

  /** The SDK signs, and may block to renew credentials, on the thread that calls it. */
  private final ExecutorService caller =
      Executors.newSingleThreadExecutor(
          task -> {
            Thread thread = new Thread(task, "outrider-s3");
            thread.setDaemon(true);
            return thread;
          });

  /**
   * Prepares a client with credentials from the AWS default chain, without connecting.
   *
   * @throws StoreException if no region is given and the default chain knows none
   */
  public S3ObjectStore(Options options) {
    this(options, DefaultCredentialsProvider.builder().build());
  }

  /** Takes credentials from a provider, which it closes in the end if that can be closed. */
  public S3ObjectStore(Options options, AwsCredentialsProvider credentials) {
    S3AsyncClientBuilder builder =
        S3AsyncClient.builder()
            .httpClientBuilder(
                NettyNioAsyncHttpClient.builder()
                    .maxConcurrency(options.maxConnections())
                    .eventLoopGroup(sockets))
            .credentialsProvider(credentials)
            .asyncConfiguration(
                async ->
                    async.advancedOption(
                        SdkAdvancedAsyncClientOption.FUTURE_COMPLETION_EXECUTOR, Runnable::run))
            // RetryingStore retries, because the SDK does not once a body has begun.
            .overrideConfiguration(config -> config.retryStrategy(AwsRetryStrategy.doNotRetry()))
            .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED)
            .forcePathStyle(options.pathStyle());
    if (options.region() != null) {
      builder.region(Region.of(options.region()));
    }
    if (options.endpoint() != null) {
      builder.endpointOverride(options.endpoint());
    }
    this.bucket = options.bucket();
    try {
      this.client = builder.build();
    } catch (SdkException e) {
      stopThreads();
      throw new StoreException(Kind.REFUSED, "found no AWS region", e);
    }
  }

  @Override
  public CompletableFuture<RangeSink> read(String key, long position, RangeSink sink) {
    String range = position + "-" + (position + sink.length() - 1);
    GetObjectRequest request =
        GetObjectRequest.builder().bucket(bucket).key(key).range("bytes=" + range).build();
    Function<GetObjectResponse, RangeSink> accept =
        response -> {
          checkRange(key, position, sink.length(), response);
          return sink;
        };
    return send(
        key, () -> client.getObject(request, new SinkTransformer(accept)), filled -> filled);
  }

  private static void checkRange(String key, long from, int length, GetObjectResponse response) {
    String range = response.contentRange();
    Long sent = response.contentLength();
    boolean startsRight = range == null ? from == 0 : range.startsWith("bytes " + from + "-");
    if (startsRight && sent != null && sent == length) {
      return;
    }
    if (startsRight
        && sent != null
        && (range == null ? sent < length : range.endsWith("/" + (from + sent)))) {
      throw new StoreException(
          Kind.WRONG_SIZE,
          key + ": ends at position " + (from + sent) + ", expected at least " + (from + length));
    }
    throw new StoreException(
        Kind.UNAVAILABLE,
        key
            + ": asked for "
            + length
            + " bytes at "
            + from
            + ", got "
            + (range == null ? "the whole object" : range));
  }

  @Override
  public CompletableFuture<byte[]> readAll(String key, int maxBytes) {
    AtomicReference<byte[]> body = new AtomicReference<>();
    Function<GetObjectResponse, RangeSink> accept =
        response -> {
          long size = requireNonNull(response.contentLength(), "no Content-Length");
          if (size > maxBytes) {
            throw new StoreException(
                Kind.WRONG_SIZE, key + ": has " + size + " bytes, expected at most " + maxBytes);
          }
          byte[] bytes = new byte[(int) size];
          body.set(bytes);
          return new RangeSink(List.of(ByteBuffer.wrap(bytes)), 0, bytes.length);
        };
    return send(
        key,
        () -> client.getObject(get -> get.bucket(bucket).key(key), new SinkTransformer(accept)),
        filled -> requireNonNull(body.get()));
  }

  @Override
  public CompletableFuture<Page> list(String prefix, String startAfter, @Nullable String token) {
    ListObjectsV2Request.Builder request =
        ListObjectsV2Request.builder().bucket(bucket).prefix(prefix);
    if (token != null) {
      request.continuationToken(token);
    } else if (!startAfter.isEmpty()) {
      request.startAfter(startAfter);
    }
    return send(
        "listing " + bucket + "/" + prefix,
        () -> client.listObjectsV2(request.build()),
        response ->
            new Page(
                response.contents().stream()
                    .map(object -> new ListedObject(object.key(), object.size()))
                    .toList(),
                Boolean.TRUE.equals(response.isTruncated())
                    ? requireNonNull(response.nextContinuationToken(), "no continuation token")
                    : null));
  }

  private <R, T> CompletableFuture<T> send(
      String subject, Supplier<CompletableFuture<R>> request, Function<R, T> convert) {
    CompletableFuture<T> result = new CompletableFuture<>();
    Consumer<Throwable> fail = failure -> result.completeExceptionally(classify(subject, failure));
    Runnable call =
        () -> {
          if (!result.isCancelled()) {
            CompletableFuture<R> sent = request.get();
            Futures.then(sent, response -> result.complete(convert.apply(response)), fail);
            Futures.then(result, value -> {}, failure -> sent.cancel(false));
          }
        };
    try {
      Futures.then(CompletableFuture.runAsync(call, caller), started -> {}, fail);
    } catch (RejectedExecutionException closed) {
      fail.accept(closed);
    }
    return result;
  }

  private static StoreException classify(String subject, Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof StoreException ours) {
        return ours;
      }
      if (cause instanceof S3Exception s3) {
        AwsErrorDetails details = s3.awsErrorDetails();
        String code = details == null ? null : details.errorCode();
        String region =
            details == null
                ? null
                : details.sdkHttpResponse().firstMatchingHeader("x-amz-bucket-region").orElse(null);
        return new StoreException(
            kindOf(s3.statusCode(), code),
            subject + ": " + S3Trouble.ofAnswer(s3.statusCode(), code, region));
      }
    }
    return new StoreException(
        Kind.UNAVAILABLE, subject + ": " + S3Trouble.ofFailure(failure), failure);
  }

  private static Kind kindOf(int status, @Nullable String code) {
    return switch (status) {
      // A missing bucket, or a proxy's 404, says nothing about the object.
      case 404 -> "NoSuchKey".equals(code) ? Kind.NOT_FOUND : Kind.REFUSED;
      case 416 -> Kind.WRONG_SIZE;
      case 429, 503 -> Kind.THROTTLED;
      default ->
          status >= 500 || status == 408 || "RequestTimeout".equals(code)
              ? Kind.UNAVAILABLE
              : Kind.REFUSED;
    };
  }

  @Override
  public void close() {
    client.close();
    stopThreads();
  }

  private void stopThreads() {
    caller.shutdownNow();
    sockets.eventLoopGroup().shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
  }
}
