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

/** The segments that a reader is expected to cross: the one it is in, and the guesses after it. */
final class Route {
  /** How soon a lookahead that came back short, or failed, is tried again. */
  private static final long RETRY_NANOS = Duration.ofSeconds(1).toNanos();

  private final Metastore metastore;
  private final Indexes indexes;
  private final EventLoop loop;
  private final Map<SegmentKey, Cancellable> expected = new LinkedHashMap<>();
  private final Runnable onChanged;
  private List<Manifest> manifests;
  private boolean closed;
  private boolean looking;
  private boolean outdated = true;
  private long lookedNanos;
  private long lookedBytes;
  private int lookedSegments;

  /** How many segments the last answer had if it was partial, or else -1. */
  private int guessed = -1;

  Route(EngineParts parts, Manifest current, Runnable onChanged) {
    this.indexes = parts.workingSet().indexes;
    this.metastore = parts.metastore();
    this.loop = parts.loop();
    this.onChanged = onChanged;
    this.manifests = List.of(current);
  }

  Manifest current() {
    return manifests.get(0);
  }

  /** Returns the current segment and then the guesses, leaving out any that are empty. */
  List<Manifest> manifests() {
    return manifests;
  }

  /** Returns whether a reader at the end of the current segment could go on in {@code next}. */
  boolean leadsTo(Manifest next) {
    long offset = current().info().endOffset() + 1;
    return (next.info().startOffset() <= offset && offset <= next.info().endOffset())
        || isGuessed(next);
  }

  /** Moves on to a segment, and returns the guess that it has proved wrong, if any. */
  @Nullable Manifest enter(Manifest next) {
    Manifest wrong = manifests.size() > 1 && !isGuessed(next) ? manifests.get(1) : null;
    Stream<Manifest> later =
        manifests.stream().skip(2).filter(m -> m.info().endOffset() > next.info().endOffset());
    manifests = Stream.concat(Stream.of(next), later).toList();
    guessed = -1;
    outdated = true;
    return wrong;
  }

  /** Drops the guesses that {@code gone} picks, and looks ahead again at the next chance. */
  void revise(Predicate<SegmentKey> gone) {
    Stream<Manifest> kept = manifests.stream().skip(1).filter(m -> !gone.test(m.key()));
    manifests = Stream.concat(Stream.of(current()), kept).toList();
    outdated = true;
    keepIndexes(manifests);
  }

  /**
   * Loads the indexes of the segments that begin before {@code to}, counted from the start of the
   * current one. Those that have been begun stay, unless their segment begins before {@code from}:
   * the plugin asks for a segment's first range along with its indexes.
   */
  void expectIndexes(long from, long to) {
    List<Manifest> near = new ArrayList<>();
    long start = 0;
    for (Manifest manifest : manifests) {
      if (expected.containsKey(manifest.key()) ? start >= from : 0 < start && start < to) {
        near.add(manifest);
      }
      start += manifest.segmentBytes();
    }
    keepIndexes(near);
    for (Manifest manifest : near) {
      if (expected.computeIfAbsent(manifest.key(), key -> indexes.expect(manifest)) == null) {
        return;
      }
    }
  }

  void forgetIndexes() {
    keepIndexes(List.of());
  }

  private void keepIndexes(List<Manifest> kept) {
    for (SegmentKey segment : List.copyOf(expected.keySet())) {
      if (kept.stream().noneMatch(manifest -> manifest.key().equals(segment))) {
        requireNonNull(expected.remove(segment)).cancel();
      }
    }
  }

  /** Drops its indexes, and the loads of manifests that have not begun. */
  void close() {
    forgetIndexes();
    closed = true;
  }

  /** Asks the metastore for more segments, if the known ones may not go as far as {@code reach}. */
  void lookAhead(Metastore.Reach reach) {
    long now = loop.nanoTime();
    boolean isShort = manifests.size() <= reach.segments();
    boolean isFurther = reach.bytes() > lookedBytes || reach.segments() > lookedSegments;
    if (looking || !(outdated || isFurther || (isShort && now - lookedNanos > RETRY_NANOS))) {
      return;
    }
    Manifest after = current();
    looking = true;
    outdated = false;
    lookedNanos = now;
    lookedSegments = reach.segments();
    // It asks for a quarter more than it needs, so that a window that grows slowly does not ask at
    // each step.
    lookedBytes = reach.bytes() + reach.bytes() / 4;
    Futures.then(
        metastore.lookahead(
            after,
            new Metastore.Reach(lookedSegments, lookedBytes, reach.byOffset()),
            () -> !closed),
        guesses -> {
          looking = false;
          // It asks again only while the answers grow. Otherwise manifests that evict each other
          // would be loaded for ever.
          boolean growing = !guesses.complete() && guesses.manifests().size() > guessed;
          guessed = growing ? guesses.manifests().size() : -1;
          outdated = outdated || growing;
          adopt(after, guesses);
        },
        failure -> looking = false);
  }

  private void adopt(Manifest after, Metastore.Guesses guesses) {
    List<SegmentKey> keys = guesses.manifests().stream().map(Manifest::key).toList();
    int passed = keys.indexOf(current().key()) + 1;
    if (passed > 0 || after.key().equals(current().key())) {
      Stream<Manifest> later =
          guesses.manifests().stream().skip(passed).filter(m -> m.segmentBytes() > 0);
      List<Manifest> adopted = Stream.concat(Stream.of(current()), later).toList();
      // A partial answer does not take back segments that are already being downloaded.
      manifests = guesses.complete() || adopted.size() > manifests.size() ? adopted : manifests;
    }
    if (!closed) {
      onChanged.run();
    }
  }

  private boolean isGuessed(Manifest next) {
    return manifests.size() > 1 && manifests.get(1).key().equals(next.key());
  }
}
