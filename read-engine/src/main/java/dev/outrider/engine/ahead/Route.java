package dev.outrider.engine.ahead;

import static java.util.Objects.requireNonNull;

import dev.outrider.engine.pages.Indexes;
import dev.outrider.format.Manifest;
import dev.outrider.format.SegmentKey;
import dev.outrider.loop.Cancellable;
import dev.outrider.loop.EventLoop;
import dev.outrider.loop.Futures;
import dev.outrider.metastore.Metastore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The extents that a reader is expected to cross: the one it is in, and the guesses after it. */
final class Route {
  /** How soon a lookahead that came back short, or failed, is tried again. */
  private static final long RETRY_NANOS = Duration.ofSeconds(1).toNanos();

  private final Metastore metastore;
  private final Indexes indexes;
  private final EventLoop loop;
  private final Map<SegmentKey, Cancellable> expected = new LinkedHashMap<>();
  private final Runnable onChanged;
  private List<Manifest> extents;
  private boolean closed;
  private boolean looking;
  private boolean outdated = true;
  private long lookedNanos;
  private long lookedBytes;
  private int lookedExtents;

  /** How many extents the last answer had if it was partial, or else -1. */
  private int guessed = -1;

  Route(
      Metastore metastore, Indexes indexes, EventLoop loop, Manifest current, Runnable onChanged) {
    this.indexes = indexes;
    this.metastore = metastore;
    this.loop = loop;
    this.onChanged = onChanged;
    this.extents = List.of(current);
  }

  Manifest current() {
    return extents.get(0);
  }

  /** Returns the current extent and then the guesses, leaving out any that are empty. */
  List<Manifest> extents() {
    return extents;
  }

  /** Returns whether a reader at the end of the current extent could go on in {@code next}. */
  boolean leadsTo(Manifest next) {
    long offset = current().info().endOffset() + 1;
    return (next.info().startOffset() <= offset && offset <= next.info().endOffset())
        || isGuessed(next);
  }

  /** Moves on to an extent, and returns the guess that it has proved wrong, if any. */
  @Nullable Manifest enter(Manifest next) {
    Manifest wrong = extents.size() > 1 && !isGuessed(next) ? extents.get(1) : null;
    Stream<Manifest> later =
        extents.stream().skip(2).filter(m -> m.info().endOffset() > next.info().endOffset());
    extents = Stream.concat(Stream.of(next), later).toList();
    guessed = -1;
    outdated = true;
    return wrong;
  }

  /** Drops the guesses that {@code gone} picks, and looks ahead again at the next chance. */
  void revise(Predicate<SegmentKey> gone) {
    Stream<Manifest> kept = extents.stream().skip(1).filter(m -> !gone.test(m.key()));
    extents = Stream.concat(Stream.of(current()), kept).toList();
    outdated = true;
    keepIndexes(extents);
  }

  /**
   * Loads the indexes of the segments that begin before {@code to}, counted from the start of the
   * current one. Those that have been begun stay, unless their segment begins before {@code from}:
   * the plugin asks for a segment's first range along with its indexes.
   */
  void expectIndexes(long from, long to) {
    List<Manifest> near = new ArrayList<>();
    long start = 0;
    for (Manifest extent : extents) {
      if (expected.containsKey(extent.key()) ? start >= from : 0 < start && start < to) {
        near.add(extent);
      }
      start += extent.segmentBytes();
    }
    keepIndexes(near);
    for (Manifest extent : near) {
      if (expected.computeIfAbsent(extent.key(), key -> indexes.expect(extent)) == null) {
        return;
      }
    }
  }

  void forgetIndexes() {
    keepIndexes(List.of());
  }

  private void keepIndexes(List<Manifest> kept) {
    for (SegmentKey segment : List.copyOf(expected.keySet())) {
      if (kept.stream().noneMatch(extent -> extent.key().equals(segment))) {
        requireNonNull(expected.remove(segment)).cancel();
      }
    }
  }

  /** Drops its indexes, and the loads of manifests that have not begun. */
  void close() {
    forgetIndexes();
    closed = true;
  }

  /** Asks the metastore for more extents, if the known ones may not go as far as {@code reach}. */
  void lookAhead(Metastore.Reach reach) {
    long now = loop.nanoTime();
    boolean isShort = extents.size() <= reach.extents();
    boolean isFurther = reach.bytes() > lookedBytes || reach.extents() > lookedExtents;
    if (looking || !(outdated || isFurther || (isShort && now - lookedNanos > RETRY_NANOS))) {
      return;
    }
    Manifest after = current();
    looking = true;
    outdated = false;
    lookedNanos = now;
    lookedExtents = reach.extents();
    // With some to spare, so that a window that creeps up does not ask each time.
    lookedBytes = reach.bytes() + reach.bytes() / 4;
    Futures.then(
        metastore.lookahead(
            after,
            new Metastore.Reach(lookedExtents, lookedBytes, reach.byOffset()),
            () -> !closed),
        guesses -> {
          looking = false;
          // Only while the answers grow: manifests that evict each other would be loaded for ever.
          boolean growing = !guesses.complete() && guesses.extents().size() > guessed;
          guessed = growing ? guesses.extents().size() : -1;
          outdated = outdated || growing;
          adopt(after, guesses);
        },
        failure -> looking = false);
  }

  private void adopt(Manifest after, Metastore.Guesses guesses) {
    List<SegmentKey> keys = guesses.extents().stream().map(Manifest::key).toList();
    int passed = keys.indexOf(current().key()) + 1;
    if (passed > 0 || after.key().equals(current().key())) {
      Stream<Manifest> later =
          guesses.extents().stream().skip(passed).filter(m -> m.segmentBytes() > 0);
      List<Manifest> adopted = Stream.concat(Stream.of(current()), later).toList();
      // A partial answer does not take back extents that are already being downloaded.
      extents = guesses.complete() || adopted.size() > extents.size() ? adopted : extents;
    }
    if (!closed) {
      onChanged.run();
    }
  }

  private boolean isGuessed(Manifest next) {
    return extents.size() > 1 && extents.get(1).key().equals(next.key());
  }
}
