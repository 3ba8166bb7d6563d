package dev.outrider.store.azure;

import static com.azure.storage.common.Utility.urlEncode;

import dev.outrider.store.ObjectStore.ListedObject;
import dev.outrider.store.ObjectStore.Page;
import dev.outrider.store.StoreException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The request for one page of a listing, and what to make of its answer.
 *
 * @param marker Azure's own token, escaped for a URL
 * @param previous the key that the page must follow: {@code startAfter}, or the last one listed
 */
record Listing(String prefix, String startAfter, @Nullable String marker, String previous) {
  private static final int PAGE_KEYS = 1000;

  /** A token is the escaped marker, a space, and the last key so far. */
  static Listing of(String prefix, String startAfter, @Nullable String token) {
    if (token == null) {
      return new Listing(prefix, startAfter, null, startAfter);
    }
    String[] halves = token.split(" ", 2);
    return new Listing(prefix, startAfter, halves[0], halves[1]);
  }

  String query() {
    boolean startsWithin = startAfter.startsWith(prefix) && !startAfter.equals(prefix);
    return "restype=container&comp=list&maxresults="
        + PAGE_KEYS
        + (prefix.isEmpty() ? "" : "&prefix=" + urlEncode(prefix))
        + (startsWithin ? "&startFrom=" + urlEncode(startAfter) : "")
        + (marker == null ? "" : "&marker=" + marker);
  }

  Page pageOf(ListedBlobs answer) {
    String next = answer.nextMarker() == null ? null : urlEncode(answer.nextMarker());
    if (answer.blobs().size() > PAGE_KEYS || (next != null && next.equals(marker))) {
      throw AzureFailures.notAzure();
    }
    List<ListedObject> objects = new ArrayList<>();
    String last = previous;
    for (ListedObject blob : answer.blobs()) {
      String key = blob.key();
      if (!key.startsWith(prefix)) {
        throw AzureFailures.notAzure();
      } else if (answer.hierarchical() && key.compareTo(last) < 0 && followsAsAPath(key, last)) {
        throw new StoreException(
            StoreException.Kind.REFUSED,
            "the account has a hierarchical namespace, which lists \"%s\" after \"%s\"; use a prefix that holds only one of them, or an account without it"
                .formatted(key, last));
      } else if (key.compareTo(startAfter) > 0) {
        // Azure starts at the key itself, and a service that ignores startFrom at the beginning.
        objects.add(blob);
        last = key;
      }
    }
    return new Page(List.copyOf(objects), next == null ? null : next + " " + last);
  }

  /**
   * In a hierarchical namespace a slash sorts first. That changes the order only where one name is
   * a folder's name and then a character below the slash, such as "a-b" beside "a/".
   */
  private static boolean followsAsAPath(String key, String other) {
    return key.replace('/', '\0').compareTo(other.replace('/', '\0')) > 0;
  }
}
