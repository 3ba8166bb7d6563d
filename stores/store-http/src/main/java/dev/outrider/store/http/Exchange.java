package dev.outrider.store.http;

import static java.util.Objects.requireNonNullElse;

import dev.outrider.store.StoreException;
import io.netty.handler.proxy.ProxyConnectException;
import java.net.ConnectException;
import java.net.UnknownHostException;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLException;

/** A request that waits for its reply. */
final class Exchange {
  final Request request;
  final Expected expected;
  final CompletableFuture<Reply> reply = new CompletableFuture<>();
  final long startedNanos = System.nanoTime();

  Exchange(Request request, Expected expected) {
    this.request = request;
    this.expected = expected;
  }

  /** A hedge starts where the first attempt has got to, and ends where that does. */
  boolean races(Exchange other) {
    return expected instanceof Expected.Range mine
        && other.expected instanceof Expected.Range theirs
        && mine.end() == theirs.end()
        && request.uri().equals(other.request.uri());
  }

  void fail(Throwable failure) {
    reply.completeExceptionally(
        failure instanceof StoreException
            ? failure
            : new StoreException(StoreException.Kind.UNAVAILABLE, explain(failure), failure));
  }

  private static String explain(Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof UnknownHostException) {
        return "the endpoint's host name is unknown; check the settings that make it up ("
            + cause.getMessage()
            + ")";
      } else if (cause instanceof ProxyConnectException) {
        return "the proxy did not connect to the endpoint (" + cause.getMessage() + ")";
      } else if (cause instanceof ConnectException) {
        return "the endpoint cannot be reached (" + cause.getMessage() + ")";
      } else if (cause instanceof SSLException) {
        return "TLS with the endpoint failed; check its scheme and certificate ("
            + cause.getClass().getSimpleName()
            + ")";
      }
    }
    return requireNonNullElse(failure.getMessage(), failure.toString());
  }
}
