package dev.outrider.metastore;

import dev.outrider.download.RetryingStore;
import dev.outrider.download.Slots;
import dev.outrider.store.ObjectStore;
import dev.outrider.store.StoreException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One walk through the pages of a listing, which fails if the store does not advance. Only a key
 * higher than all before it counts as an advance, whatever the tokens say. Every listing of more
 * than one page goes through here.
 *
 * <p>Some stores answer a listing from a key with nothing, though keys follow it. So that answer
 * never ends a walk, which goes back to where it stood and follows the tokens.
 */
final class Paging {
  /** S3 can give some hundred empty pages in a row, where many versioned keys were deleted. */
  static final int MAX_IDLE_PAGES = 1000;

  private record Place(String startAfter, @Nullable String token) {}

  private final RetryingStore store;
  private final Slots slots;
  private final String prefix;
  private String startAfter;
  private @Nullable String token;
  private String highestKey;
  private Set<String> lastKeys = Set.of();
  private boolean maySkip = true;

  /**
   * Whether it tests the store before it goes back, because the way from there may be very long.
   */
  private boolean testsFirst;

  /** Where the walk stood before it was sent to a key, until that has given an object. */
  private @Nullable Place beforeSkip;

  /** The tokens of the pages since the last advance. */
  private final Set<String> idleTokens = new HashSet<>();

  Paging(RetryingStore store, Slots slots, String prefix, String startAfter) {
    this.store = store;
    this.slots = slots;
    this.prefix = prefix;
    this.startAfter = startAfter;
    this.highestKey = startAfter;
    this.beforeSkip = startAfter.isEmpty() ? null : new Place("", null);
  }

  /** Returns the next page, without the keys that the one before it had too. */
  CompletableFuture<ObjectStore.Page> next() {
    return slots
        .inTurn(1, () -> store.list(prefix, startAfter, token))
        .thenCompose(this::confirmed);
  }

  private CompletableFuture<ObjectStore.Page> confirmed(ObjectStore.Page page) {
    Place back = page.objects().isEmpty() ? beforeSkip : null;
    beforeSkip = back;
    if (back == null || page.nextToken() != null) {
      return CompletableFuture.completedFuture(accept(page));
    }
    beforeSkip = null;
    return testsFirst
        ? honoursAbsentKeys()
            .thenCompose(
                honours -> honours ? CompletableFuture.completedFuture(accept(page)) : goBack(back))
        : goBack(back);
  }

  /**
   * Lists from just before a key that has been seen, as a skip lists from a key that is not there.
   */
  private CompletableFuture<Boolean> honoursAbsentKeys() {
    String before = highestKey.substring(0, highestKey.length() - 1);
    return slots
        .inTurn(1, () -> store.list(prefix, before, null))
        .thenApply(page -> !page.objects().isEmpty());
  }

  private CompletableFuture<ObjectStore.Page> goBack(Place back) {
    maySkip = false;
    startAfter = back.startAfter();
    token = back.token();
    highestKey = token == null ? "" : highestKey;
    idleTokens.clear();
    return next();
  }

  /**
   * Goes on after a key, unless the listing has been asked to before: a store that ignores that is
   * followed by its tokens.
   */
  void skipPast(String key) {
    if (maySkip && key.compareTo(startAfter) > 0) {
      beforeSkip = new Place(startAfter, token);
      startAfter = key;
      token = null;
    }
  }

  /** Does the same, for a skip that may pass any number of pages. */
  void leapPast(String key) {
    testsFirst = true;
    skipPast(key);
  }

  private ObjectStore.Page accept(ObjectStore.Page page) {
    String highestBefore = highestKey;
    for (ObjectStore.ListedObject object : page.objects()) {
      highestKey = object.key().compareTo(highestKey) > 0 ? object.key() : highestKey;
    }
    token = page.nextToken();
    if (!highestKey.equals(highestBefore)) {
      idleTokens.clear();
    } else if (token != null && !idleTokens.add(token)) {
      throw stuck("it gives the same pages again");
    } else if (idleTokens.size() > MAX_IDLE_PAGES) {
      throw stuck("more than " + MAX_IDLE_PAGES + " pages in a row had no new key");
    }
    List<ObjectStore.ListedObject> fresh =
        page.objects().stream().filter(object -> !lastKeys.contains(object.key())).toList();
    if (token != null && !page.objects().isEmpty()) {
      lastKeys =
          page.objects().stream().map(ObjectStore.ListedObject::key).collect(Collectors.toSet());
    }
    return new ObjectStore.Page(fresh, token);
  }

  private StoreException stuck(String why) {
    return new StoreException(
        StoreException.Kind.UNAVAILABLE,
        "the store's listing of \"" + prefix + "\" does not advance: " + why);
  }
}
