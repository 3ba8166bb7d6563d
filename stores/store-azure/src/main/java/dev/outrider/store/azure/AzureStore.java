package dev.outrider.store.azure;

import com.azure.core.credential.AzureSasCredential;
import com.azure.core.http.policy.AzureSasCredentialPolicy;
import com.azure.core.http.policy.HttpPipelinePolicy;
import com.azure.core.util.Configuration;
import com.azure.storage.blob.models.BlobRange;
import com.azure.storage.blob.models.DownloadRetryOptions;
import com.azure.storage.common.StorageSharedKeyCredential;
import com.azure.storage.common.policy.StorageSharedKeyCredentialPolicy;
import dev.outrider.store.Attempt;
import dev.outrider.store.ListedUpload;
import dev.outrider.store.ObjectWriter;
import dev.outrider.store.RangeSink;
import dev.outrider.store.Store;
import dev.outrider.store.StoreException;
import dev.outrider.store.StoreSettings;
import dev.outrider.store.http.Expected;
import dev.outrider.store.http.HttpTransport;
import dev.outrider.store.http.Proxies;
import dev.outrider.store.http.ProxyServer;
import dev.outrider.store.http.Reply;
import java.net.URI;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A container in Azure Blob Storage. */
final class AzureStore implements Store {
  private final String container;
  private final HttpTransport transport;
  private final Requests requests;
  private final AzureWriter writer;
  private @Nullable DefaultIdentity identity;

  AzureStore(StoreSettings settings) {
    Account account = Account.of(settings);
    container = settings.bucket();
    int blockBytes = settings.get(AzureBackend.BLOCK_BYTES);
    transport = new HttpTransport(proxies(settings, account.url()));
    try {
      requests = new Requests(transport, account.url(), container, policyOf(account.login()));
    } catch (RuntimeException e) {
      transport.close();
      throw e;
    }
    writer = new AzureWriter(requests, blockBytes);
  }

  /**
   * The proxy in the settings is for the store alone. Microsoft Entra ID is reached as {@link
   * Proxies} says, and a managed identity's endpoint, which is local and plain HTTP, directly.
   */
  static Function<URI, @Nullable ProxyServer> proxies(StoreSettings settings, URI store) {
    Function<URI, @Nullable ProxyServer> ofStore = AzureBackend.PROXY.proxies(settings);
    return uri -> {
      if (store.getHost().equalsIgnoreCase(uri.getHost()) && store.getPort() == uri.getPort()) {
        return ofStore.apply(uri);
      }
      return "https".equals(uri.getScheme()) ? Proxies.ofThisProcess(uri) : null;
    };
  }

  private HttpPipelinePolicy policyOf(Login login) {
    if (login instanceof Login.Key key) {
      return new StorageSharedKeyCredentialPolicy(
          new StorageSharedKeyCredential(key.accountName(), key.base64()));
    } else if (login instanceof Login.Sas sas) {
      return new AzureSasCredentialPolicy(new AzureSasCredential(sas.query()), false);
    } else if (login instanceof Login.Identity) {
      identity =
          new DefaultIdentity(
              Configuration.getGlobalConfiguration(),
              request -> transport.send(request, Expected.DOCUMENT));
      return new Tokens(identity::token, transport);
    }
    return (call, next) -> next.process();
  }

  @Override
  public CompletableFuture<RangeSink> read(String key, long position, RangeSink sink) {
    return get(
        key,
        new BlobRange(position, (long) sink.length()),
        new Expected.Range(position, sink),
        reply -> sink);
  }

  @Override
  public CompletableFuture<byte[]> readAll(String key, int maxBytes) {
    return get(key, new BlobRange(0), new Expected.WholeObject(maxBytes), Reply::body);
  }

  private <T> CompletableFuture<T> get(
      String key, BlobRange range, Expected expected, Function<Reply, T> convert) {
    return requests.toBlob(
        key,
        expected,
        blob ->
            blob.downloadStreamWithResponse(
                range, new DownloadRetryOptions().setMaxRetryRequests(0), null, false),
        convert);
  }

  @Override
  public CompletableFuture<Page> list(String prefix, String startAfter, @Nullable String token) {
    Listing listing = Listing.of(prefix, startAfter, token);
    return requests.toContainer(
        "listing " + container + "/" + prefix,
        listing.query(),
        reply -> listing.pageOf(ListedBlobs.parse(reply.body())));
  }

  @Override
  public CompletableFuture<ListedUpload.Page> listUploads(String prefix, @Nullable String token) {
    return CompletableFuture.failedFuture(
        new StoreException(
            StoreException.Kind.REFUSED,
            "Azure keeps them as uncommitted blocks, which Outrider does not list; it discards them after a week"));
  }

  @Override
  public CompletableFuture<Boolean> deleteLeavesAVersion(String key) {
    String query = Listing.of(key, "", null).query() + "&include=versions";
    return Attempt.then(
        writer.delete(key),
        deleted ->
            requests.toContainer(
                key, query, reply -> !ListedBlobs.parse(reply.body()).blobs().isEmpty()));
  }

  @Override
  public ObjectWriter writer() {
    return writer;
  }

  @Override
  public void close() {
    if (identity != null) {
      identity.close();
    }
    transport.close();
  }
}
