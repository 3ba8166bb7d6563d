package dev.outrider.engine.pages;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.format.ByteRange;
import dev.outrider.format.ChunkDecoder;
import dev.outrider.format.ChunkIndex;
import dev.outrider.format.Manifest;
import dev.outrider.format.ObjectKind;
import dev.outrider.loop.Futures;
import dev.outrider.memory.Lease;
import dev.outrider.memory.Priority;
import dev.outrider.memory.Reservation;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The chunks of a compressed or encrypted segment in their stored form. A chunk can only be
 * downloaded whole, and stays here until its end has been decoded. So a reader that takes a chunk
 * in several fetches holds its stored size rather than its decoded one. Ranges are of the segment.
 */
final class StoredChunks {
  /** Whole chunks that came, or are coming, in one download. */
  private final class Span {
    final ByteRange range;
    final Lease bytes;
    final Load<Lease> load;
    final List<Use> users = new ArrayList<>();

    Span(ByteRange range, Reservation reservation, Priority priority) {
      ByteRange stored = chunks.stored(range);
      Lease into = reservation.allocate(stored.length());
      this.range = range;
      this.bytes = into;
      this.load =
          new Load<>(
              source,
              manifest,
              ObjectKind.LOG,
              stored.from(),
              into,
              priority,
              () -> decrypt(range, into));
    }
  }

  /** Keeps the chunks of a range here until it is closed. */
  final class Use implements AutoCloseable {
    private final ByteRange range;
    private final List<Span> used = new ArrayList<>();

    /** Completes when all are here, or as soon as one has failed. */
    final CompletableFuture<Use> ready = new CompletableFuture<>();

    private Use(ByteRange range) {
      this.range = range;
      for (long at = range.from(); at < range.to(); at = used.get(used.size() - 1).range.to()) {
        used.add(requireNonNull(spanAt(at)));
      }
      used.forEach(span -> span.users.add(this));
      completeIfAllHere();
    }

    private void completeIfAllHere() {
      if (isOpen() && used.stream().allMatch(span -> span.load.result.isDone())) {
        ready.complete(this);
      }
    }

    /** Returns the stored bytes of the range. They are valid until this is closed. */
    List<ByteBuffer> views() {
      List<ByteBuffer> views = new ArrayList<>();
      long at = range.from();
      for (Span span : used) {
        long origin = chunks.stored(span.range).from();
        ByteRange part = chunks.stored(new ByteRange(at, Math.min(range.to(), span.range.to())));
        try (Lease slice =
            span.bytes.slice((int) (part.from() - origin), (int) (part.to() - origin))) {
          views.addAll(slice.views());
        }
        at = span.range.to();
      }
      return views;
    }

    boolean isOpen() {
      return !used.isEmpty();
    }

    void promote() {
      used.forEach(span -> span.load.promote());
    }

    /**
     * Says that the range has been decoded, which leaves no use for the chunks that end in it. A
     * chunk that it ends in goes too if the disk has it, since reading it from there again costs
     * little beside decoding it again. That must leave no hole before the next chunk of a window.
     */
    void decoded() {
      long chunkEnd = chunks.endOfChunk(range.to());
      long diskEnd = spanAt(chunkEnd) == null ? chunkEnd : range.to();
      used.stream()
          .filter(span -> span.range.to() <= (span.load.isOnDisk() ? diskEnd : range.to()))
          .forEach(spans::remove);
    }

    /** Says that the chunks cannot be decoded, so that a second try downloads them afresh. */
    void damaged() {
      spans.removeAll(used);
    }

    @Override
    public void close() {
      for (Span span : used) {
        span.users.remove(this);
        if (!spans.contains(span)) {
          retire(span);
        }
      }
      used.clear();
    }
  }

  private final Manifest manifest;
  private final ChunkIndex chunks;
  private final Load.Source source;
  private final BiConsumer<ByteRange, @Nullable Throwable> onEnded;
  private final List<Span> spans = new ArrayList<>();

  /** {@code onEnded} hears of the downloads that no transfer waits for. */
  StoredChunks(
      Manifest manifest, Load.Source source, BiConsumer<ByteRange, @Nullable Throwable> onEnded) {
    this.manifest = manifest;
    this.chunks = manifest.chunks();
    this.source = source;
    this.onEnded = onEnded;
  }

  /** Returns the first position from {@code from} on whose chunk has not been asked for. */
  long requestedEnd(long from) {
    long end = from;
    for (Span span = spanAt(end); span != null; span = spanAt(end)) {
      end = span.range.to();
    }
    return end;
  }

  /** Returns the chunks from the first to the last that a range lacks, or null if it lacks none. */
  @Nullable ByteRange missing(ByteRange range) {
    long from = requestedEnd(range.from());
    if (from >= range.to()) {
      return null;
    }
    long to = chunks.endOfChunk(range.to());
    for (Span span = spanAt(to - 1); span != null; span = spanAt(to - 1)) {
      to = span.range.from();
    }
    return new ByteRange(chunks.startOfChunk(from), to);
  }

  void download(ByteRange wholeChunks, Reservation reservation, Priority priority) {
    Span span = new Span(wholeChunks, reservation, priority);
    spans.add(span);
    Futures.then(span.load.result, bytes -> ended(span, null), failure -> ended(span, failure));
  }

  private void ended(Span span, @Nullable Throwable failure) {
    List<Use> users = List.copyOf(span.users);
    if (failure != null || !spans.contains(span)) {
      retire(span);
    }
    if (users.isEmpty()) {
      onEnded.accept(span.range, failure);
    } else if (failure == null) {
      users.forEach(Use::completeIfAllHere);
    } else {
      users.forEach(use -> use.ready.completeExceptionally(failure));
    }
  }

  /** Every chunk of the range must have been asked for. */
  Use use(ByteRange range) {
    return new Use(range);
  }

  /**
   * Drops the chunks that {@code mayGo}, unless they are on their way for a reader, and returns how
   * many downloaded bytes that loses.
   */
  long drop(Predicate<ByteRange> mayGo, boolean onlyUnderWay) {
    long unreadBytes = 0;
    for (Span span : List.copyOf(spans)) {
      boolean isHere = span.load.result.isDone();
      if (span.users.isEmpty()
          && !(onlyUnderWay && isHere)
          && mayGo.test(span.range)
          && span.load.tryCancel(false)) {
        unreadBytes += isHere ? span.bytes.length() : 0;
        retire(span);
      }
    }
    return unreadBytes;
  }

  /**
   * Lets nobody else use the chunks that overlap a range, and frees them as soon as that is safe.
   */
  void discard(ByteRange range) {
    spans.stream().filter(span -> span.range.overlaps(range)).toList().forEach(this::retire);
  }

  /** Returns the memory that the chunks which overlap a range take. */
  long heldBytes(ByteRange range) {
    long bytes = 0;
    for (Span span : spans) {
      bytes += span.range.overlaps(range) ? span.bytes.length() : 0;
    }
    return bytes;
  }

  boolean isEmpty() {
    return spans.isEmpty();
  }

  private void retire(Span span) {
    spans.remove(span);
    if (span.users.isEmpty() && span.load.tryCancel(true)) {
      span.bytes.close();
    }
  }

  private @Nullable Span spanAt(long position) {
    for (Span span : spans) {
      if (span.range.from() <= position && position < span.range.to()) {
        return span;
      }
    }
    return null;
  }

  private CompletableFuture<Lease> decrypt(ByteRange range, Lease bytes) {
    if (manifest.cipher() == null) {
      return completedFuture(bytes);
    }
    List<ByteBuffer> views = bytes.views();
    return source
        .loop()
        .offload(
            () -> {
              ChunkDecoder.decrypt(manifest, range, views);
              return bytes;
            });
  }
}
