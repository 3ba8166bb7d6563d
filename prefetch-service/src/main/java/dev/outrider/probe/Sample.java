package dev.outrider.probe;

import dev.outrider.format.BucketLayout;
import dev.outrider.format.ObjectKind;
import dev.outrider.format.SegmentKey;
import dev.outrider.store.BlockingCalls;
import dev.outrider.store.ObjectStore;
import dev.outrider.store.StoreException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A few segments from the start of a bucket's listing.
 *
 * @param whole whether the listing reached its end
 * @param otherPrefix where segments were seen instead, if there are none
 */
public record Sample(
    String prefix, List<SegmentKey> segments, boolean whole, @Nullable String otherPrefix) {
  static final int MAX_PAGES = 3;
  static final int MAX_SEGMENTS = 8;

  /** Sends at most {@link #MAX_PAGES} listings, and one more if it finds no segment. */
  public static Sample list(ObjectStore store, BlockingCalls calls, BucketLayout layout)
      throws InterruptedIOException {
    List<SegmentKey> found = new ArrayList<>();
    String otherPrefix = null;
    String startAfter = "";
    String token = null;
    boolean whole = false;
    for (int pages = 0; pages < MAX_PAGES && !whole; pages++) {
      ObjectStore.Page page = page(store, calls, layout.prefix(), startAfter, token);
      BucketLayout.SegmentObject last = null;
      for (ObjectStore.ListedObject object : page.objects()) {
        last = layout.parse(object.key());
        if (last != null && last.kind() == ObjectKind.MANIFEST) {
          found.add(last.segment());
        }
      }
      otherPrefix = otherPrefix == null ? otherPrefix(page, layout) : otherPrefix;
      token = page.nextToken();
      // Some stores answer a listing from a key with nothing, though keys follow it.
      whole = token == null && (startAfter.isEmpty() || !page.objects().isEmpty());
      if (token == null && !whole) {
        break;
      }
      if (last != null) {
        // On to the next partition: segments' names begin with a digit, and a colon sorts after
        // those.
        startAfter = layout.folder(last.segment().partition()) + ":";
        token = null;
      }
    }
    if (found.isEmpty() && otherPrefix == null && !layout.prefix().isEmpty()) {
      try {
        otherPrefix = otherPrefix(page(store, calls, "", "", null), layout);
      } catch (StoreException e) {
        // This is only for a hint, and the right to list may end at the prefix.
      }
    }
    return new Sample(layout.prefix(), spread(found), whole, otherPrefix);
  }

  private static ObjectStore.Page page(
      ObjectStore store,
      BlockingCalls calls,
      String prefix,
      String startAfter,
      @Nullable String token)
      throws InterruptedIOException {
    return calls.call("listing \"" + prefix + "\"", () -> store.list(prefix, startAfter, token));
  }

  private static @Nullable String otherPrefix(ObjectStore.Page page, BucketLayout layout) {
    return page.objects().stream()
        .filter(object -> layout.parse(object.key()) == null)
        .flatMap(object -> Stream.ofNullable(BucketLayout.prefixOf(object.key())))
        .findFirst()
        .orElse(null);
  }

  /** From the first to the last, because old segments and new ones may have different keys. */
  private static List<SegmentKey> spread(List<SegmentKey> all) {
    return all.size() <= MAX_SEGMENTS
        ? all
        : IntStream.range(0, MAX_SEGMENTS)
            .mapToObj(i -> all.get(i * (all.size() - 1) / (MAX_SEGMENTS - 1)))
            .toList();
  }

  /** Says where no segment was found, and where some were. */
  String whyEmpty() {
    return (whole ? "the bucket has no segment" : "the first pages of the listing have no segment")
        + " under the prefix \""
        + prefix
        + (otherPrefix == null ? "\"" : "\", but there are some under \"" + otherPrefix + "\"");
  }
}
