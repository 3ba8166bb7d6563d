package dev.outrider.kafka.read;

import dev.outrider.collections.LruMap;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.CustomFields;
import dev.outrider.format.SegmentKey;
import dev.outrider.kafka.PluginSettings;
import dev.outrider.kafka.StoredSegment;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Where a segment's objects are: where its custom metadata says, or else under the prefix. If that
 * is in quotes, they may also be under the prefix without them, where Outrider 0.1 put them. Any
 * thread may call.
 */
public final class Whereabouts {
  private static final Logger LOG = LoggerFactory.getLogger(Whereabouts.class);

  /** A segment that is forgotten only costs one more request that finds nothing. */
  private static final int MAX_REMEMBERED = 8192;

  public interface Read<T> {
    T from(StoredSegment segment) throws IOException;
  }

  private final List<BucketLayout> layouts;
  private final SegmentReads source;
  private final Set<SegmentKey> foundUnquoted =
      Collections.newSetFromMap(new LruMap<>(MAX_REMEMBERED));

  public Whereabouts(PluginSettings settings, SegmentReads source) {
    this.layouts =
        Stream.concat(Stream.of(settings.keyPrefix()), Stream.ofNullable(settings.unquotedPrefix()))
            .map(BucketLayout::new)
            .toList();
    this.source = source;
  }

  /** Returns one place or two. */
  public List<StoredSegment> of(SegmentKey key, CustomFields kept) {
    return layouts.stream().map(layout -> StoredSegment.of(key, layout, kept)).distinct().toList();
  }

  /** Throws {@link FileNotFoundException} only if the segment is in neither place. */
  public <T> T read(SegmentKey key, CustomFields kept, Read<T> read) throws IOException {
    List<StoredSegment> places = of(key, kept);
    if (places.size() == 1) {
      return read.from(places.get(0));
    }
    boolean known = isKnownUnquoted(key);
    try {
      return read.from(places.get(known ? 1 : 0));
    } catch (FileNotFoundException e) {
      // What was asked for ahead, in the wrong place, has failed too.
      source.notice(places.get(1), true);
      T found = read.from(places.get(known ? 0 : 1));
      remember(key, !known);
      return found;
    }
  }

  private synchronized boolean isKnownUnquoted(SegmentKey key) {
    return foundUnquoted.contains(key);
  }

  private synchronized void remember(SegmentKey key, boolean unquoted) {
    if (!unquoted) {
      foundUnquoted.remove(key);
      return;
    }
    if (foundUnquoted.isEmpty()) {
      LOG.warn(
          "Reading {} and others from under the prefix without its quotes, slowly and without the sidecar; see 'outrider check'",
          key);
    }
    foundUnquoted.add(key);
  }
}
