package dev.outrider.inspect;

import dev.outrider.store.StoreException;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Fails one walk through the pages of a listing if the store goes round in circles. */
final class Advance {
  /** S3 can give some hundred empty pages in a row, where many versioned keys were deleted. */
  private static final int MAX_IDLE_PAGES = 1000;

  private final String prefix;
  private final Set<String> idleTokens = new HashSet<>();
  private String furthest = "";

  Advance(String prefix) {
    this.prefix = prefix;
  }

  /** {@code reached} is how far a page has come, and counts only if it sorts after all before. */
  void check(String reached, @Nullable String nextToken) {
    if (reached.compareTo(furthest) > 0) {
      furthest = reached;
      idleTokens.clear();
    }
    if (nextToken != null && (!idleTokens.add(nextToken) || idleTokens.size() > MAX_IDLE_PAGES)) {
      throw new StoreException(
          StoreException.Kind.UNAVAILABLE,
          "the store's listing of \"" + prefix + "\" does not advance");
    }
  }
}
