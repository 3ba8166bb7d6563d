package dev.outrider.download;

import dev.outrider.loop.Cancellable;
import dev.outrider.loop.EventLoop;
import dev.outrider.loop.Futures;
import dev.outrider.store.ObjectStore;
import dev.outrider.store.Patience;
import dev.outrider.store.Retries;
import dev.outrider.store.StoreException;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.ObjLongConsumer;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives each request to a store a deadline and retries, and completes it on the loop. Every GET
 * counts against the bandwidth limit of the {@link RangeDownloader} that is built on it.
 */
public final class RetryingStore {
  /** A request that can be sent more than once. */
  interface Request<T> {
    /** Prepares an attempt, and returns how long it must wait before it is sent. */
    default Duration admit() {
      return Duration.ZERO;
    }

    CompletableFuture<T> send(ObjectStore store);
  }

  final Bandwidth bandwidth;
  private final ObjectStore store;
  private final EventLoop loop;
  private final RandomGenerator random;
  private final Duration attemptTimeout;
  private final Patience patience;
  private final StoreStats stats = new StoreStats();

  /** From their first attempt to their end, with the pauses between attempts. */
  private final Set<Call<?>> underWay = new LinkedHashSet<>();

  private ObjLongConsumer<String> onDownloaded = (key, bytes) -> {};

  public RetryingStore(
      ObjectStore store,
      EventLoop loop,
      RandomGenerator random,
      Duration attemptTimeout,
      Patience patience) {
    this.patience = patience;
    this.bandwidth = new Bandwidth(loop);
    this.store = store;
    this.loop = loop;
    this.random = random;
    this.attemptTimeout = attemptTimeout;
  }

  public StoreStats stats() {
    return stats;
  }

  /** Has a listener told the key of all that {@link StoreStats#downloadedBytes} counts. */
  public void onDownloaded(ObjLongConsumer<String> listener) {
    onDownloaded = listener;
  }

  /** Returns whether the bandwidth limit is keeping a GET from being sent. */
  public boolean isHeldBack() {
    return bandwidth.isHoldingBack();
  }

  /** Returns whether any request has been sent and has not ended. */
  public boolean isBusy() {
    return !underWay.isEmpty();
  }

  /** Returns whether most of the requests under way were first sent longer ago than this. */
  public boolean isMostlyOlderThan(Duration age) {
    long now = loop.nanoTime();
    return 2 * underWay.stream().filter(call -> now - call.firstSentNanos > age.toNanos()).count()
        > underWay.size();
  }

  /** Returns why the oldest request that is being retried last failed, if there is one. */
  public @Nullable Throwable trouble() {
    return underWay.stream()
        .flatMap(call -> Stream.ofNullable(call.lastFailure))
        .findFirst()
        .orElse(null);
  }

  void downloaded(String key, int bytes) {
    if (bytes > 0) {
      stats.downloadedBytes += bytes;
      onDownloaded.accept(key, bytes);
    }
  }

  public CompletableFuture<byte[]> readAll(String key, int maxBytes) {
    // A whole object's size is known only afterwards, so the GETs after it wait for its part of the
    // bandwidth.
    return onHeap(key, 0, store -> store.readAll(key, maxBytes));
  }

  /** Reads a small, non-empty range of an object onto the heap. */
  public CompletableFuture<byte[]> read(String key, long position, int length) {
    return onHeap(key, length, store -> store.read(key, position, length));
  }

  private CompletableFuture<byte[]> onHeap(String key, int knownBytes, Request<byte[]> get) {
    Request<byte[]> charged =
        new Request<>() {
          @Override
          public Duration admit() {
            return bandwidth.charge(knownBytes);
          }

          @Override
          public CompletableFuture<byte[]> send(ObjectStore store) {
            stats.gets++;
            return get.send(store);
          }
        };
    return call(key, true, charged)
        .result
        .thenApply(
            bytes -> {
              bandwidth.chargeAfterwards(bytes.length - knownBytes);

              downloaded(key, bytes.length);
              return bytes;
            });
  }

  public CompletableFuture<ObjectStore.Page> list(
      String prefix, String startAfter, @Nullable String token) {
    Request<ObjectStore.Page> request =
        store -> {
          stats.lists++;
          return store.list(prefix, startAfter, token);
        };
    return call(prefix, true, request).result;
  }

  <T> Call<T> call(String key, boolean retried, Request<T> request) {
    Call<T> call = new Call<>(key, retried, request);
    call.begin();
    return call;
  }

  /** The attempts at one request. Once cancelled, its result never completes. */
  final class Call<T> implements Cancellable {
    final CompletableFuture<T> result = new CompletableFuture<>();
    private final String key;
    private final boolean retried;
    private final Request<T> request;

    private int attempt;
    private long firstSentNanos;
    private @Nullable CompletableFuture<T> sent;
    private @Nullable Throwable lastFailure;
    private Cancellable timer = NOTHING;

    private Call(String key, boolean retried, Request<T> request) {
      this.key = key;
      this.retried = retried;
      this.request = request;
    }

    private void begin() {
      Duration wait = request.admit();
      if (wait.isZero()) {
        send();
      } else {
        timer = loop.schedule(wait, this::send);
      }
    }

    private void send() {
      int current = ++attempt;
      if (current == 1) {
        firstSentNanos = loop.nanoTime();
        underWay.add(this);
      }
      sent = request.send(store);
      timer = loop.schedule(attemptTimeout, () -> failed(Retries.timeout(key, attemptTimeout)));
      Futures.then(
          sent,
          value -> ifCurrent(current, () -> succeeded(value)),
          failure -> ifCurrent(current, () -> failed(failure)));
    }

    private void ifCurrent(int answered, Runnable action) {
      loop.execute(
          () -> {
            if (answered == attempt && sent != null) {
              action.run();
            }
          });
    }

    private void succeeded(T value) {
      cancel();
      result.complete(value);
    }

    private void failed(Throwable failure) {
      endAttempt();
      if (StoreException.isThrottled(failure)) {
        stats.throttles++;
      }
      Duration elapsed = Duration.ofNanos(loop.nanoTime() - firstSentNanos);
      Duration pause =
          retried ? Retries.pauseAfter(failure, attempt, elapsed, patience, random) : null;
      if (pause == null) {
        underWay.remove(this);
        result.completeExceptionally(failure);
        return;
      }
      stats.retries++;
      lastFailure = failure;
      timer = loop.schedule(pause, this::begin);
    }

    @Override
    public void cancel() {
      endAttempt();
      underWay.remove(this);
    }

    private void endAttempt() {
      timer.cancel();
      if (sent != null) {
        sent.cancel(false);
        sent = null;
      }
    }
  }
}
