package dev.outrider.store.gcs;

import static java.util.Objects.requireNonNullElse;

import com.google.auth.oauth2.GoogleCredentials;
import dev.outrider.store.Attempt;
import dev.outrider.store.ListedUpload;
import dev.outrider.store.ObjectWriter;
import dev.outrider.store.RangeSink;
import dev.outrider.store.Store;
import dev.outrider.store.StoreException;
import dev.outrider.store.StoreSettings;
import dev.outrider.store.http.Expected;
import dev.outrider.store.http.HttpTransport;
import dev.outrider.store.http.Reply;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A Google Cloud Storage bucket. */
final class GcsStore implements Store {
  private static final URI GOOGLE = URI.create("https://storage.googleapis.com");

  private final String bucket;
  private final HttpTransport transport;
  private final JsonApi api;
  private final Listings listings;
  private final GcsWriter writer;

  GcsStore(StoreSettings settings) {
    bucket = settings.bucket();
    URI endpoint = requireNonNullElse(settings.find(GcsBackend.ENDPOINT), GOOGLE);
    int partBytes = settings.get(GcsBackend.PART_BYTES);
    Supplier<GoogleCredentials> credentials = GcsCredentials.of(settings);
    // Last, so that a wrong setting leaves nothing open.
    transport = new HttpTransport(GcsBackend.PROXY.proxies(settings));
    api = new JsonApi(endpoint, bucket, transport, new Tokens(credentials, endpoint, transport));
    listings = new Listings(api);
    writer = new GcsWriter(api, listings, partBytes);
  }

  @Override
  public CompletableFuture<RangeSink> read(String key, long position, RangeSink sink) {
    Expected.Range range = new Expected.Range(position, sink);
    return get(key, Map.of("Range", range.header()), range, reply -> sink);
  }

  @Override
  public CompletableFuture<byte[]> readAll(String key, int maxBytes) {
    return get(key, Map.of(), new Expected.WholeObject(maxBytes), Reply::body);
  }

  private <T> CompletableFuture<T> get(
      String key, Map<String, String> headers, Expected expected, Function<Reply, T> convert) {
    return api.attempt(
        key,
        () ->
            listings.checked(key, api.send("GET", api.download(key), headers, List.of(), expected)),
        convert);
  }

  @Override
  public CompletableFuture<Page> list(String prefix, String startAfter, @Nullable String token) {
    return listings.page("listing " + bucket + "/" + prefix, prefix, startAfter, token);
  }

  @Override
  public CompletableFuture<ListedUpload.Page> listUploads(String prefix, @Nullable String token) {
    return CompletableFuture.failedFuture(
        new StoreException(
            StoreException.Kind.REFUSED,
            "Google Cloud Storage has no way to list resumable uploads; it discards them after a week"));
  }

  @Override
  public CompletableFuture<Boolean> deleteLeavesAVersion(String key) {
    return Attempt.then(writer.delete(key), deleted -> listings.hasVersions(key));
  }

  @Override
  public ObjectWriter writer() {
    return writer;
  }

  @Override
  public void close() {
    transport.close();
  }
}
