package dev.outrider.kafka;

import dev.outrider.format.IndexKind;
import dev.outrider.loop.Futures;
import dev.outrider.store.ObjectStore;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads through an engine inside the broker, which a read starts if it is not running. */
final class EngineSource implements SegmentSource, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(EngineSource.class);

  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(30);

  private final EngineSetup setup;
  private final ObjectStore bucket;
  private final PluginStats stats;

  /**
   * Starts and stops engines in turn, so that one's memory is free before the next takes any. The
   * broker's threads will not do: they get interrupted, and while they read from a stream their
   * context class loader, in which Vert.x looks for its parts, is not the plugin's.
   */
  private final ExecutorService keeper =
      new ThreadPoolExecutor(
          0,
          1,
          1,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(),
          task -> {
            Thread thread = new Thread(task, "outrider-engine-keeper");
            thread.setContextClassLoader(EngineSource.class.getClassLoader());
            thread.setDaemon(true);
            return thread;
          });

  private @Nullable CompletableFuture<HostedEngine> running;
  private int readers;
  private long usedNanos;

  EngineSource(EngineSetup setup, ObjectStore bucket, PluginStats stats) {
    this.setup = setup;
    this.bucket = bucket;
    this.stats = stats;
  }

  @Override
  public Range read(StoredSegment segment, Fetch.Ask ask) throws IOException {
    return using(engine -> engine.read(segment, ask));
  }

  @Override
  public @Nullable InputStream index(StoredSegment segment, IndexKind kind) throws IOException {
    return using(engine -> engine.index(segment, kind)).orElse(null);
  }

  @Override
  public synchronized void notice(StoredSegment segment, boolean exists) {
    if (running != null) {
      Futures.speculate(running.thenAccept(engine -> engine.notice(segment)));
    }
  }

  private interface Read<T> {
    T from(HostedEngine engine) throws IOException;
  }

  private <T> T using(Read<T> read) throws IOException {
    stats.directReads.increment();
    CompletableFuture<HostedEngine> engine = enter();
    try {
      return read.from(EngineAnswers.await(engine, setup));
    } finally {
      leave();
    }
  }

  private synchronized CompletableFuture<HostedEngine> enter() throws IOException {
    if (keeper.isShutdown()) {
      throw new IOException("the plugin is closed");
    }
    readers++;
    return started();
  }

  /** Starts the engine, which spares the first read that wait. Its pages are taken on first use. */
  void start() {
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
  synchronized void stopIfUnusedFor(Duration idle) {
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
