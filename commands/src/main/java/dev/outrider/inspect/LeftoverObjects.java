package dev.outrider.inspect;

import dev.outrider.format.BucketLayout;
import dev.outrider.format.ObjectKind;
import dev.outrider.format.SegmentKey;
import dev.outrider.inspect.Leftover.Kind;
import dev.outrider.store.BlockingCalls;
import dev.outrider.store.ObjectStore;
import dev.outrider.store.ObjectStore.ListedObject;
import java.io.InterruptedIOException;
import java.time.Instant;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds the objects that belong to no segment, or to a deleted topic. A listing gives a segment's
 * objects one after another, so it holds one page and one segment at a time.
 */
public final class LeftoverObjects {
  private record Sum(long objects, long sizeBytes, @Nullable Instant newest) {
    Sum plus(Sum other) {
      return new Sum(
          objects + other.objects,
          sizeBytes + other.sizeBytes,
          BinaryOperator.maxBy(Comparator.nullsFirst(Comparator.<Instant>naturalOrder()))
              .apply(newest, other.newest));
    }
  }

  private final ObjectStore store;
  private final BlockingCalls calls;
  private final BucketLayout layout;
  private final Map<String, String> deletedTopics;
  private final Leftover.Sink sink;
  private final Map<String, Sum> deletedSums = new TreeMap<>();
  private final Map<ObjectKind, ListedObject> ofSegment = new EnumMap<>(ObjectKind.class);
  private @Nullable SegmentKey segment;
  private @Nullable String otherPrefix;
  private long otherObjects;

  /** {@code deletedTopics} is as {@link Cluster.Answer#deleted}. */
  public LeftoverObjects(
      ObjectStore store,
      BlockingCalls calls,
      BucketLayout layout,
      Map<String, String> deletedTopics,
      Leftover.Sink sink) {
    this.store = store;
    this.calls = calls;
    this.layout = layout;
    this.deletedTopics = deletedTopics;
    this.sink = sink;
  }

  /** Reports all that lie under these key prefixes. It is called once. */
  public void find(List<String> prefixes) throws InterruptedIOException {
    for (String prefix : prefixes) {
      walk(prefix);
    }
    endSegment();
    deletedSums.forEach(
        (folder, sum) ->
            sink.leftover(
                new Leftover(
                    Kind.DELETED_TOPIC,
                    walkedPart(layout.prefix() + folder + "/", prefixes),
                    sum.sizeBytes(),
                    sum.newest(),
                    null,
                    deletedTopics.get(folder) + "; objects: " + sum.objects())));
    if (otherPrefix != null) {
      sink.notice(
          "%d objects belong to segments under other prefixes, such as \"%s\"; they may be another cluster's, and are not counted as leftovers"
              .formatted(otherObjects, otherPrefix));
    }
  }

  /** Only one partition of a topic may have been asked about. */
  private static String walkedPart(String topic, List<String> prefixes) {
    return prefixes.stream().filter(prefix -> prefix.startsWith(topic)).findFirst().orElse(topic);
  }

  private void walk(String prefix) throws InterruptedIOException {
    walk(store, calls, prefix, this::take);
  }

  /** Shows each object under a prefix, in the order of their keys. */
  static void walk(
      ObjectStore store, BlockingCalls calls, String prefix, Consumer<ListedObject> each)
      throws InterruptedIOException {
    Advance advance = new Advance(prefix);
    Set<String> before = Set.of();
    String token = null;
    do {
      String asked = token;
      ObjectStore.Page page =
          calls.call("listing \"" + prefix + "\"", () -> store.list(prefix, "", asked));
      Set<String> keys = page.objects().stream().map(ListedObject::key).collect(Collectors.toSet());
      token = page.nextToken();
      advance.check(keys.stream().max(Comparator.naturalOrder()).orElse(""), token);
      for (ListedObject object : page.objects()) {
        // Some stores begin a page with the end of the one before.
        if (!before.contains(object.key())) {
          each.accept(object);
        }
      }
      before = keys.isEmpty() ? before : keys;
    } while (token != null);
  }

  private void take(ListedObject object) {
    BucketLayout.SegmentObject parsed = layout.parse(object.key());
    if (parsed == null) {
      takeUnknown(object);
      return;
    }
    String folder = Topics.folder(parsed.segment().partition());
    if (deletedTopics.containsKey(folder)) {
      deletedSums.merge(folder, new Sum(1, object.sizeBytes(), object.written()), Sum::plus);
      return;
    }
    if (!parsed.segment().equals(segment)) {
      endSegment();
      segment = parsed.segment();
    }
    ofSegment.put(parsed.kind(), object);
  }

  private void takeUnknown(ListedObject object) {
    String prefix = BucketLayout.prefixOf(object.key());
    // Consoles and some stores stand an empty object in for each folder.
    boolean isFolder = object.key().endsWith("/") && object.sizeBytes() == 0;
    if (prefix != null) {
      otherPrefix = otherPrefix == null ? prefix : otherPrefix;
      otherObjects++;
    } else if (!isFolder) {
      report(Kind.STRAY, object, "its name is not that of a segment's object");
    }
  }

  private void endSegment() {
    if (!ofSegment.containsKey(ObjectKind.MANIFEST)) {
      for (ListedObject object : ofSegment.values()) {
        report(Kind.NO_MANIFEST, object, "its segment has no manifest");
      }
    }
    ofSegment.clear();
  }

  private void report(Kind kind, ListedObject object, String detail) {
    sink.leftover(
        new Leftover(kind, object.key(), object.sizeBytes(), object.written(), null, detail));
  }
}
