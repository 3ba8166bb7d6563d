package dev.outrider.download.s3;

import static java.util.Objects.requireNonNull;

import dev.outrider.store.RangeSink;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;
import software.amazon.awssdk.core.async.AsyncResponseTransformer;
import software.amazon.awssdk.core.async.SdkPublisher;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;

/** Copies a response's body into a sink, and succeeds only if that fills it exactly. */
final class SinkTransformer implements AsyncResponseTransformer<GetObjectResponse, RangeSink> {
  private final Function<GetObjectResponse, RangeSink> accept;
  private final CompletableFuture<RangeSink> result = new CompletableFuture<>();
  private volatile @Nullable RangeSink sink;

  /** {@code accept} checks the headers, and throws or says where the body goes. */
  SinkTransformer(Function<GetObjectResponse, RangeSink> accept) {
    this.accept = accept;
  }

  @Override
  public CompletableFuture<RangeSink> prepare() {
    return result;
  }

  @Override
  public void onResponse(GetObjectResponse response) {
    try {
      sink = accept.apply(response);
    } catch (RuntimeException e) {
      result.completeExceptionally(e);
    }
  }

  @Override
  public void onStream(SdkPublisher<ByteBuffer> body) {
    body.subscribe(new Copier());
  }

  @Override
  public void exceptionOccurred(Throwable failure) {
    result.completeExceptionally(failure);
  }

  private final class Copier implements Subscriber<ByteBuffer> {
    private @Nullable Subscription subscription;

    @Override
    public void onSubscribe(Subscription subscription) {
      this.subscription = subscription;
      subscription.request(Long.MAX_VALUE);
    }

    @Override
    public void onNext(ByteBuffer bytes) {
      RangeSink target = sink;
      if (target == null || !target.write(bytes)) {
        result.completeExceptionally(new IOException("the body is too long or no longer wanted"));
        requireNonNull(subscription).cancel();
      }
    }

    @Override
    public void onError(Throwable failure) {
      result.completeExceptionally(failure);
    }

    @Override
    public void onComplete() {
      RangeSink target = sink;
      if (target != null && target.written() == target.length()) {
        result.complete(target);
      } else {
        result.completeExceptionally(new EOFException("the body was cut short"));
      }
    }
  }
}
