package dev.outrider.kafka.read;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.outrider.engine.RangeRequest;
import dev.outrider.format.IndexKind;
import dev.outrider.kafka.StoredSegment;
import dev.outrider.kafka.metrics.PluginStats;
import dev.outrider.loop.Futures;
import dev.outrider.store.ObjectStore;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads through an engine inside the broker, which a read starts if it is not running. */
public final class EngineSource implements Transport, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(EngineSource.class);

  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(30);

  private final EngineSetup setup;
  private final ObjectStore bucket;
  private final PluginStats stats;

  private final ExecutorService keeper;
  private @Nullable CompletableFuture<HostedEngine> running;
  private int readers;
  private long usedNanos;

  /**
   * @param keeper starts and stops engines in turn, so that one's memory is free before the next
   *     takes any. Closing this shuts it down.
   */
  public EngineSource(
      EngineSetup setup, ObjectStore bucket, PluginStats stats, ExecutorService keeper) {
    this.keeper = keeper;
    this.setup = setup;
    this.bucket = bucket;
    this.stats = stats;
  }

  @Override
  public Asked<Range> range(StoredSegment segment, RangeRequest request) {
    return ask(
        engine -> engine.read(segment, request),
        copied -> new Range(new BuffersStream(copied.blocks()), copied.segmentBytes()),
        copied -> Blocks.give(copied.blocks()));
  }

  @Override
  public Asked<Optional<InputStream>> index(StoredSegment segment, IndexKind kind) {
    return ask(
        engine -> engine.index(segment, kind),
        index -> index.map(InputStream.class::cast),
        index -> index.ifPresent(IndexStream::close));
  }

  @Override
  public synchronized void notice(StoredSegment segment, boolean exists) {
    if (running != null) {
      Futures.speculate(running.thenAccept(engine -> engine.notice(segment)));
    }
  }

  private <A, T> Asked<T> ask(
      Function<HostedEngine, CompletableFuture<A>> read, Function<A, T> open, Consumer<A> release) {
    CompletableFuture<A> answer = send(read);
    return new Asked<>() {
      @Override
      public T await() throws IOException {
        stats.directReads.increment();
        stats.reads.wentDirect();
        return open.apply(EngineAnswers.await(answer, setup));
      }

      @Override
      public void release() {
        Futures.speculate(answer.thenAccept(release));
      }
    };
  }

  private synchronized <T> CompletableFuture<T> send(
      Function<HostedEngine, CompletableFuture<T>> read) {
    if (keeper.isShutdown()) {
      return failedFuture(new IOException("the plugin is closed"));
    }
    readers++;
    return started().thenCompose(read).whenComplete((answer, failure) -> leave());
  }

  /** Starts the engine, which spares the first read that wait. Its pages are taken on first use. */
  public void start() {
    Futures.speculate(started());
  }

  private synchronized CompletableFuture<HostedEngine> started() {
    if (running == null || running.isCompletedExceptionally()) {
      LOG.info(
          "Reading ahead inside the broker, in up to {} MiB",
          setup.options().budget().totalBytes() >> 20);
      running =
          CompletableFuture.supplyAsync(
              () -> new HostedEngine(setup, bucket, stats.engines), keeper);
    }
    return running;
  }

  private synchronized void leave() {
    readers--;
    usedNanos = System.nanoTime();
  }

  /** Gives everything back if no read has needed the engine for so long. It does not wait. */
  public synchronized void stopIfUnusedFor(Duration idle) {
    if (running != null && readers == 0 && System.nanoTime() - usedNanos >= idle.toNanos()) {
      LOG.info("The sidecar serves all reads, so the engine inside the broker stops");
      stop();
    }
  }

  private synchronized void stop() {
    CompletableFuture<HostedEngine> stopping = running;
    running = null;
    if (stopping != null) {
      // The start is ahead of this in the keeper's queue.
      keeper.execute(
          () ->
              Futures.then(
                  stopping,
                  HostedEngine::close,
                  failure -> LOG.warn("The engine did not stop cleanly", failure)));
    }
  }

  @Override
  public void close() {
    synchronized (this) {
      stop();
      keeper.shutdown();
    }
    try {
      if (!keeper.awaitTermination(CLOSE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)) {
        LOG.warn("The engine has not stopped within {} s", CLOSE_TIMEOUT.toSeconds());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
