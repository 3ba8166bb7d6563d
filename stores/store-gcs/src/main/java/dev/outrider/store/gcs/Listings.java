package dev.outrider.store.gcs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.api.services.storage.model.Objects;
import com.google.api.services.storage.model.StorageObject;
import dev.outrider.store.Attempt;
import dev.outrider.store.ObjectStore.ListedObject;
import dev.outrider.store.ObjectStore.Page;
import dev.outrider.store.StoreException;
import dev.outrider.store.StoreException.Kind;
import dev.outrider.store.http.Reply;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Lists keys: a page of them, or one to learn whether its object is really missing. */
record Listings(JsonApi api) {
  private static final int PAGE_KEYS = 1000;

  CompletableFuture<Page> page(
      String subject, String prefix, String startAfter, @Nullable String token) {
    return api.attempt(
        subject,
        () -> api.get(api.listing(prefix, startAfter, token, PAGE_KEYS)),
        reply -> pageOf(reply, startAfter));
  }

  CompletableFuture<Boolean> hasVersions(String key) {
    return api.attempt(
        key, () -> api.get(api.versions(key)), reply -> !pageOf(reply, "").objects().isEmpty());
  }

  private static Page pageOf(Reply reply, String startAfter) {
    Objects listing = Json.parse(GcsFailures.succeeded(reply).body(), Objects.class);
    // An empty listing has nothing else to tell it from any other JSON.
    if (listing == null || !"storage#objects".equals(listing.getKind())) {
      throw GcsFailures.notGcs();
    }
    byte[] after = startAfter.getBytes(UTF_8);
    List<ListedObject> objects = new ArrayList<>();
    for (StorageObject item :
        listing.getItems() == null ? List.<StorageObject>of() : listing.getItems()) {
      if (Json.isAbsent(item.getName()) || Json.isAbsent(item.getSize())) {
        throw GcsFailures.notGcs();
      } else if (Arrays.compareUnsigned(item.getName().getBytes(UTF_8), after) > 0) {
        Instant written =
            Json.isAbsent(item.getTimeCreated())
                ? null
                : Instant.ofEpochMilli(item.getTimeCreated().getValue());
        objects.add(new ListedObject(item.getName(), item.getSize().longValueExact(), written));
      }
    }
    String next = listing.getNextPageToken();
    return new Page(List.copyOf(objects), next == null || next.isEmpty() ? null : next);
  }

  /**
   * Passes on the successful reply to a request for an object, and fails for any other. A 404 can
   * say "No such object" when the bucket is missing, so a listing has to confirm it.
   */
  CompletableFuture<Reply> checked(String key, CompletableFuture<Reply> sent) {
    return Attempt.then(
        sent,
        reply ->
            reply.status() == 404 && GcsFailures.mayBeTheStores(reply)
                ? Attempt.then(
                    api.get(api.listing(key, "", null, 1)),
                    listing -> CompletableFuture.failedFuture(missing(key, reply, listing)))
                : completedFuture(GcsFailures.succeeded(reply)));
  }

  private static StoreException missing(String key, Reply notFound, Reply listing) {
    // Without the right to list, the refusal itself shows that there is a bucket.
    boolean mayNotList = listing.status() == 403 || listing.status() == 401;
    if (!(mayNotList && GcsFailures.blamesTheObject(notFound))
        && pageOf(listing, "").objects().stream().anyMatch(it -> it.key().equals(key))) {
      return GcsFailures.failure(Kind.UNAVAILABLE, "the object is listed but not found", notFound);
    }
    return GcsFailures.failure(Kind.NOT_FOUND, "the object does not exist", notFound);
  }
}
