package dev.outrider.sidecar;

import dev.outrider.probe.BucketProbe;
import dev.outrider.probe.Verdict;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Whether the sidecar can read its bucket, by the steps of {@code outrider check}. A thread of its
 * own probes until a segment has been read. What fails after that shows in the reads, and must not
 * take every sidecar out of service at once.
 */
final class Readiness implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Readiness.class);

  /**
   * The time between two probes.
   *
   * @param first after a failure; it doubles up to {@code longest}
   * @param whileEmpty between looks at a bucket that has no segment to try yet
   */
  record Pauses(Duration first, Duration longest, Duration whileEmpty) {
    static final Pauses USUAL =
        new Pauses(Duration.ofSeconds(1), Duration.ofSeconds(15), Duration.ofMinutes(5));
  }

  private final BucketProbe probe;
  private final Pauses pauses;
  private final Thread thread = new Thread(this::run, "outrider-readiness");
  private final CompletableFuture<Verdict> first = new CompletableFuture<>();
  private volatile Verdict verdict = new Verdict(false, "the bucket has not answered yet");

  Readiness(BucketProbe probe, Pauses pauses) {
    this.probe = probe;
    this.pauses = pauses;
  }

  void start() {
    thread.setDaemon(true);
    thread.start();
  }

  Verdict now() {
    return verdict;
  }

  /** Waits for the first probe, whose requests have deadlines. */
  Verdict awaitFirst() {
    return first.join();
  }

  private void run() {
    try {
      Duration pause = pauses.first();
      while (!settles()) {
        Thread.sleep((verdict.ready() ? pauses.whileEmpty() : pause).toMillis());
        Duration twice = pause.multipliedBy(2);
        pause = twice.compareTo(pauses.longest()) < 0 ? twice : pauses.longest();
      }
    } catch (InterruptedException | InterruptedIOException closed) {
      // The sidecar is stopping.
    } finally {
      first.complete(verdict);
    }
  }

  /** Probes once, and returns whether there is nothing more to find out. */
  private boolean settles() throws InterruptedIOException {
    try {
      BucketProbe.Result result = probe.run();
      // A bucket that has been listed before is not given up for one listing that fails.
      if (result.listed() || !verdict.ready()) {
        report(result.verdict());
      }
      return result.verdict().ready() && result.opened();
    } catch (RuntimeException e) {
      LOG.error("The probe of the bucket failed", e);
      report(new Verdict(false, "a bug in the sidecar; its log has the details"));
      return false;
    }
  }

  private void report(Verdict next) {
    Verdict before = verdict;
    verdict = next;
    boolean changed = !next.equals(before);
    if (changed && !next.ready()) {
      LOG.warn("Not ready: {}", next.detail());
    } else if (changed && first.isDone()) {
      LOG.info("Outrider is {}", next);
    }
    first.complete(next);
  }

  @Override
  public void close() {
    thread.interrupt();
  }
}
