package dev.outrider.store.s3;

import static java.util.Objects.requireNonNullElse;

import dev.outrider.loop.Futures;
import dev.outrider.store.http.Expected;
import dev.outrider.store.http.HttpTransport;
import dev.outrider.store.http.Reply;
import dev.outrider.store.http.Request;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import software.amazon.awssdk.awscore.AwsRequestOverrideConfiguration;
import software.amazon.awssdk.core.async.AsyncRequestBody;
import software.amazon.awssdk.core.async.SdkPublisher;
import software.amazon.awssdk.core.interceptor.SdkInternalExecutionAttribute;
import software.amazon.awssdk.http.SdkHttpExecutionAttribute;
import software.amazon.awssdk.http.SdkHttpExecutionAttributes;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.http.SdkHttpResponse;
import software.amazon.awssdk.http.async.AsyncExecuteRequest;
import software.amazon.awssdk.http.async.SdkAsyncHttpClient;
import software.amazon.awssdk.http.async.SdkAsyncHttpResponseHandler;

/** The shared transport as the SDK's HTTP client. */
record SdkTransport(HttpTransport transport) implements SdkAsyncHttpClient {
  /** Gets the answer to a request that the SDK has signed. Cancelling the result ends it. */
  interface Sender {
    CompletableFuture<Reply> send(Request request);
  }

  private static final SdkHttpExecutionAttribute<Sender> SENDER =
      new SdkHttpExecutionAttribute<>(Sender.class) {};

  /** Returns what a request must carry if its answer is not a document. */
  static AwsRequestOverrideConfiguration sentBy(Sender sender) {
    return AwsRequestOverrideConfiguration.builder()
        .putExecutionAttribute(
            SdkInternalExecutionAttribute.SDK_HTTP_EXECUTION_ATTRIBUTES,
            SdkHttpExecutionAttributes.builder().put(SENDER, sender).build())
        .build();
  }

  @Override
  public CompletableFuture<Void> execute(AsyncExecuteRequest call) {
    CompletableFuture<Void> done = new CompletableFuture<>();
    SdkAsyncHttpResponseHandler handler = call.responseHandler();
    Consumer<Throwable> fail =
        failure -> {
          handler.onError(failure);
          done.completeExceptionally(failure);
        };
    SdkHttpRequest head = call.request();
    Sender sender =
        requireNonNullElse(
            call.httpExecutionAttributes().getAttribute(SENDER),
            request -> transport.send(request, Expected.DOCUMENT));
    List<ByteBuffer> body = new ArrayList<>();
    Futures.then(
        SdkPublisher.adapt(call.requestContentPublisher()).subscribe(body::add),
        collected -> {
          CompletableFuture<Reply> sent =
              sender.send(new Request(head.method().name(), head.getUri(), head.headers(), body));
          Futures.then(done, value -> {}, failure -> sent.cancel(false));
          Futures.then(
              sent,
              reply -> {
                deliver(reply, handler);
                done.complete(null);
              },
              fail);
        },
        fail);
    return done;
  }

  static SdkHttpResponse headOf(Reply reply) {
    return SdkHttpResponse.builder()
        .statusCode(reply.status())
        .headers(reply.headers())
        .putHeader("Content-Length", Integer.toString(reply.body().length))
        .build();
  }

  private static void deliver(Reply reply, SdkAsyncHttpResponseHandler handler) {
    handler.onHeaders(headOf(reply));
    handler.onStream(AsyncRequestBody.fromByteBufferUnsafe(ByteBuffer.wrap(reply.body())));
  }

  @Override
  public String clientName() {
    return "Outrider";
  }

  @Override
  public void close() {}
}
