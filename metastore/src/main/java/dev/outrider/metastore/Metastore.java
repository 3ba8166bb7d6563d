package dev.outrider.metastore;

import dev.outrider.format.Footer;
import dev.outrider.format.LogId;
import dev.outrider.format.Manifest;
import dev.outrider.format.SegmentKey;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Where a log's extents are. Futures fail with the store's and the format's exceptions. */
public interface Metastore {
  /** Why a history is wanted, which decides how hard the metastore looks. */
  enum Freshness {
    /** To read from: it reflects every notice, and is otherwise recent. */
    RECENT,
    /** A reader is past its end: look for new extents, unless that was just done. */
    END,
    /** To report: look at both ends of the log, unless that was just done. */
    WHOLE,
    /** A reader has met a hole or damage: look there too, less often each time. */
    REPAIR
  }

  /**
   * The logs that a search found.
   *
   * @param otherPrefix another key prefix under which it came across segments, if any
   */
  record Logs(List<LogId> logs, @Nullable String otherPrefix) {}

  /** Finds the logs whose topic begins with {@code namePrefix}. The answer is not cached. */
  CompletableFuture<Logs> logs(String namePrefix);

  CompletableFuture<Manifest> manifest(SegmentKey segment);

  CompletableFuture<Footer> footer(SegmentKey segment);

  /**
   * The extents that are expected to follow one.
   *
   * @param complete if not, more are being loaded, and asking again waits for the next of them
   */
  record Guesses(List<Manifest> extents, boolean complete) {}

  /**
   * Guesses the extents that follow one, and starts to load their footers. Unless the log ends
   * first, a complete answer has at least {@code minExtents} that hold about {@code minBytes}.
   */
  CompletableFuture<Guesses> lookahead(Manifest after, int minExtents, long minBytes);

  CompletableFuture<History> history(LogId log, Freshness freshness);

  /** Takes the plugin's hint that it uploaded or deleted a segment. */
  void notice(SegmentKey segment);

  /** Says that the store denies having an object of this segment, whatever a listing claims. */
  void reportMissing(SegmentKey segment);

  /** Sets who hears of each history that differs from its log's previous one. */
  void onChange(Consumer<History> listener);

  /** Estimates the heap that listings and footers take. */
  long heapBytes();
}
