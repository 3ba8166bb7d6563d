package dev.outrider.kafka;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.outrider.engine.Budget;
import dev.outrider.engine.FailureKind;
import dev.outrider.engine.RangeOutcome;
import dev.outrider.engine.RangeRequest;
import dev.outrider.engine.ReadEngine;
import dev.outrider.format.IndexKind;
import dev.outrider.format.SegmentKey;
import dev.outrider.loop.Cancellable;
import dev.outrider.loop.EventLoop;
import dev.outrider.loop.Futures;
import dev.outrider.memory.Lease;
import dev.outrider.metastore.TooLargeException;
import dev.outrider.store.ObjectStore;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The usual engine and, for as long as it is needed, one with a budget large enough for an index,
 * batch or piece that can never fit in the usual one. The sidecar refuses those, but here nobody is
 * left to ask. It runs on the engines' loop.
 */
final class Engines implements AutoCloseable {
  /** The broker comes back for each further fetch from a large piece, and after a timeout. */
  static final Duration OVERSIZE_LINGER = Duration.ofSeconds(15);

  /** A segment that is forgotten only costs one more refusal by the usual engine. */
  private static final int MAX_OVERSIZE_SEGMENTS = 1024;

  /** How old the engines' metrics can be. Reporting on a timer costs a read nothing. */
  private static final Duration REPORT_INTERVAL = Duration.ofSeconds(1);

  private static final Logger LOG = LoggerFactory.getLogger(Engines.class);

  private final EngineSetup setup;
  private final ObjectStore store;
  private final EventLoop loop;
  private final EngineUsage usage;
  private final ReadEngine usual;
  private final Set<SegmentKey> oversizeSegments = new LinkedHashSet<>();
  private @Nullable Oversize oversize;
  private boolean closed;

  Engines(EngineSetup setup, ObjectStore store, EventLoop loop, EngineUsage usage) {
    this.setup = setup;
    this.store = store;
    this.loop = loop;
    this.usage = usage;
    this.usual = ReadEngine.open(setup.options(), store, loop, new Random(), usage.slabs);
    Periodic.run(loop, REPORT_INTERVAL, this::report);
  }

  private void report() {
    if (!closed) {
      usage.report(usual, usual.stats());
    }
    if (oversize != null) {
      usage.report(oversize.engine, oversize.engine.stats());
    }
  }

  /** What it has read ahead in vain counts as wasted only once it is closed. */
  private void stop(ReadEngine engine) {
    engine.close();
    usage.stopped(engine, engine.stats());
  }

  CompletableFuture<RangeOutcome> read(RangeRequest request) {
    Function<ReadEngine, CompletableFuture<RangeOutcome>> read = engine -> engine.read(request);
    Function<ReadEngine, CompletableFuture<RangeOutcome>> remembered =
        engine -> {
          if (oversizeSegments.add(request.segment())
              && oversizeSegments.size() > MAX_OVERSIZE_SEGMENTS) {
            oversizeSegments.remove(oversizeSegments.iterator().next());
          }
          return read.apply(engine);
        };
    return oversize != null && oversizeSegments.contains(request.segment())
        ? oversize.ask(remembered)
        : orLarger(read.apply(usual), setup.options().budget().totalBytes(), remembered);
  }

  CompletableFuture<Optional<Lease>> index(SegmentKey segment, IndexKind kind) {
    Function<ReadEngine, CompletableFuture<Optional<Lease>>> read =
        engine -> engine.index(segment, kind, setup.deadline());
    return orLarger(read.apply(usual), setup.options().budget().totalBytes(), read);
  }

  void notice(SegmentKey segment) {
    usual.notice(segment);
    if (oversize != null) {
      oversize.engine.notice(segment);
    }
  }

  /** Asks again, of an engine with room, if an answer says that {@code triedBytes} were too few. */
  private <T> CompletableFuture<T> orLarger(
      CompletableFuture<T> answer,
      long triedBytes,
      Function<ReadEngine, CompletableFuture<T>> read) {
    // In a turn of its own, so that no engine is closed from within its own callback.
    return answer.exceptionallyComposeAsync(
        failure -> {
          if (closed || !(Futures.cause(failure) instanceof TooLargeException tooLarge)) {
            return failedFuture(failure);
          }
          long neededBytes = Budget.totalFor(tooLarge.neededBytes());
          // A later batch may lie across two pieces, and to grow then would download both again.
          long budgetBytes =
              Math.min(
                  2 * neededBytes + setup.options().budget().totalBytes(),
                  setup.maxOversizeBytes());
          if (budgetBytes < neededBytes || budgetBytes <= triedBytes) {
            return failedFuture(failure);
          }
          Oversize larger = oversize;
          if (larger == null
              || larger.budgetBytes < neededBytes
              || larger.budgetBytes <= triedBytes) {
            LOG.info(
                "Taking up to {} MiB more for a while, because {}",
                budgetBytes >> 20,
                tooLarge.getMessage());
            closeOversize();
            larger = new Oversize(budgetBytes);
            oversize = larger;
          }
          return larger.ask(read);
        },
        loop);
  }

  private void closeOversize() {
    Oversize closing = oversize;
    oversize = null;
    if (closing != null) {
      closing.linger.cancel();
      stop(closing.engine);
    }
  }

  @Override
  public void close() {
    closed = true;
    closeOversize();
    stop(usual);
  }

  private final class Oversize {
    final long budgetBytes;
    final ReadEngine engine;
    Cancellable linger = Cancellable.NOTHING;
    private int reads;

    Oversize(long budgetBytes) {
      this.budgetBytes = budgetBytes;
      this.engine =
          ReadEngine.open(setup.withBudget(budgetBytes), store, loop, new Random(), usage.slabs);
    }

    <T> CompletableFuture<T> ask(Function<ReadEngine, CompletableFuture<T>> read) {
      linger.cancel();
      reads++;
      CompletableFuture<T> answer = read.apply(engine).whenComplete((value, failure) -> ended());
      return orLarger(answer, budgetBytes, read)
          .exceptionallyCompose(
              failure -> {
                // A larger one took this engine's place, which ended the reads that it had.
                Oversize successor = oversize;
                return successor != null
                        && successor.budgetBytes > budgetBytes
                        && FailureKind.of(failure) == FailureKind.OVERLOADED
                    ? successor.ask(read)
                    : failedFuture(failure);
              });
    }

    private void ended() {
      if (--reads == 0 && equals(oversize)) {
        linger =
            loop.schedule(
                OVERSIZE_LINGER,
                () -> {
                  closeOversize();
                  oversizeSegments.clear();
                });
      }
    }
  }
}
