package dev.outrider.store.s3;

import dev.outrider.store.BlockingCalls;
import dev.outrider.store.Patience;
import dev.outrider.store.http.Expected;
import dev.outrider.store.http.HttpTransport;
import dev.outrider.store.http.Proxies;
import dev.outrider.store.http.Reply;
import dev.outrider.store.http.Request;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import software.amazon.awssdk.http.AbortableInputStream;
import software.amazon.awssdk.http.ExecutableHttpRequest;
import software.amazon.awssdk.http.HttpExecuteRequest;
import software.amazon.awssdk.http.HttpExecuteResponse;
import software.amazon.awssdk.http.SdkHttpClient;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.http.SdkHttpService;

/**
 * The HTTP client that the SDK finds for STS and SSO. Its own clients choose a proxy by other rules
 * than the store's requests follow.
 */
public final class CredentialsHttp implements SdkHttpService {
  /** No renewal starts while another hangs, so each must end. */
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  /** For {@link java.util.ServiceLoader}. */
  public CredentialsHttp() {}

  /** The SDK's defaults for its own clients do not apply. */
  @Override
  @SuppressWarnings("rawtypes") // As the SDK declares it.
  public SdkHttpClient.Builder createHttpClientBuilder() {
    return defaults -> new Client(new HttpTransport(Proxies::ofThisProcess));
  }

  private record Client(HttpTransport transport) implements SdkHttpClient {
    @Override
    public ExecutableHttpRequest prepareRequest(HttpExecuteRequest request) {
      return new ExecutableHttpRequest() {
        @Override
        public HttpExecuteResponse call() throws IOException {
          return send(request);
        }

        /** Only the SDK's own deadlines abort a request, and it has none. */
        @Override
        public void abort() {}
      };
    }

    private HttpExecuteResponse send(HttpExecuteRequest call) throws IOException {
      SdkHttpRequest head = call.httpRequest();
      byte[] body =
          call.contentStreamProvider().isEmpty()
              ? new byte[0]
              : call.contentStreamProvider().get().newStream().readAllBytes();
      Request request =
          new Request(
              head.method().name(), head.getUri(), head.headers(), List.of(ByteBuffer.wrap(body)));
      Reply reply =
          new BlockingCalls(TIMEOUT, TIMEOUT, Patience.NONE)
              .call(head.host(), () -> transport.send(request, Expected.DOCUMENT));
      return HttpExecuteResponse.builder()
          .response(SdkTransport.headOf(reply))
          .responseBody(AbortableInputStream.create(new ByteArrayInputStream(reply.body())))
          .build();
    }

    @Override
    public void close() {
      transport.close();
    }
  }
}
