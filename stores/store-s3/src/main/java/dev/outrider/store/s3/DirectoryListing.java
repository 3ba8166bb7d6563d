package dev.outrider.store.s3;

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
 * whole folders, and in no order. So a page reads each folder on the way to its keys to the end.
 *
 * @param after a key, or the token of the page before
 */
record DirectoryListing(Unordered bucket, String prefix, String after) {
  /** With three objects to a segment, a partition of 10,000 segments. */
  static final int MAX_PAGES_OF_A_FOLDER = 30;

  private static final int PAGE_KEYS = 1000;

  /** After a folder's name, it sorts behind all that the folder holds. */
  private static final char PAST_FOLDER = Character.MAX_VALUE;

  /** The bucket's own listing of one folder. A folder in it is a key that ends with a slash. */
  interface Unordered {
    CompletableFuture<Page> list(String folder, @Nullable String token);
  }

  static boolean isDirectoryBucket(String name) {
    return name.endsWith("--x-s3") || name.endsWith("--xa-s3");
  }

  /** Returns the next keys that share a folder, which may be none. */
  CompletableFuture<Page> page() {
    return pageOf(prefix.substring(0, prefix.lastIndexOf('/') + 1));
  }

  private CompletableFuture<Page> pageOf(String folder) {
    return Attempt.then(
        lowest(folder, null, 1, new TreeMap<>()),
        entries -> {
          List<ListedObject> objects =
              entries.values().stream()
                  .takeWhile(entry -> !entry.key().endsWith("/"))
                  .limit(PAGE_KEYS)
                  .toList();
          if (objects.size() == entries.size()) {
            return completedFuture(new Page(objects, null));
          } else if (!objects.isEmpty()) {
            return completedFuture(new Page(objects, objects.get(objects.size() - 1).key()));
          }
          return Attempt.then(
              pageOf(entries.firstKey()),
              inner ->
                  completedFuture(
                      inner.nextToken() != null || entries.size() == 1
                          ? inner
                          : new Page(inner.objects(), entries.firstKey() + PAST_FOLDER)));
        });
  }

  /** Keeps a page of a folder's lowest wanted entries, and one to show that more follow. */
  private CompletableFuture<NavigableMap<String, ListedObject>> lowest(
      String folder, @Nullable String token, int pages, NavigableMap<String, ListedObject> kept) {
    return Attempt.then(
        bucket.list(folder, token),
        page -> {
          for (ListedObject entry : page.objects()) {
            String last = entry.key().endsWith("/") ? entry.key() + PAST_FOLDER : entry.key();
            if (entry.key().startsWith(prefix)
                && entry.key().length() > folder.length()
                && last.compareTo(after) > 0) {
              kept.put(entry.key(), entry);
              if (kept.size() > PAGE_KEYS + 1) {
                kept.pollLastEntry();
              }
            }
          }
          if (page.nextToken() == null) {
            return completedFuture(kept);
          } else if (pages == MAX_PAGES_OF_A_FOLDER) {
            throw new StoreException(
                StoreException.Kind.REFUSED,
                "listing %s: a directory bucket lists in no order, and this folder has more than %d pages to sort"
                    .formatted(folder, MAX_PAGES_OF_A_FOLDER));
          }
          return lowest(folder, page.nextToken(), pages + 1, kept);
        });
  }
}
