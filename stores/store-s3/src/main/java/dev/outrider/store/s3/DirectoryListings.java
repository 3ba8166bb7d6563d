package dev.outrider.store.s3;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.store.Attempt;
import dev.outrider.store.ObjectStore.ListedObject;
import dev.outrider.store.ObjectStore.Page;
import dev.outrider.store.StoreException;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Lists a directory bucket (S3 Express One Zone) in order and from a key. Such a bucket lists only
 * whole folders, and in no order, so each listing reads its folder to the end.
 */
final class DirectoryListings {
  /** With three objects to a segment, a partition of 10,000 segments. */
  static final int MAX_PAGES = 30;

  private static final int PAGE_KEYS = 1000;

  /** The bucket's own listing. */
  interface Unordered {
    CompletableFuture<Page> list(String folder, @Nullable String token);
  }

  private final Unordered bucket;

  DirectoryListings(Unordered bucket) {
    this.bucket = bucket;
  }

  static boolean isDirectoryBucket(String name) {
    return name.endsWith("--x-s3") || name.endsWith("--xa-s3");
  }

  /** Its tokens are keys. */
  CompletableFuture<Page> list(String prefix, String startAfter, @Nullable String token) {
    return collect(prefix, requireNonNullElse(token, startAfter), null, 1, new TreeMap<>());
  }

  /**
   * {@code first} keeps the lowest keys so far: a page of them, and one to show that more follow.
   */
  private CompletableFuture<Page> collect(
      String prefix,
      String after,
      @Nullable String token,
      int pages,
      NavigableMap<String, ListedObject> first) {
    String folder = prefix.substring(0, prefix.lastIndexOf('/') + 1);
    return Attempt.then(
        bucket.list(folder, token),
        page -> {
          for (ListedObject object : page.objects()) {
            if (object.key().startsWith(prefix) && object.key().compareTo(after) > 0) {
              first.put(object.key(), object);
              if (first.size() > PAGE_KEYS + 1) {
                first.pollLastEntry();
              }
            }
          }
          if (page.nextToken() == null) {
            List<ListedObject> objects = first.values().stream().limit(PAGE_KEYS).toList();
            return completedFuture(
                new Page(
                    objects, first.size() > PAGE_KEYS ? objects.get(PAGE_KEYS - 1).key() : null));
          } else if (pages == MAX_PAGES) {
            throw new StoreException(
                StoreException.Kind.REFUSED,
                "listing \"%s\": a directory bucket lists in no order, and this folder has more than %d pages to sort"
                    .formatted(folder, MAX_PAGES));
          }
          return collect(prefix, after, page.nextToken(), pages + 1, first);
        });
  }
}
