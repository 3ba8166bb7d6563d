package dev.outrider.store.azure;

import static java.util.Objects.requireNonNull;

import com.azure.core.http.HttpHeaderName;
import com.azure.core.http.HttpMethod;
import com.azure.core.http.HttpPipeline;
import com.azure.core.http.HttpPipelineBuilder;
import com.azure.core.http.HttpRequest;
import com.azure.core.http.policy.AddDatePolicy;
import com.azure.core.http.policy.HttpPipelinePolicy;
import com.azure.core.http.policy.UserAgentPolicy;
import com.azure.storage.blob.BlobServiceVersion;
import com.azure.storage.blob.specialized.BlockBlobAsyncClient;
import com.azure.storage.blob.specialized.SpecializedBlobClientBuilder;
import dev.outrider.loop.Futures;
import dev.outrider.store.Attempt;
import dev.outrider.store.http.Expected;
import dev.outrider.store.http.HttpTransport;
import dev.outrider.store.http.Reply;
import dev.outrider.store.http.Request;
import java.net.URI;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/** Makes a call of the library into one attempt on the shared transport. */
final class Requests {
  /** The first that the library allows to list from a key. */
  static final BlobServiceVersion VERSION = BlobServiceVersion.V2026_02_06;

  private final HttpTransport transport;
  private final URI accountUrl;
  private final String container;
  private final HttpPipeline pipeline;

  Requests(HttpTransport transport, URI accountUrl, String container, HttpPipelinePolicy login) {
    this.transport = transport;
    this.accountUrl = accountUrl;
    this.container = container;
    this.pipeline =
        new HttpPipelineBuilder()
            .policies(new UserAgentPolicy("Outrider"), new AddDatePolicy(), login)
            .httpClient(
                new LibraryClient((request, context) -> context.get(Call.class).carry(request)))
            .build();
  }

  /** Sends a request about one blob, and converts its successful reply. */
  <T> CompletableFuture<T> toBlob(
      String key,
      Expected expected,
      Function<BlockBlobAsyncClient, Mono<?>> request,
      Function<Reply, T> convert) {
    return attempt(key, expected, () -> request.apply(blob(key)), convert);
  }

  /** Sends a GET with this query to the container, and converts its successful reply. */
  <T> CompletableFuture<T> toContainer(String subject, String query, Function<Reply, T> convert) {
    return attempt(subject, Expected.DOCUMENT, () -> pipeline.send(get(query)), convert);
  }

  private HttpRequest get(String query) {
    return new HttpRequest(HttpMethod.GET, accountUrl + "/" + container + "?" + query)
        .setHeader(HttpHeaderName.fromString("x-ms-version"), VERSION.getVersion())
        // Without a length, the library would sign the word "null" in its place.
        .setHeader(HttpHeaderName.CONTENT_LENGTH, "0");
  }

  private BlockBlobAsyncClient blob(String key) {
    return new SpecializedBlobClientBuilder()
        .pipeline(pipeline)
        .serviceVersion(VERSION)
        .endpoint(accountUrl.toString())
        .containerName(container)
        .blobName(key)
        .buildBlockBlobAsyncClient();
  }

  private <T> CompletableFuture<T> attempt(
      String subject, Expected expected, Supplier<Mono<?>> request, Function<Reply, T> convert) {
    return Attempt.of(
        subject,
        transport.preparing(),
        () -> new Call(expected).start(request.get()),
        convert,
        AzureFailures::classify);
  }

  /**
   * Cancelling goes straight to the transport, and comes back through the library as a failure.
   * Reactor would log one that arrived just after its subscription was cancelled.
   */
  private final class Call {
    private final Expected expected;
    private final CompletableFuture<Reply> outcome = new CompletableFuture<>();
    private volatile @Nullable Reply reply;

    Call(Expected expected) {
      this.expected = expected;
    }

    CompletableFuture<Reply> start(Mono<?> request) {
      Futures.then(
          request.contextWrite(Context.of(Call.class, this)).toFuture(),
          ignored -> outcome.complete(requireNonNull(reply)),
          outcome::completeExceptionally);
      return outcome;
    }

    CompletableFuture<Reply> carry(Request request) {
      if (outcome.isDone()) {
        // It was cancelled while it waited for a token.
        return outcome;
      }
      CompletableFuture<Reply> sent = transport.send(request, expected);
      Futures.then(outcome, value -> {}, failure -> sent.cancel(false));
      return sent.thenApply(
          answer -> {
            AzureFailures.check(request.method(), answer);
            reply = answer;
            return answer;
          });
    }
  }
}
