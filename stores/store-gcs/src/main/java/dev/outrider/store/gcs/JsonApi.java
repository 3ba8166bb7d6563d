package dev.outrider.store.gcs;

import com.google.api.client.http.GenericUrl;
import com.google.api.client.http.javanet.NetHttpTransport;
import com.google.api.services.storage.Storage;
import com.google.api.services.storage.StorageRequest;
import com.google.api.services.storage.model.StorageObject;
import dev.outrider.store.Attempt;
import dev.outrider.store.StoreException;
import dev.outrider.store.http.Expected;
import dev.outrider.store.http.HttpTransport;
import dev.outrider.store.http.Reply;
import dev.outrider.store.http.Request;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The URLs of one bucket, and the way of a request to them. */
final class JsonApi {
  private interface Wording {
    StorageRequest<?> of(Storage.Objects objects) throws IOException;
  }

  private final URI endpoint;
  private final String bucket;
  private final HttpTransport transport;
  private final Tokens tokens;
  private final Storage library;

  JsonApi(URI endpoint, String bucket, HttpTransport transport, Tokens tokens) {
    this.endpoint = endpoint;
    this.bucket = bucket;
    this.transport = transport;
    this.tokens = tokens;
    // The library insists on a transport of its own, but is never asked to execute a request.
    this.library =
        new Storage.Builder(new NetHttpTransport(), Json.FACTORY, null)
            .setRootUrl(endpoint.toString())
            .setApplicationName("outrider")
            .build();
  }

  URI endpoint() {
    return endpoint;
  }

  URI download(String key) {
    return uriOf(urlOf(objects -> objects.get(bucket, key).setAlt("media")));
  }

  URI deletion(String key) {
    return uriOf(urlOf(objects -> objects.delete(bucket, key)));
  }

  /** {@code from} is inclusive. */
  URI listing(String prefix, String from, @Nullable String token, long maxKeys) {
    return uriOf(
        urlOf(
            objects ->
                objects
                    .list(bucket)
                    .setPrefix(prefix.isEmpty() ? null : prefix)
                    .setStartOffset(from.isEmpty() ? null : from)
                    .setPageToken(token)
                    .setMaxResults(maxKeys)
                    .setFields("kind,nextPageToken,items(name,size,timeCreated)")
                    .setPrettyPrint(false)));
  }

  URI versions(String prefix) {
    return uriOf(urlOf(objects -> objects.list(bucket).setPrefix(prefix).setVersions(true)));
  }

  /** {@code type} is "multipart" or "resumable". */
  URI upload(String type) {
    GenericUrl url =
        urlOf(objects -> objects.insert(bucket, new StorageObject()).set("uploadType", type));
    // The library takes this path only when it sends the bytes itself.
    url.setRawPath(endpoint.getRawPath() + "/upload/storage/v1/b/" + bucket + "/o");
    return uriOf(url);
  }

  private GenericUrl urlOf(Wording wording) {
    try {
      return wording.of(library.objects()).buildHttpRequestUrl();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The library leaves these two bare, and servers differ on what they then mean. */
  private static URI uriOf(GenericUrl url) {
    return URI.create(url.build().replace("+", "%2B").replace(";", "%3B"));
  }

  /** Makes one attempt of some requests, begun off the caller's thread. */
  <R, T> CompletableFuture<T> attempt(
      String subject, Supplier<CompletableFuture<R>> requests, Function<R, T> convert) {
    return Attempt.of(subject, transport.preparing(), requests, convert, GcsFailures::unforeseen);
  }

  CompletableFuture<Reply> get(URI uri) {
    return send("GET", uri, Map.of(), List.of(), Expected.DOCUMENT);
  }

  /** Sends a request with a token. An answer of any status is a reply, unless it rejects that. */
  CompletableFuture<Reply> send(
      String method,
      URI uri,
      Map<String, String> headers,
      List<ByteBuffer> body,
      Expected expected) {
    return Attempt.then(
        tokens.get(),
        token -> {
          Map<String, List<String>> all = new HashMap<>(token.headers());
          all.put("User-Agent", List.of("outrider"));
          headers.forEach((name, value) -> all.put(name, List.of(value)));
          return Attempt.map(
              transport.send(new Request(method, uri, all, body), expected),
              reply -> authorized(reply, token));
        });
  }

  private Reply authorized(Reply reply, Tokens.Token token) {
    if (reply.status() == 401 && !token.equals(Tokens.Token.NONE)) {
      tokens.reject(token);
      throw GcsFailures.failure(
          StoreException.Kind.UNAVAILABLE, "the token has expired or is not valid", reply);
    }
    return reply;
  }
}
