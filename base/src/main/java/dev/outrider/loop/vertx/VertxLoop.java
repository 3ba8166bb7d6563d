package dev.outrider.loop.vertx;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.loop.Cancellable;
import dev.outrider.loop.EventLoop;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import io.vertx.core.internal.ContextInternal;
import io.vertx.core.transport.Transport;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** The event loop, as a Vert.x context of a Vert.x instance of its own. */
public final class VertxLoop implements EventLoop, AutoCloseable {
  /** Enough to decode what one event loop can send. Each has scratch memory outside the budget. */
  private static final int MAX_WORKERS = 8;

  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(30);

  private final Vertx vertx;
  private final Context context;

  /** Starts a loop whose threads keep the process alive. */
  public VertxLoop() {
    this(Transport.NIO);
  }

  /** Does the same, with sockets of the caller's making. */
  public VertxLoop(Transport transport) {
    this(false, transport);
  }

  /** Starts a loop for a guest in another program, whose exit it must not hold up. */
  public static VertxLoop daemon() {
    return new VertxLoop(true, Transport.NIO);
  }

  private VertxLoop(boolean daemon, Transport transport) {
    vertx =
        Vertx.builder()
            .withTransport(transport)
            .with(
                new VertxOptions()
                    .setEventLoopPoolSize(1)
                    .setWorkerPoolSize(
                        Math.min(MAX_WORKERS, Runtime.getRuntime().availableProcessors()))
                    .setUseDaemonThread(daemon)
                    .setFileSystemOptions(
                        new FileSystemOptions()
                            .setClassPathResolvingEnabled(false)
                            .setFileCachingEnabled(false)))
            .build();
    context = vertx.getOrCreateContext();
  }

  public Vertx vertx() {
    return vertx;
  }

  @Override
  public void execute(Runnable task) {
    context.runOnContext(turn -> task.run());
  }

  @Override
  public boolean isCurrent() {
    return ((ContextInternal) context).executor().inThread();
  }

  @Override
  public long nanoTime() {
    return System.nanoTime();
  }

  @Override
  public Cancellable schedule(Duration delay, Runnable task) {
    // Timers count whole milliseconds, and must not fire early.
    long timer = ((ContextInternal) context).setTimer(delay.toMillis() + 1, id -> task.run());
    return () -> vertx.cancelTimer(timer);
  }

  @Override
  public <T> CompletableFuture<T> offload(Supplier<T> work) {
    CompletableFuture<T> result = new CompletableFuture<>();
    // In a turn of its own: work that is quick enough would otherwise call back into its caller.
    context
        .executeBlocking(work::get, false)
        .onComplete(
            value -> execute(() -> result.complete(value)),
            failure -> execute(() -> result.completeExceptionally(failure)));
    return result;
  }

  /** Starts work on the loop from another thread, and waits for it. */
  public <T> T call(Supplier<CompletableFuture<T>> work) {
    try {
      return completedFuture(work).thenComposeAsync(Supplier::get, this).join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }

  @Override
  public void close() {
    vertx
        .close()
        .toCompletionStage()
        .toCompletableFuture()
        .orTimeout(CLOSE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
        .join();
  }
}
