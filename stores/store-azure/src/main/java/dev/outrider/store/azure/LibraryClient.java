package dev.outrider.store.azure;

import com.azure.core.http.HttpClient;
import com.azure.core.http.HttpHeaderName;
import com.azure.core.http.HttpHeaders;
import com.azure.core.http.HttpRequest;
import com.azure.core.http.HttpResponse;
import dev.outrider.store.http.Reply;
import dev.outrider.store.http.Request;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * Puts the libraries' requests into the shared transport's terms, and its replies into theirs.
 *
 * @param carrier also gets the context of whoever subscribed to the request
 */
record LibraryClient(BiFunction<Request, ContextView, CompletableFuture<Reply>> carrier)
    implements HttpClient {
  @Override
  public Mono<HttpResponse> send(HttpRequest request) {
    Flux<ByteBuffer> body = request.getBody() == null ? Flux.empty() : request.getBody();
    return body.collectList()
        .flatMap(
            buffers ->
                Mono.deferContextual(
                    context -> Mono.fromFuture(carrier.apply(convert(request, buffers), context))))
        .map(reply -> new Response(request, reply));
  }

  private static Request convert(HttpRequest request, List<ByteBuffer> body) {
    Map<String, List<String>> headers = new LinkedHashMap<>();
    request
        .getHeaders()
        .forEach(header -> headers.put(header.getName(), List.of(header.getValue())));
    return new Request(
        request.getHttpMethod().name(), URI.create(request.getUrl().toString()), headers, body);
  }

  private static final class Response extends HttpResponse {
    private final Reply reply;
    private final HttpHeaders headers = new HttpHeaders();

    Response(HttpRequest request, Reply reply) {
      super(request);
      this.reply = reply;
      // The library takes a length for granted.
      headers
          .setAll(reply.headers())
          .set(HttpHeaderName.CONTENT_LENGTH, Integer.toString(reply.body().length));
    }

    @Override
    public int getStatusCode() {
      return reply.status();
    }

    @Override
    @Deprecated
    public @Nullable String getHeaderValue(String name) {
      return headers.getValue(HttpHeaderName.fromString(name));
    }

    @Override
    public HttpHeaders getHeaders() {
      return headers;
    }

    @Override
    public Flux<ByteBuffer> getBody() {
      return getBodyAsByteArray().map(ByteBuffer::wrap).flux();
    }

    @Override
    public Mono<byte[]> getBodyAsByteArray() {
      return Mono.just(reply.body());
    }

    @Override
    public Mono<String> getBodyAsString() {
      return getBodyAsString(StandardCharsets.UTF_8);
    }

    @Override
    public Mono<String> getBodyAsString(Charset charset) {
      return getBodyAsByteArray().map(bytes -> new String(bytes, charset));
    }
  }
}
