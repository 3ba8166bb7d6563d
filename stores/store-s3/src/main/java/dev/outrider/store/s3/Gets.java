package dev.outrider.store.s3;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.store.Attempt;
import dev.outrider.store.http.Expected;
import dev.outrider.store.http.HttpTransport;
import dev.outrider.store.http.Reply;
import dev.outrider.store.http.Request;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.async.AsyncResponseTransformer;
import software.amazon.awssdk.services.s3.S3AsyncClient;
import software.amazon.awssdk.services.s3.model.GetObjectRequest;

/**
 * Sends the GETs of objects. The SDK's client takes about as much CPU for one as receiving a
 * mebibyte does, so after a GET that succeeded, the next follow its {@link GetPattern} and need
 * only the SDK's signer. Every error is still read by the client, which then words the next GET
 * itself.
 */
final class Gets {
  private final S3AsyncClient client;
  private final String bucket;
  private final S3Credentials credentials;
  private final HttpTransport transport;
  private volatile @Nullable GetPattern pattern;

  Gets(S3AsyncClient client, String bucket, S3Credentials credentials, HttpTransport transport) {
    this.client = client;
    this.bucket = bucket;
    this.credentials = credentials;
    this.transport = transport;
  }

  /** Returns the body, which is empty if it went into a sink. */
  CompletableFuture<byte[]> send(String key, @Nullable String range, Expected expected) {
    GetPattern known = pattern;
    if (known == null || !GetPattern.suits(key)) {
      return throughClient(key, range, request -> sendAndLearn(request, key, expected));
    }
    return Attempt.then(
        Attempt.then(
            credentials.current().copy(),
            identity -> transport.send(known.sign(key, range, identity), expected)),
        reply -> {
          if (reply.succeeded()) {
            return completedFuture(reply.body());
          }
          pattern = null;
          return throughClient(key, range, unsent -> completedFuture(reply));
        });
  }

  private CompletableFuture<Reply> sendAndLearn(Request request, String key, Expected expected) {
    GetPattern its = GetPattern.of(request, key);
    return Attempt.map(
        transport.send(request, expected),
        reply -> {
          pattern = reply.succeeded() ? its : null;
          return reply;
        });
  }

  private CompletableFuture<byte[]> throughClient(
      String key, @Nullable String range, SdkTransport.Sender sender) {
    GetObjectRequest request =
        GetObjectRequest.builder()
            .bucket(bucket)
            .key(key)
            .range(range)
            .overrideConfiguration(SdkTransport.sentBy(sender))
            .build();
    return Attempt.map(
        client.getObject(request, AsyncResponseTransformer.toBytes()),
        response -> response.asByteArrayUnsafe());
  }
}
